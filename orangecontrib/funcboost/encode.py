"""`funcboost encode`: the table that the ECG widgets would make of an archive, with no Canvas."""

import math
import shutil
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from Orange.data import Table

from .adapters.ecg.codogram import count_rows
from .adapters.ecg.confounding import OVERRULE, recorder_differences
from .adapters.ecg.export import FORMATS, save_rows, save_table
from .adapters.ecg.heartbeats import heartbeat_tables
from .adapters.ecg.measurements import MeasurementChoice, measurement_tables
from .adapters.ecg.reading import reading_with
from .adapters.ecg.tables import cohort_table, texts
from .adapters.ecg.word_counter import code_rows
from .core.ecg import columns as names
from .core.ecg.batch import share_out
from .core.ecg.cache import FileCache
from .core.ecg.cluster import cluster_sharing
from .core.ecg.coding import Coding
from .core.ecg.cohort import EcgCohort, read_cohort
from .core.ecg.heartbeats import BeatCutter
from .core.ecg.selection import Selection
from .core.ecg.statements import LEVELS
from .core.files.diagnoses import SheetColumns
from .core.files.record_column import Undecided
from .core.parameters import check_parameters, parameters

FEATURES = ("codogram", "beats", "measurements")
COMMAS = {"separate": True, "keep": False}
PROBLEM_HEADINGS = ("file or id", "reason")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path, help="the recordings; subfolders are searched too")
    add("--diagnoses", metavar="SHEET", type=Path, help="default: the sheet found in FOLDER")
    add("--out", metavar="TABLE", type=Path, required=True, help="a .tab or .csv file for Orange")
    add(
        "--features",
        nargs="+",
        choices=FEATURES,
        default=["codogram"],
        help="word counts (the default) or median beats; measurements alone or beside either",
    )
    add("--lead", help="default: II, else the first ECG lead; for median beats, all shared leads")
    add("--rate", type=float, help="in Hz, for text traces with no time column")
    add("--unit", help="such as uV, for traces that do not tell theirs")
    add("--record-column", metavar="NAME", help="of the sheet, if it cannot be told")
    add("--patient-column", metavar="NAME", help="likewise")
    add("--diagnosis-columns", metavar="NAME", nargs="*", help="likewise")
    add("--commas", choices=list(COMMAS), help="whether they separate diagnoses; likewise")
    add("--level", choices=list(LEVELS), default=Selection.level, help="of PTB-XL's statements")
    add("--any-recorders", action="store_true", help=OVERRULE.lower())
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
    if {"codogram", "beats"} <= set(args.features):
        raise ValueError("One table cannot hold both a codogram and beats. Run the command twice.")
    out = args.out.absolute()
    if out.suffix.lower() not in FORMATS:
        raise ValueError("The name after --out must end in .tab or .csv.")
    if not out.parent.is_dir():
        raise ValueError(f"The folder {out.parent} after --out does not exist.")
    journal, report = Path(f"{out}.progress"), Path(f"{out}.skipped.csv")
    _protect_inputs([out, report], [args.folder, args.diagnoses])
    if journal.is_file():  # as version 0.1 left it
        journal.unlink()
    if journal.exists():
        print("Resuming: only the files that are left or have changed are read.", file=sys.stderr)

    store = FileCache(journal, math.inf)
    ours = [path for path in (out, report) if path.exists() and _is_ours(path)]
    ours += [Path(f"{out}.metadata"), *journal.rglob("*")]
    cohort = _read_cohort(args, _as_found_in(args.folder, ours), store)
    _protect_inputs([out, report], [cohort.sheet.path, *cohort.files])
    problems = [*cohort.skipped, *cohort.unmatched]
    table = None
    if cohort.files:
        locally = partial(share_out, cores=args.jobs if args.jobs > 0 else None)
        workers = cluster_sharing(args.dask) if args.dask else nullcontext(locally)
        with workers as sharing, reading_with(store, sharing):
            table = _features(cohort_table(cohort, Selection(args.level)), coding, args, problems)
    report.unlink(missing_ok=True)
    if problems:
        save_rows([PROBLEM_HEADINGS, *problems], report)
    if table is None:
        listed = f" See {report}." if problems else ""
        raise ValueError(f"{args.folder} has no usable recording.{listed}")
    bracketed = save_table(table, out)
    shutil.rmtree(journal, ignore_errors=True)

    print(f"Wrote {len(table):,} rows of {len(table.domain.attributes):,} features to {out}.")
    if not table.domain.class_vars:
        print("No diagnoses were found: the table has no class.")
    for text in bracketed:
        print(f"Orange would read {text} as a missing value, so it is written as ({text}).")
    for note in cohort.notes:
        print(note)
    if problems:
        unusable = len(problems) - len(cohort.skipped) - len(cohort.unmatched)
        print(
            f"Files skipped: {len(cohort.skipped):,}. Unmatched ids: {len(cohort.unmatched):,}. "
            f"Unusable recordings: {unusable:,}. See {report}."
        )
    return 0


