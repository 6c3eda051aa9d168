"""Terms of boosted trees on the curve's points and the columns beside it, grown by XGBoost."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ....saved import State, Stored
from ...curves.views import CurveSample
from ...inputs import Progress
from ..terms import WindowTerms
from .bins import Bins, locate_bins, measure_bins
from .sums import Sum, standardize
from .targets import Classes, Numbers, Targets

TREES = 100
SETTINGS = {
    "tree_method": "hist",
    "max_bin": 64,
    "max_depth": 4,
    "eta": 0.15,
    "lambda": 10,
    "subsample": 0.7,
    "colsample_bynode": 0.3,
}
INPUTS = 160  # to one booster, whose time grows with all of them however few a tree may use
NEGATIVES, LEAST_NEGATIVES = (
    4,
    1500,
)  # for each curve of a rare class; more add time and little else
SELDOM_MISSING = 0.01  # under this share of a column, trees cannot learn what a gap means


@dataclass(frozen=True, eq=False)
class BoostedTrees(Stored):
    """One XGBoost model, in XGBoost's own stable format, and what it adds to each output."""

    compressed: bytes
    inputs: np.ndarray  # which of the points and columns it sees
    slopes: np.ndarray

    def __getstate__(self) -> State:
        return {name: value for name, value in vars(self).items() if name != "_booster"}

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster(model_file=bytearray(zlib.decompress(self.compressed)))

    def margins(self, table: np.ndarray) -> np.ndarray:
        return self._booster.inplace_predict(table[self.inputs].T, predict_type="margin")

    def contributions(self, table: np.ndarray) -> np.ndarray:
        """(inputs + 1, curves): Shapley values, then the mean margin. They sum to the margins."""
        import xgboost

        rows = xgboost.DMatrix(table[self.inputs].T)
        return self._booster.predict(rows, pred_contribs=True).T


