"""Why a model of curves decides as it does, in terms of Orange tables."""

from dataclasses import dataclass, field, replace

import numpy as np
from Orange.base import Model
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from ...core.boosting import explain, held_out
from ...core.boosting.held_out import Fold, HeldOut, Importance
from ...core.inputs import Progress, encode_groups, part_of
from ...core.roles import healthy_class
from ...core.validation.folds import patient_folds
from ...core.validation.thresholds import highest
from ..models import BaseCurveModel
from ..patients import patient_ids
from ..targets import yes_index
from .depth import with_metas
from .groups import ORDERS, CurveGroups, thirds

SIMILAR = 5
UNUSUAL = 0.05  # typicality


@dataclass(frozen=True, eq=False)
class Explanation:
    """Where a model finds one class, diagnosis or quantity, or with no `output` all its classes."""

    output: int | None
    groups: CurveGroups
    importance: Importance | None  # None unless the model is boosted and the targets vary


@dataclass(frozen=True, eq=False)
class Appraisal:
    """A table's rows as a model sees them when it has not learned from them."""

    model: BaseCurveModel
    data: Table  # with each curve's typicality, and its hardness where the model has one
    names: list[str]  # of the model's outputs
    held: HeldOut
    trained: np.ndarray  # a flag for each row
    typicality: np.ndarray
    hardness: np.ndarray | None
    explained: dict[int | None, Explanation] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model, data: Table, progress: Progress) -> "Appraisal":
        if not hasattr(model, "layout"):
            raise ValueError("Connect a model of curves, such as one from Functional LogitBoost.")
        estimator = model.estimator
        curves, extra = _inputs(model, data)
        if np.isnan(curves).all():
            raise ValueError("The data has no curves with values.")
        y, trained = _targets(model, data), model.trained_on(data)
        patients = encode_groups(patient_ids(data), len(data))
        folds = _kept_folds(model, data)
        if not folds and trained.any():
            weights = np.where(trained, data.W if data.has_weights() else 1.0, 0)
            refitted = held_out.refitted_folds(
                estimator, curves, y, weights, patients, extra, part_of(progress, 0, 0.6)
            )
            folds = [Fold(rows[trained[rows]], fitted) for rows, fitted in refitted]
        new = np.flatnonzero(~trained)
        parts = patient_folds(y[new], patients[new], held_out.FOLDS) if len(new) else new
        folds += [Fold(new[parts == part], estimator) for part in np.unique(parts)]
        truth = explain.truth_matrix(estimator, y)
        held = HeldOut.of(
            folds, curves, extra, truth, patients, trained.any(), part_of(progress, 0.6, 0.85)
        )

        typicality = held.typicality(estimator, part_of(progress, 0.85, 0.95))
        columns, hardness = {"typicality": typicality}, None
        if hasattr(estimator, "hardness") and not np.isnan(y).all():
            hardness = columns["hardness"] = np.empty(len(data))
            for block in held_out.blocks(np.arange(len(data)), curves):
                progress(0.95)
                hardness[block] = estimator.hardness(curves[block], y[block])
        variables = [ContinuousVariable(name, number_of_decimals=3) for name in columns]
        data = with_metas(data, variables, np.column_stack(list(columns.values())))
        names = model.diagnoses or [model.domain.class_var.name]
        if model.domain.has_discrete_class:
            names = [names[int(value)] for value in estimator.classes_]
        return cls(model, data, names, held, trained, typicality, hardness)

    @property
    def is_boosted(self) -> bool:
        return hasattr(self.model.estimator, "window_terms")

    @property
    def unusual(self) -> np.ndarray:
        """The rows, the most unusual first."""
        return self.typicality.argsort(kind="stable")[: (self.typicality < UNUSUAL).sum()]

    def output(self, name: str) -> int | None:
        """With no such `name`: all classes, the quantity, or the commonest of several diseases."""
        if name in self.names:
            return self.names.index(name)
        if self.model.domain.has_discrete_class:
            return None
        ill = np.array(self.names) != healthy_class(self.names)
        return int(np.argmax(np.where(ill, np.nansum(self.held.truth, axis=0), -np.inf)))

    def explanation(self, name: str, progress: Progress) -> Explanation:
        output, held = self.output(name), self.held
        if output not in self.explained:
            truth, importance = held.truth if output is None else held.truth[:, [output]], None
            if self.is_boosted and explain.centred(truth).any():
                importance = held.importance(self.model.estimator, output, progress)
            self.explained[output] = Explanation(output, _groups(self, output), importance)
        return self.explained[output]

    def described(self, values: np.ndarray, predicted: bool = False) -> list[str]:
        """Each row of truths or of estimates in words; "" where it is unknown."""
        known, model = ~np.isnan(values).all(axis=1), self.model
        if not model.diagnoses:
            texts = [f"{value:.4g}" for value in values[:, 0]]
        elif predicted and model.validation:
            calls = model.validation.calls(model.for_all_diagnoses(np.nan_to_num(values)))
            texts = _joined(
                calls if model.domain.class_var is None else highest(calls), model.diagnoses
            )
        else:
            texts = _joined(
                values > 0.5 if model.domain.class_var is None else highest(values), self.names
            )
        return [text if is_known else "" for text, is_known in zip(texts, known, strict=True)]

    def listing(self, output: int | None) -> tuple[list[str], np.ndarray, list[tuple]]:
        """Headings, row numbers and cells for a list of the curves, the hardest first."""
        data, held = self.data, self.held
        name = next((var for var in data.domain.metas if var.is_string), None)
        labels = data.get_column(name) if name else range(1, len(data) + 1)
        columns = {"Curve": list(map(str, labels))}
        if not np.isnan(held.truth).all():
            columns["True"] = self.described(held.truth)
        columns["Predicted"] = self.described(held.estimates, predicted=True)
        first = np.zeros(len(data))
        if output is not None and self.model.diagnoses:
            first = held.estimates[:, output]
            columns["Probability"] = _decimals(first.clip(0.001, 0.999), 3)  # none is certain
        if self.hardness is not None:
            first = self.hardness
            columns["Hardness"] = _decimals(first, 2)
        columns["Typicality"] = _decimals(self.typicality, 3)
        rows, cells = np.argsort(-first, kind="stable"), list(zip(*columns.values(), strict=True))
        return list(columns), rows, [cells[row] for row in rows]


