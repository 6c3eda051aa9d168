"""Controls that show how a file was understood, and let the user overrule that."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from AnyQt.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from ...core.files.tables.dialect import SEPARATORS, Dialect
from ...core.files.tables.table import TableFile

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, unmarked",
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
    "mac-roman": "Old Macintosh",
}
_CHOICES: dict[str, tuple[str, dict[str, str]]] = {
    "layout": ("Layout", {}),
    "sheet": ("Sheet", {}),
    "separator": ("Separator", SEPARATORS),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "encoding": ("Encoding", ENCODINGS),
}


class ReadingForm(QWidget):
    """Keeps in `options`, a widget's `Setting({})`, the fields of `Dialect` that are set.

    With `layouts`, titles by key, it also keeps a "layout".
    """

    def __init__(
        self,
        options: dict[str, Any],
        changed: Callable[[], object],
        layouts: dict[str, str] | None = None,
    ):
        super().__init__()
        self.options, self._changed, self.layouts = options, changed, layouts or {}
        self.form = QFormLayout(self)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.setFieldGrowthPolicy(QFormLayout.AllNonFixedFieldsGrow)
        self.combos = {name: QComboBox(minimumContentsLength=18) for name in _CHOICES}
        for name, combo in self.combos.items():
            combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
            combo.activated.connect(partial(self._picked, name))
            self.form.addRow(f"{_CHOICES[name][0]}:", combo)
        self.skip = QSpinBox(minimum=-1, maximum=100_000, keyboardTracking=False)
        self.skip.setSpecialValueText("Automatic")
        self.skip.setValue(options.get("skip", -1))
        self.skip.valueChanged.connect(lambda rows: self.choose("skip", None if rows < 0 else rows))
        self.form.addRow("Rows to skip:", self.skip)
        self.widest = self.sizeHint().width()  # before any row is hidden
        self.show_file(None)

    def _picked(self, name: str, index: int) -> None:
        self.choose(name, self.combos[name].itemData(index))

    def choose(self, name: str, value: Any) -> None:
        """None leaves the choice to the reader."""
        if value is not None:
            self.options[name] = value
        elif self.options.pop(name, None) is None:
            return
        self._changed()

    def show_file(self, table: TableFile | None, layout: str | None = None) -> None:
        found = asdict(table.dialect if table else Dialect()) | {"layout": layout}
        sheets = {sheet: sheet for sheet in table.text.sheets} if table else {}
        offered = {"layout": self.layouts, "sheet": sheets}

        def automatic(name: str, titles: dict) -> str:
            if name in self.options or found[name] is None:
                return "Automatic"
            return f"Auto: {titles.get(str(found[name]).lower(), found[name])}"

        for name, combo in self.combos.items():
            titles = offered.get(name, _CHOICES[name][1])
            chosen = self.options.get(name)
            combo.clear()
            combo.addItem(automatic(name, titles), None)
            for value in dict.fromkeys([*titles, *([chosen] if chosen else [])]):
                combo.addItem(titles.get(value, value), value)
            combo.setCurrentIndex(0 if chosen is None else combo.findData(chosen))
            fits = bool(titles) and not (sheets and name in ("separator", "encoding"))
            for part in (combo, self.form.labelForField(combo)):
                part.setVisible(fits or chosen is not None)
        self.skip.setValue(self.options.get("skip", -1))

    def report_rows(self) -> list[tuple[str, str]]:
        shown = {name: combo for name, combo in self.combos.items() if not combo.isHidden()}
        rows = [(_CHOICES[name][0], combo.currentText()) for name, combo in shown.items()]
        return [*rows, ("Rows to skip", self.skip.text())]
