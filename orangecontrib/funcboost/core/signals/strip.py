"""Some seconds of simultaneous leads, in one band and at one rate whatever the recorder."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from .quality import measured

RATE = 250  # Hz
WANDER = 0.45  # Hz: slower waves are the baseline's
ROLL_OFF = (28.0, 50.0)  # Hz: it ends at mains hum, which is also all that 100 Hz can hold
QRS_BAND = (7.0, 26.0)  # Hz: above most of P and T
THINNING = 2  # the QRS band needs only every second sample
MARGIN = 1.0  # seconds added to keep the two ends apart in the Fourier transform
REFRACTORY = 0.17  # seconds
T_WAVE, P_WAVE = 0.4, 0.3  # seconds after and before a beat in which a weaker burst is its own
FAINTEST = 0.3  # a beat's height, as a share of the usual


class Strip(NamedTuple):
    """Leads by samples at `RATE`, in mV. A blank lead is all zeros."""

    signals: np.ndarray
    envelopes: np.ndarray  # of the QRS band, thinned
    recorded: np.ndarray  # for each lead: it is not blank

    @property
    def duration(self) -> float:
        return self.signals.shape[1] / RATE


def samples(seconds: float) -> int:
    return round(seconds * RATE)


def middle(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The median of finite values. On small arrays, sorting is far quicker than `np.median`."""
    ordered, count = np.sort(values, axis), values.shape[axis]
    return (ordered.take((count - 1) // 2, axis) + ordered.take(count // 2, axis)) / 2


def filtered_strip(signals: np.ndarray, rate: float) -> Strip:
    """`signals` (leads by samples) without wander, hum and gaps, resampled to `RATE`."""
    count = signals.shape[1]
    size, new_size, gain, qrs_gain = _filters(count, rate)
    padded = np.empty((len(signals), size), np.float32)
    padded[:, :count] = _bridged(signals)
    recorded = np.ptp(padded[:, :count], axis=1) > 0
    padded[:, count:] = np.linspace(padded[:, count - 1], padded[:, 0], size - count, axis=1)
    spectrum = fft.rfft(padded)[:, : len(gain)]
    length = samples(count / rate)
    clean = fft.irfft(spectrum * gain, new_size)[:, :length]
    band = fft.irfft(spectrum * qrs_gain, new_size // THINNING)[:, : length // THINNING]
    energy = uniform_filter1d(band * band, samples(0.09) // THINNING | 1, mode="constant")
    clean[~recorded] = energy[~recorded] = 0
    return Strip(clean, np.sqrt(abs(energy)), recorded)


def find_complexes(strip: Strip) -> np.ndarray:
    """The sample of each QRS complex, from all leads together."""
    strength = _joint_envelope(strip.envelopes[strip.recorded])
    rate = RATE / THINNING
    strength = uniform_filter1d(strength, round(0.05 * rate) | 1)
    reach = round(REFRACTORY * rate)
    floor = np.sort(strength)[len(strength) // 10]
    strength = (strength - floor) / max(1 - floor, 0.1)
    tallest = maximum_filter1d(strength, 2 * reach + 1)
    peaks = np.flatnonzero((strength == tallest) & (strength > FAINTEST))
    peaks = peaks[np.diff(peaks, prepend=-2 * reach) > reach]  # equal neighbors
    height, step = strength[peaks], np.diff(peaks) / rate
    capped = np.minimum(height, 1)  # a tall extra beat must not hide a normal one
    shadowed = np.zeros(len(peaks), bool)
    shadowed[1:] = (step < T_WAVE) & (height[1:] < 0.6 * capped[:-1])
    shadowed[:-1] |= (step < P_WAVE) & (height[:-1] < 0.6 * capped[1:])
    return peaks[~shadowed] * THINNING


def _joint_envelope(envelopes: np.ndarray) -> np.ndarray:
    """About 1 at a usual beat. Clear leads count most, and no lead's artefact passes for a beat."""
    blocks = max(1, envelopes.shape[1] * THINNING // samples(2))
    size = envelopes.shape[1] // blocks
    usual = middle(envelopes[:, : blocks * size].reshape(-1, blocks, size).max(axis=2)) + 1e-9
    relative = envelopes / usual[:, None]
    weights = 1 / (0.15 + middle(relative[:, ::8])) ** 2
    return weights / weights.sum() @ np.minimum(relative, 1.2)


def _bridged(signals: np.ndarray) -> np.ndarray:
    """Straight lines in place of gaps. A lead that is mostly gaps becomes zeros."""
    known = measured(signals)
    if known.all():
        return signals
    bridged, clock = np.zeros(signals.shape), np.arange(signals.shape[1])
    for lead in np.flatnonzero(known.mean(axis=1) > 0.5):
        bridged[lead] = np.interp(clock, clock[known[lead]], signals[lead, known[lead]])
    return bridged


@lru_cache(8)
def _filters(count: int, rate: float) -> tuple[int, int, np.ndarray, np.ndarray]:
    """The padded length before and after resampling, and the gains of the two bands."""
    seconds = 2 * np.ceil((count / rate + MARGIN) / 2)  # even, so that it can be thinned
    size, new_size = round(seconds * rate), samples(seconds)
    hertz = fft.rfftfreq(size, 1 / rate)
    hertz = hertz[hertz < ROLL_OFF[1]]
    high_pass = hertz**6 / (hertz**6 + WANDER**6)
    low_pass = np.cos(np.interp(hertz, ROLL_OFF, (0, np.pi / 2))) ** 2
    qrs_band = hertz**4 / (hertz**4 + QRS_BAND[0] ** 4) / (1 + (hertz / QRS_BAND[1]) ** 8)
    gain = high_pass * low_pass * new_size / size
    return size, new_size, gain.astype(np.float32), (gain * qrs_band).astype(np.float32)
