"""The leads of a recording that are analyzed together: which, their beats, and those lost."""

from collections.abc import Sequence

import numpy as np

from ..files.recordings.leads import STANDARD_LEADS, standard_name
from ..files.recordings.reader import Recording
from ..inputs import Progress, no_progress
from ..signals.band import filtered_strip
from ..signals.beats import Beats, find_beats
from ..signals.corrections import Corrections
from ..signals.dominant import dominant_beat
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


def found_beats(
    recording: Recording, signals: np.ndarray | None, progress: Progress = no_progress
) -> Beats:
    """The beats of `signals` from `signals_in_memory`, or with none, of the chosen lead."""
    if signals is None:
        return recording.beats(progress)
    beats = find_beats(signals, recording.rate, progress)
    resting = len(signals) > 2 and beats.duration <= RESTING
    if not resting or beats.fault or not len(beats.doubtful) or beats.usable_share >= 0.9:
        return beats
    # Complexes that seem noise in one lead, as paced ones may, are beats if all leads agree.
    accepted = Corrections(accepted=((0, beats.duration),))
    everything = accepted.apply(beats, recording.signal, recording.rate)
    if len(everything) < 4:
        return beats
    dominant = dominant_beat(filtered_strip(signals, recording.rate), everything.times)
    return everything if dominant.is_heartbeat else beats


def usable_beats(recording: Recording, corrections: Corrections, found: Beats) -> Beats:
    """The beats with the user's corrections. A ValueError says why they cannot be used."""
    beats = corrections.apply(found, recording.signal, recording.rate) if corrections else found
    verdict, reason = judge(beats)
    if verdict == UNUSABLE:
        raise ValueError(reason)
    return beats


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
