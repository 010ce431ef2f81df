from brainviz import paths


def test_a_link_names_a_users_run_by_neither_path_nor_name_and_finds_it_again(open_page, progression_run, monkeypatch):
    link = dict(open_page("regions").query_params)
    assert list(link) == ["progression-run"] and "progression" not in str(link["progression-run"])

    page = open_page("regions", paths.PRETRAINED / "discovery")
    assert not page.query_params
    monkeypatch.setenv("BRAINVIZ_RUNS", str(progression_run.path))
    page.session_state["link-opened-with"] = {"progression-run": "".join(link["progression-run"])}
    assert page.run().selectbox(key="picker-progression").value == str(progression_run.path)


def test_a_link_cannot_open_a_folder(open_page, progression_run):
    page = open_page("regions", paths.PRETRAINED / "discovery")
    page.session_state["link-opened-with"] = {"progression-run": str(progression_run.path)}
    assert page.run().selectbox(key="picker-progression").value == str(paths.PRETRAINED / "discovery")
    assert any("The link" in element.proto.body for element in page.get("html"))
