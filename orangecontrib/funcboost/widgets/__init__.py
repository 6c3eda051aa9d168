"""Classify curves and explore ECG diagnoses."""

from pathlib import Path

NAME = "FuncBoost"
DESCRIPTION = __doc__
ICON = "icons/Category.svg"
BACKGROUND = "#A9DCCB"

WIDGET_HELP_PATH = ((str(Path(__file__).parents[1] / "help" / "index.html"), None),)
