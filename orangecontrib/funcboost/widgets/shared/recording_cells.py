"""The cells of text recordings, on which the user marks what no rule settles."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from AnyQt.QtWidgets import QComboBox, QVBoxLayout, QWidget

from ...core.files.curves import Reading
from ...core.files.recordings.text import marked_block, marked_table
from ...core.files.recordings.text_columns import ROLES
from ...core.inputs import Progress
from .cells import CellMarker

MOST_FILES = 200


def look_at(path: Path | None, marks: Mapping[str, Any], progress: Progress) -> Reading:
    """As much of a text file as can be understood. Reading it has told what cannot."""
    table = block = None
    with suppress(ValueError):
        if path:
            table = marked_table(path, marks, progress)
            block = marked_block(table, marks)
    return Reading(table, block)


class RecordingCells(QWidget):
    """Keeps in `marks`, a widget's `Setting({})`, the argument of that name of `read_ecg`."""

    def __init__(self, marks: dict[str, Any], changed: Callable[[], object]):
        super().__init__()
        self.paths: list[Path] = []
        self.files = QComboBox(toolTip="What you mark on one file holds for all text files.")
        self.files.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.files.activated.connect(lambda: changed())
        self.marker = CellMarker(marks, ROLES, changed)
        self.marker.layout().setContentsMargins(0, 0, 0, 0)
        layout = QVBoxLayout(self)
        layout.addWidget(self.files)
        layout.addWidget(self.marker, stretch=1)

    @property
    def shown(self) -> Path | None:
        return self.paths[self.files.currentIndex()] if self.paths else None

    def show_file(self, paths: Sequence[Path], shown: Path | None, reading: Reading) -> None:
        self.paths = list(dict.fromkeys([*paths[:MOST_FILES], *filter(None, [shown])]))
        self.files.clear()
        self.files.addItems([path.name for path in self.paths])
        self.files.setCurrentIndex(self.paths.index(shown) if shown else 0)
        self.marker.show_file(reading.table, reading.block)
