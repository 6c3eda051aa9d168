"""Functional LogitBoost beside aeon's MiniRocket. Times are to fit and to predict."""

from functools import partial

from common import cpu_time
from logitboost import minirocket
from speed_curves import task
from ucr import NAMES, official_split

from orangecontrib.funcboost.core import LogitBoost

PEER = "aeon MiniRocket, compiled"


def fit_and_predict(model, train, test):
    model.fit(*train).predict(test[0])


def rows():
    task(20, 20)(minirocket())  # compiling is not its work
    ours = theirs = 0
    for name in NAMES:
        (split,) = official_split(name)
        ours += cpu_time(partial(fit_and_predict, LogitBoost(), *split))
        theirs += cpu_time(partial(fit_and_predict, minirocket(), *split))
    yield "LogitBoost", "the 25 UCR sets", ours, PEER, theirs
    for size in (150, 100), (2_000, 200):
        ours, theirs = (cpu_time(partial(task(*size), m)) for m in (LogitBoost(), minirocket()))
        yield "LogitBoost", "{:,} x {}".format(*size), ours, PEER, theirs
