"""A folder of recordings joined with its sheet of diagnoses: a row a recording."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..files.diagnoses import Diagnoses, Record, read_diagnoses
from ..files.ecg_folder import Folder, match_ids, record_ids
from ..files.errors import FileError
from ..files.recordings.reader import TABLE_SUFFIXES, Recording
from ..roles import healthy_class
from . import columns as names
from .columns import Column

_NO_DIAGNOSES = Diagnoses({}, pd.DataFrame(), [])


class Opened(NamedTuple):
    """What is kept of a recording that could be read."""

    lead: str
    rate: float
    duration: float
    leads: Sequence[str]

    @classmethod
    def of(cls, recording: Recording) -> "Opened":
        return cls(recording.lead, recording.rate, recording.duration, recording.ecg_leads)


@dataclass
class Cohort:
    files: list[Path]
    leads: list[str]  # of all the files, the commonest first
    sheet: Path | None
    targets: list[Column] = field(default_factory=list)
    metas: list[Column] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # a file, and why
    unmatched: list[tuple[str, str]] = field(default_factory=list)  # an id, and why
    notes: list[str] = field(default_factory=list)


def assemble(folder: Folder, results: dict[Path, Opened | str], sheet: Path | None) -> Cohort:
    """`results` has, for each of the folder's recordings, what was read or why nothing was."""
    opened = {path: got for path in folder.recordings if isinstance(got := results[path], Opened)}
    failed = {path: got for path in folder.recordings if isinstance(got := results[path], str)}
    skipped = list(folder.skipped)
    if sheet:
        diagnoses = read_diagnoses(sheet)
    else:
        sheet, diagnoses = _find_sheet(folder, list(failed), skipped)
        failed.pop(sheet, None)  # type: ignore[arg-type]
    skipped += [(folder.recordings[path], reason) for path, reason in failed.items()]
    # Unreadable files take part, so that their ids are not given to other files.
    paths = [*opened, *failed]
    files = [folder.recordings[path] for path in paths]
    matches = match_ids(files, diagnoses.records)
    ids = record_ids(files)[: len(opened)]
    leads = Counter(lead for each in opened.values() for lead in each.leads)
    cohort = Cohort(list(opened), [lead for lead, _ in leads.most_common()], sheet)
    cohort.skipped, cohort.notes = skipped, diagnoses.notes

    rows = [diagnoses.records.get(match or "", Record(None, ())) for match in matches[: len(ids)]]
    if sheet:
        cohort.unmatched = _unmatched(ids, matches, diagnoses)
    cohort.targets = _targets([row.diagnoses for row in rows])
    patients = [
        row.patient or match or own for row, match, own in zip(rows, matches, ids, strict=False)
    ]
    cohort.metas = [
        Column.text(names.RECORD, ids),
        Column.text(names.PATIENT, patients),
        Column.categorical(names.LEAD, [each.lead for each in opened.values()]),
        Column.text(names.LEADS, [", ".join(each.leads) for each in opened.values()]),
        Column.numbers(names.RATE, [each.rate for each in opened.values()]),
        Column.numbers(names.DURATION, [each.duration for each in opened.values()]),
        Column.text(names.FILE, [str(path) for path in opened]),
    ]
    for name, values in diagnoses.other.reindex(matches[: len(ids)]).items():
        taken = [column.name for column in cohort.targets]
        cohort.metas.append(_other(_free_name(str(name), taken), values))
    return cohort


def _find_sheet(folder: Folder, failed: list[Path], skipped: list) -> tuple[Path | None, Diagnoses]:
    """The table, among those that are no recordings, that names the most recordings."""
    files = list(folder.recordings.values())
    unnamed = [path for path in failed if path.suffix.lower() in TABLE_SUFFIXES]
    small = [path for path in unnamed if path.is_file() and path.stat().st_size < 2**26]
    found = []
    for path in folder.sheets or sorted(small, key=lambda path: len(path.parts))[:20]:
        try:
            diagnoses = read_diagnoses(path)
        except FileError as error:
            skipped += [(path.name, str(error))] * (path in folder.sheets)
            continue
        named = sum(map(bool, match_ids(files, diagnoses.records)))
        if named or path in folder.sheets:
            found.append((named, path, diagnoses))
    if not found:
        return None, _NO_DIAGNOSES
    _, sheet, diagnoses = max(found, key=lambda each: each[0])
    if others := [path.name for _, path, _ in found if path != sheet]:
        diagnoses.notes.append(
            f"The diagnoses are from {sheet.name}. To use {others[0]} instead, choose it."
        )
    return sheet, diagnoses


def _unmatched(
    ids: list[str], matches: list[str | None], sheet: Diagnoses
) -> list[tuple[str, str]]:
    lines = []
    for own, match in zip(ids, matches, strict=False):
        if match is None:
            lines.append((own, "The sheet has no row for this recording."))
        elif not sheet.records[match].diagnoses:
            lines.append((own, "The sheet gives no diagnosis for this recording."))
    read, unread = set(matches[: len(ids)]), set(matches[len(ids) :])
    for each in sheet.records:
        if each not in read:
            cause = "its file was skipped" if each in unread else "no single file has this name"
            lines.append((each, f"It is in the sheet, but {cause}."))
    return lines


def _targets(diagnoses: list[tuple[str, ...]]) -> list[Column]:
    """One class, or where some recording has several diagnoses, a yes/no column a disease."""
    known = sorted({name for each in diagnoses for name in each})
    if not known:
        return []
    if all(len(each) < 2 for each in diagnoses):
        return [Column.categorical(names.DIAGNOSIS, ["".join(each) for each in diagnoses])]
    return [
        Column(
            _free_name(disease, []),
            np.array([disease in each if each else np.nan for each in diagnoses], dtype=float),
            ("no", "yes"),
        )
        for disease in known
        if healthy_class([disease]) is None
    ]


def _free_name(name: str, taken: list[str]) -> str:
    return f"{name} (sheet)" if name in names.RESERVED or name in taken else name


def _other(name: str, values: pd.Series) -> Column:
    if values.dtype.kind == "f":
        return Column.numbers(name, values)
    cells = values.fillna("").tolist()
    few = 0 < len(set(cells) - {""}) <= min(20, len(cells) / 2)
    return Column.categorical(name, cells) if few else Column.text(name, cells)
