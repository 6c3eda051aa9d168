"""Beats as a table of curves."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from Orange.data import ContinuousVariable, Table

from ...core.curves.axis import Axis
from ...core.ecg import columns as names
from ...core.ecg.analysis import EcgAnalysis
from ...core.ecg.coding import UNUSABLE
from ...core.ecg.columns import Column
from ...core.ecg.heartbeats import INTERVAL_NAMES, BeatCurves, BeatCutter
from ...core.files.recordings.wfdb_records import BEAT_TYPES
from ...core.inputs import Progress, no_progress
from ...core.signals.strips import common_strips, common_window
from ...saved import Stored
from ..marks import as_measurement
from ..tables import curve_columns
from .confounding import recorder_differences
from .features import Derived, Quality, RecordingFeature, check_recordings, sort_out
from .measurements import measured_features
from .reading import for_each_recording, read_analyses, shared_leads
from .tables import common_lead, derived_table, numbers
from .windows import WindowReader

MAX_VALUES = 200_000_000
AXIS = Axis("Time from the QRS", "s", value_unit="mV")


def heartbeat_tables(
    table: Table,
    cutter: BeatCutter,
    leads: tuple[str, ...] | None = None,
    progress: Progress = no_progress,
) -> Derived:
    """The beats in `leads`: by default the shared ones, and if empty, each row's own lead."""
    cutter.check()
    before, after = cutter.extent
    cutter = replace(cutter, before=before, after=after)  # a saved model keeps its own grid
    leads = shared_leads(table) if leads is None else leads
    durations = numbers(table, names.DURATION)
    window = common_window(durations) if cutter.analyzes else 0.0
    reader = BeatReader(cutter, leads, first_strips=common_strips(durations), window=window)
    results = reader.read(table, progress)
    rows = sort_out(table, [_quality(result) for result in results], "Heartbeats")
    if not len(rows.usable):
        return rows.finished(None)

    beats = [result for result in results if not isinstance(result, str)]
    origins = np.repeat(rows.usable, [len(each.times) for each in beats])
    metas = [remark.take(origins) for remark in rows.remarks]
    if cutter.rows == "every":
        metas.append(Column.numbers(names.TIME, np.hstack([each.times for each in beats])))
    if not cutter.interval_features:
        intervals = np.vstack([each.intervals for each in beats])
        metas += map(Column.numbers, INTERVAL_NAMES, intervals.T)
    labels = np.hstack([each.labels for each in beats])
    present = [name for name in BEAT_TYPES if name in labels]
    targets = [Column.categorical(names.BEAT_TYPE, labels, present)] if present else []
    features = replace(reader, trained_lead="" if leads else common_lead(table)).variables()
    values = np.vstack([reader.values(each) for each in beats], dtype=float)
    if measured := measured_features(table.domain):
        values = np.hstack([values, table[:, measured].X[origins]])
    return rows.finished(derived_table(table, origins, features + measured, values, metas, targets))


def heartbeat_table(
    table: Table, progress: Progress = no_progress, any_recorders: bool = False
) -> Table:
    """What Heartbeats sends at its defaults: each recording's median beat, in all shared leads.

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
    return heartbeat_tables(table, BeatCutter(), None, progress).required_data()


@dataclass(frozen=True)
class BeatReader(Stored, WindowReader):
    """Cuts the beats of a table's recordings. A model of median beats uses it on new ones."""

    cutter: BeatCutter
    leads: tuple[str, ...] = ()  # none: the lead that each row names
    trained_lead: str = ""  # the lead that they all named in training
    first_strips: int | None = None
    window: float = 0.0

    def assess(self, table: Table) -> tuple[np.ndarray, list[Quality]]:
        """The median beats, NaN for an unusable recording, and each row's verdict and reason."""
        check_recordings(table)
        results = self.read(table)
        points = len(self.cutter.grid) * max(1, len(self.leads))
        extra = len(INTERVAL_NAMES) if self.cutter.interval_features else 0
        values = np.full((len(table), points + extra), np.nan)
        for row, result in enumerate(results):
            if not isinstance(result, str):
                values[row] = self.values(result)[0]
        return values, [_quality(result) for result in results]

    def variables(self) -> list[ContinuousVariable]:
        variables = curve_columns(self.cutter.grid, self.leads, AXIS)
        if self.cutter.interval_features:
            variables += [as_measurement(ContinuousVariable(name)) for name in INTERVAL_NAMES]
        if self.cutter.rows == "every":  # a recording has many, so they cannot be computed from it
            return variables
        return [var.copy(RecordingFeature(self, index)) for index, var in enumerate(variables)]

    def values(self, beats: BeatCurves) -> np.ndarray:
        count, leads, points = beats.curves.shape
        flat = beats.curves.reshape(count, leads * points)
        return np.hstack([flat, beats.intervals]) if self.cutter.interval_features else flat

    def window_values(self, row: Table, analyses: list[EcgAnalysis]) -> np.ndarray:
        return np.vstack([self.values(self.cutter.median_of(each)) for each in analyses])

    def read(self, table: Table, progress: Progress = no_progress) -> list[BeatCurves | str]:
        """Each row's beats, or the reason why it has none."""
        if self.cutter.analyzes:
            return self._read_medians(table, progress)
        size = 0

        def counted(beats: BeatCurves) -> BeatCurves:
            nonlocal size
            size += beats.curves.size
            if size > MAX_VALUES:
                raise ValueError(
                    f"The beats come to over {MAX_VALUES:,} values. Set the most beats a recording."
                )
            return beats

        work = partial(self.cutter.cut, leads=self.leads)
        return for_each_recording(work, table, progress, self.trained_lead, counted)

    def _read_medians(self, table: Table, progress: Progress) -> list[BeatCurves | str]:
        # One block goes back to the system afterwards, which thousands of small arrays do not.
        shape = len(table), 1, max(1, len(self.leads)), len(self.cutter.grid)
        slots = iter(np.empty(shape, np.float32))

        def keep(analysis: EcgAnalysis) -> BeatCurves:
            beats, slot = self.cutter.median_of(analysis), next(slots)
            slot[:] = beats.curves
            return beats._replace(curves=slot)

        return read_analyses(
            table, self.leads, progress, self.trained_lead, keep, self.first_strips
        )


def _quality(result: BeatCurves | str) -> Quality:
    return (UNUSABLE, result) if isinstance(result, str) else result.quality
