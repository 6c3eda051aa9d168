import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from Orange.classification import KNNLearner, LogisticRegressionLearner, TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.modelling import KNNLearner as AnyTargetKNN
from Orange.regression import LinearRegressionLearner, MeanLearner
from sklearn.metrics import roc_auc_score

from orangecontrib.funcboost.adapters import FunctionalL2BoostLearner, cohort_table
from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
from orangecontrib.funcboost.adapters.diagnosis import split
from orangecontrib.funcboost.adapters.diagnosis.any_model import as_estimator_model
from orangecontrib.funcboost.adapters.diagnosis.diagnostic import Choices, DiagnosticTest
from orangecontrib.funcboost.adapters.diagnosis.remarks import warnings
from orangecontrib.funcboost.adapters.diagnosis.sheets import GROUPS
from orangecontrib.funcboost.adapters.diagnosis.split import Design
from orangecontrib.funcboost.adapters.ecg.measurements import measurement_table
from orangecontrib.funcboost.adapters.ecg.tables import note_left_out
from orangecontrib.funcboost.adapters.learners import KernelNeighborsLearner
from orangecontrib.funcboost.core import Selection, read_cohort
from orangecontrib.funcboost.core.validation.auc import compare_auc

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")  # Orange's, with scikit-learn

FEATURES = [ContinuousVariable(f"feature {letter}") for letter in "abcdefghij"]
NAMES = ("healthy", "AF", "MI")


def cohort(rows=240, seed=0, names=NAMES, several=False, **metas):
    """Simulated: a sixth have the first disease, a third the second."""
    rng = np.random.default_rng(seed)
    y = np.array([0, 0, 0, 1, 2, 2])[np.arange(rows) % 6]
    X = rng.normal(size=(rows, 10))
    X[:, :2] += 1.8 * np.eye(3)[y][:, 1:]
    targets = DiscreteVariable("diagnosis", names)
    if several:
        targets, y = [DiscreteVariable(n, ("no", "yes")) for n in names[1:]], np.eye(3)[y][:, 1:]
    return with_metas(Table.from_numpy(Domain(FEATURES, targets), X, y), **metas)


def with_metas(data, **metas):
    for name, values in metas.items():
        values = np.asarray(values)
        kind = StringVariable if values.dtype.kind in "UO" else ContinuousVariable
        data = data.add_column(kind(name), values.astype(object), to_metas=True)
    return data


def frame(sheet):
    table = sheet.table()
    columns = table.domain.metas + table.domain.attributes
    return pd.DataFrame({var.name: table.get_column(var) for var in columns})


def overall(report):
    return frame(report.scores).query("Against == 'everyone else'").set_index("Disease")


class Counting(LogisticRegressionLearner):
    fits: list = []

    def __call__(self, data, progress_callback=None):
        self.fits.append(data)
        return super().__call__(data)


@pytest.fixture
def counting():
    Counting.fits.clear()
    return Counting()


def coin_tosses(seed=0):
    """Four near copies for each of 60 patients, whose labels mean nothing."""
    rng, patients = np.random.default_rng(seed), np.arange(60).repeat(4)
    X = rng.normal(size=(60, 10))[patients] + rng.normal(0, 0.05, (240, 10))
    target = DiscreteVariable("diagnosis", NAMES[:2])
    return Table.from_numpy(Domain(FEATURES, target), X, patients % 2), patients


@pytest.mark.parametrize("heading", ["patient", "pt_id", "hospital number", "sample", "xyz"])
def test_a_patient_is_never_split_whatever_the_column_is_called(heading):
    data, patients = coin_tosses()
    data = with_metas(data, **{heading: [f"K{number}" for number in patients]})
    report = DiagnosticTest(data).run([KNNLearner(3)])
    assert report.scores.table()[0]["AUC"] < 0.65
    assert len(report.results.actual) == 60
    assert f"'{heading}'" in report.summary


def test_a_chosen_column_of_patients_is_kept_from_the_learner(counting):
    data, patients = coin_tosses()
    data = data.add_column(ContinuousVariable("who"), patients * 0.5)
    report = DiagnosticTest(data, design=Design(patient="who")).run([KNNLearner(3), counting])
    assert report.scores.table()[0]["AUC"] < 0.65
    assert all(fit.domain.attributes == tuple(FEATURES) for fit in counting.fits)
    assert not any(fit.domain.metas for fit in counting.fits)


