"""How well edited copies are found, beside ImageHash: `python -m benchmarks.copies [wang|corel5k|flowers]`.

The thresholds were set on corel5k and flowers, so the figures to quote are Wang's.
"""

import sys
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from benchmarks import edits
from benchmarks.common import data_folder, print_table
from cbir_core import images
from cbir_core.progress import silent
from cbir_core.search.copies import find_copies

LOOK_ALIKES = 150  # photos that are used only to make them
BEST_HASHES = 7  # that are printed


@dataclass(frozen=True)
class Sample:
    """Two samples are a true pair if they have the same `family`."""

    family: int
    made_by: tuple[str, ...]  # the edits, or the kind of look-alike; empty for an original
    thumbnail: bytes


def make_samples(paths, seed=0):
    """Each photo, one to four copies of every second one, and pictures that only look like each other."""
    rng = np.random.default_rng(seed)
    photos = [Image.open(paths[n]).convert("RGB") for n in rng.permutation(len(paths))[:1000]]
    files = []
    for family, photo in enumerate(photos[LOOK_ALIKES:]):
        files.append((family, (), edits.encoded(photo)))
        for _ in range(rng.integers(1, 5) if family % 2 else 0):
            chosen = edits.random_edits(rng)
            files.append((family, tuple(edit.__name__ for edit in chosen), edits.edited(photo, chosen, rng)))
    for family, (kind, picture) in enumerate(edits.look_alikes(photos[:LOOK_ALIKES], rng), len(photos)):
        files.append((family, (kind,), edits.encoded(picture)))
    distinct = list({file: (family, made_by, file) for family, made_by, file in files}.values())
    rng.shuffle(distinct)
    return [Sample(family, made_by, images.thumbnail(images.read_picture(file))) for family, made_by, file in distinct]


def true_pairs(samples):
    """Like every set of pairs here, the upper triangle of a square of booleans."""
    families = np.array([sample.family for sample in samples])
    return np.triu(families[:, None] == families, 1)


def grouped_pairs(samples):
    grouped = np.zeros((len(samples), len(samples)), bool)
    for group in find_copies(len(samples), lambda numbers: [samples[n].thumbnail for n in numbers], silent):
        grouped[np.ix_(group, group)] = True
    return np.triu(grouped, 1)


def precision_and_recall(found, true):
    return (found & true).sum() / max(found.sum(), 1), (found & true).sum() / true.sum()


def hash_distances(samples):
    """Yields (name, distances): each hash as it comes, and helped by trying all eight mirrorings and turns."""
    import imagehash

    pictures = [Image.fromarray(images.read_picture(sample.thumbnail).pixels) for sample in samples]
    hashes = {"colorhash": imagehash.colorhash, "whash 8": imagehash.whash}
    for function in (imagehash.average_hash, imagehash.dhash, imagehash.phash):
        hashes |= {f"{function.__name__} {size}": partial(function, hash_size=size) for size in (8, 16)}

    def signs(function, pose=None):
        posed = (picture if pose is None else picture.transpose(pose) for picture in pictures)
        return np.array([function(picture).hash.ravel() for picture in posed], np.float32) * 2 - 1

    for name, function in hashes.items():
        upright = signs(function)
        agreement = upright @ upright.T
        yield name, ((upright.shape[1] - agreement) / 2).astype(int)
        if name != "colorhash":  # which is the same in every pose
            for pose in Image.Transpose:
                agreement = np.maximum(agreement, upright @ signs(function, pose).T)
            yield f"{name}, eight poses", ((upright.shape[1] - agreement) / 2).astype(int)


def best_cut(distances, true, precision):
    """The pairs within the widest distance that is as precise as asked, chosen on these very pairs."""
    pairs = np.triu(np.ones_like(true), 1)
    found = np.cumsum(np.bincount(distances[pairs]))
    right = np.cumsum(np.bincount(distances[true], minlength=len(found)))
    return pairs & (distances <= np.flatnonzero(right >= precision * found).max(initial=-1))


def quality_row(name, found, true):
    precision, recall = precision_and_recall(found, true)
    return name, f"{precision:.1%}" if found.any() else "", f"{recall:.1%}", (true & ~found).sum()


def print_edits(samples, found, true):
    originals = np.array([not sample.made_by for sample in samples])
    is_copy, is_found = ((pairs | pairs.T)[:, originals].any(axis=1) for pairs in (true, found & true))
    names = [s.made_by[0] if len(s.made_by) == 1 else f"{len(s.made_by)} edits" for s in samples]
    made, hits = (Counter(np.array(names)[chosen]) for chosen in (is_copy, is_found))
    rows = [(name, made[name], f"{hits[name] / made[name]:.1%}") for name in sorted(made)]
    print_table("Copies grouped with their original", ("Edit", "Copies", "Found"), rows)


def main(name="wang"):
    samples = make_samples(sorted((data_folder() / name).rglob("*.jp*g")))
    true = true_pairs(samples)
    grouped_pairs(samples[:200])  # compiles the kernels
    start = time.perf_counter()
    found = grouped_pairs(samples)
    print(f"{name}: {len(samples)} pictures, {true.sum()} true pairs, grouped in {time.perf_counter() - start:.1f} s")
    print_edits(samples, found, true)

    # Blank pictures and pages defeat a hash at any distance, so the hashes are also judged without them.
    photos = true.any(axis=0) | true.any(axis=1) | [not sample.made_by for sample in samples]
    distances = dict(hash_distances(samples))
    for title, kept in (("With look-alikes", np.ones_like(photos)), ("Photos and their copies only", photos)):
        part = np.ix_(kept, kept)
        precision = precision_and_recall(found[part], true[part])[0]
        rows = []
        for rival, table in distances.items():
            cuts = (best_cut(table[part], true[part], least) for least in (precision, 0.98))
            same, lenient = (quality_row(rival, cut, true[part]) for cut in cuts)
            rows.append((*same, lenient[-1]))
        ours = quality_row("this finder", found[part], true[part])
        header = ("Method", "Precision", "Recall", "Misses", "Misses at 98% precision")
        print_table(title, header, [(*ours, ""), *sorted(rows, key=lambda row: row[3:])[:BEST_HASHES]])


if __name__ == "__main__":
    main(*sys.argv[1:])
