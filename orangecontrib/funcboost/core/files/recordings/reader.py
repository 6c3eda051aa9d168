"""An ECG file with all its leads, in millivolts, whatever its format."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...copies import fingerprints
from ...inputs import Progress, no_progress
from ...signals.beats import Beats, beats_from_intervals, check_rate, find_beats
from ..errors import FileError
from ..tables.workbook import WORKBOOKS
from .contents import BLOCK, Channel, Contents
from .edf import edf_contents
from .leads import (
    STANDARD_LEADS,
    derived_leads,
    ecg_channels,
    is_flat,
    named_channel,
    standard_name,
    told_apart,
)
from .likeness import sketch
from .text import text_contents
from .units import PLAUSIBLE, stated_factor, unit_correction
from .vendors import dicom_contents, is_dicom, vendor_contents
from .wfdb_records import DATA_SUFFIXES, wfdb_beat_types, wfdb_contents, wfdb_parts

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".asc", ".lvm", ".rr", ".ibi", ".gz", *WORKBOOKS)
_READERS = {".hea": wfdb_contents, ".edf": edf_contents, ".bdf": edf_contents, ".rec": edf_contents}
_READERS |= {".dcm": dicom_contents, ".dicom": dicom_contents}
_READERS |= {".xml": vendor_contents, ".scp": vendor_contents}
SUFFIXES = (*_READERS, *TABLE_SUFFIXES)
ALL_SUFFIXES = (*SUFFIXES, *DATA_SUFFIXES)


class Recording:
    """The leads of an ECG file, or the intervals of an RR list. `read_ecg` makes one.

    Attributes
    ----------
    path : Path
        The file; of a WFDB record, its header.
    signal : ndarray
        The lead `lead` in mV, with NaN in gaps. Empty for an RR list.
    lead : str
        That lead's name in the file; "RR" for an RR list.
    rate : float
        Samples a second; NaN for an RR list.
    samples : int
        The length of each lead.
    leads : tuple of str
        Every channel of the file, under its own name.
    ecg_leads : tuple of str
        The standard leads in their usual order and spelling, with missing limb leads derived,
        and then any other ECG channels.
    intervals : ndarray or None
        An RR list's seconds from each beat to the next.
    age : float
        Years, from the file's header; NaN if it gives none.
    sex : str
        "female", "male" or "".
    patient : str
        The patient's id in the file's header, or "".
    diagnoses : tuple of str
        The names or codes in the file's header.
    """

    def __init__(
        self, path: Path, contents: Contents, lead: str | int | None, unit: str | float | None
    ):
        self.path, self.intervals = path, contents.intervals
        self.age, self.sex = contents.age, contents.sex
        self.patient, self.diagnoses = contents.patient, contents.diagnoses
        stored = told_apart(contents.channels)
        self.leads = tuple(channel.name for channel in stored)
        self._channels = [*stored, *derived_leads(stored)]
        self._ecg: dict[str, Channel] = {}
        self._given_unit = unit
        self.lead, self.rate, self.samples = "RR", np.nan, 0
        if self.intervals is None:
            self._choose_leads(lead)
        self.ecg_leads = tuple(self._ecg)

    def _choose_leads(self, lead: str | int | None) -> None:
        found = sorted(ecg_channels(self._channels), key=lambda each: each.name not in self.leads)
        faults = []
        for channel in self._candidates(found, lead):
            try:
                self._excerpt = self._live_excerpt(channel)
            except FileError as fault:
                faults.append(fault)
            else:
                break
        else:
            raise faults[0]
        self._main = channel
        self.lead, self.rate, self.samples = channel.name, channel.rate, channel.samples
        alike: dict[str, Channel] = {}
        for each in [*found, channel]:
            if (each.rate, each.samples) == (self.rate, self.samples):
                alike.setdefault(standard_name(each.name), each)
        self._ecg = {name: alike[name] for name in STANDARD_LEADS if name in alike} | alike

    def _candidates(self, found: list[Channel], lead: str | int | None) -> list[Channel]:
        chosen = None if lead is None else named_channel(self._channels, lead)
        if chosen or (found and lead is None):
            return [chosen] if chosen else found
        file, names = self.path.name, ", ".join(name[:30] for name in self.leads[:15])
        if not self.leads:
            raise FileError(f"{file} holds no ECG: it has no signals.")
        if lead is not None:
            raise FileError(f"{file} has no lead {lead}. It has {names}.")
        raise FileError(
            f"{file} holds no ECG: it has {names}. If one is an ECG, enter its name as the lead."
        )

    def _live_excerpt(self, channel: Channel) -> np.ndarray:
        """Three seconds from well within a lead; if they are flat, a stretch that is not."""
        try:
            check_rate(channel.rate)
        except ValueError as error:
            raise FileError(f"{self.path.name}, lead {channel.name}: {error}") from None
        # The very middle comes second, as it moves when a format pads a recording to whole seconds.
        second = 2 ** np.floor(np.log2(max(1, 0.7 * channel.samples / channel.rate)))
        reach = round(1.5 * channel.rate)
        centers = round(second * channel.rate), channel.samples // 2
        excerpts = [(max(0, center - reach), center + reach) for center in centers]
        blocks = [(start, start + BLOCK) for start in range(0, channel.samples, BLOCK)]
        for start, stop in [*excerpts, *blocks]:
            stop = min(stop, channel.samples)
            if start < stop and not is_flat(values := channel.load(start, stop)):
                return values
        raise FileError(f"{self.path.name} holds no ECG: the lead {channel.name} is blank.")

    @cached_property
    def _correction(self) -> float | None:
        if factor := stated_factor(self._main.unit):
            height = factor * (np.fmax.reduce(self._excerpt) - np.fmin.reduce(self._excerpt))
            if PLAUSIBLE[0] <= height <= PLAUSIBLE[1]:
                return 1.0
        return unit_correction([self._main, *(c for c in self._ecg.values() if c != self._main)])

    def _factor(self, channel: Channel) -> float:
        """What turns a channel's values into millivolts."""
        if isinstance(given := self._given_unit, int | float):
            return 1 / given
        if factor := stated_factor(given or ""):
            return factor
        return (stated_factor(channel.unit) or 1) * (self._correction or 1)

    @cached_property
    def signal(self) -> np.ndarray:
        if self.intervals is not None:
            return np.empty(0)
        with _reading(self.path):
            return self._main.load(0, self.samples) * self._factor(self._main)

    def signals(
        self, leads: Sequence[str] | None = None, start: int = 0, stop: int | None = None
    ) -> np.ndarray:
        """Leads by samples, in mV. A lead that is blank, or that the file lacks, is NaN.

        Parameters
        ----------
        leads : sequence of str, optional
            The leads to read; `ecg_leads` by default.
        start, stop : int, optional
            The first sample, and the one after the last. Read a long recording piece by piece.
        """
        names = self.ecg_leads if leads is None else leads
        start, stop, _ = slice(max(0, start), stop).indices(self.samples)
        signals = np.full((len(names), max(0, stop - start)), np.nan, np.float32)
        with _reading(self.path):
            for row, name in zip(signals, names, strict=True):
                channel = self._ecg.get(name) or named_channel(self._channels, name)
                if not channel or channel.samples != self.samples or start >= stop:
                    continue
                if not is_flat(values := channel.load(start, stop)):
                    np.multiply(values, self._factor(channel), out=row)
        return signals

    def check_unit(self) -> None:
        """Refuse raw counts of a converter. They show the rhythm, but have no size in mV."""
        with _reading(self.path):
            if self.intervals is None and not self._given_unit and self._correction is None:
                raise FileError(
                    f"{self.path.name} holds a converter's counts, on no known scale. In Import "
                    "ECG, set Unit to the number of counts in a millivolt."
                )

    @property
    def files(self) -> list[Path]:
        """Every file that the recording is read from."""
        return [self.path, *(wfdb_parts(self.path) if self.path.suffix == ".hea" else ())]

    @property
    def fingerprint(self) -> bytes | str:
        """Alike for copies of a recording, whatever their names and formats; see `copy_groups`."""
        values = self._excerpt if self.intervals is None else self.intervals
        drawn = sketch(values if self.intervals is None else values[:130])
        return drawn or fingerprints([values])[0] or str(self.path)

    @property
    def duration(self) -> float:
        """Seconds."""
        return self.samples / self.rate if self.intervals is None else self.beats().duration

    def beats(self, progress: Progress = no_progress) -> Beats:
        """The beats of `signal`, or of an RR list."""
        if self.intervals is None:
            return find_beats(self.signal, self.rate, progress)
        return beats_from_intervals(self.intervals)


