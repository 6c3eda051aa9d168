"""Measurements as features that a model computes by itself from new recordings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable

from ...core.ecg import columns as names
from ...core.ecg.analysis import EcgAnalysis
from ...core.ecg.coding import UNUSABLE, judge
from ...core.ecg.measurements import measurement_units
from ...core.inputs import Progress, no_progress, part_of
from ...core.parameters import check_parameters, parameter
from ...core.roles import sex_of
from ...core.signals.beats import Beats
from ...core.signals.strips import common_strips, common_window
from ...core.signals.variability import SHORTEST, VARIABILITY, common_span, variability
from ...saved import Stored
from ..marks import as_measurement
from ..origins import shared_step
from .confounding import recorder_differences
from .features import (
    Derived,
    Quality,
    RecordingFeature,
    check_recordings,
    sort_out,
    stated_quality,
    worst_quality,
)
from .reading import SHARED, read_analyses, read_beats, shared_leads, sources
from .tables import common_lead, derived_table, numbers, texts
from .windows import WindowReader

DECIMALS = {"mV": 3, "": 2, "mV/s": 2, "mV ms": 1, "%": 1}  # that are shown, by unit
WHEN = {"auto": "Automatic", "always": "Always", "never": "Never"}


@dataclass(frozen=True)
class MeasurementChoice:
    resting: str = parameter(
        "auto",
        "Waves and rhythm",
        choices=WHEN,
        hint="Intervals, axes and each lead's amplitudes. Automatic: unless there are RR lists.",
    )
    variability: str = parameter(
        "auto",
        "Heart-rate variability",
        choices=WHEN,
        hint=f"Automatic: if nearly all recordings last {SHORTEST:g} seconds or more.",
    )
    age_and_sex: bool = parameter(
        True, "Send age and sex as features", hint="Where Import ECG found them."
    )


def measurement_tables(
    table: Table, choice: MeasurementChoice, progress: Progress = no_progress
) -> Derived:
    """The table with measurements after its features."""
    measurer = Measurer.for_cohort(table, choice)
    found = measurer.read(table, part_of(progress, 0, 0.9))
    if measurer.variability:
        durations = [each.beats.duration for each in found if isinstance(each, _Findings)]
        measurer = replace(measurer, span=common_span(durations))
    values, qualities = measurer.measure(table, found, part_of(progress, 0.9, 1))
    rows = sort_out(table, worst_quality(qualities, stated_quality(table)), "ECG Measurements")
    if not len(rows.usable):
        return rows.finished(None)

    new = measurer.variables()
    replaced = {var.name for var in new}
    kept = [i for i, var in enumerate(table.domain.attributes) if var.name not in replaced]
    features = [table.domain.attributes[index] for index in kept] + new
    old = table.to_dense().X if table.is_sparse() else table.X
    joined = np.empty((len(rows.usable), len(features)))
    for row, origin in zip(joined, rows.usable, strict=True):  # by rows, to make no second copy
        row[: len(kept)], row[len(kept) :] = old[origin, kept], values[origin]
    metas = [remark.take(rows.usable) for remark in rows.remarks]
    return rows.finished(derived_table(table, rows.usable, features, joined, metas))


def measurement_table(
    table: Table, progress: Progress = no_progress, any_recorders: bool = False
) -> Table:
    """What ECG Measurements sends at its defaults.

    Parameters
    ----------
    table : Table
        Recordings from `import_ecg`, or their median beats from `heartbeat_table`.
    progress : callable, optional
        Called with the share that is done. It may raise, which cancels the work.
    any_recorders : bool, optional
        Go on even if the classes were filtered differently.
    """
    if not any_recorders:
        recorder_differences(table)
    return measurement_tables(table, MeasurementChoice(), progress).required_data()


def measured_features(domain: Domain) -> list[Variable]:
    """The features that ECG Measurements added."""
    return [var for var in domain.attributes if isinstance(shared_step(var), Measurer)]


def describe_measurements(domain: Domain) -> str:
    """What was measured, a kind a line."""
    measurer = shared_step(measured_features(domain)[-1])
    lines = []
    if measurer.resting:
        leads = f"{len(measurer.leads)} leads" if measurer.leads else "one lead"
        lines.append(f"Waves and rhythm: {len(measurer.resting)} columns, from {leads}")
    if measurer.variability:
        hours, seconds = measurer.span / 3600, measurer.span
        span = f"{hours:.1f} hours" if hours >= 1 else f"{seconds:,.0f} seconds"
        lines.append(f"Variability: {len(measurer.variability)} columns, over {span}")
    if measurer.personal:
        lines.append(f"Also: {' and '.join(measurer.personal)}")
    return "\n".join(lines)


def summarize_measurements(table: Table) -> list[list[str]]:
    """Each measurement's name, unit, median, middle 90% and share of rows, as text."""
    summary = []
    for var in measured_features(table.domain):
        if var.is_continuous:
            values = table.get_column(var)
            known = values[np.isfinite(values)]
            figures = ["", ""]
            if len(known):
                quantiles = np.quantile(known, [0.05, 0.5, 0.95])
                low, median, high = (f"{q:z.{var.number_of_decimals}f}" for q in quantiles)
                figures = [median, f"{low} to {high}"]
            share = f"{len(known) / len(values):.0%}"
            summary.append([var.name, var.attributes.get("unit", ""), *figures, share])
    return summary


