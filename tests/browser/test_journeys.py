import numpy as np
import pytest
from playwright.sync_api import expect

from brainviz import paths
from brainviz.cohort.simulate import Simulation, example_people
from brainviz.runs.run import open_run
from brainviz.runs.tables import read_table


def click_target(dashboard, name):
    """Click the invisible point of a figure that is farthest from any other, and return its hover text."""
    x, y, hover = dashboard.figure(name).evaluate(
        """plot => {
            const frame = plot.getBoundingClientRect(), zoom = frame.width / plot.offsetWidth;
            const points = plot.calcdata.filter(own => own[0].trace.type === 'scatter').flatMap(own => {
                const trace = own[0].trace, {xaxis, yaxis} = plot._fullLayout._plots[trace.xaxis + trace.yaxis];
                const at = (axis, value) => zoom * (axis._offset + axis.c2p(value));
                return trace.hoverinfo === 'skip' ? [] : own.filter(point => Number.isFinite(point.x)).map(point =>
                    ({x: frame.x + at(xaxis, point.x), y: frame.y + at(yaxis, point.y), trace, index: point.i}));
            });
            const room = a => Math.min(...points.filter(b => b !== a).map(b => Math.hypot(a.x - b.x, a.y - b.y)));
            const best = points.filter(p => p.trace.name === 'targets' && p.trace.customdata[p.index][0] >= 0)
                .map(p => ({...p, room: room(p)})).sort((a, b) => b.room - a.room)[0];
            return [best.x, best.y, best.trace.hovertext[best.index]];
        }"""
    )
    dashboard.click_at(x, y)
    return [line.split("</b>")[0].removeprefix("<b>") for line in hover.split("<br>")]


def test_a_row_of_the_sorted_list_opens_that_person(dashboard):
    page = dashboard.page
    dashboard.open("predictions")
    table = page.locator(".st-key-people-list canvas").first.bounding_box()
    dashboard.click_at(table["x"] + 30, table["y"] + 16)  # the header of the IDs, which sorts by them
    dashboard.click_at(table["x"] + table["width"] - 40, table["y"] + 50)
    expect(page.locator("h1")).to_have_text("Subject")
    dashboard.settle()
    first = open_run(paths.PRETRAINED / "discovery").table("predictions")["participant_id"].min()
    expect(page.get_by_role("combobox", name="Person")).to_have_value(first)
    assert page.url == f"{dashboard.url}/subject"


@pytest.mark.parametrize("width", [1280, 1920])  # figures are scaled up on the larger screen
def test_an_edge_and_a_cell_open_their_details(dashboard, width):
    page, dialog = dashboard.page, dashboard.page.get_by_role("dialog")
    page.set_viewport_size({"width": width, "height": width * 9 // 16})
    dashboard.open("connections")
    for _ in range(2):  # the same edge can be opened again
        first, second, *_ = click_target(dashboard, "edges")
        expect(dialog).to_contain_text(first)
        expect(dialog).to_contain_text(second)
        dialog.get_by_role("button", name="Close").click()
        expect(dialog).to_be_hidden()
        dashboard.settle()

    dashboard.go("Networks")
    networks, mean, count = click_target(dashboard, "networks")
    expect(dialog).to_contain_text(networks)
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Download table").click()
    edges = read_table(download.value.path())
    assert (mean, count) == (f"Mean |t| {edges['t'].abs().mean():.1f}", f"Significant edges: {len(edges)}")
    assert (edges["q"] < 0.05).all()


def test_the_run_and_the_controls_survive_a_change_of_page(dashboard):
    page = dashboard.page
    dashboard.open("connections")
    page.get_by_role("slider", name="FDR level").press("ArrowRight")
    expect(dashboard.figure("edges")).to_contain_text("FDR < 0.1")
    dashboard.choose("Progression run", "replication")
    dashboard.go("Manifold")
    dashboard.go("Networks")
    expect(page.get_by_role("combobox", name="Progression run")).to_have_value("replication (bundled, simulated)")
    expect(dashboard.figure("networks")).to_contain_text("FDR < 0.1")


def test_an_example_gets_a_stage_and_an_upload_only_a_position(dashboard, tmp_path):
    page = dashboard.page
    dashboard.open("manifold")
    dashboard.press("Add an example")
    expect(page.get_by_text("They were simulated as")).to_be_visible()
    expect(dashboard.figure("manifold").locator(".textpoint")).to_have_count(1)

    simulation = Simulation(**open_run(paths.PRETRAINED / "structural").manifest.simulation)
    np.savetxt(tmp_path / "__patient__.csv", example_people(simulation, 1, start=5).scans[0], delimiter=",")
    page.locator("input[type=file]").set_input_files(tmp_path / "__patient__.csv")
    expect(page.get_by_text("__patient__ gets no stage")).to_be_visible()
    expect(dashboard.figure("manifold")).to_contain_text("__patient__")
    page.get_by_text("Demonstration stage").click()
    expect(page.get_by_text("Demonstration only. __patient__")).to_be_visible()
    expect(dashboard.figure("latest-stage")).to_contain_text("Demonstration stage")
    dashboard.settle()

    dashboard.go("Runs")
    dashboard.go("Manifold")
    expect(page.get_by_text("Demonstration only. __patient__")).to_be_visible()
    dashboard.press("Remove")
    expect(page.get_by_test_id("stMain")).not_to_contain_text("__patient__")
    dashboard.settle()
