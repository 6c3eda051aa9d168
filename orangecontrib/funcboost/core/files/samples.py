"""The curves that come with the add-on. datasets/CREDITS.md says where they are from."""

from pathlib import Path

from .curves import Curves, read_curves

SAMPLES = {
    "tecator": "Tecator meat spectra",
    "growth": "Berkeley growth study",
}
CREDITS = {
    "tecator": "Tecator Infratec analyzer; Borggaard and Thodberg 1992. Without repeated spectra.",
    "growth": "Tuddenham and Snyder 1954; from the R package fda.",
}


def read_sample(name: str, class_column: str | None = None) -> Curves:
    path = Path(__file__).parents[2] / "datasets" / f"{name}.csv"
    return read_curves(path, class_column=class_column)
