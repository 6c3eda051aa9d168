"""How a table holds its diagnoses: as one class, or as a yes/no target for each."""

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table

from ..core.roles import healthy_class


def diagnosis_names(domain: Domain) -> list[str]:
    """The classes, or with several targets the diseases. A numeric target has none."""
    if domain.class_var is None:
        return [target.name for target in domain.class_vars]
    return list(getattr(domain.class_var, "values", ()))


def yes_index(target: DiscreteVariable) -> int:
    """Which value of a disease's target means that the patient has it."""
    if len(target.values) > 2:
        raise ValueError(
            f"With several targets each must be yes or no, but '{target.name}' has "
            f"{len(target.values)} values. Keep one target with Select Columns."
        )
    return int(healthy_class(target.values) not in target.values[1:])


def disease_matrix(data: Table) -> np.ndarray:
    """1 where a row has a target's disease, 0 where it does not, and NaN where that is unknown."""
    yes = [yes_index(target) for target in data.domain.class_vars]
    return np.where(np.isnan(data.Y), np.nan, yes == data.Y)


def target_values(data: Table) -> np.ndarray:
    """The targets as an estimator's `y`: class numbers, a 0/1 matrix, or quantities."""
    if data.domain.class_var is None:
        return disease_matrix(data)
    return data.Y.astype(int) if data.domain.has_discrete_class else data.Y
