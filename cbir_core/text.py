"""Users' text, such as file names and labels, stays text wherever it is shown."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

# Control characters, line and direction marks, and the surrogates that stand for bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that any terminal, page or UTF-8 file can hold."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("\\udc", "\\x"), text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def file_size(count: int) -> str:
    return (
        f"{count / 1e9:,.1f} GB"
        if count >= 1e9
        else f"{count / 1e6:.1f} MB"
        if count >= 1e6
        else f"{count / 1e3:.0f} KB"
    )


def to_csv(rows: Sequence[Mapping[str, object]]) -> bytes:
    """A table in which no text can be taken for a formula. The byte order mark tells Excel that it is UTF-8."""
    file = io.StringIO()
    lines: list[list[object]] = [[*rows[0]], *([*row.values()] for row in rows)] if rows else []
    csv.writer(file).writerows([_cell(value) for value in line] for line in lines)
    return file.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(value)
