"""The rows of a table that take part in a test: whose they are, and who was left out."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable
from Orange.data.util import get_unique_names

from ...core import roles
from ...core.ecg import columns as ecg_columns
from ...core.ecg.coding import UNUSABLE
from ...core.inputs import dense, encode_groups
from ...core.validation.scores import ReferenceStandard
from ..ecg.tables import has_recordings, left_out, texts
from ..names import is_numbered
from ..patients import find_patient, is_assumed, patient_column, patient_ids, patient_variable
from ..targets import diagnosis_names, disease_matrix, yes_index

THIS_STEP = "Diagnostic Test"
_FEMALE: dict[str | None, float] = {"female": 1, "male": 0}


class LeftOut(NamedTuple):
    step: str
    reason: str
    diagnoses: tuple[str, ...]
    rows: int


@dataclass(frozen=True)
class Participants:
    """The `rows` of `data` that count. `patients` numbers the patient of every row of `data`."""

    data: Table
    rows: np.ndarray
    patients: np.ndarray
    patient_column: Variable | None
    healthy: int | None = None  # an index into `names`
    hidden: tuple[Variable, ...] = ()  # columns that no learner may read
    left_out: tuple[LeftOut, ...] = ()

    @classmethod
    def of(cls, data: Table, patient: str = "", healthy: str = "") -> "Participants":
        """`patient` names a column and `healthy` a diagnosis. Each is guessed unless given."""
        _check_targets(data.domain)
        column = named_column(data, patient, "patients") if patient else patient_column(data)
        ids = patient_ids(_marked(data, cells(data, column)) if patient else data)
        if column is not None and not any(cells(data, column)):
            column = None
        earlier = [
            LeftOut(each["step"], each["reason"], tuple(each["diagnoses"]), each["count"])
            for each in left_out(data)
        ]
        everyone = cls(
            data,
            np.arange(len(data)),
            encode_groups(ids, len(data)),
            column,
            hidden=() if column is None else (column,),
            left_out=tuple(earlier),
        )
        unknown = np.isnan(data.Y.reshape(len(data), len(data.domain.class_vars))).all(axis=1)
        lacking = "No measured value" if data.domain.has_continuous_class else "No diagnosis"
        kept = everyone.without(unknown, lacking).without(_unusable(data), "Unusable or empty")
        if not len(kept.rows):
            raise ValueError("There are no rows with both a diagnosis and features.")
        return replace(kept, healthy=kept._find_healthy(healthy))

    def _find_healthy(self, name: str) -> int | None:
        values = diagnosis_names(self.data.domain)
        present = [values[index] for index in np.flatnonzero(self.has_diagnosis[self.rows].any(0))]
        if name and name not in present:
            raise ValueError(f"The healthy class '{name}' has no rows. Choose another one.")
        name = name or roles.healthy_class(present)
        return values.index(name) if name else None

    def choose_disease(self, among: list[int], name: str = "") -> int:
        """The named one, or else the first; but of two plain classes, as 0 and 1, the second."""
        if named := [disease for disease in among if self.names[disease] == name]:
            return named[0]
        diseases = [disease for disease in among if disease != self.healthy] or among
        return diseases[-1 if len(self.names) == 2 and self.y.ndim == 1 else 0]

    def without(self, dropped: np.ndarray, reason: str) -> "Participants":
        """Leave out, for a reason, the rows of `data` that the mask marks."""
        gone = self.rows[dropped[self.rows]]
        names = np.array(diagnosis_names(self.data.domain), dtype=object)
        counts = Counter(tuple(names[row]) for row in self.has_diagnosis[gone])
        noted = (LeftOut(THIS_STEP, reason, *pair) for pair in counts.items())
        return replace(self.only(~dropped), left_out=(*self.left_out, *noted))

    def only(self, kept: np.ndarray) -> "Participants":
        return replace(self, rows=self.rows[kept[self.rows]])

    def same_patient_as(self, marked: np.ndarray) -> np.ndarray:
        """Widen a mask of the rows of `data` to all rows of their patients."""
        return np.isin(self.patients, self.patients[marked])

    @property
    def names_patients(self) -> bool:
        """Where nothing names them, Import ECG assumes that each recording is a patient."""
        column = self.patient_column
        return column is not None and not is_assumed(column)

    @property
    def numeric(self) -> bool:
        return self.data.domain.has_continuous_class

    @cached_property
    def names(self) -> list[str]:
        return disease_names(self.data.domain)

    @cached_property
    def has_diagnosis(self) -> np.ndarray:
        """The rows of `data` by `names`."""
        if self.data.domain.class_var is None:
            return disease_matrix(self.data) == 1
        return self.data.Y[:, None] == np.arange(len(self.names))

    @cached_property
    def y(self) -> np.ndarray:
        """The targets of `rows`: class numbers, a matrix of 1, 0 and NaN, or quantities."""
        if self.data.domain.class_var is None:
            return disease_matrix(self.data)[self.rows]
        return self.data.Y[self.rows].astype(float if self.numeric else int)

    @cached_property
    def reference(self) -> ReferenceStandard:
        return ReferenceStandard(self.y, self.patients[self.rows], self.healthy, len(self.names))

    @property
    def n_patients(self) -> int:
        return len(np.unique(self.patients[self.rows]))

    def table(self, rows: np.ndarray) -> Table:
        """Some rows of `data` for a learner, which finds the same patients in them as we did."""
        part = self.data if len(rows) == len(self.data) else self.data[rows]
        domain = part.domain
        if moved := [var for var in self.hidden if any(var is own for own in domain.attributes)]:
            features = [var for var in domain.attributes if var not in moved]
            part = part.transform(Domain(features, domain.class_vars, [*domain.metas, *moved]))
        if self.patient_column is not None and self.patient_column is find_patient(part.domain):
            return part
        return _marked(part, self.patients[rows].astype(str))

    def age(self) -> np.ndarray | None:
        """For each row of `data`, in years. None unless most are known."""
        ages = [var for var in self._named(roles.AGE) if var.is_continuous]
        return self._if_known(self.data.get_column(ages[0]).astype(float)) if ages else None

    def female(self) -> np.ndarray | None:
        """For each row of `data`: 1, 0 or NaN. None unless most are known."""
        for column in self._named(roles.SEX):
            words = pd.Series(cells(self.data, column))
            codes = {word: _FEMALE.get(roles.sex_of(word), np.nan) for word in words.unique()}
            if (known := self._if_known(words.map(codes).to_numpy(float))) is not None:
                return known
        return None

    def _named(self, pattern: str) -> list[Variable]:
        return [var for var in side_columns(self.data.domain) if roles.is_named(var.name, pattern)]

    def _if_known(self, values: np.ndarray) -> np.ndarray | None:
        return values if np.isnan(values[self.rows]).mean() < 0.5 else None


def disease_names(domain: Domain) -> list[str]:
    """As `diagnosis_names`, but the "yes" of a lone yes/no target takes the target's name."""
    names, target = diagnosis_names(domain), domain.class_var
    if len(names) == 2 and target is not None:
        yes = yes_index(target)
        if roles.name_key(names[yes]) in roles.YES and roles.name_key(names[1 - yes]) in roles.NO:
            names[yes], names[1 - yes] = target.name, f"{target.name}: no"
    return names


