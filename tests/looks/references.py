"""How the bundled samples look when they are swapped.

After a change that is meant to alter pixels, run `python -m tests.looks.references`, and look at
the new crops before you commit them.
"""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from facegraft import AUTO, BLANZ, NIRKIN, Picture, find_faces, load_picture, sample_paths, swap
from facegraft.perception.crops import crop, square_around

FOLDER = Path(__file__).with_name("crops")
SIDE_PX = 192
ASTRONAUT, HOPPER = sample_paths()
CASES = {
    "onto-hopper": (ASTRONAUT, HOPPER, AUTO),
    "onto-astronaut": (HOPPER, ASTRONAUT, AUTO),
    "nirkin": (ASTRONAUT, HOPPER, NIRKIN),
    "blanz": (ASTRONAUT, HOPPER, BLANZ),
    "eyes": (HOPPER, ASTRONAUT, replace(AUTO, region="eyes")),
    "source-expression": (ASTRONAUT, HOPPER, replace(AUTO, expression="source", skin="source")),
}
# Processors round differently, which moves a landmark by a small part of a pixel.
ROUNDING_LEVELS = 3
# The share of a crop that may differ by more. Moving the landmarks by 0.001 px changes up to 0.6%
# with auto, 1.1% with nirkin and 8% with blanz, whose fit is iterative.
TOLERANCES = {"auto": 0.015, "nirkin": 0.03, "blanz": 0.16}


def draw(name, **changes):
    source, target, method = CASES[name]
    result = swap(source, target, method=replace(method, **changes))
    (face,) = find_faces(load_picture(target).pixels)
    return crop(result.pixels, square_around(face, 1.3), SIDE_PX)


def departure(name, pixels):
    """How far a crop is from its reference. Rounding explains up to 1."""
    change = pixels.astype(np.float32) - load_picture(FOLDER / f"{name}.png").pixels
    changed = np.abs(cv2.blur(change, (3, 3))).max(axis=2) > ROUNDING_LEVELS
    return changed.mean() / TOLERANCES[CASES[name][2].name]


if __name__ == "__main__":
    for name in CASES:
        Picture(draw(name)).save(FOLDER / f"{name}.png")
        print(FOLDER / f"{name}.png")
