import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from orangecontrib.funcboost.core.validation.auc import auc, compare_auc
from orangecontrib.funcboost.core.validation.intervals import mean_share
from orangecontrib.funcboost.core.validation.quantities import compare_errors, score_numbers
from orangecontrib.funcboost.core.validation.reliability import calibration_line, net_benefit
from orangecontrib.funcboost.core.validation.scores import ReferenceStandard, score_predictions
from orangecontrib.funcboost.core.validation.thresholds import (
    SENSITIVITY,
    SPECIFICITY,
    DecisionRule,
    Goal,
    choose_rule,
    choose_threshold,
)


def risks(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    risk = expit(rng.normal(-1, 1.5, rows))
    return risk, rng.random(rows) < risk


def finding_for(risk, ill, patients=None, threshold=0.3):
    reference = ReferenceStandard(ill.astype(int), patients, healthy=0)
    probabilities = reference.pool(np.column_stack([1 - risk, risk]))
    return score_predictions(reference, probabilities, probabilities >= threshold)[0]


def test_auc_of_many_rows_of_scores_with_ties():
    _, ill = risks()
    scores = np.random.default_rng(0).normal(ill, size=(2, 3, len(ill))).round()
    expected = [[metrics.roc_auc_score(ill, each) for each in plane] for plane in scores]
    assert_allclose(auc(scores, ill), expected)
    assert np.isnan(auc(scores[0, 0], np.zeros_like(ill)))


def test_compare_auc_is_delongs_test_from_all_pairs():
    _, ill = risks(90)
    scores = np.random.default_rng(1).normal([1.4 * ill, 0.8 * ill]).round(1)
    wins = (np.sign(scores[:, ill, None] - scores[:, None, ~ill]) + 1) / 2
    covariance = np.cov(wins.mean(axis=2)) / ill.sum() + np.cov(wins.mean(axis=1)) / (~ill).sum()
    gap, error = wins[0].mean() - wins[1].mean(), np.sqrt([1, -1] @ covariance @ [1, -1])
    expected = gap, *stats.norm.interval(0.95, gap, error), 2 * stats.norm.sf(abs(gap) / error)
    assert_allclose(compare_auc(ill, *scores), expected)
    assert_allclose(compare_auc(ill, *scores, groups=[f"P{i}" for i in range(90)]), expected)
    assert compare_auc(ill, scores[0], scores[0]) == (0, 0, 0, 1)


@pytest.mark.parametrize("label_of", ["patient", "row"])
def test_compare_auc_rejects_a_true_null_5_percent_of_the_time_with_several_rows(label_of):
    rng, by_patient, by_row = np.random.default_rng(0), [], []
    for _ in range(600):
        patients = np.repeat(np.arange(80), rng.integers(1, 8, 80))
        ill = (patients % 2 == 0) & (rng.random(len(patients)) < (0.8 if label_of == "row" else 1))
        scores = ill + rng.normal(size=(2, 80))[:, patients] + rng.normal(0, 0.5, (2, len(ill)))
        by_patient.append(compare_auc(ill, *scores, patients).p < 0.05)
        by_row.append(compare_auc(ill, *scores).p < 0.05)
    assert 0.03 < np.mean(by_patient) < 0.07 < 0.2 < np.mean(by_row)


@pytest.mark.parametrize(
    ("truth", "first", "message"),
    [
        ([0, 1, 0, 1], [1, 2, 3], "one value for every row"),
        ([1, 2, 1, 2], [1, 2, 3, 4], "1 or True"),
        (["a", "b", "a", "b"], [1, 2, 3, 4], "1 or True"),
        ([0, 1, 0, 1], [1, np.nan, 3, 4], "missing"),
        ([0, 0, 0, 1], [1, 2, 3, 4], "at least 2"),
    ],
)
def test_compare_auc_names_bad_input(truth, first, message):
    with pytest.raises(ValueError, match=message):
        compare_auc(truth, first, [4, 3, 2, 1])


@pytest.mark.parametrize("total", [3, 10, 25, 60])
def test_a_share_has_the_exact_interval_which_covers_every_true_value(total):
    counts, rows = np.arange(total + 1), np.arange(total)
    ends = np.array([[*mean_share(rows < hits, rows)][1:] for hits in counts])
    assert_allclose(ends, [stats.binomtest(k, total).proportion_ci() for k in counts], atol=1e-8)
    for true in np.linspace(0.01, 0.99, 99):
        covered = (ends[:, 0] <= true) & (true <= ends[:, 1])
        assert stats.binom.pmf(counts, total, true) @ covered >= 0.95


def test_the_full_table_agrees_with_scikit_learn():
    risk, ill = risks()
    found, called = finding_for(risk, ill), risk >= 0.3
    counts = (
        found.true_negatives,
        found.false_positives,
        found.false_negatives,
        found.true_positives,
    )
    assert counts == tuple(metrics.confusion_matrix(ill, called).ravel())
    assert found.ppv.value == pytest.approx(metrics.precision_score(ill, called))
    assert found.npv.value == pytest.approx(metrics.precision_score(~ill, ~called))
    assert found.brier.value == pytest.approx(metrics.brier_score_loss(ill, risk))
    ratios = found.positive_likelihood_ratio.value, found.negative_likelihood_ratio.value
    assert_allclose(ratios, metrics.class_likelihood_ratios(ill, called))
    at_own = found.predictive_values(ill.mean())
    assert_allclose([each.value for each in at_own], [found.ppv.value, found.npv.value])
    assert pickle.loads(pickle.dumps(found)).sensitivity == found.sensitivity


def test_a_test_with_no_false_alarm_has_a_likelihood_ratio_with_no_upper_end():
    ill = np.arange(40) < 20
    found = finding_for(np.where(ill, 0.9, 0.1), ill)
    value, low, high = found.positive_likelihood_ratio
    assert (value, high) == (np.inf, np.inf)
    assert low == pytest.approx(1 / (1 - found.specificity.low), rel=0.05)
    assert found.predictive_values(0.01)[0].low < 0.1 < found.predictive_values(0.01)[0].value == 1
    assert np.isnan(found.slope.value)


def test_the_calibration_line_is_that_of_other_optimisers():
    risk, ill = risks(500)
    scores = 2 * logit(risk) + 1
    slope, intercept = calibration_line(expit(scores), ill, np.arange(500))
    fitted = LogisticRegression(C=1e9, tol=1e-9).fit(scores[:, None], ill)
    assert slope.value == pytest.approx(fitted.coef_.item(), abs=1e-4)
    assert slope.low < slope.value < slope.high < 1
    root = optimize.brentq(lambda shift: expit(scores + shift).sum() - ill.sum(), -5, 5)
    assert intercept.value == pytest.approx(root, abs=1e-4)


@pytest.mark.parametrize(("n_ill", "n_well", "rows"), [(8, 12, 1), (10, 150, 1), (25, 25, 5)])
def test_intervals_hold_the_truth_in_small_cohorts(n_ill, n_well, rows):
    rng = np.random.default_rng(0)

    def estimates(scale):
        patients = np.arange((n_ill + n_well) * scale).repeat(rows)
        ill = (patients < n_ill * scale) & (np.arange(len(patients)) % rows < 4)
        noise = 0.8 * rng.normal(size=patients[-1] + 1)[patients] + rng.normal(0, 0.6, len(ill))
        found = finding_for(expit(2 * (2 * ill + noise - 1)), ill, patients, 0.5)
        return np.array(
            [
                [*each]
                for each in (
                    *(found.auc, found.sensitivity, found.specificity, found.ppv, found.npv),
                    *(found.positive_likelihood_ratio, found.negative_likelihood_ratio),
                    *(found.brier, found.slope, found.intercept),
                )
            ]
        )

    truth, runs = estimates(400)[:, 0], np.array([estimates(1) for _ in range(200)])
    missed = (truth < runs[..., 1]) | (runs[..., 2] < truth)
    assert missed.mean(axis=0).max() <= 0.08


def test_net_benefit_counts_false_alarms_at_the_odds_of_the_risk():
    risk, ill = risks()
    acted = risk >= 0.2
    expected = ((acted & ill).sum() - (acted & ~ill).sum() / 4) / len(ill)
    assert_allclose(net_benefit(risk, ill, np.array([0.2])), expected)


def test_the_balanced_threshold_beats_the_best_cut_of_its_cohort_on_new_patients():
    risk, ill = risks(20_000, seed=999)
    chosen, luckiest = [], []
    for seed in range(100):
        own_risk, own_ill = risks(100, seed)
        false, true, cuts = metrics.roc_curve(own_ill, own_risk)
        luckiest.append(cuts[(true - false).argmax()])
        chosen.append(choose_threshold(own_risk, own_ill, Goal()))
    ours, plain = (
        (risk[ill, None] >= each).mean() - (risk[~ill, None] >= each).mean()
        for each in (chosen, luckiest)
    )
    assert ours > plain
    assert np.median(chosen) == pytest.approx(ill.mean(), abs=0.03)  # the best for true risks
    assert choose_threshold(np.where(ill, 0.9, 0.3), ill, Goal()) == pytest.approx(0.6)


@pytest.mark.parametrize("kind", [SENSITIVITY, SPECIFICITY])
def test_a_rate_that_is_asked_for_holds_for_new_patients(kind):
    risk, ill = risks(20_000, seed=999)
    cuts = np.array([choose_threshold(*risks(150, seed), Goal(kind, 0.9)) for seed in range(200)])
    reached = risk[ill, None] >= cuts if kind == SENSITIVITY else risk[~ill, None] < cuts
    assert 0.895 < reached.mean() < 0.93


def test_of_exclusive_classes_the_one_furthest_above_its_threshold_is_called():
    rule = DecisionRule(np.array([0.5, 0.1, 0.4]), exclusive=True, healthy=0)
    rows = np.array([[0.85, 0.12, 0.03], [0.6, 0.05, 0.35], [0, 0.11, 0.89], [np.nan] * 3])
    assert rule.calls(rows).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]]


