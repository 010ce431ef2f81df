import numpy as np
import pandas as pd
import pytest

from brainviz.atlas import Atlas
from brainviz.person.peers import WHOLE_BRAIN, against_peers, fit_norms, network_connectivity


def atlas(networks):
    return Atlas.from_table(pd.DataFrame({"name": list("abcd"), "x": 0, "y": 0, "z": 0, "network": networks}))


def people(count, seed):
    rng = np.random.default_rng(seed)
    age, female = rng.uniform(50, 90, count), rng.random(count) < 0.5
    r = 0.9 - 0.006 * age + 0.05 * female + rng.gamma(4, 0.02, count)
    return pd.DataFrame({"participant_id": range(count), "age": age, "sex": np.where(female, "F", "M"), "r_1": r})


def test_a_network_is_the_mean_of_its_own_pairs_that_are_present():
    pairs = np.array([[0.2, 0.4, 0.9, 0.6, 0.9, 0.9], [0.2, 0, 0.9, 0, 0.9, 0]])
    assert network_connectivity(pairs, atlas(list("AAAB"))).to_dict("list") == {"r_1": pytest.approx([0.4, 0.2])}


def test_centiles_of_fresh_peers_are_uniform_and_free_of_age_and_sex():
    fresh, plain = people(1500, 1), atlas("")
    rows = against_peers(fresh, fit_norms(people(3000, 0), plain), plain)
    assert set(rows.network) == {WHOLE_BRAIN}
    np.testing.assert_allclose(rows.centile.quantile([0.05, 0.25, 0.5, 0.75, 0.95]), [5, 25, 50, 75, 95], atol=3)
    assert abs(rows.centile.corr(fresh.age)) < 0.06 and abs(rows.centile.corr(fresh.sex == "F")) < 0.06


def test_the_norm_allows_for_what_both_the_cohort_and_the_person_have():
    def adjustments(cohort):
        asked = pd.DataFrame({"age": [70, 70, np.nan, np.nan], "sex": ["F", "", "M", ""], "r_1": 0.5})
        return against_peers(asked, fit_norms(cohort, atlas("")), atlas("")).adjusted_for.tolist()

    assert adjustments(people(60, 0)) == ["age and sex", "age", "sex", "nothing"]
    assert adjustments(people(60, 0).assign(age=np.nan, sex="")) == ["nothing"] * 4
    assert adjustments(people(19, 0)) == [""] * 4
