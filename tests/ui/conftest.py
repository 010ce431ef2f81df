import pytest
from streamlit.testing.v1 import AppTest

from brainviz.ui.frame import page_file


@pytest.fixture
def open_page(progression_run, manifold_run, tmp_path, monkeypatch):
    """Run one page inside app.py's navigation, with the tiny runs in use unless others are named."""
    monkeypatch.setenv("BRAINVIZ_WORKSPACE", str(tmp_path / "workspace"))
    # AppTest skips an entry script that has pages/ beside it, so this one stands alone.
    entry = tmp_path / "entry.py"
    entry.write_text("from app import main\n\nmain()\n")

    def run(name, progression=progression_run.path, manifold=manifold_run.path):
        page = AppTest.from_file(str(entry), default_timeout=60)
        page.session_state["opened-runs"] = [progression, manifold]
        page.session_state["run-progression"], page.session_state["run-manifold"] = str(progression), str(manifold)
        page.run().query_params.clear()  # as the browser does on leaving the overview
        return page.switch_page(str(page_file(name))).run()

    return run
