"""Formats that are refused by name. Read as text, some would give wrong curves."""

from pathlib import Path

from ..errors import FileError, reading

FORMATS = {
    **dict.fromkeys([".jdx", ".dx", ".jcm", ".jcamp"], "JCAMP-DX"),
    **dict.fromkeys([".spa", ".spg", ".map", ".srs"], "OMNIC"),
    **dict.fromkeys([".h5", ".hdf5", ".nxs"], "HDF5"),
    **dict.fromkeys([".sp", ".fsm"], "PerkinElmer"),
    ".spc": "SPC",
    ".wdf": "Renishaw WiRE",
    ".0": "OPUS",
    ".mat": "MATLAB",
    ".ods": "OpenDocument",
    ".npy": "NumPy",
    ".mzml": "mzML",
}
_SIGNATURES = {b"##JCAMP": "JCAMP-DX", b"##XYDATA": "JCAMP-DX", b"\n\n\xfe\xfe": "OPUS"}


def refuse_foreign(path: Path) -> None:
    if not path.is_file():
        return
    with reading(path), path.open("rb") as stream:
        start = stream.read(2000)
    signed = (name for signature, name in _SIGNATURES.items() if signature in start)
    if name := next(signed, FORMATS.get(path.suffix.lower())):
        raise FileError(
            f"{path.name} is in the format {name}, which is not read here. Export it as CSV, or "
            "open spectra with the add-on Orange-Spectroscopy, whose tables our widgets take."
        )
