"""What LogitBoost and L2Boost share: their terms, their folds and their stopping."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ....saved import State
from ...base import CurveEstimator
from ...curves.views import CurveSample
from ...inputs import Progress, part_of
from ...parameters import parameter
from ...validation.folds import patient_folds
from ..separation import separation
from ..terms import Booster, WindowTerms
from .bins import Bins
from .blend import Fit, blend
from .columns import ExtraColumns
from .linear import LinearFit
from .members import AnchorFit, Member
from .sums import Sum
from .targets import Targets
from .trees import TreeFit

MEMBER_BINS = (9, 6, 14, 8, 11)  # in the windows of each member
QUICK_MEMBERS = 2
FOLDS = 4
MOST_CURVES = 24_000  # a larger training set is sampled, with weights
FEW_CURVES = 250  # up to here every member is tried on every fold; beyond, on one at most
# Trees need many curves to match anchors on the curve alone, and few to be of use on columns.
CURVES_FOR_TREES, CURVES_FOR_TREES_ON_COLUMNS = 2000, 100

EARLY_STOPPING = "Choose the number of rounds on held-out curves"
QUICK = "Over twice as fast and a little less accurate: two members, no linear terms and no trees."


class TrainingData(NamedTuple):
    sample: CurveSample
    extra: np.ndarray
    targets: Targets
    rows: np.ndarray  # of X


@dataclass(frozen=True)
class Blended:
    """The kinds of term with their calibrated factors, and the rows of X in each fold."""

    fits: list[Fit]
    factors: np.ndarray  # (kinds, outputs)
    intercepts: np.ndarray
    folds: list[np.ndarray]

    def model(self, fold: int | None) -> Sum:
        pairs = zip(self.fits, self.factors, strict=True)
        return sum((fit.model(fold) * own for fit, own in pairs), Sum([], self.intercepts))


@dataclass(eq=False, repr=False)
class AdditiveBooster(CurveEstimator, Booster):
    """Scores that are sums of anchors' terms, linear terms and trees."""

    n_rounds: int = parameter(5, "Most rounds", low=1, high=100)
    n_views: int = parameter(
        12, "Views for each member", low=1, high=500, hint="More are slower, and a little steadier."
    )

    # The derivative that linear terms see, and whether each curve is normalized.
    LINEAR_FORMS: ClassVar[list[tuple[int, bool]]] = [(0, False), (1, False)]

    if TYPE_CHECKING:  # the subclasses declare these, each in the order of its own signature
        early_stopping: bool = True
        random_state: int | None = 0
        quick: bool = False

    def __getstate__(self) -> State:
        """The models of the folds are large, and know which rows were held out."""
        return {name: value for name, value in vars(self).items() if name != "_blended"}

    def _training_data(
        self,
        curves: np.ndarray,
        used: np.ndarray,
        sample: CurveSample,
        targets: Targets,
        extra: Any,
    ) -> TrainingData:
        """`sample` and `targets` are those of the `used` rows."""
        self.extra_columns_ = ExtraColumns.of(extra, len(used))
        self.n_extra_ = len(self.extra_columns_.categories)
        rows, targets = np.flatnonzero(used), targets.weighted(np.ones(len(targets)))
        if len(rows) > MOST_CURVES:
            everyone = targets.labelled()
            some = everyone.at_most(MOST_CURVES, np.random.default_rng(self.random_state))
            targets = targets[some.rows].weighted(some.weights / everyone.weights[some.rows])
            rows = rows[some.rows]
            sample = self._sample(curves[rows])[0]
        columns = np.asfortranarray(self.columns(extra, len(used))[rows])
        return TrainingData(sample, columns, targets, rows)

    def _boost(self, data: TrainingData, progress: Progress) -> tuple[np.ndarray, Targets]:
        """Fit, and return the scores and targets of the curves that were held out."""
        sample, extra, targets, rows = data
        rng, folds = np.random.default_rng(self.random_state), self._folds(targets)
        least = CURVES_FOR_TREES_ON_COLUMNS if extra.size else CURVES_FOR_TREES
        with_trees = bool(folds) and len(rows) >= least and not self.quick
        halfway = 0.375 if with_trees else 0.875
        self.separation_ = separation(sample, targets.labelled())
        anchors = self._fit_anchors(data, folds, rng, part_of(progress, 0, halfway))
        self.history_ = anchors.history
        fits: list[Fit] = [anchors]
        if folds and not self.quick:
            for form in self.LINEAR_FORMS if sample.points > 2 else self.LINEAR_FORMS[:1]:
                progress(halfway)
                fits.append(
                    LinearFit.of(sample, Bins.of_each_channel(sample, *form), targets, folds)
                )
        if with_trees:
            fits.append(
                TreeFit.of(sample, extra, targets, folds, rng, part_of(progress, 0.5, 0.95))
            )
        tested = np.flatnonzero(np.any(folds, axis=0))
        factors, intercepts, scores = self._weigh(fits, targets, tested, part_of(progress, 0.95, 1))
        self._blended = Blended(fits, factors, intercepts, [rows[held] for held in folds])
        self._adopt(self._blended.model(None))
        return scores, targets[tested]

    def _folds(self, targets: Targets) -> list[np.ndarray]:
        """Masks of held-out patients. Each leaves something to learn."""
        numbers = patient_folds(targets.strata(), targets.patients, FOLDS, self.random_state)
        masks = numbers == np.unique(numbers)[:, None]
        folds = [held for held in masks if np.ptp(targets.values[:, ~held], axis=1).any()]
        return folds[:QUICK_MEMBERS] if self.quick and len(targets) > FEW_CURVES else folds

    def _fit_anchors(
        self,
        data: TrainingData,
        folds: list[np.ndarray],
        rng: np.random.Generator,
        progress: Progress,
    ) -> AnchorFit:
        sample, extra, targets, _ = data
        count = QUICK_MEMBERS if self.quick else len(MEMBER_BINS)
        members = [Member(self.n_views, bins, self.n_rounds, rng) for bins in MEMBER_BINS[:count]]
        fitting, judging = part_of(progress, 0, 0.875), part_of(progress, 0.875, 1)
        for number, member in enumerate(members):
            own: dict[int | None, np.ndarray] = {None: np.zeros(len(targets), dtype=bool)}
            for fold, held in enumerate(folds):
                if fold % count == number or len(targets) <= FEW_CURVES and not self.quick:
                    own[fold] = held
            share = part_of(fitting, number / count, (number + 1) / count)
            member.fit(sample, extra, targets, own, share)
        return AnchorFit.judged(members, targets, folds, self.early_stopping, judging)

    def _weigh(
        self, fits: list[Fit], targets: Targets, tested: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each kind's factors, the intercepts, and the held-out scores that they give."""
        baseline, held_out = targets.baseline(), targets[tested]
        scores = np.array([fit.scores[:, tested] for fit in fits])
        self.term_shares_ = {fit.name: 0.0 for fit in fits}
        if not len(tested):
            self.term_shares_[AnchorFit.name] = 1.0
            return np.ones((1, len(baseline))), baseline[:, 0], scores[0]
        expected = np.array([fit.expected_share for fit in fits])
        factors, shares = blend(scores, expected, held_out, progress)
        for fit, share in zip(fits, shares, strict=True):
            self.term_shares_[fit.name] += float(share.mean())
        total = baseline + (factors * scores).sum(axis=0)
        scale, intercepts = held_out.calibration(total)
        calibrated = scale * total + intercepts
        return (factors * scale)[..., 0], (scale * baseline + intercepts)[:, 0], calibrated

    def _adopt(self, model: Sum) -> None:
        self.terms_, self.intercepts_ = model.terms, model.intercepts

    def held_out_models(self) -> list[tuple[np.ndarray, Self]]:
        """The models that the fit tried on held-out patients.

        Returns
        -------
        list of (array, estimator)
            For each inner fold, its rows of the training data and a model whose terms were
            learned without them. A model that was saved or copied has none.
        """
        models = []
        for fold, rows in enumerate(self._blended.folds if "_blended" in vars(self) else []):
            models.append((rows, copy(self)))
            models[-1][1]._adopt(self._blended.model(fold))
        return models

    def columns(self, extra: Any, rows: int) -> np.ndarray:
        return self.extra_columns_.as_numbers(extra, rows)

    def _scores(self, X: ArrayLike, extra: Any) -> tuple[np.ndarray, CurveSample, np.ndarray]:
        """(outputs, usable curves), with those curves and which rows they are."""
        sample, usable = self._sample(X)
        columns = self.columns(extra, len(usable))[usable]
        scores = np.repeat(self.intercepts_[:, None].astype(float), sample.size, axis=1)
        for terms in self.terms_ if sample.size else []:
            scores += terms.scores(sample, columns)
        return scores, sample, usable

    def window_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> Iterator[WindowTerms]:
        for terms in self.terms_ if sample.size else []:
            yield from terms.window_terms(sample, extra, contrasts)

    def column_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> np.ndarray:
        parts = np.zeros((sample.size, self.n_extra_))
        for terms in self.terms_ if sample.size else []:
            terms.add_column_terms(parts, sample, extra, contrasts)
        return parts

    def base_score(self, contrasts: np.ndarray) -> np.ndarray:
        return self.intercepts_ @ contrasts

    def summary(self) -> dict[str, str]:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in self.term_shares_.items())
        return self.history_.summary() | {"Kinds of term": shares}
