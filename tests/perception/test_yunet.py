import cv2
import numpy as np
import pytest

from facegraft.perception import weights, yunet


def test_the_boxes_are_those_of_opencvs_own_detector(astronaut):
    pixels = np.ascontiguousarray(astronaut.pixels[:250, 50:400])
    detector = cv2.FaceDetectorYN.create(str(weights.path_of(weights.YUNET)), "", (350, 250))
    left, top, width, height, *_, score = detector.detect(pixels[..., ::-1].copy())[1][0]
    boxes = yunet.find_boxes(pixels, 0.5)
    expected = [left + width / 2 - 0.5, top + height / 2 - 0.5, width, height, score]
    assert boxes[yunet.distinct(boxes)[0]] == pytest.approx(expected, abs=0.01)


def test_a_face_on_the_border_of_two_tiles_is_found(astronaut):
    canvas = np.full((128, yunet.TILE_PX + 200, 3), 128, np.uint8)
    astronaut.place(canvas, (yunet.TILE_PX, 64), 40)
    boxes = yunet.find_boxes(canvas, 0.8)
    assert boxes[yunet.distinct(boxes)[0], 0] == pytest.approx(yunet.TILE_PX, abs=4)
