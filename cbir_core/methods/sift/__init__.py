"""The same object, seen again: visual words make a shortlist, and the geometry of keypoints decides."""

from cbir_core.methods.base import FirstStage, Method, Shortlist
from cbir_core.methods.sift import distance, features, inverted_file
from cbir_core.methods.sift.steps import Correspondence

__all__ = ["SIFT", "Correspondence"]

SIFT = Method(
    name="sift",
    version=1,
    about="The same object, seen again: finds a cover or a painting from a photo of it, or a picture from a crop.",
    arrays=features.ARRAYS,
    extract=features.extract,
    extract_query=features.extract_query,
    distances=distance.distances,
    explain=distance.explain,
    # Verifying more would cost little, but a large collection has to read each of them from its file.
    shortlist=Shortlist(FirstStage(inverted_file.pick, inverted_file.build), size=50, above=1000),
    match_within=distance.MATCH_WITHIN,
)
