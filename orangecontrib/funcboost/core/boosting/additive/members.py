"""Terms of anchors: a few small models, each boosted on views and anchors of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...curves.anchors import MEASURES, Anchors, hide_own_match
from ...curves.scans import spread_scans
from ...curves.views import CurveSample
from ...inputs import Progress, part_of
from ...validation.stopping import History, choose
from .columns import ColumnAnchors
from .descent import descent_rounds
from .newton import newton_rounds
from .rounds import Step, falling_ridges
from .sums import Sum, Terms, measure, standardize
from .targets import Diagnoses, Numbers, Targets

ANCHORS = 36  # to a view; half as many where there are many channels, and to a column
COLUMN_ANCHORS = 400  # over all columns
SHARING_CHANNELS = 4  # so many share one set of views
MOST_SINGLES = 60_000_000  # values of features; descent can do with more in half precision
GENTLE = 0.3  # the steepness of the squashing for a number, which must follow its measures far out

type Drawn = tuple[Anchors | ColumnAnchors, np.ndarray]  # with the rows that they were cut from


class Member:
    """One model's anchors, and its rounds without each of some folds (None: with all curves)."""

    def __init__(self, n_views: int, bins: int, n_rounds: int, rng: np.random.Generator) -> None:
        self.n_views, self.bins, self.n_rounds, self.rng = n_views, bins, n_rounds, rng
        self.measures: list[SquashedMeasures] = []
        self.rounds: dict[int | None, list[Step]] = {}

    def fit(
        self,
        sample: CurveSample,
        extra: np.ndarray,
        targets: Targets,
        folds: dict[int | None, np.ndarray],
        progress: Progress,
    ) -> None:
        drawn = list(self._draw(sample, extra, targets))
        features, sources = self._measure(drawn, sample, extra, targets, part_of(progress, 0, 0.5))
        boost = descent_rounds if isinstance(targets, Diagnoses) else newton_rounds
        ridges = falling_ridges(self.n_rounds, len(targets))
        for run, (fold, held) in enumerate(folds.items()):
            steps = self.rounds[fold] = []
            # An anchor cut from a held-out patient would know that patient.
            for step in boost(features, targets.weighted(~held), ~held[sources], ridges):
                steps.append(step)
                progress(0.5 + 0.5 * (run + len(steps) / self.n_rounds) / len(folds))

    def _draw(self, sample: CurveSample, extra: np.ndarray, targets: Targets) -> Iterator[Drawn]:
        # All classes give equally many anchors: a rare one needs them most.
        labelled = targets.labelled()
        odds = labelled.weights / labelled.shares[labelled.codes]
        views = max(
            self.n_views, self.n_views * sample.channels // SHARING_CHANNELS, sample.channels
        )
        columns = extra.shape[1]
        sources = self.rng.choice(len(odds), (views + columns, ANCHORS), p=odds / odds.sum())
        count = ANCHORS if sample.channels <= SHARING_CHANNELS else ANCHORS // 2
        scans = spread_scans(sample, views, self.rng, self.bins)
        for scan, rows in zip(scans, sources, strict=False):
            yield Anchors.cut(scan, sample, rows[:count], self.rng), rows[:count]
        count = np.clip(COLUMN_ANCHORS // max(columns, 1), 1, ANCHORS // 2)
        for column, rows in enumerate(sources[views:, :count]):
            yield ColumnAnchors.cut(column, extra, rows), rows

    def _measure(
        self,
        drawn: list[Drawn],
        sample: CurveSample,
        extra: np.ndarray,
        targets: Targets,
        progress: Progress,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features, a row each, and the curve that each one's anchor comes from."""
        most = len(MEASURES) * sum(len(rows) for _, rows in drawn)
        steepness = GENTLE if isinstance(targets, Numbers) else 1
        halved = isinstance(targets, Diagnoses) and most * sample.size > MOST_SINGLES
        features = np.empty((most, sample.size), dtype=np.float16 if halved else np.float32)
        sources: list[int] = []
        for number, (anchors, rows) in enumerate(drawn):
            progress(number / len(drawn))
            values, shifts = measure(anchors, sample, extra), np.zeros(1, dtype=np.float32)
            if isinstance(anchors, Anchors):
                hide_own_match(values[:3], rows)
                shifts = self.rng.uniform(-1, 1, (*values.shape[:2], 1)).astype(np.float32)
            self.measures.append(SquashedMeasures.of(anchors, values, shifts, steepness))
            features[len(sources) :][: len(values) * len(rows)] = np.concatenate(values)
            sources += rows.tolist() * len(values)
        return features[: len(sources)], np.array(sources)

    def keep(self, n_rounds: int) -> None:
        """Forget all but the models after so many rounds."""
        for steps in self.rounds.values():
            steps[:] = [steps[n_rounds - 1]._replace(scores=np.empty(0))]

    def model(self, fold: int | None) -> Sum:
        """The last round's, with only the anchors that it uses."""
        step = self.rounds[fold][-1]
        ends = np.cumsum([each.centre.size for each in self.measures])
        slopes = np.zeros((len(step.slopes), ends[-1]), dtype=np.float32)
        slopes[:, step.chosen] = step.slopes
        pairs = zip(self.measures, np.split(slopes, ends[:-1], axis=1), strict=True)
        return Sum([each.terms(own) for each, own in pairs if own.any()], step.intercepts)


class SquashedMeasures(NamedTuple):
    """Measures are standardized, shifted, squashed by tanh and standardized again.

    With random shifts, some features tell apart the nearest curves, and some the farthest.
    """

    anchors: Anchors | ColumnAnchors
    centre: np.ndarray
    scale: np.ndarray
    level: np.ndarray
    second_scale: np.ndarray

    @classmethod
    def of(
        cls,
        anchors: Anchors | ColumnAnchors,
        values: np.ndarray,
        shifts: np.ndarray,
        steepness: float,
    ) -> Self:
        """`values` become the features, in place."""
        centre, scale = standardize(values)
        shifts = shifts * (scale > 0)
        np.tanh((values - shifts) * steepness, out=values)
        centre += shifts / np.where(scale > 0, scale, 1)
        return cls(anchors, centre, scale * steepness, *standardize(values))

    def terms(self, slopes: np.ndarray) -> Terms:
        slopes = slopes.reshape(-1, *self.centre.shape[:2]) * self.second_scale[..., 0]
        used = np.flatnonzero(slopes.any(axis=(0, 1)))
        centre, scale, level = (each[:, used] for each in (self.centre, self.scale, self.level))
        return Terms(self.anchors[used], centre, scale, slopes[..., used], level)


@dataclass(frozen=True)
class AnchorFit:
    """The mean of the members, after as many rounds as held-out curves approve."""

    members: list[Member]
    history: History
    scores: np.ndarray  # of held-out curves
    name = "anchors"
    expected_share = 1.0

    @classmethod
    def judged(
        cls,
        members: list[Member],
        targets: Targets,
        folds: list[np.ndarray],
        stop_early: bool,
        progress: Progress,
    ) -> "AnchorFit":
        def mean_scores(fold: int | None) -> np.ndarray:
            """(rounds, outputs, curves)."""
            runs = [member.rounds[fold] for member in members if fold in member.rounds]
            return np.mean([[step.scores for step in steps] for steps in runs], axis=0)

        baseline, scores = targets.baseline(), mean_scores(None)
        training = np.array([targets.error(baseline + each) for each in scores])
        for fold, held in enumerate(folds):
            scores[..., held] = mean_scores(fold)[..., held]
        kept, errors, reason = len(scores), np.empty(0), "No curves could be held out."
        if folds:
            tested = np.any(folds, axis=0)
            held_out, candidates = targets[tested], baseline + scores[..., tested]
            errors = np.array([held_out.error(each) for each in candidates])
            kept = _rounds_to_keep(candidates, held_out, progress) if stop_early else kept
            reason = "Fewer rounds did not do clearly better on held-out curves."
            if kept < len(scores):
                reason = "More rounds made the predictions worse on held-out curves."
            elif not stop_early:
                reason = "All rounds were asked for."
        for member in members:
            member.keep(kept)
        return cls(members, History(training, errors, None, kept, reason), scores[kept - 1])

    def model(self, fold: int | None) -> Sum:
        first, *others = [each.model(fold) for each in self.members if fold in each.rounds]
        return sum(others, first) * np.full(len(first.intercepts), 1 / (1 + len(others)))


def _rounds_to_keep(scores: np.ndarray, held_out: Targets, progress: Progress) -> int:
    losses = []
    for number, each in enumerate(scores):
        progress(number / len(scores))
        factors, intercepts = held_out.calibration(each)
        losses.append(held_out.squared_errors(factors * each + intercepts))
    return 1 + choose(
        np.array(losses) / held_out.dispersion(scores), held_out.row_weights, held_out.patients
    )
