"""The grid and the channels in cells such as `850 nm`, `X852.5`, `0:30:00` or `temperature_1`."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ...curves.axis import Axis
from ...roles import AXIS, MAYBE_AXIS, is_named, name_key
from ..tables.cells import NUMBER, is_units, plain, title_and_unit
from ..times import DATE, DAY, HOUR, MOMENT, clock_seconds, seconds_in

Points = dict[int, float]  # the position of a name in its list, to its grid value
Families = dict[tuple[str, str], Points]  # by what stands before and after the number
_NUMBER = re.compile(NUMBER)
_PUNCTUATION = " _.:=@()[]"


def find_channels(names: Sequence[str], decimal: str) -> dict[str, Points]:
    """Which of the names are each channel's points. Empty if they hold no grid."""
    if len(times := _moments(names)) > 1:
        return {"": times}
    # In `lead2_850 cm-1` the grid value is the number that varies most.
    numbers = [list(_NUMBER.finditer(name)) for name in _with_plain_numbers(names, decimal)]
    choices = (0, 1, -1) if max(map(len, numbers), default=0) > 1 else (0,)
    readings = [_in_one_unit(_families(numbers, which), names) for which in choices]
    families = max(readings, key=lambda found: sum(len(each) ** 2 for each in found.values()))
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
    by_suffix = len({suffix for _, suffix in channels}) > 1
    return {
        " ".join(affixes if by_suffix else affixes[:1]).strip(): dict(sorted(points.items()))
        for affixes, points in channels.items()
    }


def is_surely_grid(channels: Collection[str]) -> bool:
    """Under `X850` or `850 nm` stand points; `s1`, `s2` may as well be curves or channels."""
    sure = (name in ("", "V") or is_named(name, AXIS, MAYBE_AXIS) for name in channels)
    return bool(channels) and all(sure)


def grid_in(cells: Sequence[str], decimal: str) -> np.ndarray:
    """The grid value that each cell of a column names, or NaN."""
    distinct = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    points = max(find_channels(list(distinct), decimal).values(), key=len, default={})
    return np.array([points.get(distinct[cell], np.nan) for cell in cells])


def axis_of(name: str, cells: Sequence[str], grid: np.ndarray, unit: str = "") -> Axis:
    """From the grid's heading, and from its first cells as they are written."""
    title, own_unit = title_and_unit(name)
    unit, falling = own_unit or unit, bool((np.diff(grid[:3]) < 0).all() and len(grid) > 1)
    if cells and MOMENT.fullmatch(cells[0]):
        unit = "days" if DATE.fullmatch(cells[0]) else "h"
    elif written := [parts for cell in cells[:3] if len(parts := _NUMBER.split(cell, 1)) > 1]:
        words = [part.strip(_PUNCTUATION) for part in written[0]]
        unit = next((word for word in words if seconds_in(word) or is_units([word])), unit)
        title = title or next((word for word in words if is_named(word, AXIS) and word != unit), "")
    return Axis("" if title.lower() == "x" else title, unit, falling)


def _moments(names: Sequence[str]) -> Points:
    """Dates as days since the first, or else times as hours."""
    found = {place: name for place, name in enumerate(names) if MOMENT.fullmatch(name)}
    if len(found) < 2:
        return {}
    cells = list(found.values())
    times = clock_seconds(cells) / (DAY if DATE.fullmatch(cells[0]) else HOUR)
    return dict(zip(found, times.tolist(), strict=True))


def _with_plain_numbers(names: Sequence[str], decimal: str) -> list[str]:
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
        if len(found) > max(which, 0):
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


def _in_one_unit(families: Families, names: Sequence[str]) -> Families:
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
