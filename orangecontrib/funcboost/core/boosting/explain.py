"""Why a boosted model decides as it does: its score, laid out along the curve.

The score of a diagnosis, or of one of two classes, is its log odds. Among more classes it is the
class's own less the mean of the others. For a quantity it is the prediction. Each term of the
score belongs to a window, and is spread over the window's points by their `separation`.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage

from ..curves.grid import derivative
from ..curves.views import CurveSample
from ..inputs import as_curves

ROWS = 300  # curves that importance is averaged over
LEAST_SEPARATION = 0.02  # so that a window with no telling point shares its term evenly
# A stretch is where importance exceeds these shares of its peak in the channel, and in all.
LEVEL, LEVEL_OF_ALL = 1 / 3, 0.15
LEAST_SHARE = 0.02
SIMILAR_VIEWS = 6  # pairs of channel and derivative that curves are compared in


class Stretch(NamedTuple):
    """A run of the grid in one channel. `order` is the derivative in which it counts most."""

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


def importance(
    model: Any, X: ArrayLike, y: ArrayLike | None = None, extra: ArrayLike | None = None
) -> np.ndarray:
    """Where on the curve a boosted model finds evidence that agrees with the truth.

    Give it curves that the model has not learned from. `held_out_importance` takes training curves.

    Parameters
    ----------
    model : fitted LogitBoost, L2Boost, AdaBoost or NeighborBoost
    X : array of shape (rows, points) or (rows, channels, points)
    y : array, optional
        The targets, as in `fit`. By default the model's own predictions.
    extra : array of shape (rows, columns), optional
        The columns beside the curve. By default they are unknown.

    Returns
    -------
    array of shape (channels, 3, points)
        The share of each point of the curve and of its two derivatives. It sums to 1.
    """
    curves = as_curves(X)
    columns = as_extra(model, extra, len(curves))
    truth = truth_matrix(model, model.predict(curves, **beside(columns)) if y is None else y)
    rows = telling_rows(truth, ROWS)
    earned = np.maximum(agreement(model, curves[rows], columns[rows], truth[rows])[0], 0)
    return earned / (earned.sum() or 1)


def contributions(
    model: Any, curve: ArrayLike, class_index: int = 0, extra: ArrayLike | None = None
) -> Contributions:
    """What spoke for and against a class in one curve, or raised and lowered its quantity.

    Parameters
    ----------
    model : fitted LogitBoost, L2Boost, AdaBoost or NeighborBoost
    curve : array of shape (points,) or (channels, points)
    class_index : int, default=0
        The column of `predict_proba` to explain.
    extra : array of shape (columns,), optional
        The curve's columns beside it.

    Returns
    -------
    Contributions
        Its `places` (channels, 3, points), `extra` (columns,) and `base` add up to its `score`.
    """
    row = as_extra(model, extra, 1)
    places, columns, base = evidence(model, np.asarray(curve)[None], class_index, row)
    if np.isnan(places).any():
        raise ValueError("The curve has no values.")
    return Contributions(places[0], columns[0], base, float(places.sum() + columns.sum() + base))


def stretches(importance: np.ndarray, grid: ArrayLike) -> list[Stretch]:
    """The runs of the grid where importance is high, the largest first.

    Parameters
    ----------
    importance : array of shape (channels, 3, points)
        Shares of a whole. Negative ones make stretches of their own.
    grid : array of shape (points,)

    Returns
    -------
    list of Stretch
        Each with its `channel`, the `order` of its leading derivative, `start`, `stop` and `share`.
    """
    grid = np.asarray(grid)
    width = len(grid) // 100 * 2 + 3
    smooth = ndimage.uniform_filter1d(importance.sum(axis=1), width, mode="nearest")
    found = []
    for channel, line in enumerate(smooth):
        level = max(LEVEL * np.abs(line).max(), LEVEL_OF_ALL * np.abs(smooth).max())
        high = np.flatnonzero(np.abs(line) > level)
        # A peak shows in its slopes and not at its top, so a short dip does not end a stretch.
        ends = (np.diff(high) > width) | (np.diff(np.sign(line[high])) != 0)
        for run in np.split(high, np.flatnonzero(ends) + 1) if len(high) else ():
            shares = importance[channel, :, run[0] : run[-1] + 1].sum(axis=1)
            order = int((shares * line[run[0]]).argmax())
            start, stop = grid[run[[0, -1]]].tolist()
            found.append(Stretch(channel, order, start, stop, float(shares.sum())))
    found.sort(key=lambda stretch: -abs(stretch.share))
    least = LEAST_SHARE * np.abs(importance.sum(axis=1)).sum()
    return found[:1] + [stretch for stretch in found[1:] if abs(stretch.share) >= least]


def evidence(
    model: Any, X: ArrayLike, class_index: int, extra: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray, float]:
    """`contributions` for many curves: the places, the columns and the base. NaN if empty."""
    sample, usable = model._sample(X)
    contrast, known = model.contrast(class_index), model.columns(extra, len(usable))
    separation, slots = model.separation(class_index), np.arange(sample.size)
    places = np.full((len(usable), *separation.shape), np.nan)
    columns = np.full(known.shape, np.nan)
    places[usable] = _places(model, sample, known[usable], contrast, separation, slots)
    columns[usable] = model.column_terms(sample, known[usable], contrast)
    return places, columns, float(model.base_score(contrast)[0])


def agreement(
    model: Any, curves: np.ndarray, extra: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How the evidence of each place, and of each column beside the curve, goes with the truth.

    It is the mean evidence in the curves of a class less that in the others, summed over the
    columns of `truth` that vary. Evidence that is noise comes to zero.
    """
    sample, usable = model._sample(curves)
    deviations, extra = centred(truth[usable]), model.columns(extra, len(usable))
    outputs, parts = np.flatnonzero(deviations.any(axis=0)).tolist(), []
    for index in outputs:
        weights = 2 * deviations[:, index] / np.abs(deviations[:, index]).sum()
        with suppress(ValueError):  # the model has not seen this class
            parts.append(model.contrast(index) * weights)
    separation = model.separation(outputs[0] if len(outputs) == 1 else None)
    if not parts:
        return np.zeros(separation.shape), np.zeros(model.n_extra_)
    contrasts, slots = np.sum(parts, axis=0), np.zeros(sample.size, dtype=int)
    places = _places(model, sample, extra[usable], contrasts, separation, slots)
    return places[0], model.column_terms(sample, extra[usable], contrasts).sum(axis=0)


