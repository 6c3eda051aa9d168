import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from Orange.classification import LogisticRegressionLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.evaluation import CA, CrossValidation

from orangecontrib.funcboost.adapters import curves_to_table
from orangecontrib.funcboost.adapters.base_learner import relearned
from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
from orangecontrib.funcboost.adapters.curves.transforms import TransformCurves
from orangecontrib.funcboost.adapters.learners import KernelNeighborsLearner
from orangecontrib.funcboost.adapters.tables import Layout, curve_columns
from orangecontrib.funcboost.core import read_sample
from orangecontrib.funcboost.core.curves.transform import CurveTransform

STEPS = {"smooth": True, "derivative": 1, "align": True, "basis": "fpca", "functions": 3}


@pytest.mark.parametrize("coefficients", [False, True])
@pytest.mark.parametrize("channels", [None, ["I", "II"]])
def test_new_rows_get_what_was_learnt_from_the_training_rows(curve_table, channels, coefficients):
    train, new = curve_table(channels=channels), curve_table(channels=channels, seed=1)
    layout = Layout.of(train.domain)
    fitted = CurveTransform(grid=layout.grid, coefficients=coefficients, **STEPS)
    expected = fitted.fit(layout.values(train)).transform(layout.values(new)).reshape(len(new), -1)
    domain = TransformCurves(coefficients=coefficients, **STEPS)(train).domain
    assert_allclose(new.transform(domain).X, expected)
    assert_allclose(new.transform(pickle.loads(pickle.dumps(domain))).X, expected)


def test_columns_are_equal_only_for_the_same_fit(curve_table):
    first, again, other = (TransformCurves(**STEPS)(curve_table(seed=s)).domain for s in (0, 0, 1))
    assert first == again == pickle.loads(pickle.dumps(first)) and first != other


@pytest.mark.parametrize("learner", [KernelNeighborsLearner, LogisticRegressionLearner])
def test_a_model_transforms_raw_curves_even_on_another_grid(curve_table, learner):
    model = learner()(TransformCurves(derivative=1, scale=True)(curve_table()))
    finer = curve_table(np.linspace(0, 10, 77), seed=1)
    expected = model(curve_table(seed=1), model.Probs)
    assert np.ptp(expected[:, 0]) > 0.5
    assert_allclose(pickle.loads(pickle.dumps(model))(finer, model.Probs), expected, atol=0.02)
    with pytest.raises(Exception, match="does not cover"):
        model(curve_table(np.linspace(0, 5, 30)))


def test_cross_validation_fits_on_training_folds_alone(curve_table, monkeypatch):
    seen, fit = [], CurveTransform.fit
    monkeypatch.setattr(
        CurveTransform, "fit", lambda self, X, **kw: seen.append(len(X)) or fit(self, X, **kw)
    )
    learner = KernelNeighborsLearner(preprocessors=[TransformCurves(basis="fpca")])
    assert CA(CrossValidation(k=4)(curve_table(), [learner], suppresses_exceptions=False))[0] > 0.9
    assert seen == [30] * 4


def test_rows_weights_and_other_columns_come_along(curve_table):
    table = curve_table().add_column(ContinuousVariable("age"), np.arange(40))
    table = Table.from_numpy(table.domain, table.X, table.Y, W=np.arange(40.0))
    result = TransformCurves(points=5)(table)
    assert_array_equal(result.get_column("age"), np.arange(40))
    assert_array_equal(result.ids, table.ids)
    assert_array_equal(result.W, table.W)
    assert table[:0].transform(result.domain).X.shape == (0, 6)


@pytest.mark.parametrize("learner", [KernelNeighborsLearner, LogisticRegressionLearner])
def test_a_model_of_a_crop_needs_only_the_crop(curve_table, learner):
    grid = np.arange(0, 10, 0.25)
    model = learner()(TransformCurves(start=4, stop=8, derivative=1)(curve_table(grid)))
    model, whole = pickle.loads(pickle.dumps(model)), curve_table(grid, seed=1)
    part = whole.transform(Domain(whole.domain.attributes[16:33]))
    assert_allclose(model(part, model.Probs), model(whole, model.Probs))


