"""A recording of any length, measured in strips of ten seconds."""

from typing import NamedTuple

import numpy as np

from . import regularity
from .band import filtered_strip
from .beats import Beats, common_length, stretches_of
from .boundaries import Boundaries, find_boundaries, levelled
from .dominant import dominant_beat

STRIP = 10.0  # seconds
MOST_STRIPS = 12
FEWEST_BEATS = 3


class StripFindings(NamedTuple):
    beat: np.ndarray  # the levelled median beat; NaN for a lost lead
    boundaries: Boundaries
    rhythm: dict[str, float]


def common_strips(durations: np.ndarray) -> int | None:
    """The `first_strips` to measure in a cohort's recordings; None if they are equally long.

    A mean of many strips varies less than one strip does, so a learner could read lengths.
    """
    known = durations[np.isfinite(durations)]
    if not len(known) or known.max() < 1.1 * known.min():
        return None
    return int(np.clip(common_length(known) // STRIP, 1, MOST_STRIPS))


def common_window(durations: np.ndarray) -> float:
    """The seconds that a row of this cohort stands for; 0 if its strips are only a sample."""
    known = durations[np.isfinite(durations)]
    strips = common_strips(known) or (max(1, round(known.max() / STRIP)) if len(known) else 0)
    return STRIP * strips if strips <= MOST_STRIPS else 0.0


def beats_between(beats: Beats, start: float, stop: float) -> Beats:
    """The beats of a stretch, timed from its start."""
    first, last = beats.times.searchsorted([start, stop])
    linked = beats.linked[first : max(first, last - 1)]
    return Beats(
        beats.times[first:last] - start, beats.amplitudes[first:last], linked, stop - start
    )


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` of the indices below `count`, evenly spaced."""
    most = min(most, count)
    return ((np.arange(most) + 0.5) * count / most).astype(int)


def choose_strips(beats: Beats, first: int | None) -> np.ndarray:
    """Start and stop, in seconds, of the `first` strips with beats, or of some from all over."""
    spans = stretches_of(beats.duration, min(STRIP, beats.duration))
    links = [beats_between(beats, start, stop).linked.sum() for start, stop in spans]
    usable = spans[np.array(links) >= FEWEST_BEATS - 1]
    if not len(usable):
        raise ValueError(f"It has fewer than {FEWEST_BEATS} clean beats in {STRIP:g} seconds.")
    return usable[:first] if first else usable[spread(len(usable), MOST_STRIPS)]


def analyze_strip(signals: np.ndarray, rate: float, beats: Beats) -> StripFindings | None:
    """The findings in leads by samples that have these beats. None if all leads are lost."""
    strip, linked = filtered_strip(signals, rate), beats.linked
    dominant = dominant_beat(strip, beats.times)
    if not dominant.median.any():
        return None
    rhythm = regularity.timing(dominant, linked) | regularity.extra_beats(dominant, linked)
    boundaries = find_boundaries(dominant.median, rhythm["RR"] / 1000)
    rhythm |= regularity.p_wave_constancy(dominant, boundaries)
    rhythm |= regularity.atrial_waves(strip, dominant, boundaries)
    if not regularity.has_p_wave(rhythm):
        boundaries = boundaries._replace(p_onset=np.nan, p_end=np.nan)
    beat = levelled(dominant.median, boundaries.qrs_onset)
    beat[~dominant.sound] = np.nan
    return StripFindings(beat, boundaries, rhythm)


def combined(found: list[StripFindings]) -> StripFindings:
    """The median of the strips' beats and boundaries, and the mean of their rhythms."""
    if not found:
        raise ValueError("Its beats are too unlike one another to have a median.")
    if len(found) == 1:
        return found[0]
    beats, boundaries, rhythms = zip(*found, strict=True)
    names = sorted(set().union(*rhythms))
    table = np.array([[rhythm.get(name, np.nan) for name in names] for rhythm in rhythms])
    means = np.ma.masked_invalid(table).mean(axis=0).filled(np.nan)
    return StripFindings(
        _median_of_most(np.array(beats)),
        Boundaries(*_median_of_most(np.array(boundaries))),
        dict(zip(names, means, strict=True)),
    )


def _median_of_most(values: np.ndarray) -> np.ndarray:
    """The median down the first axis, or NaN where most values are."""
    ordered, known = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, at, 0) for at in ((known - 1) // 2, known // 2))
    return np.where(2 * known >= len(values), (lower + upper) / 2, np.nan)[0]
