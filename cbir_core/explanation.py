"""Why two pictures are as far apart as they are. It needs no collection."""

from dataclasses import dataclass

from cbir_core import images
from cbir_core.images import Picture, Region, Source
from cbir_core.methods import PAPER_METHOD, get_method
from cbir_core.methods.base import Part


@dataclass(frozen=True)
class Explanation:
    method: str
    distance: float  # what a search gives for this pair
    parts: tuple[Part, ...]  # they add up to the distance
    steps: object  # the method's intermediate values, for drawing


def explain(query: Source, target: Source, method: str | None = None, region: Region | None = None) -> Explanation:
    """The distance from `query`, or a region of it, to `target`, part by part."""
    chosen = get_method(method or PAPER_METHOD)
    chosen.check_ready()
    a, b = open_picture(query, region), open_picture(target)
    if chosen.explain:
        account = chosen.explain(a, b)
        return Explanation(chosen.name, sum(part.distance for part in account.parts), account.parts, account.steps)
    distance = float(chosen.distances(chosen.describe_query(a), chosen.stack([chosen.extract(b)]))[0])
    return Explanation(chosen.name, distance, (Part(chosen.name, distance),), None)


def open_picture(source: Source, region: Region | None = None) -> Picture:
    """The picture as every method sees it. An error names the file."""
    with images.naming_errors(source):
        return images.read_picture(source, region)
