"""Where the waves of a median beat begin and end, over all its leads."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .band import RATE, samples
from .dominant import BEFORE, QRS

QRS_ONSET, QRS_END = 0.04, 0.025  # the slope at which the QRS fades, as a share of its steepest
T_END, P_EDGE = 0.17, 0.28  # likewise for the last limb of T, and for the limbs of P
P_HALF = samples(0.06)  # half of a P wave
AFTER_T, LONG_PR = samples(0.08), samples(0.28)
QUIET = samples(0.008)  # a slope must stay low for so long to end the QRS
LEVEL = slice(-samples(0.02), -samples(0.004))  # from the QRS's onset: the isoelectric level


class Boundaries(NamedTuple):
    """Seconds from the middle of the QRS; NaN for a wave that is not there."""

    p_onset: float
    p_end: float
    qrs_onset: float
    qrs_end: float
    t_peak: float
    t_end: float


def sample_at(seconds: float) -> int:
    """The index of a boundary in a median beat."""
    return BEFORE + samples(seconds)


def levelled(median: np.ndarray, qrs_onset: float) -> np.ndarray:
    """The beat with its PR segment at zero."""
    return median - median[:, : sample_at(qrs_onset)][:, LEVEL].mean(axis=1, keepdims=True)


def find_boundaries(median: np.ndarray, interval: float) -> Boundaries:
    """The boundaries of a median beat whose neighbors usually lie `interval` seconds away."""
    cycle = interval * RATE
    # A small lead's wave may be the first to begin, so the leads are brought near one size.
    sizes = np.ptp(median[:, BEFORE - QRS : BEFORE + QRS], axis=1)
    median = median / (sizes + 0.3 * sizes.mean() + 1e-9)[:, None]
    onset, end = _qrs(median, cycle)
    beat = levelled(median, (onset - BEFORE) / RATE)
    t_peak, t_end = _t_wave(beat, onset, end, cycle)
    last_beat = np.nanmax([end + samples(0.1), t_peak + P_HALF, t_end - samples(0.02)]) - cycle
    earliest = max(onset - samples(0.4), last_beat, 0)
    p_onset, p_end = _p_wave(beat, round(earliest), round(onset))
    # In a lead or two, a very early P cannot be told from the dip or the U wave after the last T.
    if len(beat) < 3 and p_onset < min(t_end - cycle + AFTER_T, onset - LONG_PR):
        p_onset = p_end = np.nan
    return Boundaries(*(np.array([p_onset, p_end, onset, end, t_peak, t_end]) - BEFORE) / RATE)


def vector_speed(waves: np.ndarray, smoothing: float) -> np.ndarray:
    """How fast the heart's vector moves at each sample."""
    slopes = gaussian_filter1d(waves, smoothing * RATE, order=1, mode="nearest", truncate=3)
    return np.sqrt(np.einsum("lt,lt->t", slopes, slopes))


def _fade(speed: np.ndarray, limit: float, quiet: int = 1) -> float:
    """Where `speed` first sinks under `limit` for `quiet` samples; else where it is least."""
    low = np.convolve(speed < limit, np.ones(quiet), "valid") == quiet
    at = int(low.argmax())
    if not low[at]:
        return float(speed.argmin())
    if at == 0:
        return 0.0
    return at - float((limit - speed[at]) / (speed[at - 1] - speed[at]))


def _qrs(median: np.ndarray, cycle: float) -> tuple[float, float]:
    reach = int(min(samples(0.18), cycle / 2))
    first = BEFORE - reach
    speed = vector_speed(median[:, first : BEFORE + reach + 1], 0.007)
    core = speed[max(0, reach - samples(0.07)) : reach + samples(0.07)]
    steep = np.flatnonzero(core > 0.5 * core.max()) + max(0, reach - samples(0.07))
    floor = np.sort(speed)[len(speed) // 5]
    start, stop = steep[0], steep[-1]
    onset = start - _fade(speed[start::-1], floor + QRS_ONSET * core.max(), QUIET)
    end = stop + _fade(speed[stop:], floor + QRS_END * core.max(), QUIET)
    return first + onset, first + end


def _t_wave(beat: np.ndarray, onset: float, end: float, cycle: float) -> tuple[float, float]:
    """The peak and the end of T."""
    first = round(end) + samples(0.03)
    longest = min(0.6 * (cycle / RATE) ** 0.5 * RATE, cycle - samples(0.04))
    last = min(round(onset + longest), beat.shape[1])
    if last - first < samples(0.06):
        return np.nan, np.nan
    wave = beat[:, first:last]
    # Against the chord, so that a shifted ST segment is not taken for the peak.
    bulge = wave - np.linspace(wave[:, 0], wave[:, -1], wave.shape[1], axis=1)
    height = np.einsum("lt,lt->t", bulge, bulge)
    latest = min(len(height) - samples(0.06), int(onset + cycle) - samples(0.24) - first)
    peak = int(height[: max(samples(0.1), latest)].argmax())
    speed = vector_speed(wave, 0.015)
    steepest = peak + int(speed[peak : peak + samples(0.1)].argmax())
    floor = speed[steepest:].min()
    limit = floor + T_END * (speed[steepest] - floor)
    return first + peak, first + steepest + _fade(speed[steepest:], limit)


def _p_wave(beat: np.ndarray, earliest: int, qrs_onset: int) -> tuple[float, float]:
    """The onset and the end of the largest hump after `earliest` and before the QRS."""
    wave = beat[:, : qrs_onset - samples(0.008)]
    latest = wave.shape[1] - samples(0.016)
    if earliest >= latest:
        return np.nan, np.nan
    smooth = gaussian_filter1d(wave, 0.008 * RATE, mode="nearest", truncate=3)
    clock = np.arange(earliest, latest)
    rise, fall = (
        smooth[:, clock] - smooth.take(clock + side, 1, mode="clip") for side in (-P_HALF, P_HALF)
    )
    # A hump stands out on both sides, and the tail of the last T wave does not.
    peak = earliest + int((rise * fall).clip(0).sum(axis=0).argmax())
    speed = vector_speed(wave, 0.01)
    edges = []
    for limb in (speed[peak::-1], speed[peak:]):
        limb = limb[: 2 * P_HALF + 2]
        steepest = int(limb[: samples(0.075)].argmax())
        floor = limb[steepest:].min()
        limit = floor + P_EDGE * (limb[steepest] - floor)
        # A notch in the wave is a brief rest, and does not end it.
        edges.append(steepest + _fade(limb[steepest:], limit, 2 * QUIET))
    return peak - edges[0], peak + edges[1]
