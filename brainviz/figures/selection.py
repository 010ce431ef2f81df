"""The rows behind each biomarker view. A figure and its download are made from the same table."""

import pandas as pd

from brainviz.figures.panels import Panel

#: edges.tsv is complete up to this false discovery rate.
MAX_FDR = 0.2
_PANEL = ["timesteps", "group"]


def top_regions(regions: pd.DataFrame, atlas: pd.DataFrame, panels: list[Panel], top: int) -> pd.DataFrame:
    """Each panel's row for every region that is in the top of any panel, with ``in_top`` saying where it is."""
    rows = _in_panels(regions, panels).assign(in_top=lambda table: table["rank"] <= top)
    rows = rows[rows["region"].isin(rows.loc[rows["in_top"], "region"])]
    return rows.merge(atlas.drop(columns="name"), on="region")


def significant_edges(edges: pd.DataFrame, atlas: pd.DataFrame, panels: list[Panel], fdr: float) -> pd.DataFrame:
    """The panels' edges with q below ``fdr``, strongest first, with the names and networks of both ends."""
    rows = _in_panels(edges, panels)
    return name_ends(rows[rows["q"] < fdr], atlas)


def name_ends(edges: pd.DataFrame, atlas: pd.DataFrame) -> pd.DataFrame:
    regions = atlas.set_index("region")
    ends = {
        f"{column}_{end}": regions[column].loc[edges[f"region_{end}"]].to_numpy()
        for column in ("name", "network", "atlas_label")
        for end in "ab"
    }
    return edges.assign(**ends).sort_values(["group", "timesteps", "rank"], ignore_index=True)


def top_edges(significant: pd.DataFrame, top: int) -> pd.DataFrame:
    return significant.groupby(_PANEL).head(top)


def network_means(edges: pd.DataFrame, networks: list[str]) -> pd.DataFrame:
    """Mean |t| and the count of edges for each pair of networks that has any. Each pair appears once."""
    place = {network: index for index, network in enumerate(networks)}
    known = edges[edges["network_a"].isin(networks) & edges["network_b"].isin(networks)]
    swap = known["network_a"].map(place) > known["network_b"].map(place)
    pairs = known.assign(
        network_a=known["network_a"].mask(swap, known["network_b"]),
        network_b=known["network_b"].mask(swap, known["network_a"]),
        size=known["t"].abs(),
    )
    cells = pairs.groupby([*_PANEL, "network_a", "network_b"], as_index=False)
    return cells.agg(mean_abs_t=("size", "mean"), edges=("size", "size"))


def edges_between(edges: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    a, b = edges["network_a"], edges["network_b"]
    return edges[((a == first) & (b == second)) | ((a == second) & (b == first))]


def edge_history(edges: pd.DataFrame, atlas: pd.DataFrame, edge: pd.Series, groups: set[str]) -> pd.DataFrame:
    """One edge in these groups, at every timestep where the run kept it."""
    same = (edges["region_a"] == edge["region_a"]) & (edges["region_b"] == edge["region_b"])
    return name_ends(edges[same & edges["group"].isin(groups)], atlas)


def _in_panels(table: pd.DataFrame, panels: list[Panel]) -> pd.DataFrame:
    return pd.concat([panel.rows(table) for panel in panels])
