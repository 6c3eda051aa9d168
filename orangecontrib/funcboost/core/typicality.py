"""How unusual a curve is beside the training curves.

`Reach` is quick, and tells every prediction whether a curve is far outside them. `Typicality` is
finer, and also notices a kind of curve that merely was not among them.
"""

from functools import cached_property
from typing import Any

import numpy as np

from ..saved import Stored
from .curves.anchors import Anchors, hide_own_match
from .curves.distances import STRANGER, blocks, leave_out, squared_distances
from .curves.scans import spread_scans
from .curves.views import CurveSample
from .validation.folds import patient_folds

REFERENCES = 256
OUTLINE_BINS, MOST_BINS = 64, 256  # of one channel, and of all
# In multiples of the gap around an outlying training curve. Ordinary new curves stay under four.
FADES_FROM, FADES_TO = 5, 10
VIEWS, ANCHORS = 8, 16
MEASURES = ("in place", "nearby", "anywhere", "count of matches")


def reference_rows(rows: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:REFERENCES])


def belong_elsewhere(curves: np.ndarray, own: np.ndarray, others: np.ndarray) -> bool:
    """Whether most curves are like the `others`, in a way that none of their `own` kind is."""
    rows = np.ma.masked_invalid(np.concatenate([own, curves])).reshape(len(own) + len(curves), -1)

    def surprise(among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's squared standard deviations from their mean, and twice its normal log loss."""
        among = np.ma.masked_invalid(among).reshape(len(among), -1)
        variance = among.var(axis=0).mean()
        squares = np.ma.divide(((rows - among.mean(axis=0)) ** 2).mean(axis=1), variance)
        return squares, squares + np.ma.log(variance)

    squares, loss = surprise(others)
    elsewhere = np.ma.filled((squares < 9) & (loss + 3 < surprise(own)[1]), False)
    return 2 * elsewhere[len(own) :].sum() > len(curves) and not elsewhere[: len(own)].any()


def _to_others(references: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Squared distances among the references, without those within a patient."""
    return leave_out(squared_distances(references, references), patients, patients)


class Reach(Stored):
    """Where the training curves lie, by their coarse outlines and the slopes of those."""

    def __init__(self, sample: CurveSample, patients: np.ndarray):
        bins = min(sample.points, OUTLINE_BINS, max(2, MOST_BINS // sample.channels))
        self.edges = np.linspace(0, sample.points, bins + 1).astype(int)
        outlines, rows = self._outlines(sample), reference_rows(sample.size)
        self.outlines = outlines[..., rows]
        # A few curves show little of how far others may lie.
        allowance = 1 + 4 / sample.size
        gaps = np.array([_widest_gap(form, patients[rows]) for form in _with_slopes(self.outlines)])
        self.fades_from, self.fades_to = np.outer([FADES_FROM, FADES_TO], allowance * gaps)
        if len(rows) < sample.size:  # a rare kind of training curve must not be taken for strange
            remoteness = (self._nearest(outlines) / gaps).max(axis=1)
            remote = np.argsort(-remoteness)[: min(REFERENCES, np.sum(remoteness > 2))]
            self.outlines = outlines[..., np.append(rows, remote)]

    def _outlines(self, sample: CurveSample) -> np.ndarray:
        """(channels, bins, curves)."""
        means = np.add.reduceat(sample.curves, self.edges[:-1], axis=2) / np.diff(self.edges)
        return np.ascontiguousarray(means.transpose(1, 2, 0), dtype=np.float32)

    def _nearest(self, outlines: np.ndarray) -> np.ndarray:
        """(curves, 2): the least distance to a reference, by level and by slope."""
        nearest = np.empty((outlines.shape[2], 2))
        for block in blocks(len(nearest), REFERENCES):
            pairs = zip(
                _with_slopes(self.outlines), _with_slopes(outlines[..., block]), strict=True
            )
            nearest[block] = np.transpose([squared_distances(*pair).min(axis=0) for pair in pairs])
        return np.sqrt(nearest)

    def trust(self, sample: CurveSample) -> np.ndarray:
        """1 within reach of the training curves, falling to 0 far beyond."""
        nearest = self._nearest(self._outlines(sample))
        return (
            ((self.fades_to - nearest) / (self.fades_to - self.fades_from)).min(axis=1).clip(0, 1)
        )


def _with_slopes(outlines: np.ndarray) -> list[np.ndarray]:
    return [np.concatenate(outlines), np.concatenate(np.diff(outlines, axis=1))]


def _widest_gap(curves: np.ndarray, patients: np.ndarray) -> float:
    """From a training curve to the nearest of another patient, the wildest curves aside."""
    gaps = np.sort(_to_others(curves, patients).min(axis=0))
    gaps = gaps[gaps < STRANGER]
    gap = gaps[int(0.99 * (len(gaps) - 1))] if len(gaps) else 0.0
    # Copies leave no gaps at all. Curves are standardized, so the last floor has no unit.
    spread = np.median(((curves - curves.mean(axis=1, keepdims=True)) ** 2).sum(axis=0))
    return float(np.sqrt(max(gap, spread / 16, 1e-6)))


class Neighborhoods(Stored):
    """Scores a curve by its distance to a reference, relative to the room around that one."""

    def __init__(self, features: np.ndarray, classes: np.ndarray, patients: np.ndarray):
        """`features` has a column for each reference."""
        self.scales = _feature_scales(features, classes)[:, None].astype(np.float32)
        self.references = features * self.scales
        nearest = np.sort(_to_others(self.references, patients), axis=0)[:2]
        room = np.sqrt(np.where(nearest < STRANGER, nearest, 0)).mean(axis=0)
        self.room = (room + 0.1 * room.mean() + 1e-6)[:, None]

    def scores(self, features: np.ndarray) -> np.ndarray:
        return (squared_distances(self.references, features * self.scales) / self.room).min(axis=0)


def _feature_scales(features: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A feature counts the more, the better it tells the known classes apart."""
    members = classes[:, None] == np.unique(classes)
    means = features @ (members / members.sum(axis=0))
    variance = features.var(axis=1, dtype=float)
    variance += 1e-6 * variance.mean() + 1e-12
    within = ((features - means @ members.T) ** 2).mean(axis=1) / variance
    return np.sqrt((1.05 - within).clip(0) / (within + 0.1) / variance)


class Typicality(Stored):
    """P-values from distances to anchors. It is worked out when it is first used or saved."""

    def __init__(self, sample: CurveSample, classes: np.ndarray, patients: np.ndarray):
        self._training = sample, classes, patients

    @cached_property
    def _scorer(self) -> tuple[list[Anchors], Neighborhoods, np.ndarray]:
        """The anchors, the neighborhoods of all references, and their sorted held-out scores."""
        sample, classes, patients = self._training
        rng = np.random.default_rng(0)
        anchors, measured = [], []
        for scan in spread_scans(sample, max(VIEWS, sample.channels), rng):
            sources = rng.integers(sample.size, size=ANCHORS)
            anchors.append(Anchors.cut(scan, sample, sources, rng, MEASURES))
            measured.append(anchors[-1].measure(sample))
            hide_own_match(measured[-1][:3], sources)
        features = np.concatenate(measured).reshape(-1, sample.size)
        folds, scores = patient_folds(classes, patients, n_folds=10), np.zeros(sample.size)
        for held in folds == np.unique(folds)[:, None]:
            if not held.all():
                others = Neighborhoods(features[:, ~held], classes[~held], patients[~held])
                scores[held] = others.scores(features[:, held])
        return anchors, Neighborhoods(features, classes, patients), np.sort(scores)

    def __getstate__(self) -> dict[str, Any]:
        return {"_scorer": self._scorer}

    def p_values(self, sample: CurveSample, beyond_reach: np.ndarray) -> np.ndarray:
        """The new curve counts itself among the held-out ones, as a conformal p-value does."""
        anchors, neighborhoods, held_out = self._scorer
        scores = np.where(beyond_reach, np.inf, neighborhoods.scores(_features(anchors, sample)))
        return 1 - held_out.searchsorted(scores) / (len(held_out) + 1)


def _features(anchors: list[Anchors], sample: CurveSample) -> np.ndarray:
    return np.vstack([np.concatenate(each.measure(sample)) for each in anchors])
