"""Paths that stay valid when a workflow moves, with its data or without."""

import os
from pathlib import Path

from Orange.widgets.widget import OWWidget

# One path, or both its "relative" and its "absolute" form.
type StoredPath = str | dict[str, str]


def stored_path(widget: OWWidget, path: str | os.PathLike) -> StoredPath:
    """What to keep in a setting. Once the workflow has a folder, that has the relative path too.

    Call it again from `workflowEnvChanged`, which Canvas calls before it saves to a new folder.
    """
    folder = widget.workflowEnv().get("basedir")
    absolute = Path(os.path.abspath(path))
    if not folder or Path(os.path.abspath(folder)).drive != absolute.drive:
        return absolute.as_posix()
    relative = Path(os.path.relpath(absolute, folder))
    return {"relative": relative.as_posix(), "absolute": absolute.as_posix()}


def resolved_path(widget: OWWidget, stored: StoredPath) -> Path:
    """The absolute path that a setting stands for. Data that moved with the workflow come first."""
    folder = widget.workflowEnv().get("basedir") or ""
    forms = [stored] if isinstance(stored, str) else [stored["relative"], stored["absolute"]]
    paths = [Path(os.path.abspath(Path(folder, form))) for form in forms]
    return next((path for path in paths if path.exists()), paths[-1])
