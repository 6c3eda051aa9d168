"""Which stretches of a trace hold an ECG. Rhythm plays no part: fibrillation is not noise."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from .arrays import running_median, runs, spacing
from .measure import Complexes, windows
from .qrs import Bursts

DROPOUT = 0.01  # seconds of missing samples that are bridged rather than taken as a gap
SHORTEST = 1.5  # seconds
RACING = 0.6  # seconds between the beats of a fast heart
RESTLESS = 0.06  # the `local_unrest` of a shaking baseline


def measured(signal: np.ndarray) -> np.ndarray:
    """Which samples are neither missing nor a recorder's huge stand-in for that."""
    known = signal < 1e30
    known &= signal > -1e30
    return known


def bridged(leads: np.ndarray) -> np.ndarray:
    """Straight lines in place of the gaps of leads by samples. An empty lead becomes zeros."""
    leads, known = leads.astype(float), measured(leads)
    for row in np.flatnonzero(~known.all(axis=1)):
        samples = np.flatnonzero(known[row])
        clock = np.arange(leads.shape[1])
        leads[row] = np.interp(clock, samples, leads[row, samples]) if len(samples) else 0
    return leads


def live_stretches(leads: np.ndarray, rate: float) -> np.ndarray:
    """Start and stop of each stretch between gaps and flat lines that all leads share."""
    known = measured(leads)
    live = known.max(axis=0)
    if not live.all():
        for start, stop in runs(~live):
            live[start:stop] = stop - start <= max(1, DROPOUT * rate)
    step = round(0.02 * rate)
    thinned = np.where(known[:, ::step], leads[:, ::step], 0)
    still = runs((thinned[:, 1:] == thinned[:, :-1]).all(axis=0) & live[::step][1:]) * step
    seconds = (still[:, 1] - still[:, 0]) / rate
    # Coarse or simulated traces lie still between all their beats.
    usually_still = np.count_nonzero((seconds > 0.1) & (seconds < 2)) > len(live) / rate / 10
    for start, stop in still[seconds >= (2 if usually_still else 0.5)]:
        live[max(0, start - step) : stop + step] = False
    stretches = runs(live)
    return stretches[stretches[:, 1] - stretches[:, 0] >= SHORTEST * rate]


def credible(complexes: Complexes, bursts: Bursts, unrest: np.ndarray) -> np.ndarray:
    """Which complexes stand out from the background and look like their neighbors.

    Single beats may be odd, so each is judged with those around it. Noise passes that test now
    and then by chance, so a run must also pass a stricter one as a whole.
    """
    contrast, likeness = bursts.contrast, complexes.likeness
    if len(contrast) < 2:
        return np.zeros(len(contrast), bool)
    usual_contrast, usual_likeness = running_median(contrast, 9), running_median(likeness, 9)
    # A fast heart leaves no quiet to stand out from, but it repeats itself as noise does not.
    racing = running_median(spacing(complexes.times), 9) < RACING
    if racing.any():
        racing &= (running_median(complexes.kinship, 9) > 0.93) & (unrest < 2 * RESTLESS)
        # Plain waves repeat too, but they are even, or lie outside the QRS band.
        racing &= usual_contrast > 1.7
        racing &= running_median(bursts.swing - 0.2 * complexes.amplitudes, 9) > 0
    passable = racing | ((usual_contrast > 2.8) & (usual_likeness > 0.5))
    clear = (racing | (contrast > 4)) & (likeness > 0.85)
    for start, stop in runs(passable):
        share = clear[start:stop].mean()
        # Short runs amid noise need more evidence than a recording that is short itself.
        needed = min(8, len(contrast) / 2)
        passable[start:stop] = share > 0.4 and share * (stop - start) >= needed
    return passable & (complexes.amplitudes > 0)


def local_unrest(complexes: Complexes, bursts: Bursts) -> np.ndarray:
    """How little the trace repeats itself around each complex, as a share of their height."""
    heights = running_median(complexes.amplitudes, 9)
    unrest = running_median(bursts.unrest, 9)
    return np.divide(unrest, heights, out=np.ones(len(heights)), where=heights > unrest)


def motion(complexes: Complexes, unrest: np.ndarray) -> np.ndarray:
    """Which complexes are bumps that a moving electrode drew, or lie among many of those.

    A bump looks like a ventricular beat, but the heart's rhythm goes on through it. So it does
    through an interpolated beat, but that falls as steeply as it rises, on a calm baseline.
    """
    times, intruding = complexes.times, np.zeros(len(unrest), bool)
    odd, restless = complexes.kinship < 0.85, unrest > RESTLESS
    if len(times) < 5 or not odd.any():
        return intruding
    intruding[1:-1] = times[2:] - times[:-2] < 1.2 * running_median(np.diff(times), 21)[1:]
    steps = odd & (complexes.step > np.maximum(0.62, running_median(complexes.step, 41) + 0.1))
    bumps = intruding & odd & (complexes.flanks > 0.8) & (steps | restless)
    if not (bumps | steps).any():
        return bumps
    # Where bumps are frequent, others of their shape have hidden real beats.
    bumps |= steps & (uniform_filter1d(1.0 * (bumps & steps), 41, mode="constant") > 1.5 / 41)
    for start, stop in runs(restless | (running_median(unrest, 15) > RESTLESS)):
        if (bumps | steps)[start:stop].sum() >= max(3, (stop - start) / 10):
            bumps[start:stop] = True
    return bumps


def rapid_intervals(trace: np.ndarray, rate: float) -> np.ndarray:
    """The intervals of like peaks that follow each other faster than bursts can, if any do."""
    middle, half = len(trace) // 2, round(2 * rate)
    piece = bridged(trace[None, max(0, middle - half) : middle + half])[0]
    piece -= uniform_filter1d(piece, round(0.1 * rate))
    ordered, edge = np.sort(piece), len(piece) // 50
    if -ordered[edge] > ordered[-edge]:
        piece = -piece
    reach, top = round(0.03 * rate), max(-ordered[edge], ordered[-edge])
    peaks = np.flatnonzero((piece == maximum_filter1d(piece, 2 * reach + 1)) & (piece > top / 2))
    intervals = np.diff(peaks) / rate
    if len(intervals) < 10:
        return intervals[:0]
    usual = np.median(intervals)
    shapes = windows(piece, peaks, round(usual * rate / 2))
    shapes = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
    alike = np.einsum("ij,ij->i", shapes[1:], shapes[:-1]) > 0.8
    even = abs(intervals / usual - 1) < 0.2
    spiky = np.mean(piece**4) > 2 * np.mean(piece**2) ** 2  # as hum and tremor are not
    return intervals if spiky and usual < 0.2 and np.mean(alike & even) > 0.7 else intervals[:0]
