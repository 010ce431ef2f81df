"""The scans in a folder, one group of runs a visit, without opening any."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from os import walk
from pathlib import Path

from brainviz.cohort.scans.names import FileName, identify, run_number, schaefer_in
from brainviz.cohort.scans.options import ScanOptions
from brainviz.cohort.scans.producers import PRODUCERS, UNKNOWN, Producer, recognise, schaefer_release, why_no_scan
from brainviz.cohort.scans.records import Found, ScanGroup
from brainviz.errors import InputError

#: In the order of preference, where one scan was saved in several.
_EXTENSIONS = (".npy", ".mat", ".tsv", ".csv", ".txt", ".1d", ".netts", ".netcc", ".ptseries.nii", ".pconn.nii")
_NO_DATA = re.compile(r"readme|licen[cs]e|citation|changes", re.I)
_PASSED_FOLDERS = ("__MACOSX", "log", "logs", "figures")


@dataclass(frozen=True)
class _File:
    path: Path
    name: FileName
    producer: Producer
    number: str
    atlas: str

    @property
    def strategy(self) -> str:
        entities = self.name.entities
        described = entities.get("desc", "") if self.producer.name in ("giga_connectome", "C-PAC", "") else ""
        return entities.get("feature") or entities.get("reg") or described.removeprefix("denoise")

    @property
    def rank(self) -> tuple[int, int]:
        extension = _EXTENSIONS.index(self.name.extension) if self.name.extension in _EXTENSIONS else 0
        return (*PRODUCERS, UNKNOWN).index(self.producer), extension


class _Sieve:
    """The files still in play, and why each of the others is not."""

    def __init__(self, files: list[_File]) -> None:
        self.files = files
        self.skipped: list[tuple[Path, str]] = []
        self.notes: list[str] = []

    def drop(self, why: Callable[[_File], str]) -> None:
        reasons = [why(file) for file in self.files]
        self.skipped += [(file.path, reason) for file, reason in zip(self.files, reasons, strict=True) if reason]
        self.files = [file for file, reason in zip(self.files, reasons, strict=True) if not reason]

    def choose(
        self, option: str, value: Callable[[_File], str], wanted: str | None, usual: Callable[[str], bool]
    ) -> None:
        """Keep the files of the ``wanted`` atlas, task or strategy, else of the only one, else of the usual one."""
        present = sorted({value(file) for file in self.files} - {""})
        if wanted:
            chosen = [name for name in present if name.casefold() == wanted.casefold()]
        else:
            chosen = list(filter(usual, present)) if len(present) > 1 else present
        # Names such as rest and restingstate are one task, where two atlases or strategies never are one.
        if present and (not chosen or (len(chosen) > 1 and option != "task")):
            cause = f"No scan has the {option} {wanted}" if wanted else f"The scans have more than one {option}"
            raise InputError(f"{cause}. Choose among {', '.join(present[:20])} with --{option}.")
        if len(chosen) < len(present):
            self.notes.append(
                f"The {option} {', '.join(chosen)} was read, of {len(present)}; --{option} chooses another."
            )
        self.drop(lambda file: "" if value(file) in ("", *chosen) else f"is of another {option} ({value(file)})")


def find_scans(source: Path, options: ScanOptions | None = None) -> Found:
    """Walk a folder, and group the scans in it by participant and session.

    Raises
    ------
    InputError
        If there is no scan, or the folder holds several atlases, tasks or strategies and ``options`` chooses none.
    """
    source, options = Path(source).expanduser(), options or ScanOptions()
    if not source.is_dir():
        raise InputError(f"{source} is not a folder. Name the folder that holds the scans.")
    sieve = _Sieve(list(_tables(source)))
    sieve.drop(lambda file: why_no_scan(file.name))
    if pattern := options.pattern:
        sieve.drop(
            lambda file: (
                ""
                if fnmatch(f"/{file.path.relative_to(source).as_posix()}", f"*{pattern}")
                else "does not match --pattern"
            )
        )
    _keep_one_source(sieve, options)
    if not any(file.atlas for file in sieve.files):
        top = Path(source.resolve().name)
        sieve.files = [replace(f, atlas=schaefer_in(str(top / f.path.parent.relative_to(source)))) for f in sieve.files]
    sieve.choose("atlas", lambda file: file.atlas, options.atlas, _is_bundled)
    sieve.choose(
        "task",
        lambda file: file.name.entities.get("task", ""),
        options.task,
        lambda name: name.lower().startswith("rest"),
    )
    sieve.choose("strategy", lambda file: file.strategy, options.strategy, lambda name: False)

    visits: dict[tuple[str, str], list[_File]] = defaultdict(list)
    paths = [file.path.relative_to(source) for file in sieve.files]
    for visit, file in zip(identify(paths, source.resolve().name), sieve.files, strict=True):
        visits[visit].append(file)
    reasons = {path: why for files in visits.values() for path, why in _surplus(files)}
    sieve.drop(lambda file: reasons.get(file.path, ""))
    groups = []
    for (participant, session), files in sorted(visits.items()):
        if runs := sorted((file for file in files if file.path not in reasons), key=lambda f: (f.name.run, f.number)):
            own = tuple(file.path for file in runs)
            groups.append(ScanGroup(participant, session, own, runs[0].producer.name, runs[0].atlas))
    if not groups:
        raise _nothing_found(source, sieve.skipped)
    return Found(groups, sorted(sieve.skipped), sieve.notes)


def _tables(source: Path) -> Iterator[_File]:
    """The files that could hold a scan, and images, which get a word on what to do with them."""
    for folder, folders, names in walk(source):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _PASSED_FOLDERS)
        for text in sorted(names):
            name, path = FileName.of(text), Path(folder, text)
            producer = recognise(name)
            table = name.extension in _EXTENSIONS or producer.name or text.endswith(("_bold.nii.gz", "_bold.nii"))
            if table and not text.startswith((".", "~$")) and not _NO_DATA.match(text):
                yield _File(path, name, producer, run_number(path.relative_to(source)), name.atlas)


def _keep_one_source(sieve: _Sieve, options: ScanOptions) -> None:
    """Keep one kind of scan from one producer, since a cohort has one kind and should share one pipeline."""

    def unwanted(file: _File) -> str:
        kind = "structural" if file.producer.holds == "weights" else "functional"
        layout = "series" if file.producer.down else "matrix"
        if file.producer.name and options.kind not in (None, kind):
            return f"is not {options.kind}"
        return f"is not a {options.layout}" if file.producer.name and options.layout not in (None, layout) else ""

    sieve.drop(unwanted)
    known = Counter(file.producer.name for file in sieve.files if file.producer.name)
    if len(known) > 1:
        raise InputError(
            f"The folder holds scans from {' and '.join(sorted(known))}. Name one pipeline's folder, or choose with "
            "--kind or --pattern."
        )
    if known and not options.pattern:
        other = f"is not named like a scan from {next(iter(known))}; --pattern can choose it"
        sieve.drop(lambda file: "" if file.producer.name else other)


def _is_bundled(atlas: str) -> bool:
    return schaefer_release(atlas)[0] == 100 or bool(re.search(r"destrieux|a2009s", atlas, re.I))


def _surplus(files: list[_File]) -> Iterator[tuple[Path, str]]:
    """The files of one visit that would count a run twice, or among which there is no telling the scan."""
    series = any(file.producer.down for file in files)
    runs: dict[tuple[tuple[str, ...], str], list[_File]] = defaultdict(list)
    for file in files:
        if series and file.producer.holds:
            yield file.path, "is a matrix of a visit that has time series"
        else:
            runs[file.name.run, file.number].append(file)
    for (run, number), copies in runs.items():
        best = min(copies, key=lambda file: file.rank)
        rivals = [f for f in copies if f.rank[0] == best.rank[0] and _variant(f) != _variant(best)]
        joined = not number and any(
            other != (run, number)
            and (other[1] or other[0][2])
            and other[0][:2] == run[:2]
            and run[2] in ("", other[0][2])
            for other in runs
        )
        for file in copies:
            if joined:
                yield file.path, "joins runs that are also there one by one"
            elif rivals:
                other = (best if file in rivals else rivals[0]).path
                yield file.path, f"is for the same visit as {other.parent.name}/{other.name}; choose with --pattern"
            elif file is not best:
                yield file.path, f"is another form of {best.name.text}"


def _variant(file: _File) -> tuple[Path, str]:
    """A file's place and name, less what differs between copies of one run in several spaces."""
    return file.path.parent, re.sub(r"_(space|res|den)-[^_]+", "", file.name.stem)


def _nothing_found(source: Path, skipped: list[tuple[Path, str]]) -> InputError:
    examples = {reason[:20]: f" {path.name} {reason}." for path, reason in skipped}
    advice = "".join(list(examples.values())[-4:]) or f" Scans end in {', '.join(_EXTENSIONS)}."
    return InputError(f"No scans were found in {source.resolve().name}.{advice}")
