"""Who is learned from, who sets the thresholds, and who is scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Table

from ...core import roles
from ...core.validation.folds import patient_folds
from ...core.validation.intervals import FEWEST_PATIENTS
from ..patients import row_digests
from .participants import Participants, cells, named_column, side_columns

MOST_PARTS = 30
ENOUGH_FOR_THRESHOLDS = 1500  # held-out rows; a large cohort needs only one fold for that
TRAINED_ON = "The patient was trained on"


class Design(NamedTuple):
    """How to split. Columns and values are given by name, and "" is automatic or none.

    Parameters
    ----------
    patient : str
        The column of patients or samples.
    healthy : str
        The class or target that stands for the healthy.
    n_folds : int
        The number of random folds.
    folds : str
        A column of ready-made folds or hospitals, in place of random folds.
    test_fold : str
        The one value of `folds` to test on. By default each is tested in turn.
    shared_ids : bool
        Whether an id that is in both the data and the test data is one patient.
    """

    patient: str = ""
    healthy: str = ""
    n_folds: int = 5
    folds: str = ""
    test_fold: str = ""
    shared_ids: bool = True


@dataclass
class Split:
    """Under cross-validation `testing` is `training`. `parts` has each row's ready-made fold."""

    design: Design
    training: Participants
    testing: Participants
    parts: np.ndarray | None = None
    ids_in_both: int = 0

    @classmethod
    def of(cls, data: Table, test_data: Table | None, design: Design) -> "Split":
        everyone, parts = Participants.of(data, design.patient, design.healthy), None
        if design.folds:
            everyone, parts = _in_parts(everyone, design.folds)
        if test_data is not None:
            testing = _second_cohort(test_data, everyone, design)
            same_id = _same_ids(everyone, testing)
            seen = _same_rows(everyone, testing) | (same_id & design.shared_ids)
            testing = without_trained(testing, seen)
            return cls(design, everyone, testing, parts, len(set(testing.patients[same_id])))
        if parts is None or not design.test_fold:
            return cls(design, everyone, everyone, parts)
        tested = parts == design.test_fold
        if not tested[everyone.rows].any():
            raise ValueError(
                f"No row has {design.folds} '{design.test_fold}'. Choose under Test on."
            )
        # Those who were left out earlier belong to no part, and are listed once.
        training = replace(everyone.only(~tested), left_out=())
        return cls(design, training, everyone.only(tested), parts)

    @property
    def cross_validated(self) -> bool:
        return self.testing is self.training

    @cached_property
    def part_names(self) -> list[str]:
        return [] if self.parts is None else distinct(self.parts[self.training.rows])

    @cached_property
    def folds(self) -> np.ndarray:
        """The fold of each of the training's rows."""
        rows = self.training.rows
        if self.parts is not None and (self.cross_validated or len(self.part_names) > 2):
            return pd.Index(self.part_names).get_indexer(self.parts[rows])
        if self.training.n_patients < FEWEST_PATIENTS:
            raise ValueError(f"A test needs at least {FEWEST_PATIENTS} patients to learn from.")
        return patient_folds(self.training.y, self.training.patients[rows], self.design.n_folds)

    @cached_property
    def held_out_folds(self) -> list[int]:
        """Those to leave out in turn. To set thresholds alone, the last few can be enough."""
        sizes = np.bincount(self.folds)
        if self.cross_validated:
            return list(range(len(sizes)))
        if self.training.numeric:
            return []
        needed = np.cumsum(sizes[::-1]).searchsorted(ENOUGH_FOR_THRESHOLDS) + 1
        return list(range(len(sizes)))[-needed:]

    @property
    def threshold_part(self) -> str | None:
        """A ready-made fold that only sets thresholds, as the ninth of PTB-XL does.

        The model that left it out is then the one tested, so the whole test takes one fit.
        """
        one_of_many = len(self.part_names) >= 4 and len(self.held_out_folds) == 1
        if one_of_many and self.testing.data is self.training.data:
            small = np.mean(self.folds == self.held_out_folds[0]) <= 0.25
            return self.part_names[-1] if small else None
        return None


def distinct(words: np.ndarray) -> list[str]:
    """The known values of a column of text, with numbers in their own order."""
    found = sorted(set(words) - {""})
    numbers = pd.to_numeric(pd.Series(found, dtype=object), errors="coerce")
    return [found[index] for index in np.argsort(numbers.to_numpy(float), kind="stable")]


def possible_parts(data: Table) -> dict[str, list[str]]:
    """The values of each column that could split the data. Counts and measurements cannot."""
    columns = [
        var
        for var in side_columns(data.domain)
        if var in data.domain.metas or var.is_discrete or roles.is_named(var.name, roles.SPLIT)
    ]
    few = (var for var in columns if len(pd.unique(data.get_column(var))) <= MOST_PARTS + 1)
    values = {var.name: distinct(cells(data, var)) for var in few}
    return {name: own for name, own in values.items() if 1 < len(own) <= MOST_PARTS}


def without_trained(testing: Participants, seen: np.ndarray) -> Participants:
    kept = testing.without(testing.same_patient_as(seen), TRAINED_ON)
    if not len(kept.rows):
        raise ValueError(
            "All these patients were trained on, so their scores would flatter. Connect other "
            "patients, or cross-validate: connect a learner and Data alone."
        )
    return kept


def _in_parts(everyone: Participants, name: str) -> tuple[Participants, np.ndarray]:
    """A patient stays in the part of their first row, and loses their rows in any other."""
    column = named_column(everyone.data, name, "folds")
    parts = cells(everyone.data, column)
    kept = replace(everyone, hidden=(*everyone.hidden, column)).without(parts == "", f"No {name}")
    first = pd.Series(parts[kept.rows]).groupby(kept.patients[kept.rows]).first()
    elsewhere = parts != first.reindex(kept.patients).to_numpy()
    kept = kept.without(elsewhere, f"The patient also has rows with another {name}")
    if not 2 <= (count := len(set(parts[kept.rows]))) <= MOST_PARTS:
        raise ValueError(
            f"A split needs 2 to {MOST_PARTS} parts with patients of their own, and '{name}' "
            f"gives {count}. Choose another column under Split by."
        )
    return kept, parts


def _second_cohort(data: Table, first: Participants, design: Design) -> Participants:
    """The choices for the first cohort hold for the second, where they can."""
    testing = Participants.of(data, design.patient if design.patient in data.domain else "")
    if testing.numeric != first.numeric:
        raise ValueError("One of Data and Test Data has a numeric target, and the other classes.")
    if first.healthy is not None and first.names[first.healthy] in testing.names:
        return replace(testing, healthy=testing.names.index(first.names[first.healthy]))
    return testing


def _same_rows(training: Participants, testing: Participants) -> np.ndarray:
    """Which rows of the test data are training rows, or copies of them."""
    digests = row_digests(training.data)[training.rows]
    copies = np.isin(row_digests(testing.data), digests[digests != 0])
    return copies | np.isin(testing.data.ids, training.data.ids[training.rows])


def _same_ids(training: Participants, testing: Participants) -> np.ndarray:
    if training.patient_column is None or testing.patient_column is None:
        return np.zeros(len(testing.data), dtype=bool)
    own, other = (
        pd.Series(roles.patient_names(cells(each.data, each.patient_column)))
        for each in (training, testing)
    )
    # Once more on both together, so that 007 in one table is 7 in the other.
    both = pd.Series(roles.patient_names(pd.concat([own.fillna("?"), other.fillna("?")])))
    return both[len(own) :].isin(both[: len(own)].iloc[training.rows].dropna()).to_numpy()
