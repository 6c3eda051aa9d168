"""Where a model's features come from."""

from typing import Any

from Orange.data import Variable


def origin(variable: Variable) -> Variable:
    """The variable before preprocessors that work column by column."""
    while isinstance(source := getattr(variable.compute_value, "variable", None), Variable):
        variable = source
    return variable


def shared_step(variable: Variable) -> Any:
    """What computes a variable together with others, or None."""
    return getattr(variable.compute_value, "compute_shared", None)
