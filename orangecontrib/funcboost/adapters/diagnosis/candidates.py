"""The predictions of each learner or saved model, before anything is scored."""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Domain, Table

from ...core.inputs import Progress, part_of
from ...core.roles import healthy_class, name_key
from ...core.validation.diagnostic import cross_validate, require_contrast
from ..base_learner import EstimatorLearner
from ..base_model import EstimatorModel
from ..tables import listed
from .any_model import as_estimator_model, fit_model, prediction_intervals
from .participants import Participants, disease_names
from .split import Split, without_trained


@dataclass(eq=False)
class Candidate:
    """`predictions` has a line for each row of the tested table, NaN where there is none.

    A line holds the probabilities of the model's diagnoses, or a number and its interval.
    `held_out` is the same for the training table, and sets the thresholds of a learner's model.
    """

    predictions: np.ndarray
    used: list[list[set]]  # for each fit and diagnosis, the features that count
    columns: list[int | None]  # the model's column for each of the tested cohort's diagnoses
    model: EstimatorModel | None = None  # after cross-validation, it is fitted when needed
    learner: Learner | None = None  # None for a saved model
    held_out: np.ndarray = field(default_factory=lambda: np.empty(0))
    trained_on: np.ndarray | None = None  # which rows of the tested table

    def __post_init__(self) -> None:
        if self.unpredicted.all():
            raise ValueError("It gave no prediction for any row.")

    @property
    def unpredicted(self) -> np.ndarray:
        return np.isnan(self.predictions[:, 0])


def try_learner(learner: Learner, split: Split, progress: Progress) -> Candidate:
    training, testing = split.training, split.testing
    learner = _with_reference(learner, training)
    columns = match_diagnoses(training.data.domain, testing, training.healthy)
    models: list[EstimatorModel] = []  # the latest alone, as they can be large

    def fit_predict(train: np.ndarray, test: np.ndarray, part: Progress) -> tuple[np.ndarray, list]:
        models[:] = [fit_model(learner, training.table(training.rows[train]), part)]
        return _predict(models[0], training.table(training.rows[test])), models[0].features_used()

    folds = split.held_out_folds
    refit = not split.cross_validated and split.threshold_part is None
    share = len(folds) / (len(folds) + refit)
    held_out = np.empty((len(training.rows), 0))
    used: list[list[set]] = []
    if folds:
        held_out, used = cross_validate(
            split.folds, fit_predict, part_of(progress, 0, share), folds
        )
    held_out = _spread(held_out, training.rows, training)
    if split.cross_validated:
        return Candidate(held_out, used, columns, None, learner, held_out)
    if refit:
        models[:] = [fit_model(learner, training.table(training.rows), part_of(progress, share, 1))]
    candidate = _apply(models[0], testing, columns)
    candidate.learner, candidate.held_out = learner, held_out
    return candidate


def try_model(model: Model, split: Split) -> Candidate:
    ours = as_estimator_model(model)
    return _apply(ours, split.testing, match_diagnoses(ours.domain, split.testing))


def check_learnable(training: Participants) -> None:
    if not training.data.domain.attributes:
        raise ValueError(
            "The data has no features. Pass recordings through Codogram or Heartbeats."
        )
    if not training.numeric:
        require_contrast(training.reference)


def match_diagnoses(
    domain: Domain, testing: Participants, healthy: int | None = None
) -> list[int | None]:
    """For each of a cohort's diagnoses, its column in a model with these targets, or None."""
    own, target = disease_names(domain), testing.data.domain.class_var
    if domain.has_continuous_class != testing.numeric:
        raise ValueError("One of the model and the data has a numeric target, and one has classes.")
    if testing.numeric and name_key(domain.class_var.name) != name_key(target.name):
        raise ValueError(
            f"It predicts '{domain.class_var.name}', but the data's target is '{target.name}'. "
            "Choose the target in Select Columns, or rename it in Edit Domain."
        )
    if own == testing.names:
        return list(range(len(own)))
    keys = {name_key(name): column for column, name in enumerate(own)}
    columns = [keys.get(name_key(name)) for name in testing.names]
    if domain.class_var is not None and target is not None and testing.healthy is not None:
        # "Normal" in one hospital is "healthy" in another.
        if healthy is None and (name := healthy_class(own)) is not None:
            healthy = own.index(name)
        if columns[testing.healthy] is None and healthy not in columns:
            columns[testing.healthy] = healthy
    if all(columns[contrast.disease] is None for contrast in testing.reference.contrasts()):
        raise ValueError(
            f"It tells {listed(own)}, but the data has {listed(testing.names)}. Give the same "
            "diagnoses the same names, in Import ECG or Edit Domain."
        )
    return columns


def _apply(model: EstimatorModel, testing: Participants, columns: list[int | None]) -> Candidate:
    seen = np.zeros(len(testing.data), dtype=bool)
    seen[testing.rows] = model.trained_on(testing.table(testing.rows))
    rows = without_trained(testing, seen).rows
    predictions = _spread(_predict(model, testing.table(rows)), rows, testing)
    return Candidate(predictions, [model.features_used()], columns, model, trained_on=seen)


def _predict(model: EstimatorModel, data: Table) -> np.ndarray:
    if not model.domain.has_continuous_class:
        return model.probabilities(data)
    return np.column_stack([model(data), prediction_intervals(model, data)])


def _spread(values: np.ndarray, rows: np.ndarray, cohort: Participants) -> np.ndarray:
    """From a line for each of `rows` to one for every row of the cohort's table."""
    spread = np.full((len(cohort.data), *values.shape[1:]), np.nan)
    spread[rows] = values
    return spread


def _with_reference(learner: Learner, training: Participants) -> Learner:
    """Naive Bayes sets each disease against a reference class, by default the healthy."""
    target = training.data.domain.class_var
    unset = isinstance(learner, EstimatorLearner) and learner.params.get("reference", "") is None
    if target is None or training.healthy is None or not unset:
        return learner
    learner = deepcopy(learner)
    learner.params["reference"] = target.values[training.healthy]
    return learner
