"""The same work on many recordings: each file opened once, on all cores, and remembered."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from functools import cache
from typing import Any, NamedTuple

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from ..files.errors import FileError
from ..files.recordings.reader import Recording, open_ecg
from ..inputs import Progress, no_progress, part_of
from ..signals.beats import Beats
from ..signals.corrections import Corrections
from .cache import FileCache, Stamp, stamp

# It must be picklable, and raises a ValueError to say why a recording is unusable.
type Work = Callable[[Recording, Corrections, Progress], Any]

BATCH = 16  # short recordings that another process takes at a time
LONG = 600.0  # seconds: such recordings go one by one, and only two are in memory at once
FILE_COST, WORTH_HELP = 100.0, 20_000.0  # in seconds of ECG: a file's overhead; a large job
MOST_CORES = 8


class Source(NamedTuple):
    """All that it takes to read a recording again as the user had it read."""

    path: str
    lead: str | None = None
    rate: float | None = None
    reading: str = ""  # more arguments of `read_ecg`, as JSON
    corrections: str = ""

    def open(self, progress: Progress = no_progress) -> Recording:
        options = json.loads(self.reading or "{}")
        return open_ecg(self.path, self.lead, self.rate, progress, **options)


class Processed(NamedTuple):
    source: Source
    result: Any  # the reason, as text, if the recording is unusable
    stamps: list[Stamp]  # of its files; none if they could not be read


# Like `share_out`.
type Sharing = Callable[[Work, list[Source], float, Progress], Iterator[Processed]]


def corrected_beats(
    recording: Recording, corrections: Corrections, progress: Progress = no_progress
) -> Beats:
    """The beats of a recording's chosen lead, or of an RR list."""
    return corrections.apply(recording.beats(progress), recording.signal, recording.rate)


def process_source(work: Work, source: Source, progress: Progress = no_progress) -> Processed:
    stamps: list[Stamp] = []
    try:
        recording = source.open(part_of(progress, 0, 0.1))
        stamps = stamp([*recording.files, recording.path.with_suffix(".atr")])
        result = work(recording, Corrections.parse(source.corrections), part_of(progress, 0.1, 1))
    except FileError as error:  # it may pass, as when a drive is back
        return Processed(source, str(error), [])
    except ValueError as error:
        result = str(error)
    return Processed(source, result, stamps)


def process_sources(
    work: Work,
    sources: Sequence[Source],
    seconds: float,
    store: FileCache | None = None,
    progress: Progress = no_progress,
    sharing: Sharing | None = None,
) -> Iterator[tuple[Source, Any]]:
    """Each source with its result or the reason for none, in any order.

    `seconds`, the recordings' usual duration, decides how the work is shared among the cores.
    """
    name, waiting, done = joblib.hash(work), [], 0

    def report(share: float) -> None:
        progress((done + share) / len(sources))

    for source in sources:
        report(0)
        result = store.get(repr((name, source))) if store else None
        if result is None:
            waiting.append(source)
        else:
            done += 1
            yield source, result
    try:
        for source, result, stamps in (sharing or share_out)(work, waiting, seconds, report):
            if store and stamps:
                store.put(repr((name, source)), stamps, result)
            done += 1
            yield source, result
    finally:
        if store:
            store.tidy()


def share_out(
    work: Work, sources: list[Source], seconds: float, progress: Progress, cores: int | None = None
) -> Iterator[Processed]:
    """This thread works from the start. Other processes join in once they are up."""
    helpers = 0
    if len(sources) > 1 and len(sources) * (FILE_COST + seconds) > WORTH_HELP:
        helpers = (cores or min(joblib.cpu_count(), 2 if seconds > LONG else MOST_CORES)) - 1
    size = 1 if seconds > LONG else BATCH
    waiting = sources[::-1]
    running: dict[Future, list[Source]] = {}
    try:
        started = [_pool(helpers).submit(process_batch, work, []) for _ in range(helpers)]
        while helpers and (waiting or running):
            progress(0)
            # Near the end a second batch would only keep this thread waiting.
            depth = 2 if len(waiting) > 4 * size * helpers else 1
            if len(waiting) > size and len(running) < depth * sum(f.done() for f in started):
                future = _pool(helpers).submit(process_batch, work, waiting[-size:])
                running[future] = [waiting.pop() for _ in range(size)]
                continue
            if waiting:
                yield process_source(work, waiting.pop(), progress)
            for future in wait(running, 0 if waiting else 0.1, FIRST_COMPLETED).done:
                yield from future.result()
                del running[future]
    except BrokenExecutor:  # the system ended a helper, so this thread does its share too
        _pool.cache_clear()
        waiting += [source for batch in running.values() for source in batch]
    while waiting:
        progress(0)
        yield process_source(work, waiting.pop(), progress)


def process_batch(work: Work, sources: list[Source]) -> list[Processed]:
    return [process_source(work, source) for source in sources]


@cache
def _pool(helpers: int) -> Executor:
    """Its processes stay for a minute, for the next widget, and then end by themselves."""
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    return ProcessPoolExecutor(helpers, timeout=60, env=one_thread)
