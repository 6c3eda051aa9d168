"""The leads of a recording that are analyzed together: which, their beats, and those lost."""

from collections.abc import Sequence

import numpy as np

from ..files.recordings.leads import STANDARD_LEADS, standard_name
from ..files.recordings.reader import Recording
from ..inputs import Progress
from ..signals.beats import Beats, find_beats
from ..signals.corrections import Corrections
from ..signals.dominant import dominant_beat
from ..signals.strip import filtered_strip
from .coding import FAIR, UNUSABLE, judge

RESTING = 30.0  # seconds: a recording that is short enough to be judged as a whole
MOST_VALUES = 20_000_000  # of all leads together; in a longer recording, beats are found in one


def usual_leads(leads: Sequence[str]) -> tuple[str, ...]:
    """The standard ones among `leads`, in their order; all of them if under two are standard."""
    standard = tuple(lead for lead in STANDARD_LEADS if lead in leads)
    return standard if len(standard) > 1 else tuple(leads)


def lead_names(recording: Recording, leads: Sequence[str]) -> tuple[str, ...]:
    """`leads`, or with none, the recording's own chosen lead."""
    if recording.intervals is not None:
        raise ValueError("A list of RR intervals has no beat shapes.")
    return tuple(leads) or (standard_name(recording.lead),)


def signals_in_memory(recording: Recording, leads: Sequence[str]) -> np.ndarray | None:
    """The leads in mV, if enough of them are there. None if they are too long to hold at once."""
    recording.check_unit()
    if len(leads) > 1 and recording.samples * len(leads) > MOST_VALUES:
        return None
    signals = recording.signals(leads)
    check_leads(recording, leads, np.isfinite(signals).any(axis=1))
    return signals


def beats_of_leads(
    recording: Recording, corrections: Corrections, signals: np.ndarray | None, progress: Progress
) -> Beats:
    """The corrected beats of `signals`, or else of the chosen lead. It refuses unusable ones."""
    beats = find_beats(recording.signal if signals is None else signals, recording.rate, progress)
    doubted = len(beats.doubtful) and beats.usable_share < 0.9
    if doubted and signals is not None and len(signals) > 2 and beats.duration <= RESTING:
        beats = _reconsidered(beats, signals, recording.rate)
    if corrections:
        beats = corrections.apply(beats, recording.signal, recording.rate)
    verdict, reason = judge(beats)
    if verdict == UNUSABLE:
        raise ValueError(reason)
    return beats


def _reconsidered(beats: Beats, signals: np.ndarray, rate: float) -> Beats:
    """Complexes that seemed noise in one lead, as paced ones may, are beats if all leads agree."""
    everything = Corrections(accepted=((0, beats.duration),)).apply(beats)
    if beats.fault or len(everything) < 4:
        return beats
    dominant = dominant_beat(filtered_strip(signals, rate), everything.times)
    return everything if dominant.is_heartbeat else beats


def check_leads(recording: Recording, leads: Sequence[str], sound: np.ndarray) -> None:
    """One bad lead is lost alone, and so are more as long as most are left."""
    lost = [lead for lead, kept in zip(leads, sound, strict=True) if not kept]
    if sound.any() and (len(lost) < 2 or len(lost) < len(leads) / 2):
        return
    if absent := [lead for lead in lost if standard_name(lead) not in recording.ecg_leads]:
        raise ValueError(
            f"It has no lead {', '.join(absent)}. It has {', '.join(recording.ecg_leads[:15])}."
        )
    raise ValueError(f"Too many leads are blank or noise: {', '.join(lost)}.")


def with_lost_leads(
    quality: tuple[str, str], leads: Sequence[str], sound: np.ndarray
) -> tuple[str, str]:
    if sound.all():
        return quality
    lost = ", ".join(lead for lead, kept in zip(leads, sound, strict=True) if not kept)
    return FAIR, f"{quality[1]} Left out as absent, blank or noise: {lost}.".strip()
