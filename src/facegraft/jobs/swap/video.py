"""Which tracks of a video get which source."""

import logging
from collections.abc import Mapping
from itertools import product
from typing import Literal

import numpy as np

from facegraft.arrays import Pixels
from facegraft.compositing.layers import Layers
from facegraft.errors import NoFaceError
from facegraft.jobs.matching import Person
from facegraft.jobs.sources import Donor
from facegraft.jobs.swap.photo import swap_layers
from facegraft.media.picture import Picture
from facegraft.method import Method
from facegraft.model.mask import within
from facegraft.pipeline.analyze import numbered
from facegraft.pipeline.flatten import flatten
from facegraft.video.analysis import AnalyzedFrame
from facegraft.video.editing import Edit
from facegraft.video.tracks import Track, Tracks

MAX_PARALLAX_WIDTHS = 1.0
"""Of a face. Lenses as far apart as eyes shift it by half its width at most, at any distance."""

_log = logging.getLogger(__name__)


def swap_edit(donors: Mapping[Track, Donor], method: Method) -> Edit:
    def layers_of(frame: AnalyzedFrame) -> list[Layers]:
        return [swap_layers(donors[face.track], face.analysis, method) for face in frame.faces]

    def draw(frame: AnalyzedFrame) -> Picture:
        return flatten(frame.picture, layers_of(frame)) if frame.faces else frame.picture

    def draw_with_matte(frame: AnalyzedFrame) -> tuple[Picture, Pixels]:
        faces = layers_of(frame)
        return flatten(frame.picture, faces), _matte_of(faces, frame.picture.pixels.shape[:2])

    return Edit(donors.keys(), draw, draw_with_matte)


def _matte_of(faces: list[Layers], shape: tuple[int, ...]) -> Pixels:
    """How much of each pixel is a new face, less what stays in front of it."""
    matte = np.zeros(shape, np.uint8)
    for layers in faces:
        under = matte[within(layers.face.box)]
        shown = layers.face.alpha / 255 * (~layers.front / 255)
        under[:] = np.rint(under + (255 - under) * shown)
    return matte


def choose_tracks(
    tracks: Tracks, face: int | Literal["all"] | Person | None, edited: range
) -> list[Track]:
    """By number, all of them, those of a person, or by default the main one of those `edited`."""
    chosen = tracks.every()
    if isinstance(face, Person):
        portraits = {track: tracks.portraits(track) for track in chosen}
        chosen = face.views_among(portraits, tracks.video.name, Track.is_seen_with)
    elif isinstance(face, int):
        chosen = [numbered(chosen, face, tracks.video.name)]
    chosen = [each for each in chosen if each.first < edited.stop and edited.start <= each.last]
    if not chosen:
        raise NoFaceError(
            f"{tracks.video.name}: no chosen face is within --frames; `facegraft faces` lists them"
        )
    if face is not None:
        return _in_every_view(tracks, chosen)
    main, step = max(chosen, key=lambda track: track.prominence_px), tracks.video.fields_per_frame
    in_every_view = _in_every_view(tracks, [main])
    if len(chosen) > len(in_every_view) and not all(map(main.is_seen, edited)):
        _log.info(
            "%s: swapping face %d of %d, in frames %d to %d; --face and --match choose others",
            *(tracks.video.name, main.number, len(tracks.all)),
            *(max(main.first, edited[0]) // step, min(main.last, edited[-1]) // step),
        )
    return in_every_view


def _in_every_view(tracks: Tracks, chosen: list[Track]) -> list[Track]:
    """A stereo video shows each face twice, and both eyes must see the same person."""
    if len(tracks.video.views) == 1:
        return chosen
    pairs = product(chosen, tracks.all)
    twins = [other for track, other in pairs if _is_twin(tracks, track, other)]
    return list(dict.fromkeys([*chosen, *twins]))


def _is_twin(tracks: Tracks, track: Track, other: Track) -> bool:
    """Whether, of the other view's faces at its height, `other` is the nearest to `track`."""
    if not track.is_seen_with(other):
        return False
    frame = max(track.first, other.first)
    own, view_size = tracks.landmarks(track, frame), tracks.video.views[0][2:]
    view, place_px = np.divmod(own.centre_px, view_size)
    shifts = {}
    for each in tracks.in_frame(frame):
        its_view, its_place_px = np.divmod(tracks.landmarks(each, frame).centre_px, view_size)
        across, down = np.abs(its_place_px - place_px) / own.width_px
        if (its_view != view).any() and down < 0.5 and across < MAX_PARALLAX_WIDTHS:
            shifts[each] = across
    return other is min(shifts, key=shifts.__getitem__, default=None)
