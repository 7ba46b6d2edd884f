"""One face with the corrections made to it by hand. Each reruns only the stages after its own."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import Any

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.layers import draw
from facegraft.jobs.reconstruct.photo import reconstruct
from facegraft.media.picture import Picture
from facegraft.method import AUTO, Method
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import box_around, hull, scale_of, within
from facegraft.model.reconstruction import Face
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception.guided import NAMED_POINTS, landmarks_from_points
from facegraft.perception.segmenter import FINE_SIZE, head_square, move_points
from facegraft.pipeline.analyze import Analysis, analyze
from facegraft.studio.editing.window import Window, window_on

type Point = tuple[float, float]

CLOSE_UP_PX = 800
CLOSE_UP_REACH = 0.6
"""In sides of the segmenter's square, from its centre: all that a new face can change."""
FADE = 0.015
"""In face widths: how far around a stroke the original fades into the result."""
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Move:
    """One of `NAMED_POINTS`, put in another place."""

    name: str
    to_px: Point


@dataclass(frozen=True)
class Stroke:
    """A line of a round brush, under which the picture shows `part`."""

    part: Part
    radius_px: float
    points_px: tuple[Point, ...]

    def draw(self, canvas: Pixels, to_canvas: Floats, level: int) -> None:
        places = move_points(np.array([self.points_px[0], *self.points_px]), to_canvas)
        line = np.rint(places * 2**_SUBPIXEL_BITS).astype(np.int32)
        width = max(round(2 * self.radius_px * scale_of(to_canvas)), 1)
        cv2.polylines(canvas, [line], False, (level,), width, cv2.LINE_AA, _SUBPIXEL_BITS)


@dataclass(frozen=True, eq=False)
class EditedFace:
    picture: Picture
    found: Landmarks
    edits: tuple[Move | Stroke, ...] = ()
    given_px: Mapping[str, Point] | None = None
    """The points that were clicked, if the face was placed by hand."""
    _latest: dict[object, tuple[object, Any]] = field(default_factory=dict, repr=False)
    """Each stage's last result, which all the edited copies of one face share."""
    _lock: AbstractContextManager[object] = field(default_factory=RLock, repr=False)

    @classmethod
    def placed(cls, picture: Picture, points_px: Mapping[str, Point]) -> EditedFace:
        """A face that was not found, from four or more of `NAMED_POINTS`."""
        return cls(picture, landmarks_from_points(picture.pixels, points_px), given_px=points_px)

    def edited(self, edit: Move | Stroke) -> EditedFace:
        """A placed face is fitted anew when a point moves, so that no trace of a slip stays."""
        if self.given_px and isinstance(edit, Move):
            placed = self.placed(self.picture, {**self.given_px, edit.name: edit.to_px})
            return replace(placed, edits=self.edits)
        return replace(self, edits=(*self.edits, edit))

    @property
    def strokes(self) -> list[Stroke]:
        return [edit for edit in self.edits if isinstance(edit, Stroke)]

    @property
    def points_px(self) -> dict[str, Point]:
        """Those that can be dragged."""
        if self.given_px:
            return dict(self.given_px)
        found = {name: self.found.points_px[index] for name, index in NAMED_POINTS.items()}
        points = {name: (float(x), float(y)) for name, (x, y, _) in found.items()}
        return points | {move.name: move.to_px for move in self._moves}

    @property
    def close_up(self) -> Window:
        """The head and what is around it."""
        square = head_square(self.found)
        reach_px = CLOSE_UP_REACH * square.side_px
        corners_px = np.add(square.centre_px, [[-reach_px], [reach_px]])
        # A point that was clicked far astray must show, or it could not be dragged back.
        shown_px = np.vstack([corners_px, *(self.given_px or {}).values()])
        box = box_around(shown_px, 0, self.picture.pixels.shape)
        return self._kept("close-up", box, lambda: window_on(self.picture, CLOSE_UP_PX, box))

    def analysis(self, method: Method = AUTO) -> Analysis:
        """At the picture's full size."""
        method = method.for_analysis()
        return self._kept(("painted", method), self.edits, lambda: self._painted(method))

    def reconstruction(self, method: Method = AUTO) -> Face:
        # A head needs the light taken out, which not every method does.
        analysis = self.analysis(AUTO if method.light == "none" else method)
        return self._kept("head", analysis, lambda: reconstruct(analysis, method=analysis.method))

    @property
    def _moves(self) -> list[Move]:
        return [edit for edit in self.edits if isinstance(edit, Move)]

    def _painted(self, method: Method) -> Analysis:
        fitted = self._kept(("fitted", method), self._moves, lambda: self._fitted(method))
        if not self.strokes or fitted.segmentation is None:
            return fitted
        return replace(fitted, segmentation=painted(fitted.segmentation, self.strokes))

    def _fitted(self, method: Method) -> Analysis:
        pixels = self.picture.pixels
        landmarks = landmarks_from_points(pixels, self.points_px) if self._moves else self.found
        face = analyze(self.picture, face=landmarks, method=method)
        if face.segmentation or not method.segment:
            return face
        return replace(face, segmentation=_outline_as_face(landmarks))

    def _kept[Value](self, stage: object, given: object, work_out: Callable[[], Value]) -> Value:
        with self._lock:
            latest = self._latest.get(stage)
            if latest is None or latest[0] != given:
                latest = self._latest[stage] = given, work_out()
        value: Value = latest[1]
        return value


