"""Running work on every core, with a bounded amount in flight."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def core_count() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


def thread_map[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Apply `work` on every core, and yield the results in order."""
    with ThreadPoolExecutor(core_count()) as pool:
        yield from pool.map(work, items, buffersize=2 * core_count())
