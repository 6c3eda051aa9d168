"""The median beat and the measurements of an ECG, from all its leads together."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike

import numpy as np

from ..files.recordings.reader import Recording, open_ecg
from ..inputs import Progress, no_progress, part_of
from ..signals.band import RATE
from ..signals.beats import Beats, stretches_of
from ..signals.boundaries import Boundaries
from ..signals.corrections import Corrections
from ..signals.dominant import AFTER, BEFORE
from ..signals.strips import analyze_strip, beats_between, choose_strips, combined
from .coding import UNUSABLE, judge
from .leads import (
    check_leads,
    found_beats,
    lead_names,
    signals_in_memory,
    usable_beats,
    usual_leads,
    with_lost_leads,
)
from .measurements import WHOLE_ECG, measure_ecg, measurement_units

STEP = 0.008  # seconds between a beat's points: over twice a cycle of the fastest wave left in it
THINNING = round(STEP * RATE)
WIDEST = (BEFORE / RATE, AFTER / RATE)  # seconds before and after the QRS that are kept
USUAL = (0.36, 0.52)  # and those that hold a long PR and a long QT


@dataclass(frozen=True, eq=False)
class EcgAnalysis:
    """What `analyze_ecg` finds.

    Attributes
    ----------
    median_beat : ndarray
        Leads by points, in mV, with the PR segment at zero. A blank or noisy lead is NaN.
    grid : ndarray
        Each point's seconds from the middle of the QRS. It is the same for all recordings.
    leads : tuple of str
        The rows of `median_beat`.
    widest_beat : ndarray
        The same beat from 0.6 seconds before the QRS to 0.8 after it.
    values : ndarray
        The values of `measurements`, in their order.
    measurements : dict
        The same names for all ECGs with these leads, with NaN for what cannot be measured.
    units : dict
        The unit of each measurement.
    boundaries : Boundaries
        ``p_onset``, ``p_end``, ``qrs_onset``, ``qrs_end``, ``t_peak`` and ``t_end``, in seconds
        on `grid`. They are NaN for a wave that is not there.
    beats : Beats
        All beats of the recording.
    quality : (str, str)
        "good" or "fair", and the reason for the latter.
    age : float
        Years, from the file's header; NaN if it gives none.
    sex : str
        "female", "male" or "".
    """

    widest_beat: np.ndarray
    leads: tuple[str, ...]
    values: np.ndarray
    boundaries: Boundaries
    beats: Beats
    quality: tuple[str, str]
    age: float
    sex: str

    @property
    def grid(self) -> np.ndarray:
        return beat_grid(*USUAL)

    @property
    def median_beat(self) -> np.ndarray:
        return self.beat_between(*USUAL).astype(float)

    @property
    def units(self) -> dict[str, str]:
        return dict(measurement_units(self.leads))

    @property
    def measurements(self) -> dict[str, float]:
        return dict(zip(measurement_units(self.leads), self.values.tolist(), strict=True))

    @property
    def usual_interval(self) -> float:
        """Seconds from beat to beat."""
        return float(self.values[list(WHOLE_ECG).index("RR")]) / 1000

    def beat_between(self, before: float, after: float) -> np.ndarray:
        """The median beat on ``beat_grid(before, after)``, which must lie within `WIDEST`."""
        middle = BEFORE // THINNING
        first, last = middle - round(before / STEP), middle + round(after / STEP)
        return self.widest_beat[:, first : last + 1].copy()


def analyze_ecg(
    path: str | PathLike,
    leads: Sequence[str] | None = None,
    rate: float | None = None,
    progress: Progress = no_progress,
    unit: str | float | None = None,
) -> EcgAnalysis:
    """Find the median beat of an ECG, and measure its waves and its rhythm.

    Parameters
    ----------
    path : str or path
        Any file with a trace that `read_ecg` reads.
    leads : sequence of str, optional
        By default the standard leads that the file has, in their usual order.
    rate, unit : optional
        As in `read_ecg`, for files that do not tell.
    progress : callable, optional
        Called with the share that is done. It may raise, which cancels the work.

    Returns
    -------
    EcgAnalysis

    Raises
    ------
    ValueError
        If the recording is unusable. The message names the cause.
    """
    recording = open_ecg(path, None, rate, part_of(progress, 0, 0.1), unit)
    return analyze_recording(recording, Corrections(), part_of(progress, 0.1, 1), leads)


def analyze_recording(
    recording: Recording,
    corrections: Corrections,
    progress: Progress = no_progress,
    leads: Sequence[str] | None = None,
    found: Beats | None = None,
    first_strips: int | None = None,
) -> EcgAnalysis:
    """`analyze_ecg` for an open recording, and its uncorrected beats if they were `found` before.

    Empty `leads` stand for its own chosen lead. `first_strips` limits the analysis to so many
    ten-second strips from the start.
    """
    leads = lead_names(recording, usual_leads(recording.ecg_leads) if leads is None else leads)
    whole = signals_in_memory(recording, leads)
    if found is None:
        found = found_beats(recording, whole, part_of(progress, 0, 0.8))
    beats = usable_beats(recording, corrections, found)
    return _analyze_beats(recording, leads, whole, beats, 0, first_strips, progress)


def analyze_windows(
    recording: Recording,
    corrections: Corrections,
    progress: Progress,
    leads: Sequence[str],
    seconds: float,
) -> dict[tuple[float, float], EcgAnalysis]:
    """The analysis of each usable window of a long recording, by its start and stop."""
    leads = lead_names(recording, leads)
    whole = signals_in_memory(recording, leads)
    found = found_beats(recording, whole, part_of(progress, 0, 0.2))
    beats, analyses = usable_beats(recording, corrections, found), {}
    for start, stop in stretches_of(beats.duration, seconds).tolist():
        progress(0.2 + 0.8 * start / beats.duration)
        own = beats_between(beats, start, stop)
        if judge(own)[0] != UNUSABLE:
            with suppress(ValueError):  # too few beats or leads
                analyses[start, stop] = _analyze_beats(recording, leads, whole, own, start)
    return analyses


def _analyze_beats(
    recording: Recording,
    leads: tuple[str, ...],
    whole: np.ndarray | None,
    beats: Beats,
    offset: float,
    first_strips: int | None = None,
    progress: Progress = no_progress,
) -> EcgAnalysis:
    """`beats` are timed from `offset` seconds in. `whole` has the leads, if they fit in memory."""
    strips, rate = [], recording.rate
    for start, stop in choose_strips(beats, first_strips):
        progress(0.9)
        first, last = round((offset + start) * rate), round((offset + stop) * rate)
        signals = recording.signals(leads, first, last) if whole is None else whole[:, first:last]
        if findings := analyze_strip(signals, rate, beats_between(beats, start, stop)):
            strips.append(findings)
    beat, boundaries, rhythm = combined(strips)
    sound = np.isfinite(beat[:, 0])
    check_leads(recording, leads, sound)
    values = measure_ecg(beat, leads, boundaries, rhythm)
    widest = beat[:, ::THINNING].astype(np.float32)
    quality = with_lost_leads(judge(beats), leads, sound)
    return EcgAnalysis(
        widest, leads, values, boundaries, beats, quality, recording.age, recording.sex
    )


def beat_grid(before: float, after: float) -> np.ndarray:
    return STEP * np.arange(-round(before / STEP), round(after / STEP) + 1)
