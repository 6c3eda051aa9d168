"""Work on recordings with the workers of a Dask cluster."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from ..inputs import Progress
from .batch import BATCH, LONG, Processed, Sharing, Source, Work, process_batch

PATIENCE = 15.0  # seconds to wait for the scheduler, or for a worker when there is none
MOST_RUNNING = 1000  # batches
RESUME = "Nothing is lost: run the command again"


@contextmanager
def cluster_sharing(address: str) -> Iterator[Sharing]:
    """A stand-in for `share_out` that uses the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--dask needs Dask: pip install "Orange3-FuncBoost[dask]"') from None
    try:
        client = Client(address, timeout=PATIENCE)
    except OSError:
        raise OSError(f"No Dask scheduler answers at {address}. Check --dask.") from None
    with client:
        yield partial(_share_out, client)


def _share_out(
    client: Any, work: Work, sources: list[Source], seconds: float, progress: Progress
) -> Iterator[Processed]:
    from distributed import KilledWorker

    size = 1 if seconds > LONG else BATCH
    waiting = [sources[first : first + size] for first in range(0, len(sources), size)]
    running: set[Any] = set()
    manned = time.monotonic()  # when the cluster last had a worker
    try:
        while waiting or running:
            progress(0)
            while waiting and len(running) < MOST_RUNNING:
                running.add(client.submit(_on_worker, work, waiting.pop(), pure=False))
            for future in [future for future in running if future.done()]:
                try:
                    processed = future.result(PATIENCE)
                except TimeoutError:  # its worker was lost with the result
                    break
                running.remove(future)
                yield from processed
            time.sleep(0.05)
            if _has_workers(client):
                manned = time.monotonic()
            elif running and time.monotonic() > manned + PATIENCE:
                raise OSError(f"The Dask cluster has no workers. {RESUME} once it has.")
    except KilledWorker:
        raise OSError(
            f"Dask's workers keep stopping, perhaps for lack of memory. {RESUME} with more."
        ) from None
    except (CancelledError, ConnectionError):
        raise OSError(f"The Dask scheduler was lost. {RESUME} once it is back.") from None


def _has_workers(client: Any) -> bool:
    if client.status != "running":
        raise ConnectionError
    try:
        return bool(client.nthreads(callback_timeout=PATIENCE))
    except (OSError, AttributeError) as error:  # the second, if the client closes meanwhile
        raise ConnectionError from error


def _on_worker(work: Work, sources: list[Source]) -> list[Processed]:
    for source in sources:
        if not os.path.lexists(source.path):
            raise OSError(
                f"A worker cannot see {source.path}. Every worker needs the folder at that path."
            )
    return process_batch(work, sources)
