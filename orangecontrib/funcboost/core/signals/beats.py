"""Heartbeats of a trace, with the stretches that cannot be trusted left out."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Progress, no_progress
from .measure import Complexes, measure, redraw, uprightness
from .qrs import Bursts, find_bursts
from .quality import credible, live_stretches, measured, runs

RATES = (50, 20_000)  # Hz
INTERVALS = (0.15, 3.0)  # seconds: anything else between two beats is a gap
PIECE, OVERLAP = 600, 16  # seconds: a long trace is searched piece by piece, to spare memory
EDGE = 0.04  # seconds: a complex nearer than this to a gap is cut off


@dataclass(frozen=True)
class Beats:
    times: np.ndarray  # seconds
    amplitudes: np.ndarray  # of the QRS from peak to peak; NaN in a list of intervals
    linked: np.ndarray  # for each beat but the last: nothing is missing between it and the next
    duration: float
    doubtful: np.ndarray = field(default_factory=lambda: np.empty(0))  # rejected complexes' times
    fault: str = ""  # why none of the beats can be trusted

    def __len__(self) -> int:
        return len(self.times)

    @property
    def intervals(self) -> np.ndarray:
        """Seconds from each beat to the next; NaN across a gap."""
        return np.where(self.linked, np.diff(self.times), np.nan)

    @property
    def heart_rate(self) -> float:
        return 60 / np.diff(self.times)[self.linked].mean() if self.linked.any() else np.nan

    @property
    def rejected(self) -> np.ndarray:
        """Start and stop, in seconds, of each stretch that gave no interval."""
        edges = np.concatenate([[0], self.times, [self.duration]])
        lost = np.diff(edges) > (INTERVALS[1] / 2 if len(self) else 0)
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
    return Beats(times, np.full(len(times), np.nan), possible_intervals(intervals), times[-1])


def find_beats(signal: ArrayLike, rate: float, progress: Progress = no_progress) -> Beats:
    """The beats of one lead, in any units and either polarity. Noise and flat lines have none."""
    check_rate(rate)
    trace = np.asarray(signal)
    if trace.ndim != 1 or trace.dtype.kind not in "fiu":
        raise ValueError("The signal must be one lead: a flat list of numbers.")
    progress(0)
    stretches = live_stretches(trace, rate)
    found = [list(_search(trace, rate, start, stop, progress)) for start, stop in stretches]
    votes = sum(
        uprightness(shapes) @ (bursts.contrast > 4) for pieces in found for bursts, shapes in pieces
    )
    parts = [(np.empty(0), np.empty(0), np.empty(0, bool), np.empty(0))]
    for pieces, (start, stop) in zip(found, stretches / rate, strict=True):
        parts_of_stretch = []
        for bursts, shapes in pieces:
            progress(1)
            parts_of_stretch.append(
                measure(shapes if votes >= 0 else -shapes, bursts.samples / rate)
            )
        complexes = Complexes(*map(np.concatenate, zip(*parts_of_stretch, strict=True)))
        bursts = Bursts(*map(np.concatenate, zip(*(b for b, _ in pieces), strict=True)))
        parts.append(_keep_credible(complexes, bursts, start, stop))
    times, amplitudes, follows, doubtful = map(np.concatenate, zip(*parts, strict=True))
    linked = follows[1:] & possible_intervals(np.diff(times))
    return Beats(times, amplitudes, linked, len(trace) / rate, doubtful)


def _search(
    signal: np.ndarray, rate: float, start: int, stop: int, progress: Progress
) -> Iterator[tuple[Bursts, np.ndarray]]:
    """The bursts of each piece of a live stretch, with their shapes."""
    size, overlap = round(PIECE * rate), round(OVERLAP * rate)
    for first in range(start, stop, size):
        progress(first / len(signal))
        offset = max(start, first - overlap)
        piece = signal[offset : min(stop, first + size + overlap)].astype(float)
        known = measured(piece)
        if not known.all():
            piece = np.interp(np.arange(len(piece)), np.flatnonzero(known), piece[known])
        bursts = find_bursts(piece, rate)
        own = slice(*bursts.samples.searchsorted([first - offset, first - offset + size]))
        bursts = Bursts(*(column[own] for column in bursts))
        shapes = redraw(piece, rate, bursts.samples, bursts.drift)
        yield bursts._replace(samples=bursts.samples + offset), shapes


def _keep_credible(
    complexes: Complexes, bursts: Bursts, start: float, stop: float
) -> tuple[np.ndarray, ...]:
    """Each real beat's time, amplitude and whether it follows the last; the others' times."""
    times = complexes.times
    keep = credible(complexes, bursts.contrast) & ~bursts.artefact
    keep &= (times > start + EDGE) & (times < stop - EDGE)
    keep[1:] &= np.diff(times) > 0.1  # one complex, seen from two pieces
    sound = keep.copy()
    for time in times[bursts.artefact]:  # it bends the baseline under its neighbors
        sound[slice(*times.searchsorted([time - 0.55, time + 0.55]))] = False
    follows = np.zeros_like(keep)
    follows[1:] = sound[1:] & sound[:-1]
    return times[keep], complexes.amplitudes[keep], follows[keep], times[~keep]


def possible_intervals(intervals: np.ndarray) -> np.ndarray:
    return (intervals >= INTERVALS[0]) & (intervals <= INTERVALS[1])


def common_length(lengths: ArrayLike) -> float:
    """A length that nearly all recordings reach. A stub or two in a small cohort do not set it."""
    shortest, lower_quartile = np.quantile(np.asarray(lengths), [0.02, 0.25], method="lower")
    return float(max(shortest, lower_quartile / 3))


def stretches_of(whole: float, length: float) -> np.ndarray:
    """Start and stop of the fewest evenly spaced stretches of a length that cover the whole."""
    starts = np.linspace(0, max(0, whole - length), max(1, int(np.ceil(whole / length - 1e-9))))
    return starts[:, None] + np.array([0, length])
