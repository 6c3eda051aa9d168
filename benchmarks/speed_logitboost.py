"""LogitBoost beside MiniRocket and MultiRocket, and L2Boost beside PLS: to fit and to predict."""

from functools import partial

from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketClassifier
from common import cpu_time
from logitboost import spectra_of, tuned_pls
from speed_curves import task
from ucr import ALL_NAMES, official_split

from orangecontrib.funcboost.core import L2Boost, LogitBoost

MINIROCKET = "aeon MiniRocket, compiled"


def seconds(model, splits):
    def fit_and_predict(train, test):
        model.fit(*train).predict(test[0])

    return sum(cpu_time(partial(fit_and_predict, *split), repeats=1) for split in splits)


def rows():
    for model in MiniRocketClassifier(), MultiRocketClassifier(), LogitBoost():
        task(20, 20)(model)  # compiling and importing are not their work
    splits = [official_split(name)[0] for name in ALL_NAMES]
    size, theirs = f"the {len(splits)} UCR sets", seconds(MiniRocketClassifier(), splits)
    yield "LogitBoost", size, seconds(LogitBoost(), splits), MINIROCKET, theirs
    yield "LogitBoost, quick", size, seconds(LogitBoost(quick=True), splits), MINIROCKET, theirs
    ours, theirs = (seconds(m, splits[3::9]) for m in (LogitBoost(), MultiRocketClassifier()))
    yield "LogitBoost", "every ninth of them", ours, "aeon MultiRocket, compiled", theirs
    for rows in 150, 1_500, 15_000:
        ours = cpu_time(partial(task(rows, 100), LogitBoost()), repeats=1)
        yield "LogitBoost", f"{rows:,} x 100", ours, "", 0
    for name, column in ("tecator", "fat"), ("soil", "Nt"):
        X, table = spectra_of(name)
        split = [((X, table[column].to_numpy()), (X,))]
        ours, theirs = seconds(L2Boost(), split), seconds(tuned_pls(), split)
        yield "L2Boost", name, ours, "PLS, tuned by cross-validation", theirs