def _outline_as_face(face: Landmarks) -> Segmentation:
    """Something to paint on where the segmenter sees no face, as in a drawing."""
    to_crop = head_square(face).to_crop(FINE_SIZE)
    inside = hull(move_points(face.points_px, to_crop), (FINE_SIZE, FINE_SIZE))
    parts = np.where(inside > 0, Part.FACE, Part.OTHER)
    return Segmentation(np.eye(len(Part), dtype=np.float32)[parts], to_crop)


def painted(segmentation: Segmentation, strokes: list[Stroke]) -> Segmentation:
    """The segmentation with the strokes laid over it, in order."""
    to_crop, probabilities = segmentation.crop_from_picture, segmentation.probabilities.copy()
    for stroke in strokes:
        ink = np.zeros(probabilities.shape[:2], np.uint8)
        stroke.draw(ink, to_crop, 255)
        rows, columns = inked = ink.nonzero()
        cover = ink[inked] / np.float32(255)
        probabilities[inked] *= 1 - cover[:, None]
        probabilities[rows, columns, stroke.part] += cover
    return replace(segmentation, probabilities=probabilities)


def restore_painted(result: Pixels, original: Window, face: EditedFace) -> None:
    """Give what was painted as lying in front the original's own pixels back, in place.

    The segmentation keeps the new face off them, but the picture still bends to meet its outline.
    """
    in_front = [stroke for stroke in face.strokes if stroke.part != Part.FACE]
    if not in_front:
        return
    fade_px = FADE * face.found.width_px * original.scale
    reach_px = fade_px + 2 + original.scale * max(stroke.radius_px for stroke in in_front)
    to_window = cv2.invertAffineTransform(original.to_full)
    points_px = move_points(np.vstack([stroke.points_px for stroke in in_front]), to_window)
    box = box_around(points_px, reach_px, result.shape)
    ink = np.zeros(result[within(box)].shape[:2], np.uint8)
    if ink.size:
        to_window[:, 2] -= box[:2]
        for stroke in face.strokes:
            stroke.draw(ink, to_window, 0 if stroke.part == Part.FACE else 255)
        distance_px = cv2.distanceTransform((ink < 128).astype(np.uint8), cv2.DIST_L2, 5)
        alpha = np.rint(255 * np.clip(1 - distance_px / fade_px, 0, 1)).astype(np.uint8)
        draw(result, *box[:2], original.picture.pixels[within(box)].copy(), alpha)