def open_ecg(
    path: str | PathLike,
    lead: str | int | None = None,
    rate: float | None = None,
    progress: Progress = no_progress,
    unit: str | float | None = None,
    marks: Mapping[str, Any] | None = None,
) -> Recording:
    """Like `read_ecg`, but the samples are left in the file until they are asked for.

    Parameters
    ----------
    path, lead, rate, progress, unit, marks
        As for `read_ecg`.

    Returns
    -------
    Recording
    """
    path = _main_file(Path(path).absolute())
    if isinstance(unit, str) and not stated_factor(unit) or unit == 0:
        raise ValueError(f"The unit must be V, mV, uV or the counts in a millivolt, not {unit!r}.")
    suffix = path.suffix.lower()
    with _reading(path):
        if suffix in _READERS:
            contents = _READERS[suffix](path, progress)
        elif suffix not in TABLE_SUFFIXES and is_dicom(path):
            contents = dicom_contents(path, progress)
        else:
            contents = text_contents(path, lead, rate, marks or {}, progress)
        return Recording(path, contents, lead, unit)


def read_ecg(
    path: str | PathLike,
    lead: str | int | None = None,
    rate: float | None = None,
    progress: Progress = no_progress,
    unit: str | float | None = None,
    marks: Mapping[str, Any] | None = None,
) -> Recording:
    """Read an ECG or a list of RR intervals.

    Parameters
    ----------
    path : str or path
        A WFDB, EDF, BDF, DICOM, XML, SCP, text or Excel file.
    lead : str or int, optional
        The channel that becomes `signal`. By default it is lead II, or else the first ECG lead
        that is not blank.
    rate : float, optional
        Samples a second, for a text file that does not tell.
    progress : callable, optional
        Called with the share that is done. It may raise, which cancels the reading.
    unit : {"V", "mV", "uV"} or float, optional
        The unit of the file's values, or how many of them make a millivolt. By default it is
        the one that the file states, or else the one that gives the QRS a plausible height.
    marks : mapping, optional
        Where the data is in a text file, counted from 1: the first and last of its "rows" and
        "columns", its "header" row, and "roles" by column ("time", "lead", "intervals" or
        "skip"). Also its "separator", "decimal" mark, "encoding" or "sheet".

    Returns
    -------
    Recording

    Raises
    ------
    ValueError
        If the file holds no ECG that can be read. The message names the cause.
    """
    recording = open_ecg(path, lead, rate, progress, unit, marks)
    _ = recording.signal
    return recording


