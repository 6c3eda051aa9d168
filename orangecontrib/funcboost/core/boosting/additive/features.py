"""The features that the rounds choose from, and the terms that the chosen ones become."""

from dataclasses import dataclass

import numpy as np

from ....saved import Stored
from ...curves.anchors import MEASURES, Anchors
from ...curves.scans import spread_scans
from ...curves.views import CurveSample
from ...inputs import Progress
from ...rows import LabelledRows
from .columns import ColumnAnchors
from .newton import Step

ANCHORS = 16  # to a view or a column
CLIP = 4  # standard deviations; a wild curve must not outvote all other terms


@dataclass(frozen=True, eq=False)
class Terms(Stored):
    """What the anchors of one view or column add to the class scores."""

    anchors: Anchors | ColumnAnchors
    centre: np.ndarray
    scale: np.ndarray
    slopes: np.ndarray  # (classes, measures, anchors)

    def features(self, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
        if isinstance(self.anchors, Anchors):
            return _standardize(self.anchors.measure(sample), self.centre, self.scale)
        return np.nan_to_num(_standardize(self.anchors.measure(extra), self.centre, self.scale))

    def scores(self, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
        slopes = self.slopes.reshape(len(self.slopes), -1)
        return slopes @ self.features(sample, extra).reshape(slopes.shape[1], -1)


class Candidates:
    """Standardized features of the training curves, a row each, with the patient they come from."""

    def __init__(
        self,
        sample: CurveSample,
        extra: np.ndarray,
        labelled: LabelledRows,
        n_views: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        # All classes give equally many anchors: a rare one needs them most.
        odds = labelled.weights / labelled.shares[labelled.codes]
        sources = rng.choice(
            len(labelled), (n_views + extra.shape[1], ANCHORS), p=odds / odds.sum()
        )
        self._shape = len(sources), len(MEASURES), ANCHORS
        self._anchors: list[Anchors | ColumnAnchors] = []
        values = np.empty((*self._shape, len(labelled)), dtype=np.float32)
        for number, scan in enumerate(spread_scans(sample, n_views, rng)):
            progress(number / n_views)
            anchors = Anchors.cut(scan, sample, sources[number], rng)
            values[number] = anchors.measure(sample)
            self._anchors.append(anchors)
        _hide_own_match(values[:n_views, :3], sources[:n_views])
        for column in range(extra.shape[1]):
            numbers = ColumnAnchors.cut(column, extra, sources[n_views + column])
            measured = numbers.measure(extra)
            known = ~np.isnan(measured)
            mean = measured.sum(-1, where=known) / np.maximum(known.sum(-1), 1)
            values[n_views + column] = np.where(known, measured, mean[..., None])
            self._anchors.append(numbers)

        self._centre = values.mean(axis=-1, keepdims=True)
        values -= self._centre
        spread = np.sqrt(np.einsum("...i,...i", values, values) / len(labelled))[..., None]
        varies = spread > 1e-5 * np.abs(self._centre) + 1e-12
        self._scale = varies / np.where(varies, spread, 1)
        self.values = _standardize(values, 0, self._scale).reshape(-1, len(labelled))
        self.patients = np.broadcast_to(labelled.patients[sources][:, None], self._shape).ravel()

    def terms(self, step: Step) -> list[Terms]:
        """The step's model, with only the anchors that it uses."""
        by_view = step.slopes.reshape(-1, *self._shape).swapaxes(0, 1)
        return [
            Terms(anchors[used], centre[:, used], scale[:, used], slopes[..., used])
            for anchors, centre, scale, slopes in zip(
                self._anchors, self._centre, self._scale, by_view, strict=True
            )
            if (used := slopes.any(axis=(0, 1))).any()
        ]


def _hide_own_match(distances: np.ndarray, sources: np.ndarray) -> None:
    """No new curve matches an anchor exactly, so its own curve takes the next smallest distance."""
    views, anchors = np.indices(sources.shape)
    distances[views, :, anchors, sources] = np.inf
    distances[views, :, anchors, sources] = distances.min(axis=-1).swapaxes(1, 2)


def _standardize(values: np.ndarray, centre: np.ndarray | int, scale: np.ndarray) -> np.ndarray:
    values -= centre
    values *= scale
    return values.clip(-CLIP, CLIP, out=values)
