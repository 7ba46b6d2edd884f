import cv2
import numpy as np
import pytest

from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.perception.faces import find_main_face


class Portrait:
    """A sample photo that can be put anywhere, which says where its landmarks then are."""

    def __init__(self, path):
        self.pixels = load_picture(path).pixels
        self.face = find_main_face(self.pixels)

    def place(self, canvas, centre_px, width_px, roll_deg=0):
        zoom = width_px / self.face.width_px
        scaled = cv2.resize(self.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        x, y = (zoom * value for value in self.face.centre_px)
        matrix = cv2.getRotationMatrix2D((x, y), -roll_deg, 1)
        matrix[:, 2] += np.subtract(centre_px, (x, y))
        head = np.zeros(scaled.shape[:2], np.uint8)
        axes = (int(0.55 * width_px), int(0.8 * width_px))
        cv2.ellipse(head, (round(x), round(y)), axes, 0, 0, 360, 1, -1)
        size = canvas.shape[1::-1]
        inside = cv2.warpAffine(head, matrix, size) > 0
        canvas[inside] = cv2.warpAffine(scaled, matrix, size)[inside]
        return ((self.face.points_px[:, :2] + 0.5) * zoom - 0.5) @ matrix[:, :2].T + matrix[:, 2]


@pytest.fixture(scope="session")
def astronaut():
    return Portrait(sample_paths()[0])


@pytest.fixture(scope="session")
def hopper():
    return Portrait(sample_paths()[1])


@pytest.fixture(scope="session")
def miss():
    """The mean distance of a face's landmarks from where they belong, in face widths."""

    def measure(face, expected_px):
        distances_px = np.linalg.norm(face.points_px[:, :2] - expected_px[:, :2], axis=1)
        return distances_px.mean() / face.width_px

    return measure
