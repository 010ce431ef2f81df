import pytest

from brainviz.runs.estimate import cohort_size, duration_text, estimate_time
from brainviz.runs.run import CohortSize
from brainviz.runs.settings import Settings

SIZE = CohortSize(people=300, regions=100, scans_up_to=(300, 500, 600), scans=620)


def seconds(kind="progression", size=SIZE, workers=2, **choices):
    return estimate_time(kind, size, Settings(**choices), workers, "cpu").seconds


def test_a_cohorts_size_counts_its_scans(functional_cohort):
    counts = functional_cohort.visits.participant_id[list(functional_cohort.scans)].value_counts()
    size = cohort_size(functional_cohort)
    assert size.scans_up_to[:2] == (60, 60 + (counts > 1).sum()) and size.scans == counts.sum()


def test_more_work_takes_longer():
    usual = seconds()
    assert max(seconds(workers=8), seconds(timesteps=(1,)), seconds(by_group=False), seconds(epochs=1)) < usual
    assert usual < min(seconds(search=True), seconds(folds="loo"), seconds(preset="paper"))
    assert usual < seconds("progression_comparison") and seconds("manifold") < seconds("manifold_comparison")


def test_finished_runs_set_the_pace(manifold_run):
    def learned(*runs):
        return estimate_time("manifold", manifold_run.manifest.size, manifold_run.manifest.settings, 1, "cpu", runs)

    short, long = (manifold_run.manifest.model_copy(update={"seconds": time}) for time in (100, 400))
    assert learned(long).seconds - learned(short).seconds == pytest.approx(300)
    unlike = ({"workers": None}, {"device": "cuda"}, {"kind": "progression"}, {"exported": True})
    assert learned(*(long.model_copy(update=change) for change in unlike)) == learned()


def test_durations_are_round():
    assert list(map(duration_text, (0, 23, 58, 1000, 7000))) == ["5 s", "25 s", "1 min", "17 min", "1.9 h"]
