"""The results that ship with the package. `make results` measures them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cbir_core.evaluation.claims import Finding
from cbir_core.evaluation.ranked import Evaluation
from cbir_core.evaluation.simulated_user import Round

FILE = Path(__file__).with_name("recorded.json")


@dataclass(frozen=True)
class Recorded:
    """Of one data set."""

    evaluations: list[Evaluation]
    findings: list[Finding]
    feedback: dict[str, list[Round]]  # by method


@cache
def recorded() -> dict[str, Recorded]:
    return {
        name: Recorded(
            [Evaluation.from_json(values) for values in results["evaluations"]],
            [Finding(**values) for values in results["findings"]],
            {method: [Round(**values) for values in rounds] for method, rounds in results["feedback"].items()},
        )
        for name, results in json.loads(FILE.read_text(encoding="utf-8")).items()
    }
