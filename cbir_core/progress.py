"""How long work reports on itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

# Called with (what is being done, how much is done, of how much; 0 when unknown). Raising from it cancels the work.
type Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Report to nobody."""


@dataclass
class Pace:
    """The latest report, with the rate and the time left that follow from the reports of its stage."""

    stage: str = "Starting"
    done: int = 0
    total: int = 0
    rate: float = 0.0
    _first: dict[str, tuple[float, int]] = field(default_factory=dict)

    def update(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        # Counted from the first result, as the time before it may have gone into compiling.
        if stage not in self._first or not 0 < self._first[stage][1] <= done:
            self._first[stage] = (now, done)
        since, done_then = self._first[stage]
        self.rate = (done - done_then) / (now - since) if now - since > 0.5 else 0.0
        self.stage, self.done, self.total = stage, done, total

    @property
    def share(self) -> float:
        return min(self.done / self.total, 1.0) if self.total else 0.0

    def text(self) -> str:
        if not self.total:
            return f"{self.stage}: {self.done:,}" if self.done else self.stage
        counts = f"{self.stage}: {self.done:,} of {self.total:,}"
        if not self.rate:
            return counts
        left = (self.total - self.done) / self.rate
        return f"{counts}, {self.rate:,.0f} a second, {f'{left:.0f} s' if left < 90 else f'{left / 60:.0f} min'} left"
