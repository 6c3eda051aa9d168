"""Reports in which users' text stays text."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from Orange.widgets.widget import OWWidget


def plain(value: object) -> str:
    """Any value as HTML that shows it as it is: for labels, tooltips and plot legends."""
    return escape(str(value))


def percent(share: float) -> str:
    """Never 0 or 100: no cohort is large enough for that."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


class PlainReportWidget(OWWidget, openclass=True):  # type: ignore[call-arg]
    """Escapes what is given to `report_*`, which Orange does not. `report_raw` takes markup."""

    settings_version = 1

    def report_name(self, name: str) -> None:
        super().report_name(plain(name))

    def report_items(self, name: Any, items: Any = None) -> None:
        name, items = self._fix_args(name, items)
        pairs = items.items() if isinstance(items, Mapping) else items
        shown = [(plain(k), plain(v)) for k, v in pairs if v is not None and v is not False]
        super().report_items(name, shown)

    def report_paragraph(self, name: str, text: str | None = None) -> None:
        name, text = self._fix_args(name, text)
        super().report_paragraph(name, plain(text))

    def report_caption(self, text: str) -> None:
        super().report_caption(plain(text))

    def report_table(self, name: Any, table: Iterable | None = None, **options: Any) -> None:
        """`table` is a list of rows."""
        name, rows = self._fix_args(name, table)
        super().report_table(name, [list(map(plain, row)) for row in rows], **options)
