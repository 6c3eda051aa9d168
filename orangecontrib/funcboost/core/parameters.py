"""Parameters declared once: estimators, learners, controls and reports all read these fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any


@dataclass(frozen=True)
class Parameter:
    """A check box (boolean default), a list of `choices` or a number from `low` to `high`.

    A number is whole when `low` is. With the default None it may also be None, which means
    "automatic", or "not used" where the number is `optional`.
    """

    default: Any
    label: str
    low: float = 0
    high: float = float("inf")
    choices: Mapping[Any, str] | None = None
    hint: str = ""
    optional: bool = False

    def check(self, name: str, value: Any) -> None:
        if self.choices is not None:
            valid = value in list(self.choices)
            expected = "one of " + ", ".join(map(repr, self.choices))
        elif isinstance(self.default, bool):
            valid, expected = value in (True, False), "True or False"
        else:
            whole = isinstance(self.low, int)
            valid = value is self.default or (
                isinstance(value, Integral if whole else Real)
                and self.low <= float(value) <= self.high
            )
            kind = "a whole number" if whole else "a number"
            expected = f"{kind} from {self.low:g} to {self.high:g}"
        if not valid:
            raise ValueError(f"{name} must be {expected}, not {value!r}.")


def parameter(default: Any, label: str, **details: Any) -> Any:
    """A dataclass field that users can set in a widget."""
    return field(default=default, metadata={"parameter": Parameter(default, label, **details)})


def parameters(owner: Any) -> dict[str, Parameter]:
    """The declared parameters of a dataclass or of its instance, by field name."""
    return {f.name: f.metadata["parameter"] for f in fields(owner) if "parameter" in f.metadata}


def check_parameters(owner: Any) -> None:
    for name, declared in parameters(owner).items():
        declared.check(name, getattr(owner, name))
