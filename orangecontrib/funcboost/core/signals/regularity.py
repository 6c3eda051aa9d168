"""What sets a strip's beats apart from one another: timing, extra beats and atrial waves."""

import numpy as np
from scipy import fft

from .arrays import middle
from .band import RATE, Strip, samples
from .boundaries import Boundaries, sample_at
from .dominant import BEFORE, QRS, DominantBeat

EARLY = 0.85  # an interval, as a share of the usual one, that makes a beat premature
ATRIAL_BAND = (3.5, 10.0)  # Hz: flutter and fibrillation
P_WINDOW = (samples(0.26), samples(0.02))  # before the QRS's onset


def timing(dominant: DominantBeat, linked: np.ndarray) -> dict[str, float]:
    """The intervals' regularity. `linked` tells which neighbors have no gap between them."""
    every = np.diff(dominant.samples) / RATE
    intervals = every[linked]
    usual = float(middle(intervals))
    relative = intervals / usual
    normal = relative[(dominant.members[1:] & dominant.members[:-1])[linked]]
    changes = abs(np.diff(relative))
    found = {
        "heart rate": 60 / intervals.mean(),
        "RR": 1000 * usual,
        "RR variation": 100 * relative.std(),
        "RR typical deviation": 100 * middle(abs(relative - 1)),
        "RR shortest": 100 * relative.min(),
        "RR longest": 100 * relative.max(),
        "RR range": 1000 * np.ptp(intervals),
    }
    if len(normal) > 1:
        found["NN variation"] = 100 * normal.std()
    if len(changes):
        found["RR typical change"] = 100 * middle(changes)
        found["RR largest change"] = 100 * changes.max()
        found["RR sharpest rise"] = 100 * (relative[1:] / relative[:-1]).max()
        found["RR sharpest fall"] = 100 * (relative[1:] / relative[:-1]).min()
        found["RR abruptness"] = changes.mean() / (relative.std() + 0.005)
    for lag, name in ((2, "bigeminy"), (3, "trigeminy")):
        if len(relative) > lag + 1:
            repeated = middle(abs(relative[lag:] - relative[:-lag]))
            found[f"{name} pattern"] = 100 * (changes.mean() - repeated)
    return found


def extra_beats(dominant: DominantBeat, linked: np.ndarray) -> dict[str, float]:
    """How many beats are early or of another shape, and what the oddest one is like."""
    intervals = np.where(linked, np.diff(dominant.samples), np.nan)
    relative = np.concatenate([[np.nan], intervals / middle(intervals[linked]), [np.nan]])
    before, after = relative[:-1], relative[1:]
    early = (before < EARLY) | (before < 0.75 * after)
    other = ~dominant.members
    waves = dominant.beats[:, :, BEFORE - QRS : BEFORE + 3 * QRS : 2]
    usual = dominant.median[:, BEFORE - QRS : BEFORE + 3 * QRS : 2]
    # The median over the leads, so that an artefact in a few of them does not count.
    unlike = (waves - usual).std(axis=2) / (usual.std(axis=1) + 0.02)
    unlike = middle(unlike[:, dominant.sound])
    oddest, earliest = int(unlike.argmax()), int(np.nanargmin(before))
    sizes, steepness = _size_and_steepness(waves[oddest])
    usual_size, usual_steepness = _size_and_steepness(usual)
    return {
        "beats of another shape": 100 * other.mean(),
        "early beats of another shape": 100 * (early & other).mean(),
        "early beats of the usual shape": 100 * (early & ~other).mean(),
        "QRS likeness": middle(dominant.likeness),
        "QRS least likeness": dominant.likeness.min(),
        "oddest beat's difference": 100 * unlike[oddest],
        "oddest beat's size": 100 * sizes / usual_size,
        "oddest beat's steepness": 100 * steepness / usual_steepness,
        "oddest beat's interval": 100 * before[oddest],
        "oddest beat's pause": 100 * after[oddest],
        "earliest beat's difference": 100 * unlike[earliest],
        "earliest beat's likeness": dominant.likeness[earliest],
        "earliest beat's pause": 100 * after[earliest],
    }


