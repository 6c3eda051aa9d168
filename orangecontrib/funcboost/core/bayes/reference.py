"""Which class the others are set against."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# In order of preference, so that "healthy" wins over a "no" beside it.
_HEALTHY = (
    "healthy", "healthy control", "healthy controls", "normal", "normal sinus",
    "normal sinus rhythm", "normal rhythm", "normal ecg", "nsr", "norm", "control", "controls",
    "sinus rhythm", "sinus", "sr", "sano", "sana", "sanos", "sain", "gesund", "здоров", "здоровые",
    "здоровый", "норма", "n", "none", "negative", "no", "false",
)  # fmt: skip


def healthy_class(names: Iterable[Any]) -> Any:
    """The name that seems to stand for the healthy, or None."""
    plain = {" ".join(re.findall(r"[^\W_]+", str(name).casefold())): name for name in names}
    return next((plain[word] for word in _HEALTHY if word in plain), None)


def default_reference(classes: Sequence[Any], sizes: Mapping[int, float]) -> int:
    """The index of the healthy class; else of the first of two classes, or the largest of more.

    `sizes` holds the classes that have rows. Of equally large ones, the first in it is taken.
    """
    names = {classes[index]: index for index in sizes}
    healthy = healthy_class(names)
    if healthy is not None:
        return names[healthy]
    return min(sizes) if len(sizes) == 2 else max(sizes, key=sizes.__getitem__)