def read_beat_types(path: str | PathLike) -> tuple[np.ndarray, np.ndarray] | None:
    """Times and types (indices in `BEAT_TYPES`) of annotated beats; None with no annotations."""
    header = _main_file(Path(path).absolute())
    if header.suffix != ".hea" or not (notes := header.with_suffix(".atr")).is_file():
        return None
    with _reading(notes):
        return wfdb_beat_types(notes)


def _main_file(path: Path) -> Path:
    """A WFDB record may be named by its header, by its data file or with no suffix."""
    if path.suffix.lower() not in SUFFIXES and path.name:
        for header in (Path(f"{path}.hea"), path.with_suffix(".hea")):
            if header.is_file():
                return header
    if not path.is_file():
        raise FileError(f"{path.name} was not found, or is not a file. Choose it again.")
    if path.suffix.lower() == ".mat":
        raise FileError(f"{path.name} has no WFDB header ({path.stem}.hea) beside it.")
    return path


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except MemoryError:
        raise FileError(f"{path.name} does not fit in this computer's memory.") from None
    except OSError as error:
        raise FileError(f"{path.name} cannot be opened: {error.strerror or error}.") from error
    except Exception as error:  # each format's library fails in its own ways
        raise FileError(
            f"{path.name} cannot be read ({str(error)[:150].rstrip('.')}). It is damaged, or "
            "in another format than its name says. Export it again."
        ) from error