class _Findings(NamedTuple):
    resting: np.ndarray
    beats: Beats
    quality: Quality


@dataclass(frozen=True)
class Measurer(Stored, WindowReader):
    """Measures a table's recordings as those of the training data were measured."""

    resting: tuple[str, ...]  # the names of the measurements of each kind
    variability: tuple[str, ...]
    personal: tuple[str, ...]
    leads: tuple[str, ...] = ()  # none: the lead that each row names
    trained_lead: str = ""  # the lead that they all named in training
    first_strips: int | None = None
    window: float = 0.0
    span: float = 0.0  # seconds over which variability is measured

    @classmethod
    def for_cohort(cls, table: Table, choice: MeasurementChoice) -> "Measurer":
        """With what is automatic decided, from the recordings and never from their classes."""
        check_parameters(choice)
        traces = np.mean([source.lead != "RR" for source in sources(table)]) >= SHARED
        durations = numbers(table, names.DURATION)
        long = np.mean(~(durations < SHORTEST)) >= SHARED
        resting = choice.resting == "always" or (choice.resting == "auto" and traces)
        varying = choice.variability == "always" or (
            choice.variability == "auto" and (long or not traces)
        )
        if not (resting or varying):
            raise ValueError("Nothing is left to measure. Set one kind of measurement to Always.")
        leads = shared_leads(table) if resting else ()
        known = [
            name for name in (names.AGE, names.SEX) if np.isfinite(_personal(table, name)).any()
        ]
        return cls(
            tuple(measurement_units(leads)) if resting else (),
            tuple(VARIABILITY) if varying else (),
            tuple(known) if choice.age_and_sex else (),
            leads,
            common_lead(table) if resting and not leads else "",
            common_strips(durations),
            common_window(durations) if resting else 0.0,
        )

    def variables(self) -> list[Variable]:
        units = measurement_units(self.leads) | VARIABILITY | {names.AGE: "years"}
        variables = []
        for index, name in enumerate([*self.resting, *self.variability, *self.personal]):
            computed = RecordingFeature(self, index)
            if name == names.SEX:
                variable = DiscreteVariable(name, names.SEXES, compute_value=computed)
            else:
                variable = ContinuousVariable(name, compute_value=computed)
                variable.number_of_decimals = DECIMALS.get(units[name], 0)
                variable.attributes["unit"] = units[name]
            variables.append(as_measurement(variable))
        return variables

    def assess(self, table: Table) -> tuple[np.ndarray, list[Quality]]:
        """The measurements, NaN for an unusable recording, and each row's verdict and reason."""
        check_recordings(table)
        return self.measure(table, self.read(table))

    def read(self, table: Table, progress: Progress = no_progress) -> list[_Findings | str]:
        if not self.resting:
            return [
                beats if isinstance(beats, str) else _Findings(np.empty(0), beats, judge(beats))
                for beats in read_beats(table, progress)
            ]
        keep = self._picker()
        return read_analyses(
            table, self.leads, progress, self.trained_lead, keep, self.first_strips
        )

    def window_values(self, row: Table, analyses: list[EcgAnalysis]) -> np.ndarray:
        windows = row[np.zeros(len(analyses), int)]
        return self.measure(windows, list(map(self._picker(), analyses)))[0]

    def _picker(self) -> Callable[[EcgAnalysis], _Findings]:
        # By name, so that a model keeps its columns when measurements are added.
        positions = {name: index for index, name in enumerate(measurement_units(self.leads))}
        columns = [positions[name] for name in self.resting]
        return lambda found: _Findings(found.values[columns], found.beats, found.quality)

    def measure(
        self, table: Table, found: list[_Findings | str], progress: Progress = no_progress
    ) -> tuple[np.ndarray, list[Quality]]:
        personal = np.reshape(
            [_personal(table, name) for name in self.personal], (len(self.personal), len(table))
        ).T
        width = len(self.resting) + len(self.variability) + len(self.personal)
        values, qualities = np.full((len(table), width), np.nan), []
        done: dict[int, tuple[np.ndarray, Quality]] = {}  # rows may share a recording
        for row, each in enumerate(found):
            progress(row / len(found))
            if id(each) not in done:
                done[id(each)] = self._measure_one(each)
            measured, quality = done[id(each)]
            qualities.append(quality)
            if quality[0] != UNUSABLE:
                values[row] = np.concatenate([measured, personal[row]])
        return values, qualities

    def _measure_one(self, found: _Findings | str) -> tuple[np.ndarray, Quality]:
        if isinstance(found, str):
            return np.empty(0), (UNUSABLE, found)
        if not self.variability or found.quality[0] == UNUSABLE:
            return found.resting, found.quality
        needed = max(SHORTEST, self.span / 2)
        if not self.resting and found.beats.duration < needed:
            reason = f"It lasts {found.beats.duration:,.0f} seconds, and {needed:,.0f} are needed."
            return np.empty(0), (UNUSABLE, f"Too short for heart-rate variability. {reason}")
        measured = variability(found.beats, self.span)
        values = [measured[name] for name in self.variability]
        return np.append(found.resting, values), found.quality


def _personal(table: Table, name: str) -> np.ndarray:
    """Age in years, or sex as an index in `names.SEXES`."""
    if name == names.AGE:
        return numbers(table, name)
    words = texts(table, name)
    codes = {word: names.SEXES.index(sex) for word in set(words) if (sex := sex_of(word))}
    return np.array([codes.get(word, np.nan) for word in words])
