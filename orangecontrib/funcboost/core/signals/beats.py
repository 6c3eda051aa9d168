"""Heartbeats of a trace, with the stretches that cannot be trusted left out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Progress, no_progress
from .arrays import middle, runs
from .measure import Complexes, measure, redraw, uprightness
from .qrs import Bursts, find_bursts
from .quality import (
    RACING,
    bridged,
    credible,
    live_stretches,
    local_unrest,
    motion,
    rapid_intervals,
)

RATES = (50, 20_000)  # Hz
HEART_RATES = (25, 300)  # a minute
INTERVALS = (0.15, 3.0)  # seconds: anything else in a list of intervals is a gap
PAUSE = 6.0  # seconds: the longest interval where a trace shows that no beat was lost
PIECE, OVERLAP = 600, 16  # seconds: a long trace is searched piece by piece, to spare memory
EDGE = 0.04  # seconds: a complex nearer than this to a gap is cut off


@dataclass(frozen=True)
class Beats:
    """The heartbeats of a recording, from `find_beats` or a recording's ``beats()``.

    Parameters
    ----------
    times : ndarray
        Seconds from the start of the recording.
    amplitudes : ndarray
        Of each QRS, from peak to peak. NaN in a list of intervals.
    linked : ndarray of bool
        For each beat but the last: whether nothing is missing between it and the next.
    duration : float
        Of the recording, in seconds.
    doubtful : ndarray
        The times of the complexes that were rejected.
    fault : str
        Why none of the beats can be trusted, if that is so.
    """

    times: np.ndarray
    amplitudes: np.ndarray
    linked: np.ndarray
    duration: float
    doubtful: np.ndarray = field(default_factory=lambda: np.empty(0))
    fault: str = ""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def intervals(self) -> np.ndarray:
        """Seconds from each beat to the next; NaN across a gap."""
        return np.where(self.linked, np.diff(self.times), np.nan)

    @cached_property
    def heart_rate(self) -> float:
        return 60 / np.diff(self.times)[self.linked].mean() if self.linked.any() else np.nan

    @property
    def rejected(self) -> np.ndarray:
        """Start and stop, in seconds, of each stretch that gave no interval."""
        edges = np.concatenate([[0], self.times, [self.duration]])
        # A slow heart leaves up to an interval before its first beat and after its last.
        lost = np.diff(edges) > (np.fmax(1.5, 1.25 * 60 / self.heart_rate) if len(self) else 0)
        lost[1:-1] = ~self.linked
        return edges[runs(lost)]

    @property
    def usable_share(self) -> float:
        return 1 - np.diff(self.rejected).sum() / self.duration if len(self) else 0.0


def check_rate(rate: float) -> None:
    if not RATES[0] <= rate <= RATES[1]:
        raise ValueError(
            f"The sampling rate must be from {RATES[0]} to {RATES[1]} Hz, not {rate:g}."
        )


def beats_from_intervals(intervals: np.ndarray) -> Beats:
    """The beats of an RR list, in seconds. Missing and impossible intervals are gaps."""
    times = np.concatenate([[0], np.nan_to_num(intervals).clip(0, 1e6).cumsum()])
    linked = possible_intervals(intervals, traced=False)
    fault = rate_fault(intervals[intervals > 0])
    return Beats(times, np.full(len(times), np.nan), linked, times[-1], fault=fault)


def find_beats(signal: ArrayLike, rate: float, progress: Progress = no_progress) -> Beats:
    """Find the heartbeats of an ECG, from 25 to 300 a minute. Noise and flat lines have none.

    Parameters
    ----------
    signal : array-like
        One lead, or simultaneous leads by samples, in any unit and either polarity. NaN is a gap.
        With several leads, each beat is measured in the clearest one.
    rate : float
        Samples a second.
    progress : callable, optional
        Called with the share of the work that is done. It may raise to cancel.

    Returns
    -------
    Beats
    """
    check_rate(rate)
    leads = np.atleast_2d(signal)
    if leads.ndim != 2 or leads.dtype.kind not in "fiu" or len(leads) > max(1, leads.shape[1]):
        raise ValueError("The signal must be numbers: one lead, or leads by samples.")
    progress(0)
    duration, stretches = leads.shape[1] / rate, live_stretches(leads, rate)
    found = [list(_search(leads, rate, start, stop, progress)) for start, stop in stretches]
    votes = np.zeros(len(leads))  # for each lead's complexes pointing up
    for bursts, shapes, lead in chain(*found):
        votes[lead] += uprightness(shapes) @ np.where(bursts.contrast > 4, 1, 1e-6)
    parts: list[tuple[np.ndarray, ...]] = [
        (np.empty(0), np.empty(0), np.empty(0, bool), np.empty(0))
    ]
    for pieces, (start, stop) in zip(found, stretches / rate, strict=True):
        parts_of_stretch = []
        for bursts, shapes, lead in pieces:
            progress(1)
            upright = shapes if votes[lead] >= 0 else -shapes
            parts_of_stretch.append(measure(upright, bursts.samples / rate))
        complexes = Complexes(*map(np.concatenate, zip(*parts_of_stretch, strict=True)))
        bursts = Bursts(*map(np.concatenate, zip(*(piece[0] for piece in pieces), strict=True)))
        parts.append(_keep_credible(complexes, bursts, start, stop))
    times, amplitudes, follows, doubtful = map(np.concatenate, zip(*parts, strict=True))
    intervals = np.diff(times)
    linked = follows[1:] & possible_intervals(intervals, traced=True)
    fault = rate_fault(intervals[follows[1:]])
    mostly_calm = intervals[linked & (intervals > RACING)].sum() > 0.6 * duration
    if len(stretches) and not mostly_calm:
        # A heart that is too fast shows as noise, or as every second or third of its beats.
        longest = np.diff(stretches).argmax()
        trace = leads[found[longest][0][2], slice(*stretches[longest])]
        if too_fast := rate_fault(rapid_intervals(trace, rate)):
            return Beats(times[:0], amplitudes[:0], linked[:0], duration, fault=too_fast)
    return Beats(times, amplitudes, linked, duration, doubtful, fault)


def rate_fault(intervals: np.ndarray) -> str:
    """Names the limit if the usual interval is beyond `HEART_RATES`, else ""."""
    slowest, fastest = HEART_RATES
    per_minute = 60 / middle(intervals) if len(intervals) > 1 else slowest
    if 0.95 * slowest <= per_minute <= 1.05 * fastest:
        return ""
    return (
        f"The heart rate is about {per_minute:.0f} a minute, and the limit is {slowest} to "
        f"{fastest}. If that is not this heart's rate, check the sampling rate or the unit."
    )


def _search(
    leads: np.ndarray, rate: float, start: int, stop: int, progress: Progress
) -> Iterator[tuple[Bursts, np.ndarray, int]]:
    """The bursts of each piece of a live stretch, their shapes, and the lead that those are of."""
    size, overlap = round(PIECE * rate), round(OVERLAP * rate)
    for first in range(start, stop, size):
        progress(first / leads.shape[1])
        offset = max(start, first - overlap)
        piece = bridged(leads[:, offset : min(stop, first + size + overlap)])
        bursts, lead = find_bursts(piece, rate)
        own = slice(*bursts.samples.searchsorted([first - offset, first - offset + size]))
        bursts = Bursts(*(column[own] for column in bursts))
        shapes = redraw(piece[lead], rate, bursts.samples, bursts.drift)
        yield bursts._replace(samples=bursts.samples + offset), shapes, lead


def _keep_credible(
    complexes: Complexes, bursts: Bursts, start: float, stop: float
) -> tuple[np.ndarray, ...]:
    """Each real beat's time, amplitude and whether it follows the last; the others' times."""
    times = complexes.times
    unrest = local_unrest(complexes, bursts)
    artefact = bursts.artefact | motion(complexes, unrest)
    keep = credible(complexes, bursts, unrest) & ~artefact
    keep &= (times > start + EDGE) & (times < stop - EDGE)
    keep[1:] &= np.diff(times) > 0.1  # one complex, seen from two pieces
    sound = keep.copy()
    for time in times[artefact]:  # it bends the baseline under its neighbors
        sound[slice(*times.searchsorted([time - 0.55, time + 0.55]))] = False
    follows = np.zeros_like(keep)
    follows[1:] = sound[1:] & sound[:-1]
    return times[keep], complexes.amplitudes[keep], follows[keep], times[~keep]


def possible_intervals(intervals: np.ndarray, traced: bool) -> np.ndarray:
    return (intervals >= INTERVALS[0]) & (intervals <= (PAUSE if traced else INTERVALS[1]))


def common_length(lengths: ArrayLike) -> float:
    """A length that nearly all recordings reach. A stub or two in a small cohort do not set it."""
    shortest, lower_quartile = np.quantile(np.asarray(lengths), [0.02, 0.25], method="lower")
    return float(max(shortest, lower_quartile / 3))


def stretches_of(whole: float, length: float) -> np.ndarray:
    """Start and stop of the fewest evenly spaced stretches of a length that cover the whole."""
    starts = np.linspace(0, max(0, whole - length), max(1, int(np.ceil(whole / length - 1e-9))))
    return starts[:, None] + np.array([0, length])
