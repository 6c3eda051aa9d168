"""The check that a table has, or can compute, the features that a model needs."""

from collections.abc import Sequence

from Orange.data import Domain, Variable

from .tables import Mismatch, listed


def require_columns(domain: Domain, variables: Sequence[Variable]) -> None:
    """Orange would silently treat a column that it cannot find as missing values."""

    def can_get(var: Variable) -> bool:
        if var in domain:
            return True
        source = getattr(var.compute_value, "variable", None)
        return can_get(source) if isinstance(source, Variable) else bool(var.compute_value)

    if lacking := [var for var in variables if not can_get(var)]:
        raise Mismatch(f"The data lacks features that the model needs: {listed(lacking)}.")
