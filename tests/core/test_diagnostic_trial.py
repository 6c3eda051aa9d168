import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from orangecontrib.funcboost.core.validation.diagnostic import Trial
from orangecontrib.funcboost.core.validation.scores import EVERYONE, HEALTHY


def noisy_probabilities(y, classes=2, seed=0, strength=1.2):
    """Rounded, so that there are ties."""
    odds = np.exp(np.random.default_rng(seed).normal(strength * np.eye(classes)[y]).round())
    return odds / odds.sum(axis=1, keepdims=True)


def run(trial, probabilities):
    used = [{index, 9} for index in range(probabilities.shape[1])]
    return trial.run(lambda train, test, progress: (probabilities[test], used))


def test_auc_against_the_healthy_and_everyone_else_is_scikit_learns():
    y = np.arange(150) % 3
    probabilities = noisy_probabilities(y, 3)
    found = {(f.disease, f.against): f for f in run(Trial(y, healthy=1), probabilities).findings}
    assert list(found) == [(d, side) for side in (HEALTHY, EVERYONE) for d in (0, 2, None)]
    two = y > 0
    pair = probabilities[two, 2] / probabilities[two, 1:].sum(axis=1)
    assert found[2, HEALTHY].auc.value == pytest.approx(roc_auc_score(y[two] == 2, pair))
    aucs = [roc_auc_score(y == d, probabilities[:, d]) for d in (0, 2)]
    assert_allclose([found[d, EVERYONE].auc.value for d in (0, 2, None)], [*aucs, np.mean(aucs)])
    assert (found[2, HEALTHY].patients, found[2, EVERYONE].patients) == ((50, 50), (50, 100))
    assert (found[2, HEALTHY].features, found[2, EVERYONE].features) == (3, 4)


def test_a_folds_threshold_ignores_that_folds_own_scores():
    y = np.arange(100) % 2
    trial = Trial(y, healthy=0)
    scores = 0.1 + 0.2 * y + 0.5 * (trial.folds == 0)  # separable within each fold
    outcome = run(trial, np.column_stack([1 - scores, scores]))
    assert outcome.called[trial.folds == 0, 1].all()
    assert outcome.findings[0].specificity.value == pytest.approx(0.8)


def test_no_model_is_tested_on_a_patient_that_it_has_seen():
    patients = np.random.default_rng(0).integers(30, size=300)
    trial, fits = Trial(patients % 2, patients, 0), []

    def fit_predict(train, test, progress):
        fits.append(set(patients[train]) & set(patients[test]))
        return np.full((len(test), 2), 0.5), [set(), set()]

    trial.run(fit_predict)
    assert fits == [set()] * 5
    assert_allclose([np.mean(np.unique(patients[trial.folds == k]) % 2) for k in range(5)], 0.5)


def test_rows_are_pooled_where_the_label_is_the_patients():
    patients = np.repeat(np.arange(40), 3)
    probabilities = noisy_probabilities(patients % 2)
    outcome = run(Trial(patients % 2, patients, 0), probabilities)
    assert_allclose(outcome.probabilities, probabilities.reshape(40, 3, 2).mean(axis=1))
    assert len(run(Trial(np.arange(120) % 2, patients, 0), probabilities).probabilities) == 120


def test_repeating_each_patients_beats_does_not_narrow_the_interval():
    y, patients = np.arange(80) % 2, np.arange(80) // 2
    probabilities = noisy_probabilities(y)
    once, often = (
        run(Trial(y.repeat(n), patients.repeat(n), 0), probabilities.repeat(n, axis=0)).findings[0]
        for n in (1, 20)
    )
    assert_allclose([*often.auc], [*once.auc], atol=1e-9)
    assert once.auc.low < once.auc.value < once.auc.high


def test_the_interval_is_as_wide_as_the_spread_between_cohorts():
    y = np.arange(200) % 2
    spread = np.std([roc_auc_score(y, noisy_probabilities(y, seed=s)[:, 1]) for s in range(200)])
    auc = run(Trial(y, healthy=0), noisy_probabilities(y)).findings[0].auc
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * spread, rel=0.25)


def test_no_mistakes_among_few_patients_is_not_certainty():
    y = np.arange(20) % 2
    sensitivity = run(Trial(y, healthy=0), np.eye(2)[y]).findings[0].sensitivity
    assert_allclose([*sensitivity], (1, 0.6915, 1), atol=1e-4)  # Clopper and Pearson, 10 of 10


def test_several_diagnoses_set_each_disease_against_those_with_none():
    rng = np.random.default_rng(0)
    y = (rng.random((120, 2)) < 0.4).astype(float)
    probabilities = (y + rng.normal(size=y.shape)).clip(0, 1)
    found, rows = run(Trial(y), probabilities).findings[0], (y[:, 0] == 1) | (y[:, 1] == 0)
    assert found.auc.value == pytest.approx(roc_auc_score(y[rows, 0], probabilities[rows, 0]))


def test_a_rare_disease_gets_no_figures():
    y = np.r_[2, 2, np.arange(40) % 2]
    findings = run(Trial(y, healthy=0), noisy_probabilities(y, 3)).findings
    assert [np.isnan(f.auc.value) for f in findings] == [f.disease == 2 for f in findings]


def test_a_disease_with_three_patients_leaves_the_mean_in_doubt():
    y = np.r_[2, 2, 2, np.arange(600) % 2]
    _, rare, mean, *_ = run(Trial(y, healthy=0), noisy_probabilities(y, 3, strength=4)).findings
    assert mean.auc.value - mean.auc.low >= (rare.auc.value - rare.auc.low) / 2 > 0.15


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


def test_an_unknown_diagnosis_leaves_a_patient_out_of_that_disease_alone():
    y = np.column_stack([np.arange(60) % 2, np.arange(60) % 3 == 0]).astype(float)
    y[:10, 0] = np.nan
    findings = run(Trial(y), np.nan_to_num(y, nan=0.9)).findings
    found = {f.disease: f for f in findings if f.against == EVERYONE}
    assert (found[0].patients, found[1].patients) == ((25, 25), (20, 40))
    assert found[0].specificity.value == 1


def test_a_patient_gets_one_class_and_the_table_counts_those_calls():
    y = np.arange(300) % 3
    outcome = run(Trial(y, healthy=0), noisy_probabilities(y, 3))
    assert (outcome.called.sum(axis=1) == 1).all()
    for finding in outcome.findings:
        if finding.disease is not None:
            recall = outcome.called[y == finding.disease, finding.disease].mean()
            assert finding.sensitivity.value == pytest.approx(recall)
            assert finding.threshold == outcome.rule.thresholds[finding.disease]


def test_thresholds_find_nothing_in_coin_tosses():
    """Nearest neighbors lean on other folds' labels the most."""
    sums = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(60, 2)), np.arange(60) % 2

        def fit_predict(train, test, progress, X=X, y=y):
            nearest = cdist(X[test], X[train]).argsort(axis=1)[:, :5]
            return np.eye(2)[y[train][nearest]].mean(axis=1), [set(), set()]

        (finding,) = Trial(y, healthy=0).run(fit_predict).findings
        sums.append(finding.sensitivity.value + finding.specificity.value)
    assert np.mean(sums) == pytest.approx(1, abs=0.05)
