"""The dominant kind of beat of a strip: which beats belong to it, and their median."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import middle
from .band import RATE, Strip, samples

BEFORE, AFTER = samples(0.6), samples(0.8)  # of a median beat, around the middle of its QRS
QRS = samples(0.1)  # on either side of that middle: the stretch by which beats are compared
SHIFT = samples(0.06)  # the farthest that alignment moves a beat
ALIKE = 0.88  # the correlation of two beats of one kind
NOISY = 0.1  # mV: a lead's median is lost if it is more uncertain than this and half its own size


class DominantBeat(NamedTuple):
    median: np.ndarray  # leads by samples, with its QRS at `BEFORE`; zeros for a lost lead
    sound: np.ndarray  # for each lead: it is neither blank nor noise
    samples: np.ndarray  # of every beat, aligned with the median
    beats: np.ndarray  # every beat by leads by samples, like the median
    likeness: np.ndarray  # each beat's correlation with the dominant kind
    members: np.ndarray  # for each beat: it is of the dominant kind

    @property
    def is_heartbeat(self) -> bool:
        """Whether many of the beats are alike, with a rest between them that hum lacks."""
        speed = np.linalg.norm(np.diff(self.median), axis=0)
        return bool(np.mean(self.likeness > 0.85) > 0.4 and speed.max() > 6 * middle(speed))


def dominant_beat(strip: Strip, times: np.ndarray) -> DominantBeat:
    """Align the beats at about `times` (seconds), and take the median of the commonest kind."""
    complexes = np.round(times * RATE).astype(int)
    margin = AFTER + QRS + SHIFT
    padded = np.zeros((len(strip.signals), strip.signals.shape[1] + 2 * margin), np.float32)
    padded[:, margin:-margin] = strip.signals
    shifts, likeness = _align(padded, complexes + margin)
    # In a noisy strip no two beats are much alike, so the bar follows the better ones.
    members = likeness >= min(ALIKE, np.sort(likeness)[len(likeness) * 2 // 3] - 0.08)
    aligned = complexes + shifts
    aligned += _center(middle(_cut(padded, aligned[members] + margin, QRS, QRS), axis=0))

    beats = _cut(padded, aligned + margin, BEFORE, AFTER)
    beats -= beats[:, :, BEFORE - QRS : BEFORE + QRS].mean(axis=2, keepdims=True)
    whole = (aligned > samples(0.3)) & (aligned < strip.signals.shape[1] - samples(0.45))
    chosen = beats[members & whole if (members & whole).any() else members]
    median = middle(chosen, axis=0)
    near = slice(BEFORE - 2 * QRS, BEFORE + 4 * QRS, 4)
    error = middle((chosen[:, :, near] - median[:, near]).std(axis=2), axis=0) / len(chosen) ** 0.5
    sound = strip.recorded & (error < np.maximum(NOISY, median[:, near].std(axis=1) / 2))
    median[~sound] = beats[:, ~sound] = 0
    return DominantBeat(median, sound, aligned, beats, likeness, members)


def _cut(signals: np.ndarray, centers: np.ndarray, before: int, after: int) -> np.ndarray:
    """Centers by leads by samples."""
    return sliding_window_view(signals, before + after + 1, axis=1).swapaxes(0, 1)[centers - before]


def _align(signals: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each beat's shift to the most typical beat, and its correlation with it there."""
    wide = _cut(signals, centers, QRS + SHIFT + 2, QRS + SHIFT + 2)
    # Slopes are free of the baseline. Leads whose beats vary much count for less.
    slopes = wide[:, :, 4:] - wide[:, :, :-4]
    sizes = np.sqrt(np.einsum("blt,blt->bl", slopes, slopes))
    usual = middle(sizes, axis=0)
    slopes /= (sizes.max(axis=0) + middle(usual) + 1e-9)[:, None]
    shifted = sliding_window_view(slopes, 2 * QRS + 1, axis=2)[..., ::3].transpose(0, 2, 1, 3)
    shifted = shifted.copy().reshape(len(centers), 2 * SHIFT + 1, -1)
    shifted /= np.sqrt(np.einsum("bsv,bsv->bs", shifted, shifted))[:, :, None] + 1e-9
    correlations = shifted @ shifted[:, SHIFT].T  # beats by shifts by unshifted beats
    best = correlations.max(axis=1)
    # Extra beats come early, so in bigeminy the time before each beat decides.
    waits = np.diff(centers, prepend=centers[0] - np.ptp(centers) / len(centers))
    typical = (waits @ np.clip(best - 0.6, 0, None)).argmax()
    return correlations[:, :, typical].argmax(axis=1) - SHIFT, best[:, typical]


def _center(complex_: np.ndarray) -> int:
    """The samples from the middle of a window to the center of its slopes' energy."""
    energy = (np.diff(complex_) ** 2).sum(axis=0) + 1e-12
    return round(energy @ (np.arange(len(energy)) + 0.5) / energy.sum()) - QRS
