"""Scores with intervals, beside the usual ways to get them. The cohorts are simulated."""

from functools import partial

import numpy as np
from common import cpu_time
from scipy.special import expit
from scipy.stats import bootstrap
from sklearn.metrics import roc_auc_score

from orangecontrib.funcboost.core import compare_auc
from orangecontrib.funcboost.core.validation.scores import ReferenceStandard, score_predictions

rng = np.random.default_rng(0)


def resampled(statistic, *columns):
    options = {"paired": True, "vectorized": False, "n_resamples": 1000, "method": "percentile"}
    return partial(bootstrap, columns, statistic, **options)


def full_table(y, probabilities):
    return score_predictions(ReferenceStandard(y), probabilities, probabilities > 0.5)


def rows():
    peer = "SciPy's bootstrap of scikit-learn's AUC"
    for size in (200, 5000):
        ill = rng.random(size) < 0.2
        first, second = expit(rng.normal(ill, size=(2, size)))
        ours = cpu_time(partial(compare_auc, ill, first, second))
        gap = resampled(
            lambda y, a, b: roc_auc_score(y, a) - roc_auc_score(y, b), ill, first, second
        )
        yield "compare_auc", f"{size:,} rows", ours, peer, cpu_time(gap)
        ours = cpu_time(partial(full_table, ill * 1, np.column_stack([1 - first, first])))
        theirs = cpu_time(resampled(roc_auc_score, ill, first))
        yield "Every score of one disease, with intervals", f"{size:,} rows", ours, peer, theirs
    y = (rng.random((21_799, 71)) < 0.03) * 1.0
    ours = cpu_time(partial(full_table, y, expit(rng.normal(2 * y - 3))))
    yield "Every score of 71 diseases, with intervals", "21,799 rows", ours, None, None
