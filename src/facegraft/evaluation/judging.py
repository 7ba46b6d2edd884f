"""Looking at photos and results as an outsider would: from their pixels alone."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.evaluation import appearance
from facegraft.media.colour import convert_profile
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.perception.faces import find_faces, find_main_face
from facegraft.perception.recognition import Recognizer

SAME_PROPORTIONS = 0.02
"""A result whose aspect ratio is this near the target's is taken to be the target, resized."""


@dataclass(frozen=True, eq=False)
class Subject:
    """The face of an unaltered photo. Where none is found, nobody is like it."""

    embedding: Floats
    landmarks: Landmarks | None = None
    yaw_deg: float = math.nan
    skin_tone_deg: float = math.nan


@dataclass(frozen=True, eq=False)
class Verdict:
    """What is seen in the result of one swap."""

    embedding: Floats
    problem: str = ""
    failed: bool = False
    """There is no result, and the target stands in for it."""
    pose_error_deg: float = math.nan
    expression_error: float = math.nan
    light_error: float = math.nan


def observe(path: Path, recognizer: Recognizer, *, central: bool) -> Subject:
    """The main face of the photo; with `central`, the one at its centre by preference."""
    pixels = _srgb(load_picture(path))
    face = find_main_face(pixels)
    if central:
        face = _face_at(pixels, np.array(pixels.shape[1::-1]) / 2, face) or face
    if face is None:
        return Subject(np.zeros(recognizer.dimensions, np.float32))
    return Subject(
        recognizer.embed(pixels, face, mirror=True),
        face,
        appearance.yaw_deg(face),
        appearance.skin_tone_deg(pixels, face),
    )


def judge(result: Picture, target: Picture, host: Subject, recognizer: Recognizer) -> Verdict:
    """Find and align the face anew, at the place of the target's face, `host`."""
    before, after = _srgb(target), _srgb(result)
    scale = np.divide(after.shape[1::-1], before.shape[1::-1])
    same_frame = math.isclose(*scale, rel_tol=SAME_PROPORTIONS)
    face = find_main_face(after)
    if same_frame and host.landmarks:
        face = _face_at(after, scale * host.landmarks.centre_px, face)
    if face is None:
        return Verdict(np.zeros_like(host.embedding), "no face is found in the result")
    embedding = recognizer.embed(after, face, mirror=True)
    if host.landmarks is None:
        return Verdict(embedding)
    light_error = math.nan
    if same_frame:
        if after.shape != before.shape:
            after = cv2.resize(after, before.shape[1::-1], interpolation=cv2.INTER_AREA)
        light_error = appearance.light_error(before, after, host.landmarks)
    return Verdict(
        embedding,
        pose_error_deg=appearance.pose_error_deg(host.landmarks, face),
        expression_error=appearance.expression_error(host.landmarks, face),
        light_error=light_error,
    )


def _face_at(pixels: Pixels, place_px: Floats, main: Landmarks | None) -> Landmarks | None:
    """The face that covers a place. The full search runs only if the main face does not."""

    def covers(face: Landmarks) -> bool:
        left, top, right, bottom = face.bounds_px
        return bool(left <= place_px[0] <= right and top <= place_px[1] <= bottom)

    if main and covers(main):
        return main
    faces = filter(covers, find_faces(pixels))
    return min(faces, key=lambda face: math.dist(face.centre_px, place_px), default=None)


def _srgb(picture: Picture) -> Pixels:
    return convert_profile(picture.pixels, picture.icc_profile, None)
