"""Rebuild the bundled runs: ``python -m brainviz.pretrained [NAME ...]``.

Finished runs are kept, and unfinished ones resume.
"""

import sys
from collections.abc import Callable
from functools import cache, partial

import brainviz
from brainviz import terminal
from brainviz.cohort.simulate import BUNDLED
from brainviz.paths import PRETRAINED
from brainviz.runs.run import MANIFEST


@cache
def _cohort(name: str) -> brainviz.Cohort:
    return brainviz.simulate(BUNDLED[name])


def _diagnosis(*contrast: str) -> Callable[..., brainviz.Run]:
    return partial(
        brainviz.train_progression,
        _cohort("discovery"),
        contrast=contrast,
        by_group=False,
        keep_weights=False,
        device="cpu",
    )


def _replication() -> Callable[..., brainviz.Run]:
    first, second = (brainviz.open_run(PRETRAINED / name) for name in ("discovery", "replication"))
    return partial(brainviz.replicate, first, _cohort("discovery"), second, _cohort("replication"))


#: Each gives the call that trains a run, once the runs before it are finished.
RECIPES: dict[str, Callable[[], Callable[..., brainviz.Run]]] = {
    "discovery": lambda: partial(brainviz.train_progression, _cohort("discovery"), device="cpu"),
    "replication": lambda: partial(brainviz.train_progression, _cohort("replication"), device="cpu"),
    "structural": lambda: partial(brainviz.train_manifold, _cohort("structural"), device="cpu"),
    "discovery-and-replication": _replication,
    "diagnosis-hc-mci": lambda: _diagnosis("HC", "MCI"),
    "diagnosis-hc-ad": lambda: _diagnosis("HC", "AD"),
    "diagnosis-mci-ad": lambda: _diagnosis("MCI", "AD"),
    "discovery-comparison": lambda: partial(
        brainviz.compare_progression, _cohort("discovery"), test_on=_cohort("replication"), device="cpu"
    ),
    "structural-comparison": lambda: partial(
        brainviz.compare_manifold, _cohort("structural"), folds=5, repeats=3, permutations=39, device="cpu"
    ),
}


def rebuild(names: list[str]) -> None:
    for name in names:
        folder = PRETRAINED / name
        if (folder / MANIFEST).exists():
            terminal.say(f"{folder} is finished. Delete it to train it again.")
            continue
        with terminal.progress_bars() as report:
            report(f"Preparing {name}", 0, 1)
            run = RECIPES[name]()(folder, progress=report)
        terminal.show_run(run)


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(RECIPES):
        sys.exit(f"The bundled runs are: {', '.join(RECIPES)}.")
    rebuild(sys.argv[1:] or list(RECIPES))
