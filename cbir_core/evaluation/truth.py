"""Which results are right: the labels of a collection. They judge a ranking, and never reach one."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cbir_core.errors import CbirError
from cbir_core.evaluation import measures
from cbir_core.progress import Progress
from cbir_core.search.memory import View
from cbir_core.search.nearest import Query
from cbir_core.search.results import ranked_files
from cbir_core.text import counted
from cbir_core.threads import thread_map

ALL_QUERIES_UP_TO = 10_000
SAMPLED_QUERIES = 1000
_RANKED_AT_ONCE = 1_000_000  # queries × pictures in one batch, which bounds the memory


@dataclass(frozen=True, eq=False)
class Truth:
    view: View
    labels: list[str]
    classes: np.ndarray  # of each file of the catalogue; -1 for one that is left out
    sizes: np.ndarray  # of each class
    queries: np.ndarray  # files
    notes: tuple[str, ...]  # what is left out

    def judged_files(self, rows: np.ndarray, query: int) -> np.ndarray:
        """The labelled files of a ranking, in its order."""
        files, _ = ranked_files(self.view, rows, query)
        return files[self.classes[files] >= 0]

    def relevant_ranks(self, files: np.ndarray, query: int) -> np.ndarray:
        return np.flatnonzero(self.classes[files] == self.classes[query]) + 1

    def nmrr(self, ranks: np.ndarray, query: int) -> float:
        ng = int(self.sizes[self.classes[query]])
        k = measures.rank_limit(ng, int(self.sizes.max()))
        return measures.nmrr(measures.mrr(measures.avr(ranks, ng, k), ng), ng, k)

    def fingerprint(self) -> str:
        """Equal for two collections only if they hold the same pictures under the same labels."""
        files = self.view.catalogue.files
        lines = sorted(f"{key} {label}" for key, label in zip(files["key"], files["label"], strict=True))
        return hashlib.sha256("\n".join(lines).encode()).hexdigest() if self.sizes.sum() == len(files) else ""

    def for_each_query[Result](
        self, judge: Callable[[np.ndarray, list[Query]], list[Result]], stage: str, progress: Progress
    ) -> Iterator[Result]:
        """Run `judge(files, queries)` on every core, a batch at a time."""
        table = self.view.table

        def run(files: np.ndarray) -> list[Result]:
            rows = table.rows_of(self.view.catalogue.files["picture"][files])
            features = table.features(np.unique(rows))
            if len(features) < len(set(rows)):
                raise CbirError("Pictures were removed during the evaluation. Start it again.")
            return judge(files, [Query(features[row], row) for row in rows.tolist()])

        size = min(max(_RANKED_AT_ONCE // len(table), 1), 16)
        batches = [self.queries[start : start + size] for start in range(0, len(self.queries), size)]
        progress(stage, 0, len(self.queries))
        for done, results in enumerate(thread_map(run, batches), 1):
            yield from results
            progress(stage, min(done * size, len(self.queries)), len(self.queries))


def truth_of(view: View, sample: int | None) -> Truth:
    if sample is not None and sample < 1:
        raise CbirError("Ask for at least one query.")
    files = view.catalogue.files
    labelled = np.array([label is not None for label in files["label"]])
    described = view.table.rows_of(files["picture"]) >= 0
    judged = np.flatnonzero(labelled & described)
    labels, codes, sizes = np.unique(files["label"][judged], return_inverse=True, return_counts=True)
    if len(labels) < 2 or sizes.max() < 2:
        raise CbirError(
            "Evaluation needs two labels or more, and two pictures that share one. A label is a picture's first folder "
            "below the indexed one: index a folder that holds cats/, dogs/ and so on."
        )
    classes = np.full(len(files), -1)
    classes[judged] = codes

    # By class and then by content, so that an even sample takes from every class, and names play no part.
    possible = judged[np.lexsort((files["key"][judged], codes))]
    possible = possible[sizes[classes[possible]] > 1]
    count = min(sample or (len(possible) if len(files) <= ALL_QUERIES_UP_TO else SAMPLED_QUERIES), len(possible))
    queries = possible[np.arange(count) * len(possible) // count]
    notes = {
        "Left out {} with no label.": (int((~labelled).sum()), "picture"),
        "Left out {} that the method has not yet described.": (int((labelled & ~described).sum()), "picture"),
        "Did not search with {} with no other of the same label.": (int((sizes == 1).sum()), "picture"),
        "Searched with an even sample of {}.": (count if count < len(possible) else 0, "picture"),
    }
    said = tuple(note.format(counted(*amount)) for note, amount in notes.items() if amount[0])
    return Truth(view, labels.tolist(), classes, sizes, queries, said)
