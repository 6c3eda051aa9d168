"""Beats as curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...saved import Stored
from ..files.recordings.formats import BEAT_TYPES
from ..files.recordings.reader import Recording, read_beat_types, read_ecg
from ..inputs import Progress, no_progress, part_of
from ..parameters import check_parameters, parameter
from ..signals.beats import Beats
from ..signals.measure import interpolator, windows
from .coding import UNUSABLE, judge

STEP = 0.008  # seconds between a curve's points: twice a cycle at what the 40 Hz filter leaves
MATCH = 0.15  # seconds within which an annotation labels a beat
MEDIAN_OF = 500  # beats at most, spread over the recording
INTERVAL_NAMES = ("interval before", "interval after", "before / usual", "after / usual")


class BeatCurves(NamedTuple):
    curves: np.ndarray  # beats by leads by points, mV
    times: np.ndarray
    intervals: np.ndarray  # beats by `INTERVAL_NAMES`; NaN at a gap
    labels: np.ndarray  # a key of `BEAT_TYPES`, or None where no annotation gives one
    quality: tuple[str, str]  # the recording's verdict, and the reason


@dataclass(frozen=True)
class BeatCutter(Stored):
    rows: str = parameter(
        "median", "Rows", choices={"median": "A recording's median beat", "every": "Every beat"}
    )
    before: float = parameter(0.25, "Seconds before the peak", low=0.02, high=1.0)
    after: float = parameter(0.45, "Seconds after the peak", low=0.02, high=1.0)
    limit: int = parameter(
        0, "Most beats a recording", hint="Spread evenly over the recording. 0 keeps them all."
    )
    minus_median: bool = parameter(
        False,
        "Subtract the patient's own median beat",
        hint="Leaves how each beat departs from the usual one of its recording.",
    )
    annotations: bool = parameter(
        True,
        "Label beats from annotation files",
        hint="Where recordings have .atr files, the beat's type is the class, not the diagnosis.",
    )
    interval_features: bool = parameter(
        False,
        "Send the intervals as features",
        hint="Otherwise they are metas. Functional LogitBoost can use them beside the curve.",
    )

    @property
    def grid(self) -> np.ndarray:
        """Seconds from the R peak."""
        return STEP * np.arange(-round(self.before / STEP), round(self.after / STEP) + 1)

    def read(
        self,
        path: str | PathLike,
        leads: Sequence[str | None] = (None,),
        rate: float | None = None,
        progress: Progress = no_progress,
    ) -> BeatCurves:
        """The beats of a file, found in the first of `leads`. A ValueError says why it has none."""
        check_parameters(self)
        recording = read_ecg(path, leads[0], rate, part_of(progress, 0, 0.2))
        if recording.intervals is not None:
            raise ValueError("A list of RR intervals has no beat shapes.")
        beats = recording.beats(part_of(progress, 0.2, 0.8))
        verdict, reason = quality = judge(beats)
        if verdict == UNUSABLE:
            raise ValueError(reason)
        every = self.rows == "every"
        typical = _spread(len(beats), MEDIAN_OF)
        chosen = _spread(len(beats), self.limit or len(beats)) if every else typical
        channels: list[np.ndarray] = []
        for lead in leads:
            if channels:
                recording = read_ecg(path, lead, rate, part_of(progress, 0.8, 0.8))
            curves = self._cut(recording, beats.times[chosen], progress)
            if every and self.minus_median:
                curves -= _median(self._cut(recording, beats.times[typical], progress))
            channels.append(curves if every else _median(curves))
        curves, intervals = np.stack(channels, axis=1), _intervals(beats)[chosen]
        if not every:
            usual = pd.DataFrame(intervals).median().to_numpy()[None]
            return BeatCurves(curves, np.full(1, np.nan), usual, np.full(1, None), quality)
        times = beats.times[chosen]
        whole = np.isfinite(curves).all(axis=(1, 2))
        labels = _labels(times, read_beat_types(path) if self.annotations else None)
        return BeatCurves(curves[whole], times[whole], intervals[whole], labels[whole], quality)

    def _cut(self, recording: Recording, times: np.ndarray, progress: Progress) -> np.ndarray:
        """A curve for each time, about its own median level; NaN where a gap or an end cuts it."""
        grid, rate = self.grid, recording.rate
        curves = np.empty((len(times), len(grid)))
        # A peak lies between samples: to a quarter of one, each phase has its own interpolator.
        samples, phases = np.divmod(np.round(4 * times * rate).astype(int), 4)
        for phase in range(4):
            matrix = interpolator(rate, grid[0] + phase / 4 / rate, STEP, len(grid))
            rows = np.flatnonzero(phases == phase)
            for batch in np.array_split(rows, 1 + len(rows) * len(matrix) // 2**22):
                progress(0.9)
                curves[batch] = windows(recording.signal, samples[batch], len(matrix) // 2) @ matrix
        curves[(times + grid[0] < 0) | (times + grid[-1] > recording.duration)] = np.nan
        return curves - np.median(curves, axis=1, keepdims=True)


def _spread(count: int, most: int) -> np.ndarray:
    most = min(most, count)
    return ((np.arange(most) + 0.5) * count / most).astype(int)


def _median(curves: np.ndarray) -> np.ndarray:
    whole = curves[np.isfinite(curves).all(axis=1)]
    if not len(whole):
        raise ValueError("No beat is recorded whole.")
    return np.median(whole, axis=0, keepdims=True)


def _intervals(beats: Beats) -> np.ndarray:
    between = np.pad(beats.intervals, 1, constant_values=np.nan)
    usual = pd.Series(between).rolling(41, min_periods=1, center=True).median().to_numpy()[1:]
    return np.column_stack([between[:-1], between[1:], between[:-1] / usual, between[1:] / usual])


def _labels(times: np.ndarray, annotated: tuple[np.ndarray, np.ndarray] | None) -> np.ndarray:
    if annotated is None or not len(annotated[0]):
        return np.full(len(times), None)
    marks, types = annotated
    nearest = ((marks[1:] + marks[:-1]) / 2).searchsorted(times)
    names = np.array([*BEAT_TYPES, None])
    return names[np.where(abs(marks[nearest] - times) <= MATCH, types[nearest], -1)]
