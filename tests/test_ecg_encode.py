import csv
import shutil
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.funcboost.adapters.ecg.codogram import adopt_counts, codogram_table
from orangecontrib.funcboost.adapters.ecg.heartbeats import heartbeat_table
from orangecontrib.funcboost.adapters.ecg.measurements import measurement_table
from orangecontrib.funcboost.adapters.ecg.tables import import_ecg, texts
from orangecontrib.funcboost.adapters.tables import Layout
from orangecontrib.funcboost.cli import main
from orangecontrib.funcboost.core.ecg import batch, cache, cluster
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SIMULATED["cohort"], tmp_path / "ecg")


def run(folder, *options, out="table.tab"):
    return main(["encode", str(folder), "--out", str(folder.parent / out), *options])


def diagnose(folder, *diagnoses):
    rows = [
        [f"simulated-{n:02}", f"00{n // 2}", diagnoses[n % len(diagnoses)]] for n in range(1, 31)
    ]
    with (folder / "diagnoses.csv").open("w", newline="") as sheet:
        csv.writer(sheet).writerows([["record", "patient", "diagnosis"], *rows])


def assert_is_the_widgets_table(folder, out="table.tab"):
    written, expected = Table(str(folder.parent / out)), codogram_table(import_ecg([folder]))
    assert adopt_counts(written).tables.data.domain == expected.domain
    for var in expected.domain.metas:
        assert texts(written, var.name) == texts(expected, var.name) or var.is_continuous
    np.testing.assert_equal(written.X, expected.X)
    np.testing.assert_equal(written.Y, expected.Y)


@pytest.mark.parametrize("out", ["table.tab", "table.csv"])
def test_writes_the_widgets_table_and_lists_what_it_skipped(folder, out):
    diagnose(folder, "CAD; high BP", "healthy", "BBB; AAA")
    (folder / "=bad.edf").write_text("no ECG")
    assert run(folder, out=out) == 0
    assert_is_the_widgets_table(folder, out)
    assert "\n'=bad.edf," in (folder.parent / f"{out}.skipped.csv").read_text()


@pytest.mark.parametrize("out", ["table.tab", "table.csv"])
def test_classes_keep_their_rows_whatever_their_names(folder, out, capsys):
    classes = ["+", "++", "~", "=cmd()", "'s wave'"]
    diagnose(folder, *classes)
    assert run(folder, out=out) == 0 and "as (~)" in capsys.readouterr().out
    expected = [classes[n % 5].replace("~", "(~)") for n in range(1, 31)]
    assert texts(Table(str(folder.parent / out)), "diagnosis") == expected
    cells = csv.reader((folder.parent / out).read_text().splitlines())
    assert out == "table.tab" or not any(c.startswith(tuple("=+@")) for row in cells for c in row)


def test_a_question_about_the_sheet_names_its_option(folder, capsys):
    diagnose(folder, "AF, gout", "healthy")
    assert run(folder) == 1 and "--commas" in capsys.readouterr().err
    assert run(folder, "--commas", "keep") == 0
    assert Table(str(folder.parent / "table.tab")).domain.class_var.values[0] == "AF, gout"


def test_its_own_table_is_no_input_however_the_folder_is_spelled(folder, monkeypatch):
    monkeypatch.chdir(folder)
    diagnose(folder, "~", "healthy")
    for _ in range(2):
        assert main(["encode", "../ecg", "--out", "labels.csv"]) == 0
    assert not (folder / "labels.csv.skipped.csv").exists()


def test_writes_median_beats_with_measurements(folder):
    assert run(folder, "--features", "measurements", "beats", out="table.csv") == 0
    written = Table(str(folder.parent / "table.csv"))
    expected = measurement_table(heartbeat_table(import_ecg([folder])))
    np.testing.assert_allclose(written.X, expected.X, rtol=1e-5)
    np.testing.assert_allclose(Layout.of(written.domain).grid, Layout.of(expected.domain).grid)


def test_a_table_of_version_0_1_still_opens(folder):
    assert run(folder, "--rows", "equal", "--words", "40") == 0
    written = Table(str(folder.parent / "table.tab"))
    for var in written.domain.attributes:
        var.attributes.clear()
    (data, _), coding = adopt_counts(written)
    assert (coding.rows, coding.words, coding.alphabet) == ("equal", 40, "uspenskiy")
    np.testing.assert_equal(import_ecg([folder]).transform(data.domain).X, written.X)


