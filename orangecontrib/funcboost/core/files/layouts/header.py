"""The grid and the channels in a header such as `850 nm`, `X852.5` or `temperature_1`."""

import re
from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np

from ..cells import NUMBER, is_number, plain
from ..dialect import is_units
from ..source import FileError
from ..table import TableFile

Points = dict[int, float]  # column to grid value
_PUNCTUATION = " _.:=@()[]"
_ORANGE_TYPES = {"", "c", "continuous", "d", "discrete", "s", "string", "t", "time"}


def find_channels(names: list[str], decimal: str) -> dict[str, Points]:
    """The columns of each channel. Empty if the header holds no grid."""
    if len(moments := _moments(names)) > 1:
        return {"": moments}
    # In `lead2_850 cm-1` the grid value is the number that varies most.
    numbers = [_numbers_in(name, decimal) for name in names]
    readings = [_families(numbers, which) for which in range(3)]
    families = max(readings, key=lambda found: max(map(len, found.values()), default=0))
    bare = families.get(("", ""), {})
    if len(bare) > 1:  # the unit may stand on some columns only
        for (prefix, suffix), points in families.items():
            bare |= points if not prefix and suffix and is_units([suffix]) else {}
    main = bare if len(bare) > 1 else max(families.values(), key=len, default={})
    if len(main) < 2:
        return {}
    grid = set(main.values())
    channels = {
        affixes: points
        for affixes, points in families.items()
        if points is main
        or (
            len(points) > 1
            and not points.keys() & main.keys()
            and 2 * (len(points) if len(points) > 5 else len(grid & set(points.values())))
            > len(main)
        )
    }
    prefixes, suffixes = (len(set(side)) > 1 for side in zip(*channels, strict=True))
    return {
        f"{prefix * (prefixes or not suffixes)} {suffix * suffixes}".strip(): points
        for (prefix, suffix), points in channels.items()
    }


def _numbers_in(name: str, decimal: str) -> list[re.Match]:
    name = plain(name)
    if not name[:1].isdigit():
        name = re.sub(r"^X\.(?=\d)", "X-", name)  # R writes -5 as X.5
        name = re.sub(r"(?<=[^\W\d])\.(?=\d)", "_", name)
    if decimal == "." and "," in name:
        name = re.sub(r"(?<![\d.,])([1-9]\d{0,2}),(\d{3})(?!\d)", r"\1\2", name)
    return list(re.finditer(NUMBER, name))


def _families(numbers: list[list[re.Match]], which: int) -> dict[tuple[str, str], Points]:
    """Columns by what stands before and after one of the numbers in their names."""
    families: dict[tuple[str, str], Points] = defaultdict(dict)
    spelling: dict[tuple[str, str], tuple[str, str]] = {}
    for column, found in enumerate(numbers):
        if len(found) > which:
            number = found[which]
            prefix = number.string[: number.start()].strip(_PUNCTUATION)
            suffix = number.string[number.end() :].strip(_PUNCTUATION)
            key = spelling.setdefault((prefix.lower(), suffix.lower()), (prefix, suffix))
            families[key][column] = float(number[0].replace(",", "."))
    for (prefix, _), points in families.items():
        hyphens = all(np.signbit(value) for value in points.values())
        if (
            prefix
            and prefix != "X"
            and hyphens
            and next(iter(points.values())) == max(points.values())
        ):
            points.update({column: abs(value) for column, value in points.items()})  # day-1, day-2
    return families


def _moments(names: list[str]) -> Points:
    """Dates as days since the first, or times of day as hours."""
    days, hours = {}, {}
    for column, name in enumerate(names):
        if is_number(name):
            continue
        if re.fullmatch(r"\d{1,2}[./-]\d{1,2}[./-]\d{2,4}", name):
            raise FileError(
                f"In the date {name}, day and month cannot be told apart. "
                "Write the header as numbers, or as dates like 2024-01-31."
            )
        if re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?", name):
            try:
                days[column] = (datetime.fromisoformat(name) - datetime.min) / timedelta(days=1)
            except ValueError:
                raise FileError(f"The header holds {name}, which is no date. Correct it.") from None
        elif re.fullmatch(r"\d+(:\d\d){1,2}", name):
            hours[column] = sum(int(part) / 60**i for i, part in enumerate(name.split(":")))
    first = min(days.values(), default=0)
    return {column: round(day - first, 8) for column, day in days.items()} or hours


def header_rows(table: TableFile) -> int:
    """How many rows the header takes. Orange's own files add types and roles to the names."""
    if len(table.rows) > 2 and len({"c", "continuous"} & set(table.rows[1])) == 1:
        types = [cell in _ORANGE_TYPES for cell in table.rows[1]]
        if 2 * sum(types) > len(types) and not any(map(is_number, table.rows[1])):
            return 2 if any(map(is_number, table.rows[2])) else 3
    return max(table.header_rows, 1)


def column_names(table: TableFile) -> list[str]:
    """The header, once it is sure to stand over the right columns."""
    names, body = table.rows[0], table.rows[1:]
    if names[-1] or not body:
        return names
    if names[-2:-1] != [""] and all(row[-1] for row in body):
        firsts = [row[0] for row in body]
        counted = firsts == [str(i + 1) for i in range(len(body))]
        if counted or (is_number(names[0].lstrip("XV")) and not table.holds_numbers(0)):
            return ["", *names[:-1]]  # R gives its column of row names no cell in the header
        if not table.holds_numbers(table.width - 1):
            return names
    raise FileError(
        f"Some rows of {table.path.name} have more cells than its header. Name every column, "
        "and check the separator and the decimal mark."
    )


def distinct_names(names: list[str], columns: list[int]) -> list[str]:
    """A name of its own for each of some columns."""
    taken: dict[str, None] = {}
    for column in columns:
        name = names[column] or f"column {column + 1}"
        taken[f"{name} ({column + 1})" if name in taken else name] = None
    return list(taken)