def p_wave_constancy(dominant: DominantBeat, boundaries: Boundaries) -> dict[str, float]:
    """Whether the same wave comes before each beat: near 1 in sinus rhythm, 0 in fibrillation."""
    onset = sample_at(boundaries.qrs_onset)
    interval = middle(np.diff(dominant.samples))
    after_t = np.nan_to_num(boundaries.t_end * RATE + BEFORE - interval)
    first = int(min(max(onset - P_WINDOW[0], after_t), onset - samples(0.12)))
    if np.isfinite(boundaries.p_onset):  # after a long PR, the wave lies before the usual window
        first = min(first, sample_at(boundaries.p_onset))
    first = max(first, 0)
    chosen = dominant.members & (dominant.samples > BEFORE - first)
    if chosen.sum() < 2:
        return {}
    waves = dominant.beats[chosen, :, first : onset - P_WINDOW[1]]
    slopes = waves[:, :, 6::2] - waves[:, :, :-6:2]
    slopes -= slopes.mean(axis=2, keepdims=True)
    scatter = middle((slopes - middle(slopes, axis=0)).std(axis=2), axis=0)
    slopes = (slopes / (scatter + middle(scatter) + 1e-6)[:, None]).reshape(len(slopes), -1)
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-9
    others = slopes.sum(axis=0) - slopes
    likeness = (slopes * others).sum(axis=1) / (np.linalg.norm(others, axis=1) + 1e-9)
    waits = np.diff(dominant.samples, prepend=-np.inf)[chosen]
    return {
        "P constancy": middle(likeness),
        "P least constancy": likeness.min(),
        "earliest beat's P constancy": likeness[waits.argmin()],
        "latest beat's P constancy": likeness[np.nan_to_num(waits, posinf=0).argmax()],
    }


def has_p_wave(rhythm: dict[str, float]) -> bool:
    """In an irregular rhythm a wave must be more constant to count, as it may be fibrillation's."""
    needed = np.interp(rhythm.get("RR typical change", 0), (3, 12), (0.45, 0.7))
    return bool(rhythm.get("P constancy", 0) > needed)


def atrial_waves(strip: Strip, dominant: DominantBeat, boundaries: Boundaries) -> dict[str, float]:
    """The waves that are left when the median beat is taken out of every cycle."""
    onset, end = sample_at(boundaries.qrs_onset), sample_at(boundaries.qrs_end)
    step, length = 5, strip.signals.shape[1]
    # Each sample belongs to the beat whose P wave is the last to have begun.
    clock = np.arange(0, length, step)
    lead_in = min(BEFORE - onset + samples(0.22), int(0.4 * middle(np.diff(dominant.samples))))
    owner = np.maximum((dominant.samples - lead_in).searchsorted(clock, "right") - 1, 0)
    phase = clock - dominant.samples[owner] + BEFORE
    left = strip.signals[:, clock] - dominant.median.take(phase, axis=1, mode="clip")
    valid = dominant.members[owner] & ((phase < onset - 2) | (phase > end + 2))
    slopes = np.diff(left[dominant.sound]) * (valid[1:] & valid[:-1] & (np.diff(owner) == 0))
    sizes = abs(slopes).mean(axis=1, keepdims=True) + 1e-6
    slopes = np.clip(slopes / sizes, -4, 4)
    power = abs(fft.rfft(slopes, 1024)) ** 2
    hertz = fft.rfftfreq(1024, step / RATE)
    band = (hertz >= ATRIAL_BAND[0]) & (hertz <= ATRIAL_BAND[1])
    shares = power / (power.sum(axis=1, keepdims=True) + 1e-9)
    peaks = np.convolve(shares.mean(axis=0), np.ones(7), "same")[band]
    echo = fft.irfft(shares.mean(axis=0))[:100]  # the autocorrelation, for P waves on their own
    lags = slice(samples(0.4) // step, samples(1.4) // step)
    return {
        "atrial wave rate": 60 * hertz[band][peaks.argmax()],
        "atrial wave regularity": 100 * peaks.max(),
        "atrial wave share": 100 * shares[:, band].sum(axis=1).max(),
        "atrial wave size": middle(sizes[:, 0]),
        "unconducted P pattern": echo[lags].max() / (echo[0] + 1e-12),
    }


def _size_and_steepness(waves: np.ndarray) -> tuple[float, float]:
    size = float(waves.std(axis=1).sum()) + 1e-9
    return size, float(abs(np.diff(waves)).max(axis=1).sum()) / size + 1e-9