def test_exact_copies_are_one_patient_and_other_rows_are_said_to_be_apart():
    data = coin_tosses()[0][::4]
    copied = Table.from_numpy(data.domain, data.X.repeat(4, axis=0), data.Y.repeat(4))
    report = DiagnosticTest(copied).run([KNNLearner(3)])
    assert report.scores.table()[0]["AUC"] < 0.65
    assert "each row was taken as another patient, but for exact copies" in report.summary
    assert "another patient." in DiagnosticTest(data).run([KNNLearner(3)]).summary


def test_five_folds_take_five_fits_and_the_model_one_and_other_choices_none(counting):
    test = DiagnosticTest(cohort())
    first = test.run([counting])
    assert [len(fit) for fit in counting.fits] == [192] * 5 + [240]
    assert test.run([counting], choices=Choices(columns=GROUPS)).model is first.model
    test.run([counting, TreeLearner()], choices=Choices("sensitivity", learner="tree"))
    test.run([counting, TreeLearner()])
    assert len(counting.fits) == 6


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("learner", [RegularizedNBLearner, LogisticRegressionLearner])
def test_one_threshold_from_the_table_to_the_saved_model(learner, several):
    report = DiagnosticTest(cohort(600, several=several)).run([learner()])
    line, results = overall(report).loc["AF"], report.results
    assert line["Sensitivity"] == pytest.approx(
        np.mean(results.predicted[0, results.actual == 1] == 1)
    )
    assert line["Specificity"] == pytest.approx(
        np.mean(results.predicted[0, results.actual != 1] != 1)
    )
    assert line["AUC"] == pytest.approx(
        roc_auc_score(results.actual == 1, results.probabilities[0, :, 1])
    )

    model, new = pickle.loads(pickle.dumps(report.model)), cohort(3000, seed=1, several=several)
    assert model.validation.thresholds[model.diagnoses.index("AF")] == line["Threshold"]
    assert model.validation.findings["AF"].sensitivity.low == line["Sensitivity low"]
    assert model.validation.description == "cross-validation on 600 patients"
    ill, called = (each.reshape(3000, -1)[:, 0] == 1 for each in (new.Y, model(new)))
    assert line["Sensitivity low"] < called[ill].mean() < line["Sensitivity high"]
    again = overall(DiagnosticTest(new).run(models=[model])).loc["AF"]
    assert (again["Sensitivity"], again["Threshold"]) == (called[ill].mean(), line["Threshold"])


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("goal", ["sensitivity", "specificity"])
def test_the_user_can_ask_for_a_rate(goal, several):
    test = DiagnosticTest(cohort(900, several=several), cohort(3000, seed=1, several=several))
    report = test.run([RegularizedNBLearner()], choices=Choices(goal, 0.95, disease="MI"))
    assert overall(report).loc["MI", goal.title()] == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize("learner", [RegularizedNBLearner, TreeLearner])
def test_a_second_cohorts_labels_change_no_prediction_and_are_matched_by_name(learner):
    model, new = DiagnosticTest(cohort()).run([learner()]).model, cohort(seed=1)
    relabelled = Table.from_numpy(
        Domain(FEATURES, DiscreteVariable("dx", ("af", "PVC", "Normal"))), new.X, (new.Y + 2) % 3
    )
    same, other = (DiagnosticTest(each).run(models=[model]) for each in (new, relabelled))
    assert_array_equal(
        same.predictions.get_column(f"{model.name} (AF)"),
        other.predictions.get_column(f"{model.name} (af)"),
    )
    assert overall(other).loc["af"].tolist() == overall(same).loc["AF"].tolist()
    assert other.scores.table().X[0, 0] == same.scores.table().X[0, 0]  # against the healthy
    assert warnings(other.study) == [
        f"{model.name} is not tested for what this cohort lacks: MI.",
        f"{model.name} does not know: PVC.",
    ]


def test_classes_and_yes_no_targets_are_matched_with_each_other():
    tables = cohort(seed=1), cohort(seed=1, several=True)
    alone = Table.from_numpy(
        Domain(FEATURES, tables[1].domain["MI"]), tables[1].X, tables[1].Y[:, 1]
    )
    for several in (False, True):
        model = RegularizedNBLearner()(cohort(several=several))
        own = model.probabilities(alone)[:, model.diagnoses.index("MI")]
        for data in (*tables, alone):
            report = DiagnosticTest(data).run(models=[model])
            found = report.model.validation.findings["MI"]
            assert found.auc.value == pytest.approx(roc_auc_score(alone.Y, own))
            assert "has no thresholds" in warnings(report.study)[-1]


