"""The talk as one page, which the browser runs by itself: on the Present page, or saved as a file."""

from collections.abc import Mapping
from html import escape
from typing import NamedTuple

from brainviz.runs.run import Run
from brainviz.runs.settings import RunKind
from brainviz.ui.slides import Slide, Unsupported, without_hover
from brainviz.ui.standalone import document, marked
from brainviz.ui.story import STORY

_CONTROLS = (
    '<div id="progress"></div><nav><button id="full">Full screen</button>'
    '<button id="back" aria-label="Back">←</button><span id="count" aria-live="polite"></span>'
    '<button id="next" aria-label="Next">→</button></nav>'
)


class Talk(NamedTuple):
    #: The HTML of each slide that the runs can fill, and what the script needs to draw it.
    sections: list[str]
    data: list[dict[str, object]]
    #: Why each other slide is left out.
    skipped: dict[str, str]

    def page(self, offline: bool = True) -> str:
        body = f"<main>{''.join(self.sections)}{_CONTROLS}</main>"
        return document("talk", "Alzheimer's disease, read from the brain's connections", body, self.data, offline)


def make_talk(runs: Mapping[RunKind, Run]) -> Talk:
    """Every slide of `STORY` that these runs can fill."""
    talk = Talk([], [], {})
    for name, (kind, make) in STORY.items():
        try:
            if kind not in runs:
                raise Unsupported(f"It needs a {kind} run.")
            slide = make(runs[kind])
        except Unsupported as reason:
            talk.skipped[name] = str(reason)
            continue
        figures = [marked(without_hover(frame.figure), runs[kind].manifest.simulated) for frame in slide.frames]
        talk.sections.append(_section(name, slide, runs[kind]))
        talk.data.append({"name": name, "motion": slide.motion, "figures": figures})
    return talk


def _section(name: str, slide: Slide, run: Run) -> str:
    buttons = [f"<button>{escape(frame.label)}</button>" for frame in slide.frames if len(slide.frames) > 1]
    simulated = "Simulated people with planted effects: no evidence about the disease"
    source = simulated if run.manifest.simulated else f"{run.manifest.cohort} · for research, not for diagnosis"
    return (
        f'<section><p class="name">{escape(name)}</p><p class="source">{escape(source)}</p>'
        f'<h2>{escape(slide.headline)}</h2><div class="plot"></div><p class="remark">{escape(slide.remark)}</p>'
        f'<div class="frames">{"".join(buttons)}</div></section>'
    )
