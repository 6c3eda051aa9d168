import pickle
from unittest.mock import patch

import edfio
import numpy as np
from Orange.classification import RandomForestLearner
from Orange.data import Domain, StringVariable, Table
from Orange.widgets.tests.base import WidgetTest
from scipy.signal import butter, sosfilt
from widget_harness import RhythmHarness

from orangecontrib.funcboost.adapters.ecg.codogram import codogram_table
from orangecontrib.funcboost.adapters.ecg.features import recording_quality
from orangecontrib.funcboost.adapters.ecg.tables import cohort_table, import_ecg, texts
from orangecontrib.funcboost.adapters.patients import patient_ids
from orangecontrib.funcboost.cli import main
from orangecontrib.funcboost.core import trigram_counts
from orangecontrib.funcboost.core.ecg.cohort import read_cohort
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.widgets.owcodogram import OWCodogram


class TestCodogram(RhythmHarness, WidgetTest):
    WIDGET = OWCodogram

    def test_rows_hide_the_length_and_the_widget_warns_of_it(self):
        for n in range(8):
            self.write(n, seconds=(40, 80)[n % 2], rate=(128, 250)[n % 2], seed=n)
        self.write_noise()
        self.write_sheet("record,diagnosis\n" + "".join(f"{n},{'ab'[n % 2]}\n" for n in range(8)))
        widget = self.opened(import_ecg([self.folder]))
        data = self.output()
        assert len(set(data.X.sum(axis=1))) == 1
        assert texts(self.output("unusable"), "record") == ["noise"]
        assert "sampling rate and the length" in str(widget.Warning.confounded)

    def test_settings_do_not_find_the_beats_again(self):
        widget = self.opened(import_ecg([SIMULATED["cohort"]]))
        assert not widget.Warning.active
        with patch(f"{OWCodogram.__module__}.code_rows", side_effect=AssertionError):
            widget.form.set_value("length", 2)
            widget.form.set_value("alphabet", "intervals")
            assert [var.name for var in self.output().domain.attributes][::35] == ["UU", "ZZ"]
            widget.form.set_value("rows", "whole")
            assert (self.output().X.sum(axis=1) == self.output().get_column("beats") - 3).all()
            widget.form.set_value("rows", "windows")
            widget.form.set_value("words", 20)
            data = self.output()
        assert len(data) > 50 and set(data.X.sum(axis=1)) == {20}
        assert len(set(zip(patient_ids(data), data.get_column("fold"), strict=True))) == 30
        assert "Words a row" in self.report()
        self.send_signal(widget.Inputs.data, None)
        assert self.output() is None and not widget.Warning.active

    def test_a_model_codes_new_recordings_as_it_was_trained(self):
        data = codogram_table(import_ecg([SIMULATED["cohort"]]))
        stored = pickle.dumps(Domain(data.domain.attributes))
        assert b"simulated" not in stored
        self.write("long", seconds=120)
        self.write_noise()
        new, domain = import_ecg([self.folder]), pickle.loads(stored)
        for table in (new, codogram_table(new[:1])):
            assert table.transform(domain).X[0].sum() == data.X[0].sum()
        assert np.isnan(new.transform(domain).X[1]).all()
        model = RandomForestLearner(random_state=0)(data)
        assert [verdict for verdict, _ in recording_quality(new, model.domain)] == [
            "good",
            "unusable",
        ]

    def test_a_model_reads_the_lead_that_it_was_trained_on(self):
        traces = [simulate_ecg(seed=seed)[0] for seed in range(2)]
        for name, labels in {"both": ["II", "V1"], "ii": ["II"], "watch": ["ECG"]}.items():
            leads = [edfio.EdfSignal(x, 250, label=n) for x, n in zip(traces, labels, strict=False)]
            edfio.Edf(leads).write(self.folder / f"{name}.edf")
        self.opened(cohort_table(read_cohort([self.folder], lead="V1")))
        trained, new = self.output(), import_ecg([self.folder])
        np.testing.assert_equal(new.transform(trained.domain).X[0], trained.X[0])
        _, lacking, unnamed = recording_quality(new, trained.domain)
        assert "has no lead V1" in lacking[1] and "lead" not in unnamed[1]

    def test_ready_made_codograms(self):
        rows = [["p1", "ABCDEFAB"], ["p2", "aaaa bbbbbb"], ["p3", "ABCXEFAB"]]
        table = Table.from_list(Domain([], None, [StringVariable(n) for n in ("id", "code")]), rows)
        self.opened(table)
        np.testing.assert_equal(self.output().X, [trigram_counts(text) for _, text in rows[:2]])
        assert "'X'" in texts(self.output("unusable"), "quality note")[0]
        self.send_signal(self.widget.Inputs.data, Table("iris"))
        assert self.output() is None and self.widget.Error.no_source.is_shown()

    def test_counts_from_the_command_line_code_new_recordings_too(self):
        main(["encode", str(SIMULATED["cohort"]), "--out", str(self.folder / "counts.tab")])
        self.opened(Table(str(self.folder / "counts.tab")))
        new = import_ecg([SIMULATED["new"]]).transform(self.output().domain)
        assert np.nanmax(new.X.sum(axis=1)) == self.output().X[0].sum()

    def test_rr_lists_get_the_interval_alphabet(self):
        np.savetxt(self.folder / "a.txt", np.diff(simulate_ecg(seconds=700)[1]))
        self.opened(import_ecg([self.folder]))
        assert self.output().domain.attributes[0].name == "UUU" and self.output().X.sum() == 597

    def test_classes_that_were_filtered_differently_stop_it_until_overruled(self):
        low_pass = butter(2, 30, fs=250, output="sos")
        for n in range(12):
            signal = simulate_ecg(seconds=30, seed=n)[0]
            self.write(n, rate=250, signal=sosfilt(low_pass, signal) if n % 2 else signal)
        self.write_sheet("record,diagnosis\n" + "".join(f"{n},{'ab'[n % 2]}\n" for n in range(12)))
        widget = self.opened(import_ecg([self.folder]))
        assert self.output() is None and "filtered differently" in str(widget.Error.failed)
        widget.controls.any_recorders.click()
        assert len(self.output()) == 12 and "filtering" in str(widget.Warning.confounded)

        self.write_sheet("record,diagnosis\n" + "".join(f"{n},{'ab'[n // 6]}\n" for n in range(12)))
        widget = self.opened(import_ecg([self.folder]))
        assert len(self.output()) == 12 and not widget.Warning.active
