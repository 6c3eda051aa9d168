"""Which channels of a recording are ECG leads, and what they are called."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial
from string import digits

import numpy as np

from ...roles import name_key
from ...signals.beats import RATES, find_beats
from .contents import Channel

STANDARD_LEADS = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
# What a channel's name says about it, from the best sign of an ECG to the worst.
LEAD_II, ECG_LEAD, UNTELLING, UNKNOWN, NO_ECG = range(5)
# Each limb lead as a sum of I and II (Einthoven and Goldberger).
LIMB_LEADS = {
    "I": (1, 0), "II": (0, 1), "III": (-1, 1),
    "aVR": (-0.5, -0.5), "aVL": (1, -0.5), "aVF": (-0.5, 1),
}  # fmt: skip
_STANDARD = {name.lower(): name for name in STANDARD_LEADS}
_ECG = r"ecg|ekg|экг|electrocardiogram"
_WORD_FOR_LEAD = r"lead|ableitung|d[ée]riva\w+|отведение"
_LEAD = r"(ml)?i{1,3}|av[rlf]|(mod\.)?v\d?r?(-v\d)?|(mcl|cm|cc|ml)\d?|v[xyz]|di{1,3}"
_UNTELLING = r"(ch(an(nel)?)?|sig(nal)?|values?|amplitude|voltage|data|raw|d|[mu]v|m?s|) ?\d*"
_OTHER_SIGNAL = (
    r"\b(e[emo]g|eda|gsr|ppg|bvp|pleth\w*|pulse?|resp\w*|breath\w*|atmung|flow|[ans]?i?bp|art|pap"
    r"|cvp|pressure|s[pa]o2|co2|temp\w*|acc\w*|gyr\w*|hr|heart ?rate|marker|event|status"
    r"|qtc?|pr|pq|qrs)\d*\b"
)
_OTHER_UNITS = r"mmhg|%|bpm|ohm|deg ?c|°c|l/min|m?g"


@lru_cache(1024)
def lead_key(name: str) -> str:
    """One name for `II`, `MLII`, `ECG II` and `Lead II`."""
    prefix = rf"^((mdc|{_ECG}|{_WORD_FOR_LEAD})[ :-]*)+(?=({_LEAD})$)"
    return re.sub(r"^(ml|d)(?=i+$)", "", re.sub(prefix, "", name_key(name)))


@lru_cache(1024)
def standard_name(name: str) -> str:
    """`aVR` for `AVR`, and `II` for `MLII`. A name of no standard lead stays."""
    return _STANDARD.get(lead_key(name), name)


def named_alike(one: str, other: str) -> bool:
    """Whether two leads are of one scheme: II and V1, or ECG1 and ECG2, but not II and ECG."""
    keys = lead_key(one), lead_key(other)
    standard = all(re.fullmatch(_LEAD, key) for key in keys)
    return standard or keys[0].rstrip(digits) == keys[1].rstrip(digits)


@lru_cache(1024)
def lead_rank(name: str, unit: str = "") -> int:
    key = lead_key(name)
    if re.fullmatch(_OTHER_UNITS, name_key(unit)):
        return NO_ECG
    if key == "ii":
        return LEAD_II
    if re.fullmatch(_LEAD, key) or re.search(rf"{_ECG}|^({_WORD_FOR_LEAD})", key):
        return ECG_LEAD
    if re.fullmatch(rf"{_UNTELLING}|record .*, signal \d+", key):
        return UNTELLING
    return NO_ECG if re.search(_OTHER_SIGNAL, key) else UNKNOWN


def told_apart(channels: Sequence[Channel]) -> list[Channel]:
    """A second channel named `ECG` becomes `ECG (2)`, so that it can be asked for."""
    uses: Counter[str] = Counter()
    renamed = []
    for channel in channels:
        uses[channel.name] += 1
        count = uses[channel.name]
        renamed.append(channel._replace(name=f"{channel.name} ({count})") if count > 1 else channel)
    return renamed


def named_channel(channels: Sequence[Channel], lead: str | int) -> Channel | None:
    if isinstance(lead, int):
        return channels[lead] if 0 <= lead < len(channels) else None
    matches = (c for key in (str, lead_key) for c in channels if key(c.name) == key(lead))
    return next(matches, None)


def derived_leads(channels: Sequence[Channel]) -> list[Channel]:
    """The limb leads that a file lacks, which follow from any two that it has."""
    stored = {standard_name(channel.name): channel for channel in reversed(channels)}
    known = [name for name in LIMB_LEADS if name in stored][:2]
    missing = [name for name in LIMB_LEADS if name not in stored]
    if len(known) < 2 or not missing:
        return []
    one, other = (stored[name] for name in known)
    if (one.unit, one.rate, one.samples) != (other.unit, other.rate, other.samples):
        return []

    def load(weights: list[float], start: int, stop: int) -> np.ndarray:
        first, second = one.load(start, stop), other.load(start, stop)
        if is_flat(first) or is_flat(second):
            return np.full_like(first, np.nan)
        return weights[0] * first + weights[1] * second

    inverse = np.linalg.inv([LIMB_LEADS[name] for name in known])
    return [
        one._replace(name=name, load=partial(load, (LIMB_LEADS[name] @ inverse).tolist()))
        for name in missing
    ]


def is_flat(values: np.ndarray) -> bool:
    if len(values) and abs(values[0] - values[len(values) // 2]) > 0:  # mostly enough to tell
        return False
    return not (len(values) and np.fmin.reduce(values) < np.fmax.reduce(values))


def ecg_channels(channels: Sequence[Channel]) -> list[Channel]:
    """The ECG leads, best first: by their names, or else by having heartbeats."""
    ranks = {channel.name: lead_rank(channel.name, channel.unit) for channel in channels}
    ranks |= {each.name: min(ranks[each.name], ECG_LEAD) for each in channels if each.marked}
    ranked = sorted(channels, key=lambda channel: ranks[channel.name])
    if named := [channel for channel in ranked if ranks[channel.name] <= ECG_LEAD]:
        return named
    possible = [channel for channel in ranked if ranks[channel.name] < NO_ECG]
    untelling = [channel for channel in possible if ranks[channel.name] == UNTELLING]
    if len(possible) == len(untelling) == 1:
        return possible
    sharpness = {channel.name: _sharpness_of_beats(channel) for channel in possible[:64]}
    best = max(sharpness.values(), default=0)
    return [channel for channel in possible if sharpness.get(channel.name, 0) > 0.6 * best]


def _sharpness_of_beats(channel: Channel) -> float:
    """How much of its height a beat rises in 30 ms: most in an ECG, little in a pulse wave.

    0 for a channel with no beats, and for a counter or a switch, whose jumps look like beats.
    """
    rate = channel.rate
    if not RATES[0] <= rate <= RATES[1]:
        return 0
    start = max(0, channel.samples // 2 - round(30 * rate))
    values = channel.load(start, min(channel.samples, start + round(60 * rate)))
    steps = np.diff(values)
    if len(values) < rate or len(np.unique(steps)) < 8:
        return 0
    beats = find_beats(values, rate)
    if beats.usable_share < 0.3:
        return 0
    reach, lag = round(0.2 * rate), round(0.03 * rate)
    around = np.round(beats.times * rate).astype(int)[:, None] + np.arange(-reach, reach)
    shapes = np.nan_to_num(values[around.clip(0, len(values) - 1)])
    rises = np.abs(shapes[:, lag:] - shapes[:, :-lag]).max(axis=1)
    return float(np.median(rises) / np.median(np.ptp(shapes, axis=1)))