@dataclass(frozen=True, eq=False)
class Verdict:
    """Why the model gives one curve its score. Stretches that lower it have a negative share."""

    curve: np.ndarray  # (channels, points)
    output: int
    estimate: float  # the probability, or the quantity
    trust: float
    contributions: explain.Contributions | None  # with a term for each of the model's `extra`
    stretches: list[explain.Stretch]
    similar: np.ndarray

    @classmethod
    def of(cls, appraisal: Appraisal, row: Table, name: str) -> "Verdict":
        """With no such `name`, the likeliest class or diagnosis. The row's labels play no part."""
        model, names = appraisal.model, appraisal.names
        estimator, grid = model.estimator, model.layout.grid
        curves, extra = _inputs(model, row)
        if np.isnan(curves).all():
            raise ValueError("The chosen curve has no values. Choose another.")
        estimates = held_out.estimates_of(estimator, curves, extra)[0]
        output = names.index(name) if name in names else int(estimates.argmax())
        parts, stretches = None, []
        weights = np.ones((curves.shape[1], 1, len(grid)))
        if appraisal.is_boosted:
            parts = explain.contributions(estimator, curves[0], output, extra[0])
            parts = parts._replace(extra=model.by_extra_column(parts.extra))
            stretches = explain.stretches(parts.places / total_evidence(parts), grid)
            weights = np.abs(parts.places)
        near = explain.similar(curves[0], appraisal.held.curves, grid, weights, SIMILAR + 1)
        similar = near[appraisal.data.ids[near] != row.ids[0]][:SIMILAR]
        trust = estimator.trust(curves)[0]
        return cls(curves[0], output, estimates[output], trust, parts, stretches, similar)


def total_evidence(parts: explain.Contributions) -> float:
    """What the shares of one curve's stretches are shares of."""
    return float(np.abs(parts.places.sum(axis=1)).sum() + np.abs(parts.extra).sum()) or 1.0


