import re
from base64 import b64decode
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import edfio
import numpy as np
import pytest
from AnyQt.QtGui import QImage
from Orange.classification import LogisticRegressionLearner, TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.regression import LinearRegressionLearner
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
from orangecontrib.funcboost.adapters.diagnosis.diagnostic import DiagnosticTest
from orangecontrib.funcboost.adapters.ecg.codogram import codogram_table, count_rows
from orangecontrib.funcboost.adapters.ecg.heartbeats import heartbeat_table, heartbeat_tables
from orangecontrib.funcboost.adapters.ecg.measurements import measurement_table
from orangecontrib.funcboost.adapters.ecg.tables import import_ecg, numbers, texts
from orangecontrib.funcboost.adapters.ecg.word_counter import code_rows
from orangecontrib.funcboost.adapters.learners import (
    FunctionalLogitBoostLearner,
    KernelNeighborsLearner,
)
from orangecontrib.funcboost.adapters.report.results import PatientReports
from orangecontrib.funcboost.adapters.tables import curve_columns
from orangecontrib.funcboost.core.bayes.simulate import simulate_counts
from orangecontrib.funcboost.core.ecg.coding import Coding
from orangecontrib.funcboost.core.ecg.codogram import word_meaning
from orangecontrib.funcboost.core.ecg.heartbeats import BeatCutter
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.widgets.owpatientreport import OWPatientReport
from orangecontrib.funcboost.widgets.plots.drawing import Drawing
from orangecontrib.funcboost.widgets.report.page import save_pdf
from orangecontrib.funcboost.widgets.report.results import fine_percent
from orangecontrib.funcboost.widgets.shared.background import Cancelled

X, y, INFORMATIVE = simulate_counts(40, 30, diseases=2, features=20, informative=4, effect=0.8)
FEATURES = [ContinuousVariable(f"<b>{j}") for j in range(20)]
DATA = Table.from_numpy(Domain(FEATURES, DiscreteVariable("d", ("healthy", "<b>AF", "MI"))), X, y)
AF = "atrial fibrillation"


def several(count):
    """Simulated measurements, each of which tells one of `count` diseases."""
    rng = np.random.default_rng(0)
    Y = rng.random((300, count)) < 1 / count
    features = [ContinuousVariable(f"{j} level") for j in range(count)]
    targets = [DiscreteVariable(f"disease {j}", ("no", "yes")) for j in range(count)]
    return Table.from_numpy(Domain(features, targets), rng.normal(4 * Y), Y)


def bumps(rows=60, seed=0):
    """Simulated curves. Those of the class "bump" have one at 6."""
    rng, grid, kinds = np.random.default_rng(seed), np.linspace(0, 10, 50), np.arange(rows) % 2
    curves = rng.normal(0, 0.1, (rows, 50)) + np.outer(kinds, np.exp(-4 * (grid - 6) ** 2))
    domain = Domain(curve_columns(grid), DiscreteVariable("kind", ("normal", "bump")))
    return Table.from_numpy(domain, curves, kinds)


