"""A user's corrections of the beats that were found."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .beats import Beats, possible_intervals
from .measure import complexes_near

SAME_BEAT = 0.1  # seconds: no two beats lie nearer than this


@dataclass(frozen=True)
class Corrections:
    """Beats added and deleted by hand, and rejected stretches that are accepted after all.

    ``str`` gives a text that a table or a workflow can hold, and `parse` reads it back.

    Parameters
    ----------
    added, deleted : tuple of float
        Seconds from the start of the recording.
    accepted : tuple of (float, float)
        The start and stop of each stretch, in seconds.
    """

    added: tuple[float, ...] = ()
    deleted: tuple[float, ...] = ()
    accepted: tuple[tuple[float, float], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.deleted or self.accepted)

    def __str__(self) -> str:
        entries = [f"add {time:.3f}" for time in self.added]
        entries += [f"delete {time:.3f}" for time in self.deleted]
        entries += [f"accept {start:.3f} {stop:.3f}" for start, stop in self.accepted]
        return "; ".join(entries)

    @classmethod
    def parse(cls, text: str) -> "Corrections":
        """The corrections in a text such as ``add 1.2; delete 3.4; accept 10 20``."""
        added, deleted, accepted = [], [], []
        for entry in filter(str.strip, text.split(";")):
            action, *numbers = entry.split()
            try:
                times = np.asarray_chkfinite(numbers, dtype=float).tolist()
            except ValueError:
                times = []
            match action, times:
                case "add", [time]:
                    added.append(time)
                case "delete", [time]:
                    deleted.append(time)
                case "accept", [start, stop]:
                    accepted.append((start, stop))
                case _:
                    raise ValueError(
                        f"The correction '{entry.strip()[:40]}' cannot be read. "
                        "Make the corrections in ECG Viewer."
                    )
        return cls(tuple(added), tuple(deleted), tuple(accepted))

    def adding(self, time: float) -> "Corrections":
        """With a beat at `time`. Adding a deleted beat brings it back."""
        if (deleted := _without(self.deleted, time)) != self.deleted:
            return replace(self, deleted=deleted)
        return replace(self, added=(*_without(self.added, time), round(float(time), 3)))

    def deleting(self, time: float) -> "Corrections":
        """With no beat at `time`. Deleting an added beat takes it back."""
        if (added := _without(self.added, time)) != self.added:
            return replace(self, added=added)
        return replace(self, deleted=(*_without(self.deleted, time), round(float(time), 3)))

    def accepting(self, start: float, stop: float) -> "Corrections":
        """With the rejection of a stretch overruled."""
        stretch = round(float(start), 3), round(float(stop), 3)
        return replace(self, accepted=(*self.accepted, stretch))

    def apply(self, beats: Beats, signal: ArrayLike = (), rate: float = np.nan) -> Beats:
        """The corrected beats. New ones are measured in `signal`; an RR list has none."""
        if not self:
            return beats
        overruled = beats.doubtful[self._accepts(beats.doubtful)]
        new = np.sort(np.concatenate([self.added, overruled]))
        new = new[(new >= 0) & (new <= beats.duration)]
        amplitudes = np.full(len(new), np.nan)
        traced = np.size(signal) > 0
        if traced and len(new):
            new, amplitudes, *_ = complexes_near(np.asarray(signal), rate, new, beats.times)
            new, amplitudes = new[amplitudes > 0], amplitudes[amplitudes > 0]
        fresh = ~_near(new, beats.times) & (np.diff(new, prepend=-np.inf) > SAME_BEAT)
        times = np.concatenate([beats.times, new[fresh]])
        kept = np.argsort(times)
        kept = kept[~_near(times[kept], np.sort(self.deleted))]
        times = times[kept]
        return replace(
            beats,
            times=times,
            amplitudes=np.concatenate([beats.amplitudes, amplitudes[fresh]])[kept],
            linked=self._links(beats, times) & possible_intervals(np.diff(times), traced),
            doubtful=np.setdiff1d(beats.doubtful, overruled),
            fault="" if self.accepted else beats.fault,
        )

    def _accepts(self, times: np.ndarray) -> np.ndarray:
        starts, stops = np.reshape(self.accepted, (-1, 2)).T
        return ((times[:, None] >= starts) & (times[:, None] <= stops)).any(axis=1)

    def _links(self, beats: Beats, times: np.ndarray) -> np.ndarray:
        """A new interval counts unless it spans a gap that the user has left alone."""
        gaps = np.column_stack([beats.times[:-1], beats.times[1:]])[~beats.linked]
        added = np.sort(self.added)
        filled = added.searchsorted(gaps[:, 0]) < added.searchsorted(gaps[:, 1])
        linked = np.ones(len(times[1:]), bool)
        for start, stop in gaps[~filled]:
            first = max(0, times.searchsorted(start, "right") - 1)
            linked[first : times.searchsorted(stop)] = False
        return linked | self._accepts((times[:-1] + times[1:]) / 2)


def _without(times: tuple[float, ...], time: float) -> tuple[float, ...]:
    return tuple(each for each in times if abs(each - time) > SAME_BEAT)


def _near(times: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which times have one of the sorted `others` for the same beat."""
    return others.searchsorted(times - SAME_BEAT) < others.searchsorted(times + SAME_BEAT)
