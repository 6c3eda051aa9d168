"""Why a boosted model decides as it does: its score, laid out along the curve.

A class's score is its own less the mean of the others; with two classes, the log odds. Each term
of it belongs to a window, and is spread over the window's points by their `separation`.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage

from ..base import as_curves
from ..curves.views import CurveSample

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


def importance(model: Any, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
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
    unknown = np.full((sample.size, model.n_extra_), np.nan)
    places = _places(model, sample, unknown, _contrasts(len(known))[:, codes] * weights)
    earned = np.maximum(places.sum(axis=0), 0)
    return earned / (earned.sum() or 1)


def contributions(
    model: Any, curve: ArrayLike, class_index: int, extra: ArrayLike | None = None
) -> Contributions:
    """What spoke for and against the class `model.classes_[class_index]` in one curve."""
    beside = None if extra is None else np.reshape(extra, (1, -1))
    places, columns, base = evidence(model, np.asarray(curve)[None], class_index, beside)
    if np.isnan(places).any():
        raise ValueError("The curve has no values.")
    return Contributions(places[0], columns[0], base, float(places.sum() + columns.sum() + base))


def evidence(
    model: Any, X: ArrayLike, class_index: int, extra: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray, float]:
    """`contributions` for many curves: the places, the columns and the base. NaN if empty."""
    sample, usable = model._sample(X)
    if class_index not in model.class_order_:
        raise ValueError("The model has seen no curve of this class.")
    contrast = _contrasts(len(model.class_order_))[:, model.class_order_ == class_index]
    beside = np.reshape(np.empty(0) if extra is None else extra, (len(usable), model.n_extra_))
    places = np.full((len(usable), *model.separation_.shape), np.nan)
    columns = np.full(beside.shape, np.nan)
    places[usable] = _places(model, sample, beside[usable], contrast)
    columns[usable] = model.column_terms(sample, beside[usable], contrast)
    return places, columns, float(model.base_score(contrast)[0])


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
    model: Any, curve: ArrayLike, X: ArrayLike, weights: np.ndarray, count: int = 5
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


def _predict(model: Any, curves: np.ndarray) -> np.ndarray:
    """From the curves alone."""
    if model.n_extra_:
        return model.predict(curves, np.full((len(curves), model.n_extra_), np.nan))
    return model.predict(curves)


def _contrasts(classes: int) -> np.ndarray:
    """A column for each class, which sets its score against the mean of the others."""
    return (classes * np.eye(classes) - 1) / (classes - 1)


def _places(
    model: Any, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
) -> np.ndarray:
    """(curves, channels, derivatives, points): each place's part in the score to explain."""
    weights = model.separation_.astype(float) + LEAST_SEPARATION
    running = np.pad(weights.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    changes = np.zeros((*running.shape, sample.size))
    for channel, order, start, stop, amounts in model.window_terms(sample, extra, contrasts):
        start = np.clip(start, 0, sample.points - 1)
        stop = np.clip(stop, start + 1, sample.points)
        rates = amounts / (running[channel, order][stop] - running[channel, order][start])
        start, stop, curves, rates = np.broadcast_arrays(start, stop, np.arange(sample.size), rates)
        np.add.at(changes[channel, order], (start, curves), rates)
        np.subtract.at(changes[channel, order], (stop, curves), rates)
    return np.moveaxis(changes.cumsum(axis=2)[:, :, :-1], -1, 0) * weights
