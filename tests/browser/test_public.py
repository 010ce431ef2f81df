"""A server in the mode that --host gives it, though on loopback."""

import pytest
from playwright.sync_api import expect

from brainviz.hosting import HOST_VARIABLE
from tests.browser.conftest import serving


@pytest.fixture(scope="module")
def url(chromium, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("public"), **{HOST_VARIABLE: "127.0.0.1"}) as address:
        yield address


def test_a_link_to_a_page_of_this_machine_leads_nowhere(dashboard):
    """Though it is the server's first request, which Streamlit would answer with that script in pages/ alone."""
    page = dashboard.page
    page.goto(f"{dashboard.url}/data")
    expect(page.get_by_role("dialog")).to_contain_text("Page not found")
    expect(page).to_have_title("Overview · brainviz")
    expect(page.get_by_test_id("stSidebarNav")).to_contain_text("For researchers")
    expect(page.locator("a[href$='/data'], a[href$='/train'], a[href$='/runs']")).to_have_count(0)
