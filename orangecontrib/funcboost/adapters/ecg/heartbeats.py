"""Beats as a table of curves."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from Orange.data import ContinuousVariable, Table

from ...core.ecg import columns as names
from ...core.ecg.coding import UNUSABLE, VERDICTS
from ...core.ecg.columns import Column
from ...core.ecg.heartbeats import INTERVAL_NAMES, BeatCurves, BeatCutter
from ...core.files.recordings.formats import BEAT_TYPES
from ...core.inputs import Progress, no_progress
from ...saved import Stored
from ..tables import Mismatch, curve_columns
from .features import RecordingFeature
from .tables import Source, common_lead, derived_table, for_each_recording, has_recordings

MAX_VALUES = 200_000_000


class Heartbeats(NamedTuple):
    data: Table | None
    unusable: Table | None


@dataclass(frozen=True)
class BeatReader(Stored):
    """Cuts the beats of a table's recordings. A model of median beats uses it on new ones."""

    cutter: BeatCutter
    leads: tuple[str, ...] = ()  # none: the lead that each row names
    trained_lead: str = ""  # the lead that they all named in training

    def tables(self, table: Table, progress: Progress = no_progress) -> Heartbeats:
        results = self._read(table, progress)
        usable = {row: got for row, got in enumerate(results) if not isinstance(got, str)}
        failed = np.setdiff1d(np.arange(len(table)), list(usable))
        verdicts, reasons = zip(*map(_quality, results), strict=True)
        remarks = [
            Column.categorical(names.QUALITY, verdicts, VERDICTS),
            Column.text(names.REASON, reasons),
        ]
        unusable = derived_table(table, failed, metas=[each.take(failed) for each in remarks])
        if not usable:
            return Heartbeats(None, unusable or None)

        beats = list(usable.values())
        rows = np.repeat(list(usable), [len(each.times) for each in beats])
        metas = [each.take(rows) for each in remarks]
        if self.cutter.rows == "every":
            metas.append(Column.numbers(names.TIME, np.hstack([each.times for each in beats])))
        if not self.cutter.interval_features:
            intervals = np.vstack([each.intervals for each in beats])
            metas += map(Column.numbers, INTERVAL_NAMES, intervals.T)
        labels = np.hstack([each.labels for each in beats])
        present = [name for name in BEAT_TYPES if name in labels]
        targets = [Column.categorical(names.BEAT_TYPE, labels, present)] if present else []
        values = np.vstack([self._values(each) for each in beats])
        trained = replace(self, trained_lead="" if self.leads else common_lead(table))
        data = derived_table(table, rows, trained._variables(), values, metas, targets)
        return Heartbeats(data, unusable or None)

    def __call__(self, table: Table) -> np.ndarray:
        return self.assess(table)[0]

    def assess(self, table: Table) -> tuple[np.ndarray, list[tuple[str, str]]]:
        """The median beats, NaN for an unusable recording, and each row's verdict and reason."""
        if not has_recordings(table.domain):
            raise Mismatch("This model needs recordings from Import ECG.")
        results = self._read(table, no_progress)
        values = np.full((len(table), len(self._variables())), np.nan)
        for row, got in enumerate(results):
            if not isinstance(got, str):
                values[row] = self._values(got)[0]
        return values, [_quality(got) for got in results]

    def _variables(self) -> list[ContinuousVariable]:
        variables = curve_columns(self.cutter.grid, self.leads)
        if self.cutter.interval_features:
            variables += map(ContinuousVariable, INTERVAL_NAMES)
        if self.cutter.rows == "every":  # a recording has many, so they cannot be computed from it
            return variables
        return [var.copy(RecordingFeature(self, index)) for index, var in enumerate(variables)]

    def _values(self, beats: BeatCurves) -> np.ndarray:
        flat = np.hstack(list(beats.curves.swapaxes(0, 1)))
        return np.hstack([flat, beats.intervals]) if self.cutter.interval_features else flat

    def _read(self, table: Table, progress: Progress) -> list[BeatCurves | str]:
        size = 0

        def cut(source: Source, poll: Progress) -> BeatCurves | str:
            nonlocal size
            if size > MAX_VALUES:
                raise ValueError(
                    f"The beats come to over {MAX_VALUES:,} values. Set the most beats a recording."
                )
            try:
                beats = self.cutter.read(
                    source.path, self.leads or [source.lead], source.rate, poll
                )
            except ValueError as error:
                return str(error)
            size += beats.curves.size
            return beats

        return for_each_recording(cut, table, progress, self.trained_lead)


def _quality(result: BeatCurves | str) -> tuple[str, str]:
    return (UNUSABLE, result) if isinstance(result, str) else result.quality
