"""Which stretches of a trace hold an ECG. Rhythm plays no part: fibrillation is not noise."""

import numpy as np

from .measure import Complexes
from .qrs import running_median

DROPOUT = 0.01  # seconds of missing samples that are bridged rather than taken as a gap
SHORTEST = 1.5  # seconds


def runs(mask: np.ndarray) -> np.ndarray:
    """Start and stop of each run of True, a row a run."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def measured(signal: np.ndarray) -> np.ndarray:
    """Which samples are neither missing nor a recorder's huge stand-in for that."""
    known = signal < 1e30
    known &= signal > -1e30
    return known


def live_stretches(signal: np.ndarray, rate: float) -> np.ndarray:
    """Start and stop of each stretch between gaps and flat lines."""
    live = measured(signal)
    if not live.all():
        for start, stop in runs(~live):
            live[start:stop] = stop - start <= max(1, DROPOUT * rate)
    step = round(0.02 * rate)
    thinned = signal[::step]
    still = runs(thinned[1:] == thinned[:-1]) * step
    seconds = (still[:, 1] - still[:, 0]) / rate
    # Coarse or simulated traces lie still between all their beats.
    usually_still = np.count_nonzero((seconds > 0.1) & (seconds < 2)) > len(signal) / rate / 10
    for start, stop in still[seconds >= (2 if usually_still else 0.5)]:
        live[max(0, start - step) : stop + step] = False
    stretches = runs(live)
    return stretches[stretches[:, 1] - stretches[:, 0] >= SHORTEST * rate]


def credible(complexes: Complexes, contrast: np.ndarray) -> np.ndarray:
    """Which complexes stand out from the background and look like their neighbors.

    Single beats may be odd, so each is judged with those around it. Noise passes that test now
    and then by chance, so a run must also pass a stricter one as a whole.
    """
    if len(contrast) < 2:
        return np.zeros(len(contrast), bool)
    likeness = complexes.likeness
    passable = (running_median(contrast, 9) > 2.8) & (running_median(likeness, 9) > 0.5)
    clear = (contrast > 4) & (likeness > 0.85)
    for start, stop in runs(passable):
        share = clear[start:stop].mean()
        # Short runs amid noise need more evidence than a recording that is short itself.
        needed = min(8, len(contrast) / 2)
        passable[start:stop] = share > 0.4 and share * (stop - start) >= needed
    return passable & (complexes.amplitudes > 0)
