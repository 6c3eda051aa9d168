"""The grid and the channels in names such as `850 nm`, `X852.5` or `temperature_1`."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ..cells import NUMBER, name_key, plain
from ..dialect import is_units
from .times import Points, moments, seconds_in

Families = dict[tuple[str, str], Points]  # by what stands before and after the number
_PUNCTUATION = " _.:=@()[]"


def find_channels(names: list[str], decimal: str) -> dict[str, Points]:
    """Which of the names are each channel's points. Empty if they hold no grid."""
    if len(times := moments(names)) > 1:
        return {"": times}
    # In `lead2_850 cm-1` the grid value is the number that varies most.
    numbers = [list(re.finditer(NUMBER, name)) for name in _with_plain_numbers(names, decimal)]
    readings = [_in_one_unit(_families(numbers, which), names) for which in range(3)]
    families = max(readings, key=lambda found: max(map(len, found.values()), default=0))
    bare = families.get(("", ""), {})
    if len(bare) > 1:  # the unit may stand on some columns only
        for (prefix, suffix), points in families.items():
            bare |= points if not prefix and suffix and is_units([suffix]) else {}
    main = bare if len(bare) > 1 else max(families.values(), key=len, default={})
    if len(main) < 2:
        return {}
    grid = set(main.values())

    def is_channel(points: Points) -> bool:
        alike = len(points) if len(points) > 5 else len(grid & set(points.values()))
        return not points.keys() & main.keys() and 2 * alike > len(main)

    channels = {key: found for key, found in families.items() if found is main or is_channel(found)}
    prefixes, suffixes = (len(set(side)) > 1 for side in zip(*channels, strict=True))
    return {
        f"{prefix * (prefixes or not suffixes)} {suffix * suffixes}".strip(): points
        for (prefix, suffix), points in channels.items()
    }


def is_surely_grid(channels: Collection[str]) -> bool:
    """Under `X850` or `850 nm` stand points; `s1`, `s2` may as well be curves or channels."""
    return bool(channels) and set(channels) <= {"", "X", "x", "t", "V"}


def grid_in(cells: Sequence[str], decimal: str) -> np.ndarray | None:
    """The places that a column of text names, if all of its cells name one."""
    distinct = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    points = next(iter(find_channels(list(distinct), decimal).values()), {})
    if not points or len(points) < len(distinct):
        return None
    return np.array([points[distinct[cell]] for cell in cells])


def _with_plain_numbers(names: list[str], decimal: str) -> list[str]:
    """Undoes what R, MATLAB and spreadsheets do to the numbers in names."""
    text = "\n".join(map(plain, names))
    mark = "," if decimal == "." else r"\."
    grouped = rf"(?<![\w.,])([1-9]\d?)[ {mark}](\d{{3}})(?!\d)"
    if not re.search(rf"\d{mark}\d", re.sub(grouped, "", text)):
        text = re.sub(grouped, r"\1\2", text)
    if re.search(r"(?m)^x\d+(_\D+)?$", text):  # x852_5 among x850
        text = re.sub(r"(?m)^(x\d+)_(?=\d)", r"\1.", text)
    text = re.sub(r"(?m)^X\.(?=\d)", "X-", text)
    text = re.sub(r"(?<=[^\W\d])\.(?=\d)", "_", text)
    return re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text).split("\n")


def _families(numbers: list[list[re.Match]], which: int) -> Families:
    families: Families = defaultdict(dict)
    spelling: dict[tuple[str, str], tuple[str, str]] = {}
    for place, found in enumerate(numbers):
        if len(found) > which:
            number = found[which]
            prefix = number.string[: number.start()].strip(_PUNCTUATION)
            suffix = number.string[number.end() :].strip(_PUNCTUATION)
            key = spelling.setdefault((prefix.lower(), suffix.lower()), (prefix, suffix))
            families[key][place] = float(number[0].replace(",", "."))
    for (prefix, _), points in families.items():
        values = list(points.values())
        if prefix not in ("", "X") and np.signbit(values).all() and values[0] == max(values):
            points.update({place: abs(value) for place, value in points.items()})  # day-1, day-2
    return families


def _in_one_unit(families: Families, names: list[str]) -> Families:
    """`Baseline`, `30 min` and `1 h` are one family, in minutes."""
    timed: dict[tuple[str, str], dict[tuple[str, str], float]] = defaultdict(dict)
    for prefix, suffix in families:
        stem, _, unit = prefix.replace("_", " ").rpartition(" ")
        if size := seconds_in(suffix):
            timed[prefix, ""][prefix, suffix] = size
        elif size := len(unit) > 2 and seconds_in(unit):  # s1 and d1 are seldom times
            timed[stem, suffix][prefix, suffix] = size
    for affixes, sizes in timed.items():
        smallest, baseline = min(sizes.values()), name_key(f"{affixes[0]} baseline")
        points = {
            place: value * size / smallest
            for key, size in sizes.items()
            for place, value in families.pop(key).items()
        }
        before = min(points) - 1
        if before >= 0 and name_key(names[before]) == baseline and min(points.values()) > 0:
            points[before] = 0
        families[next(iter(sizes))] = dict(sorted(points.items()))
    return families