def test_a_model_of_other_diagnoses_is_refused():
    model = RegularizedNBLearner()(cohort(names=("healthy", "x", "y")))
    with pytest.raises(ValueError, match="same diagnoses the same names"):
        DiagnosticTest(cohort(seed=1)).run(models=[model])


@pytest.mark.parametrize("learner", [RegularizedNBLearner, TreeLearner])
def test_a_saved_model_refuses_its_training_rows_and_their_patients_and_names_none(learner):
    old = cohort(patient=[f"Ann {number}" for number in range(240)])
    saved = pickle.dumps(DiagnosticTest(old).run([learner()]).model)
    assert b"Ann " not in saved
    model, new = pickle.loads(saved), cohort(seed=1)
    with pytest.raises(ValueError, match="were trained on"):
        DiagnosticTest(Table.from_numpy(new.domain, old.X, old.Y)).run(models=[model])
    mixed = Table.from_numpy(new.domain, np.vstack([old.X[:1], new.X[1:]]), new.Y)
    report = DiagnosticTest(with_metas(mixed, patient=np.arange(240) // 2)).run(models=[model])
    assert not np.isin(report.predictions.get_column("patient"), 0).any()
    assert warnings(report.study) == ["Rows refused because their patient was trained on: 2."]


def test_an_id_in_both_cohorts_is_refused_unless_the_user_says_otherwise():
    old = cohort(patient=[f"{number:04}" for number in range(240)])
    new = cohort(seed=1, patient=np.arange(200, 440))
    for shared, scored in [(True, 200), (False, 240)]:
        report = DiagnosticTest(old, new, Design(shared_ids=shared)).run([RegularizedNBLearner()])
        assert (len(report.predictions), report.study.split.ids_in_both) == (scored, 40)


def test_thresholds_owe_nothing_to_the_test_data():
    found = [
        DiagnosticTest(cohort(), cohort(seed=seed)).run([RegularizedNBLearner()]).model.validation
        for seed in (1, 2)
    ]
    assert_array_equal(found[0].thresholds, found[1].thresholds)
    assert found[0].findings["AF"].auc != found[1].findings["AF"].auc


def test_hospitals_are_left_out_in_turn_and_a_patient_of_two_stays_in_one(counting):
    hospitals = np.repeat(["north", "south", "west"], 80)
    data = cohort(hospital=hospitals, patient=np.r_[np.arange(239), 0])
    report = DiagnosticTest(data, design=Design(folds="hospital")).run([counting])
    assert [len(fit) for fit in counting.fits] == [159, 159, 160, 239]
    assert_array_equal(report.predictions.get_column("Fold"), np.repeat([0, 1, 2], 80)[:-1])
    assert list(frame(report.subgroups)["Subgroup"][:3]) == ["north", "south", "west"]
    assert "another hospital" in frame(report.left_out)["Reason"][0]


def test_one_fold_of_a_large_cohort_is_tested_with_one_fit(counting, monkeypatch):
    data = cohort(600).add_column(ContinuousVariable("fold"), np.arange(600) // 60 + 1.0)
    design = Design(folds="fold", test_fold="10")
    DiagnosticTest(data, design=design).run([counting])
    assert [len(fit) for fit in counting.fits] == [480] * 9 + [540]
    counting.fits.clear()
    monkeypatch.setattr(split, "ENOUGH_FOR_THRESHOLDS", 50)
    report = DiagnosticTest(data, design=design).run([counting])
    (fit,) = counting.fits
    assert_array_equal(fit.X, data.X[:480, :10])
    assert_array_equal(report.predictions.ids, data.ids[540:])
    assert "Thresholds come from fold 9" in report.summary


def test_who_was_left_out_is_listed_by_step_reason_and_diagnosis():
    ages, sexes = np.arange(240) / 4 + 20, np.where(np.arange(240) % 6 == 3, "F", "m")
    source = cohort(age=ages, sex=sexes)
    data = source[6:].copy()
    note_left_out(data, source, [3, 4, 5], ["Noise."] * 3, "Heartbeats")
    with data.unlocked():
        data.X[3], data.Y[0] = np.nan, np.nan
    report = DiagnosticTest(data).run([LogisticRegressionLearner()])
    assert not np.isin(data.ids[[0, 3]], report.predictions.ids).any()
    assert report.left_out.texts()[1][0][1] == [
        ["Heartbeats", "Noise.", "3", "MI 2, AF 1"],
        ["Diagnostic Test", "No diagnosis", "1", ""],
        ["Diagnostic Test", "Unusable or empty", "1", "AF 1"],
    ]
    line = frame(report.cohort).set_index("Disease").loc["AF"]
    assert line[["Patients", "Left out", "Age", "Women"]].tolist() == [
        38,
        2,
        np.median(ages[15::6]),
        1,
    ]


def test_learners_are_compared_by_patient():
    patients = np.arange(240) // 4
    report = DiagnosticTest(cohort(patient=patients)).run([RegularizedNBLearner(), TreeLearner()])
    results, line = report.results, frame(report.comparison).iloc[0]
    expected = compare_auc(results.actual == 1, *results.probabilities[:, :, 1], patients)
    assert_allclose(
        line[["Difference", "Difference low", "Difference high", "p"]].tolist(), expected
    )


@pytest.mark.parametrize("only_age", [False, True])
def test_what_a_model_adds_to_age_and_sex(only_age):
    data, rng = cohort(900, names=NAMES)[np.arange(900) % 6 < 4], np.random.default_rng(5)
    age = 60 + 8 * (data.X[:, 0] if only_age else rng.normal(size=600))
    data = with_metas(data, age=age, sex=rng.choice(["male", "female"], 600))
    report = DiagnosticTest(data).run([LogisticRegressionLearner()])
    for _, line in frame(report.comparison).iterrows():
        assert "age and sex alone" in line["Comparison"]
        assert line["Other AUC"] == pytest.approx(0.9 if only_age else 0.5, abs=0.06)
        assert (line["Difference low"] > 0) != only_age
    assert len(report.comparison.rows) == 2


def test_subgroups_of_a_quantity_are_its_thirds():
    data = cohort(weight=np.arange(240) + 40.5)
    report = DiagnosticTest(data).run([RegularizedNBLearner()], choices=Choices(subgroup="weight"))
    line, results = frame(report.subgroups).iloc[0], report.results
    assert line["Subgroup"] == "40.5 to 119.5"
    expected = roc_auc_score(results.actual[:80] == 1, results.probabilities[0, :80, 1])
    assert line["AUC"] == pytest.approx(expected)


def test_a_column_of_ids_makes_no_subgroups_and_spoils_nothing():
    data = cohort(record=[f"R{number}" for number in range(240)])
    report = DiagnosticTest(data).run([RegularizedNBLearner()], choices=Choices(subgroup="record"))
    assert "too many" in report.subgroups.note
    assert len(report.scores.rows) == 6


def test_a_chemists_samples_get_the_likeliest_class_in_their_words(curve_table):
    curves = curve_table(rows=90)
    target = DiscreteVariable("oil", ("olive", "corn", "soy"))
    y = np.where(np.arange(90) % 4 == 0, 2, curves.Y)
    data = Table.from_numpy(Domain(curves.domain.attributes, target), curves.X, y)
    report = DiagnosticTest(data).run([KernelNeighborsLearner()])
    assert_array_equal(report.results.predicted, report.results.probabilities.argmax(axis=2))
    header, [(title, _)] = report.scores.texts()
    assert header[:3] == ["Class", "Against", "Samples"]
    assert "Threshold" not in header
    assert f": {np.mean(report.results.predicted == y):.0%} (" in title


def test_a_numeric_target_is_scored_by_sample():
    rng, samples = np.random.default_rng(0), np.arange(40).repeat(3)
    X = rng.normal(size=(40, 10))[samples] + rng.normal(0, 0.01, (120, 10))
    fat = 3 * X[:, 0] + rng.normal(size=40)[samples]
    data = Table.from_numpy(Domain(FEATURES, ContinuousVariable("fat")), X, fat)
    data = with_metas(data, sample=[f"S{number}" for number in samples])
    report = DiagnosticTest(data).run([LinearRegressionLearner(), MeanLearner()])
    line, predicted = (
        frame(report.scores).iloc[0],
        report.predictions.get_column("linear regression"),
    )
    assert line["RMSE"] == pytest.approx(np.sqrt(np.mean((predicted - fat) ** 2)))
    assert line["Samples"] == 40
    assert np.ptp(report.predictions.get_column("Fold").reshape(40, 3), axis=1).max() == 0
    assert frame(report.comparison)["Difference high"][0] < 0
    assert_allclose(report.model(data), LinearRegressionLearner()(data)(data))


def test_an_unknown_target_and_a_disease_absent_from_a_fold_stop_nothing():
    data = cohort(60, several=True).copy()
    with data.unlocked():
        data.Y[:5, 1], data.Y[4:, 0] = np.nan, 0
    report = DiagnosticTest(data).run([LogisticRegressionLearner()])
    assert overall(report).loc["MI", ["Patients with", "Patients without"]].tolist() == [19, 36]
    assert len(report.results.actual) == 55
    assert warnings(report.study) == ["Too few patients to test: AF."]


def test_the_learners_that_oranges_widgets_send_serve_every_kind_of_target():
    classes = cohort()
    numbers = Table.from_numpy(
        Domain(FEATURES, ContinuousVariable("y")), classes.X, classes.X[:, 0]
    )
    for data in (classes, cohort(several=True)):
        assert overall(DiagnosticTest(data).run([AnyTargetKNN()])).loc["MI", "AUC"] > 0.75
    assert DiagnosticTest(numbers).run([AnyTargetKNN()]).scores.table()[0]["R²"] > 0.5


def test_the_chosen_healthy_class_is_naive_bayes_reference():
    test = DiagnosticTest(cohort(names=("a", "b", "c")), design=Design(healthy="b"))
    report = test.run([RegularizedNBLearner()])
    assert report.model.reference_name == report.scores.rows[0][2] == "b"


def test_any_model_answers_as_ours_do():
    data = cohort()
    tree = TreeLearner()(data)
    model, gaps = as_estimator_model(tree), data[:4].copy()
    with gaps.unlocked():
        gaps.X[0] = np.nan
    assert_allclose(model.probabilities(gaps), [[np.nan] * 3, *tree(data[1:4], tree.Probs)])
    assert (model.diagnoses, model.calibrated, model.evidence(data)) == (list(NAMES), False, None)
    assert model.trained_on(data).all()
    assert not model.trained_on(cohort(seed=1)).any()
    with pytest.raises(ValueError, match="lacks features"):
        model.probabilities(Table("iris"))


def test_a_model_of_one_hospital_is_validated_on_anothers_recordings(public_data):
    names = {"AFIB": "atrial fibrillation", "STACH": "sinus tachycardia"}
    ptbxl = cohort_table(read_cohort([public_data / "ptbxl"]), Selection("rhythms", renamed=names))
    trained = DiagnosticTest(measurement_table(ptbxl), design=Design(n_folds=3))
    saved = pickle.dumps(trained.run([RegularizedNBLearner()]).model)
    chapman = cohort_table(read_cohort([public_data / "chapman"]))
    report = DiagnosticTest(chapman).run(models=[pickle.loads(saved)])
    found = report.model.validation.findings
    assert set(found) == set(names.values())
    assert found["atrial fibrillation"].patients == (46, 154)
    assert found["atrial fibrillation"].auc.low > 0.8
    assert found["atrial fibrillation"].sensitivity.value > 0.7
    assert "age and sex" in report.comparison.rows[0][0]


def test_prediction_intervals_are_tested_on_new_samples(curve_table):
    def quantities(seed):
        curves = curve_table(rows=150, seed=seed)
        y = curves.X[:, 17] + np.random.default_rng(seed + 9).normal(0, 0.1, 150)
        return Table.from_numpy(
            Domain(curves.domain.attributes, ContinuousVariable("y")), curves.X, y
        )

    new = quantities(1)
    report = DiagnosticTest(quantities(0), new).run([FunctionalL2BoostLearner()])
    low, high = report.model.predict_interval(new).T
    line = frame(report.scores).iloc[0]
    assert line["In 90% range"] == np.mean((low <= new.Y) & (high >= new.Y))
    assert line["In 90% range"] == pytest.approx(0.9, abs=0.08)
    assert_allclose(report.predictions.get_column(f"{report.learner} (low)"), low)
