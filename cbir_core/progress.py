"""How long work reports on itself."""

from collections.abc import Callable

# Called with (what is being done, how much is done, of how much; 0 when unknown). Raising from it cancels the work.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Report to nobody."""
