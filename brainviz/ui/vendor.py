"""Plotly and the font, from the installed packages, and how they reach the browser."""

from importlib.metadata import distribution, version
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PLOTLY = f"plotly-{version('plotly')}.js"
FONT = "source-sans.woff2"
_STATIC = Path(str(distribution("streamlit").locate_file("streamlit/static/static")))


def vendor_file(name: str) -> Path:
    if name == PLOTLY:
        return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    return next(_STATIC.glob("media/SourceSansVF-Upright*.woff2"))


def _send(request: Request) -> Response:
    # Over loopback, compressing Plotly takes longer than sending it.
    headers = {"Cache-Control": "max-age=31536000", "Content-Encoding": "identity"}
    return FileResponse(vendor_file(request.url.path.rpartition("/")[2]), headers=headers)


ROUTES = [Route(f"/vendor/{name}", _send) for name in (PLOTLY, FONT)]


class Preload:
    """Has the browser fetch and parse Streamlit's Plotly with the page, and not only once a figure has arrived."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        scripts = _STATIC.glob("js/PlotlyChart.*.js")
        self.link = ", ".join(f"</static/js/{script.name}>; rel=modulepreload; crossorigin" for script in scripts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_link(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    headers.append("Link", self.link)
            await send(message)

        await self.app(scope, receive, send_with_link)
