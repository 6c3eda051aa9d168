"""On real ECGs, the evidence lies where a cardiologist looks."""

import numpy as np
import pandas as pd
import pytest
from Orange.data import Domain

from orangecontrib.funcboost.adapters import (
    FunctionalLogitBoostLearner,
    cohort_table,
    heartbeat_table,
    measurement_table,
)
from orangecontrib.funcboost.adapters.ecg.tables import texts
from orangecontrib.funcboost.adapters.tables import Layout
from orangecontrib.funcboost.core import Selection, read_cohort

STATEMENTS = ("IMI", "CRBBB", "1AVB")


@pytest.fixture(scope="module")
def evidence(public_data):
    """For each statement, how much more each feature says for it in the ECGs that have it.

    Each ECG is explained by a model that has not seen its patient.
    """
    cohort = cohort_table(read_cohort([public_data / "ptbxl"]), Selection("all statements"))
    targets = [cohort.domain[name] for name in STATEMENTS]
    data = measurement_table(
        heartbeat_table(cohort.transform(Domain([], targets, cohort.domain.metas)))
    )
    parts = np.array(texts(data, "strat_fold"), int) % 3
    terms = np.empty((len(STATEMENTS), *data.X.shape))
    for part in range(3):
        model = FunctionalLogitBoostLearner()(data[parts != part])
        for own, name in zip(terms, STATEMENTS, strict=True):
            own[parts == part] = model.evidence(data[parts == part], name)
    layout, found = Layout.of(data.domain), {}
    for own, name, sick in zip(terms, STATEMENTS, data.Y.T == 1, strict=True):
        curve, columns = np.split(own[sick].mean(0) - own[~sick].mean(0), [len(layout.variables)])
        found[name] = (
            pd.DataFrame(curve.reshape(12, -1), layout.channels, layout.grid),
            pd.Series(columns, [var.name for var in layout.others]),
        )
    return found


def test_inferior_infarction_shows_in_the_inferior_leads(evidence):
    curve, columns = evidence["IMI"]
    inferior, leads = ["II", "III", "aVF"], columns.index.str.split().str[-1]
    by_lead = curve.sum(axis=1) + columns.groupby(leads).sum()[curve.index]
    assert by_lead.idxmax() in inferior and by_lead[inferior].sum() > 0.5 * by_lead.sum()
    assert -0.06 < curve.loc[inferior].sum().idxmax() < 0.01  # the Q wave


def test_right_bundle_branch_block_shows_late_in_the_qrs_of_v1(evidence):
    curve, _ = evidence["CRBBB"]
    assert curve.sum(axis=1).idxmax() == "V1" and 0 < curve.loc["V1"].idxmax() < 0.1


def test_first_degree_block_shows_before_the_qrs_or_in_pr(evidence):
    curve, columns = evidence["1AVB"]
    early = curve.loc[:, :-0.04].to_numpy().sum() + columns["PR"]
    assert early > 0.5 * (curve.to_numpy().sum() + columns.sum())
