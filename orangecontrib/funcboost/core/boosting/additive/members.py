"""Terms of anchors: a few small models, each boosted on views and anchors of its own."""

from dataclasses import dataclass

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
from .sums import Sum, Summand, Terms, measure, standardize
from .targets import Diagnoses, Targets

ANCHORS = 16  # to a view, and at most to a column
COLUMN_ANCHORS = 400  # over all columns
SHARING_CHANNELS = 8  # so many share one set of views


class Member:
    """One model's anchors, and its rounds without each of some folds (None: with all curves)."""

    def __init__(
        self,
        sample: CurveSample,
        extra: np.ndarray,
        targets: Targets,
        n_views: int,
        rng: np.random.Generator,
    ) -> None:
        # All classes give equally many anchors: a rare one needs them most.
        labelled = targets.labelled()
        odds = labelled.weights / labelled.shares[labelled.codes]
        views = max(sample.channels, n_views, n_views * sample.channels // SHARING_CHANNELS)
        sources = rng.choice(len(odds), (views + extra.shape[1], ANCHORS), p=odds / odds.sum())
        per_column = max(1, COLUMN_ANCHORS // max(extra.shape[1], 1))
        self._sources = [*sources[:views], *sources[views:, :per_column]]
        self._anchors: list[Anchors | ColumnAnchors] = [
            Anchors.cut(scan, sample, rows, rng)
            for scan, rows in zip(spread_scans(sample, views, rng), sources, strict=False)
        ]
        for column, rows in enumerate(self._sources[views:]):
            self._anchors.append(ColumnAnchors.cut(column, extra, rows))
        self._scaling: list[tuple[np.ndarray, np.ndarray]] = []
        self.rounds: dict[int | None, list[Step]] = {}

    def fit(
        self,
        sample: CurveSample,
        extra: np.ndarray,
        targets: Targets,
        folds: dict[int | None, np.ndarray],
        n_rounds: int,
        progress: Progress,
    ) -> None:
        features, sources = self._measure(sample, extra, part_of(progress, 0, 0.5))
        boost = descent_rounds if isinstance(targets, Diagnoses) else newton_rounds
        ridges = falling_ridges(n_rounds, len(targets))
        for run, (fold, held) in enumerate(folds.items()):
            steps = self.rounds[fold] = []
            # An anchor cut from a held-out patient would know that patient.
            for step in boost(features, targets.weighted(~held), ~held[sources], ridges):
                steps.append(step)
                progress(0.5 + 0.5 * (run + len(steps) / n_rounds) / len(folds))

    def _measure(
        self, sample: CurveSample, extra: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features, a row each, and the curve that each one's anchor comes from."""
        most = len(MEASURES) * sum(map(len, self._sources))
        features = np.empty((most, sample.size), dtype=np.float32)
        sources: list[int] = []
        for number, (anchors, rows) in enumerate(zip(self._anchors, self._sources, strict=True)):
            progress(number / len(self._anchors))
            values = measure(anchors, sample, extra)
            if isinstance(anchors, Anchors):
                hide_own_match(values[:3], rows)
            self._scaling.append(standardize(values))
            values = values.reshape(-1, sample.size)
            np.tanh(values, out=features[len(sources) :][: len(values)])
            sources += rows.tolist() * (len(values) // len(rows))
        return features[: len(sources)], np.array(sources)

    def keep(self, n_rounds: int) -> None:
        """Forget all but the models after so many rounds."""
        for steps in self.rounds.values():
            steps[:] = [steps[n_rounds - 1]._replace(scores=np.empty(0))]

    def model(self, fold: int | None) -> Sum:
        """The last round's, with only the anchors that it uses."""
        step = self.rounds[fold][-1]
        ends = np.cumsum([centre.size for centre, _ in self._scaling])
        slopes = np.zeros((len(step.slopes), ends[-1]), dtype=np.float32)
        slopes[:, step.chosen] = step.slopes
        terms: list[Summand] = []
        for anchors, (centre, scale), end in zip(self._anchors, self._scaling, ends, strict=True):
            own = slopes[:, end - centre.size : end].reshape(-1, *centre.shape[:2])
            if len(used := np.flatnonzero(own.any(axis=(0, 1)))):
                terms.append(Terms(anchors[used], centre[:, used], scale[:, used], own[..., used]))
        return Sum(terms, step.intercepts)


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
        cls, members: list[Member], targets: Targets, folds: list[np.ndarray], stop_early: bool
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
            kept = _rounds_to_keep(candidates, held_out) if stop_early else kept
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


def _rounds_to_keep(scores: np.ndarray, held_out: Targets) -> int:
    losses = []
    for each in scores:
        factors, intercepts = held_out.calibration(each)
        losses.append(held_out.squared_errors(factors * each + intercepts))
    return 1 + choose(
        np.array(losses) / held_out.dispersion(scores), held_out.row_weights, held_out.patients
    )
