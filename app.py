"""The dashboard's navigation. Start it with `brainviz` or `streamlit run app.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from brainviz.ui.guard import Gate, lock_down
from brainviz.ui.text import show_unexpected
from brainviz.ui.vendor import ROUTES, Preload
from brainviz.ui.warm_up import page_sent, warm_up

#: Section, then each page's file in pages/, title and icon. The first page is the home page.
PAGES = {
    "": [("overview", "Overview", "home"), ("present", "Present", "slideshow")],
    "For clinicians": [
        ("subject", "Subject", "person"),
        ("risk", "Risk accuracy", "ssid_chart"),
        ("manifold", "Manifold", "scatter_plot"),
        ("model_card", "Model card", "description"),
    ],
    "For researchers": [
        ("predictions", "Predictions", "monitoring"),
        ("regions", "Regions", "neurology"),
        ("connections", "Connections", "hub"),
        ("networks", "Networks", "grid_on"),
        ("brain", "Brain in 3-D", "3d_rotation"),
        ("sex", "Sex differences", "wc"),
        ("diagnosis", "Diagnosis", "stethoscope"),
        ("clinical", "Clinical measures", "labs"),
        ("manifold_anatomy", "Deviation maps", "explore"),
    ],
    "Your own data": [
        ("data", "Data", "upload_file"),
        ("train", "Train", "model_training"),
        ("runs", "Runs", "folder"),
    ],
    "For reviewers": [
        ("comparison", "Comparison", "leaderboard"),
        ("replication", "Replication", "repeat"),
        ("reconstruction", "Reconstruction", "vital_signs"),
        ("manifold_comparison", "Manifold controls", "fact_check"),
    ],
}


def main() -> None:
    # Imported here, so that the browser can load Streamlit while `warm_up` is still loading pandas.
    from brainviz.ui.frame import is_offered, page_file, show_page

    sections = {
        section: [
            st.Page(page_file(name), title=title, icon=f":material/{icon}:")
            for name, title, icon in pages
            if is_offered(name)
        ]
        for section, pages in PAGES.items()
    }
    show_page({section: pages for section, pages in sections.items() if pages})
    page_sent.set()


@asynccontextmanager
async def start(app: st.App) -> AsyncIterator[None]:
    lock_down()
    warm_up()
    yield


middleware = [Middleware(Gate), Middleware(Preload)]
# Without st.App, a link that is the server's first request would run its script in pages/ alone.
app = st.App(main, lifespan=start, routes=ROUTES, middleware=middleware, on_script_error=show_unexpected)
