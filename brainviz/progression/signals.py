"""Signal reconstruction as the first stage of training: one reconstructor a fold, fitted on its training people."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch

from brainviz.progression.connectivity import Scans, describe_scans
from brainviz.progression.reconstruction import Grid, Reconstructor, build_reconstructor, evaluate, examples
from brainviz.runs.jobs import run_jobs
from brainviz.runs.settings import Preset, Reconstruction
from brainviz.runs.weights import pack_weights, restore, unpack_weights
from brainviz.runs.writer import Arrays, RunWriter

_EVALUATED_SCANS, _EXAMPLE_SCANS, _EXAMPLE_REGIONS = 30, 2, 8
_SIMPLE_FILLS = ("mean", "linear", "cubic")
_ERRORS = ["scans", "error", "correlation_error"]
_EXAMPLE_COLUMNS = ["row", "region", "frame", "seconds", "signal", "hidden", "estimate", "sd"]


class Fill(NamedTuple):
    reconstruction: Reconstruction
    preset: Preset
    fold: int

    @classmethod
    def of(cls, reconstruction: Reconstruction, preset: Preset, fold: int) -> Self:
        """Only the SDE differs between the presets."""
        return cls(reconstruction, preset if reconstruction == "sde" else "default", fold)

    @property
    def method(self) -> str:
        return f"{self.reconstruction}_paper" if self.preset == "paper" else self.reconstruction

    @property
    def name(self) -> str:
        return f"signal-{self.method}-fold{self.fold}"

    def build(self, regions: int) -> Reconstructor:
        return build_reconstructor(self.reconstruction, regions, self.preset)


@dataclass(frozen=True)
class Signals:
    """A study's time series in one array, which workers share instead of copying.

    Attributes
    ----------
    table
        A row a scan, indexed from 0. People with ``fold`` 0 are only ever scored. Where ``matrix`` is true, the frames
        only stand in for a correlation matrix, and nothing is learned from their order.
    frames
        (all frames, regions), where scan ``i`` runs from ``starts[i]`` to ``starts[i + 1]``.
    censored
        The rows of ``frames`` that are missing.
    fills
        Each reconstructor's weights, and its ``filled`` values for the censored frames.
    """

    table: pd.DataFrame
    frames: np.ndarray
    starts: np.ndarray
    censored: np.ndarray
    fills: Mapping[Fill, Arrays] = field(default_factory=dict)

    @classmethod
    def of(cls, table: pd.DataFrame, series: Sequence[np.ndarray]) -> Self:
        frames, starts = np.concatenate(series), np.cumsum([0, *map(len, series)])
        return cls(table.reset_index(drop=True), frames, starts, np.flatnonzero(np.isnan(frames).all(axis=1)))

    @property
    def grid(self) -> Grid:
        """The commonest TR, and the median duration at that TR."""
        own = (self.table.fold > 0).to_numpy()
        tr, lengths = self.table.tr[own], np.diff(self.starts)[own]
        usual = float(tr.mode().iloc[0]) if tr.notna().any() else np.nan
        return Grid(round(float(np.median(lengths * (tr / usual).fillna(1)))), usual)

    def series(self, row: int, fill: Fill | None = None) -> np.ndarray:
        start, end = self.starts[row : row + 2]
        series = np.array(self.frames[start:end])
        if fill:
            gaps = slice(*np.searchsorted(self.censored, [start, end]))
            series[self.censored[gaps] - start] = self.fills[fill]["filled"][gaps]
        return series

    def scans(self, keep: pd.Series, fill: Fill | None = None, *, on_grid: bool = False) -> Scans:
        """Some scans as ``fill`` reconstructs them, or else from their observed frames alone."""
        table = self.table[keep]
        series = (self.series(row, fill) for row in table.index)
        if not (fill and on_grid):
            return describe_scans(table, series)
        model = fill.build(self.frames.shape[1])
        return describe_on_grid(table, series, restore(model, unpack_weights(self.fills[fill])), self.grid)


def describe_on_grid(table: pd.DataFrame, series: Iterable[np.ndarray], model: Reconstructor, grid: Grid) -> Scans:
    """Describe filled ``series``, along with their signal on the one grid that the paper's node features need."""
    series = list(series)
    return describe_scans(table, series, model.resample(series, table.tr.tolist(), grid))


