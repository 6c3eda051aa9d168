import pickle

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Impute, Normalize

from orangecontrib.funcboost.adapters.patients import patient_ids, patient_variable
from orangecontrib.funcboost.adapters.tables import (
    Layout,
    Mismatch,
    curve_columns,
)


def table_of(names, rows):
    return Table.from_numpy(Domain(list(map(ContinuousVariable, names))), np.array(rows, float))


def lines(grid, channels=None):
    """One curve, 2x in the first channel and 3x in the second."""
    values = np.outer([2, 3][: len(channels or [""])], grid).reshape(1, -1)
    return Table.from_numpy(Domain(curve_columns(grid, channels)), values)


def test_columns_are_named_as_in_spectroscopy():
    assert [var.name for var in curve_columns([-1e-9, 852.5])] == ["0.000000", "852.500000"]


@pytest.mark.parametrize("step", [1e-7, 3e-6, 1e-20, 1e30])
def test_close_grid_values_keep_their_own_names(step):
    grid = step * np.arange(5)
    np.testing.assert_allclose(Layout.of(Domain(curve_columns(grid))).grid, grid, rtol=0.01)


@pytest.mark.parametrize("pattern", ["{}", "{} nm", "X{}", "Feature {}"])
def test_the_curve_is_sorted_and_other_columns_are_set_aside(pattern):
    names = [pattern.format(10), "fat", pattern.format(2), "PC1", pattern.format(3.5)]
    table = table_of(names, [[1, 2, 3, 4, 5]])
    layout = Layout.of(table.domain)
    assert layout.grid.tolist() == [2, 3.5, 10]
    assert layout.values(table).tolist() == [[3, 5, 1]]
    assert [var.name for var in layout.others] == ["fat", "PC1"]


def test_a_point_that_orange_read_as_categorical_stays_a_number():
    domain = Domain([DiscreteVariable("0", ("1", "0")), ContinuousVariable("1")])
    table = Table.from_numpy(domain, np.array([[0, 5], [1, 6], [np.nan, 7]]))
    np.testing.assert_equal(Layout.of(domain).values(table), [[1, 5], [0, 6], [np.nan, 7]])


@pytest.mark.parametrize(
    "names, message", [([], "no curves"), (["a", "5"], "no curves"), (["1", "1.0", "2"], "Two")]
)
def test_tables_without_a_clear_curve_are_refused(names, message):
    with pytest.raises(ValueError, match=message):
        Layout.of(Domain(list(map(ContinuousVariable, names))))


def test_channels_are_matched_by_name():
    layout = Layout.of(lines([-1, 0, 1], ["V1: left", "V2"]).domain)
    other = lines([-2, 0, 4], ["V2", "V1: left"])
    np.testing.assert_allclose(layout.values(other), [[[-3, 0, 3], [-2, 0, 2]]])
    with pytest.raises(Mismatch, match="V2.*one channel"):
        layout.values(lines([-1, 0, 1]))


def test_a_covering_grid_is_resampled_and_a_shorter_one_refused():
    layout = Layout.of(lines([1, 2, 4]).domain)
    np.testing.assert_allclose(layout.values(lines([0, 0.3, 5])), [[2, 4, 8]])
    with pytest.raises(Mismatch, match="from 1 to 3.*1 to 4"):
        layout.values(lines([1, 2, 3]))


def test_rounded_headers_stand_for_the_same_points():
    exact = lines(np.linspace(849.7, 860.4, 6))
    rounded = table_of([f"{x:.0f}" for x in Layout.of(exact.domain).grid], exact.X)
    np.testing.assert_equal(Layout.of(exact.domain).values(rounded), exact.X)
    np.testing.assert_equal(Layout.of(rounded.domain).values(exact), exact.X)


def test_upstream_preprocessors_are_applied_after_resampling(curve_table):
    coarse, fine = curve_table(np.linspace(0, 10, 11)), curve_table(np.linspace(0, 10, 41))
    prepared = Normalize()(Impute()(coarse))
    layout = pickle.loads(pickle.dumps(Layout.of(prepared.domain)))
    np.testing.assert_allclose(layout.values(fine), prepared.X, atol=1e-9)
    with pytest.raises(Mismatch, match="does not cover"):
        layout.values(curve_table(np.linspace(0, 5, 6)))


def test_transformed_curves_are_not_taken_for_raw_ones(curve_table):
    with pytest.raises(Mismatch, match="were transformed"):
        Layout.of(curve_table().domain).values(Normalize()(curve_table()))


@pytest.mark.parametrize(
    "variable, column",
    [
        (patient_variable().renamed("who"), ["7", "", "8"]),
        (StringVariable("Patient ID"), ["7", "", "8"]),
        (DiscreteVariable("patient", ("8", "7", "9")), [1, np.nan, 0]),
        (ContinuousVariable("PATIENT"), [7, np.nan, 8]),
    ],
)
def test_patients_are_found_by_mark_or_name(variable, column):
    metas = np.array(column, dtype=object)[:, None]
    table = Table.from_numpy(Domain([], None, [variable]), np.empty((3, 0)), metas=metas)
    assert patient_ids(table).tolist() == ["7", None, "8"]
