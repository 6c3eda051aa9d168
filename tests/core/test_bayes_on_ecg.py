import csv

import numpy as np

from orangecontrib.funcboost.core import RegularizedNB
from orangecontrib.funcboost.core.ecg.coding import Coded, Coding
from orangecontrib.funcboost.core.validation.diagnostic import Trial


def test_trigrams_tell_atrial_fibrillation_from_normal_rhythm(public_data):
    with (public_data / "af2017" / "diagnoses.csv").open(encoding="utf-8") as sheet:
        known = {"normal": 0, "atrial fibrillation": 1}
        labels = {record: known[name] for record, name in csv.reader(sheet) if name in known}
    coded = [Coded.of_file(public_data / "af2017" / f"{record}.hea") for record in labels]
    rows = [counts.rows for counts in map(Coding().settled(coded).count, coded)]
    X, y = np.vstack(rows), np.repeat(list(labels.values()), list(map(len, rows)))

    def fit_predict(train, test, progress):
        return RegularizedNB().fit(X[train], y[train]).predict_proba(X[test]), [set(), set()]

    outcome = Trial(y, healthy=0).run(fit_predict)
    assert outcome.findings[0].auc.value > 0.95
    assert -np.log(outcome.probabilities[np.arange(len(y)), y]).mean() < 0.25
