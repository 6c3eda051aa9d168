"""Beats as curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...saved import State, Stored
from ..files.recordings.reader import Recording, open_ecg, read_beat_types
from ..files.recordings.wfdb_records import BEAT_TYPES
from ..inputs import Progress, no_progress, part_of
from ..parameters import check_parameters, parameter
from ..signals.beats import Beats
from ..signals.corrections import Corrections
from ..signals.measure import complexes_near, interpolator, windows
from ..signals.strips import spread
from .analysis import (
    STEP,
    USUAL,
    WIDEST,
    EcgAnalysis,
    analyze_recording,
    beat_grid,
)
from .coding import judge
from .leads import (
    check_leads,
    found_beats,
    lead_names,
    signals_in_memory,
    usable_beats,
    with_lost_leads,
)

ONE_BEAT = (0.25, 0.45)  # seconds before and after the peak: little of the neighbors is in them
MATCH = 0.15  # seconds within which an annotation labels a beat
MEDIAN_OF = 500  # beats at most, spread over the recording
INTERVAL_NAMES = ("interval before", "interval after", "before / usual", "after / usual")


class BeatCurves(NamedTuple):
    curves: np.ndarray  # beats by leads by points, mV; NaN for a lost lead
    times: np.ndarray
    intervals: np.ndarray  # beats by `INTERVAL_NAMES`; NaN at a gap
    labels: np.ndarray  # a key of `BEAT_TYPES`, or None where no annotation gives one
    quality: tuple[str, str]  # the recording's verdict, and the reason


@dataclass(frozen=True)
class BeatCutter(Stored):
    """Cuts a recording into beats, as curves on one grid.

    Parameters
    ----------
    rows : {"median", "every"}
        One median beat, or every beat.
    before, after : float, optional
        Seconds before and after the QRS. By default they are 0.36 and 0.52 for the median beat
        of `analyze_ecg`, and otherwise 0.25 and 0.45.
    limit : int
        The most beats to keep, spread evenly over the recording; 0 keeps them all.
    minus_median : bool
        Subtract the recording's median beat from each of its beats.
    annotations : bool
        Label the beats from the record's .atr file, if it has one.
    interval_features : bool
        In Orange, send the intervals around each beat as features.
    together : bool
        Find the beats in all the leads, and take the median as `analyze_ecg` does. Otherwise
        they are found in the first lead, and the median is of all kinds of beat.
    """

    VERSION = 2

    rows: str = parameter(
        "median", "Rows", choices={"median": "A recording's median beat", "every": "Every beat"}
    )
    before: float | None = parameter(None, "Seconds before the QRS", low=0.02, high=1.0)
    after: float | None = parameter(None, "Seconds after the QRS", low=0.02, high=1.0)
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
    together: bool = parameter(
        True,
        "Analyze the leads together",
        hint="Otherwise beats are found in the first lead, and the median is of all kinds of beat.",
    )

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return super().upgrade(state, version) | {"together": False}

    @property
    def analyzes(self) -> bool:
        """Whether the curve is the median beat of `analyze_ecg`."""
        return self.together and self.rows == "median"

    @property
    def extent(self) -> tuple[float, float]:
        """Seconds before and after the QRS."""
        before, after = USUAL if self.analyzes else ONE_BEAT
        return self.before or before, self.after or after

    @property
    def grid(self) -> np.ndarray:
        """Seconds from the QRS."""
        return beat_grid(*self.extent)

    def check(self) -> None:
        check_parameters(self)
        if self.analyzes and (np.array(self.extent) > WIDEST).any():
            raise ValueError(
                f"A median beat reaches at most {WIDEST[0]:g} seconds before the QRS and "
                f"{WIDEST[1]:g} after it."
            )

    def read(
        self,
        path: str | PathLike,
        leads: Sequence[str | None] = (None,),
        rate: float | None = None,
        progress: Progress = no_progress,
    ) -> BeatCurves:
        """The beats of a file in `leads`, where None is the lead that `read_ecg` would choose.

        A ValueError says why there are none.
        """
        self.check()
        recording = open_ecg(path, None, rate, part_of(progress, 0, 0.2))
        names = [lead or recording.lead for lead in leads]
        return self.cut(recording, Corrections(), part_of(progress, 0.2, 1), names)

    def cut(
        self,
        recording: Recording,
        corrections: Corrections,
        progress: Progress = no_progress,
        leads: Sequence[str] = (),
    ) -> BeatCurves:
        """The beats of an open recording. Empty `leads` stand for its own chosen lead."""
        if self.analyzes:
            return self.median_of(analyze_recording(recording, corrections, progress, leads))
        leads = lead_names(recording, leads)
        searched = signals_in_memory(recording, leads if self.together else leads[:1])
        found = found_beats(recording, searched, part_of(progress, 0, 0.8))
        beats = usable_beats(recording, corrections, found)
        if searched is not None and len(searched) > 1:
            # The beats were timed in whichever lead was clearest, so they move to the chosen one's.
            peaks = complexes_near(recording.signal, recording.rate, beats.times, beats.times)
            beats = replace(beats, times=peaks.times)
        every = self.rows == "every"
        typical = spread(len(beats), MEDIAN_OF)
        chosen = spread(len(beats), self.limit or len(beats)) if every else typical
        channels = []
        for lead in leads:
            signal = recording.signals([lead])[0]
            curves = self._curves(signal, recording.rate, beats.times[chosen], progress)
            if every and self.minus_median:
                usual = self._curves(signal, recording.rate, beats.times[typical], progress)
                curves -= _median(usual)
            channels.append(curves if every else _median(curves))
        curves, intervals = np.stack(channels, axis=1), _intervals(beats)[chosen]
        recorded = np.isfinite(curves).all(axis=2)  # beats by leads
        sound = 2 * recorded.sum(axis=0) > recorded.sum(axis=0).max()
        check_leads(recording, leads, sound)
        curves[:, ~sound] = np.nan
        quality = with_lost_leads(judge(beats), leads, sound)
        if not every:
            return _one_row(curves, pd.DataFrame(intervals).median().to_numpy(), quality)
        times, whole = beats.times[chosen], recorded[:, sound].all(axis=1)
        labels = _labels(times, read_beat_types(recording.path) if self.annotations else None)
        return BeatCurves(curves[whole], times[whole], intervals[whole], labels[whole], quality)

    def median_of(self, analysis: EcgAnalysis) -> BeatCurves:
        usual = analysis.usual_interval
        beat = analysis.beat_between(*self.extent)
        return _one_row(beat[None], np.array([usual, usual, 1, 1]), analysis.quality)

    def _curves(
        self, signal: np.ndarray, rate: float, times: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """A curve for each time, about its own median level; NaN where a gap or an end cuts it."""
        grid = self.grid
        curves = np.empty((len(times), len(grid)))
        # A peak lies between samples: to a quarter of one, each phase has its own interpolator.
        samples, phases = np.divmod(np.round(4 * times * rate).astype(int), 4)
        for phase in range(4):
            matrix = interpolator(rate, grid[0] + phase / 4 / rate, STEP, len(grid))
            rows = np.flatnonzero(phases == phase)
            for batch in np.array_split(rows, 1 + len(rows) * len(matrix) // 2**22):
                progress(0.9)
                curves[batch] = windows(signal, samples[batch], len(matrix) // 2) @ matrix
        curves[(times + grid[0] < 0) | (times + grid[-1] > len(signal) / rate)] = np.nan
        return curves - np.median(curves, axis=1, keepdims=True)


def _one_row(curves: np.ndarray, intervals: np.ndarray, quality: tuple[str, str]) -> BeatCurves:
    return BeatCurves(curves, np.full(1, np.nan), intervals[None], np.full(1, None), quality)


def _median(curves: np.ndarray) -> np.ndarray:
    """Of the beats that are recorded whole; NaN if none is."""
    whole = np.isfinite(curves).all(axis=1)
    return np.median(curves[whole] if whole.any() else curves, axis=0, keepdims=True)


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
