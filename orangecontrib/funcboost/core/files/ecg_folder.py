"""Which files of a folder are recordings."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..inputs import Progress, no_progress
from .errors import FileError
from .folders import bare_name, walk
from .recordings.reader import ALL_SUFFIXES, SUFFIXES, TABLE_SUFFIXES
from .recordings.vendors import is_dicom
from .recordings.wfdb_records import DATA_SUFFIXES, wfdb_parts

_DATASETS = Path(__file__).parents[2] / "datasets"
SIMULATED = {
    "cohort": _DATASETS / "simulated-ecg",
    "new": _DATASETS / "simulated-ecg-new",
    "twelve leads": _DATASETS / "simulated-twelve-leads",
    "new twelve leads": _DATASETS / "simulated-twelve-leads-new",
}
_SHEET_NAME = r"\D*(diagnos[ie]s|diagnosen|diagn[oó]sticos|labels|диагноз|ptbxl_database)\D*"
# What comes with a public database, and is no recording.
_COMPANIONS = (
    r"(licen[sc]e|readme|sha\d+sums|md5sums|records|annotators|dicomdir|scp_statements)(\.\w+)?"
    r"|.*(changelog|snomed).*|.*\.(html?|py|md)"
)


@dataclass(frozen=True)
class Folder:
    recordings: dict[Path, str]  # each with its path within the folder
    parts: dict[Path, list[Path]]  # the other files that a recording is made of
    sheets: list[Path]  # tables named like a sheet of diagnoses
    skipped: list[tuple[str, str]]  # with the reason


def scan(
    paths: Sequence[Path], ignored: Collection[Path] = (), progress: Progress = no_progress
) -> Folder:
    """What may be recordings among files, and in folders with their subfolders."""
    missing = [path for path in paths if not path.exists()]
    if missing and len(missing) == len(paths):
        raise FileError(f"{missing[0]} was not found. Choose the recordings again.")
    skipped = [(path.name, "It was not found.") for path in missing]
    files: dict[Path, str] = {}
    for path in paths:
        if path.is_dir():
            files.update(walk(path, skipped, progress))
        elif path.exists():
            header = path.with_suffix(".hea")
            main = header if path.suffix.lower() not in SUFFIXES and header.is_file() else path
            files[main] = main.name
    while len(uses := Counter(files.values())) < len(files):  # namesakes from several places
        for path, name in files.items():
            if uses[name] > 1:
                files[path] = "/".join(path.parts[-len(name.split("/")) - 1 :])
    return _sorted_out(files, set(ignored), skipped, progress)


def _sorted_out(
    files: dict[Path, str], ignored: set[Path], skipped: list, progress: Progress
) -> Folder:
    folder = Folder({}, {}, [], skipped)
    namesakes = defaultdict(list)
    for path in files:
        namesakes[os.path.splitext(path)[0]].append(path)
    for header in (path for path in files if path.suffix == ".hea"):
        progress(0)
        parts = [p for p in namesakes[os.path.splitext(header)[0]] if p.suffix not in SUFFIXES]
        # Most records have one data file of their own name, which spares reading the header.
        if not any(part.suffix in DATA_SUFFIXES for part in parts):
            with suppress(Exception):  # reading the record will tell what is wrong with it
                parts += wfdb_parts(header)
        folder.parts[header] = parts
    ignored = ignored.union(*folder.parts.values())
    for path, name in files.items():
        if path in ignored:
            continue
        suffix = path.suffix.lower()
        if suffix in TABLE_SUFFIXES and re.fullmatch(_SHEET_NAME, path.name.lower()):
            folder.sheets.append(path)
        elif re.fullmatch(_COMPANIONS, path.name.lower()):
            continue
        elif suffix in SUFFIXES or is_dicom(path):
            folder.recordings[path] = name
        elif suffix in DATA_SUFFIXES:
            skipped.append((name, "It has no WFDB header (.hea)."))
        else:
            progress(0)
            skipped.append((name, "It is in no ECG format."))
    return folder


def record_ids(names: Sequence[str]) -> list[str]:
    """Each file's bare name, with its folder and then its suffix where that is not unique."""
    paths = [bare_name(name, ALL_SUFFIXES) for name in names]
    ids = [path.rpartition("/")[2] for path in paths]
    for longer in (paths, names):
        uses = Counter(ids)
        ids = [each if uses[each] == 1 else full for each, full in zip(ids, longer, strict=True)]
    return ids