def side_columns(domain: Domain) -> list[Variable]:
    """The metas, and the features but for the points of a curve, whose names end in a digit."""
    features = (var for var in domain.attributes if var.is_discrete or not is_numbered(var))
    return [*domain.metas, *features]


def named_column(data: Table, name: str, purpose: str) -> Variable:
    found = (var for var in data.domain.metas + data.domain.attributes if var.name == name)
    if (column := next(found, None)) is None:
        raise ValueError(f"The data has no column '{name}'. Choose the column of {purpose} again.")
    return column


def cells(data: Table, column: Variable) -> np.ndarray:
    """A column as text; "" where it is unknown."""
    codes, values = pd.factorize(data.get_column(column))
    if column.is_continuous and not column.is_time:
        words = [f"{value:.15g}" for value in values]
    else:
        words = [value if column.is_string else column.str_val(value) for value in values]
    return np.array([*words, ""], dtype=object)[codes]


def _marked(data: Table, ids: np.ndarray) -> Table:
    """The data, sharing its features, with these ids as the patients that everyone goes by."""
    domain = data.domain
    column = patient_variable(get_unique_names(domain, "patient"))
    return Table.from_numpy(
        Domain(domain.attributes, domain.class_vars, [column, *domain.metas]),
        data.X,
        data.Y,
        np.column_stack([ids.astype(object), dense(data.metas)]),
        data.W,
        data.attributes,
        data.ids,
    )


def _check_targets(domain: Domain) -> None:
    if not domain.class_vars:
        raise ValueError("The data has no diagnosis. Choose the target in Select Columns.")
    if len(domain.class_vars) > 1 and not all(var.is_discrete for var in domain.class_vars):
        raise ValueError("A numeric target must be the only target. Keep it with Select Columns.")


def _unusable(data: Table) -> np.ndarray:
    unusable = np.zeros(len(data), dtype=bool)
    if data.domain.attributes and not data.is_sparse():
        unusable = np.isnan(data.X).all(axis=1)
    if has_recordings(data.domain):
        unusable |= np.array(texts(data, ecg_columns.QUALITY)) == UNUSABLE
    return unusable
