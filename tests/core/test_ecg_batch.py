"""Work on many recordings, and its cache."""

import os
import shutil
from functools import partial

import numpy as np
import pytest

from orangecontrib.funcboost.core.ecg import batch
from orangecontrib.funcboost.core.ecg.batch import Source, corrected_beats, process_sources
from orangecontrib.funcboost.core.ecg.cache import SHELVES, FileCache, stamp
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED

RECORDS = SIMULATED["cohort"].with_name("simulated-twelve-leads")


@pytest.fixture
def source(tmp_path):
    for file in RECORDS.glob("simulated-001.*"):
        shutil.copy(file, tmp_path)
    return Source(str(tmp_path / "simulated-001.hea"))


@pytest.fixture
def opened(monkeypatch):
    paths, original = [], batch.open_ecg
    monkeypatch.setattr(batch, "open_ecg", lambda *args: paths.append(args[0]) or original(*args))
    return paths


def beats_of(source, store):
    return dict(process_sources(corrected_beats, [source], 10, store))[source]


def test_a_result_is_kept_until_its_data_file_or_its_reading_changes(source, tmp_path, opened):
    store = FileCache(tmp_path / "cache")
    first = beats_of(source, store)
    np.testing.assert_array_equal(beats_of(source, FileCache(store.folder)).times, first.times)
    assert len(opened) == 1
    corrected = source._replace(corrections=f"delete {first.times[3]}")
    assert len(beats_of(corrected, store)) == len(first) - 1
    shutil.copy(RECORDS / "simulated-002.dat", tmp_path / "simulated-001.dat")
    other = beats_of(Source(str(RECORDS / "simulated-002.hea")), None)
    np.testing.assert_array_equal(beats_of(source, store).times, other.times)


def test_a_missing_file_is_tried_again(source, tmp_path):
    store, data = FileCache(tmp_path / "cache"), tmp_path / "simulated-001.dat"
    hidden = data.rename(tmp_path / "hidden")
    assert "simulated-001.dat" in beats_of(source, store)
    hidden.rename(data)
    assert len(beats_of(source, store)) > 5


def test_a_damaged_or_unwritable_cache_changes_no_result(source, tmp_path):
    store = FileCache(tmp_path / "cache")
    expected = len(beats_of(source, store))
    for entry in store.folder.glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:40])
    assert len(beats_of(source, store)) == expected
    assert len(beats_of(source, FileCache(tmp_path / "simulated-001.dat"))) == expected


def test_the_cache_stays_within_its_bound_and_keeps_what_was_used_last(tmp_path):
    store = FileCache(tmp_path, SHELVES * 5000)
    for number in range(300):
        store.put(str(number), stamp([]), bytes(1000))
    for entry in tmp_path.glob("*/*"):
        os.utime(entry, (0, 0))
    assert store.get("0")
    store.tidy()
    assert SHELVES * 3000 < sum(e.stat().st_size for e in tmp_path.glob("*/*")) <= SHELVES * 5000
    assert store.get("0")


def test_other_processes_give_the_same_results_and_the_work_can_be_cancelled():
    sources = [Source(str(path)) for path in sorted(RECORDS.glob("*.hea"))[:12]]
    alone = dict(process_sources(corrected_beats, sources, 10))
    batch._pool(1).submit(batch.process_batch, corrected_beats, []).result()  # it is up
    run = partial(process_sources, corrected_beats, sources, 3600, None)
    two_cores = partial(batch.share_out, cores=2)
    shared = dict(run(sharing=two_cores))
    assert all((shared[each].times == alone[each].times).all() for each in sources)

    def cancel(done):
        if done > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(run(cancel, two_cores))
