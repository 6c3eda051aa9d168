"""A folder of recordings joined with its sheet of diagnoses: a row a recording."""

import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .. import roles
from ..copies import join_copies
from ..files.diagnoses import DiagnosisSheet, Record, SheetColumns, read_diagnoses
from ..files.diagnosis_columns import SCP_CODES
from ..files.ecg_folder import Folder, record_ids, scan
from ..files.errors import FileError
from ..files.record_column import Undecided
from ..files.recordings.likeness import copy_groups
from ..files.recordings.reader import TABLE_SUFFIXES
from ..files.tables.cells import MISSING, natural_key, typed
from ..files.tables.dialect import Dialect
from ..inputs import Progress, no_progress, part_of
from . import columns as names
from .cache import FileCache
from .columns import Column
from .headers import HeaderReader, RecordingHeader
from .people import NOT_IN_SHEET, age_and_sex, find_patients
from .statements import SCP_STATEMENTS, Statements, named_codes

MOST_CATEGORIES = 20
MAX_SHEET_BYTES = 2**27  # of a table that is tried as the sheet although its name does not say so


@dataclass
class EcgCohort:
    """What `read_cohort` found.

    Attributes
    ----------
    files : list of Path
        The recordings that could be read.
    records : list of Record
        The patient and the diagnoses of each of those.
    metas : list of Column
        What else is known of each, such as its age, its leads and its duration.
    sheet : DiagnosisSheet
        The sheet of diagnoses. Its `path` is None if there is none.
    statements : Statements or None
        PTB-XL's table of its statements, if the cohort has one.
    patients_from : str
        A column of the sheet, "(ids in the files)", "(subfolders)", "(starts of file names)",
        or "" for nowhere.
    copies : int
        How many recordings repeat another.
    channels : list of str
        The channels of all the files, the commonest first.
    tables : list of Path
        The text files and workbooks among the recordings, the unread ones first.
    skipped, unmatched : list of (str, str)
        Each file that was not read, and each id that lacks a file or a diagnosis, with the reason.
    lost : list of (str, str, Record)
        Each recording that is missing from `files`: its name, the reason, and whose it is.
    notes : list of str
        What was guessed, and should be checked.
    """

    files: list[Path] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    metas: list[Column] = field(default_factory=list)
    sheet: DiagnosisSheet = field(default_factory=DiagnosisSheet)
    statements: Statements | None = None
    patients_from: str = ""
    copies: int = 0
    channels: list[str] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    unmatched: list[tuple[str, str]] = field(default_factory=list)
    lost: list[tuple[str, str, Record]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_cohort(
    paths: Sequence[str | os.PathLike],
    sheet: str | os.PathLike | None = None,
    lead: str | None = None,
    rate: float | None = None,
    progress: Progress = no_progress,
    ignored: Collection[Path] = (),
    columns: SheetColumns | None = None,
    dialect: Dialect | None = None,
    options: Mapping[str, Any] | None = None,
    cache: FileCache | None = None,
) -> EcgCohort:
    """Read the headers of recordings, and join them with a sheet of diagnoses.

    Parameters
    ----------
    paths : sequence of str or path
        Files, and folders that are searched with their subfolders.
    sheet : str or path, optional
        The sheet of diagnoses. By default it is looked for among the files.
    lead, rate, progress
        As in `read_ecg`.
    ignored : collection of path
        Files that are neither recordings nor the sheet.
    columns : SheetColumns, optional
        The sheet's columns for the record, the patient and the diagnoses. By default they are
        found, and a sheet with several plausible readings is refused.
    dialect : Dialect, optional
        The sheet's separator, decimal mark, encoding or worksheet. By default they are found.
    options : mapping, optional
        More arguments of `read_ecg`, for every file.
    cache : FileCache, optional
        Keeps the headers of files that have not changed.

    Returns
    -------
    EcgCohort
    """
    chosen, options = columns or SheetColumns(), dict(options or {})
    roots = [Path(path).absolute() for path in paths]
    sheets = [Path(sheet).absolute()] if sheet else []
    folder = scan(roots, [*sheets, *ignored], part_of(progress, 0, 0))
    reader = HeaderReader(folder, {"lead": lead, "rate": rate, **options}, progress, cache, roots)
    # Tables come first, as one that is no recording may be the sheet.
    tables = [path for path in folder.recordings if path.suffix.lower() in TABLE_SUFFIXES]
    unread = [path for path, got in reader.read(tables).items() if isinstance(got, str)]
    in_sheet = chosen._replace(patient="") if chosen.patient in NOT_IN_SHEET else chosen
    cohort = EcgCohort(skipped=folder.skipped)

    def read_sheet(path: Path) -> DiagnosisSheet:
        files = [name for other, name in folder.recordings.items() if other != path]
        return read_diagnoses(path, dialect, in_sheet, files)

    diagnoses = read_sheet(sheets[0]) if sheets else _find_sheet(folder, unread, read_sheet)
    cohort.sheet, cohort.notes = diagnoses, diagnoses.notes
    cohort.tables = [path for path in dict.fromkeys(unread + tables) if path != diagnoses.path]

    wanted = {
        path: name
        for path, name in folder.recordings.items()
        if path != diagnoses.path and name not in diagnoses.twins
    }
    headers = {}
    for path, got in reader.read(list(wanted)).items():
        if isinstance(got, RecordingHeader):
            headers[wanted[path]] = got
            cohort.files.append(path)
            continue
        cohort.skipped.append((wanted[path], got))
        key = diagnoses.matches.get(wanted[path])
        if key or path not in unread or not diagnoses.path:  # a stray table is nobody's recording
            cohort.lost.append((path.name, got, _record(diagnoses, key)))
    reader.remember()
    _join(cohort, headers, chosen.patient)
    if options:
        cohort.metas.append(Column.text(names.READING, [json.dumps(options)] * len(headers)))
    return cohort


def _find_sheet(
    folder: Folder, unread: list[Path], read: Callable[[Path], DiagnosisSheet]
) -> DiagnosisSheet:
    """The table, among those that are no recordings, that gives the most of them a diagnosis."""
    small = [path for path in unread if path.is_file() and path.stat().st_size < MAX_SHEET_BYTES]
    found, questions = [], []
    for path in folder.sheets or sorted(small, key=lambda path: len(path.parts))[:20]:
        try:
            sheet = read(path)
        except Undecided as question:
            questions.append(question)
        except FileError as error:
            if path in folder.sheets:
                folder.skipped.append((path.name, str(error)))
        else:
            if sheet.matches or path in folder.sheets:
                found.append(sheet)
    found.sort(key=lambda each: (bool(each.taken.diagnoses), len(each.matches)), reverse=True)
    if questions and not (found and found[0].taken.diagnoses):
        raise questions[0]
    if not found:
        return DiagnosisSheet()
    best, *others = found
    rivals = [each for each in others if _adds_to(best, each)]
    rivals += [each.sheet for each in questions if each.sheet.path in folder.sheets]
    if rivals:
        raise FileError(
            f"{best.name} and {rivals[0].name} say different things of the recordings. Choose the "
            "Sheet, or join the two in one."
        )
    return best


def _adds_to(best: DiagnosisSheet, other: DiagnosisSheet) -> bool:
    """Whether `other` gives a recording a diagnosis that `best` does not, or alone has patients."""
    patients = [record.patient for record in other.records.values() if record.patient]
    if len(set(patients)) < len(patients) and other.matches and not best.taken.patient:
        return True
    for file, key in other.matches.items():
        record, taken = other.records[key], best.records.get(best.matches.get(file, ""), Record())
        if record.diagnoses and {*record.diagnoses} != {*taken.diagnoses}:
            return True
    return False


def _record(sheet: DiagnosisSheet, key: str | None, in_header: Sequence[str] = ()) -> Record:
    record = sheet.records.get(key or "", Record())
    listed = [name for name in in_header if name not in MISSING]
    return record._replace(
        diagnoses=named_codes(record.diagnoses if sheet.taken.diagnoses else listed)
    )


def _join(cohort: EcgCohort, headers: dict[str, RecordingHeader], patient: str | None) -> None:
    """Fill in the rows. `headers` are by the file's path within its folder."""
    sheet, opened = cohort.sheet, list(headers.values())
    ids, keys = record_ids(list(headers)), [sheet.matches.get(file) for file in headers]
    cohort.records = [
        _record(sheet, key, header.diagnoses) for key, header in zip(keys, opened, strict=True)
    ]
    channels = Counter(name for header in opened for name in header.leads)
    cohort.channels = [name for name, _ in channels.most_common()]
    if sheet.path:
        _note_unmatched(cohort, ids, keys)
        if SCP_CODES in (sheet.taken.diagnoses or ()):
            with suppress(FileError):
                cohort.statements = Statements(sheet.path.with_name(SCP_STATEMENTS))
        if not any(record.diagnoses for record in cohort.records):
            cohort.notes.append(
                f"{sheet.name} gives no recording a diagnosis. Check its Record and Diagnosis "
                "columns."
            )

    patients, cohort.patients_from = find_patients(patient, sheet, cohort.records, headers, ids)
    prints = copy_groups([header.fingerprint for header in opened])
    cohort.copies = len(prints) - len(set(prints))
    other = sheet.other.reindex(keys).fillna("")
    person = age_and_sex(other, opened, SCP_CODES in sheet.columns, cohort.notes)
    cohort.metas = [
        Column.text(names.RECORD, ids),
        Column.text(names.PATIENT, join_copies(patients, prints)),
        *person,
        Column.categorical(names.LEAD, [header.lead for header in opened]),
        Column.text(names.LEADS, [", ".join(header.ecg_leads) for header in opened]),
        Column.numbers(names.RATE, [header.rate for header in opened]),
        Column.numbers(names.DURATION, [header.duration for header in opened]),
        Column.text(names.FILE, [str(path) for path in cohort.files]),
    ]
    other = other.drop(columns=[column.name for column in person], errors="ignore")
    cohort.metas += [_sheet_column(other[name], sheet.decimal) for name in other]


def _note_unmatched(cohort: EcgCohort, ids: list[str], keys: list[str | None]) -> None:
    sheet = cohort.sheet
    for own, key, record in zip(ids, keys, cohort.records, strict=True):
        if key is None:
            cohort.unmatched.append((own, "The sheet has no row for this recording."))
        elif sheet.taken.diagnoses and not record.diagnoses:
            cohort.unmatched.append((own, "The sheet gives no diagnosis for this recording."))
    matched = set(sheet.matches.values())
    for key in sheet.records:
        if key not in matched:
            cohort.unmatched.append((key, "It is in the sheet, but no single file has this name."))
            cohort.lost.append(("", "No file was found for it.", _record(sheet, key)))


def _sheet_column(column: pd.Series, decimal: str) -> Column:
    name, cells = names.free_name(str(column.name)), column.to_numpy(object)
    distinct = set(cells) - {""}
    categories = sorted(distinct, key=natural_key) if len(distinct) <= MOST_CATEGORIES else []
    if categories and roles.is_named(str(column.name), roles.SPLIT):
        return Column.categorical(name, cells, categories)
    if (numbers := typed(cells, decimal)).dtype.kind == "f":
        return Column.numbers(name, numbers)
    few = 0 < len(categories) <= len(cells) / 2
    return Column.categorical(name, cells, categories) if few else Column.text(name, cells)
