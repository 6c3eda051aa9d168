import numpy as np
import pandas as pd
import pytest

from orangecontrib.funcboost.core.copies import fingerprints, join_copies
from orangecontrib.funcboost.core.roles import (
    find_patient_column,
    patient_names,
)


def cohort(shuffled=False):
    """60 simulated people with one to four rows each, and columns that are no ids."""
    rng = np.random.default_rng(0)
    visits = rng.integers(1, 5, 60)
    person = np.arange(60).repeat(visits)
    rows = len(person)
    traits = pd.DataFrame(
        {
            "record": [f"r{row}" for row in range(rows)],
            "sex": rng.choice(["f", "m"], 60)[person],
            "age": rng.integers(20, 90, 60)[person],
            "visit": np.concatenate([np.arange(count) for count in visits]),
            "round": np.concatenate([np.arange(count) for count in visits]),
            "pulse": rng.integers(50, 110, rows),
            "fat": rng.uniform(size=60).round(2)[person],
            "colour": rng.choice(["red", "green", "blue", "grey", "pink"], rows),
            "seen": [f"2024-01-{day:02}" for day in rng.integers(1, 29, rows)],
        }
    )
    order = rng.permutation(rows) if shuffled else np.arange(rows)
    classes = rng.choice(["ill", "well"], 60)[person]
    return person[order], traits.iloc[order].reset_index(drop=True), classes[order]


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("name", ["pt_id", "hospital number", "ID", "sample", "Kürzel"])
@pytest.mark.parametrize(
    "write",
    [lambda n: n + 1, lambda n: 7919.0 * n + 1e5, "P{:03}".format, lambda n: chr(0x430 + n) + "x"],
    ids=["counted", "long", "coded", "words"],
)
def test_ids_that_repeat_are_the_patient_under_any_name(name, write, shuffled):
    person, traits, classes = cohort(shuffled)
    columns = traits.assign(**{name: [write(int(n)) for n in person]})
    assert find_patient_column(columns, classes) == name
    assert find_patient_column(columns) == name


@pytest.mark.parametrize("shuffled", [False, True])
def test_traits_are_no_patients(shuffled):
    _, traits, classes = cohort(shuffled)
    assert find_patient_column(traits, classes) is None
    assert find_patient_column(traits.assign(patient=classes == "ill")) is None
    kinds = np.arange(len(traits)) % 20
    assert find_patient_column(traits.assign(kind_id=kinds), kinds.astype(str)) is None


def test_merged_cells_are_filled_down_but_an_unknown_patient_is_not():
    assert list(patient_names(["a", "", "", "b", ""])) == ["a", "a", "a", "b", "b"]
    assert list(patient_names(["a", "a", "", "b", ""])) == ["a", "a", None, "b", None]
    assert list(patient_names([7.0, np.nan, "007", "P1", "p1 "])) == ["7", None, "7", "P1", "P1"]
    assert len(set(patient_names(["P-01", "p 01", "P01", "943 476 5919", "9434765919"]))) == 2
    assert len(set(patient_names(["1_11", "11_1", "P1-2", "P12"]))) == 4
    person, traits, classes = cohort()
    merged = np.where(np.diff(person, prepend=-1), person + 100.0, np.nan)
    assert find_patient_column(traits.assign(who=merged), classes) == "who"


def test_exact_copies_are_one_patient():
    nan = np.nan
    rows = np.array([[1, 2, nan], [3, 4, 5], [1, 2, nan], [6, 7, 8], [0, 0, 0], [0, 0, 0]])
    prints = fingerprints(rows)
    assert list(join_copies(None, prints)) == ["row 1", None, "row 1", None, None, None]
    patients = ["a", "c", "b", "b", "d", None]
    assert list(join_copies(patients, prints)) == ["a", "c", "a", "a", "d", None]
