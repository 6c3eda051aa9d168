import numpy as np
from scipy import stats

from orangecontrib.funcboost.core.curves.differences import difference_p_values


def test_against_scipys_permutation_test_of_the_largest_t():
    X, y = np.random.default_rng(0).normal(size=(24, 6)), np.arange(24) % 2
    X[y == 1, 2] += 1.2

    def largest_t(one, other):
        return np.abs(stats.ttest_ind(X[one], X[other]).statistic).max()

    rows = np.flatnonzero(y), np.flatnonzero(1 - y)
    expected = stats.permutation_test(
        rows, largest_t, n_resamples=1000, alternative="greater", random_state=0
    ).pvalue
    assert abs(difference_p_values(X, y).min() - expected) < 0.03


def test_coin_tosses_for_repeated_patients_find_a_difference_in_a_twentieth_of_runs():
    rng, patients = np.random.default_rng(0), np.arange(120) // 4
    found = []
    for _ in range(200):
        X = rng.normal(size=(30, 25)).cumsum(axis=1)[patients] + rng.normal(0, 0.3, (120, 25))
        found.append(difference_p_values(X, rng.integers(3, size=30)[patients], patients).min())
    assert 0.02 <= np.mean(np.array(found) <= 0.05) <= 0.08


def test_a_patient_in_both_classes_is_compared_with_themselves():
    rng, patients, y = np.random.default_rng(0), np.arange(30) // 2, np.arange(30) % 2
    X = rng.normal(0, 50, (15, 2, 10))[patients] + rng.normal(0, 0.3, (30, 2, 10))
    X[y == 1, 1, 4] += 1
    assert np.argwhere(difference_p_values(X, y, patients) <= 0.05).tolist() == [[1, 4]]
