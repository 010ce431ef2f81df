"""An HTML page of Plotly figures that needs nothing from any network: the shell of the talk and of a run's book."""

from base64 import b64encode
from html import escape

import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from brainviz.figures import theme
from brainviz.ui.appearance import ASSETS, dark_figures
from brainviz.ui.vendor import FONT, PLOTLY, vendor_file

#: Plotly compiles code for its 3-D scenes.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:"
)
_COLOURS = {"ink": theme.INK, "muted": theme.MUTED, "wash": theme.WASH, "line": theme.GRID, "accent": theme.ACCENT}


def document(name: str, title: str, body: str, data: object, offline: bool = True) -> str:
    """A page with the style and script of this ``name`` in assets/. ``body`` is HTML, and ``title`` plain text.

    The script finds ``data``, which may hold figures, as ``DATA``. Plotly and the font are inside an ``offline`` page;
    any other loads them from the server, so that the browser keeps them.
    """
    if offline:
        head = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><link rel="icon" href="data:,">'
        plotly = f"<script>{vendor_file(PLOTLY).read_text(encoding='utf-8')}</script>"
        font = f"data:font/woff2;base64,{b64encode(vendor_file(FONT).read_bytes()).decode()}"
    else:
        head, plotly, font = "", f'<script src="vendor/{PLOTLY}"></script>', f"vendor/{FONT}"
    style, script = ((ASSETS / f"{name}.{kind}").read_text(encoding="utf-8") for kind in ("css", "js"))
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{head}<title>{escape(title)}</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<style>@font-face {{ font-family: "Source Sans"; font-weight: 200 900; src: url({font}); }}'
        f"{_theme()}{style}</style></head><body>{body}{plotly}"
        # Plotly's JSON has no <, > or /, so no text can end the script.
        f"<script>const DATA = {to_json_plotly(data)};</script><script>{script}</script></body></html>"
    )


def marked(figure: go.Figure, simulated: bool) -> dict[str, object]:
    """The figure for `document`, with the simulated mark if it needs one."""
    return (theme.mark_simulated(figure) if simulated else figure).to_dict()


def _theme() -> str:
    light = "".join(f"--{name}: {colour};" for name, colour in _COLOURS.items())
    dark = "".join(f"--{name}: {theme.ON_DARK[colour]};" for name, colour in _COLOURS.items())
    return (
        f":root {{ --font: {theme.FONT}; --paper: white; {light} }}"
        f'[data-theme="dark"] {{ --paper: {theme.DARK_PAPER}; {dark} }}{dark_figures()}'
    )
