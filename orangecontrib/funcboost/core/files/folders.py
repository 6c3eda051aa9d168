"""The files in a folder, and which id of a sheet stands for each."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from ..inputs import Progress
from ..roles import name_key
from .errors import FileError

MAX_FILES = 2_000_000
_CLUTTER = r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx"


def walk(
    root: Path, skipped: list[tuple[str, str]], progress: Progress
) -> Iterator[tuple[Path, str]]:
    """Each visible file, with its path within `root`. Closed folders are added to `skipped`."""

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


def bare_name(name: str, suffixes: Collection[str]) -> str:
    """Without the suffixes of a format: `a.txt.gz` is `a`, and `1.2` stays."""
    stem, suffix = os.path.splitext(name)
    return bare_name(stem, suffixes) if suffix.lower() in suffixes else name


def id_key(name: str, suffixes: Collection[str]) -> str:
    """A file's name or an id without its folder, suffix, case and the zeros that Excel drops."""
    return re.sub(r"^0*(\d+?)(\.0)?$", r"\1", _tidy(name, suffixes).rpartition("/")[2])


def leading_id(name: str) -> str:
    """`P07` of `P07_visit2.edf`; "" if a file's name does not start so, or starts with a date."""
    match = re.match(r"(?!20\d\d-?[01]\d-?[0-3]\d)\D*\d+(?=[-_ ])", name.rpartition("/")[2])
    return match[0] if match else ""


def match_ids(
    names: Sequence[str], ids: Collection[str], suffixes: Collection[str]
) -> list[str | None]:
    """For each file, given by its path within a folder, the one id that stands for it.

    Looser forms of an id count only where they fit one id and one name.
    """
    bare = cache(partial(bare_name, suffixes=suffixes))
    tidy = cache(partial(_tidy, suffixes=suffixes))
    loosest = partial(id_key, suffixes=suffixes)
    found: list[str | None] = [None] * len(names)
    for key in (str, bare, tidy, lambda name: tidy(name).rpartition("/")[2], loosest):
        free = defaultdict(list)
        for each in set(ids).difference(found):
            free[key(each)].append(each)
        if not free:
            break
        keys = {name: key(name) for name, match in zip(names, found, strict=True) if match is None}
        owners = Counter(its for its, _ in {(its, bare(name)) for name, its in keys.items()})
        for row, name in enumerate(names):
            if found[row] is None and len(free[keys[name]]) == owners[keys[name]] == 1:
                match = free[keys[name]][0]
                found[row] = None if _in_other_folders(tidy(name), tidy(match)) else match
    return found


def _tidy(name: str, suffixes: Collection[str]) -> str:
    return name_key(bare_name(name.replace("\\", "/").removeprefix("./"), suffixes))


def _in_other_folders(name: str, other: str) -> bool:
    """Whether two paths name different folders, as far as both name any."""
    folders = (reversed(path.split("/")[:-1]) for path in (name, other))
    return any(one != two for one, two in zip(*folders, strict=False))
