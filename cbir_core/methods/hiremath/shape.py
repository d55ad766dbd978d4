"""The 15 shape features: for each of R, G and B, F1 to F4 of its edge image and φ of the whole plane (section 3)."""

import cv2
import numpy as np

from cbir_core.jit import inlined, kernel
from cbir_core.methods.hiremath import gvf

NAMES = ("F1", "F2", "F3", "F4", "φ")


def shape_features(pixels: np.ndarray) -> np.ndarray:
    features = []
    for plane in cv2.split(pixels):
        field = gvf.gradient_vector_flow(gvf.edge_map(gvf.blurred(plane)), gvf.ITERATIONS)
        features += [*contour_sequence_moments(gvf.edge_image(field)), moment_invariant(plane)]
    return np.array(features)


def contour_sequence_moments(edges: np.ndarray) -> tuple[float, ...]:
    """F1 = √μ2 / m1, F2 = μ3 / μ2^(3/2), F3 = μ4 / μ2², F4 = μ5 / μ2^(5/2); zeros where there is no spread."""
    points = cv2.findNonZero(edges.view(np.uint8))
    return (0.0,) * 4 if points is None else _moments(points.reshape(-1, 2))


@kernel
def _moments(points: np.ndarray) -> tuple[float, float, float, float]:
    """Of z(i), the distances from the edge pixels to their centroid."""
    z = np.sqrt((points[:, 0] - points[:, 0].mean()) ** 2 + (points[:, 1] - points[:, 1].mean()) ** 2)
    m1, spread = z.mean(), z.std()
    if spread < 1e-6:
        return 0.0, 0.0, 0.0, 0.0
    z = (z - m1) / spread
    return spread / m1, _unless_rounding((z**3).mean()), (z**4).mean(), _unless_rounding((z**5).mean())


@inlined
def _unless_rounding(odd_moment: float) -> float:
    """A symmetric outline has odd moments of 0. Canberra would count a rounding error there as a whole unit."""
    return odd_moment if abs(odd_moment) > 1e-9 else 0.0


def moment_invariant(plane: np.ndarray) -> float:
    """φ = η20 + η02; 0 for a black plane."""
    moments = cv2.moments(plane)
    return moments["nu20"] + moments["nu02"]
