"""What the name of a table's column says about it."""

from Orange.data import Variable

from ..core.roles import is_named


def is_numbered(variable: Variable) -> bool:
    """Whether its name ends in a digit, as those of a curve's points do."""
    return variable.name[-1:].isdigit()


def has_role(variable: Variable, *patterns: str) -> bool:
    """Whether it is named like one of `core.roles`. Numbered columns are too many to match."""
    return not is_numbered(variable) and is_named(variable.name, *patterns)
