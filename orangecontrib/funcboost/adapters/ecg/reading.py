"""From the rows of a table back to their recordings."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.misc.environ import cache_dir

from ...core.ecg import columns as names
from ...core.ecg.analysis import EcgAnalysis, analyze_recording
from ...core.ecg.batch import Sharing, Source, Work, corrected_beats, process_sources
from ...core.ecg.cache import FileCache
from ...core.ecg.leads import usual_leads
from ...core.files.recordings.leads import named_alike
from ...core.inputs import Progress, no_progress
from ...core.signals.beats import Beats
from .tables import has_recordings, numbers, texts

SHARED = 0.95  # of the recordings must have a lead: a stray file does not cost a cohort its leads

_means: ContextVar[tuple[FileCache | None, Sharing]] = ContextVar("means of reading")


def _whole(result: Any) -> Any:
    return result


def sources(table: Table, trained_lead: str = "") -> list[Source]:
    """A model reads the lead that it was trained on, wherever leads are named as that one is."""
    if not has_recordings(table.domain):
        raise ValueError("The data has no column 'file' of recordings. Connect Import ECG.")
    leads = texts(table, names.LEAD)
    if trained_lead:
        read_as = {lead: trained_lead for lead in set(leads) if named_alike(lead, trained_lead)}
        leads = [read_as.get(lead, lead) for lead in leads]
    rates = [rate if rate > 0 else None for rate in numbers(table, names.RATE).tolist()]
    return list(
        map(
            Source,
            texts(table, names.FILE),
            [lead or None for lead in leads],
            rates,
            texts(table, names.READING),
            texts(table, names.CORRECTIONS),
        )
    )


def for_each_recording(
    work: Work,
    table: Table,
    progress: Progress = no_progress,
    trained_lead: str = "",
    keep: Callable[[Any], Any] = _whole,
) -> list[Any]:
    """`work` on each row's recording, or the reason why that is unusable.

    Rows that share a recording share the work. `keep` picks from each result what is needed,
    so that the rest does not stay in memory.
    """
    rows = sources(table, trained_lead)
    seconds = float(np.nansum(numbers(table, names.DURATION))) / max(1, len(rows))
    store, sharing = _means.get(None) or (file_cache(), None)
    found = process_sources(work, list(dict.fromkeys(rows)), seconds, store, progress, sharing)
    done = {source: got if isinstance(got, str) else keep(got) for source, got in found}
    return [done[source] for source in rows]


def read_beats(
    table: Table, progress: Progress = no_progress, trained_lead: str = ""
) -> list[Beats | str]:
    """Each row's beats with the user's corrections, or the reason why its file cannot be read."""
    return for_each_recording(corrected_beats, table, progress, trained_lead)


def read_analyses(
    table: Table,
    leads: tuple[str, ...],
    progress: Progress = no_progress,
    trained_lead: str = "",
    keep: Callable[[EcgAnalysis], Any] = _whole,
    first_strips: int | None = None,
) -> list[Any]:
    """Each row's `EcgAnalysis` in `leads` (if empty, in its own), or the reason for none."""
    work = partial(analyze_recording, leads=leads, first_strips=first_strips)
    return for_each_recording(work, table, progress, trained_lead, keep)


def shared_leads(table: Table) -> tuple[str, ...]:
    """The leads that the recordings share; none if that is no more than each row's own lead."""
    listed = texts(table, names.LEADS)
    if not any(listed):  # the table is older than this column
        listed = [", ".join(_leads_of(source)) for source in sources(table)]
    kinds = Counter(filter(None, listed))
    counts: Counter[str] = Counter()
    for leads, recordings in kinds.most_common():
        counts.update(dict.fromkeys(leads.split(", "), recordings))
    shared = usual_leads([lead for lead in counts if counts[lead] >= SHARED * kinds.total()])
    return shared if len(shared) > 1 else ()


@contextmanager
def reading_with(store: FileCache | None, sharing: Sharing) -> Iterator[None]:
    """Meanwhile, recordings are read with another cache and other workers, such as a cluster's."""
    token = _means.set((store, sharing))
    try:
        yield
    finally:
        _means.reset(token)


def cache_folder() -> Path | None:
    """The environment variable FUNCBOOST_CACHE names another folder, or is "off"."""
    folder = os.environ.get("FUNCBOOST_CACHE", cache_dir())
    return None if folder in ("", "off") else Path(folder) / "funcboost"


def file_cache() -> FileCache | None:
    folder = cache_folder()
    return FileCache(folder) if folder else None


def _leads_of(source: Source) -> tuple[str, ...]:
    try:
        return source.open().ecg_leads
    except ValueError:
        return ()
