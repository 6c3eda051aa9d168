"""A combo box of names from the data, stored by name."""

from collections.abc import Callable, Sequence

from AnyQt.QtWidgets import QComboBox


class NameChoice(QComboBox):
    """Calls `chosen` with the name that is picked, or with "" for the first, automatic entry."""

    def __init__(self, chosen: Callable[[str], object]):
        super().__init__(minimumContentsLength=14)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(lambda index: chosen(self.itemData(index)))

    def offer(self, automatic: str, names: Sequence[str], current: str) -> None:
        """A `current` name that the data lacks stays on show, so that a message can point at it."""
        self.clear()
        self.addItem(automatic, "")
        for name in dict.fromkeys(filter(None, [*names, current])):
            self.addItem(name, name)
        self.setCurrentIndex(self.findData(current))

    def choose(self, name: str) -> None:
        """Do what the user would do."""
        self.setCurrentIndex(self.findData(name))
        self.activated.emit(self.currentIndex())
