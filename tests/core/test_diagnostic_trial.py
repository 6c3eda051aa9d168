import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score, roc_curve

from orangecontrib.funcboost.core.validation.diagnostic import EVERYONE, HEALTHY, Trial
from orangecontrib.funcboost.core.validation.rates import best_threshold


def noisy_chances(y, classes=2, seed=0, strength=1.2):
    """Rounded, so that there are ties."""
    odds = np.exp(np.random.default_rng(seed).normal(strength * np.eye(classes)[y]).round())
    return odds / odds.sum(axis=1, keepdims=True)


def run(trial, chances):
    used = [{index, 9} for index in range(chances.shape[1])]
    return trial.run(lambda train, test, progress: (chances[test], used))


def test_auc_against_the_healthy_and_everyone_else_is_scikit_learns():
    y = np.arange(150) % 3
    chances = noisy_chances(y, 3)
    found = {(f.disease, f.against): f for f in run(Trial(y, healthy=1), chances).findings}
    assert list(found) == [(d, side) for side in (HEALTHY, EVERYONE) for d in (0, 2, None)]
    two = y > 0
    pair = chances[two, 2] / chances[two, 1:].sum(axis=1)
    assert found[2, HEALTHY].auc.value == pytest.approx(roc_auc_score(y[two] == 2, pair))
    aucs = [roc_auc_score(y == d, chances[:, d]) for d in (0, 2)]
    assert_allclose([found[d, EVERYONE].auc.value for d in (0, 2, None)], [*aucs, np.mean(aucs)])
    assert (found[2, HEALTHY].patients, found[2, EVERYONE].patients) == ((50, 50), (50, 100))
    assert (found[2, HEALTHY].features, found[2, EVERYONE].features) == (3, 4)


def test_the_threshold_has_the_best_sum_of_sensitivity_and_specificity():
    y = (np.arange(200) % 4 == 0).astype(int)
    scores = noisy_chances(y)[:, 1]
    called = scores > best_threshold(scores, y == 1)
    false, true, _ = roc_curve(y, scores)
    assert called[y == 1].mean() - called[y == 0].mean() == pytest.approx((true - false).max())


def test_a_folds_threshold_ignores_that_folds_own_scores():
    y = np.arange(100) % 2
    trial = Trial(y, healthy=0)
    scores = 0.1 + 0.2 * y + 0.5 * (trial.row_folds == 0)  # separable within each fold
    outcome = run(trial, np.column_stack([1 - scores, scores]))
    assert outcome.called[trial.row_folds == 0, 1].all()
    assert outcome.findings[0].specificity.value == pytest.approx(0.8)


def test_no_model_is_tested_on_a_patient_that_it_has_seen():
    patients = np.random.default_rng(0).integers(30, size=300)
    trial, fits = Trial(patients % 2, patients, 0), []

    def fit_predict(train, test, progress):
        fits.append(set(patients[train]) & set(patients[test]))
        return np.full((len(test), 2), 0.5), [set(), set()]

    trial.run(fit_predict)
    assert fits == [set()] * 15
    assert_allclose(
        [(patients % 2)[trial.case_rows][trial.folds == k].mean() for k in range(5)], 0.5
    )


def test_rows_are_pooled_where_the_label_is_the_patients():
    patients = np.repeat(np.arange(40), 3)
    chances = noisy_chances(patients % 2)
    outcome = run(Trial(patients % 2, patients, 0), chances)
    assert_allclose(outcome.probabilities, chances.reshape(40, 3, 2).mean(axis=1))
    assert len(run(Trial(np.arange(120) % 2, patients, 0), chances).probabilities) == 120


def test_repeating_each_patients_beats_does_not_narrow_the_interval():
    y, patients = np.arange(80) % 2, np.arange(80) // 2
    chances = noisy_chances(y)
    once, often = (
        run(Trial(y.repeat(n), patients.repeat(n), 0), chances.repeat(n, axis=0)).findings[0]
        for n in (1, 20)
    )
    assert_allclose(often.auc, once.auc)
    assert once.auc.low < once.auc.value < once.auc.high


def test_the_interval_is_as_wide_as_the_spread_between_cohorts():
    y = np.arange(200) % 2
    spread = np.std([roc_auc_score(y, noisy_chances(y, seed=s)[:, 1]) for s in range(200)])
    auc = run(Trial(y, healthy=0), noisy_chances(y)).findings[0].auc
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * spread, rel=0.25)


def test_no_mistakes_among_few_patients_is_not_certainty():
    y = np.arange(20) % 2
    sensitivity = run(Trial(y, healthy=0), np.eye(2)[y]).findings[0].sensitivity
    assert_allclose(sensitivity, (1, 0.6915, 1), atol=1e-4)  # Clopper and Pearson, 10 of 10


def test_several_diagnoses_set_each_disease_against_those_with_none():
    rng = np.random.default_rng(0)
    y = (rng.random((120, 2)) < 0.4).astype(float)
    chances = (y + rng.normal(size=y.shape)).clip(0, 1)
    found, rows = run(Trial(y), chances).findings[0], (y[:, 0] == 1) | (y[:, 1] == 0)
    assert found.auc.value == pytest.approx(roc_auc_score(y[rows, 0], chances[rows, 0]))


def test_a_rare_disease_gets_no_figures():
    y = np.r_[2, 2, np.arange(40) % 2]
    findings = run(Trial(y, healthy=0), noisy_chances(y, 3)).findings
    assert [np.isnan(f.auc.value) for f in findings] == [f.disease == 2 for f in findings]


def test_a_disease_with_three_patients_leaves_the_mean_in_doubt():
    y = np.r_[2, 2, 2, np.arange(600) % 2]
    _, rare, mean, *_ = run(Trial(y, healthy=0), noisy_chances(y, 3, strength=4)).findings
    assert mean.auc.value - mean.auc.low >= (rare.auc.value - rare.auc.low) / 2 > 0.3


@pytest.mark.parametrize(
    ("y", "patients", "message"),
    [
        ([0, 1] * 5, [0, 1] * 5, "at least 3"),
        ([1] * 9, None, "same"),
        ([0] * 9 + [1], None, "No disease"),
    ],
)
def test_too_little_data_is_named(y, patients, message):
    with pytest.raises(ValueError, match=message):
        run(Trial(np.array(y), patients, 0), np.eye(2)[y])
