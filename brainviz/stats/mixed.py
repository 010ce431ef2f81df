"""A linear mixed model for repeated visits."""

import warnings

import numpy as np
from statsmodels.regression.mixed_linear_model import MixedLM


def fixed_effects(features: np.ndarray, value: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The intercept, then a slope for each feature, by REML with a random intercept for each person."""
    design = np.column_stack([np.ones(len(value)), features])
    if len(set(person)) == len(person):  # with one visit each, the model is ordinary regression
        return np.linalg.lstsq(design, value)[0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # statsmodels warns of a person variance of 0, which is a valid estimate
        # Its gradient methods fail at that boundary, and there is only this one variance to search for.
        return np.asarray(MixedLM(value, design, groups=person).fit(method="nm").fe_params)
