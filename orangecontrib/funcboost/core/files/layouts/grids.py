"""The grid and the channels in cells such as `850 nm`, `X852.5`, `0:30:00` or `temperature_1`."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ...curves.axis import Axis
from ...roles import AXIS, MAYBE_AXIS, is_named
from ..tables.cells import NUMBER, is_units, plain, title_and_unit
from ..times import DATE, DAY, HOUR, MOMENT, clock_seconds, seconds_in

type Points = dict[int, float]  # the position of a name in its list, to its grid value
_NUMBER = re.compile(NUMBER)
_PUNCTUATION = " _.:=@()[]"


def find_channels(names: Sequence[str], decimal: str) -> dict[str, Points]:
    """Which of the names are each channel's points. Empty if they hold no grid."""
    times = {place: name for place, name in enumerate(names) if MOMENT.fullmatch(name)}
    if len(cells := list(times.values())) > 1:
        grid = clock_seconds(cells) / (DAY if DATE.fullmatch(cells[0]) else HOUR)
        return {"": dict(zip(times, grid.tolist(), strict=True))}
    # In `lead2_850 cm-1` the grid value is the number that varies most.
    numbers = [list(_NUMBER.finditer(name)) for name in _with_plain_numbers(names, decimal)]
    choices = (0, 1, -1) if max(map(len, numbers)) > 1 else (0,)
    readings = (_families(numbers, which) for which in choices)
    families = max(readings, key=lambda found: sum(len(each) ** 2 for each in found.values()))
    main = max(families.values(), key=len, default={})
    if len(bare := families.get(("", ""), {})) > 1:  # the unit may stand on some columns only
        main = bare
        for (prefix, suffix), points in families.items():
            bare |= points if not prefix and is_units([suffix]) else {}

    def is_channel(points: Points) -> bool:
        alike = len(points) if len(points) > 5 else len({*main.values()} & {*points.values()})
        return points is main or not points.keys() & main.keys() and 2 * alike > len(main)

    keys = [key for key, points in families.items() if len(main) > 1 and is_channel(points)]
    parts = 2 if len({suffix for _, suffix in keys}) > 1 else 1
    return {" ".join(key[:parts]).strip(): dict(sorted(families[key].items())) for key in keys}


def is_surely_grid(channels: Collection[str]) -> bool:
    """Under `X850` or `850 nm` stand points; `s1`, `s2` may as well be curves or channels."""
    return bool(channels) and all(is_named(name, "", "v", AXIS, MAYBE_AXIS) for name in channels)


def grid_in(cells: Sequence[str], decimal: str) -> np.ndarray:
    """The grid value that each cell of a column names, or NaN."""
    distinct = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    points = max(find_channels(list(distinct), decimal).values(), key=len, default={})
    return np.array([points.get(distinct[cell], np.nan) for cell in cells])


def axis_of(name: str, unit: str, cells: Sequence[str], grid: np.ndarray) -> Axis:
    """From the grid's heading and unit, and from its cells as they are written."""
    title, own_unit = title_and_unit(name)
    first = _with_plain_numbers(cells[:50], ".")[0]
    words = [part.strip(_PUNCTUATION) for part in _NUMBER.split(first, 1)]
    if MOMENT.fullmatch(cells[0]):
        words = ["days" if DATE.fullmatch(cells[0]) else "h"]
    units = [word for word in words if word != "A" and (seconds_in(word) or is_units([word]))]
    falling = len(grid) > 1 and bool((np.diff(grid[:3]) < 0).all())
    return Axis("" if title.lower() == "x" else title, [*units, own_unit or unit][0], falling)


def _with_plain_numbers(names: Sequence[str], decimal: str) -> list[str]:
    """Undoes what people, R, MATLAB and spreadsheets do to the numbers in names."""
    text = "\n".join(map(plain, names))
    mark = "," if decimal == "." else r"\."
    whole = re.sub(rf"(?<![\w.,])([1-9]\d?)[ {mark}](\d{{3}})(?!\d)", r"\1\2", text)
    text = text if re.search(rf"\d{mark}\d", whole) else whole
    text = re.sub(r"(?m)^(x\d{3,})_(?=\d+$)", r"\1.", text)  # x852_5
    text = re.sub(r"(?m)^X\.(?=\d)", "X-", text)
    text = re.sub(r"(?<=[^\W\d])\.(?=\d)|(?<=\d)(st|nd|rd|th)\b", "_", text)  # temp.1, 2nd
    if not re.search(r"[^\W\d]\d", text):  # day-1, day-2
        text = re.sub(r"(?<=[a-z]{3})-(?=\d)", "_", text)
    return _in_one_unit(text).split("\n")


def _in_one_unit(text: str) -> str:
    """`Baseline`, `30 min`, `1 h 30 min` and `Day 2` in minutes."""
    sizes = {
        word: size for word in set(re.findall(r"[^\W\d_]+", text)) if (size := seconds_in(word))
    }
    if long_words := "|".join(word for word in sizes if len(word) > 2):  # s1 is seldom a time
        text = re.sub(rf"(?m)(?<![^\W_])(?<!\d )({long_words})[ _]?(\d+)$", r"\2 \1", text)
    duration = rf"({NUMBER}) ?({'|'.join(sizes)})\b"
    if not sizes or not (used := {unit for _, unit in re.findall(duration, text)}):
        return text
    unit = min(sorted(used), key=sizes.__getitem__)

    def converted(match: re.Match) -> str:
        parts = re.findall(duration, match[0].replace(",", "."))
        return f"{sum(float(n) * sizes[its] for n, its in parts) / sizes[unit]:.12g} {unit}"

    text = re.sub(f"{duration}( {duration})*", converted, text)
    return text if re.search(rf"\b0 {unit}", text) else re.sub("(?im)baseline$", f"0 {unit}", text)


def _families(numbers: list[list[re.Match]], which: int) -> dict[tuple[str, str], Points]:
    """Names by what stands before and after one of their numbers."""
    families: dict[tuple[str, str], Points] = defaultdict(dict)
    spelling: dict[tuple[str, str], tuple[str, str]] = {}
    for place, found in enumerate(numbers):
        for number in found[which:][:1]:
            prefix = number.string[: number.start()].strip(_PUNCTUATION)
            suffix = number.string[number.end() :].strip(_PUNCTUATION)
            key = spelling.setdefault((prefix.lower(), suffix.lower()), (prefix, suffix))
            families[key][place] = float(number[0].replace(",", "."))
    return families
