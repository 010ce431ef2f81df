from playwright.sync_api import expect

from app import PAGES

HOME, *OTHERS = [(name, title) for section in PAGES.values() for name, title, _ in section]


def check_page(dashboard, name, title):
    page = dashboard.page
    expect(page).to_have_title(f"{title} · brainviz")
    expect(page.get_by_test_id("stSidebarNav")).to_contain_text("For researchers")
    expect(page.locator("[class*=st-key-picker-]").first).to_be_visible()
    if name != "train":
        figures = page.locator(".js-plotly-plot")
        expect(figures.first).to_be_in_viewport()
        for figure in figures.all():
            expect(figure).to_contain_text("Simulated data")


def test_every_page_by_a_cold_link(dashboard):
    """The first of these is the server's first request."""
    for name, title in [*OTHERS, HOME]:
        dashboard.open("" if name == HOME[0] else name)
        check_page(dashboard, name, title)


def test_every_page_by_navigation(dashboard):
    dashboard.open()
    for name, title in [*OTHERS, HOME]:
        dashboard.go(title)
        check_page(dashboard, name, title)
