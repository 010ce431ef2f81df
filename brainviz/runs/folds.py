"""Dealing people into folds."""

from typing import Literal

import numpy as np

from brainviz.errors import InputError

#: Every training set must keep two people of each class, to validate on one and fit on the other.
FEWEST_IN_A_CLASS = 4


def deal(count: int, rng: np.random.Generator, *strata: np.ndarray) -> np.ndarray:
    """Each person's fold, from 0. Folds are even in the first of ``strata`` and, within it, in the later ones."""
    order = np.lexsort((rng.random(len(strata[0])), *reversed(strata)))
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.arange(len(order)) % count
    return folds


def assign_folds(
    label: np.ndarray, classes: tuple[str, str], folds: int | Literal["loo"], seed: int, *strata: np.ndarray
) -> np.ndarray:
    """Each person's cross-validation fold, from 1, after checking that there are enough people of each class."""
    sizes = np.bincount(label, minlength=2)
    found = f"The cohort has {sizes[0]} {classes[0]} and {sizes[1]} {classes[1]} people with a usable scan"
    if not sizes.all():
        raise InputError(f"{found}: one class only, and training needs both. Check the diagnoses in visits.tsv.")
    if sizes.min() < FEWEST_IN_A_CLASS:
        raise InputError(f"{found}: too few for any folds. Add people until each class has {FEWEST_IN_A_CLASS}.")
    if folds != "loo" and sizes.min() < folds:
        raise InputError(
            f"{found}: too few for {folds} folds. Use --folds {sizes.min()} or --folds loo, or add people."
        )
    return 1 + deal(len(label) if folds == "loo" else folds, np.random.default_rng(seed), label, *strata)


def inner_folds(person: np.ndarray, label: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Split a training set's rows into up to five folds of whole people, each with both classes."""
    _, first, row_person = np.unique(person, return_index=True, return_inverse=True)
    count = int(np.clip(np.bincount(label[first], minlength=2).min(), 2, 5))
    return deal(count, rng, label[first], np.bincount(row_person))[row_person]
