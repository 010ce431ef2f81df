from playwright.sync_api import expect


def test_a_training_outlives_its_tab_and_opens(dashboard):
    page = dashboard.page
    dashboard.open("train")
    dashboard.press("Quick demonstration: Structural")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()

    dashboard.open("train")  # a new session
    page.get_by_role("button", name="Open the result").click(timeout=300_000)
    expect(page.get_by_role("combobox", name="Manifold run")).to_have_value("quick-manifold (simulated)")
