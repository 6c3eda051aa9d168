"""From the probabilities of a long recording's windows to its episodes and its own."""

from dataclasses import dataclass

import numpy as np

from ..signals.arrays import runs
from .coding import LONG_GAP, OVERLAPS

BEGINS, ENDS = 0.5, 0.2  # an episode reaches the first probability, and lasts while over the second
SURE = 0.98


@dataclass(frozen=True, eq=False)
class Timeline:
    """A model's probabilities along a recording.

    Parameters
    ----------
    spans : ndarray
        The start and stop of each window, in seconds.
    probabilities : ndarray
        Windows by diagnoses.
    exclusive : bool
        Whether the diagnoses are the classes of one target, whose probabilities add up to 1.
    healthy : int, optional
        Which of such classes is no disease.
    """

    spans: np.ndarray
    probabilities: np.ndarray
    exclusive: bool = False
    healthy: int | None = None

    @property
    def durations(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    @property
    def peaks(self) -> np.ndarray:
        """For each diagnosis, the highest probability that is sustained."""
        return _sustained(self.probabilities).max(axis=0)

    @property
    def overall(self) -> np.ndarray:
        """The recording's probabilities: for each disease, the highest that is sustained."""
        if not self.exclusive:
            return self.peaks
        if self.healthy is None or len(self.spans) == 1:  # then no class stands out as an episode
            return np.average(self.probabilities, axis=0, weights=self.durations)
        sick = _sustained(1 - self.probabilities[:, self.healthy]).max()
        # Diseases that all have episodes share that probability by their odds. Those are capped,
        # so that one sure episode does not hide another.
        peaks = self.peaks.clip(1e-12, SURE)
        odds = peaks / (1 - peaks)
        odds[self.healthy] = 0
        overall = sick * odds / odds.sum()
        overall[self.healthy] = 1 - sick
        return overall

    def decisive(self, diagnosis: int) -> int:
        """The window that speaks most for a diagnosis, within its highest sustained stretch."""
        own = self.probabilities[:, diagnosis]
        first = int(_sustained(own).argmax())
        return first + int(own[first : first + 2].argmax())

    def within_episodes(self, diagnosis: int, threshold: float = BEGINS) -> np.ndarray:
        """Which windows belong to an episode that sustains at least `threshold`."""
        own = self.probabilities[:, diagnosis]
        within = own >= min(ENDS, threshold)
        for first, last in runs(within):
            long_enough = last - first >= min(2, len(own))
            within[first:last] = long_enough and _sustained(own[first:last]).max() >= threshold
        for first, last in runs(~within):  # a lull shorter than one window cannot be told
            within[first:last] = first > 0 and last < min(len(own), first + OVERLAPS)
        return within

    def episodes(self, diagnosis: int, threshold: float = BEGINS) -> np.ndarray:
        """The start and stop of each episode, in seconds."""
        windows = np.flatnonzero(self.within_episodes(diagnosis, threshold))
        spans = self.spans[windows]
        begins = np.diff(windows, prepend=-2) > 1
        begins[1:] |= spans[1:, 0] - spans[:-1, 1] > LONG_GAP
        return np.column_stack([spans[begins, 0], spans[np.roll(begins, -1), 1]])

    def share(self, diagnosis: int, threshold: float = BEGINS) -> float:
        """The share of the readable time that lies in episodes."""
        within = self.within_episodes(diagnosis, threshold)
        return float(np.average(within, weights=self.durations))


def _sustained(probabilities: np.ndarray) -> np.ndarray:
    """What each window and the next both reach. Among thousands, single windows stray."""
    if len(probabilities) == 1:
        return probabilities
    return np.minimum(probabilities[1:], probabilities[:-1])
