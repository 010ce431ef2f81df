import shutil
import subprocess
import sys

import pytest
import torch

import brainviz
from brainviz.cli import main
from brainviz.runs.tables import read_table


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["brainviz", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


def test_simulate_check_train_and_predict(command, tmp_path):
    cohort, run, out = tmp_path / "cohort", tmp_path / "run", tmp_path / "new" / "positions.tsv"
    assert command("simulate", cohort, "--kind", "structural", "--subjects", 24, "--seed", 3)[0] == 0
    assert "24 people" in command("check", cohort)[1]
    status, output = command("train", "manifold", cohort, "--out", run, "--folds", 2, "--epochs", 1, "--jobs", 1)
    assert status == 0
    assert "gin_gat" in output
    assert torch.cuda.is_available() or "No CUDA GPU was found, so training uses the CPU." in output
    for _ in range(2):
        assert command("predict", run, cohort, "--out", out)[0] == 0
    assert read_table(out).pc1.tolist() == pytest.approx(
        brainviz.open_run(run).table("coordinates").pc1.tolist(), abs=1e-3
    )


def test_an_export_predicts(command, manifold_run, structural_folder, tmp_path):
    assert command("export", manifold_run.path, "--out", tmp_path / "shared.zip")[0] == 0
    assert command("predict", tmp_path / "shared.zip", structural_folder, "--out", tmp_path / "out.tsv")[0] == 0
    assert read_table(tmp_path / "out.tsv").pc1.notna().sum() == 44


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check {out}", "out"),
        ("simulate {out} --kind functional --subjects 0", "--subjects"),
        ("train progression {functional} --out {out} --folds many", "--folds must be"),
        ("train progression {functional} --out {out} --folds 50", "too few for 50 folds"),
        ("train progression {functional} --out {out} --timesteps 1,9", "--timesteps must be"),
        ("train progression {functional} --out {out} --contrast HC", "two diagnoses"),
        ("train progression {functional} --out {out} --contrast HC:cn", "twice"),
        ("train progression {functional} --out {out} --jobs 0", "--jobs"),
        ("train progression {functional} --out {run}", "never overwritten"),
        ("train progression {structural} --out {out}", "train manifold"),
        ("train manifold {structural} --out {out} --stages young,old", "'young' or 'old'"),
        ("compare {structural} --out {out} --timesteps 2", "--timesteps is for functional"),
        ("predict {run} {structural} --out {out}", "needs functional scans"),
        ("predict {functional} {functional} --out {out}", "not a run"),
        ("predict {run} {functional} --out {functional}/visits.tsv", "not a table of predictions"),
        ("serve --run {out}", "not a run"),
        ("export {functional} --out {out}", "not a run"),
        ("export {functional}/visits.tsv --out {out}", "not a run"),
        ("export {run} --out {functional}/visits.tsv", "not an earlier export"),
        ("train manifold {structural} --out {out} --scheduler=", "needs an address"),
        pytest.param(
            "train manifold {structural} --out {out} --device cuda",
            "--device auto or cpu",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU"),
        ),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(
    command, arguments, message, functional_folder, structural_folder, progression_run, tmp_path
):
    places = {"functional": functional_folder, "structural": structural_folder, "run": progression_run.path}
    status, output = command(*(word.format(**places, out=tmp_path / "out") for word in arguments.split()))
    assert status == 2
    assert message in output
    assert not (tmp_path / "out").exists()


def test_a_missing_scan_is_named(command, structural_folder, tmp_path):
    scan = next((shutil.copytree(structural_folder, tmp_path / "cohort") / "scans").iterdir())
    scan.unlink()
    status, output = command("train", "manifold", tmp_path / "cohort", "--out", tmp_path / "run")
    assert status == 2
    assert scan.name in output


def test_opening_a_run_imports_neither_torch_nor_streamlit(progression_run):
    code = "import sys, brainviz.cli, brainviz; brainviz.open_run(sys.argv[1]).table('metrics'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, progression_run.path], text=True).split()
    assert not {"torch", "streamlit"} & set(modules)


def test_every_public_name_resolves():
    assert [getattr(brainviz, name).__name__ for name in brainviz.__all__] == brainviz.__all__
