"""A swap in every frame of an animation, or on every page."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from facegraft.errors import NoFaceError
from facegraft.jobs.cast import Cast
from facegraft.jobs.sources import Donor
from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks
from facegraft.pipeline.analyze import locate_all

Choice = list[tuple[Donor, Landmarks]]

_log = logging.getLogger(__name__)


def swap_frames(
    picture: Picture,
    choose: Callable[[Picture], Choice],
    draw: Callable[[Picture, Choice], Picture],
    *,
    by_place: bool,
) -> Picture:
    """`choose` gives the faces to replace in one picture, or raises `NoFaceError`.

    A choice `by_place`, such as the main face or a number, can mean somebody else a moment later.
    So in an animation it is made when a face first shows, and then follows that face.
    """
    frames = picture.frames
    if len(frames) == 1:
        return draw(picture, choose(picture))
    is_animation = picture.metadata.duration_ms is not None
    cast: Cast[Donor | None] = Cast()
    results, bare = [], 0
    for frame in frames:
        choice = []
        with suppress(NoFaceError):
            choice = _followed(frame, choose, cast) if by_place and is_animation else choose(frame)
        results.append(draw(frame, choice) if choice else frame)
        bare += not choice
    if bare == len(frames):
        choose(picture)  # The first frame's reason is the better message.
        raise NoFaceError(f"{picture.name}: no face can be followed; use a still of it")
    if bare:
        parts = "frames" if is_animation else "pages"
        message = "%s: %d of the %d %s stay as they are, since the face is not found there"
        _log.info(message, picture.name, bare, len(frames), parts)
    inputs = {path for result in results for path in result.inputs}
    return Picture.of_frames(results).made_from(*inputs)


def _followed(
    frame: Picture, choose: Callable[[Picture], Choice], cast: Cast[Donor | None]
) -> Choice:
    @cache
    def fresh_choice() -> Choice:
        with suppress(NoFaceError):
            return choose(frame)
        return []

    def donor_of_new(face: Landmarks, taken: list[Donor | None]) -> Donor | None:
        for donor, chosen in fresh_choice():
            is_chosen = math.dist(face.centre_px, chosen.centre_px) < face.width_px / 2
            if is_chosen and not any(donor is other for other in taken):
                return donor
        return None

    faces = locate_all(frame)
    donors = cast.roles(faces, donor_of_new)
    return [(donor, face) for donor, face in zip(donors, faces, strict=True) if donor is not None]
