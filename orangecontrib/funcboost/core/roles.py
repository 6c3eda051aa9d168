"""Which of some diagnoses stands for the healthy."""

import re
from collections.abc import Iterable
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
