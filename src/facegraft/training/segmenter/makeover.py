"""Other looks for the same face, so that the network takes none of them for an occluder.

Each function changes the example that it is given, which is a copy.
"""

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Pixels
from facegraft.model.appearance import LUMA
from facegraft.model.landmarks import BROWS, INNER_LIPS, LEFT_EYE, OUTER_LIPS, RIGHT_EYE, loop
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, Example
from facegraft.training.face_zone import fill, fill_hull
from facegraft.training.occluders.sprites import NO_TINT, paste
from facegraft.training.occluders.textures import random_colour, smooth_noise

_SHAPE = EXAMPLE_SIZE, EXAMPLE_SIZE
_HAIR_COLOURS = np.array(
    [[215, 180, 125], [190, 150, 105], [150, 105, 70], [160, 80, 40], [185, 180, 175], [35, 28, 25]]
)
_MOUSTACHE = [57, 186, 92, 165, 98, 2, 327, 391, 322, 410, 287, 291, 269, 0, 39, 61]
_GOATEE = [57, 61, 17, 291, 287, 430], [378, 400, 377, 152, 148, 176, 149], [210]
_FULL_BEARD = (
    [234, 147, 207, 186, 17, 410, 427, 376, 454, 323],
    [361, 288, 397, 365, 379, 378, 400, 377, 152, 148, 176, 149, 150, 136, 172, 58, 132],
    [93],
)
"""A beard's outline in three runs: its upper edge, the jaw that it hangs from, and the rest."""
_CHEEKS, _SHINY = [50, 280], [50, 280, 151, 4, 199, 108, 337, 117, 346]


def make_up(rng: Generator, example: Example) -> None:
    """Lipstick, eye shadow, darker brows and rouge, on skin that may be smoothed."""
    points = example.landmarks.points_px[:, :2]
    face = example.allowed == labels.FACE
    if rng.random() < 0.5:
        cv2.copyTo(
            cv2.bilateralFilter(example.pixels, 5, 25, 3), face.view(np.uint8), example.pixels
        )
    lips = fill(_SHAPE, points[loop(OUTER_LIPS)]) & ~fill(_SHAPE, points[loop(INNER_LIPS)])
    _stain(example, lips & face, rng.uniform((0.6, 0.2, 0.3), (1.2, 0.9, 1.1)), 2)
    eyes = np.zeros(_SHAPE, np.uint8)
    lids = [points[eye[0]].round().astype(np.int32) for eye in (LEFT_EYE, RIGHT_EYE)]
    cv2.polylines(eyes, lids, False, 1, int(rng.integers(2, 8)))
    _stain(example, eyes.view(bool) & face, rng.uniform(0.25, 0.9) * rng.uniform(0.7, 1.2, 3), 4)
    brows = fill(_SHAPE, points[BROWS[0]]) | fill(_SHAPE, points[BROWS[1]])
    _stain(example, brows & face, np.full(3, rng.uniform(0.45, 1.1)), 3)
    rouge = _spots(points[_CHEEKS], 11) & face
    _stain(example, rouge, np.array([1.03, 1, 1]) - rng.uniform(0, 0.2) * np.array([0, 1, 0.8]), 15)


def blemish(rng: Generator, example: Example) -> None:
    """Freckles and moles, or the sheen of a flash."""
    points, face = example.landmarks.points_px[:, :2], example.allowed == labels.FACE
    if rng.random() < 0.4:
        places = rng.choice(points, rng.integers(2, 120)) + rng.normal(0, 2)
        shade = rng.uniform(0.3, 0.85) ** np.array([0.8, 1, 1.1])
        _stain(example, _spots(places, int(rng.integers(2))) & face, shade, 2)
    else:
        shiny = _spots(points[rng.choice(_SHINY, 4)], int(rng.integers(3, 12))) & face
        gains = 1 + rng.uniform(0.2, 0.8) * (255 / (example.skin_colour + 20) - 0.9)
        _stain(example, shiny, gains, int(rng.integers(5, 14)))


def dye_hair(rng: Generator, example: Example) -> None:
    """Fair, red and grey hair are rare in the photos, and the hardest to tell from skin."""
    hair = example.allowed == labels.HAIR
    colour = rng.choice(_HAIR_COLOURS) if rng.random() < 0.85 else random_colour(rng)
    colour = colour * np.exp(rng.normal(0, 0.05, 3)) * rng.uniform(0.7, 1.1)
    luma = cv2.cvtColor(example.pixels, cv2.COLOR_RGB2GRAY)
    usual = float(example.hair_colour @ LUMA) + 12
    shades = ((np.arange(256) + 12) / usual)[:, None] ** rng.uniform(0.35, 0.8) * colour
    dyed = cv2.applyColorMap(luma, shades.clip(0, 255).astype(np.uint8)[:, None])
    share = cv2.blur(hair.astype(np.float32), (5, 5)) ** 2
    example.pixels[:] = cv2.blendLinear(dyed, example.pixels, share, 1 - share)


def grow_beard(rng: Generator, example: Example) -> None:
    """Draw anything from stubble to a long beard, and label all of it as face."""
    points, style = example.landmarks.points_px[:, :2], rng.random()
    area = fill(_SHAPE, points[_MOUSTACHE] + rng.normal(0, 0.7, (len(_MOUSTACHE), 2)))
    length_px = max(rng.normal(3, 9), 0) if style > 0.25 else 0
    if style > 0.25:
        top, jaw, back = (points[part] for part in (_GOATEE if style < 0.5 else _FULL_BEARD))
        hang = np.outer(np.sin(np.linspace(0.2, 2.9, len(jaw))) ** 2, (0, length_px))
        area |= fill(_SHAPE, np.concatenate([top, jaw + hang, back]))
    area &= ~fill_hull(_SHAPE, points[OUTER_LIPS.ravel()])
    # A beard stays within the face's label, but a long one may also cover neck and collar.
    below_mouth = np.arange(EXAMPLE_SIZE)[:, None] > points[17, 1]
    area &= (example.allowed & labels.FACE > 0) | (below_mouth & (length_px > 4))
    hairs = smooth_noise(rng, (int(rng.integers(45, 200)), 190), EXAMPLE_SIZE)
    reach = int(rng.integers(3, 9))
    density = cv2.blur(area.astype(np.float32), (reach, reach))
    thickness = rng.uniform(0.9 if length_px > 4 else 0.3, 1.5)
    alpha = (thickness * density * (1 + 0.22 * hairs)).clip(0, 1)
    colour = example.hair_colour if rng.random() < 0.6 else rng.choice(_HAIR_COLOURS)
    shade = np.exp(0.14 * hairs[::-1] + 0.2 * smooth_noise(rng, (9, 9), EXAMPLE_SIZE))
    layer = cv2.convertScaleAbs(np.dstack([shade[..., None] * (colour + 6), 255 * alpha]))
    paste(example.pixels, example.allowed, layer, NO_TINT, labels.FACE)


def _spots(centres_px: Floats, radius_px: int) -> Pixels:
    spots = np.zeros(_SHAPE, np.uint8)
    for centre in centres_px.round().astype(int).tolist():
        cv2.circle(spots, centre, radius_px, 1, -1)
    return spots.view(bool)


def _stain(example: Example, area: Pixels, gains: Floats, softness_px: int) -> None:
    share = cv2.blur(area.astype(np.float32), (softness_px, softness_px))
    stained = cv2.transform(example.pixels, np.diag(gains))
    example.pixels[:] = cv2.blendLinear(stained, example.pixels, share, 1 - share)
