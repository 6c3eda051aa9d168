"""The methods: NumPy in, NumPy out, with neither Orange nor Qt."""

from importlib import import_module
from typing import Any

# Imported on first use: a worker that only encodes ECGs need not load scikit-learn.
_HOMES = {
    "DistanceDiscriminant": "learners.discriminant",
    "KernelNeighbors": "learners.kernel",
    "DepthClassifier": "learners.depth",
    "AdaBoost": "boosting.voting.adaboost",
    "NeighborBoost": "boosting.voting.neighbor",
    "LogitBoost": "boosting.additive.logitboost",
    "L2Boost": "boosting.additive.l2boost",
    "RegularizedNB": "bayes.estimator",
    "read_curves": "files.curves",
    "read_ecg": "files.recordings.reader",
    "find_beats": "signals.beats",
    "codogram": "ecg.codogram",
    "trigram_counts": "ecg.codogram",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
