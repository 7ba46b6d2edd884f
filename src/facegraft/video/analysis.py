"""The second pass: each chosen face in each frame, fitted with one shape for its whole track."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.media.picture import Picture
from facegraft.media.video.frame import Frame
from facegraft.method import Method
from facegraft.model.landmarks import Landmarks
from facegraft.video.following import is_same_place
from facegraft.video.streams import mapped, with_neighbours
from facegraft.video.tracks import Place, Track, Tracks

# The fit is imported where it is used, since a job that only covers faces needs none of it.
if TYPE_CHECKING:
    from facegraft.pipeline.analyze import Analysis

SHAPE_FRAMES = 16
RADIUS_FRAMES = 3
"""So many frames on each side steady the mask and the light."""
FRAMES_AHEAD = 3


@dataclass(frozen=True, eq=False)
class TrackedFace:
    track: Track
    analysis: Analysis
    is_seen: bool
    """If not, the face is hidden or turned away, and its place is bridged from both sides."""


@dataclass(frozen=True, eq=False)
class AnalyzedFrame:
    frame: Frame
    picture: Picture
    faces: list[TrackedFace]
    places: list[Place]
    """See `Tracks.places`."""


@dataclass(frozen=True, eq=False)
class _Located:
    frame: Frame
    faces: list[tuple[Track, Landmarks, Floats]]
    """Each with its track's shape."""
    places: list[Place]


def analyzed_frames(
    tracks: Tracks,
    chosen: Iterable[Track],
    pool: Executor,
    *,
    start: int = 0,
    method: Method,
    mask: Pixels | None = None,
) -> Iterator[AnalyzedFrame]:
    """Every frame from `start`. What it holds does not depend on `start`."""
    located = _located(tracks, list(chosen), max(start - RADIUS_FRAMES, 0), method)
    rough = mapped(partial(_analyzed, method, mask), located, pool, ahead=FRAMES_AHEAD)
    for own, pairs in with_neighbours(rough, RADIUS_FRAMES):
        if own.frame.index >= start:
            yield replace(own, faces=[_steadied(face, pairs) for face in own.faces])


def _track_shape(tracks: Tracks, track: Track, method: Method) -> Floats:
    from facegraft.fitting.geometry import fit_geometry

    fits = [fit_geometry(each.face, method=method) for each in tracks.clearest(track, SHAPE_FRAMES)]
    return np.asarray(np.median([fit.shape for fit in fits], axis=0), np.float32)


def _located(tracks: Tracks, chosen: list[Track], start: int, method: Method) -> Iterator[_Located]:
    shapes: dict[Track, Floats] = {}
    for frame in tracks.video.frames(start):
        shapes = {
            track: shapes[track] if track in shapes else _track_shape(tracks, track, method)
            for track in tracks.in_frame(frame.index, chosen)
        }
        faces = [
            (track, face, shape)
            for track, shape in shapes.items()
            if (face := _unless_behind_another(tracks, track, frame.index))
        ]
        yield _Located(frame, faces, tracks.places(frame.index))


def _unless_behind_another(tracks: Tracks, track: Track, frame: int) -> Landmarks | None:
    """The segmenter would take the face in front for this one."""
    face = tracks.landmarks(track, frame)
    if track.is_seen(frame):
        return face
    others = (tracks.landmarks(each, frame) for each in tracks.all if each.is_seen(frame))
    return None if any(is_same_place(face, other) for other in others) else face


def _analyzed(method: Method, mask: Pixels | None, located: _Located) -> AnalyzedFrame:
    picture, index = located.frame.picture, located.frame.index
    faces = [
        TrackedFace(track, _fitted(picture, face, shape, method, mask), track.is_seen(index))
        for track, face, shape in located.faces
    ]
    return AnalyzedFrame(located.frame, picture, faces, located.places)


def _fitted(
    picture: Picture, face: Landmarks, shape: Floats, method: Method, mask: Pixels | None
) -> Analysis:
    from facegraft.fitting.geometry import fit_geometry
    from facegraft.perception.segmenter import segment
    from facegraft.pipeline.analyze import analyze

    geometry = fit_geometry(face, method=method, shape=shape)
    # Given, since `analyze` takes a bridged face that it cannot see for a drawing.
    parts = segment(picture.pixels, face) if method.segment and mask is None else None
    analysis = analyze(
        picture, face=face, method=method, mask=mask, geometry=geometry, segmentation=parts
    )
    _ = analysis.light  # Here, on the pool.
    return analysis


def _steadied(face: TrackedFace, frames: list[tuple[AnalyzedFrame, AnalyzedFrame]]) -> TrackedFace:
    from facegraft.video.steadying import steadied

    pairs = []
    for pair in frames:
        found = [each.analysis for side in pair for each in side.faces if each.track is face.track]
        if len(found) < 2:
            break
        pairs.append((found[0], found[1]))
    return replace(face, analysis=steadied(face.analysis, pairs))
