"""Just enough SVG for the report. Plotly needs a script or a browser to draw, and a report has neither."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from html import escape
from io import BytesIO

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from brainviz.figures.theme import CAUTION, MUTED, SIMULATED_MARK


def scale(domain: tuple[float, float], pixels: tuple[float, float]) -> Callable[[ArrayLike], np.ndarray]:
    """The straight line that takes ``domain`` to ``pixels``."""
    slope = (pixels[1] - pixels[0]) / (domain[1] - domain[0])
    return lambda values: pixels[0] + slope * (np.asarray(values, dtype=float) - domain[0])


class Picture:
    """A drawing under a title. An attribute's underscores become hyphens, and all text is escaped."""

    def __init__(self, title: str, width: int, height: int, simulated: bool) -> None:
        self._title, self._size, self._parts = title, f"{width} {height}", list[str]()
        self.text(0, 12, title, anchor="start", font_weight=600, font_size=12, fill="currentColor")
        if simulated:
            self.text(width, 11, SIMULATED_MARK, anchor="end", fill=CAUTION, font_size=9)

    def line(
        self, x: ArrayLike, y: ArrayLike, stroke: str, width: float = 1, fill: str = "none", **style: object
    ) -> None:
        """Through the points, with a break at each NaN."""
        steps, pen = [], "M"
        for across, up in zip(*np.broadcast_arrays(x, y), strict=True):
            broken = np.isnan(across + up)
            steps.append("" if broken else f"{pen}{across:.1f} {up:.1f}")
            pen = "M" if broken else " "
        self._add("path", d="".join(steps), stroke=stroke, stroke_width=round(width, 1), fill=fill, **style)

    def box(self, x: Iterable[float], y: Iterable[float], fill: str, **style: object) -> None:
        (left, right), (top, bottom) = sorted(x), sorted(y)
        self._add("rect", x=left, y=top, width=right - left, height=bottom - top, fill=fill, **style)

    def dot(self, x: ArrayLike, y: ArrayLike, radius: float, fill: str) -> None:
        self._add("circle", cx=np.asarray(x, float).item(), cy=np.asarray(y, float).item(), r=radius, fill=fill)

    def text(self, x: ArrayLike, y: ArrayLike, text: str, anchor: str = "middle", **style: object) -> None:
        at = {"x": np.asarray(x, float).item(), "y": np.asarray(y, float).item()}
        self._add("text", escape(text), **(at | {"text_anchor": anchor, "fill": MUTED} | style))

    def image(self, x: float, y: float, size: float, colours: np.ndarray) -> None:
        """A square of (rows, columns, 3) bytes, as a PNG inside the drawing."""
        file = BytesIO()
        Image.fromarray(colours).quantize(32).save(file, "png")
        data = f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"
        self._add("image", x=x, y=y, width=size, height=size, href=data, image_rendering="pixelated")

    def svg(self) -> str:
        label, parts = escape(self._title), "".join(self._parts)
        return f'<svg viewBox="0 0 {self._size}" role="img" aria-label="{label}">{parts}</svg>'

    def _add(self, tag: str, content: str = "", /, **attributes: object) -> None:
        written = (
            f'{name.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else escape(str(value))}"'
            for name, value in attributes.items()
        )
        self._parts.append(f"<{tag} {' '.join(written)}>{content}</{tag}>")
