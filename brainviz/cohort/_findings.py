"""What a reader found on its way: problems to raise together, and conversions to report."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from brainviz.errors import InputError

MAX_LISTED = 20


class Findings:
    """Collects problems and notes, so that the user hears of all of them at once."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        #: A line to end the list of problems with.
        self.advice = ""
        self._notes: list[str] = []
        self._scans: dict[str, list[str]] = defaultdict(list)

    def problem(self, where: str, message: str) -> None:
        """Record what is wrong, with its cause and fix, at a file, line or subject."""
        self.problems.append(f"{where}: {message}")

    @contextmanager
    def about(self, where: str) -> Iterator[None]:
        """Record an InputError raised inside the block as a problem at ``where``, and carry on after the block."""
        try:
            yield
        except InputError as error:
            self.problem(where, str(error))

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def note_scan(self, file: str, what: str) -> None:
        """Record a conversion of one scan. ``what`` follows "12 scans" or a file name, so it is in the past tense."""
        self._scans[what].append(file)

    @property
    def notes(self) -> tuple[str, ...]:
        """One sentence for each conversion, however many scans it touched."""
        scans = [
            f"{files[0]} {what}." if len(files) == 1 else f"{len(files)} scans, such as {files[0]}, {what}."
            for what, files in self._scans.items()
        ]
        return (*self._notes, *scans)

    def raise_problems(self) -> None:
        """Raise one InputError that lists the problems, if there are any."""
        if self.problems:
            raise self.error()

    def error(self) -> InputError:
        count = len(self.problems)
        if count == 1:
            return InputError(f"{self.problems[0]} {self.advice}".strip())
        lines = [f"{count} problems were found:", *(f"- {problem}" for problem in self.problems[:MAX_LISTED])]
        if count > MAX_LISTED:
            lines.append(f"- and {count - MAX_LISTED} more.")
        return InputError("\n".join([*lines, self.advice]).strip())


def quoted(text: str) -> str:
    """A user's text, cut to a length that suits a message."""
    return repr(text if len(text) <= 40 else text[:39] + "…")
