"""Controls and report rows made from the `parameter` fields of a dataclass."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QWidget,
)

from ...core.parameters import Parameter, parameters

AUTOMATIC = "Automatic"


class ParameterForm(QWidget):
    """A control for each parameter of `owner` but those in `skip`.

    It keeps `values`, a widget's `Setting({})`, filled by field name, and calls `changed` after
    each edit. Stored values that `owner` no longer takes give way to the defaults.
    """

    def __init__(
        self, owner: Any, values: dict, changed: Callable[[], object], skip: Collection[str] = ()
    ):
        super().__init__()
        self.declared = {k: v for k, v in parameters(owner).items() if k not in skip}
        self.values, self._changed = values, changed
        self.controls: dict[str, Any] = {}
        self.form = QFormLayout(self)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.setFieldGrowthPolicy(QFormLayout.AllNonFixedFieldsGrow)
        stored = dict(values)
        values.clear()
        for name, declared in self.declared.items():
            values[name] = declared.default
            with suppress(KeyError, ValueError):
                declared.check(name, stored[name])
                values[name] = stored[name]
            self._add_row(name, declared)

    def _add_row(self, name: str, declared: Parameter) -> None:
        kind = _Choice if declared.choices else _Check if _is_flag(declared) else _Number
        control = self.controls[name] = kind(declared, self.values[name], partial(self._set, name))
        control.setToolTip(declared.hint)
        if kind is _Check:
            self.form.addRow(control)
        elif declared.optional:
            self.form.addRow(control.tick, control)
        else:
            self.form.addRow(f"{declared.label}:", control)

    def _set(self, name: str, value: Any) -> None:
        if value != self.values[name]:
            self.values[name] = value
            self._changed()

    def set_value(self, name: str, value: Any) -> None:
        """Do what the user would do."""
        self.controls[name].choose(value)

    def set_shown(self, name: str, shown: bool) -> None:
        """Show or hide a control with its label."""
        control = self.controls[name]
        for part in filter(None, [control, self.form.labelForField(control)]):
            part.setVisible(shown)

    def report_rows(self) -> list[tuple[str, str]]:
        return [(each.label, _text(each, self.values[n])) for n, each in self.declared.items()]


def _is_flag(declared: Parameter) -> bool:
    return isinstance(declared.default, bool)


def _text(declared: Parameter, value: Any) -> str:
    if declared.choices:
        return declared.choices[value]
    if _is_flag(declared):
        return "Yes" if value else "No"
    if value is None:
        return "No" if declared.optional else AUTOMATIC
    return f"{value:.10g}"


class _Choice(QComboBox):
    def __init__(self, declared: Parameter, value: Any, changed: Callable):
        super().__init__()
        choices = declared.choices or {}
        values = self._values = list(choices)
        self.addItems(list(choices.values()))
        self.choose(value)
        self.currentIndexChanged.connect(lambda index: changed(values[index]))

    def choose(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value))


class _Check(QCheckBox):
    def __init__(self, declared: Parameter, value: bool, changed: Callable):
        super().__init__(declared.label, checked=bool(value))
        self.toggled.connect(changed)

    def choose(self, value: bool) -> None:
        self.setChecked(value)


class _Spin(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "g", 10).replace(self.locale().groupSeparator(), "")


class _Number(QWidget):
    """A spin box, with a box to tick for "automatic", or for using an optional number at all."""

    def __init__(self, declared: Parameter, value: float | None, changed: Callable):
        super().__init__()
        self._whole, self._changed = isinstance(declared.low, int), changed
        self.spin = _Spin(keyboardTracking=False, alignment=Qt.AlignRight)
        self.spin.setDecimals(0 if self._whole else 8)
        self.spin.setRange(max(declared.low, -1e9), min(declared.high, 1e9))
        self.spin.setValue(1)
        if not self._whole:
            self.spin.setStepType(QDoubleSpinBox.AdaptiveDecimalStepType)
        self._optional = declared.optional
        self.tick = QCheckBox(f"{declared.label}:" if declared.optional else AUTOMATIC)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        if not declared.optional:  # there, the tick is the row's label
            row.addWidget(self.tick)
            self.tick.setHidden(declared.default is not None)
        row.addWidget(self.spin, stretch=1)
        self.choose(value)
        self.tick.toggled.connect(self._edited)
        self.spin.valueChanged.connect(self._edited)

    def choose(self, value: float | None) -> None:
        if value is not None:
            self.spin.setValue(value)
        self.spin.setEnabled(value is not None)
        self.tick.setChecked(value is not None if self._optional else value is None)

    def _edited(self) -> None:
        number = round(self.spin.value()) if self._whole else self.spin.value()
        used = self.tick.isChecked() if self._optional else not self.tick.isChecked()
        self.spin.setEnabled(used)
        self._changed(number if used else None)


def text_label(parent: QWidget) -> QLabel:
    """A wrapping label at the end of `parent` that never reads its text as markup."""
    label = QLabel(textFormat=Qt.PlainText, wordWrap=True)
    parent.layout().addWidget(label)
    return label
