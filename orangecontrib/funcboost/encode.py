"""`funcboost encode`: the Codogram widget's table for an archive, with no Canvas."""

import math
import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

from .core.ecg.coding import Coded, Coding
from .core.ecg.cohort import Opened, assemble
from .core.ecg.counts import count_cohort
from .core.ecg.export import SEPARATORS, write_counts, write_rows
from .core.ecg.journal import Journal
from .core.files.diagnoses import read_diagnoses
from .core.files.ecg_folder import Folder, scan
from .core.files.recordings.reader import read_ecg
from .core.parameters import check_parameters, parameters

Encoded = tuple[Opened, Coded] | str  # or why the file was skipped
PROCESS_START = 4  # seconds of work, roughly, that repay the start of worker processes


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path, help="the recordings; subfolders are searched too")
    add("--diagnoses", metavar="SHEET", type=Path, help="default: the sheet found in FOLDER")
    add("--out", metavar="TABLE", type=Path, required=True, help="a .tab or .csv file for Orange")
    add("--lead", help="default: II, else the first ECG lead")
    add("--rate", type=float, help="in Hz, for text traces with no time column")
    add("--jobs", type=int, default=-1, help="local cores to use (default: all)")
    add("--dask", metavar="ADDRESS", help="a Dask scheduler whose workers see FOLDER at its path")
    for name, declared in parameters(Coding).items():
        kind = {"choices": list(declared.choices)} if declared.choices else {"type": int}
        add(
            f"--{name}", default=declared.default, help=f"{declared.label}. {declared.hint}", **kind
        )


def main(args: Namespace) -> int:
    coding = Coding(**{name: getattr(args, name) for name in parameters(Coding)})
    check_parameters(coding)
    out = args.out.absolute()
    if out.suffix.lower() not in SEPARATORS:
        raise ValueError("The name after --out must end in .tab or .csv.")
    sheet = args.diagnoses and args.diagnoses.absolute()
    if sheet:
        read_diagnoses(sheet)  # a bad sheet should show now, not after hours
    journal, report = Path(f"{out}.progress"), Path(f"{out}.skipped.csv")
    folder = scan([args.folder.absolute()], [sheet, journal, report])
    _protect_inputs(out, folder, sheet)
    folder.recordings.pop(out, None)

    results = _encode_folder(folder, Journal(journal, folder, args.lead, args.rate), args)
    opened = {path: got if isinstance(got, str) else got[0] for path, got in results.items()}
    cohort = assemble(folder, opened, sheet)
    counted = count_cohort([results[path][1] for path in cohort.files], coding)  # type: ignore[misc]
    ids, reasons = cohort.metas[0].values, counted.remarks[-1].values
    problems = [*cohort.skipped, *cohort.unmatched]
    problems += [(ids[row], reasons[row]) for row in counted.unusable]
    report.unlink(missing_ok=True)
    if problems:
        write_rows(report, [("file or id", "reason"), *problems])
    if not len(counted.counts):
        listed = f" See {report}." if problems else ""
        raise ValueError(f"{args.folder} has no usable recording.{listed}")
    write_counts(out, cohort, counted)
    journal.unlink()

    print(f"Wrote {len(counted.counts):,} rows of {counted.coding.words or 'all'} words to {out}.")
    if not cohort.sheet:
        print("No sheet of diagnoses: the table has no class.")
    for note in cohort.notes:
        print(note)
    if problems:
        print(
            f"Files skipped: {len(cohort.skipped):,}. Unmatched ids: {len(cohort.unmatched):,}. "
            f"Unusable recordings: {len(counted.unusable):,}. See {report}."
        )
    return 0


def _protect_inputs(out: Path, folder: Folder, sheet: Path | None) -> None:
    """Among the inputs, only a table that this command wrote may be replaced."""
    if out.exists() and out in (sheet, *folder.sheets, *folder.recordings):
        with out.open("rb") as stream:
            header = stream.readline(2**20)
        if not (header.startswith((b"A", b"U")) and b"quality note" in header):
            raise ValueError(f"{out.name} is one of the inputs. Give --out another name.")


def encode_file(path: str, lead: str | None, rate: float | None) -> tuple[str, Encoded]:
    """One job, for a thread, a process or another machine."""
    if not os.path.lexists(path):
        raise OSError(f"A worker cannot see {path}. Every worker needs the folder at that path.")
    try:
        recording = read_ecg(path, lead, rate)
        return path, (Opened.of(recording), Coded.of_beats(recording.beats()))
    except ValueError as error:
        return path, str(error)


def _encode_folder(folder: Folder, journal: Journal, args: Namespace) -> dict[Path, Encoded]:
    total, shown = len(folder.recordings), -math.inf
    results: dict[str, Encoded] = dict(journal.finished())
    if results:
        print(f"Resuming: {len(results):,} of {total:,} files are done.", file=sys.stderr)
    waiting = [path for path in map(str, folder.recordings) if path not in results]
    with journal.appending() as note:
        for path, result in _run(waiting, sum(map(journal.size, waiting)), args):
            results[path] = result
            if not isinstance(result, str):  # a file that failed is tried again
                note(path, *result)
            if time.monotonic() > shown + 1 or len(results) == total:
                shown = time.monotonic()
                end = "\r" if sys.stderr.isatty() and len(results) < total else "\n"
                print(f"Encoded {len(results):,} of {total:,} files", end=end, file=sys.stderr)
    return {path: results[str(path)] for path in folder.recordings}


def _run(paths: list[str], size: int, args: Namespace) -> Iterator[tuple[str, Encoded]]:
    """The results in the order in which they come. `size` is that of all the files, in bytes."""
    with ExitStack() as stack:
        backend, jobs = "loky", args.jobs
        if args.dask:
            backend, jobs = "dask", -1
            _connect(args.dask, stack)
        elif len(paths) / 1000 + size / 100e6 < PROCESS_START:
            # Threads help only with long recordings, on which NumPy frees the interpreter.
            backend, jobs = "threading", jobs if size > len(paths) * 2e5 else 1
        stack.enter_context(parallel_config(backend))
        parallel = Parallel(jobs, return_as="generator_unordered")
        try:
            yield from parallel(delayed(encode_file)(path, args.lead, args.rate) for path in paths)
        except BrokenExecutor:
            raise OSError(
                "A worker was stopped, perhaps for lack of memory. Nothing is lost: "
                "run the command again, with fewer --jobs."
            ) from None


def _connect(address: str, stack: ExitStack) -> None:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--dask needs Dask: pip install "Orange3-FuncBoost[dask]"') from None
    stack.enter_context(Client(address, timeout=10))
