"""The stretches where the groups of a table's curves differ."""

from typing import NamedTuple

import numpy as np
from Orange.data import Table
from scipy import ndimage

from ...core.curves.differences import difference_p_values
from ...core.inputs import Progress
from ..patients import patient_ids
from .groups import CurveGroups

LEVEL = 0.05


class DifferingStretch(NamedTuple):
    channel: int
    start: float
    stop: float
    p: float  # the least within the stretch


def find_differences(table: Table, data: CurveGroups, progress: Progress) -> list[DifferingStretch]:
    """The longest first. Curves of an unknown group take no part."""
    groups = [group for group in data.groups if group.value is not None]
    if len(groups) < 2:
        return []
    rows = np.concatenate([group.rows for group in groups])
    curves = np.stack([data.lines(rows, channel) for channel in range(len(data.channels))], 1)
    # Where a curve was not seen it takes the mean of all. Its group's would make a difference.
    curves = np.where(np.isnan(curves), np.nan_to_num(data.mean).astype(curves.dtype), curves)
    labels = np.concatenate([np.full(len(group.rows), group.value) for group in groups])
    patients = patient_ids(table)
    patients = None if patients is None else patients[rows]
    found = [
        DifferingStretch(
            channel, data.grid[run.start], data.grid[run.stop - 1], p_values[run].min()
        )
        for channel, p_values in enumerate(difference_p_values(curves, labels, patients, progress))
        for (run,) in ndimage.find_objects(ndimage.label(p_values <= LEVEL)[0])
    ]
    return sorted(found, key=lambda each: each.start - each.stop)
