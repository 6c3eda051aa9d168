"""How tables hold diagnoses, and the total of the counts that were dropped from them."""

from collections.abc import Sequence

import numpy as np
from Orange.base import Model
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from ..core.bayes.features import dense
from ..saved import Stored
from .tables import Mismatch, listed
from .targets import diagnosis_names, disease_matrix, yes_index  # noqa: F401

_TOTAL_MARK = "total of columns"


def disease_probabilities(model: Model, data: Table) -> np.ndarray:
    """A column for each of the model's `diagnosis_names`."""
    chances, targets = model(data, Model.Probs), model.domain.class_vars
    if len(targets) == 1:
        return chances
    return chances[:, np.arange(len(targets)), list(map(yes_index, targets))]


def require_columns(domain: Domain, variables: Sequence[Variable]) -> None:
    """Orange would silently treat a column that it cannot find as missing values."""

    def can_get(var: Variable) -> bool:
        if var in domain:
            return True
        source = getattr(var.compute_value, "variable", None)
        return can_get(source) if isinstance(source, Variable) else bool(var.compute_value)

    if lacking := [var for var in variables if not can_get(var)]:
        raise Mismatch(f"The data lacks features that the model needs: {listed(lacking)}.")


class RowTotal(Stored):
    def __init__(self, variables: Sequence[Variable]):
        self.variables = tuple(variables)

    def __call__(self, data: Table) -> np.ndarray:
        require_columns(data.domain, self.variables)
        if data.domain.attributes != self.variables:
            data = data.transform(Domain(self.variables))
        totals = np.ravel(data.X.sum(axis=1))
        gaps = np.flatnonzero(np.isnan(totals))
        totals[gaps] = np.nansum(dense(data.X[gaps]), axis=1)
        return totals

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowTotal) and self.variables == other.variables

    def __hash__(self) -> int:
        return hash(self.variables)


def total_variable(domain: Domain, counts: Sequence[Variable]) -> ContinuousVariable:
    """A meta that keeps each row's exposure when some of the counts are dropped."""
    name = get_unique_names(domain, "total count")
    variable = ContinuousVariable(name, number_of_decimals=0, compute_value=RowTotal(counts))
    variable.attributes[_TOTAL_MARK] = len(counts)
    return variable


def find_total(domain: Domain, columns: int | None = None) -> ContinuousVariable | None:
    """The meta made by `total_variable`, if it sums that many `columns`."""
    marked = (var for var in domain.metas if _TOTAL_MARK in var.attributes)
    return next((var for var in marked if columns in (None, var.attributes[_TOTAL_MARK])), None)


def row_totals(data: Table) -> np.ndarray | None:
    total = find_total(data.domain)
    return None if total is None else data.get_column(total)
