from dataclasses import replace

import cv2
import numpy as np
import pytest

from facegraft.jobs.swap.photo import swap
from facegraft.media.samples import sample_paths
from facegraft.model.segmentation import Part
from facegraft.pipeline.analyze import analyze

BLUE = (20, 20, 140)


def wearing(face, *, thickness):
    """The face with blue rims drawn on it and a wide band marked about them, and the rims."""
    pixels, probabilities = face.picture.pixels.copy(), face.segmentation.probabilities.copy()
    rims, band = np.zeros((2, *pixels.shape[:2]), np.uint8)
    radius = round(0.16 * face.landmarks.width_px)
    for x, y in face.landmarks.points_px[[145, 374], :2].astype(int).tolist():
        cv2.circle(rims, (x, y), radius, 1, thickness)
        cv2.circle(band, (x, y), radius, 1, 7 if thickness > 0 else -1)
    pixels[rims > 0] = BLUE
    marked = cv2.warpAffine(band, face.segmentation.crop_from_picture, probabilities.shape[:2]) > 0
    probabilities[marked] = np.eye(len(Part))[Part.SPECTACLES]
    segmentation = replace(face.segmentation, probabilities=probabilities)
    return analyze(pixels, face=face.landmarks, segmentation=segmentation), rims > 0, band > 0


@pytest.fixture(scope="module")
def astronaut():
    return analyze(sample_paths()[0])


def test_a_targets_wire_frame_stays_and_the_skin_beside_it_goes(astronaut):
    target, rims, band = wearing(astronaut, thickness=1)
    changed = cv2.absdiff(swap(sample_paths()[1], target).pixels, target.picture.pixels).max(axis=2)
    assert (changed[rims] <= 8).mean() > 0.85
    assert (changed[band & ~rims] > 8).mean() > 0.5


@pytest.mark.parametrize("thickness", [1, -1], ids=["wire", "dark lenses"])
def test_a_sources_spectacles_are_not_carried_over(astronaut, thickness):
    source, rims, _ = wearing(astronaut, thickness=thickness)
    red, _, blue = swap(source, astronaut).pixels[rims].astype(int).T
    assert (blue > red + 20).mean() < 0.02
