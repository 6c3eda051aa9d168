import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, recall_score, roc_auc_score
from sklearn.model_selection import GroupKFold

from orangecontrib.funcboost.core import LogitBoost
from orangecontrib.funcboost.core.boosting.additive import booster, members
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def noise(rows, points=30, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, points)), np.arange(rows) % 2


def test_a_pattern_is_found_wherever_it_sits():
    X, y = noise(300, 120)
    rng, spike = np.random.default_rng(1), np.array([0, 3, 6, 3, 0, -3, -6, -3, 0])
    for curve, kind in zip(X, y, strict=True):
        at = rng.integers(110)
        curve[at : at + 9] += spike if kind else -spike
    assert LogitBoost().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9


@pytest.mark.parametrize("channels", [2, 7, 60])
def test_no_channel_is_overlooked(channels):
    X, y = noise(140, channels * 12)
    X = X.reshape(140, channels, 12)
    X[:, -1] += 3 * y[:, None]
    assert LogitBoost().fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.95


def test_noise_leaves_it_in_doubt():
    X, y = noise(1100)
    chances = LogitBoost().fit(X[:100], y[:100]).predict_proba(X[100:])
    assert log_loss(y[100:], chances) < np.log(2) + 0.03


def test_probabilities_are_calibrated_where_classes_overlap():
    X, y = brownian_bridges(3400, points=30)
    chances = LogitBoost().fit(X[:400], y[:400]).predict_proba(X[400:])
    assert chances.max(axis=1).mean() == pytest.approx(
        (chances.argmax(1) == y[400:]).mean(), abs=0.04
    )


def test_a_patients_own_shape_earns_no_confidence():
    shapes, y = noise(40)
    patients = np.repeat(np.arange(40), 5)
    X = shapes[patients] + noise(200, seed=1)[0] / 10
    strangers = noise(200, seed=2)[0]
    model = LogitBoost().fit(X, y[patients], groups=patients)
    assert model.history_.held_out.min() > 0.25
    assert model.predict_proba(strangers).max(axis=1).mean() < 0.7


def test_columns_beside_the_curve_are_used_and_may_have_gaps():
    X, y = noise(400)
    age = 50 + 20 * y + np.random.default_rng(1).normal(0, 4, 400)
    age[::20] = np.nan
    model = LogitBoost().fit(X[:200], y[:200], extra=age[:200])
    assert (model.predict(X[200:], extra=age[200:]) == y[200:]).mean() > 0.9
    with pytest.raises(ValueError, match="trained with 1 column"):
        model.predict(X)


def test_balancing_finds_more_of_a_rare_class():
    X, y = brownian_bridges(3000, points=30)
    rows = np.flatnonzero((y[:2000] == 0) | (np.arange(2000) < 200))
    found = [
        recall_score(
            y[2000:],
            LogitBoost(n_views=3, balance_classes=on).fit(X[rows], y[rows]).predict(X[2000:]),
        )
        for on in (False, True)
    ]
    assert found[1] > max(found[0] + 0.2, 0.5)


def test_a_model_does_not_grow_with_the_curves(monkeypatch):
    monkeypatch.setattr(booster, "MOST_CURVES", 1500)
    X, y = brownian_bridges(4000, points=30)
    small, large = (LogitBoost(n_views=3).fit(X[:rows], y[:rows]) for rows in (300, 3000))
    assert len(pickle.dumps(large)) < 1.1 * len(pickle.dumps(small))
    assert large.score(X[3000:], y[3000:]) > 0.7


def test_more_rounds_do_no_harm_on_many_curves():
    X, y = brownian_bridges(4500, points=30)
    models = [LogitBoost(rounds, 2, early_stopping=False) for rounds in (3, 12)]
    few, many = (
        log_loss(y[1500:], m.fit(X[:1500], y[:1500]).predict_proba(X[1500:])) for m in models
    )
    assert many < few + 0.005


