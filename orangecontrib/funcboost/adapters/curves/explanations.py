"""Why a boosted model decides as it does, in terms of Orange tables."""

from dataclasses import dataclass

import numpy as np
from Orange.base import Model
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from Orange.data.util import get_unique_names

from ...core.boosting import explain
from ...core.inputs import Progress, no_progress, part_of
from ..models import CurveModel
from .groups import CurveGroups, grouping

ORDERS = ("Curve", "1st derivative", "2nd derivative")
SIMILAR = 5
BLOCK_ROWS, BLOCK_VALUES = 1000, 400_000  # predicted at a time, so that Cancel acts soon


@dataclass(frozen=True, eq=False)
class Explanation:
    """Where a model tells the classes of some curves apart. Curves are as the model sees them."""

    model: CurveModel
    data: Table  # with each curve's hardness, where the model has one
    groups: list[CurveGroups]  # for each derivative order
    importance: np.ndarray
    stretches: list[explain.Stretch]
    predicted: np.ndarray
    hardness: np.ndarray | None

    @classmethod
    def of(cls, model: Model, data: Table, progress: Progress = no_progress) -> "Explanation":
        if not isinstance(model, CurveModel) or not hasattr(model.estimator, "history_"):
            raise ValueError(
                "Connect a model from Functional LogitBoost, Functional AdaBoost or Neighbor Boost."
            )
        layout, estimator = model.layout, model.estimator
        features = model.data_to_model_domain(data).X
        curves, _ = model.inputs(features)
        shaped = curves.reshape(len(data), len(layout.channels), len(layout.grid))
        groups = [
            CurveGroups.of_values(shaped, layout, *grouping(data), order, part_of(progress, 0, 0))
            for order in range(len(ORDERS))
        ]
        if not groups[0].groups:
            raise ValueError("The data has no curves with values.")
        y = data.transform(Domain([], model.domain.class_var)).Y
        labelled = not np.isnan(y).all()
        importance = explain.importance(estimator, curves, y if labelled else None)
        rated = labelled and hasattr(estimator, "hardness")
        predicted, hardness = np.empty(len(data), dtype=int), np.empty(len(data)) if rated else None
        step = max(1, min(BLOCK_ROWS, BLOCK_VALUES // features.shape[1]))
        for start in range(0, len(data), step):
            progress(0.3 + 0.7 * start / len(data))
            rows = slice(start, start + step)
            predicted[rows] = model.predict(features[rows])[1].argmax(axis=1)
            if hardness is not None:
                hardness[rows] = estimator.hardness(curves[rows], y[rows])
        if hardness is not None:
            column = ContinuousVariable(get_unique_names(data.domain, "hardness"), 3)
            data = data.add_column(column, hardness, to_metas=True)
        stretches = explain.stretches(importance, layout.grid)
        return cls(model, data, groups, importance, stretches, predicted, hardness)

    def listing(self) -> tuple[list[str], np.ndarray, list[tuple[str, ...]]]:
        """Headings, row numbers and cells for a list of the curves, the hardest first."""
        domain, class_var = self.data.domain, self.model.domain.class_var
        name = next((var for var in domain.metas if var.is_string), None)
        numbers = range(1, len(self.data) + 1)
        columns = {"Curve": map(str, self.data.get_column(name) if name else numbers)}
        if domain.has_discrete_class:
            columns["Class"] = map(domain.class_var.str_val, self.data.Y)
        columns["Predicted"] = map(class_var.str_val, self.predicted)
        rows = np.arange(len(self.data))
        if self.hardness is not None:
            columns["Hardness"] = map("{:.2f}".format, self.hardness)
            rows = np.argsort(-self.hardness, kind="stable")
        cells = list(zip(*columns.values(), strict=True))
        return list(columns), rows, [cells[row] for row in rows]


@dataclass(frozen=True, eq=False)
class Verdict:
    """Why one curve got its class. A stretch that spoke against the class has a negative share."""

    curve: np.ndarray  # (channels, points)
    class_name: str
    probability: float
    contributions: explain.Contributions
    stretches: list[explain.Stretch]
    similar: np.ndarray

    @classmethod
    def of(cls, explanation: Explanation, row: Table) -> "Verdict":
        model, grid = explanation.model, explanation.model.layout.grid
        features = model.data_to_model_domain(row).X
        curves, others = model.inputs(features)
        curve = curves[0].reshape(-1, len(grid))
        if np.isnan(curve).all(axis=1).any():
            raise ValueError("The chosen curve has no values. Choose another.")
        chances = model.predict(features)[1][0]
        value = int(chances.argmax())
        index = list(model.estimator.classes_).index(value)
        extra = others["extra"][0] if others else None
        parts = explain.contributions(model.estimator, curves[0], index, extra)
        total = np.abs(parts.places).sum() or 1
        stretches = [
            explain.Stretch(*each[:4], sign * each.share * side.sum() / total)
            for sign in (1, -1)
            if (side := np.maximum(sign * parts.places, 0)).any()
            for each in explain.stretches(side / side.sum(), grid)
        ]
        stretches.sort(key=lambda each: -abs(each.share))
        known = explanation.groups[0].curves
        near = explain.similar(
            model.estimator, curves[0], known, explanation.importance, SIMILAR + 1
        )
        others_rows = near[explanation.data.ids[near] != row.ids[0]][:SIMILAR]
        name = model.domain.class_var.values[value]
        return cls(curve, name, chances[value], parts, stretches, others_rows)


def span_text(stretch: explain.Stretch, grid: np.ndarray) -> str:
    """Its ends, with as many decimals as it takes to tell the grid's points apart."""
    decimals = max(0, int(np.ceil(np.log10(2 / np.diff(grid).min(initial=2)))))
    ends = (np.format_float_positional(end, decimals, trim="-") for end in stretch[2:4])
    return " to ".join(ends)


def stretch_table(stretches: list[explain.Stretch], channels: tuple[str, ...]) -> Table:
    numbers = [ContinuousVariable(name) for name in ("from", "to", "share")]
    domain = Domain(numbers, None, [StringVariable("channel"), StringVariable("seen in")])
    rows = [[s.start, s.stop, s.share, channels[s.channel], ORDERS[s.order]] for s in stretches]
    table = Table.from_list(domain, rows)
    table.name = "stretches"
    return table
