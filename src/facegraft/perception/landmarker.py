"""478 landmarks from a rough place: Attention Mesh (Grishchenko et al. 2020).

The network's trunk gives a mesh of the whole face. Three heads then look again at its features
about the lips and each eye. The published file does those crops in custom operators that LiteRT
lacks, so it is cut in two and they are done here.
"""

import math
from functools import cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.model.landmarks import LEFT_IRIS, RIGHT_IRIS, SURFACE_POINT_COUNT, Landmarks
from facegraft.perception import weights
from facegraft.perception.crops import Square, crop, square_around, upright_box, white
from facegraft.perception.detector import NEAR, detect
from facegraft.perception.networks import Network, cut

INPUT_SIZE = 192
FEATURE_STRIDE = 4
WINDOW_SIZE = 16
WINDOW_SCALE = 1.5
TEMPERATURE = 5
"""Softens the network's logit, which is 15 to 30 for a clear face, so that scores can be ranked."""
CLEAR_SCORE = 0.85
MIN_SCORE = 0.5
HOPELESS = 0.2
MAX_PASSES = 4
SETTLED = 0.045
"""A pass stands if the square that it asks for is this near, in sides, to the one that it had."""

# fmt: off
_LIPS = np.array([
    61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409,
    78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415,
    76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306, 184, 74, 73, 72, 11, 302, 303, 304, 408,
    62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268, 271, 272, 407,
])
_LEFT_EYE = np.array([
    33, 7, 163, 144, 145, 153, 154, 155, 133, 246, 161, 160, 159, 158, 157, 173,
    130, 25, 110, 24, 23, 22, 26, 112, 243, 247, 30, 29, 27, 28, 56, 190,
    226, 31, 228, 229, 230, 231, 232, 233, 244, 113, 225, 224, 223, 222, 221, 189,
    35, 124, 46, 53, 52, 65, 143, 111, 117, 118, 119, 120, 121, 128, 245,
    156, 70, 63, 105, 66, 107, 55, 193,
])
_RIGHT_EYE = np.array([
    263, 249, 390, 373, 374, 380, 381, 382, 362, 466, 388, 387, 386, 385, 384, 398,
    359, 255, 339, 254, 253, 252, 256, 341, 463, 467, 260, 259, 257, 258, 286, 414,
    446, 261, 448, 449, 450, 451, 452, 453, 464, 342, 445, 444, 443, 442, 441, 413,
    265, 353, 276, 283, 282, 295, 372, 340, 346, 347, 348, 349, 350, 357, 465,
    383, 300, 293, 334, 296, 336, 285, 417,
])
# fmt: on
_LID_POINT_COUNT = 16


def refine_landmarks(pixels: Pixels, guess: Landmarks) -> Landmarks | None:
    """The face at about the place of `guess`, such as the last frame's. None if it is gone."""
    face = landmarks_in_square(pixels, square_around(guess))
    if face.score >= CLEAR_SCORE:
        return face
    if face.score < MIN_SCORE:
        return None
    # Left to itself the network can settle on clutter for good, so the detector has to agree.
    hunches = detect(pixels, square_around(face, scale=3), NEAR, min_score=0.5)
    agreed = any(each.square.holds(face.centre_px, face.width_px) for each in hunches)
    return face if agreed else None


def landmarks_in_square(pixels: Pixels, square: Square) -> Landmarks:
    """Follow the network from a rough square until it frames the face as it was trained to.

    It answers even where there is no face, then with a score below `MIN_SCORE`.
    """
    for _ in range(MAX_PASSES):
        patch = crop(pixels, square, INPUT_SIZE)
        mesh, logit, features = _trunk()(np.multiply(patch, 1 / white(patch), dtype=np.float32))
        mesh = mesh.reshape(SURFACE_POINT_COUNT, 3)
        score = 0.5 + 0.5 * math.tanh(logit.item() / (2 * TEMPERATURE))
        seen, square = square, square_around(Landmarks(_to_picture(mesh, square)))
        if score < HOPELESS or _distance(seen, square) < SETTLED:
            break
    return Landmarks(_to_picture(_attend(mesh, features), seen), score)


