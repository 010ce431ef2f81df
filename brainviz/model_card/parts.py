"""What a model card is made of. All text is plain."""

from typing import NamedTuple

import pandas as pd


class Table(NamedTuple):
    caption: str
    cells: pd.DataFrame


#: A paragraph, labelled statements, or a table.
Block = str | dict[str, str] | Table


class Section(NamedTuple):
    title: str
    blocks: list[Block]

    @classmethod
    def of(cls, title: str, *blocks: Block) -> "Section":
        """Without the blocks that are empty."""
        return cls(title, [block for block in blocks if len(block.cells if isinstance(block, Table) else block)])


class Card(NamedTuple):
    title: str
    simulated: bool
    #: What the model does, and how well.
    summary: str
    cautions: list[str]
    sections: list[Section]
