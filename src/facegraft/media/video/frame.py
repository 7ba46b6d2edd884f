"""One frame of a video: stored as planes, seen and edited as an upright RGB picture."""

from dataclasses import dataclass

import av
import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.media.picture import Picture
from facegraft.media.video.yuv import Coding, Planes


@dataclass(frozen=True)
class Orientation:
    """What a player does to a stored frame: it transposes it, then flips it."""

    transposed: bool = False
    flipped_across: bool = False
    flipped_down: bool = False

    @staticmethod
    def of(display_matrix: tuple[int, ...] | None) -> "Orientation":
        if display_matrix is None:
            return Orientation()
        a, b, _, c, d, *_ = display_matrix
        if abs(b) > abs(a):
            return Orientation(True, c < 0, b < 0)
        return Orientation(False, a < 0, d < 0)

    def upright(self, stored: Pixels) -> Pixels:
        return self._flipped(cv2.transpose(stored) if self.transposed else stored)

    def stored(self, upright: Pixels) -> Pixels:
        flipped = self._flipped(upright)
        return cv2.transpose(flipped) if self.transposed else np.ascontiguousarray(flipped)

    def _flipped(self, pixels: Pixels) -> Pixels:
        if self.flipped_down:
            return cv2.flip(pixels, -1 if self.flipped_across else 0)
        return cv2.flip(pixels, 1) if self.flipped_across else pixels


class Frame:
    """`index` counts from 0. `pts` and `duration` are in ticks of the video's `time_base`."""

    def __init__(
        self,
        image: av.VideoFrame,
        *,
        index: int,
        pts: int,
        duration: int,
        name: str,
        coding: Coding,
        orientation: Orientation,
    ) -> None:
        self.image, self.index, self.pts, self.duration = image, index, pts, duration
        self._name, self._coding, self._orientation = name, coding, orientation
        self._stored: Pixels | None = None
        self._picture: Picture | None = None

    @property
    def picture(self) -> Picture:
        """Upright RGB, converted on first use: uint16 if the video has more than 8 bits."""
        if self._picture is None:
            self._stored = self._coding.to_rgb(planes_of(self.image))
            self._picture = Picture(self._orientation.upright(self._stored), name=self._name)
        return self._picture

    @property
    def pixels(self) -> Pixels:
        return self.picture.pixels

    def repaint(self, pixels: Pixels) -> None:
        """Show `pixels` instead. Where they equal the old ones, the stored values stay exactly."""
        if pixels is self.pixels:
            return
        assert self._stored is not None
        if (pixels.shape, pixels.dtype) != (self.pixels.shape, self.pixels.dtype):
            raise ValueError("a frame keeps its size and depth")
        # The decoder predicts later frames from this buffer.
        self.image.make_writable()
        after = self._orientation.stored(pixels)
        self._coding.write_changes(self._stored, after, planes_of(self.image))
        self.release()

    def release(self) -> None:
        """Free the RGB picture, which is made again if it is asked for."""
        self._stored = self._picture = None


def planes_of(image: av.VideoFrame) -> Planes:
    """Views of the image's own memory."""
    dtype = np.dtype(np.uint8 if image.format.components[0].bits == 8 else np.uint16)
    luma, blue, red = (
        np.asarray(plane).view(dtype).reshape(plane.height, -1)[:, : plane.width]
        for plane in image.planes
    )
    return luma, blue, red