@dataclass(frozen=True, eq=False)
class TreeTerms(Stored):
    """Each booster's mean margin is taken out, and belongs to the model's intercepts."""

    bins: list[Bins]
    fills: np.ndarray  # for each column, what stands in for a gap; NaN leaves it to the trees
    boosters: list[BoostedTrees]
    means: np.ndarray

    def table(self, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
        """A row for each bin, then for each column."""
        columns = np.where(np.isnan(extra), self.fills, extra).T.clip(-1e30, 1e30)
        return np.concatenate([measure_bins(self.bins, sample), columns], dtype=np.float32)

    def scores(self, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
        table = self.table(sample, extra)
        margins = np.array([each.margins(table) for each in self.boosters]) - self.means[:, None]
        return np.transpose([each.slopes for each in self.boosters]) @ margins

    def scaled(self, factors: np.ndarray) -> "TreeTerms":
        boosters = [replace(each, slopes=each.slopes * factors) for each in self.boosters]
        return replace(self, boosters=boosters)

    def _parts(self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
        table = self.table(sample, extra)
        parts = np.zeros(table.shape)
        for each in self.boosters:
            if (factors := each.slopes @ contrasts).any():
                parts[each.inputs] += each.contributions(table)[:-1] * factors
        return parts

    def window_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> Iterator[WindowTerms]:
        parts = self._parts(sample, extra, contrasts)
        return locate_bins(self.bins, parts[: len(parts) - len(self.fills)])

    def add_column_terms(
        self, parts: np.ndarray, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> None:
        if len(self.fills):
            parts += self._parts(sample, extra, contrasts)[-len(self.fills) :].T


@dataclass(frozen=True)
class TreeFit:
    """A booster for each output and fold. The whole model is the mean over the folds."""

    terms: TreeTerms
    folds: np.ndarray  # the one that each booster did not learn from
    intercepts: np.ndarray  # (folds, outputs)
    scores: np.ndarray  # of held-out curves
    name = "trees"
    expected_share = 1.0

    @classmethod
    def of(
        cls,
        sample: CurveSample,
        extra: np.ndarray,
        targets: Targets,
        folds: list[np.ndarray],
        rng: np.random.Generator,
        progress: Progress,
    ) -> "TreeFit":
        terms = TreeTerms(Bins.of_each_channel(sample, 0), _fills(extra), [], np.empty(0))
        table = terms.table(sample, extra)
        standard = table.clip(-1e15, 1e15)
        standardize(standard)
        np.tanh(standard, out=standard)
        slopes = np.eye(len(targets.values))
        if isinstance(targets, Classes) and len(slopes) == 2:
            slopes = np.array([[0.5, -0.5]])  # one class against the other says it all
        scores, means = np.zeros(targets.values.shape), []
        intercepts = np.zeros((len(folds), len(scores)))
        for fold, held in enumerate(folds):
            learned = targets.weighted(~held)
            gains = np.abs(learned.pull(learned.baseline()).astype(np.float32) @ standard.T)
            for output, own in enumerate(slopes):
                progress((fold + output / len(slopes)) / len(folds))
                inputs = _draw_inputs(gains[output], rng)
                compressed, start = _grow(table[inputs], learned, output, rng)
                trees = BoostedTrees(compressed, inputs, own)
                terms.boosters.append(trees)
                means.append(trees.contributions(table[:, :1])[-1, 0])
                scores[:, held] += np.outer(own, trees.margins(table[:, held]) - start)
                intercepts[fold] += own * (means[-1] - start)
        numbers = np.repeat(np.arange(len(folds)), len(slopes))
        return cls(replace(terms, means=np.array(means, dtype=float)), numbers, intercepts, scores)

    def model(self, fold: int | None) -> Sum:
        own = np.flatnonzero((self.folds == fold) | (fold is None))
        boosters = [self.terms.boosters[number] for number in own]
        terms = replace(self.terms, boosters=boosters, means=self.terms.means[own])
        intercepts = self.intercepts if fold is None else self.intercepts[[fold]]
        return Sum([terms], intercepts.sum(axis=0)) * np.full(len(self.scores), 1 / len(intercepts))


def _fills(extra: np.ndarray) -> np.ndarray:
    seldom = np.isnan(extra).mean(axis=0) < SELDOM_MISSING
    return np.array(
        [np.nanmedian(c) if s else np.nan for c, s in zip(extra.T, seldom, strict=True)]
    )


def _draw_inputs(gains: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At random, but the more an input tells alone the likelier."""
    odds = (gains / (gains.mean() or 1)) ** 2 + 0.3
    return np.sort(
        rng.choice(len(odds), min(INPUTS, len(odds)), replace=False, p=odds / odds.sum(dtype=float))
    )


def _grow(
    table: np.ndarray, targets: Targets, output: int, rng: np.random.Generator
) -> tuple[bytes, float]:
    """One output against all other curves: the trees, and the margin that they start from."""
    import xgboost

    values, weights = targets.values[output], targets.weights[output % len(targets.weights)]
    rows = np.flatnonzero(weights) if weights.any() else np.arange(1)
    settings, start = SETTINGS | {"objective": "reg:squarederror", "base_score": 0}, 0.0
    if not isinstance(targets, Numbers):
        positives, negatives = rows[values[rows] > 0], rows[values[rows] == 0]
        enough = max(NEGATIVES * len(positives), LEAST_NEGATIVES)
        rows = np.sort(np.append(positives, rng.permutation(negatives)[:enough]))
        share = (values[rows] @ weights[rows] + 0.5) / (weights[rows].sum() + 1)
        settings |= {"objective": "binary:logistic", "base_score": share}
        start = np.log(share / (1 - share))
    data = xgboost.QuantileDMatrix(
        table[:, rows].T, values[rows], weight=weights[rows], max_bin=SETTINGS["max_bin"]
    )
    booster = xgboost.train(settings | {"seed": int(rng.integers(2**31))}, data, TREES)
    return zlib.compress(booster.save_raw("ubj")), start
