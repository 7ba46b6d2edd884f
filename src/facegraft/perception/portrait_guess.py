"""Where a portrait's face is when so much of it is covered that no detector fires.

The landmarks are the average face's, which is enough to segment by but not to fit a model to.
"""

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Mask
from facegraft.model.segmentation import Part
from facegraft.perception.guided import average_face_mm
from facegraft.perception.segmenter import segment

FACE_WIDTHS = (0.26, 0.36, 0.5)
"""As shares of the picture's shorter side."""
LEAST_FACE_SHARE, LEAST_HEAD_SHARE = 0.03, 0.1
"""Of the segmenter's crop: sure face, and hair, ears and neck. An object seldom seems both."""


def guess_portrait_face(pixels: Pixels) -> Landmarks | None:
    """A face near the middle of the picture, if the segmenter sees a head there."""
    guesses = [_settled(pixels, share * min(pixels.shape[:2])) for share in FACE_WIDTHS]
    evidence, face = max(guesses, key=lambda guess: guess[0])
    return face if evidence >= LEAST_FACE_SHARE else None


def _settled(pixels: Pixels, width_px: float) -> tuple[float, Landmarks]:
    average = Landmarks(average_face_mm() - average_face_mm().mean(axis=0))
    centre_px = np.array([pixels.shape[1] / 2, 0.52 * len(pixels), 0])
    for _ in range(2):
        points_px = average.points_px * (width_px / average.width_px) + centre_px
        face = Landmarks(points_px.astype(np.float32), score=0.0)
        seen = segment(pixels, face)
        skin, hair, head = (
            Mask.of_parts(seen, parts).values
            for parts in ([Part.FACE, Part.LENS], [Part.HAIR], [Part.HAIR, Part.SKIN])
        )
        moments = cv2.moments(skin + hair / 2)
        middle = np.array([moments["m10"], moments["m01"]]) / (moments["m00"] + 1e-6)
        x, y = cv2.invertAffineTransform(seen.crop_from_picture) @ (*middle, 1)
        centre_px = (centre_px + np.array([x, y + 0.2 * width_px, 0])) / 2
    sure = float((skin > 0.9).mean())
    is_a_head = (head > 0.8).mean() >= LEAST_HEAD_SHARE
    return is_a_head * sure * sure / (float((skin > 0.2).mean()) + 1e-6), face
