"""Saving the one file that a command writes, without harming any other."""

from pathlib import Path
from typing import NamedTuple

from brainviz.errors import InputError
from brainviz.runs.disk import explain_full_disk, write_whole


class Output(NamedTuple):
    """A kind of file: what a message calls it, and how each one starts."""

    name: str
    start: bytes

    def check(self, out: Path) -> None:
        """Any file but an earlier one of this kind could be the user's data or part of a run."""
        if out.is_file():
            with out.open("rb") as file:
                if file.read(len(self.start)) in (self.start, b""):
                    return
        if out.exists():
            raise InputError(f"{out} exists and is not {self.name}. Choose another --out.")

    def write(self, out: Path | str, text: str) -> Path:
        """Whole or not at all, and for its owner alone."""
        out = Path(out).expanduser()
        self.check(out)
        with explain_full_disk(out, "Free some space, or choose another --out."):
            out.parent.mkdir(parents=True, exist_ok=True)
            write_whole(out, text.encode(), out.parent)
        return out
