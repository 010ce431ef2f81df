import numpy as np
import pandas as pd
import pytest

from brainviz.progression.biomarkers import compare_edges, compare_sexes
from brainviz.progression.clinical import add_clinical
from brainviz.runs.results import Tables


@pytest.fixture
def people():
    rng, label = np.random.default_rng(0), np.arange(400) % 2
    return pd.DataFrame(
        {
            "label": label,
            "elapsed": 0.0,
            "sex": rng.choice(["F", "M"], 400),
            "site": np.where(rng.random(400) < 0.2 + 0.6 * label, "a", "b"),
            "age": 70 + 5 * label + 5 * rng.normal(size=400),
            "mean_fd": np.exp(label * 0.5 + 0.4 * rng.normal(size=400) - 2),
        }
    )


def test_edge_tests_see_through_site_age_and_motion(people):
    causes = np.column_stack([people.site == "a", people.age / 10, people.mean_fd * 10, people.label])
    values = causes + np.random.default_rng(1).normal(size=causes.shape)
    assert (compare_edges(values, people, adjust=False).q < 0.01).all()
    assert (compare_edges(values, people, adjust=True).q < 0.05).tolist() == [False, False, False, True]


def test_group_by_sex_finds_only_an_effect_that_differs_between_the_sexes(people):
    female = (people.sex == "F").to_numpy()
    values = np.column_stack([people.label * female, people.label, female]) + np.random.default_rng(2).normal(
        size=(400, 3)
    )
    tests = compare_sexes(values, people, adjust=True)
    assert (tests.q < 0.05).tolist() == [True, False, False]
    assert tests.t[0] > 0


def clinical_fit(visits_each, spoil=lambda scans: scans):
    rng, person = np.random.default_rng(3), np.repeat(np.arange(40), visits_each)
    features = rng.normal(size=(40, 2))
    severity = features[:, 0] + rng.normal(size=40)
    scans = pd.DataFrame({"participant_id": person, "fold": person % 4 + 1, "mmse": 26 - severity[person]})
    scans = scans.assign(label=1, diagnosis="CN", timestep=1, months=0.0, follow_up=12.0, csf_abeta=np.nan)
    scans["mmse"] += 0.01 * np.sin(scans.index)
    tables = Tables()
    add_clinical(
        tables,
        spoil(scans.assign(centiloid=50 + 20 * severity[person] + np.sin(scans.index))),
        "m",
        dict.fromkeys(range(1, 5), features[person]),
    )
    joined = tables.joined()
    return joined["clinical_fit"].set_index(["transition", "measure"]).loc["HC to MCI/AD"], joined["clinical"]


def test_repeating_visits_adds_no_evidence():
    once, five_times = clinical_fit(1)[0], clinical_fit(5)[0]
    assert once.log10_bf["mmse"] > 1
    assert once.log10_bf["centiloid"] > 1
    assert five_times.log10_bf["mmse"] == pytest.approx(once.log10_bf["mmse"], abs=0.2)


def test_a_persons_own_values_never_enter_their_prediction():
    def spoil(scans):
        return scans.assign(mmse=scans.mmse.where(scans.fold != 1, 10 - scans.mmse))

    before, after = (
        points.query("participant_id % 4 == 0") for points in (clinical_fit(2)[1], clinical_fit(2, spoil)[1])
    )
    np.testing.assert_allclose(before.predicted, after.predicted)
