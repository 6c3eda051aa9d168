import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from Orange.classification import LogisticRegressionLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.evaluation import AUC, CrossValidation
from Orange.preprocess import Normalize
from scipy.special import logit

from orangecontrib.funcboost.adapters import codogram_table, curves_to_table, import_ecg
from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
from orangecontrib.funcboost.adapters.counts import as_count
from orangecontrib.funcboost.adapters.diagnosis.any_model import fit_model
from orangecontrib.funcboost.core import SIMULATED, RegularizedNB, read_sample
from orangecontrib.funcboost.core.bayes.simulate import simulate_counts

X, y, INFORMATIVE = simulate_counts(80, 60, diseases=2, features=30, informative=4, effect=0.7)
FEATURES = [ContinuousVariable(f"word {j}") for j in range(30)]
DATA = Table.from_numpy(
    Domain(FEATURES, DiscreteVariable("diagnosis", ("AF", "MI", "well"))), X, (y + 2) % 3
)
YES_NO = [DiscreteVariable("AF", ("no", "yes")), DiscreteVariable("MI", ("yes", "no"))]
SEVERAL = Table.from_numpy(Domain(FEATURES, YES_NO), X, np.column_stack([y == 1, y != 2]))


def with_text(data, name, values):
    return data.add_column(StringVariable(name), np.array(values, dtype=object))


def look_alikes():
    """Ten rows of each of 40 patients, whose diagnoses have nothing to do with their counts."""
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(40), 10)
    counts = rng.poisson(rng.gamma(3, 9, (40, 30))[patients])
    return Table.from_numpy(DATA.domain, counts, patients % 2 * 2), [f"P{p}" for p in patients]


def test_the_learner_gives_the_cores_probabilities():
    model = RegularizedNBLearner(reference="MI")(DATA)
    expected = RegularizedNB(reference=1).fit(X, DATA.Y).predict_proba(X)
    assert_allclose(model(DATA, model.Probs), expected)
    assert_allclose(model(DATA.to_sparse(), model.Probs), expected)
    assert_allclose(model(DATA.transform(Domain(FEATURES[::-1])), model.Probs), expected)
    with pytest.raises(ValueError, match="'flu' has no rows"):
        RegularizedNBLearner(reference="flu")(DATA)


def test_categories_and_gaps_need_no_preprocessing():
    heart = Table("heart_disease")
    assert AUC(CrossValidation(k=3)(heart, [RegularizedNBLearner()]))[0] > 0.85
    assert RegularizedNBLearner().score_data(heart).shape == (1, 13)


def test_as_a_scorer_it_ranks_the_informative_features_first():
    best = np.argsort(-RegularizedNBLearner().score_data(DATA)[0])[:5]
    assert INFORMATIVE.any(axis=0)[best].all()


def test_the_cut_down_table_carries_its_exposure():
    model = RegularizedNBLearner(penalty="l0", n_features=3)(DATA)
    selected = model.select_features(DATA)
    assert len(selected.domain.attributes) == len(model.coefficients()) <= 6
    assert_allclose(model(selected, model.Probs), model(DATA, model.Probs))
    refitted = pickle.loads(
        pickle.dumps(RegularizedNBLearner(penalty="l0", n_features=3)(selected))
    )
    assert_allclose(refitted(DATA, model.Probs), refitted(selected, model.Probs))
    assert np.abs(refitted(DATA, model.Probs) - model(DATA, model.Probs)).mean() < 0.01


def test_an_age_and_a_category_stay_out_of_the_total_of_the_counts():
    rng = np.random.default_rng(0)
    counts = rng.binomial(X, rng.uniform(0.1, 0.3, (len(X), 1)))
    others = [ContinuousVariable("Age"), DiscreteVariable("ward", tuple("abcdefghijklmnop"))]
    children = np.column_stack(
        [rng.integers(8, size=len(X)) + 4 * (y == 1), rng.integers(16, size=len(X))]
    )
    domain = Domain(FEATURES + others, DATA.domain.class_var)
    data = Table.from_numpy(domain, np.hstack([counts, children]), DATA.Y)
    model = RegularizedNBLearner(penalty="l0", n_features=3, reference="well")(data)
    assert list(model.estimator.families_) == ["poisson"] * 30 + ["normal"] + ["bernoulli"] * 15
    selected = model.select_features(data)
    assert "Age" in selected.domain
    assert_allclose(selected.get_column("total count"), counts.sum(axis=1))
    assert_allclose(model.probabilities(selected), model.probabilities(data))
    refitted = RegularizedNBLearner()(selected).estimator
    assert list(refitted.families_).count("normal") == 1


