"""Links, saved figures, the dark theme and tooltips."""

from xml.etree import ElementTree

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from brainviz.figures.theme import INK, ON_DARK


def rgb(colour):
    return f"rgb{tuple(bytes.fromhex(colour[1:]))}"


def save(dashboard, name, kind):
    dashboard.figure(name).hover()
    with dashboard.page.expect_download() as download:
        dashboard.page.locator(f".st-key-chart-{name}").get_by_role("button", name=f"Save as {kind}").click()
    return download.value


def test_the_address_restores_the_view_and_back_leaves_the_page(dashboard):
    page = dashboard.page
    dashboard.open("networks?top-edges=7&fdr-level=0.01")  # the slider has no 7
    dashboard.go("Connections")
    page.get_by_role("radio", name="3").click()
    expect(page).to_have_url(f"{dashboard.url}/connections?fdr-level=0.01&timestep=3")
    dashboard.choose("Progression run", "replication")
    expect(page).to_have_url(f"{dashboard.url}/connections?fdr-level=0.01&timestep=3&progression-run=replication")
    link = page.url
    page.go_back()
    expect(page.locator("h1")).to_have_text("Networks involved")

    dashboard.open(link.removeprefix(f"{dashboard.url}/"))
    expect(page.get_by_role("combobox", name="Progression run")).to_have_value("replication (bundled, simulated)")
    expect(dashboard.figure("edges")).to_contain_text("FDR < 0.01")
    assert dashboard.figure("edges").inner_text().count("Timestep") == 1
    expect(dashboard.figure("edges")).to_contain_text("Timestep 3")


def test_figures_follow_the_theme_at_once_and_save_on_white(dashboard):
    page = dashboard.page
    dashboard.open("connections?timestep=1")
    title = dashboard.figure("edges").locator(".gtitle")
    expect(title).to_have_css("fill", rgb(INK))
    page.emulate_media(color_scheme="dark")
    expect(title).to_have_css("fill", rgb(ON_DARK[INK]))

    svg = save(dashboard, "edges", "SVG")
    assert svg.suggested_filename == "discovery-edges-simulated.svg"
    words = " ".join(ElementTree.parse(svg.path()).getroot().itertext())
    assert all(part in words for part in ("Strongest edges", "Default mode", "Simulated data"))
    pixels = np.array(Image.open(save(dashboard, "edges", "PNG").path()).convert("RGBA"))
    assert pixels.shape[1] > 3000 and (pixels[-1, 0] == 255).all()
    assert (pixels[..., :3] == tuple(bytes.fromhex(INK[1:]))).all(axis=2).sum() > 1000

    page.get_by_test_id("stMainMenu").get_by_role("button").click()
    page.get_by_role("menuitemradio", name="Light").click()
    expect(title).to_have_css("fill", rgb(INK))


def test_the_timesteps_play_with_no_message_to_the_server(dashboard):
    page, sent = dashboard.page, []
    page.on("websocket", lambda websocket: websocket.on("framesent", sent.append))
    dashboard.open("connections?animate=True")
    before = len(sent)
    dashboard.figure("edges").locator(".updatemenu-button").click()
    expect(dashboard.figure("edges")).to_contain_text("Timestep 6")
    expect(dashboard.figure("edges")).to_contain_text("Simulated data")
    assert len(sent) == before > 0


def test_a_term_explains_itself_and_the_navigation_fits_a_laptop(dashboard):
    dashboard.open()
    dashboard.page.locator("abbr", has_text="AUC").first.hover()
    expect(dashboard.page.get_by_role("tooltip")).to_contain_text("Area under the ROC curve")
    expect(dashboard.page.get_by_text("not a medical device")).to_be_in_viewport(ratio=1)
