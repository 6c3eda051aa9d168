"""Paths that stay valid when a workflow moves with its data."""

import os
from pathlib import Path

from Orange.widgets.widget import OWWidget


def stored_path(widget: OWWidget, path: str | os.PathLike) -> str:
    """The text to keep in a setting: relative to the workflow's folder, once there is one.

    Call it again from `workflowEnvChanged`, which Canvas calls before it saves to a new folder.
    """
    folder = widget.workflowEnv().get("basedir")
    absolute = Path(os.path.abspath(path))
    if not folder or Path(os.path.abspath(folder)).drive != absolute.drive:
        return absolute.as_posix()
    return Path(os.path.relpath(absolute, folder)).as_posix()


def resolved_path(widget: OWWidget, stored: str) -> Path:
    """The absolute path that a setting stands for."""
    return Path(os.path.abspath(Path(widget.workflowEnv().get("basedir") or "", stored)))
