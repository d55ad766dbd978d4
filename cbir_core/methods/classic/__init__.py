"""The best that we can do with no neural network: Fisher vectors of colour and gradients, as one short vector."""

from cbir_core.images import Picture
from cbir_core.methods.base import Array, Features, Method
from cbir_core.methods.classic.blocks import blocks_of, shares_of
from cbir_core.methods.classic.learned import LENGTH, Learned, load
from cbir_core.methods.classic.likeness import Likeness, explain
from cbir_core.methods.vectors import cosine_distances, quantised

__all__ = ["CLASSIC", "Likeness"]


def described(picture: Picture, learned: Learned) -> Features:
    shares = shares_of(blocks_of(picture.pixels, learned.vocabularies), learned.projections)
    return {"vector": quantised(shares.sum(axis=0))}


CLASSIC = Method(
    name="classic",
    version=1,
    about="Colour and texture together, with no neural network. Finds the same kind of scene; quick, and offline.",
    arrays={"vector": Array("int16", (LENGTH,))},
    extract=lambda picture: described(picture, load()),
    distances=cosine_distances,
    explain=explain,
    rerank=True,
)
