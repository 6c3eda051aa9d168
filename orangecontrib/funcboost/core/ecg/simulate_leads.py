"""Simulated twelve-lead ECGs, for examples and tests: one moving vector, seen from each lead."""

from collections.abc import Mapping

import numpy as np

from ..files.recordings.leads import LIMB_LEADS
from .simulate import draw_beats

DISEASES = (
    "inferior infarction",
    "right bundle branch block",
    "left ventricular hypertrophy",
    "first-degree block",
    "atrial fibrillation",
)
# Each wave's time from the R peak and width (seconds), and its vector (mV): left, down, forward.
WAVES = {
    "right P": (-0.165, 0.019, 0.03, 0.08, 0.05),
    "left P": (-0.13, 0.019, 0.06, 0.05, -0.03),
    "Q": (-0.024, 0.008, -0.12, -0.02, 0.25),
    "R": (0, 0.011, 0.95, 0.6, -0.1),
    "S": (0.021, 0.01, -0.15, -0.1, -0.7),
    "late R": (0.055, 0.017, 0, 0, 0),
    "ST": (0.19, 0.06, 0.08, 0.05, 0.06),
    "T": (0.26, 0.036, 0.2, 0.13, 0.1),
}
# What a disease at its fullest adds to the waves.
CHANGES: dict[str, dict[str, tuple[float, ...]]] = {
    "inferior infarction": {
        "Q": (0.004, 0.004, 0.05, -0.4, 0),
        "R": (0, 0, 0, -0.35, 0),
        "T": (0, 0, 0, -0.25, 0),
    },
    "right bundle branch block": {
        "S": (0, 0, 0, 0, 0.45),
        "late R": (0, 0, -0.28, 0, 0.45),
        "T": (0.015, 0, 0, 0, -0.16),
    },
    "left ventricular hypertrophy": {
        "R": (0, 0.001, 0.7, 0, -0.2),
        "S": (0, 0.001, 0, 0, -0.55),
        "ST": (0, 0, -0.12, 0, 0.02),
        "T": (0, 0, -0.17, 0, 0.02),
    },
    "first-degree block": {"right P": (-0.1, 0, 0, 0, 0), "left P": (-0.1, 0, 0, 0, 0)},
}
# The direction and strength with which I, II and V1 to V6 see the vector.
LEAD_VECTORS = np.array(
    [
        (0.8, 0, 0),
        (0.45, 0.95, 0),
        (-0.4, 0, 1.0),
        (0.1, 0, 1.5),
        (0.65, 0.1, 1.2),
        (1.15, 0.2, 0.7),
        (1.2, 0.2, 0.25),
        (1.0, 0.2, -0.1),
    ]
)


def simulate_twelve_leads(
    diseases: Mapping[str, float] | None = None,
    seconds: float = 10,
    rate: float = 500,
    seed: int = 0,
) -> np.ndarray:
    """The standard leads by samples, in mV. `diseases` gives some `DISEASES` a severity up to 1."""
    random, diseases = np.random.default_rng(seed), diseases or {}
    fibrillates = "atrial fibrillation" in diseases
    usual = random.uniform(0.7, 1.05)
    count = int(2 * seconds / usual) + 2
    spread = random.uniform(0.005, 0.05) + 0.2 * diseases.get("atrial fibrillation", 0)
    times = (usual * (1 + spread * random.uniform(-1.7, 1.7, count))).cumsum() - usual / 2
    times = times[times < seconds]
    waves = _own_waves(diseases, usual, random)[2 if fibrillates else 0 :]
    heights = 1 + 0.04 * np.sin(1.5 * times + random.uniform(0, 6))  # breathing
    vector = np.array(
        [
            draw_beats(times, heights, seconds, rate, tuple(map(tuple, waves[:, [0, 1, axis]])))
            for axis in (2, 3, 4)
        ]
    )
    clock = np.arange(vector.shape[1]) / rate
    if fibrillates:
        vector += np.outer([0, 0.02, 0.03], np.sin(2 * np.pi * 6 * clock + 3 * np.sin(2 * clock)))
    leads = (LEAD_VECTORS + random.normal(0, 0.08, LEAD_VECTORS.shape)) @ vector
    leads += 0.08 * np.sin(2 * np.pi * 0.2 * clock + random.uniform(0, 6, (len(leads), 1)))
    leads += random.normal(0, random.uniform(0.004, 0.015), leads.shape)
    return np.vstack([np.array([*LIMB_LEADS.values()]) @ leads[:2], leads[2:]])


def _own_waves(
    diseases: Mapping[str, float], interval: float, random: np.random.Generator
) -> np.ndarray:
    """The rows of `WAVES` for one patient. Healthy hearts differ as much as mild disease does."""
    waves = np.array(list(WAVES.values()))
    for disease, changes in CHANGES.items():
        severity = diseases.get(disease, 0) + random.normal(0, 0.17)
        for name, change in changes.items():
            waves[list(WAVES).index(name)] += severity * np.array(change)
    waves[-2:, 0] *= interval ** (1 / 3) * random.uniform(0.93, 1.07)
    waves[:, 2:] *= random.uniform(0.8, 1.2) * random.uniform(0.85, 1.15, (len(waves), 3))
    turn = random.normal(0, 0.25)  # of the axis, in radians
    waves[:, 2:4] = waves[:, 2:4] @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    return waves
