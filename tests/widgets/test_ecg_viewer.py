import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import edfio
import numpy as np
import pytest
from AnyQt.QtCore import QEvent, QPointF, Qt
from AnyQt.QtGui import QMouseEvent
from AnyQt.QtWidgets import QApplication
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.funcboost.adapters import codogram_table
from orangecontrib.funcboost.adapters.ecg.reading import read_beats
from orangecontrib.funcboost.adapters.ecg.tables import import_ecg, texts
from orangecontrib.funcboost.core import codogram, read_ecg, trigram_counts
from orangecontrib.funcboost.core.ecg.analysis import analyze_ecg
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.widgets.owecgviewer import OWECGViewer

RATE = 128


class TestECGViewer(WidgetTest):
    def setUp(self):
        self.folder = Path(self.enterContext(TemporaryDirectory())).resolve()

    def write(self, name, seconds=40, seed=0, signal=None):
        signal = simulate_ecg("healthy", seconds, RATE, seed)[0] if signal is None else signal
        edfio.Edf([edfio.EdfSignal(signal, RATE, label="II")]).write(self.folder / f"{name}.edf")

    def opened(self, data, **settings):
        self.widget = self.create_widget(OWECGViewer, stored_settings=settings)
        self.widget.resize(1200, 680)
        self.widget.show()
        self.send_signal(self.widget.Inputs.data, data)
        self.wait_until_finished(timeout=20_000)
        return self.widget

    def output(self):
        return self.get_output(self.widget.Outputs.data, wait=20_000)

    def mouse(self, kind, trace, time, value=0):
        """A mouse event at a time and a height of a trace."""
        paper = self.widget.paper
        (item,) = paper.items()
        place = paper.mapFromScene(item.mapToScene(QPointF(trace.x(time), trace.y(value))))
        point, left = QPointF(place), Qt.LeftButton
        event = QMouseEvent(kind, point, point, left, left, Qt.NoModifier)
        QApplication.sendEvent(paper.viewport(), event)

    def double_click(self, time):
        self.mouse(QEvent.MouseButtonDblClick, self.widget.paper.traces[-1], time)
        self.wait_until_finished()

    def test_twelve_leads_open_as_the_usual_sheet(self):
        data = import_ecg([SIMULATED["new twelve leads"]])
        widget, path = self.opened(data), texts(data, "file")[0]
        *cells, rhythm = widget.paper.traces
        top_row = [each for each in cells if each.box.top() == 0]
        assert [(each.lead, each.start) for each in top_row] == [
            ("I", 0), ("aVR", 2.5), ("V1", 5), ("V4", 7.5),
        ]  # fmt: skip
        assert (rhythm.lead, rhythm.start, rhythm.stop) == ("II", 0, 10)
        recording, v1 = read_ecg(path, "V1"), top_row[2]
        expected = recording.signal[np.round(v1.times * recording.rate).astype(int)]
        assert np.abs(np.diff(v1.values - expected)).max() < 0.01  # only the slow wander differs
        widget.grab()

        widget.tabs.setCurrentIndex(2)
        analysis = analyze_ecg(path)
        drawn = [trace.values for trace in widget.paper.traces]
        np.testing.assert_allclose(drawn, analysis.median_beat)
        assert (
            f"QRS\xa0{analysis.measurements['QRS']:.0f}\xa0ms" in widget.measurements_label.text()
        )
        widget.grab()

    def test_wander_is_taken_out_and_the_beats_keep_their_shape(self):
        signal = simulate_ecg("healthy", 40, RATE, 0)[0]
        self.write("a", signal=signal)
        self.write("b", signal=signal + np.linspace(-2, 2, len(signal)))
        widget, traces = self.opened(import_ecg([self.folder])), []
        for row in (0, 1):
            widget.list.choose(row)
            self.wait_until_finished()
            widget.center_on(10)
            traces.append(widget.paper.traces[0].values)
        np.testing.assert_allclose(*traces, atol=0.06)

    def test_calipers_measure_time_and_height(self):
        self.write("a")
        (trace,) = self.opened(import_ecg([self.folder])).paper.traces
        self.mouse(QEvent.MouseButtonPress, trace, 1)
        self.mouse(QEvent.MouseMove, trace, 1.8, 1.5)
        milliseconds, _, rate, _, height, _ = self.widget.paper.reading().replace("(", "").split()
        assert float(milliseconds) == pytest.approx(800, abs=16)
        assert float(rate) == pytest.approx(75, abs=2)
        assert float(height) == pytest.approx(1.5, abs=0.04)
        self.widget.grab()

    def test_corrections_reach_other_widgets_and_stay_with_their_recording(self):
        self.write("Smith")
        self.write("Jones", seed=1)
        data = import_ecg([self.folder])
        widget, found = self.opened(data, row=1), read_beats(data)
        assert self.output() is data
        self.double_click(found[1].times[3])
        expected = np.delete(found[1].times, 3)
        np.testing.assert_allclose(widget.paper.beats.times, expected)
        untouched, corrected = read_beats(self.output())
        assert len(untouched) == len(found[0])
        np.testing.assert_allclose(corrected.times, expected)

        settings = widget.settingsHandler.pack_data(widget)
        assert "Smith" not in repr(settings)
        moved = shutil.copytree(self.folder, Path(self.enterContext(TemporaryDirectory()), "new"))
        self.opened(import_ecg([moved])[::-1], **settings)
        assert list(map(bool, texts(self.output(), "corrections"))) == [True, False]
        self.write("Smith", seed=2)  # another recording under the same name
        self.opened(import_ecg([self.folder]), **settings)
        assert not any(texts(self.output(), "corrections"))

    def test_a_beat_is_added_and_corrections_are_undone(self):
        self.write("a")
        data = import_ecg([self.folder])
        widget = self.opened(data)
        times = widget.paper.beats.times
        self.double_click(times[2:4].mean())
        self.double_click(times[1])
        assert widget.corrections_label.text() == "1 added, 1 deleted"
        widget.undo_button.click()
        assert len(read_beats(self.output())[0]) == len(times) + 1
        widget.clear_button.click()
        assert self.output() is data
        assert not widget.corrections

    def test_features_from_before_a_correction_are_not_sent_on(self):
        self.write("a")
        widget = self.opened(codogram_table(import_ecg([self.folder])))
        self.double_click(widget.paper.beats.times[1])
        assert self.output() is None and widget.Error.too_late.is_shown()
        widget.undo_button.click()
        assert len(self.output()) == 1 and not widget.Error.active

    def test_a_rejection_is_overruled(self):
        signal = simulate_ecg("healthy", 40, RATE, 0)[0]
        signal[RATE : 5 * RATE] += np.random.default_rng(0).normal(0, 1.5, 4 * RATE)
        self.write("a", signal=signal)
        widget = self.opened(import_ecg([self.folder]))
        before = widget.paper.beats
        widget.correct(widget.edits_at(before.rejected[0].mean())["Accept This Stretch"])
        assert read_beats(self.output())[0].usable_share > before.usable_share

    def test_draws_only_what_shows_and_marks_words(self):
        self.write("a", seconds=600)
        data = import_ecg([self.folder])
        widget = self.opened(data[[0, 0]])
        assert widget.list.titles == ["a"]
        widget.center_on(300)
        (trace,) = widget.paper.traces
        assert 297 <= trace.times[0] < trace.times[-1] < 303.1
        text = codogram(widget.paper.beats)
        assert len(letters := widget.paper.spelled(trace)[1]) > 4 and letters in text
        widget.words_edit.setText(text[:3].lower())
        assert len(widget.marks) == trigram_counts(text) @ trigram_counts(text[:3])
        widget.next_button.click()
        assert np.isclose(widget.marks.mean(axis=1), widget.paper.start + 3, atol=0.01).any()
        widget.create_report_html()
        assert "Quality: good" in widget.report_html

        (self.folder / "a.edf").unlink()
        self.send_signal(widget.Inputs.data, data)
        self.wait_until_finished()
        assert "not found" in str(widget.Error.failed) and not widget.paper.traces
        self.send_signal(widget.Inputs.data, None)
        assert not widget.Error.active and self.output() is None

    def test_noise_shows_in_every_view(self):
        self.write("noise", signal=np.random.default_rng(0).normal(size=RATE * 40))
        widget = self.opened(import_ecg([self.folder]))
        assert widget.overview.rejected.spans.tolist() == [[0, 40]]
        assert "unusable" in widget.summary_label.text()
        for tab in (1, 2, 3):
            widget.tabs.setCurrentIndex(tab)
            widget.grab()

    def test_a_list_of_intervals_opens_as_a_tachogram_and_a_poincare_plot(self):
        intervals = np.random.default_rng(0).normal(800, 20, 200).round()
        intervals[100:102] = 500, 1100
        np.savetxt(self.folder / "rr.txt", intervals, "%d")
        widget = self.opened(import_ecg([self.folder]))
        plots = widget.intervals
        assert plots.isVisible() and not widget.paper.isVisible()
        normal, abnormal = (dots.getData()[1] for dots in plots.dots[plots.tachogram])
        np.testing.assert_allclose(abnormal, [500, 1100])
        np.testing.assert_allclose(normal, np.delete(intervals, [100, 101]))
        pairs = np.transpose(plots.dots[plots.poincare][1].getData())
        np.testing.assert_allclose(pairs[1], [500, 1100])

    def test_the_search_finds_a_recording(self):
        self.write("a")
        self.write("b", seconds=30)
        widget = self.opened(import_ecg([self.folder]))
        widget.list.search.setText("B")
        widget.list.view.setCurrentIndex(widget.list.view.model().index(0))
        self.wait_until_finished()
        assert widget.review.recording.duration == 30
