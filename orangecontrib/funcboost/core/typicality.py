"""How unusual a curve is beside the training curves."""

import numpy as np

from ..saved import Stored
from .curves.distances import leave_out, squared_distances
from .curves.views import CurveSample

REFERENCES = 128


class Typicality(Stored):
    def __init__(self, sample: CurveSample, patients: np.ndarray):
        rows = np.arange(sample.size)[:: sample.size // REFERENCES + 1]
        self.step = sample.points // 64 + 1
        self.references = self._outline(sample.curves[rows])
        squared = squared_distances(self.references, self.references)
        self.held_out = np.sort(leave_out(squared, patients[rows], patients[rows]).min(axis=0))

    def _outline(self, curves: np.ndarray) -> np.ndarray:
        return np.hstack(list(curves[..., :: self.step].swapaxes(0, 1))).T.astype(np.float32)

    def _distances(self, sample: CurveSample) -> np.ndarray:
        return squared_distances(self.references, self._outline(sample.curves)).min(axis=0)

    def p_values(self, sample: CurveSample) -> np.ndarray:
        return 1 - self.held_out.searchsorted(self._distances(sample)) / (len(self.held_out) + 1)

    def trust(self, sample: CurveSample) -> np.ndarray:
        far = np.sqrt(
            self._distances(sample)
            / (self.held_out[-1] + self.references.var(axis=1, dtype=float).sum() + 1e-2)
        )
        return np.clip(2 - far / 8, 0, 1)
