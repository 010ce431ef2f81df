from playwright.sync_api import expect

from brainviz.ui.story import STORY

HAS_TURNED = """() => document.querySelector('.current .plot').layout.scene.camera.eye.x
    !== DATA.find(slide => slide.motion === 'turn').figures[0].layout.scene.camera.eye.x"""
ON_THE_STAGE = """section => [...section.querySelectorAll('h2, .remark, .source')]
    .every(text => text.scrollHeight <= text.clientHeight && text.scrollWidth <= text.clientWidth)"""


def test_the_talk_by_keyboard(dashboard):
    page, names = dashboard.page, list(STORY)
    dashboard.open()
    dashboard.go("Present")
    deck = page.frame_locator("iframe")
    slide = deck.locator("section.current")
    deck.locator("main[data-ready]").wait_for()
    traffic = []
    page.on("request", lambda request: traffic.append(request.url))

    for index, name in enumerate(names):
        expect(slide.locator(".name")).to_have_text(name)
        expect(slide.locator(".plot")).to_contain_text("Simulated data")
        assert slide.evaluate(ON_THE_STAGE)
        if name == "Regions":  # The timesteps play by themselves.
            expect(slide.locator(".gtitle")).to_contain_text("Timestep 2")
        if name == "On the cortex":
            page.frames[1].wait_for_function(HAS_TURNED)
        page.keyboard.press("PageDown" if index % 2 else "ArrowRight")
    expect(slide.locator("[aria-current=true]")).to_have_text("The newcomer")
    for key, name in [("PageUp", names[-2]), ("4", names[3]), ("ArrowLeft", names[2])]:
        page.keyboard.press(key)
        expect(slide.locator(".name")).to_have_text(name)
    page.keyboard.press("d")
    expect(deck.locator("html")).to_have_attribute("data-theme", "dark")
    page.keyboard.press("f")
    page.wait_for_function("document.fullscreenElement?.tagName === 'IFRAME'")
    page.keyboard.press("f")
    page.wait_for_function("!document.fullscreenElement")
    assert [address for address in traffic if address.startswith("http")] == []

    dashboard.go("Predictions")  # to answer a question, where the keys must do nothing
    page.keyboard.press("End")
    dashboard.go("Present")
    expect(slide.locator(".name")).to_have_text(names[2])
    with page.expect_download() as download:
        dashboard.press("Save the manifold run")
    assert download.value.suggested_filename == "structural-figures-simulated.html"
    assert "Who lands where" in download.value.path().read_text()

    dashboard.choose("Progression run", "discovery (")
    expect(page.get_by_role("listbox")).to_have_count(0)
    for key, name in [("ArrowDown", names[3]), ("2", names[1])]:
        page.keyboard.press(key)
        expect(slide.locator(".name")).to_have_text(name)