def test_many_diseases_and_a_hopeless_one_leave_the_healthy_healthy():
    rng, signal = np.random.default_rng(0), np.r_[0, 0.1, np.full(10, 2.5)]
    shares = np.r_[0.45, np.full(11, 0.05)]
    y = rng.choice(12, 3000, p=shares)
    odds = shares * np.exp(signal * (rng.normal(np.eye(12)[y] * signal) - signal / 2))
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    called = choose_rule(probabilities, np.eye(12)[y], True, 0, Goal()).calls(probabilities)
    assert called[y == 0, 0].mean() > 0.6
    assert called[y > 1, y[y > 1]].mean() > np.mean(probabilities.argmax(axis=1)[y > 1] == y[y > 1])


def test_a_disease_too_rare_to_test_gets_no_threshold_from_its_few_cases():
    truth = (np.arange(100)[:, None] < [2, 30]) * 1.0
    rule = choose_rule(0.001 + 0.002 * truth, truth, False, None, Goal())
    assert_allclose(rule.thresholds, [0.5, 0.002])


def test_the_disease_with_a_goal_reaches_it_whatever_the_others_do():
    y = np.arange(600) % 3
    odds = np.exp(np.random.default_rng(0).normal(np.eye(3)[y]))
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    for healthy in (0, None):
        rule = choose_rule(probabilities, np.eye(3)[y], True, healthy, Goal(SENSITIVITY, 0.95, 1))
        assert rule.calls(probabilities)[y == 1, 1].mean() == pytest.approx(0.955)
    likeliest = choose_rule(probabilities, np.eye(3)[y], True, None, Goal()).calls(probabilities)
    assert (likeliest.argmax(axis=1) == probabilities.argmax(axis=1)).all()


