"""What a file's name and folders say: its BIDS entities, and whose scan it is from which visit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePath
from typing import Self

_EXTENSION = re.compile(r"(\.(ptseries|pconn|dtseries|shape|connectivity))?\.[a-z1][a-z0-9]{0,5}(\.gz)?$", re.I)
_START, _END = "(?<![a-z0-9])", "(?![a-z0-9])"
#: BIDS forbids - and _ within a label, but people write sub-002_S_0295, sub-CN_01 and sub-01-002.
_LABEL = rf"\d{{3}}_S_\d{{4,5}}|(?:[a-z]+[-_]\d{{1,7}}|[a-z0-9]+-\d{{3,7}}){_END}(?!-\d\d-\d\d)|[a-z0-9+]+"
_PARTICIPANTS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_START}sub-(?:{_LABEL})",
        r"OAS\d{5}",
        r"(?<!\d)\d{3}_S_\d{4,5}",
        r"(?<=ROI_)Subject\d+(?=_Cond)",
    )
]
_SESSIONS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_START}sess?-([a-z0-9+]+)",
        r"(?<!\d)((?:19|20)\d\d-\d\d-\d\d)(?:_\d\d_\d\d_\d\d(?:\.\d)?)?",
        rf"(?<=[/_. -])(d\d{{4,5}}|m\d{{1,3}}|bl|baseline|(?:v|tp|visit|session|ses|wave|year|month)[_ -]?\d+){_END}",
    )
]
#: With nothing else in its path, a name such as M001 is a person, not a month.
_BARE = re.compile(r"^/([dmv]\d+)$", re.I)
_RUN = re.compile(rf"{_START}run[_ -]?\d+", re.I)
#: Words that say what a file is, not whose.
_WHAT = re.compile(
    rf"{_START}(roisignals|roicorrelation|fisherz|time[_-]?series|bold|rest|connectome|connectivity|conn|matrix|"
    rf"fdt_network|rois?|(?<=_)(ts|fc|sc)){_END}",
    re.I,
)
#: Only a release's own numbers, since in schaefer100_017 the last is a person's.
_SCHAEFER = re.compile(
    r"schaefer(?:[1-9]17(?!\d)|(?:[_-]?(?:2018|(?:10|[1-9])00(?![02-689])(?:[_-]?parcels)?|1?7[_-]?net[a-z]*|"
    r"x1?7(?!\d)))*)",
    re.I,
)
_RELEASE = re.compile(r"(?:\d+parcels[_-]?)?1?7[_-]?networks?(?:[_-]?\d+parcels)?", re.I)


@dataclass(frozen=True)
class FileName:
    """A file's name, taken apart. ``suffix`` is its last word, as in BIDS, and ``extension`` is in lower case."""

    text: str
    stem: str
    extension: str
    entities: dict[str, str]
    suffix: str

    @classmethod
    def of(cls, text: str) -> Self:
        stem = _EXTENSION.sub("", text)
        pairs = (word.split("-", 1) for word in stem.split("_") if "-" in word)
        return cls(text, stem, text[len(stem) :].lower(), dict(pairs), stem.rpartition("_")[2])

    @property
    def atlas(self) -> str:
        """The atlas that it names, or nothing."""
        atlas = self.entities.get("atlas") or self.entities.get("seg") or schaefer_in(self.stem)
        if "sub" in self.entities and atlas and (networks := re.search(rf"{re.escape(atlas)}[_-]1?7{_END}", self.stem)):
            return networks[0]
        release = _RELEASE.search(self.stem)
        return atlas + (release[0] if release and not _RELEASE.search(atlas) else "")

    @property
    def run(self) -> tuple[str, ...]:
        """What sets it apart from the other runs of its visit, less the run's number."""
        return tuple(self.entities.get(key, "") for key in ("task", "acq", "dir"))


def schaefer_in(text: str) -> str:
    """The last release of Schaefer's atlas that a name or path mentions, or nothing."""
    return _last([_SCHAEFER], text)


def run_number(path: PurePath) -> str:
    found = _RUN.findall(path.as_posix())
    return re.sub(r"\D", "", found[-1]).zfill(4) if found else ""


def identify(paths: Sequence[PurePath], folder: str) -> list[tuple[str, str]]:
    """The participant and session of each path, which is relative to a folder of the given name.

    Without an ID of a known form, the participant is the file's name or the folder that differs most between paths.
    """
    names = (FileName.of(re.sub(r"_\d{3}(?=\.net(ts|cc)$)", "", path.name)) for path in paths)
    texts = [(path.parent / name.stem).as_posix() for path, name in zip(paths, names, strict=True)]
    # A date on a folder that holds all the scans is that of the export, not of a visit.
    shared = sum(
        1 for _ in takewhile(lambda names: len(set(names)) == 1, zip(*(p.parent.parts for p in paths), strict=False))
    )
    own = ["/" + "/".join(text.split("/")[shared if len(paths) > 1 else 0 :]) for text in texts]
    named = [
        _last(_PARTICIPANTS, f"{folder}/{text}") or _last([_BARE], part) for text, part in zip(texts, own, strict=True)
    ]
    sessions = [
        _last(_SESSIONS[:1], f"{folder}/{text}") or _last(_SESSIONS, part.replace(name, "") if name else part)
        for text, part, name in zip(texts, own, named, strict=True)
    ]
    rest = [_plain(text) for text, name in zip(texts, named, strict=True) if not name]
    depths = range(-max(map(len, rest), default=1), 0)
    depth = max(depths, key=lambda depth: (len({parts[depth] for parts in rest if -depth <= len(parts)} - {""}), depth))
    others = (parts[max(depth, -len(parts))] or next(filter(None, parts[::-1]), folder) for parts in rest)
    return [(name or next(others), session) for name, session in zip(named, sessions, strict=True)]


def _last(patterns: Sequence[re.Pattern[str]], text: str) -> str:
    """The last match of the first pattern that has one, so that a file's name outranks its folders."""
    return next((found[-1] for pattern in patterns if (found := pattern.findall(text))), "")


def _plain(text: str) -> list[str]:
    """The parts of a path, without what names a session, a run or a kind of file."""
    for pattern in (_SCHAEFER, *_SESSIONS, _RUN, _WHAT):
        text = pattern.sub("", f"/{text}")[1:]
    return [re.sub(r"__+", "_", part).strip("_-. ") for part in text.split("/")]
