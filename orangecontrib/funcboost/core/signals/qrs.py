"""Where a trace has bursts of QRS energy. Every threshold is relative, so units play no part."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from .arrays import middle, running_median, spacing, squares

WORKING_RATE = 100  # Hz at the least: enough for the band below, and quick
BAND = (8.0, 22.0)  # Hz: above most of P and T, below mains hum and most muscle noise
BLOCK = 2.0  # seconds: holds a beat down to 30 a minute
REFRACTORY = 0.2  # seconds
T_WAVE = 0.38  # seconds after a beat in which a weaker burst is its T wave
P_WAVE = 0.3
FAINT, BLUNT, SURE, ARTEFACT = 0.12, 0.2, 0.33, 8.0  # heights, as shares of the usual beat nearby
CLEAR, SHARP = 8.0, 0.85  # a small beat's contrast, and its sharpness as a share of the usual


class Bursts(NamedTuple):
    samples: np.ndarray
    contrast: np.ndarray  # height over the energy between beats
    swing: np.ndarray  # from peak to peak in the QRS band
    drift: np.ndarray  # slope of the baseline, per second
    artefact: np.ndarray  # too tall to be a beat
    unrest: np.ndarray  # how much the trace around it differs from that around its neighbors


def find_bursts(signals: np.ndarray, rate: float) -> tuple[Bursts, int]:
    """The likely beats of finite leads by samples, and the lead that shows them best."""
    factor = max(1, int(rate // WORKING_RATE))
    slow_rate, count = rate / factor, signals.shape[1] // factor
    slow = signals[:, : count * factor].reshape(-1, count, factor) @ np.full(factor, 1 / factor)
    bands = _filtered(slow, _band_pass(slow_rate), slow[:, :1], slow[:, -1:])
    width = 2 * round(0.05 * slow_rate) + 1
    size = min(round(BLOCK * slow_rate), count)
    energy, lead = _joint_energy(_filtered(bands**2, _bell(width), 0, 0), size)
    band = bands[lead]

    blocks = energy[: count // size * size].reshape(-1, size)
    tops, thinned = np.sqrt(blocks.max(axis=1)), np.sort(blocks[:, ::4], axis=1)
    floors = np.sqrt(thinned[:, thinned.shape[1] // 3])
    peaks = _peaks(energy, round(REFRACTORY * slow_rate))
    if (tops < 6 * floors).any():  # near 300 a minute there is no quiet, and beats hide each other
        closer = _peaks(energy, round(0.9 * REFRACTORY * slow_rate))
        racing = running_median(spacing(closer), 15) < 1.1 * REFRACTORY * slow_rate
        peaks = np.union1d(peaks, closer[racing])
    height, block = np.sqrt(energy[peaks]), np.minimum(peaks // size, len(blocks) - 1)
    # The longer view keeps the noise within pauses from passing for the usual beat.
    usual = np.maximum(running_median(tops, 7), 0.3 * running_median(tops, 31))[block]
    floor = floors[block]

    strength = height / np.maximum(usual, 1e-6 * height)
    near = band.take(peaks[:, None] + np.arange(-width // 2, width // 2 + 1), mode="clip")
    sharpness = np.sqrt(squares(near[:, 1:] - near[:, :-1]) / (squares(near) + 1e-300))
    candidate = ~_tall_t_waves(peaks / slow_rate, strength, sharpness)
    contrast = height / np.maximum(floor, 1e-3 * height)
    strong = strength > SURE
    sharp = sharpness > SHARP * (middle(sharpness[strong]) if strong.any() else np.inf)
    # A faint burst may be a normal beat that tall extra ones dwarf, or if blunt, a lone P wave.
    possible = candidate & (strength > np.where(sharp, FAINT, BLUNT))
    sure = candidate & (strong | (possible & sharp & (contrast > CLEAR)))
    chosen = _choose(peaks / slow_rate, strength * candidate, sure, possible)
    peaks = peaks[chosen]
    bursts = Bursts(
        peaks * factor + factor // 2,
        contrast[chosen],
        np.ptp(near[chosen], axis=1),
        _drift(slow[lead], peaks, slow_rate),
        strength[chosen] > ARTEFACT,
        _unrest(slow[lead], peaks, slow_rate),
    )
    return bursts, lead


def _filtered(leads: np.ndarray, taps: np.ndarray, before: Any, after: Any) -> np.ndarray:
    """Each lead through a symmetric filter, with the given values past its ends."""
    half = len(taps) // 2
    padded = np.empty((len(leads), leads.shape[1] + 2 * half))
    padded[:, :half], padded[:, half:-half], padded[:, -half:] = before, leads, after
    return np.array([np.correlate(lead, taps) for lead in padded])


def _peaks(energy: np.ndarray, apart: int) -> np.ndarray:
    """The samples that are the first of the highest within less than `apart` of them."""
    padded = np.concatenate([np.zeros(apart), energy, np.zeros(apart)])
    rising = padded[apart : len(energy) + apart + 1] > padded[apart - 1 : len(energy) + apart]
    tips = (rising[:-1] & ~rising[1:]).nonzero()[0]
    return tips[padded[tips[:, None] + np.arange(1, 2 * apart)].argmax(axis=1) == apart - 1]


def _joint_energy(energies: np.ndarray, block: int) -> tuple[np.ndarray, int]:
    """The energy of all leads together, and the clearest lead."""
    if len(energies) == 1:
        return energies[0], 0
    envelopes = np.sqrt(energies)
    blocks = envelopes[:, : envelopes.shape[1] // block * block].reshape(len(energies), -1, block)
    usual = middle(blocks.max(axis=2))
    envelopes /= usual[:, None] + 1e-300
    # Leads that are quiet between beats count most, and no lead's artefact passes for a beat.
    weights = (usual > 1e-6 * usual.max()) / (0.1 + middle(envelopes[:, ::8])) ** 2
    return (weights @ np.tanh(envelopes / 2)) ** 2, int(weights.argmax())


def low_pass(lags: np.ndarray, cutoff: float, reach: float) -> np.ndarray:
    """A windowed sinc with unit gain down each column of `lags` (seconds)."""
    taps = np.sinc(2 * cutoff * lags) * np.cos(np.pi / 2 * np.clip(lags / reach, -1, 1)) ** 2
    return taps / taps.sum(axis=0)


@lru_cache
def _bell(width: int) -> np.ndarray:
    return np.hanning(width + 4)[1:-1]


@lru_cache
def _band_pass(rate: float) -> np.ndarray:
    reach = 0.11
    lags = np.arange(-int(reach * rate), int(reach * rate) + 1) / rate
    return low_pass(lags, BAND[1], reach) - low_pass(lags, BAND[0], reach)


def _tall_t_waves(times: np.ndarray, strength: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    """Blunt bursts that closely follow sharp ones, where nearly all do: an extra beat would not."""
    strong = np.flatnonzero(strength > SURE)
    blunter = sharpness[strong[1:]] < 0.87 * sharpness[strong[:-1]]
    trailing = blunter & (np.diff(times[strong]) < T_WAVE)
    is_t = np.zeros(len(times), bool)
    if trailing.any():
        is_t[strong[1:]] = trailing & (uniform_filter1d(trailing * 1.0, 20) > 0.3)
    return is_t


def _choose(
    times: np.ndarray, strength: np.ndarray, sure: np.ndarray, possible: np.ndarray
) -> np.ndarray:
    """Which bursts are beats: the sure ones, and the best possible one in each long interval."""
    step = np.diff(times)
    shadowed = np.zeros(len(times), bool)
    capped = np.minimum(strength, 1.5)  # a tall extra beat must not hide the next normal one
    shadowed[1:] = (step < T_WAVE) & (strength[1:] < 0.5 * capped[:-1])
    shadowed[:-1] |= (step < P_WAVE) & (strength[:-1] < 0.5 * capped[1:])
    chosen = sure & ~shadowed
    beats = times[chosen]
    if len(beats) < 3:
        return chosen
    intervals = np.diff(beats)
    usual = running_median(intervals, 9)

    missed = _fillers(times, strength, ~chosen & ~shadowed & possible, beats, usual)

    # A weak burst that splits an ordinary interval in two is noise.
    inner = np.flatnonzero(chosen)
    weak = strength[inner[1:-1]] < 0.6 * np.minimum(capped[inner[:-2]], capped[inner[2:]])
    chosen[inner[1:-1][weak & (beats[2:] - beats[:-2] < 1.25 * usual[1:])]] = False
    chosen[missed] = True
    return chosen


def _fillers(
    times: np.ndarray, strength: np.ndarray, spare: np.ndarray, beats: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """The strongest spare burst well within each interval that is far longer than usual."""
    faint, intervals = spare.nonzero()[0], beats[1:] - beats[:-1]
    if not len(faint) or not (intervals > 1.5 * usual).any():
        return faint[:0]
    slot = np.clip(np.searchsorted(beats, times[faint]) - 1, 0, len(intervals) - 1)
    room = np.minimum(times[faint] - beats[slot], beats[slot + 1] - times[faint])
    fits = (intervals[slot] > 1.5 * usual[slot]) & (room > 0.55 * usual[slot])
    faint, slot = faint[fits], slot[fits]
    order = np.lexsort((-strength[faint], slot))
    return faint[order[np.diff(slot[order], prepend=-1) > 0]]


def _drift(slow: np.ndarray, peaks: np.ndarray, rate: float) -> np.ndarray:
    """The mean of the half second after each peak minus that before it, per second."""
    half = round(0.25 * rate)
    mean = uniform_filter1d(slow, 2 * half + 1, mode="mirror")
    return (mean.take(peaks + half, mode="clip") - mean.take(peaks - half, mode="clip")) * 2


def _unrest(slow: np.ndarray, peaks: np.ndarray, rate: float) -> np.ndarray:
    """The usual difference in slope from the most similar neighbor's surroundings, per 40 ms."""
    offsets = np.round(np.arange(-0.4, 0.41, 0.04) * rate).astype(int)
    smooth = uniform_filter1d(slow, round(0.04 * rate))
    slopes = np.diff(smooth.take(peaks[:, None] + offsets, mode="clip"))
    least = np.full(len(peaks), np.inf)
    for lag in (1, 2, 3):
        differences = middle(abs(slopes[lag:] - slopes[:-lag]))
        np.minimum(least[lag:], differences, out=least[lag:])
        np.minimum(least[:-lag], differences, out=least[:-lag])
    return least
