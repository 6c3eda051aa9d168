"""Beats as a table of curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from Orange.data import ContinuousVariable, Table

from ..core.ecg import columns as names
from ..core.ecg.columns import Column
from ..core.ecg.heartbeats import INTERVAL_NAMES, BeatCurves, BeatCutter
from ..core.files.ecg_formats import BEAT_TYPES
from ..core.inputs import Progress, no_progress
from .ecg_tables import Source, derived_table, for_each_recording
from .tables import curve_columns

MAX_VALUES = 200_000_000


class Heartbeats(NamedTuple):
    data: Table | None
    unusable: Table | None


def heartbeat_tables(
    table: Table, cutter: BeatCutter, leads: Sequence[str] = (), progress: Progress = no_progress
) -> Heartbeats:
    """With no `leads`, each recording gives the lead that its row names."""
    sizes = []

    def cut(source: Source, poll: Progress) -> BeatCurves | str:
        try:
            beats = cutter.read(source.path, leads or [source.lead], source.rate, poll)
        except ValueError as error:
            return str(error)
        sizes.append(beats.curves.size)
        if sum(sizes) > MAX_VALUES:
            raise ValueError(
                f"These beats come to over {MAX_VALUES:,} values. Set the most beats a recording."
            )
        return beats

    results = for_each_recording(cut, table, progress)
    failed = {row: result for row, result in enumerate(results) if isinstance(result, str)}
    reasons = Column.text(names.REASON, list(failed.values()))
    unusable = derived_table(table, np.array(list(failed), dtype=int), metas=[reasons]) or None
    usable = {row: result for row, result in enumerate(results) if not isinstance(result, str)}
    if not usable:
        return Heartbeats(None, unusable)

    rows = np.repeat(list(usable), [len(each.times) for each in usable.values()])
    beats = BeatCurves(*map(np.concatenate, zip(*usable.values(), strict=True)))
    features = curve_columns(cutter.grid, leads)
    values = beats.curves.reshape(len(rows), len(features))
    metas = [Column.numbers(names.TIME, beats.times)] if cutter.rows == "every" else []
    if cutter.interval_features:
        features += map(ContinuousVariable, INTERVAL_NAMES)
        values = np.hstack([values, beats.intervals])
    else:
        metas += map(Column.numbers, INTERVAL_NAMES, beats.intervals.T)
    present = [name for name in BEAT_TYPES if name in beats.labels]
    targets = [Column.categorical(names.BEAT_TYPE, beats.labels, present)] if present else []
    return Heartbeats(derived_table(table, rows, features, values, metas, targets), unusable)