def test_a_quick_fit_has_anchors_alone_and_still_learns():
    X, y = brownian_bridges(1400, points=30)
    model = LogitBoost(quick=True).fit(X[:400], y[:400])
    assert model.term_shares_ == {"anchors": 1} and model.score(X[400:], y[400:]) > 0.68


def test_a_small_linear_contrast_under_large_variation_is_found():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(size=(400, 30)) @ rng.normal(size=(30, 40)) + rng.normal(0, 0.01, (400, 40))
    X[:, 20] += 0.3 * y
    model = LogitBoost().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.98 and model.term_shares_["linear terms"] > 0.5


def test_oils_are_told_apart_in_new_samples_of_mayonnaise(public_data):
    table = pd.read_csv(public_data / "curves" / "mayonnaise.csv")
    X, y, samples = table.iloc[:, 2:].to_numpy(), table.oil.to_numpy(), table["sample"].to_numpy()
    hits = [
        LogitBoost(n_views=3).fit(X[a], y[a], groups=samples[a]).predict(X[b]) == y[b]
        for a, b in GroupKFold(5).split(X, y, samples)
    ]
    assert np.concatenate(hits).mean() > 0.96


class TestCategories:
    X, y = noise(120)
    ward = np.array(["north", "east", "south", "west"])[np.arange(120) % 4]
    extra = pd.DataFrame({"ward": ward, "age": np.random.default_rng(0).uniform(20, 80, 120)})

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        return LogitBoost(n_views=6).fit(cls.X[:80], cls.y[:80], extra=cls.extra[:80])

    def test_they_are_learned(self, model):
        assert_array_equal(model.predict(self.X[80:], self.extra[80:]), self.y[80:])

    def test_columns_are_found_by_name_or_else_by_place(self, model):
        expected = model.predict_proba(self.X, self.extra)
        records = self.extra.to_dict("records")
        for extra in self.extra[["age", "ward"]], self.extra.to_numpy(), records:
            assert_allclose(model.predict_proba(self.X, extra), expected)
        with pytest.raises(ValueError, match="needs the column 'age'"):
            model.predict(self.X, self.extra.rename(columns={"age": "height"}))

    def test_a_new_one_counts_as_missing(self, model):
        new, missing = (self.extra.assign(ward=value) for value in ("roof", None))
        assert_allclose(model.predict_proba(self.X, new), model.predict_proba(self.X, missing))

    def test_a_word_among_numbers_is_refused(self):
        with pytest.raises(ValueError, match="'age'.*'old'"):
            LogitBoost().fit(self.X, self.y, extra={"age": [*self.extra.age[1:], "old"]})


