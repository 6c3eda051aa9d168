import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logit
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from orangecontrib.funcboost.core import RegularizedNB
from orangecontrib.funcboost.core.bayes import sums
from orangecontrib.funcboost.core.bayes.simulate import simulate_counts
from orangecontrib.funcboost.core.roles import healthy_class
from orangecontrib.funcboost.core.validation.calibration import fit_calibration

X, y, INFORMATIVE = simulate_counts(300, 150, diseases=3, features=40, informative=6, total=200)
PENALTIES = ["none", "l0", "l1"]


def with_gaps(X, share=0.1):
    return np.where(np.random.default_rng(0).random(X.shape) < share, np.nan, X)


def several_diagnoses(rows=900):
    rng = np.random.default_rng(0)
    Y = (rng.random((rows, 3)) < 0.3).astype(int)
    return rng.poisson(4 * np.exp(Y @ np.kron(np.eye(3, 8), [0.6, -0.6, 0.6, -0.6]))), Y


EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "A copy of a row counts as another patient.",
    "check_sample_weight_equivalence_on_sparse_data": "A copy of a row counts as another patient.",
}

if not sklearn.__version__.startswith("1.5"):  # which cannot declare exceptions

    @estimator_checks.parametrize_with_checks(
        [RegularizedNB()], expected_failed_checks=lambda estimator: EXCEPTIONS
    )
    def test_scikit_learn_checks(estimator, check):
        check(estimator)


def test_reordered_columns_of_a_data_frame_are_refused():
    frame = pd.DataFrame(X).add_prefix("word ")
    with pytest.raises(ValueError, match="same order"):
        RegularizedNB().fit(frame, y).predict(frame.iloc[:, ::-1])


def test_works_in_scikit_learn():
    wine = load_wine(return_X_y=True)
    assert cross_val_score(make_pipeline(StandardScaler(), RegularizedNB()), *wine).mean() > 0.93
    assert clone(RegularizedNB(tau=3)).tau == 3


def test_tuning_keeps_what_tells_diseases_apart():
    # Any one feature separates the reference, setosa, from both other species.
    assert cross_val_score(RegularizedNB(), *load_iris(return_X_y=True)).mean() > 0.93


@pytest.mark.parametrize(
    ("data", "family"),
    [
        (X, "poisson"),
        (X > 4, "bernoulli"),
        (X / 3, "normal"),
        (X - 3, "normal"),
        (with_gaps(X), "poisson"),
    ],
)
def test_the_family_is_chosen_from_the_data(data, family):
    assert RegularizedNB(tau=1, gamma=0).fit(data, y).family_ == family


def beside_counts(counts):
    """The counts, then an age, a sex, a grade from 1 to 4 and a measurement."""
    rng = np.random.default_rng(1)
    others = rng.integers([18, 0, 1], [90, 2, 5], (len(counts), 3))
    return np.column_stack([counts, others, rng.normal(size=len(counts))])


def test_an_age_beside_counts_is_no_count_and_no_part_of_their_total():
    data = beside_counts(X)
    settings = {"penalty": "none", "gamma": 0, "calibrate": False}
    model = RegularizedNB(**settings).fit(data, y)
    assert list(model.families_) == ["poisson"] * 40 + ["normal", "bernoulli", "normal", "normal"]
    assert model.family_ == "mixed"
    parts = [RegularizedNB(**settings).fit(data[:, part], y) for part in np.split(np.r_[:44], [40])]
    assert_allclose(model.coef_, np.hstack([part.coef_ for part in parts]))
    assert_allclose(model.evidence(data)[..., :40], parts[0].evidence(X), atol=1e-10)


@pytest.mark.parametrize("scale", [1, 100])
def test_counts_of_unequal_recordings_are_told_from_an_age_too(scale):
    rng = np.random.default_rng(0)
    counts = rng.poisson(X * scale * rng.uniform(0.5, 1.5, (len(X), 1)))
    families = RegularizedNB(tau=1, gamma=0).fit(beside_counts(counts), y).families_
    assert list(families[:42]) == ["poisson"] * 40 + ["normal", "bernoulli"]


