"""Seeded test photos: a picture is printed, laid on a cluttered desk and photographed badly."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

# The scene is drawn at this size and then enlarged, so its blur and noise are coarse enough to survive shrinking.
WIDTH, HEIGHT = 1280, 960
CAMERA_WIDTHS = (1600, 2048, 3264, 4032)


@dataclass(frozen=True)
class Conditions:
    """Each photo draws its own value between nothing and these limits."""

    span: tuple[float, float]  # the print's longer side, as a share of the frame's shorter side
    tilt: float  # degrees from facing the camera
    curve: float  # how far the paper bows, as a share of its longer side
    cover: float  # the share of the print hidden by something else
    glare: float  # the opacity of a white highlight
    cast: float  # the change in each colour channel's gain
    blur: float  # σ, in pixels of the scene
    shake: float  # the length of a motion blur, in pixels of the scene
    noise: float  # σ, in grey levels
    quality: int  # the lowest JPEG quality


ORDINARY = Conditions(
    (0.5, 1.0), tilt=35, curve=0.02, cover=0.15, glare=0.5, cast=0.1, blur=1.5, shake=3, noise=6, quality=70
)
HARD = Conditions(
    (0.28, 0.6), tilt=55, curve=0.12, cover=0.35, glare=0.8, cast=0.3, blur=2.2, shake=7, noise=12, quality=35
)


@dataclass(frozen=True, eq=False)
class Photo:
    jpeg: bytes
    corners: np.ndarray  # (4, 2): where the picture's corners lie, clockwise from its top left, as shares of the frame


def photograph(picture, clutter, conditions, seed):
    """A photo of `picture`. `clutter` is a list of other RGB arrays, none of which may be in the collection."""
    rng = np.random.default_rng(seed)
    scene = _desk(clutter, rng)
    printed = _covered(picture, clutter, conditions.cover * rng.random(), rng)
    corners = _lay(scene, printed, conditions, rng)
    scene = _through_lens(_lit(scene, corners, conditions, rng), conditions, rng)
    width = int(rng.choice(CAMERA_WIDTHS))
    frame = cv2.resize(cv2.cvtColor(scene, cv2.COLOR_RGB2BGR), (width, width * 3 // 4))
    quality = int(rng.integers(conditions.quality, 96))
    return Photo(
        cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes(), corners / (WIDTH, HEIGHT)
    )


def _desk(clutter, rng):
    """One picture as the ground, with four more strewn on it."""
    ground, *strewn = (clutter[i] for i in rng.integers(len(clutter), size=5))
    scene = cv2.resize(ground, (WIDTH, HEIGHT))
    for thing in strewn:
        placing = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(250, 500) / max(thing.shape))
        placing[:, 2] = rng.random(2) * (WIDTH, HEIGHT)
        scene = cv2.warpAffine(thing, placing, (WIDTH, HEIGHT), dst=scene, borderMode=cv2.BORDER_TRANSPARENT)
    return scene


def _covered(picture, clutter, share, rng):
    """With `share` of it hidden from one side, along a straight edge."""
    height, width = picture.shape[:2]
    y, x = np.ogrid[:height, :width]
    direction = rng.uniform(0, 2 * math.pi)
    reach = x * math.cos(direction) + y * math.sin(direction)
    cover = cv2.resize(clutter[rng.integers(len(clutter))], (width, height))
    return np.where((reach > np.quantile(reach, 1 - share))[..., None], cover, picture)


def _lay(scene, printed, conditions, rng, strips=12):
    """Draw the print into the scene as flat strips of a bowed sheet before a pinhole camera. Returns its corners."""
    side = rng.uniform(*conditions.span) * HEIGHT
    scale = side / max(printed.shape[:2])
    width, height = round(printed.shape[1] * scale), round(printed.shape[0] * scale)
    printed = cv2.resize(printed, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)

    flat = np.array([[(x, 0), (x, height)] for x in np.linspace(0, width, strips + 1)])  # (strips + 1, 2, 2)
    bow = rng.uniform(-1, 1) * conditions.curve * side * (2 * flat[..., :1] / width - 1) ** 2
    sheet = np.concatenate([flat - (width / 2, height / 2), bow], axis=-1)
    hinge, tilt = rng.uniform(0, 2 * math.pi), math.radians(rng.uniform(0, conditions.tilt))
    tilting = cv2.Rodrigues(tilt * np.array([math.cos(hinge), math.sin(hinge), 0]))[0]
    turning = cv2.Rodrigues(np.array([0, 0, rng.uniform(0, 2 * math.pi)]))[0]
    sheet = sheet @ (tilting @ turning).T
    seen = sheet[..., :2] / (1 + sheet[..., 2:] / WIDTH)
    room = np.maximum((WIDTH / 2, HEIGHT / 2) - np.abs(seen).max(axis=(0, 1)), 0)
    seen += (WIDTH / 2, HEIGHT / 2) + rng.uniform(-1, 1, 2) * room

    for i in range(strips):
        source, goal = flat[i : i + 2].reshape(4, 2), seen[i : i + 2].reshape(4, 2)
        left, top = np.maximum(goal.min(axis=0), 0).astype(int)
        right, bottom = np.maximum(goal.max(axis=0) + 2, 0).astype(int)
        window = scene[top:bottom, left:right]
        if window.size:
            goal = goal - (left, top)
            warp = cv2.getPerspectiveTransform(source.astype(np.float32), goal.astype(np.float32))
            strip = cv2.warpPerspective(printed, warp, window.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
            mask = cv2.fillConvexPoly(
                np.zeros(window.shape[:2], np.uint8), np.rint(goal[[0, 2, 3, 1]]).astype(np.int32), 1
            )
            np.copyto(window, strip, where=mask[..., None] > 0)
    return np.array([seen[0, 0], seen[-1, 0], seen[-1, 1], seen[0, 1]])


def _lit(scene, corners, conditions, rng):
    """With a colour cast, a wrong exposure and a highlight on the print."""
    gains = rng.uniform(0.6, 1.15) * (1 + conditions.cast * rng.uniform(-1, 1, 3))
    curves = 255 * gains * np.linspace(0, 1, 256)[:, None] ** rng.uniform(0.75, 1.3)
    scene = cv2.LUT(scene, curves.clip(0, 255).astype(np.uint8)[None])
    x, y = rng.dirichlet(np.ones(4)) @ corners
    radius = rng.uniform(0.08, 0.25) * np.linalg.norm(corners[0] - corners[2])
    across, down = (np.exp(-0.5 * ((np.arange(n) - at) / radius) ** 2) for n, at in ((WIDTH, x), (HEIGHT, y)))
    glare = np.outer((conditions.glare * rng.random() * down).astype(np.float32), across.astype(np.float32))
    return cv2.blendLinear(scene, np.full_like(scene, 255), 1 - glare, glare)


def _through_lens(scene, conditions, rng):
    """Out of focus, shaken and noisy."""
    scene = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.4, conditions.blur))
    direction = rng.uniform(0, math.pi)
    path = np.outer(np.linspace(-0.5, 0.5, 32), (math.cos(direction), math.sin(direction)))
    shake = np.zeros((9, 9), np.float32)
    np.add.at(shake, tuple(np.rint(4 + path * conditions.shake * rng.random()).astype(int).T), 1 / 32)
    scene = cv2.filter2D(scene, -1, shake)
    noise = rng.standard_normal((HEIGHT, WIDTH, 1), np.float32) * np.float32(rng.uniform(1, conditions.noise))
    return (scene + noise).clip(0, 255).astype(np.uint8)
