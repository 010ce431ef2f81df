"""Connectivity within each network, as a centile among a cohort's stable people of like age and sex."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from brainviz.atlas import Atlas

WHOLE_BRAIN = "Whole brain"
#: A norm needs this many people, and one that allows for sex half as many of each.
FEWEST_PEERS = 20
_ADJUSTMENTS = ("age and sex", "age", "sex", "nothing")
_CENTILES = np.array([1, 5, 10, 25, 50, 75, 90, 95, 99])
_QUANTILES = [f"c{centile}" for centile in _CENTILES]
_NORM_COLUMNS = [
    *("network", "adjusted_for", "people", "youngest", "oldest", "per_year", "female"),
    *(*_QUANTILES, "change_low", "change_high"),
]
_PEER_COLUMNS = [
    *("scan", "network", "r", "centile", "change", "change_low", "change_high"),
    *("adjusted_for", "people", "youngest", "oldest"),
]


def network_columns(atlas: Atlas) -> dict[str, str]:
    """Each network of two regions or more, or else the whole brain, with its column in scans.tsv."""
    sizes = atlas.regions.network.value_counts()
    networks = [network for network in atlas.networks if sizes[network] > 1] or [WHOLE_BRAIN]
    return {network: f"r_{number}" for number, network in enumerate(networks, start=1)}


def network_connectivity(correlations: np.ndarray, atlas: Atlas) -> pd.DataFrame:
    """The mean of each network's own pairs, from (scans, pairs) of Pearson's r with 0 for a missing region."""
    a, b = (atlas.regions.network.to_numpy()[ends] for ends in np.triu_indices(len(atlas), 1))
    means = {}
    for network, column in network_columns(atlas).items():
        own = correlations[:, ((a == network) & (b == network)) | (network == WHOLE_BRAIN)]
        present = np.count_nonzero(own, axis=1)
        means[column] = own.sum(axis=1, dtype=float) / np.where(present, present, np.nan)
    return pd.DataFrame(means)


def fit_norms(scans: pd.DataFrame, atlas: Atlas) -> pd.DataFrame:
    """norms.tsv, from the peers' rows of scans.tsv with their ``age`` and ``sex``. Each person counts once.

    A norm is a least-squares line through their first scans, with the quantiles of what it leaves. The usual change
    holds 95% of the differences between a person's last scan and their first.
    """
    rows = []
    for network, column in network_columns(atlas).items():
        known = scans.dropna(subset=column)
        first, by_person = known.drop_duplicates("participant_id"), known.groupby("participant_id")[column]
        changes = (by_person.last() - by_person.first())[by_person.size() > 1]
        usual = changes.quantile([0.025, 0.975]) if len(changes) >= FEWEST_PEERS else [np.nan, np.nan]
        for adjustment in _ADJUSTMENTS:
            terms = _terms(first, adjustment).dropna()
            sexes = min((terms.female == value).sum() for value in (0, 1))
            if len(terms) < FEWEST_PEERS or ("sex" in adjustment and sexes < FEWEST_PEERS / 2):
                continue
            values = first[column][terms.index]
            slopes = np.linalg.lstsq(terms - terms.mean(), values)[0]
            quantiles = np.quantile(values - terms @ slopes, _CENTILES / 100)
            rows.append([network, adjustment, len(terms), *terms.age.agg(["min", "max"]), *slopes, *quantiles, *usual])
    return pd.DataFrame(rows, columns=_NORM_COLUMNS)


def against_peers(scans: pd.DataFrame, norms: pd.DataFrame, atlas: Atlas) -> pd.DataFrame:
    """A row for each network of each of one person's ``scans``, which are indexed by number.

    ``change`` counts from the first of them. The ``centile`` runs from 1 to 99, by the fullest norm that the person's
    age and sex allow; without any it is NaN.
    """
    rows = []
    fitted = {(norm["network"], norm["adjusted_for"]): norm for norm in norms.to_dict("records")}
    terms = {adjustment: _terms(scans, adjustment).to_numpy() for adjustment in _ADJUSTMENTS}
    for network, column in network_columns(atlas).items():
        for place, (scan, r) in enumerate(scans[column].items()):
            row = {"scan": scan, "network": network, "r": r, "adjusted_for": ""}
            row["change"] = r - scans[column].iloc[0] if place else np.nan
            for adjustment in _ADJUSTMENTS:
                (age, female), norm = terms[adjustment][place], fitted.get((network, adjustment))
                if norm and not np.isnan(age + female):
                    left = r - norm["per_year"] * np.clip(age, norm["youngest"], norm["oldest"])
                    z = np.interp(left - norm["female"] * female, [norm[q] for q in _QUANTILES], ndtri(_CENTILES / 100))
                    row |= norm | {"centile": np.round(100 * ndtr(z))}
                    break
            rows.append(row)
    numbers = dict.fromkeys(set(_PEER_COLUMNS) - {"scan", "network", "adjusted_for"}, float)
    return pd.DataFrame(rows, columns=_PEER_COLUMNS).astype(numbers)  # also when no scan passed


def _terms(scans: pd.DataFrame, adjustment: str) -> pd.DataFrame:
    """``age`` and ``female``: 0 where the adjustment leaves one out, and NaN where it needs one that is unknown."""
    age = scans.age if "age" in adjustment else 0.0
    female = scans.sex.map({"F": 1.0, "M": 0.0}) if "sex" in adjustment else 0.0
    return pd.DataFrame({"age": age, "female": female}, index=scans.index, dtype=float)
