import time
from urllib.parse import urlsplit

from playwright.sync_api import expect

from app import PAGES
from brainviz.ui.frame import LOCAL_PAGES
from tests.test_guard import sent_for

HOME, *OTHERS = [(name, title) for section in PAGES.values() for name, title, _ in section]
#: A laptop, a tablet and a projector.
SCREENS = [(1280, 720), (820, 1180), (1920, 1080)]
#: What sticks out of the page, and each of a figure's texts that is cut off or lies on another.
FAULTS = r"""() => {
    const faults = [], main = document.querySelector("[data-testid=stMain]");
    if (main.scrollWidth > main.clientWidth + 1) faults.push("the page scrolls sideways");
    const slanted = text => /rotate\((?!-?(0|90),)/.test(text.getAttribute("transform") ?? "");
    for (const plot of document.querySelectorAll(".js-plotly-plot")) {
        const frame = plot.querySelector(".main-svg").getBoundingClientRect();
        const room = plot.closest("[class*=st-key-chart-]").getBoundingClientRect().width;
        if (frame.width && Math.abs(frame.width - room) > 24) faults.push("a figure does not fit its box");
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
    # Each page ends on the screen that the next one begins on, which saves drawing it again.
    for width, height in sorted(SCREENS, key=lambda screen: screen[0] != page.viewport_size["width"]):
        page.set_viewport_size({"width": width, "height": height})
        deadline = time.monotonic() + 15  # for a figure to follow its box
        while (faults := page.evaluate(FAULTS)) and time.monotonic() < deadline:
            page.wait_for_timeout(150)
        assert faults == [], (title, width)


def test_every_page_on_every_screen(dashboard):
    dashboard.open()
    for name, title in [*OTHERS, HOME]:
        dashboard.go(title)
        check_page(dashboard, name, title)


def test_a_visit_may_begin_at_any_page(url):
    for name, title in OTHERS:
        sent = sent_for(urlsplit(url).port, name)
        assert f"{title} · brainviz".encode() in sent and b"bv-callout bv-problem" not in sent, title
