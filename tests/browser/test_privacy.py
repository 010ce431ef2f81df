"""Requests beyond loopback are blocked here. test_every_page.py shows that no page of the dashboard makes one."""

import numpy as np
import pytest
from playwright.sync_api import expect

from brainviz import paths
from brainviz.cohort.simulate import Simulation, example_people
from brainviz.runs.run import Run, open_run
from brainviz.ui.book import book_html
from brainviz.ui.talk import make_talk

MARKUP = '</script><img src="http://127.0.0.1:9/x"><a href="http://127.0.0.1:9/y">y</a>'


@pytest.fixture
def marked_up(progression_run):
    """A run whose every name is markup."""
    tables = {name: progression_run.table(name) for name in ("atlas", "regions", "cohort")}
    for name in ("atlas", "regions"):
        tables[name]["name"] = MARKUP + tables[name]["name"]
    classes = {name: MARKUP + name for name in progression_run.manifest.classes}
    tables["cohort"] = tables["cohort"].replace({"group": classes})
    words = {"cohort": MARKUP, "classes": tuple(classes.values()), "notes": [MARKUP]}
    return Run(progression_run.path, progression_run.manifest.model_copy(update=words), tables)


@pytest.mark.parametrize("kind", ["book", "talk"])
def test_a_saved_file_asks_for_nothing_and_its_text_stays_text(browser, marked_up, tmp_path, kind):
    file = tmp_path / "saved.html"
    html = book_html(marked_up, participants=True) if kind == "book" else make_talk({"progression": marked_up}).page()
    file.write_text(html, encoding="utf-8")
    # The file's own policy would hide a request from this test.
    with browser.new_context(offline=True, bypass_csp=True) as context:
        page, seen = context.new_page(), []
        context.route(lambda address: not address.startswith("file:"), lambda route: route.abort())
        context.on("request", lambda request: seen.append(request.url))
        page.on("pageerror", lambda error: seen.append(error.message))
        page.goto(file.as_uri())
        page.wait_for_selector("[data-ready]", timeout=90_000)
        assert page.locator(".js-plotly-plot").count() == page.locator(".plot").count() > 3
        assert MARKUP in page.locator(".plot").all_text_contents()[0 if kind == "talk" else 2] + page.title()
        assert page.locator("img, svg a, a:not([href^='#']), .modebar-btn").count() == 0
        assert [address for address in seen if not address.startswith(("data:", "blob:"))] == [file.as_uri()]


def test_an_upload_is_seen_by_its_visitor_alone_and_is_not_saved(dashboard, tmp_path, tmp_path_factory):
    simulation = Simulation(**open_run(paths.PRETRAINED / "structural").manifest.simulation)
    np.savetxt(tmp_path / "mrs-private.csv", example_people(simulation, 1).scans[0], delimiter=",")
    dashboard.open("manifold")
    dashboard.page.locator("input[type=file]").set_input_files(tmp_path / "mrs-private.csv")
    expect(dashboard.figure("manifold")).to_contain_text("mrs-private")

    other = type(dashboard)(dashboard.page.context.new_page(), dashboard.url)
    other.open("manifold")
    assert "mrs-private" not in other.page.content() + dashboard.page.url
    assert list(tmp_path_factory.getbasetemp().glob("server*/workspace/**/*private*")) == []


def test_the_policy_lets_the_figures_be_drawn_and_confines_a_page_to_its_origin(browser, url):
    """Another port of this machine is another origin. The policy stops the request before it is sent."""
    with browser.new_context() as context:
        context.route("http://127.0.0.1:9/**", lambda route: route.abort())
        context.add_init_script(
            "addEventListener('securitypolicyviolation', event => (top.refused ??= []).push(event.effectiveDirective))"
        )
        page = context.new_page()
        page.goto(f"{url}/present")
        page.frame_locator("iframe").locator("main[data-ready]").wait_for(timeout=90_000)
        page.evaluate("fetch('http://127.0.0.1:9/x').catch(() => {})")
        assert page.wait_for_function("window.refused").json_value() == ["connect-src"]
