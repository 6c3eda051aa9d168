"""The measurements of a resting ECG, as doc/methods/twelve-leads.md defines them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..signals.boundaries import Boundaries
from ..signals.waves import across_leads, amplitudes, intervals, restlessness

INTERVALS = {
    "heart rate": "/min",
    "RR": "ms",
    "PR": "ms",
    "QRS": "ms",
    "QT": "ms",
    "QTc": "ms",
    "QTc Fridericia": "ms",
    "P duration": "ms",
    "T peak to end": "ms",
}
ACROSS_LEADS = {
    "P axis": "°",
    "QRS axis": "°",
    "T axis": "°",
    "QRS-T angle": "°",
    "limb voltage": "mV",
    "chest voltage": "mV",
    "Sokolow-Lyon": "mV",
    "right Sokolow-Lyon": "mV",
    "Cornell": "mV",
    "spike at QRS onset": "%",
    "spike before P": "%",
    "QRS sharpness": "%",
    "QRS starting speed": "%",
    "QRS finishing speed": "%",
    "QRS notching": "",
}
RHYTHM = {
    "RR variation": "%",
    "RR typical deviation": "%",
    "RR shortest": "%",
    "RR longest": "%",
    "RR range": "ms",
    "NN variation": "%",
    "RR typical change": "%",
    "RR largest change": "%",
    "RR sharpest rise": "%",
    "RR sharpest fall": "%",
    "RR abruptness": "",
    "bigeminy pattern": "%",
    "trigeminy pattern": "%",
    "beats of another shape": "%",
    "early beats of another shape": "%",
    "early beats of the usual shape": "%",
    "QRS likeness": "",
    "QRS least likeness": "",
    "oddest beat's difference": "%",
    "oddest beat's size": "%",
    "oddest beat's steepness": "%",
    "oddest beat's interval": "%",
    "oddest beat's pause": "%",
    "earliest beat's difference": "%",
    "earliest beat's likeness": "",
    "earliest beat's pause": "%",
    "P constancy": "",
    "P least constancy": "",
    "earliest beat's P constancy": "",
    "latest beat's P constancy": "",
    "atrial wave rate": "/min",
    "atrial wave regularity": "%",
    "atrial wave share": "%",
    "atrial wave size": "mV",
    "unconducted P pattern": "",
    "wave after T": "%",
}
EACH_LEAD = {
    "P": "mV",
    "P finish": "mV",
    "Q": "mV",
    "Q duration": "ms",
    "R": "mV",
    "R peak time": "ms",
    "R share": "%",
    "S": "mV",
    "late R": "mV",
    "QRS start": "mV",
    "QRS finish": "mV",
    "QRS area": "mV ms",
    "J": "mV",
    "ST": "mV",
    "ST slope": "mV/s",
    "T": "mV",
    "T trough": "mV",
    "T to QRS": "%",
}
WHOLE_ECG = INTERVALS | ACROSS_LEADS | RHYTHM


@lru_cache(32)
def measurement_units(leads: tuple[str, ...]) -> dict[str, str]:
    """The unit of each measurement of an ECG with these leads, by name. Do not change it."""
    suffixes = [f" {lead}" for lead in leads] if len(leads) > 1 else [""]
    return WHOLE_ECG | {name + lead: unit for name, unit in EACH_LEAD.items() for lead in suffixes}


def measure_ecg(
    beat: np.ndarray, leads: Sequence[str], boundaries: Boundaries, rhythm: dict[str, float]
) -> np.ndarray:
    """The values for `measurement_units`, from a levelled median beat with NaN for lost leads."""
    sound = np.isfinite(beat[:, 0])
    beat, names = beat[sound], [lead for lead, kept in zip(leads, sound, strict=True) if kept]
    each = amplitudes(beat, boundaries)
    whole = rhythm | intervals(boundaries, 60 / rhythm["heart rate"])
    whole |= across_leads(beat, names, boundaries, each)
    whole |= restlessness(beat, boundaries, rhythm["RR"] / 1000)
    by_lead = np.full((len(EACH_LEAD), len(leads)), np.nan, np.float32)
    missing = np.full(len(names), np.nan)
    by_lead[:, sound] = [each.get(name, missing) for name in EACH_LEAD]
    return np.append([whole.get(name, np.nan) for name in WHOLE_ECG], by_lead).astype(np.float32)