def stretch_table(stretches: list, channels: tuple[str, ...]) -> Table:
    """Stretches that were sought in folds also say how many of those found them."""
    numbers = [ContinuousVariable(name) for name in ("from", "to", "share")]
    metas = [StringVariable("channel"), StringVariable("seen in")]
    rows = [[s.start, s.stop, s.share, channels[s.channel], ORDERS[s.order]] for s in stretches]
    if all(hasattr(each, "found") for each in stretches):
        metas += [ContinuousVariable(name, 0) for name in ("found in folds", "folds")]
        rows = [[*row, each.found, each.folds] for row, each in zip(rows, stretches, strict=True)]
    table = Table.from_list(Domain(numbers, None, metas), rows)
    table.name = "stretches"
    return table


def _inputs(model: BaseCurveModel, data: Table) -> tuple[np.ndarray, np.ndarray]:
    """(rows, channels, points), and the estimator's columns beside them."""
    curves, others = model.inputs(model.data_to_model_domain(data).X)
    shape = len(data), len(model.layout.channels), len(model.layout.grid)
    return curves.reshape(shape), explain.as_extra(model.estimator, others.get("extra"), len(data))


def _targets(model: BaseCurveModel, data: Table) -> np.ndarray:
    """The estimator's `y`, matched by names. NaN where the data has none that the model knows."""
    given = {var.name: var for var in data.domain.class_vars + data.domain.metas}
    if model.domain.has_discrete_class and data.domain.has_discrete_class:
        given.setdefault(model.domain.class_var.name, data.domain.class_var)
    y = np.full((len(data), len(model.domain.class_vars)), np.nan)
    for column, own in zip(y.T, model.domain.class_vars, strict=True):
        var = given.get(own.name)
        if var is None or type(var) is not type(own):
            continue
        column[:] = data.get_column(var)
        if own.is_discrete:
            codes = [
                own.values.index(name) if name in own.values else np.nan for name in var.values
            ]
            column[:] = np.array([*codes, np.nan])[np.nan_to_num(column, nan=-1).astype(int)]
        if model.domain.class_var is None:
            column[:] = np.where(np.isnan(column), np.nan, column == yes_index(own))
    return y if model.domain.class_var is None else y[:, 0]


def _kept_folds(model: BaseCurveModel, data: Table) -> list[Fold]:
    """The folds of the model's own fit, as rows of this table."""
    if model.training is None or not len(ids := model.training.fitted_ids):
        return []
    folds = [
        Fold(np.flatnonzero(np.isin(data.ids, ids[rows])), fitted)
        for rows, fitted in held_out.kept_folds(model.estimator)
    ]
    return [fold for fold in folds if len(fold.rows)]


def _groups(appraisal: Appraisal, output: int | None) -> CurveGroups:
    """The classes, the thirds of a quantity, or one diagnosis and the other rows."""
    model, held = appraisal.model, appraisal.held
    column, truth = model.domain.class_var, held.truth[:, output or 0]
    if np.isnan(truth).all():
        return CurveGroups.of_values(held.curves, model.layout, None, truth)
    if not model.diagnoses:
        return CurveGroups.of_values(held.curves, model.layout, *thirds(column, truth))
    if output is None or (column is not None and len(appraisal.names) == 2):
        codes = model.estimator.classes_[held.truth.argmax(axis=1)]
        codes = np.where(np.isnan(truth), np.nan, codes)
        return CurveGroups.of_values(held.curves, model.layout, column, codes)
    name = appraisal.names[output]
    column = column or DiscreteVariable(name, [name])
    codes = np.select([truth == 1, truth == 0], [column.values.index(name), np.nan], -1)
    data = CurveGroups.of_values(held.curves, model.layout, column, codes)
    groups = [replace(g, name=f"not {name}") if g.value is None else g for g in data.groups]
    return replace(data, groups=groups)


def _joined(flags: np.ndarray, names: list[str]) -> list[str]:
    known = np.array(names, dtype=object)
    return [", ".join(known[row]) or "none" for row in flags]


def _decimals(values: np.ndarray, count: int) -> list[str]:
    return ["" if np.isnan(value) else f"{value:.{count}f}" for value in values]