def pages_in(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


class TestPatientReport(WidgetTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cohort = import_ecg([SIMULATED["cohort"]])
        cls.codograms = codogram_table(cls.cohort)

    def setUp(self):
        self.widget = self.create_widget(OWPatientReport)
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def probabilities(self, model, data):
        self.send_signals([(self.widget.Inputs.model, model), (self.widget.Inputs.data, data)])
        return self.get_output(self.widget.Outputs.probabilities, wait=30_000)

    def text(self, index=None):
        """What is drawn on the page, a text a line."""
        if index is not None:
            self.widget.list.choose(index)
        self.wait_until_finished(timeout=30_000)
        written = []

        def write(drawing, box, text, *_):
            written.append(text)
            return 3

        with patch.object(Drawing, "_write", write):
            self.widget.view.resize(300, 700)
            self.widget.view.grab()
        return "\n".join(written)

    def write(self, name, signal):
        edfio.Edf([edfio.EdfSignal(signal, 250, label="II")]).write(self.folder / f"{name}.edf")

    def test_a_validated_model_brings_its_thresholds_and_its_record(self):
        model = DiagnosticTest(DATA).run([RegularizedNBLearner()]).model
        found = self.probabilities(model, DATA)
        np.testing.assert_allclose(found.X, model.probabilities(DATA)[:, 1:])
        assert texts(found, "positive for") == [["", "<b>AF", "MI"][int(c)] for c in model(DATA)]
        text, finding = self.text(found.X[:, 1].argmax()), model.validation.findings["MI"]
        assert "Positive for MI" in text
        assert text.index("\nMI\n") < text.index("\n<b>AF\n")
        assert f"Positive\n{fine_percent(finding.threshold)}\n{finding.ppv.value:.0%} (" in text
        assert f"found {finding.sensitivity.value:.0%}" in text
        for words in ("research only", "not excluded", "cohort's mix", "flatters"):
            assert words in text
        strongest = self.widget.page.evidence.reasons[0].title
        assert INFORMATIVE[1, int(re.match(r"<b>(\d+)", strongest)[1])]
        self.widget.disease_choice.choose("<b>AF")
        assert "Evidence on <b>AF" in self.text()
        self.widget.create_report_html()
        picture = b64decode(re.search('base64,(.*?)"', self.widget.report_html)[1])
        assert QImage.fromData(picture).width() == 2000

    def test_the_labels_of_new_data_change_nothing(self):
        for learner in (RegularizedNBLearner(), TreeLearner()):
            model = learner(DATA)
            expected = self.probabilities(model, DATA).X
            for target in (
                DiscreteVariable("d", ("MI", "PVC", "healthy")),
                DiscreteVariable("d", ("a", "b", "c", "d")),
                ContinuousVariable("d"),
            ):
                relabelled = Table.from_numpy(Domain(FEATURES, target), X, y)
                np.testing.assert_allclose(self.probabilities(model, relabelled).X, expected)

    def test_another_learners_model_is_not_called_calibrated_or_validated(self):
        self.probabilities(TreeLearner()(DATA), DATA)
        for words in ("may not be calibrated", "no validated thresholds", "does not say"):
            assert words in self.text()

    def test_data_of_another_kind_is_refused(self):
        for learner in (RegularizedNBLearner(), TreeLearner()):
            assert self.probabilities(learner(DATA), Table("iris")) is None
            assert "lacks features" in str(self.widget.Error.failed)
            assert not self.widget.list.titles

    def test_a_number_is_predicted(self):
        data = Table("housing")
        model = LinearRegressionLearner()(data)
        np.testing.assert_allclose(self.probabilities(model, data).X[:, 0], model(data))
        assert f"MEDV: {model(data)[0]:.4g}" in self.text()

    def test_the_evidence_lies_on_the_curve_and_a_strange_curve_gets_no_number(self):
        new = bumps(4, seed=1)
        with new.unlocked():
            new.X[2], new.X[3] = 30 * np.sin(np.arange(50)), np.nan
        found = self.probabilities(FunctionalLogitBoostLearner(quick=True)(bumps()), new)
        assert found.X[0, 0] < 0.5 < found.X[1, 0] and np.isnan(found.X[2:]).all()
        assert "may not be calibrated" not in self.text(1)
        evidence = self.widget.page.evidence
        assert evidence.layout.grid[evidence.along.argmax()] == pytest.approx(6, abs=0.7)
        for row, words in ((2, "unlike anything"), (3, "missing")):
            assert words in self.text(row) and "%" not in self.text()

    def test_new_recordings_are_coded_and_noise_gets_no_number(self):
        self.write("a", simulate_ecg(AF, 60, 250, 7)[0])
        self.write("b", np.random.default_rng(0).normal(size=15_000))
        bayes = RegularizedNBLearner(n_features=10)(self.codograms)
        for model in (
            LogisticRegressionLearner()(self.codograms),  # which would fill the gaps with means
            RegularizedNBLearner()(bayes.select_features(self.codograms)),
            bayes,
        ):
            found = self.probabilities(model, import_ecg([self.folder]))
            assert texts(found, "quality") == ["good", "unusable"]
            assert found.get_column(f"P({AF})")[0] > 0.5 and np.isnan(found.X[1]).all()
            assert "No result" in self.text(1) and "%" not in self.text()
            text = self.text(0)
        word, _, stretches = self.widget.page.spelled()[0]
        assert word_meaning(word)[1:] in text
        assert np.isin(stretches, self.widget.page.review.lead_beats.times).all()

    def test_a_short_episode_shows_wherever_it_lies(self):
        parts = [("healthy", 780), (AF, 120), ("healthy", 300)]
        self.write("a", np.hstack([simulate_ecg(*part, 250, 3)[0] for part in parts]))
        recordings, measured = import_ecg([self.folder]), measurement_table(self.cohort)
        of_words, of_waves = map(RegularizedNBLearner(), (self.codograms, measured))
        for model, data in [
            (of_words, recordings),
            (of_words, recordings.transform(self.codograms.domain)),
            (of_waves, measurement_table(recordings)),
        ]:
            assert self.probabilities(model, data).get_column(f"P({AF})")[0] > 0.5
            self.widget.disease_choice.choose(AF)
            assert "1 episode," in self.text()
            course, column = self.widget.page.course, model.diagnoses.index(AF)
            np.testing.assert_allclose(course.episodes[column], [[780, 900]], atol=50)
            assert course.shares[column] == pytest.approx(0.1, abs=0.04)

    def test_a_list_of_intervals_gets_a_page(self):
        np.savetxt(self.folder / "rr.txt", np.random.default_rng(0).uniform(400, 1000, 600), "%d")
        counted = count_rows(self.cohort, code_rows(self.cohort), Coding(alphabet="intervals"))
        self.probabilities(RegularizedNBLearner()(counted.tables.data), import_ecg([self.folder]))
        for words in (
            f"Positive for {AF}",
            "601 beats",
            "all of the readable time",
            "beat by beat",
        ):
            assert words in self.text()

    def test_twelve_leads_show_with_their_measurements(self):
        cohort = measurement_table(heartbeat_table(import_ecg([SIMULATED["twelve leads"]])[::3]))
        new = import_ecg([SIMULATED["new twelve leads"]])
        model = RegularizedNBLearner(n_features=20)(cohort)
        found, text = self.probabilities(model, new), self.text()
        np.testing.assert_allclose(
            found.X, model.probabilities(new)[:, self.widget.reports.diseases]
        )
        assert f"{numbers(new, 'age')[0]:.0f} years, {texts(new, 'sex')[0]}" in text
        assert f"QRS\n{measurement_table(new).get_column('QRS')[0]:.0f} ms" in text
        assert np.isfinite(self.widget.page.evidence.curve).all()
        assert text.split("\n").count("aVF") == 2  # on the sheet and among the median beats

    def test_single_beats_are_reported_by_recording(self):
        cutter, new = BeatCutter(rows="every", limit=5), import_ecg([SIMULATED["new"]])
        model = KernelNeighborsLearner()(heartbeat_tables(self.cohort, cutter).data)
        assert len(self.probabilities(model, heartbeat_tables(new, cutter).data)) == 3
        assert "of the 5 beats" in self.text()
        assert self.probabilities(model, new) is None
        assert "through Heartbeats" in str(self.widget.Error.failed)

    def test_a_pdf_holds_one_patient_or_all_with_every_disease(self):
        path = self.folder / "report.pdf"
        for count, pages in ((23, 1), (30, 2)):
            data = several(count)
            self.probabilities(RegularizedNBLearner()(data), data[:3])
            assert set(self.text().split("\n")) >= {f"disease {j}" for j in range(count)}
            for subjects in ([1], range(3)):
                self.widget.save(path, subjects)
                self.wait_until_finished(timeout=30_000)
                assert pages_in(path) == pages * len(subjects)
        assert "report.pdf" in str(self.widget.Information.saved)
        self.widget.save(self.folder / "absent" / "report.pdf", [0])
        self.wait_until_finished()
        assert "cannot be written" in str(self.widget.Error.failed)
        assert self.widget.page and self.widget.list.isEnabled()

    def test_a_cancelled_pdf_leaves_the_older_file(self):
        def cancel(done):
            if done > 0.5:
                raise Cancelled

        (path := self.folder / "report.pdf").write_text("older")
        with pytest.raises(Cancelled):
            save_pdf(path, PatientReports(RegularizedNBLearner()(DATA), DATA), range(4), "", cancel)
        assert path.read_text() == "older" and len(list(self.folder.iterdir())) == 1
