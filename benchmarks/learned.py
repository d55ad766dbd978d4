"""How fast `classic` and `deep` describe a picture and re-rank a search, on one thread."""

from functools import partial

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.common import collection_of, data_folder, pictures_in, print_table, side_by_side, with_model
from cbir_core.images import read_picture
from cbir_core.methods import CLASSIC, DEEP, HIREMATH
from cbir_core.methods.deep.model import REPOSITORY
from cbir_core.methods.deep.tokens import PATCH, model_input, patch_grid, run_model


def milliseconds_each(items, *works, rounds=7):
    batches = [lambda work=work: [work(item) for item in items] for work in works]
    return [1000 * seconds / len(items) for seconds in side_by_side(*batches, rounds=rounds)]


def compared(label, ours, theirs):
    return label, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}×"


def classic_features(pictures):
    times = milliseconds_each(pictures, CLASSIC.extract, HIREMATH.extract)
    header = ["Picture", "classic, ms", "hiremath, ms", "Ratio"]
    print_table("classic: features of a decoded picture", header, [compared("384 × 256", *times)])


def deep_features(pictures):
    import torch
    from transformers import AutoImageProcessor, AutoModel

    torch.set_num_threads(1)
    processor, model = AutoImageProcessor.from_pretrained(REPOSITORY), AutoModel.from_pretrained(REPOSITORY)

    @torch.inference_mode()
    def stock(picture):
        return model(**processor(images=picture.pixels, return_tensors="pt"))

    @torch.inference_mode()
    def theirs(image):
        return model(torch.from_numpy(image).permute(2, 0, 1)[None])

    own = patch_grid(pictures[0].pixels)
    rows = [compared("Each as it comes, from the pixels", *milliseconds_each(pictures, DEEP.extract, stock, rounds=5))]
    for grid in (own, (16, 16)):
        images = [model_input(picture.pixels, grid) for picture in pictures]
        label = f"The network alone, both at {grid[1] * PATCH} × {grid[0] * PATCH}"
        rows.append(compared(label, *milliseconds_each(images, run_model, theirs, rounds=5)))
    print_table("deep: features of a decoded picture", ["Input", "deep, ms", "transformers, ms", "Ratio"], rows)


def searches():
    """A picture that the collection holds is already described."""
    names = [CLASSIC.name, DEEP.name]
    collection, queries = collection_of("corel5k", data_folder() / "corel5k", names), pictures_in("corel5k")[::100]
    rows = []
    for name in names:
        works = [partial(collection.search, method=name, rerank=rerank) for rerank in (False, True)]
        rows.append((name, *(f"{time:.1f}" for time in milliseconds_each(queries, *works))))
    print_table(f"A search of {collection.status().images:,} pictures", ["Method", "ms", "Re-ranked, ms"], rows)


def main():
    cv2.setNumThreads(1)
    pictures = [read_picture(path) for path in pictures_in("wang")[::20]]
    pictures = [picture for picture in pictures if picture.width > picture.height]
    with threadpool_limits(1):
        classic_features(pictures)
        with_model()
        deep_features(pictures[:3])
        searches()


if __name__ == "__main__":
    main()
