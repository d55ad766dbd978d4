"""Hiremath and Pujari: colour and texture of tiles matched by MSHP, and shape from gradient vector flow."""

from cbir_core import matching
from cbir_core.images import Picture
from cbir_core.methods.base import Account, Array, Features, FirstStage, Method, Part, Shortlist
from cbir_core.methods.hiremath import distance, shape, sketch, tiles
from cbir_core.methods.hiremath.steps import Described, TileSteps


def extract(picture: Picture) -> Features:
    pixels = tiles.standard_size(picture)
    features = tiles.tile_features(pixels)
    return {
        "tiles": matching.encode(features),
        "sketch": sketch.sketch_of(features),
        "shape": shape.shape_features(pixels),
    }


def explain(query: Picture, target: Picture) -> Account:
    steps = TileSteps(*(Described(tiles.standard_size(picture), extract(picture)) for picture in (query, target)))
    d3 = matching.canberra(steps.query.features["shape"], steps.target.features["shape"])
    return Account((*(steps.greedy(grid) for grid in tiles.GRIDS), Part("shape", d3, term="D3")), steps)


HIREMATH = Method(
    name="hiremath",
    version=1,
    about="The first paper: tiles of colour and texture, matched one to one, plus shape. Best for seeing how it works.",
    arrays={
        "tiles": Array("uint16", (tiles.TILES, tiles.FEATURES), bulky=True),
        "sketch": Array("uint16", sketch.SKETCH_SHAPE),
        "shape": Array("float64", (15,)),
    },
    extract=extract,
    distances=distance.distances,
    explain=explain,
    prune=FirstStage(distance.nearest, build=distance.with_group_summaries),
    shortlist=Shortlist(FirstStage(sketch.pick, build=sketch.with_mean_tiles), size=200, above=5000),
)
