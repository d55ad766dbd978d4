"""The steps of the Explain page, picked by the kind of explanation and never by a method's name."""

from collections.abc import Callable
from typing import Any

from cbir_core.explanation import Explanation
from cbir_core.methods.classic import Likeness
from cbir_core.methods.colour.steps import CodeSteps, ColourSteps
from cbir_core.methods.deep import PatchAnswers
from cbir_core.methods.hiremath.steps import TileSteps
from cbir_core.methods.sift import Correspondence
from cbir_core.ui.explain import colours, likeness, matching, shape, tiles

# The choices inside the steps, which a link carries.
CHOICES = ("step", "side", "grid", "tile", "pair", "axis", "plane", "iteration", "taken", "level")

_STEPS: dict[type, dict[str, Callable[[Any], None]]] = {
    TileSteps: {"Tiles": tiles.step, "Edges and GVF": shape.step, "Matching": matching.step},
    CodeSteps: {"Colours": lambda steps: colours.bins(steps.colours), "Halves": colours.tree, "Codes": colours.codes},
    ColourSteps: {"Colours": colours.bins, "Differences": colours.gaps},
    Likeness: {"Where": likeness.where},
    PatchAnswers: {"Patches": likeness.patches},
    Correspondence: {"Matches": likeness.matches},
}


def steps_of(explanation: Explanation) -> dict[str, Callable[[Any], None]]:
    return _STEPS.get(type(explanation.steps), {})
