"""Features that a model computes by itself from the recordings that a table refers to."""

from collections.abc import Callable, Sequence
from inspect import currentframe
from traceback import walk_stack
from typing import Any, NamedTuple

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table, Variable
from Orange.data.util import SharedComputeValue

from ...core.ecg import columns as names
from ...core.ecg.coding import GOOD, UNUSABLE, VERDICTS
from ...core.ecg.columns import Column
from ...saved import Stored
from ..origins import origin, shared_step
from ..tables import Mismatch
from .tables import derived_table, has_recordings, note_left_out, numbers, texts

type Quality = tuple[str, str]  # one of `VERDICTS`, and the reason for any but the best


class RecordingFeature(Stored, SharedComputeValue):
    """A column of what `compute_shared` gives. Its `assess` also gives each row's quality."""

    def __init__(self, compute_shared: Callable[[Table], np.ndarray], index: int):
        super().__init__(compute_shared)
        self.index = index

    def compute(self, data: Table, shared: np.ndarray) -> np.ndarray:
        return shared[:, self.index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RecordingFeature) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.compute_shared, self.index))


def stated_quality(table: Table) -> list[Quality]:
    """Each row's verdict and reason, as its metas give them."""
    verdicts = [verdict or GOOD for verdict in texts(table, names.QUALITY)]
    return list(zip(verdicts, texts(table, names.REASON), strict=True))


def check_recordings(table: Table) -> None:
    if not has_recordings(table.domain):
        raise Mismatch("This model needs recordings from Import ECG.")


def computed_features(step: Any, table: Table, longest: float) -> np.ndarray:
    """What `step.assess` gives. A row of features stands for at most the `longest` seconds.

    Our models skip an unusable recording and read all of a long one. Orange's own would make up
    values for the first and judge the second by a part, so they are refused both.
    """
    values, qualities = step.assess(table)
    if _asked_by_a_model_of_oranges():
        if unusable := sum(verdict == UNUSABLE for verdict, _ in qualities):
            raise Mismatch(
                f"{unusable} of the recordings cannot be used, and this model would make up their "
                "values. Use Patient Report, or pass them through Codogram or Heartbeats, which "
                "set those aside."
            )
        if long := np.sum(numbers(table, names.DURATION) >= longest):
            raise Mismatch(
                f"{long} of the recordings are much longer than those of the training, and this "
                "model would read only a part. Use Patient Report, or the Model output of "
                "Diagnostic Test."
            )
    return values


def _asked_by_a_model_of_oranges() -> bool:
    """Orange tells a column nothing of who asks for it, so only the callers can show that."""
    return any(
        frame.f_code is Model.data_to_model_domain.__code__
        and not isinstance(frame.f_locals["self"], Stored)
        for frame, _ in walk_stack(currentframe())
    )


def recording_features(domain: Domain) -> list[Variable]:
    """One feature for each step by which a model with this domain reads recordings."""
    sources = map(origin, domain.attributes)
    read = (var for var in sources if isinstance(var.compute_value, RecordingFeature))
    return list({id(shared_step(var)): var for var in read}.values())


def recording_quality(table: Table, domain: Domain) -> list[Quality]:
    """Each row's verdict and its reason, for a model with this domain."""
    steps = [
        stated_quality(table) if var in table.domain else shared_step(var).assess(table)[1]
        for var in recording_features(domain)
    ]
    return worst_quality(*steps) if steps else stated_quality(table)


def worst_quality(*steps: Sequence[Quality]) -> list[Quality]:
    return [max(row, key=lambda each: VERDICTS.index(each[0])) for row in zip(*steps, strict=True)]


class Derived(NamedTuple):
    """What a widget makes of recordings, and those that it cannot use."""

    data: Table | None
    unusable: Table | None

    def required_data(self) -> Table:
        if self.data is None:
            reasons = texts(self.unusable, names.REASON) if self.unusable else [""]
            raise ValueError(f"None of the recordings can be used. {reasons[0]}")
        return self.data


class SortedRows(NamedTuple):
    """The rows of a table that a step can use, and what it says of each."""

    table: Table
    step: str
    usable: np.ndarray
    remarks: list[Column]

    def finished(self, data: Table | None) -> Derived:
        """`data` with a note of the rows that were left out, and a table of those."""
        failed = np.setdiff1d(np.arange(len(self.table)), self.usable)
        if not len(failed):
            return Derived(data, None)
        remarks = [remark.take(failed) for remark in self.remarks]
        if data is not None:
            note_left_out(data, self.table, failed.tolist(), remarks[1].values.tolist(), self.step)
        return Derived(data, derived_table(self.table, failed, metas=remarks))


def sort_out(table: Table, qualities: Sequence[Quality], step: str) -> SortedRows:
    """`step` is the widget's name."""
    verdicts, reasons = [verdict for verdict, _ in qualities], [reason for _, reason in qualities]
    remarks = [
        Column.categorical(names.QUALITY, verdicts, VERDICTS),
        Column.text(names.REASON, reasons),
    ]
    usable = np.flatnonzero([verdict != UNUSABLE for verdict in verdicts])
    return SortedRows(table, step, usable, remarks)
