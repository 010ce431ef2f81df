"""A model card as HTML that needs no network."""

import re
from html import escape
from pathlib import Path

from brainviz.figures.theme import SIMULATED_MARK
from brainviz.model_card.content import model_card
from brainviz.model_card.parts import Block, Card, Table
from brainviz.outputs import Output
from brainviz.runs.run import Run, open_run

STYLE = Path(__file__).parent / "card.css"
_START = '<!doctype html>\n<html lang="en" class="brainviz-model-card">'


def card_body(card: Card) -> str:
    """Everything below the title, for `STYLE` to dress."""
    cautions = "".join(f'<p class="caution">{escape(text)}</p>' for text in card.cautions)
    sections = "".join(
        f"<section><h2>{escape(title)}</h2>{''.join(map(_block, blocks))}</section>\n"
        for title, blocks in card.sections
    )
    return f'<article class="bv-card"><p class="summary">{escape(card.summary)}</p>{cautions}\n{sections}</article>'


def card_html(card: Card) -> str:
    """One self-contained page."""
    mark = f" <small>{SIMULATED_MARK}</small>" if card.simulated else ""
    return (
        f'{_START}<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(card.title)}</title><style>{STYLE.read_text(encoding='utf-8')}</style></head>\n"
        f"<body><h1>{escape(card.title)}{mark}</h1>\n{card_body(card)}</body></html>\n"
    )


def write_model_card(run: Run | Path | str, out: Path | str) -> Path:
    """Write a run's model card as one HTML file. It replaces an earlier card, and no other file."""
    card = model_card(run if isinstance(run, Run) else open_run(run))
    return Output("a model card", _START.encode()).write(out, card_html(card))


def _block(block: Block) -> str:
    if isinstance(block, Table):
        head = "".join(f"<th>{escape(str(name))}</th>" for name in block.cells.columns)
        body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in block.cells.to_numpy())
        caption = f"<caption>{escape(block.caption)}</caption>"
        return f"<figure><table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></figure>"
    if isinstance(block, dict):
        return (
            f"<dl>{''.join(f'<dt>{escape(label)}</dt><dd>{escape(text)}</dd>' for label, text in block.items())}</dl>"
        )
    return f"<p>{escape(block)}</p>"


def _cell(text: object) -> str:
    """An interval is set smaller than its estimate."""
    return "<td>" + re.sub(r"\([^()]+ to [^()]+\)$", r"<small>\g<0></small>", escape(str(text))) + "</td>"
