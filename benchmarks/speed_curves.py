"""The three learners and their two boosters, beside scikit-fda and scikit-learn.

Times are to fit, and to predict as many new curves. The curves are simulated Brownian bridges.
"""

import tracemalloc
import warnings
from functools import partial

from common import cpu_time
from sklearn.ensemble import AdaBoostClassifier
from slides import LEARNERS

from orangecontrib.funcboost.core import (
    AdaBoost,
    DepthClassifier,
    KernelNeighbors,
    LogitBoost,
    NeighborBoost,
)
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges

BOOSTED = {
    f"{booster.__name__} of {name}": booster(learner())
    for booster in (AdaBoost, NeighborBoost)
    for name, learner in LEARNERS.items()
}
ALONE = {name: learner() for name, learner in LEARNERS.items()}
BOOSTERS = BOOSTED | {"LogitBoost": LogitBoost()}


def task(curves, points, wrap=lambda X: X):
    """A function that fits a model and predicts with it."""
    X, y = brownian_bridges(2 * curves, points)
    old, new = wrap(X[:curves]), wrap(X[curves:])
    return lambda model: model.fit(old, y[:curves]).predict(new)


def against_scikit_fda():
    from skfda import FDataGrid
    from skfda.ml.classification import KNeighborsClassifier, MaximumDepthClassifier

    pairs = [(KernelNeighbors, KNeighborsClassifier), (DepthClassifier, MaximumDepthClassifier)]
    for size in (150, 100), (2_000, 200):
        ours, theirs = task(*size), task(*size, FDataGrid)
        for learner, peer in pairs:
            yield (
                f"{learner.__name__}, derivative=0",
                "{:,} x {}".format(*size),
                cpu_time(partial(ours, learner(derivative=0))),
                f"scikit-fda {peer.__name__}",
                cpu_time(partial(theirs, peer())),
            )


def against_scikit_learn():
    for size in (150, 100), (2_000, 200), (20_000, 200):
        run = task(*size)
        peer = "scikit-learn AdaBoost, 50 stumps", cpu_time(partial(run, AdaBoostClassifier()))
        for name, model in BOOSTED.items():
            yield name, "{:,} x {}".format(*size), cpu_time(partial(run, model)), *peer


def growth():
    """The peer is the same model on a tenth of the data."""
    small = task(2_000, 200)
    larger = {"curves": (20_000, 200), "points": (2_000, 2_000)}
    runs = {what: task(*size) for what, size in larger.items()}
    for name, model in BOOSTERS.items():
        peer = "itself on 2,000 x 200", cpu_time(partial(small, model))
        for what, size in larger.items():
            seconds = cpu_time(partial(runs[what], model), repeats=1)
            yield f"{name}, ten times the {what}", "{:,} x {:,}".format(*size), seconds, *peer


def large_inputs():
    """The peak is what NumPy and Python allocate, the curves themselves included."""
    for size in (30_000, 200), (100_000, 100):
        tracemalloc.start()
        run = task(*size)
        for name, model in (ALONE | BOOSTERS).items():
            tracemalloc.reset_peak()
            seconds = cpu_time(partial(run, model), repeats=1)
            peak = tracemalloc.get_traced_memory()[1]
            yield (
                f"{name}, peak {peak / 1e6:.0f} MB",
                "{:,} x {}".format(*size),
                seconds,
                None,
                None,
            )
        tracemalloc.stop()


def rows():
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # from scikit-fda
        yield from against_scikit_fda()
    yield from against_scikit_learn()
    yield from growth()
    yield from large_inputs()
