"""One panel for each timestep and group: its heading, and how a set of them is laid out."""

from dataclasses import dataclass, replace

import pandas as pd

from brainviz.figures.glass import ONE_VIEW, THREE_VIEWS, TWO_VIEWS, View
from brainviz.figures.theme import CAUTION, MUTED, plain

GROUP_NAMES = {"all": "Everyone", "F": "Females", "M": "Males"}
#: The group of the test of a difference between the sexes.
INTERACTION = "Group × sex"


@dataclass(frozen=True)
class Panel:
    """A row of timesteps.tsv. ``analysed`` is false for a stratum too thin to have regions or edges.

    A group that is not one of `GROUP_NAMES`, such as a contrast, is shown under its own name.
    """

    timesteps: int
    group: str
    months: float
    people: int
    auc: float
    ci_low: float
    withheld: str
    analysed: bool

    @property
    def beats_chance(self) -> bool:
        return self.ci_low > 0.5

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["timesteps"].to_numpy() == self.timesteps) & (table["group"] == self.group).to_numpy()]

    def title(self, short: bool = False) -> str:
        parts = [] if self.group == "all" else [GROUP_NAMES.get(self.group, self.group)]
        parts.append(f"T{self.timesteps}" if short else f"Timestep {self.timesteps}")
        if pd.notna(self.months) and self.group in GROUP_NAMES:
            parts.append(f"{self.months:.0f} {'mo' if short or self.group != 'all' else 'months'}")
        return " · ".join(parts)

    def heading(self, detail: str, short: bool = False, caution: bool = False) -> str:
        """The title over a line of plain text, as Plotly HTML."""
        if not self.analysed:
            detail, caution = "too few people", True
        style = f"font-size:13px;color:{CAUTION if caution else MUTED}"
        return f"<b>{plain(self.title(short))}</b><br><span style='{style}'>{plain(detail)}</span>"


def make_panels(timesteps: pd.DataFrame, regions: pd.DataFrame, groups: tuple[str, ...] = ("all",)) -> list[Panel]:
    """A panel for each group and each timestep of the run, in that order, from the tables of those names."""
    analysed = set(zip(regions["timesteps"], regions["group"], strict=True))
    grid = pd.MultiIndex.from_product([groups, sorted(timesteps["timesteps"].unique())])
    rows = timesteps.set_index(["group", "timesteps"]).reindex(grid).fillna({"people": 0, "withheld": ""})
    return [
        Panel(
            int(step), group, row.months, int(row.people), row.auc, row.ci_low, row.withheld, (step, group) in analysed
        )
        for (group, step), row in rows.iterrows()
    ]


def interaction_panel(sexes: list[Panel]) -> Panel:
    """The panel that tests the difference between one timestep's two sexes."""
    return replace(sexes[0], group=INTERACTION, people=sum(panel.people for panel in sexes), analysed=True)


def grid_columns(panels: list[Panel]) -> int:
    """Groups go side by side at one timestep, and take a row each over several."""
    steps = len({panel.timesteps for panel in panels})
    if 1 < steps < len(panels):
        return steps
    return 2 if len(panels) == 4 else min(len(panels), 3)


def views_for(columns: int, panels: int) -> tuple[View, ...]:
    """The views of each brain that fill a page best."""
    if panels == 3:
        return ONE_VIEW
    return THREE_VIEWS if columns == 1 else TWO_VIEWS if columns <= 3 else ONE_VIEW
