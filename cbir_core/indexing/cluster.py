"""Describing pictures on an existing Dask cluster. Only this process writes."""

import contextlib
import importlib.metadata
import os
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Executor
from typing import Any

from cbir_core.errors import CbirError
from cbir_core.indexing.describe import UNREADABLE, Described, Task, Workers, describe
from cbir_core.store.pictures import Skipped

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 30


@contextlib.contextmanager
def on_cluster(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise CbirError("A cluster needs Dask. Install it with `pip install distributed`.") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CbirError(f"No Dask scheduler answers at {address}. Check that `dask scheduler` runs there.") from error

    def run(tasks: Sequence[Task]) -> Generator[Described | Skipped]:
        try:
            _check_workers(client)
            in_flight = 32 * max(2, sum(client.nthreads().values()))
            # Dask's own `map` has no buffer size. Python's holds the executor weakly, so it needs this name.
            executor = client.get_executor(pure=False)
            for result in Executor.map(executor, describe, tasks, buffersize=in_flight):
                if isinstance(result, Skipped):
                    _check_visible(result)
                yield result
        except (CancelledError, OSError, distributed.KilledWorker, distributed.client.ClosedClientError) as error:
            raise CbirError(f"The cluster at {address} has no workers left. Start some, and index again.") from error

    finished = threading.Event()
    threading.Thread(target=_close_when_deserted, args=(client, finished), daemon=True).start()
    try:
        yield run
    finally:
        finished.set()
        client.close()


def _check_workers(client: Any) -> None:
    """A task that a worker cannot even unpickle would fail in obscure ways."""
    for worker, answer in client.run(importlib.metadata.version, "cbir", on_error="return").items():
        if isinstance(answer, Exception):
            raise CbirError(f"The worker {worker} lacks this package. Install the same release on all.")


def _check_visible(result: Skipped) -> None:
    if result.reason and result.reason.startswith(UNREADABLE) and os.access(result.path, os.R_OK):
        raise CbirError(f"A worker cannot read {result.path}. Every worker must see the folder at that same path.")


def _close_when_deserted(client: Any, finished: threading.Event) -> None:
    """Dask would wait for ever for a new worker. Closing the client cancels what is pending."""
    idle = 0
    while not finished.wait(1) and idle < NO_WORKER_SECONDS:
        try:
            idle = 0 if client.nthreads() else idle + 1
        except OSError, AttributeError:
            idle += 1
    if not finished.is_set():
        client.close()
