"""One face with the corrections made to it by hand. Each reruns only the stages after its own."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import Any, TypeAlias, TypeVar

import cv2
import numpy as np

from facegraft.jobs.reconstruct.photo import reconstruct
from facegraft.media.picture import Picture
from facegraft.method import AUTO, Method
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import box_around, hull, scale_of
from facegraft.model.reconstruction import Face
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception.guided import NAMED_POINTS, landmarks_from_points
from facegraft.perception.segmenter import FINE_SIZE, head_square, move_points
from facegraft.pipeline.analyze import Analysis, analyze
from facegraft.studio.editing.window import Window, window_on

Point: TypeAlias = tuple[float, float]
Value = TypeVar("Value")

CLOSE_UP_PX = 800
CLOSE_UP_REACH = 0.6
"""In sides of the segmenter's square, from its centre: all that a new face can change."""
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


@dataclass(frozen=True, eq=False)
class DraftFace:
    picture: Picture
    found: Landmarks
    edits: tuple[Move | Stroke, ...] = ()
    undone: tuple[Move | Stroke, ...] = ()
    _latest: dict[object, tuple[object, Any]] = field(default_factory=dict, repr=False)
    """Each stage's last result, which all the edited copies of one face share."""
    _lock: AbstractContextManager[object] = field(default_factory=RLock, repr=False)

    @classmethod
    def placed(cls, picture: Picture, points_px: Mapping[str, Point]) -> "DraftFace":
        """A face that was not found, from four or more of `NAMED_POINTS`."""
        return cls(picture, landmarks_from_points(picture.pixels, points_px))

    def edited(self, edit: Move | Stroke) -> "DraftFace":
        return replace(self, edits=(*self.edits, edit), undone=())

    def undo(self) -> "DraftFace":
        return replace(self, edits=self.edits[:-1], undone=self.undone + self.edits[-1:])

    def redo(self) -> "DraftFace":
        return replace(self, edits=self.edits + self.undone[-1:], undone=self.undone[:-1])

    @property
    def points_px(self) -> dict[str, Point]:
        found = {name: self.found.points_px[index] for name, index in NAMED_POINTS.items()}
        points = {name: (float(x), float(y)) for name, (x, y, _) in found.items()}
        return points | {move.name: move.to_px for move in self._moves}

    @property
    def close_up(self) -> Window:
        """The head and what is around it."""
        square = head_square(self.found)
        reach_px = CLOSE_UP_REACH * square.side_px
        box = box_around(np.array([square.centre_px]), reach_px, self.picture.pixels.shape)
        return self._kept("close-up", box, lambda: window_on(self.picture, CLOSE_UP_PX, box))

    def analysis(self, method: Method = AUTO) -> Analysis:
        """At the picture's full size."""
        # These three choose what is drawn, and leave the analysis alone.
        method = replace(method, skin=AUTO.skin, expression=AUTO.expression, region=AUTO.region)
        return self._kept(("painted", method), self.edits, lambda: self._painted(method))

    def reconstruction(self, method: Method = AUTO) -> Face:
        analysis = self.analysis(method)
        return self._kept("head", analysis, lambda: reconstruct(analysis, method=analysis.method))

    @property
    def _moves(self) -> list[Move]:
        return [edit for edit in self.edits if isinstance(edit, Move)]

    def _painted(self, method: Method) -> Analysis:
        fitted = self._kept(("fitted", method), self._moves, lambda: self._fitted(method))
        strokes = [edit for edit in self.edits if isinstance(edit, Stroke)]
        if not strokes or fitted.segmentation is None:
            return fitted
        return replace(fitted, segmentation=painted(fitted.segmentation, strokes))

    def _fitted(self, method: Method) -> Analysis:
        pixels = self.picture.pixels
        landmarks = landmarks_from_points(pixels, self.points_px) if self._moves else self.found
        face = analyze(self.picture, face=landmarks, method=method)
        if face.segmentation or not method.segment:
            return face
        return replace(face, segmentation=_outline_as_face(landmarks))

    def _kept(self, stage: object, given: object, work_out: Callable[[], Value]) -> Value:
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
    cells_per_px = scale_of(to_crop)
    for stroke in strokes:
        cells = move_points(np.array([stroke.points_px[0], *stroke.points_px]), to_crop)
        line = np.rint(cells * 2**_SUBPIXEL_BITS).astype(np.int32)
        width = max(round(2 * stroke.radius_px * cells_per_px), 1)
        ink = np.zeros(probabilities.shape[:2], np.uint8)
        cv2.polylines(ink, [line], False, (255,), width, cv2.LINE_AA, _SUBPIXEL_BITS)
        rows, columns = inked = ink.nonzero()
        cover = ink[inked] / np.float32(255)
        probabilities[inked] *= 1 - cover[:, None]
        probabilities[rows, columns, stroke.part] += cover
    return replace(segmentation, probabilities=probabilities)