def test_derivatives_saved_to_a_file_are_not_taken_for_raw_curves(curve_table, tmp_path):
    steps, raw = TransformCurves(smooth=True, width=2, derivative=1), curve_table(seed=1)
    steps(raw).save(str(tmp_path / "slopes.tab"))
    reopened = Table(str(tmp_path / "slopes.tab"))
    model = KernelNeighborsLearner()(steps(curve_table()))
    assert_allclose(model(reopened, model.Probs), model(raw, model.Probs), atol=1e-3)
    for other in curve_table(), TransformCurves(derivative=2)(curve_table()):
        with pytest.raises(ValueError, match="were transformed"):
            KernelNeighborsLearner()(other)(reopened)
    with pytest.raises(ValueError, match="were not transformed"):
        KernelNeighborsLearner()(reopened)(raw)


@pytest.mark.parametrize("steps", [{"derivative": 1}, {"derivative": 2, "start": 900}])
def test_derivatives_that_lost_their_marks_are_not_differentiated_again(steps):
    raw = curves_to_table(read_sample("tecator"), "tecator")
    slopes = TransformCurves(**steps)(raw)
    plain = Domain([ContinuousVariable(var.name) for var in slopes.domain.attributes])
    model = KernelNeighborsLearner()(slopes[::2])
    for rows in slice(1, 2), slice(1, None, 2):
        with pytest.raises(ValueError, match="look like derivatives"):
            model(Table.from_numpy(plain, slopes.X[rows]))
    assert np.mean(model(raw[1::2]) == raw.Y[1::2]) > 0.9


def test_a_grid_too_coarse_for_the_steps_is_refused(curve_table):
    model = KernelNeighborsLearner()(TransformCurves(derivative=2)(curve_table()))
    with pytest.raises(ValueError, match="too few"):
        model(curve_table(np.linspace(0, 10, 6)))


@pytest.mark.parametrize(
    "learner, last",
    [
        (KernelNeighborsLearner, {"derivative": 1}),
        (RegularizedNBLearner, {"basis": "fpca", "coefficients": True}),
    ],
)
def test_steps_before_a_test_are_learned_again_from_its_training_rows(curve_table, learner, last):
    raw, steps = curve_table(), [TransformCurves(msc=True, align=True), TransformCurves(**last)]
    before = CrossValidation(k=4)(steps[1](steps[0](raw)), [learner()], suppresses_exceptions=False)
    within = CrossValidation(k=4)(raw, [learner(preprocessors=steps)], suppresses_exceptions=False)
    assert_allclose(before.probabilities, within.probabilities, atol=1e-6)


def test_relearning_keeps_a_choice_of_columns_and_saves_no_rows(curve_table):
    raw = curve_table().add_column(StringVariable("name"), ["Secret"] * 40, to_metas=True)
    steps = TransformCurves(basis="fpca", functions=2, coefficients=True)
    table = steps(raw)
    assert relearned(table) is table and b"Secret" not in pickle.dumps(table.domain.attributes)
    second = table.transform(Domain(table.domain.attributes[1:], table.domain.class_var))
    assert_allclose(relearned(second[:20]).X, steps(raw[:20]).X[:, 1:])


def test_a_grid_too_coarse_for_the_model_behind_the_steps_is_refused():
    grid, y = np.arange(41.0), np.arange(40) % 2
    X = np.random.default_rng(0).normal(0, 5, (40, 1)) + np.outer(y, grid == 21)
    table = Table.from_numpy(Domain(curve_columns(grid), DiscreteVariable("c", ("a", "b"))), X, y)
    model = KernelNeighborsLearner()(TransformCurves(start=2)(table))
    with pytest.raises(ValueError, match="too few"):
        model(table.transform(Domain(table.domain.attributes[::2])))
