"""All that a fit needs from the training rows, gathered chunk by chunk in one pass.

That is each class's sums in each inner fold, and a bounded sample of rows to score out of fold.
Neither depends on where the chunks were cut.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ..inputs import Progress, dense, encode_groups
from .columns import ColumnFamilies
from .features import FeatureMatrix

FOLDS = 5
SAMPLE_ROWS = 5000
GOLDEN_RATIO = (5**0.5 - 1) / 2


class ScoredRows(NamedTuple):
    """The training rows that are kept, to be scored out of fold."""

    X: Any
    members: Any  # sparse, rows x classes
    folds: np.ndarray
    weights: np.ndarray
    totals: np.ndarray
    draws: np.ndarray  # uniform; a row stays while its draw is below its inclusion probability

    def take(self, rows: np.ndarray) -> "ScoredRows":
        return ScoredRows(*(part[rows] for part in self))


class StreamingFolds:
    """Deals the patients of each stratum to the folds in turn, as they first appear.

    `patient_folds` shuffles the whole cohort, which a stream of chunks never has in view.
    """

    def __init__(self) -> None:
        self._next: dict[Any, int] = {}
        self._fold_of: dict[Any, int] = {}

    def folds(self, strata: np.ndarray, groups: ArrayLike | None) -> np.ndarray:
        if groups is None:
            return self._deal(strata)
        patients = encode_groups(groups, len(strata))
        first = np.unique(patients, return_index=True)[1]
        ids = np.ravel(groups)[first]
        folds = np.array([self._fold_of.get(name, -1) for name in ids.tolist()])
        folds[folds < 0] = self._deal(strata[first[folds < 0]])
        named = pd.notna(ids)
        self._fold_of.update(zip(ids[named].tolist(), folds[named].tolist(), strict=True))
        return folds[patients]

    def _deal(self, strata: np.ndarray) -> np.ndarray:
        codes, keys = pd.factorize(strata)
        starts = np.array([self._next.setdefault(key, len(self._next)) for key in keys], int)
        self._next.update(zip(keys, starts + np.bincount(codes), strict=True))
        return (starts[codes] + pd.Series(codes).groupby(codes).cumcount().to_numpy()) % FOLDS


class FoldSums:
    def __init__(
        self, first: FeatureMatrix, n_classes: int, columns: ColumnFamilies, exposure: bool
    ) -> None:
        self.columns = columns
        # A lone count is its own total.
        self.exposure = exposure and columns.counts.sum() > (1 if first.totals is None else 0)
        self.given_totals = self.exposure and first.totals is not None
        # Sums of the values, of the weight (times exposure) behind them, and of their squares.
        self.moments = np.zeros((3, FOLDS, n_classes, first.columns))
        self.class_rows = np.zeros(n_classes)
        self.class_weights = np.zeros(n_classes)
        self.weight = 0.0  # of all rows; a row with several diagnoses counts once
        self.arrivals: list[int] = []  # the classes that have rows, as they first appear
        self._rows = 0
        self._folds = StreamingFolds()
        self.sample: ScoredRows

    def add(
        self,
        features: FeatureMatrix,
        members: Any,
        weights: np.ndarray,
        groups: ArrayLike | None,
        progress: Progress,
    ) -> None:
        """`members` marks each row's classes; a row with none is left out."""
        n_classes, per_row = members.shape[1], np.diff(members.indptr)
        # Rows with the same classes get the same number.
        strata = np.where(per_row, members @ np.sqrt(np.pi + np.arange(n_classes)), 0)
        folds = self._folds.folds(strata, groups)
        cells = sparse.csr_array(
            (
                weights.repeat(per_row),
                members.indices + n_classes * folds.repeat(per_row),
                members.indptr,
            ),
            (features.rows, FOLDS * n_classes),
        )
        sums, totals = self._sum(features, cells, progress)
        self.moments += sums.reshape(self.moments.shape)
        self.class_rows += np.bincount(members.indices, minlength=n_classes)
        self.class_weights += weights @ members
        self.weight += weights @ (per_row > 0)
        self.arrivals += [c for c in pd.unique(members.indices) if c not in self.arrivals]

        draws = (self._rows + np.arange(features.rows)) * GOLDEN_RATIO
        new = self._thin(
            ScoredRows(features.X, members, folds, weights, totals, draws - np.floor(draws))
        )
        self.sample = _join(self._thin(self.sample), new) if self._rows else new
        self._rows += features.rows

    def inclusion_probabilities(self, members: Any) -> np.ndarray:
        """How likely each row is to be in the sample. Rare classes are kept whole."""
        quota = max(SAMPLE_ROWS / len(self.class_rows), 200)
        return np.minimum(members @ (quota / np.maximum(self.class_rows, 1)), 1)

    def _thin(self, sample: ScoredRows) -> ScoredRows:
        return sample.take(
            np.flatnonzero(sample.draws < self.inclusion_probabilities(sample.members))
        )

    def _sum(
        self, features: FeatureMatrix, cells: Any, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        values, sizes, squares = sums = np.zeros((3, cells.shape[1], features.columns))
        totals = np.empty(features.rows)
        relative = self.columns.counts & self.exposure
        for batch in features.batches(self.columns):
            progress(batch.rows.start / features.rows)
            gather = cells[batch.rows].T
            totals[batch.rows] = batch.totals
            values += dense(gather @ batch.values)
            for chosen, exposure in (
                (relative, batch.totals),
                (~relative, np.ones(gather.shape[1])),
            ):
                if chosen.any():
                    size = (gather @ exposure)[:, None]
                    if batch.missing is not None:
                        size = size - dense((gather * exposure).tocsr() @ batch.missing)
                    np.add(sizes, size, out=sizes, where=chosen)
            if self.columns.measurements.any():
                squares += dense(gather @ (batch.values * batch.values))
        return sums, totals


def _join(first: ScoredRows, second: ScoredRows) -> ScoredRows:
    return ScoredRows(
        *(
            sparse.csr_array(sparse.vstack([sparse.csr_array(part) for part in parts]))
            if any(map(sparse.issparse, parts))
            else np.concatenate(parts)
            for parts in zip(first, second, strict=True)
        )
    )