def test_the_model_tells_its_evidence_features_and_shares():
    model = RegularizedNBLearner(penalty="l0", n_features=3, gamma=0, reference="well")(DATA)
    probabilities = model.probabilities(DATA)
    rest = np.log(probabilities[:, 1] / probabilities[:, 2]) - model.evidence(DATA, "MI").sum(
        axis=1
    )
    assert np.ptp(rest) < 1e-8
    assert list(map(len, model.features_used())) == [3, 3, 0]
    assert model.class_shares == pytest.approx({"AF": 0.3, "MI": 0.3, "well": 0.4})
    assert model.calibrated


def test_data_that_lacks_features_is_refused():
    with pytest.raises(ValueError, match="lacks features.*word 0"):
        RegularizedNBLearner()(DATA)(DATA.transform(Domain(FEATURES[1:])))


def test_several_targets_are_fitted_jointly_whichever_value_is_yes():
    model = RegularizedNBLearner()(SEVERAL)
    expected = RegularizedNB().fit(X, np.column_stack([y == 1, y == 2])).predict_proba(X)
    assert_allclose(model(SEVERAL, model.Probs)[:, [0, 1], [1, 0]], expected)
    assert (model(SEVERAL) == SEVERAL.Y).mean() > 0.9


def test_a_target_for_the_healthy_makes_them_the_reference():
    targets = [*YES_NO, DiscreteVariable("NORM", ("no", "yes"))]
    data = Table.from_numpy(Domain(FEATURES, targets), X, np.column_stack([SEVERAL.Y, y == 0]))
    model, without = (RegularizedNBLearner(tau=2, gamma=0)(each) for each in (data, SEVERAL))
    probabilities = model.probabilities(data)
    assert model.reference_name == "NORM"
    assert_allclose(model.estimator.coef_[:2], without.estimator.coef_)
    assert np.mean((probabilities[:, 2] > 0.5) == (y == 0)) > 0.8
    assert model.class_shares["NORM"] == pytest.approx(0.4)
    assert np.ptp(logit(probabilities[:, 2]) - model.evidence(data, "NORM").sum(axis=1)) < 1e-8


def test_counts_that_were_normalized_are_measurements():
    marked = [as_count(var.copy()) for var in FEATURES]
    data = Table.from_numpy(Domain(marked, DATA.domain.class_var), X, DATA.Y)
    assert RegularizedNBLearner()(data).estimator.family_ == "poisson"
    assert RegularizedNBLearner([Normalize()])(data).estimator.family_ == "normal"


def test_a_saved_model_names_no_patient():
    data, patients = look_alikes()
    model = RegularizedNBLearner()(with_text(data, "patient", [f"Smith {p}" for p in patients]))
    assert b"Smith" not in pickle.dumps(model)


@pytest.mark.parametrize("learner", [RegularizedNBLearner, LogisticRegressionLearner])
def test_rows_that_chose_the_features_are_not_scored(learner):
    tosses = Table.from_numpy(DATA.domain, X, np.random.default_rng(0).integers(0, 3, len(X)))
    model = RegularizedNBLearner(penalty="l0", n_features=3)(tosses[:100])
    selected, new = model.select_features(tosses[:100]), tosses[100:]
    second = fit_model(learner(), selected[:60])
    with pytest.raises(ValueError, match="helped to choose"):
        second.probabilities(selected[60:])
    for fair in selected[:60], new, new.transform(selected.domain), model.select_features(new):
        assert_allclose(second.probabilities(fair).sum(axis=1), 1)


def test_a_few_words_of_a_codogram_keep_their_evidence():
    words = codogram_table(import_ecg([SIMULATED["cohort"]]))
    best = words.domain.attributes[RegularizedNBLearner().score(words)[0].argmax()]
    alone = words.transform(Domain([best], words.domain.class_var))
    expected = RegularizedNB("poisson", exposure=False, reference=0).fit(alone.X, alone.Y)
    model = RegularizedNBLearner(reference=alone.domain.class_var.values[0])(alone)
    assert_allclose(model.probabilities(alone), expected.predict_proba(alone.X))


def test_measurements_of_another_kind_get_the_class_shares():
    spectra = curves_to_table(read_sample("tecator"), "tecator")
    model = RegularizedNBLearner()(spectra[::2])
    slopes = Table.from_numpy(Domain(spectra.domain.attributes), np.gradient(spectra.X, axis=1))
    assert model.strange(slopes).all() and not model.strange(spectra).any()
    assert_allclose(model.probabilities(slopes)[:, 1], spectra[::2].Y.mean())
