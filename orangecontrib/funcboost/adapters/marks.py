"""The attributes by which our columns and tables describe themselves, also in a .tab file."""

from typing import Any

from Orange.data import Table, Variable

from ..core.curves.axis import Axis

_CURVE, _MEASUREMENT, _RAW = "curve", "beside the curve", "raw"
_FALLING = "axis falls"
_SELECTED = "features chosen by the classes of these rows"
# Orange cannot reopen a file in which a value such as 1/cm looks like code, so a word comes first.
_AXIS_MARKS = {
    "title": ("axis", "of "),
    "unit": ("axis unit", "in "),
    "value_unit": ("values", "in "),
}
_TRANSFORMED = "after "


def curve_marks(axis: Axis | None, transform: str) -> dict[str, Any]:
    marks: dict[str, Any] = {_CURVE: _TRANSFORMED + transform if transform else _RAW}
    for field, (key, word) in _AXIS_MARKS.items():
        if text := getattr(axis, field, ""):
            marks[key] = word + text
    if axis and axis.falling:
        marks[_FALLING] = True
    return marks


def is_curve_point(variable: Variable) -> bool:
    return _CURVE in variable.attributes


def axis_of(variable: Variable) -> Axis:
    marks = variable.attributes
    texts = {
        field: str(marks.get(key, "")).removeprefix(word)
        for field, (key, word) in _AXIS_MARKS.items()
    }
    return Axis(falling=_FALLING in marks, **texts)


def transform_of(variable: Variable) -> str:
    mark = str(variable.attributes.get(_CURVE, _RAW))
    return "" if mark == _RAW else mark.removeprefix(_TRANSFORMED)


def as_measurement(variable: Variable) -> Variable:
    """Mark a feature as one that boosters use beside the curve unless they are told not to."""
    variable.attributes[_MEASUREMENT] = True
    return variable


def is_measurement(variable: Variable) -> bool:
    return _MEASUREMENT in variable.attributes


def mark_selected(table: Table) -> None:
    """The mark is the table's, so that new rows in the same columns do not carry it."""
    table.attributes = {**table.attributes, _SELECTED: True}


def is_selected(table: Table) -> bool:
    return _SELECTED in table.attributes
