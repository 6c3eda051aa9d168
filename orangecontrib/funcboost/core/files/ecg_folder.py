"""Which files of a folder are recordings, and which row of a sheet of diagnoses is whose."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath

from ..inputs import Progress, no_progress
from .cells import name_key
from .errors import FileError
from .recordings.reader import SUFFIXES, TABLE_SUFFIXES
from .recordings.vendors import is_dicom
from .recordings.wfdb_records import DATA_SUFFIXES, wfdb_parts

_DATASETS = Path(__file__).parents[2] / "datasets"
SIMULATED = {"cohort": _DATASETS / "simulated-ecg", "new": _DATASETS / "simulated-ecg-new"}
MAX_FILES = 2_000_000
_SHEET_NAME = r"\D*(diagnos[ie]s|diagnosen|diagn[oó]sticos|labels|диагноз)\D*"
_NO_FORMAT = "It is in no ECG format."
_CLUTTER = r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx"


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
            files.update(_walk(path, skipped, progress))
        elif path.exists():
            header = path.with_suffix(".hea")
            main = header if path.suffix.lower() not in SUFFIXES and header.is_file() else path
            files[main] = main.name
    headers = [path for path in files if path.suffix == ".hea" and path.is_file()]
    folder = Folder({}, {}, [], skipped)
    for header in headers:
        progress(0)
        # Most records have one data file of their own name, which spares reading the header.
        if namesakes := [data for s in DATA_SUFFIXES if (data := header.with_suffix(s)) in files]:
            folder.parts[header] = namesakes
            continue
        with suppress(Exception):  # reading the record will tell what is wrong with it
            folder.parts[header] = wfdb_parts(header)
    parts = set(ignored).union(*folder.parts.values())
    records = {os.path.splitext(header)[0] for header in headers}
    for path, name in files.items():
        suffix = path.suffix.lower()
        if path in parts:
            continue
        if suffix in TABLE_SUFFIXES and re.fullmatch(_SHEET_NAME, path.name.lower()):
            folder.sheets.append(path)
        elif suffix in SUFFIXES:
            folder.recordings[path] = name
        elif os.path.splitext(path)[0] in records:
            continue
        elif is_dicom(path):
            folder.recordings[path] = name
        else:
            wfdb = suffix in DATA_SUFFIXES
            skipped.append((name, "It has no WFDB header (.hea)." if wfdb else _NO_FORMAT))
    return folder


def _walk(root: Path, skipped: list, progress: Progress) -> Iterator[tuple[Path, str]]:
    def closed(error: OSError) -> None:
        skipped.append((str(error.filename), f"{error.strerror}."))

    seen, visited = 0, set()
    for place, folders, names in os.walk(root, onerror=closed, followlinks=True):
        progress(0)
        if os.path.realpath(place) in visited:  # a link that leads back
            folders.clear()
            continue
        visited.add(os.path.realpath(place))
        if (seen := seen + len(names)) > MAX_FILES:
            raise FileError(f"{root.name} has over {MAX_FILES:,} files. Choose a smaller folder.")
        folders[:] = _visible(folders)
        folder = Path(place)
        prefix = "".join(f"{part}/" for part in folder.relative_to(root).parts)
        yield from ((folder / name, prefix + name) for name in _visible(names))


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not re.fullmatch(_CLUTTER, name.lower()))


def _bare(name: str) -> str:
    """Without the suffixes of a format: `a.txt.gz` is `a`, and `1.2` stays."""
    stem, suffix = os.path.splitext(name)
    return _bare(stem) if suffix.lower() in (*SUFFIXES, *DATA_SUFFIXES) else name


def record_ids(names: Sequence[str]) -> list[str]:
    """Each file's bare name, with its folder and then its suffix where that is not unique."""
    ids = [_bare(PurePosixPath(name).name) for name in names]
    for longer in (_bare, str):
        uses = Counter(ids)
        ids = [
            each if uses[each] == 1 else longer(name) for each, name in zip(ids, names, strict=True)
        ]
    return ids


def _in_other_folders(name: str, other: str) -> bool:
    """Whether two paths name different folders, as far as both name any."""
    folders = (reversed(path.split("/")[:-1]) for path in (name, other))
    return any(one != two for one, two in zip(*folders, strict=False))


def match_ids(names: Sequence[str], ids: Collection[str]) -> list[str | None]:
    """For each file, the one id that stands for it, or else for the folder that it is in.

    Looser forms of an id count only where they fit one id and one name. Excel drops leading zeros.
    """

    def tidy(text: str) -> str:
        return name_key(_bare(text.replace("\\", "/").removeprefix("./")))

    def last(text: str) -> str:
        return tidy(text).rpartition("/")[2]

    def unpadded(text: str) -> str:
        return re.sub(r"^0+(?=\d+$)", "", last(text))

    found: list[str | None] = [None] * len(names)
    folders = [name.rpartition("/")[0] for name in names]
    forms: list[Callable[[str], str]] = [str, _bare, tidy, last, unpadded]
    for own, key in product((names, folders), forms):
        free = defaultdict(list)
        for each in set(ids).difference(found):
            free[key(each)].append(each)
        if not free or all(found):
            break
        keys = {text: key(text) for text, match in zip(own, found, strict=True) if match is None}
        owners = Counter(its for its, _ in {(its, _bare(text)) for text, its in keys.items()})
        for row, text in enumerate(own):
            if found[row] is None and len(free[keys[text]]) == owners[keys[text]] == 1:
                match = free[keys[text]][0]
                found[row] = None if _in_other_folders(tidy(text), tidy(match)) else match
    return found
