import cv2
import numpy as np
import pytest

from facegraft.fitting.light import fit_light
from facegraft.media.samples import sample_paths
from facegraft.pipeline.analyze import analyze


@pytest.fixture(scope="module")
def face():
    return analyze(sample_paths()[0])


def light_of(face, pixels):
    return fit_light(pixels.astype(np.uint8), face.geometry, face.mask)


def test_a_side_light_goes_into_the_shading(face):
    x = face.landmarks.centre_px[0]
    gain = np.interp(np.arange(face.picture.pixels.shape[1]), [x - 50, x + 50], [0.4, 1.0])
    ratio = light_of(face, face.picture.pixels * gain[:, None]).shading / face.light.shading
    cheeks = face.geometry.model.landmark_vertices[[50, 280], 0]
    wanted = gain[face.geometry.vertices_px[cheeks, 0].astype(int)]
    assert ratio[cheeks, 1] == pytest.approx(wanted, abs=0.1)


@pytest.mark.parametrize("toning", [(1, 1, 1), (1, 0.85, 0.6)])
def test_grey_and_sepia_photos_have_no_colour(face, toning):
    grey = cv2.cvtColor(face.picture.pixels, cv2.COLOR_RGB2GRAY)
    assert light_of(face, grey[..., None] * np.array(toning)).colourfulness == 0
    assert face.light.colourfulness == 1


@pytest.mark.parametrize("sigma_px", [1.0, 1.6])
def test_added_blur_is_measured(face, sigma_px):
    blurred = light_of(face, cv2.GaussianBlur(face.picture.pixels, (0, 0), sigma_px))
    added_mm = np.sqrt(blurred.blur_mm**2 - face.light.blur_mm**2)
    assert added_mm * face.geometry.pose.px_per_mm == pytest.approx(sigma_px, rel=0.35)
