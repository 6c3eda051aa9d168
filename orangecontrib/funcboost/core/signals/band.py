"""Some seconds of simultaneous leads, in one band and at one rate whatever the recorder."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from .arrays import middle
from .quality import bridged, measured

RATE = 250  # Hz
WANDER = 0.45  # Hz: slower waves are the baseline's
ROLL_OFF = (28.0, 50.0)  # Hz: it ends at mains hum, which is also all that 100 Hz can hold
MARGIN = 1.0  # seconds added to keep the two ends apart in the Fourier transform


class Strip(NamedTuple):
    """Leads by samples at `RATE`, in mV. A blank lead is all zeros."""

    signals: np.ndarray
    recorded: np.ndarray  # for each lead: it is not blank


def samples(seconds: float) -> int:
    return round(seconds * RATE)


def filtered_strip(signals: np.ndarray, rate: float) -> Strip:
    """`signals` (leads by samples) without wander, hum and gaps, resampled to `RATE`."""
    count = signals.shape[1]
    size, new_size, gain = _filter(count, rate)
    known = measured(signals)
    padded = np.empty((len(signals), size), np.float32)
    padded[:, :count] = signals if known.all() else bridged(signals)
    recorded = (known.mean(axis=1) > 0.5) & (np.ptp(padded[:, :count], axis=1) > 0)
    # The margin joins the baselines, not the end samples: those may lie on top of a QRS.
    end = round(0.4 * rate)
    first, last = middle(padded[:, :end]), middle(padded[:, count - end : count])
    padded[:, count:] = np.linspace(last, first, size - count, axis=1)
    spectrum = fft.rfft(padded)[:, : len(gain)] * gain
    clean = fft.irfft(spectrum, new_size)[:, : samples(count / rate)]
    clean[~recorded] = 0
    return Strip(clean, recorded)


@lru_cache(8)
def _filter(count: int, rate: float) -> tuple[int, int, np.ndarray]:
    """The padded length before and after resampling, and the gain at each frequency."""
    seconds = fft.next_fast_len(int(np.ceil(count / rate + MARGIN)), real=True)
    size, new_size = round(seconds * rate), samples(seconds)
    hertz = fft.rfftfreq(size, 1 / rate)
    hertz = hertz[hertz < ROLL_OFF[1]]
    high_pass = hertz**6 / (hertz**6 + WANDER**6)
    low_pass = np.cos(np.interp(hertz, ROLL_OFF, (0, np.pi / 2))) ** 2
    return size, new_size, (high_pass * low_pass * new_size / size).astype(np.float32)
