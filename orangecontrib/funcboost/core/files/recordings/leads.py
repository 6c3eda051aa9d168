"""The channels of a recording, and which of them are ECG leads."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from string import digits

import numpy as np

from ..cells import name_key
from ..errors import FileError

MAX_SAMPLES = 160_000_000  # a lead: over a week at 250 Hz
# Keys are in `name_key` form, which turns the micro sign into Greek mu.
MILLIVOLTS = {"v": 1e3, "mv": 1.0, "uv": 1e-3, "μv": 1e-3, "nv": 1e-6, "мв": 1.0, "мкв": 1e-3}
MILLIVOLTS |= {"volt": 1e3, "millivolt": 1.0, "microvolt": 1e-3}

_ECG = r"ecg|ekg|экг|electrocardiogram"
_LEAD = r"(ml)?i{1,3}|av[rlf]|(mod\.)?v\d?r?(-v\d)?|(mcl|cm|cc|ml)\d?|v[xyz]|di{1,3}"
_UNTELLING = r"(ch(an(nel)?)?|sig(nal)?|values?|amplitude|voltage|data|raw|d|[mu]v|) ?\d*"
_OTHER_UNITS = r"mmhg|%|bpm|ohm|deg ?c|°c|l/min|g"


@dataclass(frozen=True)
class Channel:
    name: str
    unit: str
    rate: float
    load: Callable[[], np.ndarray]  # a fresh array in `unit`

    def millivolts(self) -> np.ndarray:
        """Values in no known unit are taken as they are."""
        signal = self.load()
        signal *= MILLIVOLTS.get(name_key(self.unit).removesuffix("s"), 1.0)
        return signal


def check_length(samples: float, name: str) -> None:
    if not samples <= MAX_SAMPLES:
        raise FileError(
            f"{name} comes to {samples:,.0f} samples a lead; the limit is {MAX_SAMPLES:,}. "
            "Split the recording."
        )


def lead_key(name: str) -> str:
    """One name for `II`, `MLII`, `ECG II` and `Lead II`."""
    short = re.sub(rf"^((ecg|ekg|lead)[ :-]*)+(?=({_LEAD})$)", "", name_key(name))
    return re.sub(r"^(ml|d)(?=i+$)", "", short)


def named_alike(one: str, other: str) -> bool:
    """Whether two leads are of one scheme: II and V1, or ECG1 and ECG2, but not II and ECG."""
    keys = lead_key(one), lead_key(other)
    standard = all(re.fullmatch(_LEAD, key) for key in keys)
    return standard or keys[0].rstrip(digits) == keys[1].rstrip(digits)


@lru_cache(1024)
def lead_rank(name: str, unit: str = "") -> int | None:
    """0 for lead II, 1 for another ECG lead, 2 for a name that tells nothing, None for no ECG."""
    key = lead_key(name)
    if re.fullmatch(_OTHER_UNITS, name_key(unit)):
        return None
    if key == "ii":
        return 0
    if re.fullmatch(_LEAD, key) or re.search(rf"{_ECG}|^lead", key):
        return 1
    return 2 if re.fullmatch(rf"{_UNTELLING}|record .*, signal \d+", key) else None


def told_apart(channels: Sequence[Channel]) -> list[Channel]:
    """A second channel named `ECG` becomes `ECG (2)`, so that it can be asked for."""
    uses: Counter[str] = Counter()
    renamed = []
    for channel in channels:
        uses[channel.name] += 1
        count = uses[channel.name]
        renamed.append(replace(channel, name=f"{channel.name} ({count})") if count > 1 else channel)
    return renamed


def ecg_channels(channels: Sequence[Channel]) -> list[Channel]:
    """The channels that are or may be ECG leads, best first."""
    ranks = [lead_rank(channel.name, channel.unit) for channel in channels]
    return [c for rank in range(3) for c, its in zip(channels, ranks, strict=True) if its == rank]


def named_channel(channels: Sequence[Channel], lead: str | int) -> Channel | None:
    if isinstance(lead, int):
        return channels[lead] if 0 <= lead < len(channels) else None
    matches = (c for key in (str, lead_key) for c in channels if key(c.name) == key(lead))
    return next(matches, None)
