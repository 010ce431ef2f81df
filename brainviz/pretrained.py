"""Rebuild the bundled runs: ``python -m brainviz.pretrained``. Finished runs are kept, and unfinished ones resume."""

from brainviz import terminal
from brainviz.cohort.simulate import BUNDLED, simulate
from brainviz.manifold.train import train_manifold
from brainviz.paths import PRETRAINED
from brainviz.progression.train import train_progression
from brainviz.runs.run import MANIFEST


def rebuild() -> None:
    for name, simulation in BUNDLED.items():
        folder = PRETRAINED / name
        if (folder / MANIFEST).exists():
            terminal.say(f"{folder} is finished. Delete it to train it again.")
            continue
        train = train_progression if simulation.kind == "functional" else train_manifold
        with terminal.progress_bars() as report:
            report(f"Simulating {name}", 0, 1)
            run = train(simulate(simulation), folder, device="cpu", progress=report)
        terminal.show_run(run)


if __name__ == "__main__":
    rebuild()
