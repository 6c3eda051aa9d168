"""The intervals, amplitudes and axes of a median beat."""

from collections.abc import Sequence

import numpy as np

from .band import RATE, samples
from .boundaries import Boundaries, sample_at, vector_speed
from .dominant import AFTER

FRONTAL = {"I": 0, "II": 60, "III": 120, "aVR": -150, "aVL": -30, "aVF": 90}  # degrees
CHEST = ("V1", "V2", "V3", "V4", "V5", "V6")
SMALLEST_R = 0.025  # mV: a smaller rise does not end a Q wave
EDGE = samples(0.04)  # the first and the last part of the QRS


def intervals(boundaries: Boundaries, interval: float) -> dict[str, float]:
    """In ms, for a beat that comes every `interval` seconds."""
    p_onset, p_end, onset, end, t_peak, t_end = 1000 * np.array(boundaries)
    return {
        "PR": onset - p_onset,
        "QRS": end - onset,
        "QT": t_end - onset,
        "QTc": (t_end - onset) / interval ** (1 / 2),
        "QTc Fridericia": (t_end - onset) / interval ** (1 / 3),
        "P duration": p_end - p_onset,
        "T peak to end": t_end - t_peak,
    }


def amplitudes(beat: np.ndarray, boundaries: Boundaries) -> dict[str, np.ndarray]:
    """For each lead of a levelled beat. Q and S are depths, so they are never negative."""
    onset, end = sample_at(boundaries.qrs_onset), sample_at(boundaries.qrs_end)
    qrs = beat[:, onset : end + 1]
    clock = np.arange(qrs.shape[1])
    risen = np.maximum.accumulate(qrs, axis=1) > SMALLEST_R
    q = -np.where(risen, 0, qrs).min(axis=1)
    peak = qrs.argmax(axis=1)
    trough = qrs.argmin(axis=1)[:, None]
    found = {
        "Q": q.clip(0),
        "Q duration": np.where(q > SMALLEST_R, (~risen).sum(axis=1) * 1000 / RATE, 0),
        "R": qrs.max(axis=1).clip(0),
        "R peak time": peak * 1000 / RATE,
        "S": (-np.where(risen, qrs, 0).min(axis=1)).clip(0),
        "late R": np.where(clock > trough, qrs, 0).max(axis=1).clip(0),
        "QRS start": qrs[:, :EDGE].mean(axis=1),
        "QRS finish": qrs[:, -EDGE:].mean(axis=1),
        "QRS area": qrs.sum(axis=1) * 1000 / RATE,
        "J": beat[:, end],
        "ST": beat[:, end + samples(0.06)],
    }
    found["R share"] = 100 * found["R"] / (found["R"] - qrs.min(axis=1).clip(None, 0) + 1e-6)
    found["ST slope"] = (found["ST"] - found["J"]) / 0.06
    if np.isfinite(boundaries.t_end):
        t_end = sample_at(boundaries.t_end)
        t_wave = beat[:, end + (t_end - end) // 3 : t_end + 1]
        found["T"] = _extreme(t_wave)
        found["T trough"] = (t_wave - beat[:, t_end, None]).min(axis=1)
        found["T to QRS"] = 100 * found["T"] / (np.ptp(qrs, axis=1) + 0.05)
    if np.isfinite(boundaries.p_onset):
        p_wave = beat[:, sample_at(boundaries.p_onset) : sample_at(boundaries.p_end) + 1]
        p_wave = p_wave - p_wave[:, :1]
        found["P"] = _extreme(p_wave)
        found["P finish"] = p_wave[:, p_wave.shape[1] // 2 :].mean(axis=1)
    return found


def across_leads(
    beat: np.ndarray, leads: Sequence[str], boundaries: Boundaries, each: dict[str, np.ndarray]
) -> dict[str, float]:
    """Axes and voltage criteria, from a beat of sound `leads` and their `amplitudes`."""
    limbs = [row for row, lead in enumerate(leads) if lead in FRONTAL]
    chest = [row for row, lead in enumerate(leads) if lead in CHEST]
    qrs = beat[:, sample_at(boundaries.qrs_onset) : sample_at(boundaries.qrs_end) + 1]
    span, found = np.ptp(qrs, axis=1), {}
    if len(limbs) >= 2:
        names = [leads[row] for row in limbs]
        for wave, name in (("P", "P"), ("QRS", "QRS area"), ("T", "T")):
            if name in each:
                found[f"{wave} axis"] = _axis(each[name][limbs], names)
        found["limb voltage"] = span[limbs].max()
    if chest:
        found["chest voltage"] = span[chest].max()
    if "T" in each and len(leads) > 2:
        area, t_wave = each["QRS area"], each["T"]
        cosine = area @ t_wave / (np.linalg.norm(area) * np.linalg.norm(t_wave) + 1e-9)
        found["QRS-T angle"] = np.degrees(np.arccos(np.clip(cosine, -1, 1)))
    height = dict(zip(leads, each["R"], strict=True))
    depth = dict(zip(leads, np.maximum(each["Q"], each["S"]), strict=True))
    lateral = np.fmax(height.get("V5", np.nan), height.get("V6", np.nan))
    found["Sokolow-Lyon"] = depth.get("V1", np.nan) + lateral
    found["Cornell"] = height.get("aVL", np.nan) + depth.get("V3", np.nan)
    found["right Sokolow-Lyon"] = height.get("V1", np.nan) + depth.get("V5", np.nan)
    return found | _sharpness(beat, boundaries)


def restlessness(beat: np.ndarray, boundaries: Boundaries, interval: float) -> dict[str, float]:
    """Waves where the heart should rest: those of flutter, or a P wave that was not conducted."""
    start = np.fmin(boundaries.p_onset, boundaries.qrs_onset)
    rest = np.array([boundaries.t_end + 0.03, min(interval + start - 0.03, AFTER / RATE)])
    if not rest[1] - rest[0] > 0.04:
        return {}
    speed = vector_speed(beat, 0.008)
    atrial = speed[max(0, sample_at(start - 0.1)) : sample_at(boundaries.qrs_onset - 0.02)]
    fastest = speed[sample_at(rest[0]) : sample_at(rest[1])].max()
    return {"wave after T": 100 * fastest / (atrial.max() + 1e-9)}


def _sharpness(beat: np.ndarray, boundaries: Boundaries) -> dict[str, float]:
    """A pacemaker's spike is sharper than any wave, and a delta wave is slower than a usual QRS."""
    onset, end = sample_at(boundaries.qrs_onset), sample_at(boundaries.qrs_end)
    speed = np.linalg.norm(np.diff(beat), axis=0) + 1e-9
    jerk = np.linalg.norm(np.diff(beat, 4), axis=0) + 1e-9
    size = np.linalg.norm(beat[:, onset : end + 1], axis=0).max() + 1e-9
    qrs = speed[onset : end + 1]
    return {
        "spike at QRS onset": 100
        * jerk[onset - samples(0.03) : onset + samples(0.03)].max()
        / size,
        "spike before P": 100
        * jerk[max(0, onset - samples(0.3)) : onset - samples(0.06)].max()
        / size,
        "QRS sharpness": 100 * jerk[onset : end + 1].max() / size,
        "QRS starting speed": 100 * qrs[: samples(0.032)].mean() / qrs.max(),
        "QRS finishing speed": 100 * qrs[-EDGE:].mean() / qrs.max(),
        "QRS notching": qrs.sum() / size,
    }


def _extreme(waves: np.ndarray) -> np.ndarray:
    top, bottom = waves.max(axis=1), waves.min(axis=1)
    return np.where(top > -bottom, top, bottom)


def _axis(values: np.ndarray, leads: Sequence[str]) -> float:
    """The direction, in degrees, whose projections on the limb leads fit `values` best."""
    angles = np.radians([FRONTAL[lead] for lead in leads])
    gains = np.array([np.sqrt(3) / 2 if lead.startswith("a") else 1 for lead in leads])
    directions = gains * np.array([np.cos(angles), np.sin(angles)])
    left, down = np.linalg.solve(directions @ directions.T, directions @ values)
    return float(np.degrees(np.arctan2(down, left)))
