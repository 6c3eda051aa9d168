"""A folder of ECGs to trigrams, beside a loop of wfdb and NeuroKit2.

Rows marked "both cores" are wall-clock times. Those of commands include their start.
"""

import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import DATA, cpu_time

PEER = "wfdb and NeuroKit2"


def peer_loop(folder):
    """What a user would write: read, clean, find the peaks, and count the triples of signs."""
    import neurokit2
    import wfdb

    for header in sorted(Path(folder).rglob("*.hea")):
        record = wfdb.read_record(header, layout="uniform", channels=[0])
        rate = record.metadata.fs
        signal = neurokit2.ecg_clean(record.signals.values[:, 0], sampling_rate=rate)
        peaks = neurokit2.ecg_peaks(signal, sampling_rate=rate)[1]["ECG_R_Peaks"].astype(int)
        heights, intervals = signal[peaks[:-1]], np.diff(peaks)
        rises = np.diff([heights, intervals, heights / intervals]) >= 0
        letters = ([4, 2, 1] @ rises).tolist()
        Counter(zip(letters, letters[1:], letters[2:], strict=False))


def core_loop(folder):
    from orangecontrib.funcboost.core import codogram, read_ecg, trigram_counts

    for header in sorted(folder.glob("*.hea")):
        trigram_counts(codogram(read_ecg(header).beats()))


def widget_rows(folder, size, peer):
    from orangecontrib.funcboost.adapters import import_ecg
    from orangecontrib.funcboost.widgets.owcodogram import OWCodogram
    from orangecontrib.funcboost.widgets.owimportecg import OWImportECG
    from orangecontrib.funcboost.workflows import application

    app, table = application(), import_ecg([folder])
    importer, coder = OWImportECG(), OWCodogram()

    def timed(widget, action, *args):
        start = time.perf_counter()
        action(*args)
        while widget.task:
            widget.task.future.result()
            app.processEvents()
        return time.perf_counter() - start

    def both():
        return timed(importer, importer.open_paths, [folder]) + timed(coder, coder.set_data, table)

    first, again = [], []
    for _ in range(3):
        with TemporaryDirectory() as os.environ["FUNCBOOST_CACHE"]:  # empty, as on first use
            first.append(both())
            again.append(both())
    os.environ["FUNCBOOST_CACHE"] = ""
    yield "ECG to trigrams, Import ECG and Codogram, both cores", size, min(first), PEER, peer
    yield "The same when the workflow is opened again", size, min(again), PEER, peer
    yield "Codogram, after a change of setting", size, timed(coder, coder.update_output), None, None


def wall_time(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def command_row(folder, copies, kind):
    with TemporaryDirectory() as scratch:
        archive = Path(scratch, "archive")
        for copy in range(copies):
            (archive / str(copy)).mkdir(parents=True)
            for file in folder.iterdir():
                if file.suffix != ".csv":
                    (archive / str(copy) / file.name).symlink_to(file.resolve())
        command = ["-m", "orangecontrib.funcboost.cli", "encode", archive]
        ours = wall_time(*command, "--out", Path(scratch, "table.tab"))
        size = f"{len(list(archive.rglob('*.hea'))):,} x {kind}"
        return "funcboost encode, both cores", size, ours, PEER, wall_time(__file__, archive)


def rows():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["FUNCBOOST_CACHE"] = ""
    for name, kind, copies in [("af2017", "1 min", 4), ("mitdb", "30 min", 10)]:
        folder = DATA / name
        size = f"{len(list(folder.glob('*.hea'))):,} x {kind}"
        peer_loop(DATA / "none")  # its imports are not its work
        peer = cpu_time(lambda folder=folder: peer_loop(folder))
        ours = cpu_time(lambda folder=folder: core_loop(folder))
        yield "ECG to trigrams, core", size, ours, PEER, peer
        yield from widget_rows(folder, size, peer)
        yield command_row(folder, 1, kind)
        yield command_row(folder, copies, kind)


if __name__ == "__main__":
    peer_loop(sys.argv[1])