def reconstruct(signals: Signals, fills: Iterable[Fill], writer: RunWriter) -> Signals:
    work = partial(_fit, signals, writer.settings.seed)
    return replace(signals, fills=run_jobs(work, {fill: fill.name for fill in fills}, writer, "Reconstructing signals"))


def _fit(signals: Signals, seed: int, fill: Fill) -> Arrays:
    """Always on the CPU: the model is tiny, and its solver takes many small steps."""
    rng = np.random.default_rng([seed, fill.fold])
    torch.manual_seed(int(rng.integers(2**62)))
    table, regions = signals.table, signals.frames.shape[1]
    series, tr = np.split(np.asarray(signals.frames), signals.starts[1:-1]), table.tr.to_numpy()
    training = np.flatnonzero(~table.fold.isin([0, fill.fold]) & ~table.matrix)
    model = fill.build(regions)
    if len(training):  # unfitted, the default SDE is its own first guess, which needs no weights
        model.fit([series[row] for row in training], tr[training].tolist(), rng)
    filled = [
        after[np.isnan(before).all(axis=1)]
        for before, after in zip(series, model.fill_each(series, tr.tolist()), strict=True)
    ]

    rng = np.random.default_rng([seed, fill.fold])  # every method is tried on the same hidden frames
    tried = rng.permutation(np.flatnonzero((table.fold == fill.fold) & ~table.matrix))[:_EVALUATED_SCANS]
    errors = evaluate(model, [series[row] for row in tried], tr[tried].tolist(), rng).set_index("reconstruction")
    result = {
        "filled": np.concatenate(filled),
        "errors": errors.loc[["model", *_SIMPLE_FILLS], _ERRORS].to_numpy(float),
    }
    if fill.fold == table.fold[(table.fold > 0) & ~table.matrix].min():
        some = np.unique(np.linspace(1, regions, _EXAMPLE_REGIONS).round().astype(int)).tolist()
        shown = sorted(tried, key=lambda row: -np.isnan(series[row]).all(axis=1).sum())[:: len(tried) // 3 + 1]
        parts = [examples(model, series[row], tr[row], some, rng).assign(row=row) for row in shown[:_EXAMPLE_SCANS]]
        result["examples"] = pd.concat(parts)[_EXAMPLE_COLUMNS].to_numpy(float)
    return result | pack_weights(model)


def reconstruction_tables(signals: Signals) -> dict[str, pd.DataFrame]:
    """reconstruction.tsv, the errors on hidden frames of held-out scans, and signals.tsv, some of them to look at.

    Both are empty if every scan came as a matrix.
    """
    errors = pd.concat(
        pd.DataFrame(result["errors"], columns=_ERRORS).assign(
            reconstruction=[fill.method, *_SIMPLE_FILLS], fold=fill.fold
        )
        for fill, result in signals.fills.items()
    ).drop_duplicates(["reconstruction", "fold"])
    errors = errors[errors.scans > 0]
    totals = errors[_ERRORS[1:]].mul(errors.scans, axis=0).assign(scans=errors.scans)
    totals = totals.groupby(errors.reconstruction.to_numpy(), sort=False).sum()
    means = totals[_ERRORS[1:]].div(totals.scans, axis=0).assign(scans=totals.scans.astype(int))

    shown = pd.concat(
        pd.DataFrame(result.get("examples"), columns=_EXAMPLE_COLUMNS, dtype=float).assign(reconstruction=fill.method)
        for fill, result in signals.fills.items()
    )
    shown = shown.astype(dict.fromkeys(("row", "region", "frame", "hidden"), int)).round(3)
    shown = shown.join(signals.table[["participant_id", "months"]], on="row")
    return {
        "reconstruction": means[_ERRORS].rename_axis("reconstruction").reset_index(),
        "signals": shown[["reconstruction", "participant_id", "months", *_EXAMPLE_COLUMNS[1:]]],
    }
