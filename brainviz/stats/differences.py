"""Tests of a group difference in many values at once."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.stats import t as student
from statsmodels.stats.multitest import fdrcorrection


def group_differences(values: np.ndarray, label: np.ndarray, covariates: np.ndarray | None = None) -> pd.DataFrame:
    """Test label 1 minus label 0 in each column of ``values`` (people, tests).

    Without covariates this is the two-sample t-test; with them (people, covariates), the t-test of the label in a
    linear model. A column that does not vary, or a label that the covariates fully explain, gives t = 0 and p = 1.
    Each column is tested on the people whose value is not NaN.

    Returns
    -------
    One row a column, with ``t``, two-sided ``p`` and Benjamini-Hochberg ``q``.
    """
    nuisance = np.ones((len(label), 1)) if covariates is None else np.column_stack([np.ones(len(label)), covariates])
    known = ~np.isnan(values)
    alike = defaultdict(list)
    for column, pattern in enumerate(np.packbits(known, axis=0).T):
        alike[pattern.tobytes()].append(column)
    t, p = np.zeros(values.shape[1]), np.ones(values.shape[1])
    for columns in alike.values():
        rows = known[:, columns[0]]
        if rows.any():
            t[columns], p[columns] = _t_test(values[np.ix_(rows, columns)].astype(float), label[rows], nuisance[rows])
    return pd.DataFrame({"t": t, "p": p, "q": fdrcorrection(p)[1]})


def _t_test(values: np.ndarray, label: np.ndarray, nuisance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    basis = orth(nuisance)
    group = label - basis @ (basis.T @ label)
    residual = values - basis @ (basis.T @ values)
    freedom = len(label) - basis.shape[1] - 1
    group_size, sizes = np.linalg.norm(group), np.linalg.norm(residual, axis=0)
    testable = (sizes > 1e-9 * np.abs(values).max(axis=0)) & (group_size > 1e-9) & (freedom > 0)
    r = np.divide(group @ residual, group_size * sizes, out=np.zeros_like(sizes), where=testable)
    freedom = max(freedom, 1)
    t = r * np.sqrt(freedom / np.maximum(1 - r**2, 1e-12))
    return t, 2 * student.sf(np.abs(t), freedom)
