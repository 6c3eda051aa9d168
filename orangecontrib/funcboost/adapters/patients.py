"""Whose rows a table holds, and which of them a model has learned from."""

from itertools import chain

import numpy as np
import pandas as pd
from Orange.data import Domain, StringVariable, Table, Variable

from ..core import copies, roles
from ..core.ecg.columns import RESERVED
from ..saved import Stored
from .marks import is_selected
from .names import has_role

_MARK = "patient id"
_ASSUMED = "assumed"


def patient_variable(name: str = "patient") -> StringVariable:
    """A meta that is known as the patient's id even after it is renamed."""
    variable = StringVariable(name)
    variable.attributes[_MARK] = True
    return variable


def mark_assumed(variable: Variable) -> None:
    """Note that these ids only stand in for patients, and give way to any real ones."""
    variable.attributes[_ASSUMED] = True


def is_assumed(variable: Variable) -> bool:
    return _ASSUMED in variable.attributes


def mark_no_patients(table: Table) -> None:
    """Note that none of the table's present columns names a patient, so none is guessed."""
    for variable in table.domain.metas:
        variable.attributes.setdefault(_MARK, False)


def find_patient(domain: Domain) -> Variable | None:
    """The column marked as the patient's id, or else one named so."""
    marked = [var for var in domain.metas if var.attributes.get(_MARK)]
    named = (var for var in _unmarked(domain) if has_role(var, roles.PATIENT) and _can_name(var))
    real = (var for var in marked if not is_assumed(var))
    return next(chain(real, named, marked), None)


def _unmarked(domain: Domain) -> list[Variable]:
    columns = domain.metas + domain.attributes
    return [var for var in columns if _MARK not in var.attributes and not var.compute_value]


def _can_name(variable: Variable) -> bool:
    """A column "patient" of yes and no tells patients from controls."""
    return not variable.is_discrete or len(variable.values) > 2


def patient_column(table: Table) -> Variable | None:
    """`find_patient`, or else a column whose values look like ids that repeat."""
    found = find_patient(table.domain)
    if found is not None and not is_assumed(found):
        return found
    return _repeated_ids(table) or found


def _repeated_ids(table: Table) -> Variable | None:
    domain = table.domain
    metas = set(map(id, domain.metas))
    candidates = {
        var.name: var
        for var in _unmarked(domain)
        # Counts and measurements repeat too, so a numeric feature needs the name of an id.
        if id(var) in metas or var.is_discrete or has_role(var, roles.ID)
        if not (var.is_continuous and var.name in RESERVED)  # such as a recording's beats
    }
    if not candidates:
        return None
    columns = pd.DataFrame({name: _cells(table, var) for name, var in candidates.items()})
    classes = table.Y if domain.has_discrete_class else None
    return candidates.get(roles.find_patient_column(columns, classes))


def _cells(table: Table, variable: Variable) -> np.ndarray:
    """Text, or numbers for a numeric column."""
    metas = table.domain.metas  # an index spares Orange hashing every column
    column = table.get_column(-1 - metas.index(variable) if variable in metas else variable)
    if not variable.is_discrete:
        return column
    return np.array([*variable.values, ""], dtype=object)[np.nan_to_num(column, nan=-1).astype(int)]


def _names(table: Table, variable: Variable | None) -> np.ndarray | None:
    return None if variable is None else roles.patient_names(pd.Series(_cells(table, variable)))


def patient_ids(table: Table) -> np.ndarray | None:
    """Each row's patient as text, None where it is unknown. Exact copies are one patient.

    The whole is None if the table names no patients and has no copies.
    """
    names, digests = _names(table, patient_column(table)), row_digests(table)
    copied = pd.Series(digests).duplicated(keep=False).to_numpy() & (digests != 0)
    if not copied.any():
        return names
    return copies.join_copies(names, np.where(copied, digests.astype(object), np.array(None)))


def row_digests(table: Table) -> np.ndarray:
    """The `digests` of a table's features. The rows of a sparse table are too plain to tell."""
    return np.zeros(len(table), dtype=np.uint64) if table.is_sparse() else copies.digests(table.X)


class TrainingRows(Stored):
    """What a model remembers of the rows that it learned from. Only `digests` are saved."""

    column: Variable | None = None  # the very object, which only rows of the same table share
    patients: frozenset = frozenset()
    selected = False  # whether their features were chosen by their table's classes
    row_ids = fitted_ids = np.empty(0, dtype=int)

    def __init__(self, data: Table, features: Table):
        """`features` are the rows of `data` as the model reads them."""
        self.digests = np.setdiff1d(row_digests(features), np.zeros(1, dtype=np.uint64))
        self.column, self.row_ids = patient_column(data), np.asarray(data.ids)
        self.selected = is_selected(data)
        self.fitted_ids = np.asarray(features.ids)  # in the order of the estimator's rows
        if (names := _names(data, self.column)) is not None:
            self.patients = frozenset(names) - {None}

    def __getstate__(self) -> dict:
        return {"digests": self.digests}

    def seen(self, data: Table, features: Table) -> np.ndarray:
        """Which rows were learned from, are copies of such, or are of the same patients."""
        return np.isin(data.ids, self.row_ids) | self._copies(features) | self._same_patients(data)

    def leaked(self, data: Table, features: Table) -> np.ndarray:
        """Which rows pass for new although their patient was learned from."""
        others = ~np.isin(data.ids, self.row_ids)
        if not len(self.row_ids) or not others.any():
            return np.zeros(len(data), dtype=bool)
        relatives, ids = self._same_patients(data), data.ids[others]
        # Orange numbers a table's rows in a run. Copies from outside it are the rows made again.
        if ((ids > self.row_ids.min()) & (ids < self.row_ids.max())).any():
            return others & (relatives | self._copies(features))
        return others & relatives & ~self._copies(features) if relatives.any() else relatives

    def chose_features(self, data: Table) -> bool:
        """Whether rows that pass for new had a say in which features were learned from."""
        return self.selected and is_selected(data) and not np.isin(data.ids, self.row_ids).all()

    def _copies(self, features: Table) -> np.ndarray:
        return np.isin(row_digests(features), self.digests)

    def _same_patients(self, data: Table) -> np.ndarray:
        if not any(var is self.column for var in data.domain.metas + data.domain.attributes):
            return np.zeros(len(data), dtype=bool)
        return pd.Series(_names(data, self.column)).isin(self.patients).to_numpy()
