"""What a model makes of new data: labels play no part, and no patient is scored twice."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from Orange.base import Model
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.evaluation import CrossValidation

from orangecontrib.funcboost.adapters import (
    DistanceDiscriminantLearner,
    FunctionalLogitBoostLearner,
    KernelNeighborsLearner,
    RegularizedNBLearner,
    TransformCurves,
    curve_columns,
)
from orangecontrib.funcboost.adapters.marks import as_measurement
from orangecontrib.funcboost.adapters.patients import patient_ids
from orangecontrib.funcboost.adapters.tables import Layout, Mismatch
from orangecontrib.funcboost.core import read_curves
from orangecontrib.funcboost.core.curves.axis import Axis
from orangecontrib.funcboost.core.curves.grid import resample

either_model = pytest.mark.parametrize("learner", [KernelNeighborsLearner, RegularizedNBLearner])


def relabelled(table, name, values):
    target = DiscreteVariable(name, values)
    labels = np.arange(len(table)) % len(values)
    return Table.from_numpy(Domain(table.domain.attributes, target), table.X, labels)


@either_model
@pytest.mark.parametrize(
    "name, values",
    [("kind", ("PVC", "flat")), ("kind", ("bump",)), ("kind", tuple("xyz")), ("other", ("a", "b"))],
)
def test_other_labels_change_no_prediction(learner, name, values, curve_table):
    model, new = learner()(curve_table()), curve_table(seed=1)
    expected = model(new.X, Model.Probs)
    other = relabelled(new, name, values)
    assert_allclose(model(other, Model.Probs), expected)
    assert_allclose(model.probabilities(other), expected)
    assert_array_equal(model(other), expected.argmax(axis=1))
    with pytest.raises(Mismatch, match="Diagnostic Test"):
        model(other, Model.ValueProbs)


@either_model
def test_the_same_classes_in_another_order_are_scored_in_that_order(learner, curve_table):
    model, new = learner()(curve_table()), curve_table(seed=1)
    values, probabilities = model(relabelled(new, "kind", ("bump", "flat")), Model.ValueProbs)
    assert_allclose(probabilities, model.probabilities(new)[:, ::-1])
    assert_array_equal(values, 1 - model(new))


def with_repeats(table, variable, ids):
    """Three near copies of each row, whose owner stands in a new column."""
    rows = np.repeat(np.arange(len(table)), 3)
    X = table.X[rows] + np.random.default_rng(0).normal(0, 0.01, (len(rows), table.X.shape[1]))
    domain = Domain(table.domain.attributes, table.domain.class_var, [variable])
    return Table.from_numpy(domain, X, table.Y[rows], np.array(ids, dtype=object)[rows, None])


@either_model
@pytest.mark.parametrize(
    "variable, ids",
    [
        (StringVariable("patient"), [f"Ann {i}" for i in range(40)]),
        (StringVariable("hospital number"), [f"H-{i:03}" for i in range(40)]),
        (ContinuousVariable("ID"), range(1001, 1041)),
    ],
)
def test_other_rows_of_training_patients_are_refused(learner, variable, ids, curve_table):
    data = with_repeats(curve_table(), variable, ids)
    with pytest.raises(Mismatch, match="Diagnostic Test"):
        CrossValidation(k=5)(data, [learner()], suppresses_exceptions=False)
    model = learner()(data[:60])
    assert len(model(data)) == 120  # its own rows, and other patients
    another_file = with_repeats(curve_table(seed=1), variable.copy(None), ids)
    assert len(model(another_file)) == 120
    assert model.trained_on(data).tolist() == [True] * 60 + [False] * 60
    assert not model.trained_on(another_file).any()


def test_copies_are_one_patient(curve_table):
    data = curve_table()
    twice = Table.from_numpy(data.domain, np.tile(data.X, (2, 1)), np.tile(data.Y, 2))
    ids = patient_ids(twice)
    assert (ids[:40] == ids[40:]).all() and len(set(ids)) == 40
    with pytest.raises(Mismatch, match="copies"):
        CrossValidation(k=5)(twice, [KernelNeighborsLearner()], suppresses_exceptions=False)
    assert len(KernelNeighborsLearner()(data)(twice)) == 80


@pytest.mark.parametrize("name", ["iris", "titanic", "heart_disease"])
def test_rows_that_are_equal_by_chance_are_not_copies(name):
    results = CrossValidation(k=2)(Table(name), [RegularizedNBLearner()])
    assert not any(results.failed)


def test_a_count_of_beats_that_goes_with_the_class_names_no_patient(curve_table):
    data = curve_table(rows=80)
    beats = np.random.default_rng(0).integers(50, 75, 80) + 60 * data.Y  # a tachycardia
    assert patient_ids(data.add_column(ContinuousVariable("beats"), beats, to_metas=True)) is None


def test_a_saved_model_knows_its_training_rows_without_their_ids(curve_table):
    data = with_repeats(curve_table(), StringVariable("patient"), [f"Ann {i}" for i in range(40)])
    saved = pickle.dumps(DistanceDiscriminantLearner()(data[:60]))
    assert b"Ann" not in saved
    assert pickle.loads(saved).trained_on(data).tolist() == [True] * 60 + [False] * 60


def on_grid(grid, values, labels):
    names, codes = np.unique(labels, return_inverse=True)
    domain = Domain(curve_columns(grid), DiscreteVariable("oil", tuple(map(str, names))))
    return Table.from_numpy(domain, values, codes)


def test_another_grid_gives_the_right_answers_or_a_refusal(public_data):
    oils = read_curves(public_data / "curves" / "mayonnaise.csv")
    grid, X, y = oils.grid, oils.values, oils.labels
    new = np.arange(len(y)) // 3 % 3 == 0
    model = FunctionalLogitBoostLearner()(on_grid(grid, X, y)[~new])
    expected, refused = model(on_grid(grid, X, y)[new]), []
    for points in 701, 256, 176, 88, 30:
        other = np.linspace(grid[0], grid[-1], points)
        try:
            predicted = model(on_grid(other, resample(X, grid, other), y)[new])
        except Mismatch as error:
            assert "too few" in str(error)
            refused.append(points)
        else:
            assert np.mean(predicted == expected) > 0.9
    assert refused == [176, 88, 30]

    model.probes = None  # as in a model of version 0.1
    with pytest.raises(Mismatch, match="too few"):
        model(on_grid(grid[::2], X[:, ::2], y)[new])


def test_a_model_with_no_curves_to_try_takes_a_coarser_grid_if_they_are_smooth(curve_table):
    model = KernelNeighborsLearner()(curve_table(np.linspace(0, 10, 121)))
    model.probes = None
    fine, coarse = (curve_table(np.linspace(0, 10, points), seed=1) for points in (121, 61))
    assert_allclose(model.probabilities(coarse), model.probabilities(fine), atol=1e-2)


def test_derivatives_saved_and_reopened_are_not_taken_for_raw_curves(curve_table, tmp_path):
    raw = curve_table()
    slopes = TransformCurves(derivative=1)(raw)
    slopes.save(str(tmp_path / "slopes.tab"))
    reopened = Table(str(tmp_path / "slopes.tab"))
    with pytest.raises(Mismatch, match="These curves were transformed"):
        KernelNeighborsLearner()(raw)(reopened)
    with pytest.raises(Mismatch, match="These curves were not transformed"):
        KernelNeighborsLearner()(reopened)(raw)
    model = KernelNeighborsLearner()(slopes)
    assert_allclose(model.probabilities(reopened), model.probabilities(raw), atol=1e-2)


def test_the_axis_survives_a_tab_file(tmp_path):
    axis = Axis("Raman shift", "1/cm", True, "counts")
    Table.from_numpy(Domain(curve_columns([1, 2], axis=axis)), [[3, 4]]).save(
        str(tmp_path / "a.tab")
    )
    assert Layout.of(Table(str(tmp_path / "a.tab")).domain).axis == axis


def test_measurements_are_no_curve():
    names = ["SDNN", "RMSSD", "SD1", "SD2", "LF", "HF"]
    with pytest.raises(Mismatch, match="no curves"):
        Layout.of(Domain(list(map(ContinuousVariable, names))))
    domain = Domain([*map(ContinuousVariable, ["1", "2", "3"]), *curve_columns([7, 8])])
    assert Layout.of(domain).grid.tolist() == [7, 8]


def test_categories_beside_the_curve_are_matched_by_name(curve_table):
    curves = curve_table(rows=80)
    male = np.random.default_rng(1).integers(2, size=80)  # unrelated to the curves

    def table(values):
        sex = as_measurement(DiscreteVariable("sex", values))
        column = male if values[1] == "male" else 1 - male
        domain = Domain([*curves.domain.attributes, sex], curves.domain.class_var)
        return Table.from_numpy(domain, np.column_stack([curves.X, column]), male)

    model = FunctionalLogitBoostLearner()(table(("female", "male"))[:60])
    new = table(("male", "female"))[60:]
    assert_array_equal(model(new), male[60:])
    assert np.abs(model.evidence(new, "bump")).mean(axis=0).argmax() == 30
    with pytest.warns(UserWarning, match="left out: sex"):
        assert not FunctionalLogitBoostLearner(unused="sex")(new).extra
