from dataclasses import replace

import pytest

import brainviz
from brainviz.cohort.simulate import example_people
from brainviz.paths import PRETRAINED
from brainviz.person.assess import assess
from brainviz.person.sources import one_person


@pytest.fixture(scope="package")
def run():
    """The bundled run, since the tiny one has too little follow-up for risks."""
    return brainviz.open_run(PRETRAINED / "discovery")


@pytest.fixture(scope="package")
def strangers(run):
    return example_people(brainviz.Simulation(**run.manifest.simulation), 8)


@pytest.fixture(scope="package")
def stranger(strangers):
    """Someone with four scans and no diagnoses."""
    counts = strangers.visits.participant_id[list(strangers.scans)].value_counts()
    person = one_person(strangers, counts.index[0])
    visits = person.visits.assign(participant_id="x", diagnosis="")
    return replace(person, visits=visits, scans=dict(list(person.scans.items())[:4]))


@pytest.fixture(scope="package")
def assessed(run, stranger):
    return assess(run, stranger, "x")
