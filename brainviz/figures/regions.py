"""Region importance over timesteps, as a heatmap and on the brain. Both take `selection.top_regions`."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from brainviz.figures.glass import ONE_VIEW, TWO_VIEWS, glass_grid, in_slots, region_hover
from brainviz.figures.panels import GROUP_NAMES, Panel, grid_columns
from brainviz.figures.theme import IMPORTANCE_SCALE, INK, colour_bar, new_figure, plain

_ROWS_THAT_FIT = 22
_LEAST_SPAN = 0.1
_ROW_PIXELS = 21
_HEADER_PIXELS = 78


def region_heatmap(regions: pd.DataFrame, panels: list[Panel]) -> go.Figure:
    """Regions by panel, the most important first. A cell is blank where the region is not in that panel's top."""
    order = regions.groupby("region")["importance"].mean().sort_values(ascending=False, kind="stable").index
    shown = regions[regions["in_top"]]
    shown = shown.assign(hover=_hover(shown), label=shown["rank"].astype(str))
    columns = [panel.rows(shown).set_index("region").reindex(order) for panel in panels]
    names = regions.drop_duplicates("region").set_index("region")["name"].loc[order]
    figure = new_figure(
        "Rank of each region, shaded by importance",
        height=_HEADER_PIXELS + _ROW_PIXELS * len(order) if len(order) > _ROWS_THAT_FIT else None,
        margin_t=_HEADER_PIXELS,
        xaxis={
            "side": "top",
            "tickvals": list(range(len(panels))),
            "ticktext": [_column_title(panel, len(panels)) for panel in panels],
            "tickangle": 0,
            "tickfont": {"size": 11 if len(panels) > 3 else 13, "color": INK},
            "showgrid": False,
            "automargin": False,
        },
        yaxis={
            "tickvals": list(range(len(order))),
            "ticktext": [plain(name) for name in names],
            "tickfont": {"size": 13, "color": INK},
            "range": (len(order) - 0.5, -0.5),
            "showgrid": False,
        },
    )
    low, high = _scale(shown)
    return figure.add_heatmap(
        z=np.column_stack([column["importance"] for column in columns]),
        text=np.column_stack([column["label"].fillna("") for column in columns]),
        hovertext=np.column_stack([column["hover"].fillna("") for column in columns]),
        texttemplate="%{text}",
        textfont={"size": 11},
        hoverinfo="text",
        hoverongaps=False,
        colorscale=IMPORTANCE_SCALE,
        zmin=low,
        zmax=high,
        showscale=False,
        xgap=2,
        ygap=2,
    )


def region_brains(regions: pd.DataFrame, panels: list[Panel]) -> go.Figure:
    """Each panel's top regions, on the heatmap's colour scale, under the held-out AUC of the model that ranked them."""
    few = len(panels) <= 2
    columns = 1 if few else min(grid_columns(panels), 3 if len(panels) <= 6 else 6)
    headings = [panel.heading(_skill(panel), short=len(panels) > 3, caution=not panel.beats_chance) for panel in panels]
    figure, brains = glass_grid("Top regions on the brain", headings, TWO_VIEWS if few else ONE_VIEW, columns)
    shown = regions[regions["in_top"]].sort_values("importance")
    dots = pd.concat([in_slots(panel.rows(shown), slots) for panel, slots in zip(panels, brains, strict=True)])
    low, high = _scale(shown)
    strength = (dots["importance"].to_numpy() - low) / (high - low)
    figure.add_scatter(
        x=dots["across"],
        y=dots["up"],
        mode="markers",
        hovertext=_hover(dots),
        hoverinfo="text",
        showlegend=False,
        marker={
            "size": (11 + 13 * strength) if len(panels) <= 3 else (9 + 10 * strength),
            "color": dots["importance"],
            "colorscale": IMPORTANCE_SCALE,
            "cmin": low,
            "cmax": high,
            "opacity": 1,
            "line": {"color": "rgba(23,33,47,0.45)", "width": 0.7},
            "colorbar": colour_bar("Importance (0 to 1)"),
        },
    )
    return figure.update_layout(margin_b=54)


def _scale(shown: pd.DataFrame) -> tuple[float, float]:
    """The span of the colours. It has a least width, so that near ties do not look far apart."""
    high = shown["importance"].max()
    return min(shown["importance"].min(), high - _LEAST_SPAN), high


def _skill(panel: Panel) -> str:
    if pd.isna(panel.auc):
        return "AUC withheld"
    return f"AUC {panel.auc:.2f}" + ("" if panel.beats_chance else ", chance?")


def _column_title(panel: Panel, count: int) -> str:
    if panel.group not in GROUP_NAMES:
        return f"<b>{plain(panel.group).replace(' vs ', '<br>vs ')}</b>"
    name = f"T{panel.timesteps}"
    if panel.group != "all":
        name = f"{panel.group} {name}" if count > 2 else GROUP_NAMES[panel.group]
    return f"<b>{name}</b>" + ("" if pd.isna(panel.months) else f"<br>{panel.months:.0f} mo")


def _hover(regions: pd.DataFrame) -> list[str]:
    return [
        f"{region}<br>Importance {importance:.2f}, rank {rank}"
        for region, importance, rank in zip(region_hover(regions), regions["importance"], regions["rank"], strict=True)
    ]