def test_whole_measurements_are_no_counts_unless_they_are_named_so():
    rng = np.random.default_rng(0)
    clinic = rng.normal([60, 135, 85, 210, 72], [14, 20, 11, 40, 12], (len(y), 5)).round()
    clinic = np.column_stack([clinic, rng.integers(4, size=(len(y), 2))])
    assert RegularizedNB().fit(clinic, y).family_ == "normal"
    assert (
        list(RegularizedNB(counts=[5, 6]).fit(clinic, y).families_[4:])
        == ["normal"] + ["poisson"] * 2
    )


def test_a_few_whole_columns_among_measurements_are_measurements():
    rng = np.random.default_rng(0)
    durations = rng.integers(40, size=(len(y), 12)) * (rng.random((len(y), 12)) < 0.3)
    data = np.column_stack([durations, rng.normal(size=(len(y), 30))])
    assert RegularizedNB(tau=1, gamma=0).fit(data, y).family_ == "normal"


def test_an_age_counts_the_same_in_a_long_recording_and_a_short_one():
    data = beside_counts(X)
    data[:, 40] += 15 * (y == 1)
    model = RegularizedNB().fit(data, y)
    longer = data * np.r_[[3] * 40, [1] * 4]
    assert model.coef_[0, 40] > 0
    assert_allclose(model.predict_proba(longer), model.predict_proba(data))
    odds = np.log(model.predict_proba(data) / model.predict_proba(data)[:, :1])
    assert np.ptp(odds - model.evidence(data).sum(axis=2), axis=0).max() < 1e-8


def test_wild_and_missing_measurements_do_not_spoil_the_rest():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    data = with_gaps(rng.standard_cauchy((2000, 8)) + 2 * labels[:, None])
    robust, plain = (
        RegularizedNB(family).fit(data[:1000], labels[:1000]).predict_proba(data[1000:])[:, 1]
        for family in ("auto", "normal")
    )
    assert roc_auc_score(labels[1000:], robust) > 0.9
    assert roc_auc_score(labels[1000:], plain) < 0.8


def test_small_classes_far_from_the_rest_stay_apart():
    labels = np.repeat([0, 1, 2], [4000, 8, 8])
    data = np.random.default_rng(0).normal(50 * labels[:, None], size=(len(labels), 100))
    assert RegularizedNB().fit(data, labels).score(data, labels) == 1


def test_the_reference_is_the_healthy_else_the_largest_class():
    assert (
        RegularizedNB().fit(X, np.array(["x", "y", "Normal sinus", "z"])[y]).reference_
        == "Normal sinus"
    )
    assert RegularizedNB().fit(X, 3 - y).reference_ == 3
    assert healthy_class(["abnormal", "AF"]) is None


def test_tuned_l0_recovers_the_informative_features():
    kept = RegularizedNB(penalty="l0").fit(X, y).coef_ != 0
    assert kept[INFORMATIVE].mean() > 0.85
    assert kept[~INFORMATIVE].mean() < 0.15


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("gamma", [None, 20])
def test_names_of_classes_and_order_of_columns_change_nothing(penalty, gamma):
    model, columns = (
        RegularizedNB(penalty=penalty, gamma=gamma),
        np.random.default_rng(0).permutation(40),
    )
    expected = model.fit(X, y).predict_proba(X)
    renamed = model.fit(X[:, columns], np.array(list("dcba"))[y]).predict_proba(X[:, columns])
    assert_allclose(renamed[:, ::-1], expected, atol=1e-6)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_units_and_offsets_change_nothing(penalty):
    model, other = RegularizedNB("normal", penalty), X * np.geomspace(1e-2, 1e4, 40) + 1e8
    assert_allclose(
        model.fit(X, y).predict_proba(X), model.fit(other, y).predict_proba(other), atol=1e-4
    )


def test_counts_scaled_to_fractions_give_the_same_weights():
    model = RegularizedNB("poisson", "none", gamma=0)
    assert_allclose(model.fit(X, y).coef_, model.fit(X / 200, y).coef_, atol=1e-10)


