"""The table of word counts that the Codogram widget and `funcboost encode` both give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..inputs import Progress, no_progress
from . import columns as names
from .coding import UNUSABLE, VERDICTS, Coded, Coding
from .columns import Column

MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class CohortCounts:
    coding: Coding  # settled
    counts: np.ndarray
    sources: np.ndarray  # each row's recording
    unusable: np.ndarray  # the recordings that have no row
    remarks: list[Column]  # on each recording

    @property
    def metas(self) -> list[Column]:
        """For the rows of `counts`."""
        columns = [column.take(self.sources) for column in self.remarks]
        if self.coding.rows == "windows":
            window = np.arange(len(self.sources)) - self.sources.searchsorted(self.sources) + 1
            columns.append(Column.numbers(names.WINDOW, window))
        return columns


def count_cohort(
    cohort: Sequence[Coded], coding: Coding, progress: Progress = no_progress
) -> CohortCounts:
    coding = coding.settled(cohort)
    width = len(coding.letters) ** coding.length
    if sum(map(coding.row_count, cohort)) * width > MAX_CELLS:
        raise ValueError(
            f"The table would have over {MAX_CELLS:,} cells. Use shorter words or longer windows."
        )
    counted = []
    for done, coded in enumerate(cohort):
        progress(done / len(cohort))
        counted.append(coding.count(coded))
    verdicts = [each.verdict for each in counted]
    return CohortCounts(
        coding,
        np.vstack([np.empty((0, width)), *(each.rows for each in counted)]),
        np.repeat(np.arange(len(cohort)), [len(each.rows) for each in counted] or 0),
        np.flatnonzero([verdict == UNUSABLE for verdict in verdicts]),
        [
            Column.numbers(names.BEATS, [coded.beats for coded in cohort]),
            Column.numbers(names.HEART_RATE, [coded.heart_rate for coded in cohort]),
            Column.categorical(names.QUALITY, verdicts, VERDICTS),
            Column.text(names.REASON, [each.reason for each in counted]),
        ],
    )


def differs_by_class(values: np.ndarray, targets: np.ndarray, ratio: float) -> bool:
    """Whether some class's values are `ratio` times the others', by more than chance explains."""
    for target in targets.T:
        known = (values > 0) & np.isfinite(target)
        logs, classes = np.log(values[known]), target[known]
        present = np.unique(classes)
        for each in present if len(present) > 1 else ():
            own, rest = logs[classes == each], logs[classes != each]
            spread = (own.var() * len(own) + rest.var() * len(rest)) / max(1, len(logs) - 2)
            error = np.sqrt(spread * (1 / len(own) + 1 / len(rest)))
            if abs(own.mean() - rest.mean()) > max(np.log(ratio), 2.5 * error):
                return True
    return False