def _as_found_in(folder: Path, files: list[Path]) -> list[Path]:
    """Those of the files that are in a folder, spelled as its own path is, such as `../ecg`."""
    root, real = folder.resolve(), map(Path.resolve, files)
    return [folder.absolute() / f.relative_to(root) for f in real if f.is_relative_to(root)]


def _read_cohort(args: Namespace, ignored: list[Path], store: FileCache) -> EcgCohort:
    chosen = args.record_column, args.patient_column, args.diagnosis_columns
    columns = SheetColumns(*chosen, COMMAS.get(args.commas))
    reading = args.lead, args.rate, _ProgressLine("Headers"), ignored, columns
    options = {"unit": args.unit} if args.unit else None
    try:
        return read_cohort([args.folder], args.diagnoses, *reading, options=options, cache=store)
    except Undecided as question:
        raise ValueError(
            f"{question} The options are --record-column, --patient-column, --diagnosis-columns "
            "and --commas."
        ) from None


def _features(table: Table, coding: Coding, args: Namespace, problems: list) -> Table | None:
    """The widgets' table. Unusable recordings are added to `problems`."""
    try:
        differences = recorder_differences(table, args.any_recorders)
    except ValueError as error:
        raise ValueError(str(error).replace(f"tick '{OVERRULE}'", "add --any-recorders")) from None
    for difference in differences:
        print(f"Warning: the {difference} of the recordings differs between the classes.")
    for step in sorted(set(args.features), key=FEATURES.index):
        progress = _ProgressLine(step.capitalize())
        if step == "codogram":
            derived = count_rows(table, code_rows(table, None, progress), coding).tables
        elif step == "beats":
            derived = heartbeat_tables(table, BeatCutter(), () if args.lead else None, progress)
        else:
            derived = measurement_tables(table, MeasurementChoice(), progress)
        if (lost := derived.unusable) is not None:
            problems += zip(texts(lost, names.RECORD), texts(lost, names.REASON), strict=True)
        if derived.data is None:
            return None
        table = derived.data
    return table


def _protect_inputs(written: list[Path], inputs: Sequence[Path | None]) -> None:
    """Refuse to replace an input by any of its names, or a file of the user's in an input."""
    for path in filter(Path.exists, written):
        enclosing = [path] if _is_ours(path) else [path, *path.resolve().parents]
        for given in filter(Path.exists, filter(None, inputs)):
            if any(map(given.samefile, enclosing)):
                raise ValueError(f"{path.name} is one of the inputs. Give --out another name.")


def _is_ours(path: Path) -> bool:
    """Whether a file starts as this command's table does, or its list of problems."""
    with path.open("rb") as stream:
        headings, types = stream.readline(2**20), stream.readline(2**20)
    is_table = names.REASON.encode() in headings and b"continuous" in types
    return is_table or headings.startswith(",".join(PROBLEM_HEADINGS).encode())


class _ProgressLine:
    """Prints progress, at most once a second."""

    def __init__(self, step: str):
        self.step, self.shown = step, time.monotonic()

    def __call__(self, done: float) -> None:
        if time.monotonic() > self.shown + 1:
            self.shown = time.monotonic()
            end = "\r" if sys.stderr.isatty() else "\n"
            print(f"{self.step}: {done:.0%}".ljust(20), end=end, file=sys.stderr)