class TestSeveralDiagnoses:
    """One shows in each channel, and a rare one only where two columns are both high."""

    rng = np.random.default_rng(0)
    X, extra = rng.normal(size=(2500, 2, 20)), rng.normal(size=(2500, 3))
    Y = np.column_stack([rng.random((2500, 2)) < [0.4, 0.15], (extra[:, :2] > 0.8).all(axis=1)])
    X[:, 0, 3:7] += Y[:, :1]
    X[:, 1, 12:16] -= 1.5 * Y[:, 1:2]
    extra[::9, 2] = np.nan
    half_known = np.where(rng.random((700, 3)) < [0.5, 0, 0], np.nan, Y[:700])

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        return LogitBoost(n_views=8).fit(cls.X[:700], cls.half_known, extra=cls.extra[:700])

    def test_each_gets_a_calibrated_column(self, model):
        probabilities, truth = model.predict_proba(self.X[700:], self.extra[700:]), self.Y[700:]
        # The best possible are 0.92, 0.98 and 1.
        assert (roc_auc_score(truth, probabilities, average=None) > [0.88, 0.96, 0.98]).all()
        assert_allclose(probabilities.mean(axis=0), truth.mean(axis=0), atol=0.04)
        for likely, had in zip(probabilities.T, truth.T, strict=True):
            assert likely[likely > 0.5].mean() == pytest.approx(had[likely > 0.5].mean(), abs=0.1)
        assert_array_equal(model.predict(self.X[700:], self.extra[700:]), probabilities > 0.5)

    @pytest.mark.parametrize("index", range(3))
    def test_the_terms_add_up_to_the_log_odds(self, model, index):
        X, extra = self.X[700:720], self.extra[700:720]
        sample, contrast = model._sample(X)[0], model.contrast(index)
        windows = model.window_terms(sample, extra, contrast)
        total = sum(each.amounts.reshape(-1, 20).sum(axis=0) for each in windows)
        total += model.column_terms(sample, extra, contrast).sum(axis=1) + model.base_score(
            contrast
        )
        assert model.term_shares_["trees"] > 0.1
        assert_allclose(
            1 / (1 + np.exp(-total)), model.predict_proba(X, extra)[:, index], rtol=1e-3
        )

    def test_a_saved_model_predicts_the_same_and_forgets_its_folds(self, model):
        expected = model.predict_proba(self.X[:50], self.extra[:50])
        loaded = pickle.loads(pickle.dumps(model))
        assert_array_equal(loaded.predict_proba(self.X[:50], self.extra[:50]), expected)
        assert b"xgboost" not in pickle.dumps(model) and not loaded.held_out_models()

    def test_one_that_nobody_has_stays_unlikely(self):
        Y = np.column_stack([self.Y[:120, 0], np.zeros(120), np.full(120, np.nan)])
        model = LogitBoost(n_views=4).fit(self.X[:120], Y, extra=self.extra[:120])
        assert model.predict_proba(self.X[700:], self.extra[700:])[:, 1:].max() < 0.01

    def test_other_values_than_0_and_1_are_refused(self):
        with pytest.raises(ValueError, match="0 and 1"):
            LogitBoost().fit(self.X, 2 * self.Y)

    def test_a_fit_can_be_cancelled_in_its_trees(self):
        def progress(done):
            reported.append(done)
            if done > 0.6:
                raise InterruptedError

        reported = []
        with pytest.raises(InterruptedError):
            LogitBoost(n_views=2).fit(
                self.X[:150], self.Y[:150], progress=progress, extra=self.extra[:150]
            )
        assert reported == sorted(reported) and reported[-1] < 0.7


def test_held_out_models_know_nothing_of_their_patients():
    shapes, y = noise(60)
    patients = np.repeat(np.arange(60), 5)
    X, y = shapes[patients] + noise(300, seed=1)[0] / 10, y[patients]
    extra = shapes[patients, :3]
    model = LogitBoost(n_views=6).fit(X, y, groups=patients, extra=extra)
    held_out = np.full(300, np.nan)
    for rows, fold in model.held_out_models():
        assert len(rows) == 5 * len(set(patients[rows]))
        held_out[rows] = fold.predict_proba(X[rows], extra[rows])[:, 1]
    assert roc_auc_score(y, held_out) < 0.7 < roc_auc_score(y, model.predict_proba(X, extra)[:, 1])


def test_trees_leave_a_rare_class_its_share():
    rng = np.random.default_rng(0)
    X, extra = rng.normal(size=(3000, 10)), rng.normal(size=(3000, 2))
    y = (extra > 0.5).all(axis=1) & (rng.random(3000) < 0.8)
    model = LogitBoost(n_views=4).fit(X[:600], y[:600], extra=extra[:600])
    probabilities = model.predict_proba(X[600:], extra[600:])[:, 1]
    assert model.term_shares_["trees"] > 0.3
    assert probabilities.mean() == pytest.approx(y[600:].mean(), abs=0.02)


def test_features_in_half_precision_give_the_same_model(monkeypatch):
    X, _ = brownian_bridges(400, points=30)
    Y = X[:, [8, 20]] + np.random.default_rng(0).normal(0, 0.2, (400, 2)) > 0.2
    exact = LogitBoost(quick=True).fit(X[:300], Y[:300]).predict_proba(X[300:])
    monkeypatch.setattr(members, "MOST_SINGLES", 0)
    halved = LogitBoost(quick=True).fit(X[:300], Y[:300]).predict_proba(X[300:])
    assert 0 < np.abs(halved - exact).mean() < 0.01
