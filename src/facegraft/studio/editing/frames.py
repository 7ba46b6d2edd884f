"""A photo, an animation, pages or a video, by the frame numbers that a table of corrections has."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from facegraft.media.files import is_video
from facegraft.media.picture import Picture
from facegraft.media.reading import decode_picture
from facegraft.media.video.reading import open_video

USUAL_ANIMATION_RATE = 25


@dataclass(frozen=True)
class Frames:
    """It holds no pixels, and reads the file anew each time."""

    path: Path
    name: str

    @cached_property
    def count(self) -> int:
        if not is_video(self.path):
            return self._picture().metadata.frame_count
        video = open_video(self.path)
        return (video.frame_estimate or sum(1 for _ in video.frames())) // video.fields_per_frame

    @property
    def rate(self) -> float:
        """Frames a second. It is 0 for pages, of which none follows from another."""
        if not is_video(self.path):
            return USUAL_ANIMATION_RATE if self._picture().metadata.is_animation else 0
        video = open_video(self.path)
        return float(video.rate) / video.fields_per_frame

    def starting_at(self, frame: int) -> Iterator[Picture]:
        if not is_video(self.path):
            return iter(self._picture().frames[frame:])
        video = open_video(self.path)
        step = video.fields_per_frame
        frames = islice(video.frames(frame * step), 0, None, step)
        return (replace(each.picture, name=self.name) for each in frames)

    def at(self, frame: int) -> Picture:
        """Past the end it is the last, since a file may state more frames than it has."""
        return next(self.starting_at(frame), None) or deque(self.starting_at(0), 1).pop()

    def _picture(self) -> Picture:
        return decode_picture(self.path.read_bytes(), self.name)