@pytest.mark.parametrize("family", ["poisson", "normal", "bernoulli"])
@pytest.mark.parametrize("data", [X // 4, with_gaps(X // 4)])
def test_sparse_input_gives_the_dense_result(family, data):
    model, thin = RegularizedNB(family), sparse.csc_matrix(data)
    expected = model.fit(data, y).predict_proba(data), model.evidence(data)
    assert_allclose(model.predict_proba(thin), expected[0], atol=1e-8)
    assert_allclose(model.fit(thin, y).predict_proba(thin), expected[0], atol=1e-6)
    assert_allclose(model.evidence(thin), expected[1], atol=1e-6)


@pytest.mark.parametrize("family", ["poisson", "normal", "bernoulli"])
def test_a_missing_value_is_no_evidence(family):
    model = RegularizedNB(family, "none", gamma=0, calibrate=False)
    data = X // 4.0
    expected = model.fit(data[:, 1:], y).predict_proba(data[:, 1:])
    model.fit(data, y)
    data[:, 0] = np.nan
    assert_allclose(
        model.predict_proba(data), expected, atol=0.05 if family == "poisson" else 1e-10
    )


def test_gaps_in_one_class_do_not_inflate_its_rates():
    holed = np.where((y == 1)[:, None], with_gaps(X, 0.4), X)
    model = RegularizedNB(penalty="none", gamma=0)
    assert abs((model.fit(holed, y).coef_ - model.fit(X, y).coef_)[0].mean()) < 0.03


@pytest.mark.parametrize("family", ["auto", "normal"])
@pytest.mark.parametrize("data", [(X, y), (with_gaps(X), y), several_diagnoses()])
def test_chunks_give_the_result_of_one_fit(family, data, monkeypatch):
    monkeypatch.setattr(sums, "SAMPLE_ROWS", 100)  # so that the sample is thinned on the way
    counts, labels = data
    patients = np.random.default_rng(0).integers(400, size=len(counts)).astype(str)
    whole, chunked = (
        RegularizedNB(family).fit(counts, labels, groups=patients),
        RegularizedNB(family),
    )
    for rows in np.split(np.arange(len(counts)), [1, 60, 500]):
        chunked.partial_fit(counts[rows], labels[rows], np.arange(4), groups=patients[rows])
    assert (chunked.tau_, chunked.gamma_) == (whole.tau_, whole.gamma_)
    assert_allclose(chunked.predict_proba(counts), whole.predict_proba(counts), atol=1e-7)


def test_a_chunk_that_does_not_belong_is_refused():
    model = RegularizedNB().partial_fit(X, y)
    for chunk, message in [
        ((X / 3, y), "family"),
        ((X, y + 1), "is new"),
        ((X[:, 1:], y), "39 features"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.partial_fit(*chunk)


def test_a_saved_model_predicts_alike_and_holds_no_patients():
    model = RegularizedNB().partial_fit(X, y, groups=[f"Smith{i}" for i in range(len(y))])
    saved = pickle.dumps(model)
    assert b"Smith" not in saved
    assert len(saved) < 10_000
    assert_allclose(pickle.loads(saved).predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="cannot learn further"):
        pickle.loads(saved).partial_fit(X, y)


def test_inner_folds_keep_a_patient_together():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(40), 10)
    counts, labels = rng.poisson(rng.gamma(3, 3, (40, 100))[patients]), patients % 2
    leaky, honest = (
        RegularizedNB().fit(counts, labels, groups=groups).auc_curves()["tau"].auc[0, 0]
        for groups in (None, patients)
    )
    assert leaky > 0.95
    assert honest < 0.7


def test_the_tuning_auc_is_that_of_refitting_each_fold():
    counts, labels = X[y < 2], y[y < 2]
    curve = RegularizedNB().fit(counts, labels).auc_curves()["tau"]
    folds = sums.StreamingFolds().folds(labels, None)
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(5)]
    for tau, auc in list(zip(curve.values, curve.auc[:, 0], strict=True))[::5]:
        model = RegularizedNB(tau=tau, calibrate=False)
        probabilities = cross_val_predict(model, counts, labels, cv=splits, method="predict_proba")
        assert auc == pytest.approx(roc_auc_score(labels, probabilities[:, 1]), abs=1e-6)


def test_the_length_of_a_recording_says_nothing():
    healthy = X[y == 0]
    counts = np.vstack([healthy[:150], np.random.default_rng(0).binomial(healthy[150:], 0.5)])
    labels = np.repeat([0, 1], 150)
    fair, naive = (
        cross_val_score(RegularizedNB(exposure=e), counts, labels, scoring="roc_auc").mean()
        for e in (True, False)
    )
    assert abs(fair - 0.5) < 0.1
    assert naive > 0.95


def test_calibration_is_per_unit_of_exposure_and_fades_with_no_evidence():
    model = RegularizedNB().fit(X, y)
    assert_allclose(model.predict_proba(X / 2), model.predict_proba(X))
    nothing = [np.zeros(40), np.full(40, np.nan)]
    assert_allclose(model.predict_proba(nothing), [np.bincount(y) / len(y)] * 2)
    assert model.predict_proba(np.eye(40)).max() < 0.9


def test_calibration_mends_the_confidence_of_repeated_features():
    repeated = np.tile(X, 10)
    calibrated, plain = (
        log_loss(
            y, cross_val_predict(RegularizedNB(calibrate=c), repeated, y, method="predict_proba")
        )
        for c in (True, False)
    )
    assert calibrated < 0.5 * plain


def test_calibration_of_two_classes_is_logistic_regression():
    rng = np.random.default_rng(0)
    truth = (rng.random(5000) < 0.3).astype(int)
    scores = 40 * rng.normal(truth) + 500
    scale, intercepts = fit_calibration(np.array([0 * scores, scores]), truth, np.ones(5000))
    peer = LogisticRegression(C=1e9, tol=1e-10, solver="newton-cholesky").fit(
        scores[:, None], truth
    )
    assert scale == pytest.approx(peer.coef_[0, 0], rel=0.01)
    assert intercepts[1] - intercepts[0] == pytest.approx(peer.intercept_[0], rel=0.01)


def test_the_evidence_adds_up_to_the_log_odds():
    model = RegularizedNB().fit(X, y)
    probabilities = model.predict_proba(X)
    rest = np.log(probabilities / probabilities[:, :1]) - model.evidence(X).sum(axis=2)
    assert_allclose(rest, np.tile(rest[0], (len(X), 1)), atol=1e-8)


def test_selected_columns_with_their_totals_give_the_same_model():
    model = RegularizedNB(penalty="l0", tau=8, gamma=0, smoothing=0)
    expected, kept = model.fit(X, y).predict_proba(X), model.coef_.any(axis=0)
    model.fit(X[:, kept], y, totals=X.sum(axis=1))
    assert kept.sum() < 20
    assert_allclose(model.predict_proba(X[:, kept], X.sum(axis=1)), expected, atol=0.1)
    with pytest.raises(ValueError, match="totals"):
        model.predict(X[:, kept])


def test_several_diagnoses_get_a_calibrated_probability_each():
    counts, Y = several_diagnoses()
    model = RegularizedNB().fit(counts[:600], Y[:600])
    probabilities = model.predict_proba(counts[600:])
    assert roc_auc_score(Y[600:], probabilities) > 0.9
    assert_allclose(probabilities.mean(axis=0), Y[600:].mean(axis=0), atol=0.05)
    assert (model.predict(counts[600:]) == Y[600:]).mean() > 0.85
    assert model.coef_.shape == (3, 32)
    assert (
        np.ptp(logit(probabilities) - model.evidence(counts[600:]).sum(axis=2), axis=0).max() < 1e-6
    )


@pytest.mark.parametrize("penalty", PENALTIES)
def test_one_diagnosis_a_row_gives_the_same_weights_in_either_form(penalty):
    model = RegularizedNB(penalty=penalty, tau=2, gamma=10)
    assert_allclose(model.fit(X, np.eye(4)[y][:, 1:]).coef_, model.fit(X, y).coef_)


def test_a_penalty_that_removes_everything_leaves_the_class_shares():
    model = RegularizedNB(tau=1e9).fit(X, y)
    assert not model.coef_.any()
    assert_allclose(model.predict_proba(X[:1])[0], np.bincount(y) / len(y))


def test_a_disease_left_with_no_features_does_not_cost_the_others_their_calibration():
    counts, Y = several_diagnoses()
    Y[:, 2] = np.arange(len(Y)) % 50 == 0
    model = RegularizedNB(penalty="l0", tau=30).fit(counts, Y)
    assert list(model.coef_.any(axis=1)) == [True, True, False]
    assert_allclose(model.predict_proba(counts).mean(axis=0), Y.mean(axis=0), atol=0.01)


def test_a_constant_feature_gets_no_weight():
    data = np.column_stack([X, np.full(len(X), 0.1)])
    for form in (data, sparse.csr_array(data)):
        assert not RegularizedNB(penalty="none").fit(form, y).coef_[:, -1].any()


def test_rows_without_label_or_weight_are_left_out():
    model = RegularizedNB(tau=2, gamma=0, calibrate=False)
    expected = model.fit(X[y != 2], y[y != 2]).predict_proba(X)
    assert_allclose(model.fit(X, np.where(y == 2, np.nan, y)).predict_proba(X), expected)
    assert_allclose(model.fit(X, y, y != 2).predict_proba(X), np.insert(expected, 2, 0, axis=1))


def test_a_class_with_one_row_does_not_spoil_the_others():
    labels = np.r_[9, y[1:]]
    assert RegularizedNB().fit(X, labels).score(X, y) > RegularizedNB().fit(X, y).score(X, y) - 0.05
    assert list(RegularizedNB().fit([[9, 0], [0, 9]], ["a", "b"]).predict([[0, 5], [5, 0]])) == [
        "b",
        "a",
    ]


@pytest.mark.parametrize(
    ("settings", "data", "labels", "message"),
    [
        ({"family": "poisson"}, X - 1, y, "negative"),
        ({"reference": "well"}, X, y, "'well' has no rows"),
        ({"tau": -1}, X, y, "tau must be"),
        ({}, np.where(X == 9, np.inf, X), y, "infinite"),
        ({}, np.where(X == 9, -np.inf, X), y, "infinite"),
        ({}, X, y * 0, "one class"),
        ({}, X, np.linspace(0, 1, len(y)), "continuous"),
        ({}, X, np.ones((len(y), 2)), "healthy"),
        ({}, X[:0], y[:0], "no rows"),
        ({}, X[:, :0], y, "0 feature"),
        ({}, [["a"], ["b"]], [0, 1], "must be numbers"),
    ],
)
def test_bad_input_is_named(settings, data, labels, message):
    with pytest.raises(ValueError, match=message):
        RegularizedNB(**settings).fit(data, labels)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("family", ["auto", "poisson", "normal", "bernoulli"])
@given(
    arrays(float, (9, 3), elements=st.sampled_from([0, 1, 2, 0.5, 1e9, np.nan])),
    arrays(int, 7, elements=st.integers(0, 3)),
    st.sampled_from(PENALTIES),
    st.sampled_from([None, 0]),
)
def test_probabilities_are_always_probabilities(family, data, labels, penalty, smoothing):
    model = RegularizedNB(family, penalty, smoothing=smoothing).fit(data, np.r_[0, 1, labels])
    probabilities = model.predict_proba(np.vstack([data, np.eye(3) * 1e6]))
    assert (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)


def test_a_rule_that_nobody_could_test_keeps_its_order_and_stays_unsure():
    rng, patients = np.random.default_rng(0), np.repeat([0, 1], 10)
    counts = rng.poisson(rng.gamma(3, 9, (2, 30))[patients])
    model = RegularizedNB(penalty="none").fit(counts, patients, groups=patients)
    own = model.predict_proba(counts)[np.arange(20), patients]
    assert own.min() > 0.5 and own.max() == pytest.approx(2 / 3)


def test_a_small_class_far_from_the_rest_is_not_strange():
    rare = np.arange(60) < 4
    values = np.random.default_rng(0).normal(size=(60, 10)) + 30 * rare[:, None]
    assert (RegularizedNB().fit(values, rare).predict(values) == rare).all()
