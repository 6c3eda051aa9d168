"""Which features of a table are counts, and the total of those that were dropped from it."""

from collections.abc import Sequence

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from ..core import roles
from ..core.bayes.families import POISSON
from ..core.bayes.features import FeatureMatrix
from ..core.inputs import dense
from ..saved import Stored
from .marks import is_measurement
from .names import has_role
from .origins import origin, shared_step
from .required import require_columns

_COUNT_MARK, _TOTAL_MARK = "count", "total of columns"


def as_count(variable: Variable) -> Variable:
    """Mark a feature as one of the counts whose total grows with a recording's length."""
    variable.attributes[_COUNT_MARK] = True
    return variable


def count_columns(data: Table) -> np.ndarray | None:
    """A mask of the features that are counts. None if only their values can tell."""
    features, total = data.domain.attributes, find_total(data.domain)
    summed = {var.name for var in getattr(total and total.compute_value, "variables", ())}
    known = np.array([_COUNT_MARK in var.attributes or var.name in summed for var in features])
    if known.any() or summed:
        # A preprocessor such as Normalize passes the mark on to what is no count any more.
        cells = FeatureMatrix(data.X).sample[:, known]
        return known & (not (cells < 0).any() and 2 * np.sum(cells % 1 > 0) <= np.sum(cells > 0))
    possible = np.array([not _is_no_count(var) for var in features], bool)
    if possible.all():
        return None
    if possible.any():
        others = FeatureMatrix(data.X[:, possible], row_totals(data))
        known[possible] = others.guess_families() == POISSON
    return known


def lost_an_equal_total(data: Table) -> bool:
    """Whether these are some of a codogram's words, from rows that had equally many.

    What is left of a row's total is then evidence, and not a length to allow for.
    """
    words = [origin(var) for var in data.domain.attributes if _COUNT_MARK in var.attributes]
    coding = getattr(shared_step(words[0]), "coding", None) if words else None
    cut_down = coding is not None and coding.rows != "whole" and len(words) < coding.width
    return cut_down and find_total(data.domain) is None


def _is_no_count(variable: Variable) -> bool:
    is_category = getattr(getattr(variable.compute_value, "variable", None), "is_discrete", False)
    return is_category or has_role(variable, roles.AGE, roles.SEX) or is_measurement(variable)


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
