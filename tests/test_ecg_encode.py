import shutil
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.funcboost import encode
from orangecontrib.funcboost.adapters.ecg.codogram import adopt_counts, codogram_table
from orangecontrib.funcboost.adapters.ecg.tables import import_ecg
from orangecontrib.funcboost.cli import main
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SIMULATED["cohort"], tmp_path / "ecg")


def run(folder, *options, out="table.tab"):
    return main(["encode", str(folder), "--out", str(folder.parent / out), *options])


def assert_is_the_widgets_table(folder, out="table.tab"):
    written, expected = Table(str(folder.parent / out)), codogram_table(import_ecg([folder]))
    assert adopt_counts(written).data.domain == expected.domain
    assert written.metas.tolist() == expected.metas.tolist()
    np.testing.assert_equal(written.X, expected.X)
    np.testing.assert_equal(written.Y, expected.Y)


@pytest.mark.parametrize("out", ["table.tab", "table.csv"])
def test_writes_the_widgets_table_and_lists_what_it_skipped(folder, out):
    rows = [
        f"simulated-{n:02},00{n // 2},{['AF; high BP', 'healthy'][n % 2]}" for n in range(1, 30)
    ]
    (folder / "diagnoses.csv").write_text("\n".join(["record,patient,diagnosis", *rows]))
    (folder / "=bad.edf").write_text("no ECG")
    assert run(folder, out=out) == 0
    assert_is_the_widgets_table(folder, out)
    assert "\n'=bad.edf," in (folder.parent / f"{out}.skipped.csv").read_text()


def test_resumes_and_does_again_only_what_changed(folder, monkeypatch):
    done, real = [], encode.encode_file

    def interrupted(path, *args):
        done.append(path)
        if len(done) == 11:
            raise KeyboardInterrupt
        return real(path, *args)

    monkeypatch.setattr(encode, "encode_file", interrupted)
    assert run(folder, "--jobs", "1") == 130 and not (folder.parent / "table.tab").exists()
    with (folder.parent / "table.tab.progress").open("a") as journal:
        journal.write('\n["a line that was cut')
    (folder / "simulated-01.edf").write_bytes((folder / "simulated-02.edf").read_bytes())
    assert run(folder, "--jobs", "1") == 0
    assert len(done) == 11 + 21
    assert_is_the_widgets_table(folder)


def test_worker_processes_give_the_same_table(folder, monkeypatch):
    monkeypatch.setattr(encode, "PROCESS_START", 0)
    assert run(folder, "--jobs", "2") == 0
    assert_is_the_widgets_table(folder)


@pytest.mark.parametrize("out", ["ecg/diagnoses.csv", "table.xlsx", "absent/table.tab"])
def test_a_bad_destination_is_refused(folder, out, capsys):
    sheet = (folder / "diagnoses.csv").read_text()
    assert run(folder, out=out) == 1 and "Error" in capsys.readouterr().err
    assert (folder / "diagnoses.csv").read_text() == sheet


def test_a_cluster_outlives_the_loss_of_a_worker(folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    for copy in range(9):
        shutil.copytree(
            SIMULATED["cohort"], folder / str(copy), ignore=lambda *_: ["diagnoses.csv"]
        )
    with ExitStack() as stack:
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=0, **options))
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        workers = [stack.enter_context(subprocess.Popen(command)) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.kill)
        cluster.wait_for_workers(2, timeout=60)
        real = encode._run

        def losing_a_worker(*args):
            for done, result in enumerate(real(*args)):
                if done == 20:
                    workers[0].kill()
                yield result

        monkeypatch.setattr(encode, "_run", losing_a_worker)
        assert run(folder, "--dask", cluster.scheduler_address) == 0
        assert workers[0].wait(5) is not None and workers[1].poll() is None
    assert_is_the_widgets_table(folder)