def test_errors_of_numbers_agree_with_scikit_learn_and_the_paired_t_test():
    rng, rows = np.random.default_rng(0), np.arange(80)
    measured = rng.normal(10, 3, 80)
    first, second = measured + rng.normal(0.3, [[1], [1.3]], (2, 80))
    found = score_numbers(measured, first, rows, first[:, None] + [-1, 1])
    assert found.rmse.value == pytest.approx(metrics.root_mean_squared_error(measured, first))
    assert found.mae.value == pytest.approx(metrics.mean_absolute_error(measured, first))
    assert found.r2.value == pytest.approx(metrics.r2_score(measured, first))
    assert_allclose([*found.bias][1:], stats.ttest_rel(first, measured).confidence_interval())
    assert (found.covered.value, found.width) == pytest.approx(
        (np.mean(abs(first - measured) < 1), 2)
    )
    gap = compare_errors(measured, first, second, rows)
    assert gap.p == pytest.approx(
        stats.ttest_rel((first - measured) ** 2, (second - measured) ** 2)[1]
    )
    assert gap.difference == pytest.approx(
        found.rmse.value - metrics.root_mean_squared_error(measured, second)
    )


def test_replicates_do_not_narrow_the_interval_of_an_error():
    rng, samples = np.random.default_rng(0), np.arange(30)
    measured, errors = rng.normal(size=(2, 30))
    once, often = (
        score_numbers(measured.repeat(n), (measured + errors / 3).repeat(n), samples.repeat(n))
        for n in (1, 5)
    )
    assert_allclose([*often.rmse, *often.r2], [*once.rmse, *once.r2])
