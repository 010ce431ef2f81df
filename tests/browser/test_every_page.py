import time

import pytest
from playwright.sync_api import expect

from app import PAGES
from brainviz.ui.frame import LOCAL_PAGES

HOME, *OTHERS = [(name, title) for section in PAGES.values() for name, title, _ in section]
#: What sticks out of the page, and each of a figure's texts that is cut off or lies on another.
FAULTS = r"""() => {
    const faults = [], main = document.querySelector("[data-testid=stMain]");
    if (main.scrollWidth > main.clientWidth + 1) faults.push("the page scrolls sideways");
    const slanted = text => /rotate\((?!-?(0|90),)/.test(text.getAttribute("transform") ?? "");
    for (const plot of document.querySelectorAll(".js-plotly-plot")) {
        const frame = plot.querySelector(".main-svg").getBoundingClientRect();
        const texts = [...plot.querySelectorAll(".infolayer text, .cartesianlayer [class$=tick] text")]
            .filter(text => text.textContent.trim() && !slanted(text))
            .map(text => [text.textContent, text.getBoundingClientRect()]).filter(([, box]) => box.width);
        texts.forEach(([words, a], index) => {
            const beyond = [frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom];
            if (Math.max(...beyond) > 4) faults.push(`${words} is clipped`);
            for (const [others, b] of texts.slice(index + 1)) {
                const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
                const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
                if (across > 3 && down > 0.4 * Math.min(a.height, b.height, 20)) faults.push(`${words} on ${others}`);
            }
        });
    }
    return faults;
}"""


def check_page(dashboard, name, title):
    page = dashboard.page
    expect(page).to_have_title(f"{title} · brainviz")
    expect(page.get_by_test_id("stSidebarNav")).to_contain_text("For researchers")
    if name not in LOCAL_PAGES:
        expect(page.locator("[class*=st-key-picker-]").first).to_be_visible()
    if name not in ("present", "model_card", *LOCAL_PAGES):
        figures = page.locator(".js-plotly-plot")
        expect(figures.first).to_be_in_viewport()
        for figure in figures.all():
            expect(figure).to_contain_text("Simulated data")
    deadline = time.monotonic() + 5  # for a figure to follow its box, as the navigation folds away
    while (faults := page.evaluate(FAULTS)) and time.monotonic() < deadline:
        page.wait_for_timeout(250)
    assert faults == [], title


def test_every_page_by_a_cold_link(dashboard):
    """The first of these is the server's first request."""
    for name, title in [*OTHERS, HOME]:
        dashboard.open("" if name == HOME[0] else name)
        check_page(dashboard, name, title)


@pytest.mark.parametrize("size", [(1920, 1080), (820, 1180)], ids=["projector", "tablet"])
def test_every_page_by_navigation(dashboard, size):
    dashboard.page.set_viewport_size({"width": size[0], "height": size[1]})
    dashboard.open()
    for name, title in [*OTHERS, HOME]:
        dashboard.go(title)
        check_page(dashboard, name, title)
