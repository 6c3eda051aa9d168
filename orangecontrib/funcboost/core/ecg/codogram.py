"""Beats as letters, and the counts of the words that they spell."""

from itertools import groupby, product

import numpy as np

from ..signals.beats import Beats

USPENSKIY = "ABCDEF"
# From an interval much shorter than the last to one much longer.
INTERVALS_ONLY = "UVWXYZ"
INTERVAL_STEPS = np.log([1 / 1.1, 1 / 1.025, 1, 1.025, 1.1])
MEANINGS = {
    "A": "a taller beat with a somewhat longer interval",
    "B": "a somewhat lower beat with a shorter interval",
    "C": "a taller beat with a shorter interval",
    "D": "a lower beat with a longer interval",
    "E": "a somewhat taller beat with a longer interval",
    "F": "a lower beat with a somewhat shorter interval",
    "U": "a much shorter interval",
    "V": "a shorter interval",
    "W": "a barely shorter interval",
    "X": "an equal or barely longer interval",
    "Y": "a longer interval",
    "Z": "a much longer interval",
}
TIE = 1e-8  # a relative change this small is rounding, and no change counts as a rise


def codogram(beats: Beats, alphabet: str | None = None) -> str:
    """A letter for each change from one beat to the next, and a space at each gap.

    Parameters
    ----------
    beats : Beats
        From `find_beats` or a recording's ``beats()``.
    alphabet : {"ABCDEF", "UVWXYZ"}, optional
        By default Uspenskiy's, the first, unless the beats have no amplitudes.
    """
    return " ".join(letters(beats, alphabet or usual_alphabet(beats)).tobytes().decode().split())


def letters(beats: Beats, alphabet: str) -> np.ndarray:
    """The letter (one byte) of each beat from the second to the last but one; blank at a gap."""
    longer = np.diff(np.log(beats.intervals))
    if alphabet == INTERVALS_ONLY:
        codes = INTERVAL_STEPS.searchsorted(longer + TIE)
        known = np.isfinite(longer)
    else:
        taller = np.diff(np.log(beats.amplitudes[:-1]))
        # The angle arctan(R/T) rises when R/T does.
        signs = 4 * (taller >= -TIE) + 2 * (longer >= -TIE) + (taller - longer >= -TIE)
        codes = np.array([USPENSKIY.index(letter) for letter in "FBDDCCEA"])[signs]
        known = np.isfinite(taller + longer)
    return np.frombuffer(f"{alphabet} ".encode(), "S1")[np.where(known, codes, len(alphabet))]


def word_beats(beats: Beats, word: str) -> np.ndarray:
    """The times of the beats that spell a word, a row for each occurrence.

    A letter compares two intervals, so a word takes two beats more than it has letters.
    """
    spelled = letters(beats, alphabet_of(word))
    starts = np.arange(len(spelled) - len(word) + 1)
    for place, letter in enumerate(word):
        starts = starts[spelled[starts + place] == letter.encode()]
    return beats.times[starts[:, None] + np.arange(len(word) + 2)]


def word_times(beats: Beats, alphabet: str, words: list[str]) -> np.ndarray:
    """The times of the first and the last lettered beat of each occurrence of the words."""
    spans = np.vstack([np.empty((0, 2)), *(word_beats(beats, word)[:, [1, -2]] for word in words)])
    return spans[spans[:, 0].argsort()]


def word_meaning(word: str) -> str:
    """What the beats that spell a word do, each compared with the one before it.

    Parameters
    ----------
    word : str
        Such as "CEB" or "UZX".
    """
    steps = []
    for letter, repeats in groupby(word):
        count = len(list(repeats))
        times = {1: "", 2: " (twice)"}.get(count, f" ({count} times)")
        steps.append(MEANINGS[letter] + times)
    return ", then ".join(steps)


def usual_alphabet(beats: Beats) -> str:
    return INTERVALS_ONLY if np.isnan(beats.amplitudes).any() else USPENSKIY


def all_words(alphabet: str = USPENSKIY, length: int = 3) -> list[str]:
    return ["".join(word) for word in product(alphabet, repeat=length)]


def words_in(text: str, alphabet: str = USPENSKIY, length: int = 3) -> np.ndarray:
    """Each overlapping word of a codogram, as its place in `all_words`. None spans a gap."""
    text = " ".join(text.upper().split())
    if strangers := set(text) - set(alphabet + " "):
        raise ValueError(
            f"A codogram holds the letters {alphabet[0]} to {alphabet[-1]} and spaces, "
            f"but this one has {min(strangers)!r}."
        )
    if len(text) < length:
        return np.empty(0, np.int16)
    codes = np.frombuffer(text.encode(), np.uint8).astype(int) - ord(alphabet[0])
    codes[codes < 0] = -(len(alphabet) ** length)  # so that a word with a space is negative
    words = np.convolve(codes, len(alphabet) ** np.arange(length), "valid")
    return words[words >= 0].astype(np.int16)


def alphabet_of(text: str) -> str:
    return INTERVALS_ONLY if text.lstrip().upper().startswith(tuple(INTERVALS_ONLY)) else USPENSKIY


def trigram_counts(text: str) -> np.ndarray:
    """How often each of the 216 words of three letters occurs, from AAA to FFF.

    Parameters
    ----------
    text : str
        A codogram in either alphabet, with a space at each gap.
    """
    return np.bincount(words_in(text, alphabet_of(text)), minlength=216)
