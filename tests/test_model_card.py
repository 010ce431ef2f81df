import re
from html import escape

import pandas as pd
import pytest

from brainviz import paths
from brainviz.errors import InputError
from brainviz.model_card import card_html, model_card, write_model_card
from brainviz.model_card.parts import Table
from brainviz.progression.risk import risk_at
from brainviz.runs.export import export_run
from brainviz.runs.run import Run, open_run

MARKUP = "<img src=x> & <b>"


def altered(run, tables=None, **manifest):
    return Run(run.path, run.manifest.model_copy(update=manifest), tables or {})


def tables(card):
    blocks = (block for section in card.sections for block in section.blocks)
    return {block.caption: block.cells for block in blocks if isinstance(block, Table)}


@pytest.mark.parametrize("folder", sorted(paths.PRETRAINED.iterdir()), ids=lambda folder: folder.name)
def test_every_bundled_run_has_a_whole_card_that_needs_no_network(folder):
    card = model_card(open_run(folder))
    assert all(section.blocks for section in card.sections)
    assert re.search(r"AUC.* is 0\.\d\d \(0\.\d\d to [01]\.\d\d\)", card.summary)
    page = card_html(card)
    assert "Simulated data" in page and "not a medical device" in page
    assert not re.search(r"https?:|<script|src=|url\(|\bnan\b|sub-\d", page)


def test_the_card_gives_the_runs_own_figures_and_rules(progression_run):
    card, auc = model_card(progression_run), progression_run.table("metrics").iloc[0]
    cells = tables(card)
    assert cells["Ranking and classification"].AUC[0] == f"{auc.value:.2f} ({auc.ci_low:.2f} to {auc.ci_high:.2f})"
    titles = [field.title for field in type(progression_run.manifest.outcome_rules).model_fields.values()]
    assert cells["Rules that turned diagnoses into outcomes"].Rule.tolist() == titles
    assert all(escape(why) in card_html(card) for why in progression_run.table("risk_horizons").withheld)


def test_users_text_stays_text(progression_run):
    changed = {
        "excluded": pd.DataFrame({"participant_id": ["a", "b"], "reason": MARKUP}),
        "subgroups": progression_run.table("subgroups").assign(subgroup=MARKUP),
        "cohort": progression_run.table("cohort").replace("stable", MARKUP),
    }
    card = model_card(altered(progression_run, changed, cohort=MARKUP, notes=[MARKUP], atlas=MARKUP, simulated=False))
    assert tables(card)["Who was left out"].to_numpy().tolist() == [[MARKUP, "2"]]
    page = card_html(card)
    assert escape(MARKUP) in page and "<img" not in page and "<b>" not in page and "Simulated data" not in page


def test_a_run_without_metrics_says_so(progression_run):
    card = model_card(altered(progression_run, {"metrics": progression_run.table("metrics").head(0)}))
    assert "performance is unknown" in card.summary
    assert any("not shown to beat chance" in caution for caution in card.cautions)


def test_an_export_keeps_the_cards_results_and_the_risks(progression_run, tmp_path):
    export_run(progression_run, tmp_path / "shared.zip")
    exported = open_run(tmp_path / "shared.zip")
    ours, theirs = tables(model_card(progression_run)), tables(model_card(exported))
    for caption in ("Ranking and classification", "Risk by horizon"):
        pd.testing.assert_frame_equal(theirs[caption], ours[caption])
    assert risk_at(exported, [0.7], [1], [0]).equals(risk_at(progression_run, [0.7], [1], [0]))


def test_a_card_replaces_only_a_card(manifold_run, tmp_path):
    out = tmp_path / "cards" / "card.html"
    for _ in range(2):
        assert write_model_card(manifold_run.path, out).read_text("utf-8") == card_html(model_card(manifold_run))
    out.write_text("<!doctype html>\n<html>mine")
    for taken in (out, tmp_path):
        with pytest.raises(InputError, match="not a model card"):
            write_model_card(manifold_run, taken)
    assert out.read_text().endswith("mine")
