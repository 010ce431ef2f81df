"""Region names that say their side and differ from one another."""

import re
from collections import Counter
from collections.abc import Sequence

SIDES = {"L": "Left", "R": "Right"}

#: A region whose centre is closer than this to x = 0 is on the midline.
MIDLINE_MM = 2.0

_SIDE_WORDS = {"left": "L", "lh": "L", "l": "L", "right": "R", "rh": "R", "r": "R"}


def side_in_name(name: str) -> str:
    """``"L"`` or ``"R"`` where a word of the name gives one side, else ``""``.

    >>> side_in_name("ctx_lh_G_cuneus"), side_in_name("RightAmygdala"), side_in_name("Lingual gyrus")
    ('L', 'R', '')
    """
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    sides = {_SIDE_WORDS[word.lower()] for word in words if word.lower() in _SIDE_WORDS}
    return sides.pop() if len(sides) == 1 else ""


def side_of_x(x: float) -> str:
    """``"L"`` or ``"R"`` from an MNI x coordinate, or ``""`` on the midline."""
    if x <= -MIDLINE_MM:
        return "L"
    return "R" if x >= MIDLINE_MM else ""


def number_repeats(names: Sequence[str]) -> list[str]:
    """Number the names that occur more than once, passing over any number that is already in use.

    >>> number_repeats(["insula", "cuneus", "insula", "insula 1"])
    ['insula 2', 'cuneus', 'insula 3', 'insula 1']
    """
    counts = Counter(names)
    taken = set(names)
    unique = []
    for name in names:
        if counts[name] > 1:
            number = 1
            while f"{name} {number}" in taken:
                number += 1
            name = f"{name} {number}"
            taken.add(name)
        unique.append(name)
    return unique