def test_resumes_and_does_again_only_what_changed(folder, monkeypatch):
    done, real = [], batch.process_source

    def interrupted(work, source, *args):
        if work is batch.corrected_beats:
            done.append(source)
        if len(done) == 11 and work is batch.corrected_beats:
            raise KeyboardInterrupt
        return real(work, source, *args)

    with monkeypatch.context() as patch:
        patch.setattr(batch, "process_source", interrupted)
        assert run(folder, out="ecg/table.tab") == 130 and not (folder / "table.tab").exists()
        (folder / "simulated-01.edf").write_bytes((folder / "simulated-02.edf").read_bytes())
        assert run(folder, out="ecg/table.tab") == 0
    assert len(done) == 11 + 21 and not list(folder.glob("table.tab.*"))
    assert run(folder, out="ecg/table.tab") == 0  # its own table may be replaced
    (folder / "table.tab").rename(folder.parent / "table.tab")
    assert_is_the_widgets_table(folder)


@pytest.mark.parametrize("out", ["ecg/diagnoses.csv", "ecg/rr.csv", "table.xlsx", "absent/a.tab"])
def test_a_bad_destination_is_refused(folder, out, capsys, monkeypatch):
    (folder / "rr.csv").write_text("RR\n" + "0.8\n" * 99)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.chdir(folder)
    assert main(["encode", "../ecg", "--out", str(folder.parent / out)]) == 1
    assert "Error" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="links need special rights")
def test_a_sheet_is_known_by_any_of_its_names(folder):
    sheet = (folder / "diagnoses.csv").rename(folder.parent / "sheet.csv")
    text = sheet.read_text()
    assert run(folder, "--diagnoses", f"{folder}/../sheet.csv", out="sheet.csv") == 1
    (folder / "diagnoses.csv").symlink_to(sheet)
    assert run(folder, out="sheet.csv") == 1 and sheet.read_text() == text


@pytest.fixture
def local_cluster(monkeypatch):
    """A scheduler on this machine, and a function that starts a one-thread worker for it."""
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "BATCH", 1)
    monkeypatch.setattr(cluster, "MOST_RUNNING", 2)
    with ExitStack() as stack:
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
        scheduler = stack.enter_context(distributed.LocalCluster(n_workers=0, **options))
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]

        def start_worker():
            known = len(scheduler.scheduler.workers)
            worker = stack.enter_context(subprocess.Popen(command))
            stack.callback(worker.kill)
            scheduler.wait_for_workers(known + 1, timeout=120)
            return worker

        yield scheduler, start_worker


def after_some_files(monkeypatch, action):
    real, puts = cache.FileCache.put, []

    def put(*args):
        real(*args)
        puts.append(args)
        if len(puts) == 5:
            action()

    monkeypatch.setattr(cache.FileCache, "put", put)


def test_a_cluster_outlives_a_worker_and_one_thread_does_the_rest(
    folder, local_cluster, monkeypatch
):
    scheduler, start_worker = local_cluster
    lost, left = start_worker(), start_worker()
    with monkeypatch.context() as patch:
        after_some_files(patch, lost.kill)
        patch.setattr(batch, "process_source", None)  # nothing may run here
        assert run(folder, "--dask", scheduler.scheduler_address) == 0
    assert lost.wait(5) is not None and left.poll() is None
    assert_is_the_widgets_table(folder)


@pytest.mark.parametrize("lost, message", [("worker", "no workers"), ("scheduler", "was lost")])
def test_the_loss_of_a_cluster_is_named(folder, local_cluster, monkeypatch, capsys, lost, message):
    scheduler, start_worker = local_cluster
    worker = start_worker()

    def lose():
        monkeypatch.setattr(cluster, "PATIENCE", 2)
        worker.kill() if lost == "worker" else scheduler.close()

    after_some_files(monkeypatch, lose)
    assert run(folder, "--dask", scheduler.scheduler_address) == 1
    error = capsys.readouterr().err
    assert message in error.splitlines()[-1] and (folder.parent / "table.tab.progress").exists()
