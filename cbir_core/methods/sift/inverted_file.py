"""The shortlist: an aggregated selective match kernel (ASMK; Tolias, Avrithis and Jégou, 2013) on sign bits."""

from dataclasses import dataclass

import numpy as np

from cbir_core.jit import kernel
from cbir_core.methods.base import Features, Rows, Scored, smallest
from cbir_core.methods.sift.vocabulary import vocabulary
from cbir_core.simd import bit_count

# What two signatures of a word score, by their Hamming distance. Chance gives 32.
_ALIKE = 1 - np.arange(65, dtype=np.float32) / 32
SELECTIVITY = np.where(_ALIKE > 0.35, _ALIKE**3, np.float32(0))
DAMPING = 20  # added to a picture's number of words, so that one with very few cannot win by a single chance match


@dataclass(frozen=True, eq=False)
class InvertedFile:
    """The entries of word w are `starts[w] : starts[w + 1]` of `rows` and `signatures`."""

    starts: np.ndarray
    rows: np.ndarray
    signatures: np.ndarray
    norms: np.ndarray  # one a row


def build(rows: Rows) -> InvertedFile:
    lengths = np.array([len(words) for words in rows["words"]])
    words = np.concatenate(list(rows["words"]))
    owners = np.arange(len(lengths), dtype=np.promote_types(np.uint16, np.min_scalar_type(len(lengths))))
    starts = np.append(0, np.bincount(words, minlength=len(vocabulary().idf)).cumsum())
    owners, signatures = _by_word(starts, words, owners.repeat(lengths), np.concatenate(list(rows["signatures"])))
    return InvertedFile(starts, owners, signatures, norms=np.sqrt(lengths + DAMPING))


def pick(query: Features, file: InvertedFile, count: int) -> Scored:
    """The weights are fixed, so a row scores the same in any block."""
    scores = np.zeros(len(file.norms), np.float32)
    postings = file.starts, file.rows, file.signatures
    _add_scores(scores, query["words"], query["signatures"], *postings, vocabulary().idf, SELECTIVITY)
    return smallest(-scores / file.norms, count)


@kernel
def _by_word(
    starts: np.ndarray, words: np.ndarray, rows: np.ndarray, signatures: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort."""
    ends, sorted_rows, sorted_signatures = starts.copy(), np.empty_like(rows), np.empty_like(signatures)
    for i, word in enumerate(words):
        sorted_rows[ends[word]], sorted_signatures[ends[word]] = rows[i], signatures[i]
        ends[word] += 1
    return sorted_rows, sorted_signatures


@kernel
def _add_scores(
    scores: np.ndarray,
    words: np.ndarray,
    query_signatures: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    signatures: np.ndarray,
    idf: np.ndarray,
    selectivity: np.ndarray,
) -> None:
    """Where the query has several signatures for a word, only the nearest counts."""
    nearest = np.full(len(scores), 64, np.uint8)
    for i, word in enumerate(words):
        entries = slice(starts[word], starts[word + 1])
        listed, signature = signatures[entries], query_signatures[i]
        for j in range(len(listed)):
            nearest[j] = min(nearest[j], bit_count(listed[j] ^ signature))
        if i + 1 == len(words) or words[i + 1] != word:
            weight = idf[word]
            for j, row in enumerate(rows[entries]):
                scores[row] += weight * selectivity[nearest[j]]
            nearest[: len(listed)] = 64
