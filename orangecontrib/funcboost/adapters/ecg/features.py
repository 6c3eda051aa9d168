"""Features that a model computes by itself from the recordings that a table refers to."""

from collections.abc import Callable

import numpy as np
from Orange.data import Table
from Orange.data.util import SharedComputeValue

from ...core.ecg import columns as names
from ...core.ecg.coding import GOOD
from ...saved import Stored
from .tables import texts


class RecordingFeature(Stored, SharedComputeValue):
    """A column of what `compute_shared` gives. Its `assess` also gives each row's quality."""

    def __init__(self, compute_shared: Callable[[Table], np.ndarray], index: int):
        super().__init__(compute_shared)
        self.index = index

    def compute(self, data: Table, shared: np.ndarray) -> np.ndarray:
        return shared[:, self.index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RecordingFeature) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.compute_shared, self.index))


def stated_quality(table: Table) -> list[tuple[str, str]]:
    """Each row's verdict and reason, as its metas give them."""
    verdicts = [verdict or GOOD for verdict in texts(table, names.QUALITY)]
    return list(zip(verdicts, texts(table, names.REASON), strict=True))
