"""Why a boosted model decides as it does: its score, laid out along the curve.

A class's score is its own less the mean of the others; with two classes, the log odds. Each term
of it belongs to a window, and is spread over the window's points by their `separation`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage

from ..base import as_curves
from ..curves.views import CurveSample
from .additive.anchors import Anchors
from .additive.logitboost import LogitBoost
from .voting.booster import VotingBooster

Booster = LogitBoost | VotingBooster

ROWS = 300  # curves that importance is averaged over
LEAST_SEPARATION = 0.02  # so that a window with no telling point shares its term evenly
LEVEL = 0.25  # a stretch is where importance exceeds this share of its peak
LEAST_SHARE = 0.02


class Stretch(NamedTuple):
    channel: int
    order: int
    start: float
    stop: float
    share: float


class Contributions(NamedTuple):
    """`places` (channels, derivatives, points), `extra` and `base` add up to `score`."""

    places: np.ndarray
    extra: np.ndarray
    base: float
    score: float


def importance(model: Booster, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
    """(channels, derivatives, points): where the curves earn their own class. It sums to 1.

    Without `y`, or where it is no class of the model, a curve counts for its predicted class.
    """
    curves = as_curves(X)
    known = pd.Index(model.classes_[model.class_order_])
    codes = np.full(len(curves), -1) if y is None else known.get_indexer(np.ravel(y))
    shuffled = np.random.default_rng(0).permutation(len(curves))
    turn = pd.Series(codes[shuffled]).groupby(codes[shuffled]).cumcount()
    rows = shuffled[np.argsort(turn, kind="stable")[:ROWS]]  # the classes in turn
    sample, usable = model._sample(curves[rows])
    codes = codes[rows][usable]
    if (codes < 0).any():
        codes = np.where(codes < 0, known.get_indexer(_predict(model, curves[rows]))[usable], codes)
    weights = 1 / np.bincount(codes)[codes]
    earned = np.maximum(_places(model, sample, _contrasts(len(known))[:, codes] * weights), 0)
    return earned / (earned.sum() or 1)


def contributions(
    model: Booster, curve: ArrayLike, class_index: int, extra: ArrayLike | None = None
) -> Contributions:
    """What spoke for and against the class `model.classes_[class_index]` in one curve."""
    sample, usable = model._sample(np.asarray(curve)[None])
    if not usable.all():
        raise ValueError("The curve has no values.")
    if class_index not in model.class_order_:
        raise ValueError("The model has seen no curve of this class.")
    contrast = _contrasts(len(model.class_order_))[:, model.class_order_ == class_index]
    places, beside, base = _places(model, sample, contrast), np.zeros(0), 0.0
    if isinstance(model, LogitBoost):
        columns = model.columns(None if extra is None else np.reshape(extra, (1, -1)), 1)
        beside, base = np.zeros(model.n_extra_), float(model.intercepts_ @ contrast[:, 0])
        for terms in model.terms_:
            if not isinstance(terms.anchors, Anchors):
                beside[terms.anchors.column] += (terms.scores(sample, columns) * contrast).sum()
    return Contributions(places, beside, base, float(places.sum() + beside.sum() + base))


def stretches(importance: np.ndarray, grid: ArrayLike) -> list[Stretch]:
    """The runs of the grid where `importance` is high, the largest share first."""
    grid = np.asarray(grid)
    smooth = ndimage.uniform_filter1d(importance, len(grid) // 100 * 2 + 3, mode="nearest")
    along_grid = np.pad([[[1, 1, 1]]], ((1, 1), (1, 1), (0, 0)))
    runs, _ = ndimage.label(smooth > LEVEL * smooth.max(), along_grid)
    found = [
        Stretch(c.start, o.start, grid[p.start], grid[p.stop - 1], importance[c, o, p].sum())
        for c, o, p in ndimage.find_objects(runs)
    ]
    found.sort(key=lambda stretch: -stretch.share)
    return found[:1] + [stretch for stretch in found[1:] if stretch.share >= LEAST_SHARE]


def similar(
    model: Booster, curve: ArrayLike, X: ArrayLike, weights: np.ndarray, count: int = 5
) -> np.ndarray:
    """The rows of X nearest to the curve, with places weighed by their `importance`."""
    sample, usable = model._sample(X)
    one, _ = model._sample(np.asarray(curve)[None])
    distances = np.zeros(sample.size)
    for view in (view for order in range(3) for view in sample.whole(order)):
        if (weight := weights[view.channel, view.order]).any():
            squared = weight @ (sample.means(view) - one.means(view)) ** 2
            distances += weight.sum() * squared / (np.median(squared) or 1)
    return np.flatnonzero(usable)[distances.argsort(kind="stable")[:count]]


def _predict(model: Booster, curves: np.ndarray) -> np.ndarray:
    """From the curves alone."""
    if isinstance(model, LogitBoost):
        return model.predict(curves, np.full((len(curves), model.n_extra_), np.nan))
    return model.predict(curves)


def _contrasts(classes: int) -> np.ndarray:
    """A column for each class, which sets its score against the mean of the others."""
    return (classes * np.eye(classes) - 1) / (classes - 1)


def _places(model: Booster, sample: CurveSample, contrasts: np.ndarray) -> np.ndarray:
    """Each place's part in the scores that `contrasts` picks, summed over the curves."""
    weights = model.separation_.astype(float) + LEAST_SEPARATION
    running = np.pad(weights.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    changes = np.zeros_like(running)
    for view, start, stop, amounts in _windows(model, sample, contrasts):
        start = np.clip(start, 0, sample.points - 1).ravel()
        stop = np.clip(np.ravel(stop), start + 1, sample.points)
        rates = np.ravel(amounts) / (running[view][stop] - running[view][start])
        np.add.at(changes[view], start, rates)
        np.subtract.at(changes[view], stop, rates)
    return changes.cumsum(axis=2)[..., :-1] * weights


def _windows(
    model: Booster, sample: CurveSample, contrasts: np.ndarray
) -> Iterator[tuple[tuple[int, int], ArrayLike, ArrayLike, ArrayLike]]:
    """The terms, as a channel and derivative, the windows' starts and stops, and their amounts."""
    if isinstance(model, LogitBoost):
        for terms in model.terms_:
            if isinstance(anchors := terms.anchors, Anchors):
                slopes = np.einsum("cma,cn->man", terms.slopes, contrasts)
                amounts = slopes * terms.features(sample, np.empty(0))
                view = anchors.scan.view
                start, stop = anchors.scan.extent(anchors.matches(sample))
                yield (view.channel, view.order), start, stop, amounts
        return
    for views, scores in model.terms(sample):
        for view in views:
            amount = (scores * contrasts).sum() / len(views)
            yield (view.channel, view.order), view.start, view.stop, amount
