"""Everything that a progression run says of one person. For a member it can be read off the run, without torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from brainviz.cohort.cohort import Cohort
from brainviz.errors import InputError
from brainviz.person.peers import against_peers
from brainviz.progression.histories import TOO_LATE, scans_in_time
from brainviz.progression.risk import risk_at, risk_curve
from brainviz.runs.run import Run

NEEDS_SCANS = "The run's tables hold no result for this scan."
REGION_COLUMNS = ["scan", "region", "contribution"]
CONNECTION_COLUMNS = ["scan", "region_a", "region_b", "contribution", "r", "usual_r"]


@dataclass(frozen=True)
class Assessment:
    """One person, scan by scan. docs/subject.md describes the columns.

    Attributes
    ----------
    visits
        Their rows of the cohort's visits.
    scans
        A row a scan, numbered from 1: its visit, its quality, and the risk as it stood then or why it is withheld.
    regions, connections
        Those that move the score most at each scan, the strongest first.
    peers
        Each network's connectivity at each scan, its centile and its change.
    fold
        The fold that held them out, or 0 for a new person.
    simulated
        Whether the person is known to be simulated.
    demonstration
        Whether a simulated run was asked to score someone who is not.
    connectomes
        Each scan's correlation for every pair. Empty, like ``connections``, when read off the run.
    began
        The date of month 0, if it is known.
    """

    run: Run = field(repr=False)
    subject: str
    visits: pd.DataFrame
    scans: pd.DataFrame
    regions: pd.DataFrame
    connections: pd.DataFrame
    peers: pd.DataFrame
    fold: int
    simulated: bool
    demonstration: bool = False
    connectomes: Mapping[int, np.ndarray] = field(default_factory=dict, repr=False)
    began: date | None = None

    @property
    def latest(self) -> int:
        """The scan that `brainviz.predict` reports: the last from before progression, if there is one."""
        in_time = self.scans.index[self.scans.withheld != TOO_LATE]
        return int(in_time[-1] if len(in_time) else self.scans.index[-1])

    @property
    def marked(self) -> bool:
        """Whether its figures carry the simulated mark."""
        return self.simulated or self.run.manifest.simulated

    def curve(self, scan: int) -> pd.DataFrame:
        """The risk month by month after a scan. It has no rows where the risk is withheld."""
        row = self.scans.loc[scan]
        if row.withheld:
            return pd.DataFrame(columns=["months", "risk", "low", "high", "base_rate"], dtype=float)
        return risk_curve(self.run, row.probability, row.timesteps, self.fold)

    def regions_at(self, scan: int) -> pd.DataFrame:
        """One scan's regions, with their names and coordinates."""
        return self.regions[self.regions.scan == scan].merge(self.run.atlas.regions, on="region")

    def connections_at(self, scan: int) -> pd.DataFrame:
        """One scan's connections, with the names of their ends."""
        names, rows = self.run.atlas.regions.set_index("region").name, self.connections[self.connections.scan == scan]
        return rows.assign(name_a=rows.region_a.map(names), name_b=rows.region_b.map(names))

    def peers_at(self, scan: int) -> pd.DataFrame:
        return self.peers[self.peers.scan == scan]


def member_ids(run: Run) -> list[str]:
    """The people whom a run learned from. An exported run names nobody."""
    return [] if run.manifest.exported else sorted(run.table("scans").participant_id.unique())


def first_member(run: Run) -> str:
    """Someone to show first: with the most scans that the tables hold all of, and of the positive class if possible."""
    last = run.table("predictions").sort_values("timesteps").groupby("participant_id").last()
    whole = run.table("scans").participant_id.value_counts().reindex(last.index) <= last.timesteps
    return (
        last.assign(whole=whole).sort_values(["whole", "timesteps", "label"], ascending=False, kind="stable").index[0]
    )


def assess_member(run: Run, subject: str) -> Assessment:
    """What the run's tables hold of one of its own people, from the models that held them out."""
    if subject not in member_ids(run):
        raise InputError(f"The run {run.source} has no member {subject!r}. Check the ID against its visits.tsv.")
    visits, quality, stored, moved, members = (
        table[table.participant_id == subject].reset_index(drop=True)
        for table in map(run.table, ("visits", "scans", "predictions", "contributions", "members"))
    )
    scanned, fold = visits.index[visits.scanned == 1], int(members.fold[0])
    read_as = visits.timestep[scanned].to_numpy()
    visits = visits.drop(columns=["scanned", "timestep"])
    outline = Cohort(run.manifest.cohort, "functional", run.atlas, visits, dict.fromkeys(scanned, np.empty(0)))
    scans = scan_table(visits.loc[scanned], quality.set_axis(scanned))
    peers = peer_table(run, scans)

    in_time = pd.Series(scanned.isin(scans_in_time(run, outline)), scans.index)
    scans["withheld"] = scans.withheld.where(in_time, TOO_LATE)
    # A stored score stands only while training read the very scans that `assess` would: none withheld, none skipped.
    unbroken = ((scans.withheld == "") & (scans.index == read_as)).cummin()
    probability = stored.set_index("timesteps").probability.reindex(scans.index).where(unbroken).dropna()
    scans.loc[(scans.withheld == "") & ~scans.index.isin(probability.index), "withheld"] = NEEDS_SCANS
    risks = risk_at(run, probability, probability.index, fold).set_axis(probability.index)
    scans = with_results(scans, risks.assign(probability=probability, timesteps=probability.index))
    regions = moved[moved.timesteps.isin(probability.index)].rename(columns={"timesteps": "scan"})[REGION_COLUMNS]
    connections = pd.DataFrame(columns=CONNECTION_COLUMNS, dtype=float)
    return Assessment(run, subject, visits, scans, regions, connections, peers, fold, run.manifest.simulated)


def scan_table(visits: pd.DataFrame, quality: pd.DataFrame) -> pd.DataFrame:
    """Scanned visits beside their rows of scans.tsv, numbered from 1. ``fault`` is the screening's verdict."""
    table = visits[["months", "diagnosis", "age", "sex", "mean_fd"]].join(
        quality.drop(columns=["participant_id", "months"])
    )
    return table.assign(fault=table.withheld).set_axis(pd.RangeIndex(1, len(table) + 1, name="scan"))


def peer_table(run: Run, scans: pd.DataFrame, *, centiles: bool = True) -> pd.DataFrame:
    """`against_peers` for the scans that passed their screening."""
    norms = run.table("norms")
    return against_peers(scans[scans.fault == ""], norms if centiles else norms[:0], run.atlas)


def with_results(scans: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The scans with the ``results`` of those that were scored, and without the networks, which `peer_table` has."""
    table = scans.drop(columns=scans.filter(regex=r"^r_\d").columns).join(results)
    return table.assign(timesteps=table.timesteps.fillna(0).astype(int))
