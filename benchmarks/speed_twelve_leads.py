"""Twelve leads at 500 Hz, beside NeuroKit2 on one of them."""

import os
import warnings
from tempfile import TemporaryDirectory

from common import DATA, cpu_time

from orangecontrib.funcboost.adapters.ecg.heartbeats import heartbeat_table
from orangecontrib.funcboost.adapters.ecg.measurements import measurement_table
from orangecontrib.funcboost.adapters.ecg.tables import import_ecg
from orangecontrib.funcboost.core import read_ecg
from orangecontrib.funcboost.core.ecg.analysis import analyze_ecg

PEER = "NeuroKit2, lead II in memory"


def peer(signals):
    import neurokit2

    for signal in signals:
        clean = neurokit2.ecg_clean(signal, sampling_rate=500)
        peaks = neurokit2.ecg_peaks(clean, sampling_rate=500)[1]
        neurokit2.ecg_delineate(clean, peaks, sampling_rate=500)


def rows():
    warnings.simplefilter("ignore")
    paths = sorted((DATA / "chapman").glob("*.hea"))[:100]
    signals, size = [read_ecg(path).signal.astype(float) for path in paths], f"{len(paths)} x 10 s"
    peer(signals[:1])  # its imports are not its work
    theirs = cpu_time(lambda: peer(signals))
    yield "analyze_ecg", size, cpu_time(lambda: list(map(analyze_ecg, paths))), PEER, theirs

    def tables():
        measurement_table(heartbeat_table(import_ecg(paths)))

    with TemporaryDirectory() as os.environ["FUNCBOOST_CACHE"]:
        yield "Files to median beats and measurements", size, cpu_time(tables, 1), PEER, theirs
        yield "The same from the cache", size, cpu_time(tables), None, None
