"""How well a picture separates the stages, and whether chance could do as well."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from brainviz.stats.metrics import placements


def separation(position: np.ndarray, diagnosis: np.ndarray) -> float:
    """The mean one-against-the-rest AUC of a multi-class logistic regression, fitted and scored on ``position``.

    It lies above 0.5 even for noise, so it is read against its permutations.
    """
    position, label = scale(position), pd.factorize(diagnosis)[0]
    probabilities = LogisticRegression().fit(position, label).predict_proba(position)
    return float(np.mean([placements(label == one, score)[0].mean() for one, score in enumerate(probabilities.T)]))


def shuffled_separations(position: np.ndarray, diagnosis: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The paper's null distribution: the positions stay where they are, and only the labels are shuffled."""
    rng = np.random.default_rng(seed)
    return np.array([separation(position, rng.permutation(diagnosis)) for _ in range(count)])


def permutation_tables(observed: float, null: np.ndarray, *, refitted: bool) -> dict[str, pd.DataFrame]:
    """permutation_test.tsv and permutations.tsv. The observed value counts as one permutation, so p is never 0."""
    p = (1 + (null >= observed - 1e-12).sum()) / (1 + len(null)) if len(null) else np.nan
    test = {"separation": observed, "p": p, "permutations": len(null), "refitted": int(refitted)}
    return {
        "permutation_test": pd.DataFrame([test]),
        "permutations": pd.DataFrame({"permutation": np.arange(1, len(null) + 1), "separation": null}),
    }
