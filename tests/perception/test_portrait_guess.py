import cv2
import numpy as np
import pytest
import skimage.data

from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.perception.faces import find_main_face
from facegraft.perception.portrait_guess import guess_portrait_face


def test_a_covered_face_in_the_middle_of_a_portrait_is_placed():
    pixels = load_picture(sample_paths()[0]).pixels[:240, 104:344].copy()
    face = find_main_face(pixels)
    x, y = face.points_px[4, :2].astype(int).tolist()
    cv2.circle(pixels, (x, y), int(0.3 * face.width_px), (30, 90, 200), -1)
    guess = guess_portrait_face(pixels)
    assert np.hypot(*np.subtract(guess.centre_px, face.centre_px)) < 0.25 * face.width_px


@pytest.mark.parametrize("name", ["coffee", "chelsea", "rocket", "brick"])
def test_no_face_is_guessed_where_there_is_none(name):
    assert guess_portrait_face(load_picture(getattr(skimage.data, name)()).pixels) is None
