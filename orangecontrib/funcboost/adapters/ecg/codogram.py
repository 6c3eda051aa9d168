"""Recordings as a table of word counts."""

from typing import NamedTuple

import numpy as np
from Orange.data import Table

from ...core.ecg import columns as names
from ...core.ecg.coding import Coded, Coding
from ...core.ecg.columns import Column
from ...core.inputs import Progress, no_progress, part_of
from .confounding import recorder_differences
from .features import Derived, sort_out
from .stored_counts import recorded_coding, stored_counts
from .tables import derived_table, texts
from .word_counter import START, STOP, WordCounter, code_rows, word_counter

MAX_CELLS = 200_000_000


class Codograms(NamedTuple):
    tables: Derived
    coding: Coding  # settled


def codogram_table(
    table: Table, progress: Progress = no_progress, any_recorders: bool = False
) -> Table:
    """What Codogram sends at its defaults: the trigram counts of each usable recording.

    Parameters
    ----------
    table : Table
        Recordings, as `import_ecg` gives them.
    progress : callable, optional
        Called with the share that is done. It may raise, which cancels the work.
    any_recorders : bool, optional
        Go on even if the classes were filtered differently.
    """
    if not any_recorders:
        recorder_differences(table)
    coded = code_rows(table, None, part_of(progress, 0, 0.95))
    return count_rows(table, coded, Coding()).tables.required_data()


def count_rows(
    table: Table,
    coded: list[Coded],
    coding: Coding,
    column: str | None = None,
    progress: Progress = no_progress,
) -> Codograms:
    """The table of the codograms that `code_rows` gave for `table` and `column`."""
    coding = coding.settled(coded)
    if sum(map(coding.row_count, coded)) * coding.width > MAX_CELLS:
        raise ValueError(
            f"The table would have over {MAX_CELLS:,} cells. Use shorter words or longer windows."
        )
    counted = []
    for done, each in enumerate(coded):
        progress(done / len(coded))
        counted.append(coding.count(each))
    rows = sort_out(table, [(each.verdict, each.reason) for each in counted], "Codogram")
    if not len(rows.usable):
        return Codograms(rows.finished(None), coding)

    origins = np.repeat(np.arange(len(coded)), [len(each.rows) for each in counted])
    remarks = [
        Column.numbers(names.BEATS, [each.beats for each in coded]),
        Column.numbers(names.HEART_RATE, [each.heart_rate for each in coded]),
        *rows.remarks,
    ]
    metas = [remark.take(origins) for remark in remarks]
    if coding.rows == "windows":
        windows = np.arange(len(origins)) - origins.searchsorted(origins) + 1
        metas.append(Column.numbers(names.WINDOW, windows))
        metas += map(Column.numbers, (START, STOP), np.vstack([each.spans for each in counted]).T)
    features = WordCounter.of(table, coding, column).variables(table.domain)
    counts = np.vstack([each.rows for each in counted], dtype=float)
    return Codograms(rows.finished(derived_table(table, origins, features, counts, metas)), coding)


def saved_coding(table: Table) -> Coding | None:
    """The coding of counts that were read from a file, such as `funcboost encode` writes."""
    return None if word_counter(table.domain) else recorded_coding(table)


def adopt_counts(table: Table, progress: Progress = no_progress) -> Codograms:
    """A table with a `saved_coding`, with features that code new recordings too."""
    coding = saved_coding(table)
    if coding is None or not np.isfinite(counts := stored_counts(table, coding)).all():
        raise ValueError("Some word counts are missing. Run funcboost encode again.")
    progress(0.5)
    features = WordCounter.of(table, coding).variables(table.domain)
    data = derived_table(table, np.arange(len(table)), features, counts)
    return Codograms(Derived(data, None), coding)


def codogram_columns(table: Table) -> list[str]:
    """The columns whose first cells are mostly codograms."""
    head = table[:50]
    variables = table.domain.metas + table.domain.attributes
    found = []
    for name in (var.name for var in variables if var.is_string or var.is_discrete):
        cells = [text[:1000] for text in texts(head, name) if text]
        if 2 * sum(Coded.of_text(text).beats >= 5 for text in cells) > len(cells):
            found.append(name)
    return found
