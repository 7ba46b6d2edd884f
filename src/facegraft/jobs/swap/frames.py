"""A swap in every frame of an animation, or on every page."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from itertools import product

from facegraft.errors import NoFaceError
from facegraft.jobs.cast import Cast
from facegraft.jobs.sources import Donor
from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import box_around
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
    is_animation = picture.metadata.is_animation
    choose_next = _Follower(choose) if by_place and is_animation else choose
    results, bare = [], 0
    for frame in frames:
        choice = []
        with suppress(NoFaceError):
            choice = choose_next(frame)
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


class _Follower:
    """Makes the choice when a face first shows, and keeps to it."""

    def __init__(self, choose: Callable[[Picture], Choice]) -> None:
        self._choose, self._cast = choose, Cast()
        self._donors: dict[int, Donor | None] = {}

    def __call__(self, frame: Picture) -> Choice:
        faces = locate_all(frame)
        boxes = [box_around(face.points_px, 0, frame.pixels.shape) for face in faces]
        people = dict(zip(self._cast.identify(boxes), faces, strict=True))
        taken = [self._donors[person] for person in people if person in self._donors]
        if new := [person for person in people if person not in self._donors]:
            self._donors |= dict.fromkeys(new)
            with suppress(NoFaceError):
                for (donor, chosen), person in product(self._choose(frame), new):
                    apart_px = math.dist(people[person].centre_px, chosen.centre_px)
                    if apart_px < chosen.width_px / 2 and donor not in taken:
                        self._donors[person] = donor
        return [(given, face) for who, face in people.items() if (given := self._donors[who])]
