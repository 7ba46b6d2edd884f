import cv2
import numpy as np
import pytest

from facegraft.jobs.swap.photo import swap
from facegraft.media.samples import sample_paths
from facegraft.model.landmarks import LEFT_EYE, RIGHT_EYE
from facegraft.model.mask import hull
from facegraft.pipeline.analyze import analyze

JAW = [58, 2, 288, 397, 152, 172]


@pytest.fixture(scope="module")
def astronaut():
    return analyze(sample_paths()[0])


def area(face, *rings):
    points, shape = face.landmarks.points_px, face.picture.pixels.shape
    return np.max([hull(points[np.ravel(ring)], shape) for ring in rings], axis=0) > 0


def repainted(face, gains):
    pixels = (face.picture.pixels * gains[..., None]).clip(0, 255).astype(np.uint8)
    return analyze(pixels, face=face.landmarks, segmentation=face.segmentation)


def test_a_beard_is_not_taken_for_shade(astronaut):
    bearded = repainted(astronaut, np.where(area(astronaut, JAW), 0.3, 1))
    assert bearded.light.level == pytest.approx(astronaut.light.level, rel=0.12)


def test_the_eyes_of_a_dark_face_are_not_bleached_on_pale_skin(astronaut):
    eyes = area(astronaut, LEFT_EYE, RIGHT_EYE)
    kept = cv2.dilate(eyes.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    result = swap(repainted(astronaut, np.where(kept, 1, 0.3)), astronaut).pixels
    assert result[eyes].mean() < 1.45 * astronaut.picture.pixels[eyes].mean()


def test_a_pale_face_takes_the_highlights_of_dark_skin(astronaut):
    gains = np.full(astronaut.picture.pixels.shape[:2], 0.3, np.float32)
    x, y = astronaut.landmarks.points_px[50, :2].astype(int).tolist()
    matte, glossy = (
        repainted(astronaut, g) for g in (gains, cv2.circle(gains.copy(), (x, y), 5, 0.7, -1))
    )
    dull, shiny = (int(swap(astronaut, each).pixels[y, x, 1]) for each in (matte, glossy))
    assert shiny > 1.2 * dull


def test_a_face_in_a_hazy_picture_has_no_deep_blacks(astronaut):
    hazy = (90 + 0.6 * astronaut.picture.pixels).astype(np.uint8)
    result = swap(astronaut, analyze(hazy, face=astronaut.landmarks)).pixels
    assert np.quantile(result[area(astronaut, LEFT_EYE, RIGHT_EYE), 1], 0.02) >= 70
