"""The median beat and the measurements of an ECG, from all its leads together."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple

import numpy as np

from ..files.recordings.reader import Recording, open_ecg
from ..inputs import Progress, no_progress, part_of
from ..signals import regularity
from ..signals.beats import Beats, common_length, stretches_of
from ..signals.boundaries import Boundaries, find_boundaries, levelled
from ..signals.corrections import Corrections
from ..signals.dominant import AFTER, BEFORE, dominant_beat
from ..signals.strip import RATE, filtered_strip
from .coding import judge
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
STRIP = 10.0  # seconds: a longer recording is measured in such strips
MOST_STRIPS = 12
FEWEST_BEATS = 3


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


class _StripFindings(NamedTuple):
    beat: np.ndarray
    boundaries: Boundaries
    rhythm: dict[str, float]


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
    beats, strips = usable_beats(recording, corrections, found), []
    for start, stop, inside in _strips(beats, first_strips):
        progress(0.9)
        first, last = round(start * recording.rate), round(stop * recording.rate)
        signals = recording.signals(leads, first, last) if whole is None else whole[:, first:last]
        times, linked = (
            beats.times[inside] - start,
            beats.linked[inside][: inside.stop - inside.start - 1],
        )
        strips.append(_analyze_strip(signals, recording.rate, times, linked))
    beat, boundaries, rhythm = _combined(strips)
    sound = np.isfinite(beat[:, 0])
    check_leads(recording, leads, sound)
    values = measure_ecg(beat, leads, boundaries, rhythm)
    widest = beat[:, ::THINNING].astype(np.float32)
    quality = with_lost_leads(judge(beats), leads, sound)
    return EcgAnalysis(
        widest, leads, values, boundaries, beats, quality, recording.age, recording.sex
    )


def common_strips(durations: np.ndarray) -> int | None:
    """The `first_strips` to measure in a cohort's recordings; None if they are equally long.

    A mean of many strips varies less than one strip does, so a learner could read lengths.
    """
    known = durations[np.isfinite(durations)]
    if not len(known) or known.max() < 1.1 * known.min():
        return None
    return int(np.clip(common_length(known) // STRIP, 1, MOST_STRIPS))


def beat_grid(before: float, after: float) -> np.ndarray:
    return STEP * np.arange(-round(before / STEP), round(after / STEP) + 1)


def _strips(beats: Beats, first: int | None) -> list[tuple[float, float, slice]]:
    """The start, the stop and the beats of the `first` strips, or of some from all over."""
    spans = stretches_of(beats.duration, min(STRIP, beats.duration))
    firsts, lasts = beats.times.searchsorted(spans).T
    links = np.concatenate([[0], beats.linked.cumsum(), [beats.linked.sum()]])
    counts = links[np.maximum(lasts - 1, firsts)] - links[firsts]
    usable = np.flatnonzero(counts >= FEWEST_BEATS - 1)
    if not len(usable):
        raise ValueError(f"It has fewer than {FEWEST_BEATS} clean beats in {STRIP:g} seconds.")
    chosen = usable[:first] if first else usable[spread(len(usable), MOST_STRIPS)]
    return [(spans[at, 0], spans[at, 1], slice(firsts[at], lasts[at])) for at in chosen]


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` of the indices below `count`, evenly spaced."""
    most = min(most, count)
    return ((np.arange(most) + 0.5) * count / most).astype(int)


def _analyze_strip(
    signals: np.ndarray, rate: float, times: np.ndarray, linked: np.ndarray
) -> _StripFindings:
    strip = filtered_strip(signals, rate)
    dominant = dominant_beat(strip, times)
    rhythm = regularity.timing(dominant, linked)
    boundaries = find_boundaries(dominant.median, rhythm["RR"] / 1000)
    if dominant.sound.any():
        rhythm |= regularity.extra_beats(dominant, linked)
        rhythm |= regularity.p_wave_constancy(dominant, boundaries)
        rhythm |= regularity.atrial_waves(strip, dominant, boundaries)
    if not regularity.has_p_wave(rhythm):
        boundaries = boundaries._replace(p_onset=np.nan, p_end=np.nan)
    beat = levelled(dominant.median, boundaries.qrs_onset)
    beat[~dominant.sound] = np.nan
    return _StripFindings(beat, boundaries, rhythm)


def _combined(found: list[_StripFindings]) -> _StripFindings:
    """The median of the strips' beats and boundaries, and the mean of their rhythms."""
    if len(found) == 1:
        return found[0]
    beats, boundaries, rhythms = zip(*found, strict=True)
    names = sorted(set().union(*rhythms))
    table = np.array([[rhythm.get(name, np.nan) for name in names] for rhythm in rhythms])
    means = np.ma.masked_invalid(table).mean(axis=0).filled(np.nan)
    return _StripFindings(
        _median_of_most(np.array(beats)),
        Boundaries(*_median_of_most(np.array(boundaries))),
        dict(zip(names, means, strict=True)),
    )


def _median_of_most(values: np.ndarray) -> np.ndarray:
    """The median down the first axis, or NaN where most values are."""
    ordered, known = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, at, 0) for at in ((known - 1) // 2, known // 2))
    return np.where(2 * known >= len(values), (lower + upper) / 2, np.nan)[0]
