"""Results go to standard output; progress and remarks go to standard error."""

import contextlib
import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence

from cbir_core.progress import Pace, Progress
from cbir_core.text import printable


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A line a row, never wrapped or cut, so that a path can be copied. Numbers align to the right."""
    from rich.cells import cell_len

    rows = list(rows)
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(header))]
    lines = [header, *([_cell(value) for value in row] for row in rows)]
    widths = [max(cell_len(line[i]) for line in lines) for i in range(len(header))]
    for line in lines:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True))
        print("  ".join(cells).rstrip())


def remark(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


@contextlib.contextmanager
def working() -> Iterator[Progress]:
    """Reports on work that takes more than a second: in place on a terminal, and a line now and then in a log."""
    from cbir_core.jit import when_compiling

    on_terminal, pace = sys.stderr.isatty(), Pace()
    clear = "\r\x1b[K" if on_terminal else ""
    due = time.monotonic() + 1

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal due
        pace.update(stage, done, total)
        if time.monotonic() > due:
            due = time.monotonic() + (0.1 if on_terminal else 5)
            print(clear + pace.text(), end="" if on_terminal else "\n", file=sys.stderr, flush=True)

    when_compiling(lambda: print(f"{clear}Compiling for this processor. That happens once.", file=sys.stderr))
    try:
        yield progress
    finally:
        print(clear, end="", file=sys.stderr, flush=True)


def _cell(value: object) -> str:
    return "–" if value is None else f"{value:,.3f}" if isinstance(value, float) else printable(str(value))
