"""How tables hold diagnoses, and the total of the counts that were dropped from them."""

from collections.abc import Sequence

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table, Variable

from .tables import Mismatch, listed
from .targets import diagnosis_names, disease_matrix, yes_index  # noqa: F401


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
