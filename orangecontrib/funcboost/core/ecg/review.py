"""One recording as a person reviews it: its beats are found once, and corrected many times."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan
from typing import NamedTuple

from ..files.recordings.reader import Recording
from ..inputs import Progress, no_progress, part_of
from ..signals.beats import Beats
from ..signals.corrections import Corrections
from ..signals.variability import SHORTEST, VARIABILITY, variability
from .analysis import EcgAnalysis, analyze_recording
from .batch import Source
from .coding import UNUSABLE, judge
from .leads import found_beats, signals_in_memory, usual_leads

# What a cardiologist reads first.
MAIN_MEASUREMENTS = (
    "heart rate", "PR", "QRS", "QT", "QTc", "P axis", "QRS axis", "T axis",
    "SDNN", "RMSSD", "pNN50", "SD1", "SD2",
)  # fmt: skip
ST_SEGMENT = 0.08  # seconds after the QRS


class Measurement(NamedTuple):
    name: str
    value: float  # NaN if it could not be measured
    unit: str

    @property
    def text(self) -> str:
        if isnan(self.value):
            return "–"
        whole = abs(self.value) >= 100 or self.unit in ("ms", "/min", "°", "%")
        number = format(self.value, "z.0f" if whole else "z.2f" if self.unit == "mV" else "z.3g")
        return number + self.unit if self.unit in ("°", "%", "") else f"{number} {self.unit}"


@dataclass(frozen=True, eq=False)
class Review:
    """`lead_beats` are those of the chosen lead, which a codogram spells. `joint_beats` are those
    of all leads together, which make the median beat. `found` holds both before `corrections`.
    """

    recording: Recording
    found: tuple[Beats, Beats]
    corrections: Corrections
    lead_beats: Beats
    joint_beats: Beats
    analysis: EcgAnalysis | None = None
    why_no_analysis: str = ""

    @classmethod
    def of(cls, source: Source, progress: Progress = no_progress) -> "Review":
        recording = source.open(part_of(progress, 0, 0.2))
        alone = together = recording.beats(part_of(progress, 0.2, 0.55))
        if len(leads := usual_leads(recording.ecg_leads)) > 1:
            try:
                signals = signals_in_memory(recording, leads)
            except ValueError:  # the analysis will name the cause
                signals = None
            if signals is not None:
                together = found_beats(recording, signals, part_of(progress, 0.55, 0.9))
        review = cls(recording, (alone, together), Corrections(), alone, together)
        return review.corrected(Corrections.parse(source.corrections), part_of(progress, 0.9, 1))

    def corrected(self, corrections: Corrections, progress: Progress = no_progress) -> "Review":
        recording = self.recording
        alone, together = (
            corrections.apply(beats, recording.signal, recording.rate) for beats in self.found
        )
        review = Review(recording, self.found, corrections, alone, together)
        try:
            analysis = analyze_recording(recording, corrections, progress, found=self.found[1])
        except ValueError as error:
            return replace(review, why_no_analysis=str(error))
        return replace(review, analysis=analysis)

    @property
    def quality(self) -> tuple[str, str]:
        return self.analysis.quality if self.analysis else judge(self.joint_beats)

    @cached_property
    def measurements(self) -> list[Measurement]:
        """The main ones, in the order in which they are read."""
        if self.quality[0] == UNUSABLE:
            return []
        values, units = {}, {"heart rate": "/min"} | VARIABILITY
        if self.analysis:
            values, units = self.analysis.measurements, units | self.analysis.units
        if not self.analysis or self.lead_beats.duration >= SHORTEST:
            # The analysis reads only some strips of a long recording.
            values["heart rate"] = self.joint_beats.heart_rate
        if self.lead_beats.duration >= SHORTEST:
            values |= variability(self.lead_beats)
        # One lead has no axes, but a missing interval is news.
        shown = [
            name
            for name in MAIN_MEASUREMENTS
            if name in values and not (units[name] == "°" and isnan(values[name]))
        ]
        return [Measurement(name, values[name], units[name]) for name in shown]


def measured_stretch(name: str, analysis: EcgAnalysis) -> tuple[str, float, float] | None:
    """Where on the median beat a measurement is taken: its lead ("" for all), start and stop."""
    waves = analysis.boundaries
    st_end = min(waves.qrs_end + ST_SEGMENT, waves.t_end)
    stretches = {
        "P": (waves.p_onset, waves.p_end),
        "PR": (waves.p_onset, waves.qrs_onset),
        **dict.fromkeys(["Q", "R", "S", "QRS", "late"], (waves.qrs_onset, waves.qrs_end)),
        **dict.fromkeys(["J", "ST"], (waves.qrs_end, st_end)),
        "T": (st_end, waves.t_end),
        **dict.fromkeys(["QT", "QTc"], (waves.qrs_onset, waves.t_end)),
    }
    words = name.split()
    if name not in analysis.units or words[0] not in stretches:
        return None
    lead = words[-1] if len(words) > 1 and words[-1] in analysis.leads else ""
    return lead, *stretches[words[0]]
