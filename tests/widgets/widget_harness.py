"""Mixins for Orange's `WidgetTest` that the tests of several widgets share."""

from ast import literal_eval
from pathlib import Path
from tempfile import TemporaryDirectory

import edfio
import numpy as np

from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg

PATIENCE = 20_000  # milliseconds


class Harness:
    """Opens a widget of the class `WIDGET`, and gives each test an empty `folder`."""

    def setUp(self):
        self.opened()
        self.folder = Path(self.enterContext(TemporaryDirectory())).resolve()

    def opened(self, data=None, **settings):
        self.widget = self.create_widget(self.WIDGET, stored_settings=settings)
        if data is not None:
            self.send_signal(self.widget.Inputs.data, data)
        self.wait_until_finished(timeout=PATIENCE)
        return self.widget

    def output(self, name="data", widget=None):
        widget = widget or self.widget
        return self.get_output(getattr(widget.Outputs, name), widget=widget, wait=PATIENCE)

    def saved(self):
        """The settings as a workflow keeps them."""
        return literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))

    def report(self):
        self.widget.create_report_html()
        return self.widget.report_html


class RhythmHarness(Harness):
    """Also writes simulated recordings of two leads into the folder."""

    def write(self, name, seconds=40, rate=128, seed=0, signal=None, folder=None):
        signal = simulate_ecg("healthy", seconds, rate, seed)[0] if signal is None else signal
        leads = [edfio.EdfSignal(signal, rate, label=label) for label in ("II", "V1")]
        edfio.Edf(leads).write((folder or self.folder) / f"{name}.edf")

    def write_noise(self, name="noise"):
        self.write(name, signal=np.random.default_rng(0).normal(size=128 * 40))

    def write_sheet(self, text, name="diagnoses.csv"):
        (self.folder / name).write_text(text)