def similar(
    curve: np.ndarray, curves: np.ndarray, grid: np.ndarray, weights: np.ndarray, count: int = 5
) -> np.ndarray:
    """The rows of `curves` nearest to the curve, where `weights` (channels, 3, points) lie."""
    totals, distances = weights.sum(axis=2), np.zeros(len(curves))
    for view in np.argsort(-totals, axis=None)[:SIMILAR_VIEWS]:
        channel, order = np.unravel_index(view, totals.shape)
        gaps = derivative(curves[:, channel] - curve[channel], grid, int(order))
        if (squared := gaps**2 @ weights[channel, order])[~np.isnan(squared)].any():
            distances += totals[channel, order] * squared / np.median(squared[squared > 0])
    return distances.argsort(kind="stable")[:count]


def truth_matrix(model: Any, y: ArrayLike) -> np.ndarray:
    """Targets as numbers, with a column for each of the model's outputs. NaN is unknown."""
    y = np.asarray(y)
    if not hasattr(model, "predict_proba") or (y.ndim == 2 and y.shape[1] > 1):
        return y.reshape(len(y), -1).astype(float)
    codes = pd.Index(model.classes_).get_indexer(y.ravel())[:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(len(model.classes_)))


def telling_rows(truth: np.ndarray, count: int) -> np.ndarray:
    """At most `count` rows with a known target, taken from the kinds of target in turn."""
    known = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(truth).all(axis=1)))
    kinds = pd.util.hash_pandas_object(pd.DataFrame(truth[known]), index=False)
    turn = kinds.groupby(kinds).cumcount()
    return np.sort(known[np.argsort(turn.to_numpy(), kind="stable")[:count]])


def centred(values: np.ndarray) -> np.ndarray:
    """Each column less its mean, and zero where it is unknown."""
    mean = np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return np.nan_to_num(values - mean)


def as_extra(model: Any, extra: ArrayLike | None, rows: int) -> np.ndarray:
    """(rows, columns) beside the curve, even where the model has none."""
    shape = rows, getattr(model, "n_extra_", 0)
    return np.full(shape, np.nan) if extra is None else np.asarray(extra).reshape(shape)


def beside(extra: np.ndarray) -> dict[str, np.ndarray]:
    """The columns as an argument of `fit` or `predict`, which not every model takes."""
    return {"extra": extra} if extra.shape[1] else {}


def _places(
    model: Any,
    sample: CurveSample,
    extra: np.ndarray,
    contrasts: np.ndarray,
    separation: np.ndarray,
    slots: np.ndarray,
) -> np.ndarray:
    """(slots, channels, derivatives, points): each place's part in the score to explain.

    Curves that have the same one of `slots` are added up.
    """
    weights = separation.astype(float) + LEAST_SEPARATION
    running = np.pad(weights.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    count = slots.max(initial=-1) + 1
    changes = np.zeros((*running.shape, count))
    for channel, order, start, stop, amounts in model.window_terms(sample, extra, contrasts):
        start = np.clip(start, 0, sample.points - 1)
        stop = np.clip(stop, start + 1, sample.points)
        rates = amounts / (running[channel, order][stop] - running[channel, order][start])
        flat = changes[channel, order].reshape(-1)
        for edge, change in ((start, rates), (stop, -rates)):
            np.add.at(flat, *map(np.ravel, np.broadcast_arrays(edge * count + slots, change)))
    return np.moveaxis(changes.cumsum(axis=2)[:, :, :-1], -1, 0) * weights
