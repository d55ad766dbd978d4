"""The registry. To add a method, write its module and list it here."""

from cbir_core.errors import CbirError
from cbir_core.methods.base import Method
from cbir_core.methods.classic import CLASSIC
from cbir_core.methods.colour import HAAR63_HSV, HAAR63_LUV, HAAR_HSV, HAAR_LUV, HISTOGRAM
from cbir_core.methods.deep import DEEP
from cbir_core.methods.hiremath import HIREMATH
from cbir_core.methods.sift import SIFT

METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        HIREMATH,
        HAAR_HSV,
        HAAR_LUV,
        HAAR63_HSV,
        HAAR63_LUV,
        HISTOGRAM,
        CLASSIC,
        DEEP,
        SIFT,
    )
}

PAPER_METHOD = HIREMATH.name  # the default of `explain`, and of the collections that are there to show the papers
BEST_FIRST = ("deep", "classic", "hiremath")  # any other collection defaults to the first of these that it holds
ON_REQUEST = ("deep", "sift")  # too slow for a new collection to get unasked


def default_methods() -> list[str]:
    return [name for name in METHODS if name not in ON_REQUEST]


def get_method(name: str) -> Method:
    if name not in METHODS:
        raise CbirError(f"There is no method '{name}'. Choose one of {', '.join(METHODS)}.")
    return METHODS[name]
