import pytest
from streamlit.testing.v1 import AppTest

from app import PAGES
from brainviz.hosting import HOST_VARIABLE
from brainviz.ui.frame import LOCAL_PAGES, page_file


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    # AppTest skips an entry script that has pages/ beside it, so this one stands alone.
    entry = tmp_path_factory.mktemp("public") / "entry.py"
    entry.write_text("from app import main\n\nmain()\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(HOST_VARIABLE, "127.0.0.1")
        yield AppTest.from_file(str(entry), default_timeout=60).run()


@pytest.mark.parametrize("name", [name for pages in PAGES.values() for name, *_ in pages if name not in LOCAL_PAGES])
def test_a_public_page_works_and_takes_no_file_or_folder(visitor, name):
    page = visitor.switch_page(str(page_file(name))).run()
    assert not page.exception and len(page.title) == 1
    assert not any("bv-callout bv-problem" in html.proto.body for html in page.get("html"))
    assert not page.get("file_uploader")
    assert not [box.label for box in page.text_input if "folder" in box.label.lower()]
