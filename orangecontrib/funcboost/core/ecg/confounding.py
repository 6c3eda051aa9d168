"""Whether the classes of a cohort seem to come from different recorders."""

import numpy as np

from ..files.recordings.reader import Recording
from ..inputs import Progress
from ..signals.corrections import Corrections
from ..signals.recorder import STRIP, filter_marks

FALSE_ALARMS = 0.01
LOOKED_AT, PER_CLASS = 400, 25  # recordings whose filters are compared: in all, and at the least
STRIPS = 6  # of a recording, or one of each lead


def marks_of(recording: Recording, corrections: Corrections, progress: Progress) -> np.ndarray:
    """The `filter_marks` of the middle of a recording."""
    size = round(STRIP * recording.rate) * max(1, STRIPS // len(recording.ecg_leads))
    start = max(0, (recording.samples - size) // 2)
    return filter_marks(recording.signals(None, start, start + size), recording.rate)


def memberships(targets: np.ndarray) -> np.ndarray:
    """A row for each class of each column of `targets`: 1 for its own, 0 for others, or NaN."""
    rows = [
        np.where(np.isnan(target), np.nan, target == value)
        for target in targets.T
        for value in np.unique(target[np.isfinite(target)])
    ]
    return np.reshape(rows, (len(rows), len(targets)))


def some_of_each(classes: np.ndarray) -> np.ndarray:
    """The recordings that stand for the rows of `memberships`."""
    chosen = np.zeros(classes.shape[1], bool)
    for members in classes:
        own = np.flatnonzero(members == 1)
        chosen[own[:: 1 + len(own) // max(PER_CLASS, LOOKED_AT // len(classes))]] = True
    return np.flatnonzero(chosen)


def differs_by_class(
    logs: np.ndarray, classes: np.ndarray, ratio: float, apart: float = 0.0
) -> bool:
    """Whether some class's values are `ratio` times the others', by more than chance explains.

    The difference of their `logs` must surely exceed `apart` times the spread within groups.
    """
    from scipy.special import stdtrit

    for members in classes:
        own, rest = (logs[np.isfinite(logs) & (members == side)] for side in (1, 0))
        freedom = len(own) + len(rest) - 2
        if not len(own) or not len(rest) or freedom < 1:
            continue
        spread = np.sqrt((own.var() * len(own) + rest.var() * len(rest)) / freedom)
        error = np.sqrt(1 / len(own) + 1 / len(rest))
        # Each class is another chance of a false alarm.
        least = apart + error * stdtrit(freedom, 1 - FALSE_ALARMS / len(classes))
        if abs(own.mean() - rest.mean()) > max(np.log(ratio), least * spread):
            return True
    return False