def _distance(first: Square, second: Square) -> float:
    """About how far a point of the face moves, in sides, from one square to the other."""
    shift = math.dist(first.centre_px, second.centre_px) / second.side_px
    zoom = math.log(first.side_px / second.side_px)
    turn = math.remainder(first.roll_rad - second.roll_rad, math.tau)
    return math.hypot(shift, zoom / 2, turn / 3)


def _to_picture(points: Floats, square: Square) -> Floats:
    """The network counts from the corner of the crop's first pixel, not from its centre."""
    (cos, _, x), (sin, _, y) = square.to_picture(INPUT_SIZE).tolist()
    matrix = [
        [cos, -sin, 0, x - (cos - sin) / 2],
        [sin, cos, 0, y - (sin + cos) / 2],
        [0, 0, square.side_px / INPUT_SIZE, 0],
    ]
    return cv2.transform(points[None], np.array(matrix)).reshape(-1, 3)


def _attend(mesh: Floats, features: Floats) -> Floats:
    """(478, 3): the mesh with its lips and eyes placed again by the heads, and the irises."""
    windows = [
        _window(mesh, _LIPS, 61, 291),
        _window(mesh, _LEFT_EYE, 33, 133),
        _window(mesh, _RIGHT_EYE, 362, 263),
    ]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (WINDOW_SIZE, WINDOW_SIZE)
    lips, left_eye, right_eye, left_iris, right_iris = _heads()(
        *(cv2.warpAffine(features, each / FEATURE_STRIDE, size, flags=flags) for each in windows)
    )
    for window in windows:
        window[:, :2] /= FEATURE_STRIDE  # The heads answer at four times their windows' size.
    points = np.empty((RIGHT_IRIS + 5, 3), np.float32)
    points[:SURFACE_POINT_COUNT] = mesh
    points[_LIPS, :2] = cv2.transform(lips[None], windows[0])[0]
    for indices, eye, start, iris, window in (
        (_LEFT_EYE, left_eye, LEFT_IRIS, left_iris, windows[1]),
        (_RIGHT_EYE, right_eye, RIGHT_IRIS, right_iris, windows[2]),
    ):
        points[indices, :2] = cv2.transform(eye[None], window)[0]
        points[start : start + 5, :2] = cv2.transform(iris[None], window)[0]
        points[start : start + 5, 2] = mesh[indices[:_LID_POINT_COUNT], 2].sum() / _LID_POINT_COUNT
    return points


def _window(mesh: Floats, indices: Indices, left: int, right: int) -> Floats:
    """The (2, 3) map from a head's window to the crop, level with the corners of its part."""
    across, down, _ = (mesh[right] - mesh[left]).tolist()
    roll_rad = math.atan2(down, across)
    (x, y), width, height = upright_box(mesh[indices], roll_rad)
    cos, sin = math.cos(roll_rad), math.sin(roll_rad)
    wide, tall = width * WINDOW_SCALE / WINDOW_SIZE, height * WINDOW_SCALE / WINDOW_SIZE
    middle = WINDOW_SIZE / 2
    return np.array(
        [
            [cos * wide, -sin * tall, x - middle * (cos * wide - sin * tall)],
            [sin * wide, cos * tall, y - middle * (sin * wide + cos * tall)],
        ]
    )


@cache
def _published() -> bytes:
    return weights.load(weights.LANDMARKER)


@cache
def _trunk() -> Network:
    """From the crop to the mesh, the logit of a face being there, and (48, 48, 32) features."""
    return Network(cut(_published(), inputs=[0], outputs=[186, 710, 35]))


@cache
def _heads() -> Network:
    """From the three windows of features to the lips, both eyes and both irises."""
    return Network(cut(_published(), inputs=[199, 200, 201], outputs=[697, 700, 704, 703, 707]))
