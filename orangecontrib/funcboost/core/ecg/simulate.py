"""Simulated ECGs, for examples and tests. They are sums of bell curves and model no patient."""

import numpy as np

# Each wave's time from the R peak, width (both in seconds) and height (mV): P, Q, R, S and T.
NORMAL = ((-0.17, 0.022, 0.12), (-0.03, 0.009, -0.1), (0, 0.011, 1), (0.03, 0.01, -0.25),
          (0.25, 0.045, 0.3))  # fmt: skip
VENTRICULAR = ((0, 0.026, 1.4), (0.06, 0.028, -0.6), (0.28, 0.06, -0.45))

RHYTHMS = ("healthy", "atrial fibrillation", "ventricular ectopy")

type Waves = tuple[tuple[float, float, float], ...]


def draw_beats(
    times: np.ndarray, heights: np.ndarray, seconds: float, rate: float, waves: Waves = NORMAL
) -> np.ndarray:
    """A trace with no noise that has a beat of one shape at each time."""
    signal = np.zeros(round(seconds * rate))
    samples = np.round(times[:, None] * rate).astype(int) + np.arange(-rate // 2, rate // 2 + 1)
    lags = samples / rate - times[:, None]
    shapes = sum(top * np.exp(-(((lags - at) / width) ** 2) / 2) for at, width, top in waves)
    inside = (samples >= 0) & (samples < len(signal))
    np.add.at(signal, samples[inside].astype(int), (heights[:, None] * shapes)[inside])
    return signal


def simulate_ecg(
    rhythm: str = "healthy", seconds: float = 60, rate: float = 250, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """A trace in mV with one of `RHYTHMS`, and the times of its beats."""
    random = np.random.default_rng(seed)
    usual = random.uniform(0.65, 0.95)
    count = int(2 * seconds / usual) + 2
    breath = 2 * np.pi * np.arange(count) / random.uniform(4, 7) + random.uniform(0, 6)
    intervals = usual * (1 + 0.04 * np.sin(breath) + random.normal(0, 0.015, count))
    heights = random.uniform(0.8, 1.3) * (1 + 0.06 * np.sin(breath + 1))
    extra = np.zeros(count, bool)
    if rhythm == "atrial fibrillation":
        intervals = usual * random.uniform(0.55, 1.25, count)
    elif rhythm == "ventricular ectopy":
        extra[np.cumsum(random.integers(3, 8, count // 8))] = True
        intervals[extra] *= 0.65
        intervals[np.roll(extra, 1)] *= 1.35
    times = intervals.cumsum()
    inside = times < seconds - 0.2
    clock = np.arange(round(seconds * rate)) / rate
    signal = 0.08 * np.sin(2 * np.pi * 0.2 * clock + random.uniform(0, 6))
    signal += random.normal(0, 0.008, len(clock))
    waves: Waves = NORMAL
    if rhythm == "atrial fibrillation":
        waves = NORMAL[1:]
        signal += 0.03 * np.sin(2 * np.pi * 6 * clock + 2 * np.sin(2 * clock))
    own = tuple((at, width, top * random.uniform(0.8, 1.2)) for at, width, top in waves)
    for kind, shape in ((inside & ~extra, own), (inside & extra, VENTRICULAR)):
        signal += draw_beats(times[kind], heights[kind], seconds, rate, shape)
    return signal, times[inside]
