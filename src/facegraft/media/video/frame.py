"""One frame of a video: stored as planes, and edited as the picture that a viewer sees."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import av
import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.media.colour import convert_profile
from facegraft.media.colour_models import Hdr
from facegraft.media.formats.stored import Samples
from facegraft.media.hdr import ToneMap
from facegraft.media.metadata import Encoding
from facegraft.media.picture import Picture
from facegraft.media.video.yuv import Coding, Planes


@dataclass(frozen=True)
class Orientation:
    """What a player does to a stored frame: it transposes it, then flips it."""

    transposed: bool = False
    flipped_across: bool = False
    flipped_down: bool = False

    @staticmethod
    def of(display_matrix: tuple[int, ...] | None) -> Orientation:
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


@dataclass(frozen=True)
class Presentation:
    """The steps from a stored frame to what a viewer sees, in their order."""

    coding: Coding
    tone_map: ToneMap | None
    """Each frame sets its own exposure, as a camera does, so that no face lies in highlights."""
    square_size: tuple[int, int]
    """Width and height once the pixels are square."""
    orientation: Orientation

    def shown(self, stored: Pixels) -> Pixels:
        return self.orientation.upright(_resized(stored, self.square_size))

    def stored(self, old: Pixels, before: Pixels, after: Pixels) -> Pixels:
        """`old`, which is shown as `before`, with the changes that `after` has."""
        new, size = self.orientation.stored(after), (old.shape[1], old.shape[0])
        if size == self.square_size:
            return new
        changes = cv2.absdiff(new, self.orientation.stored(before)).reshape(*new.shape[:2], -1)
        changed = np.bitwise_or.reduce(cv2.split(changes)).astype(bool).astype(np.uint8) * 255
        touched = cv2.resize(changed, size, interpolation=cv2.INTER_AREA)
        return cv2.copyTo(_resized(new, size), touched, old.copy())


@dataclass(eq=False)
class Frame(ABC):
    """One moment of a video. An interlaced video has one for each field."""

    index: int
    """From 0."""
    pts: int
    duration: int
    """Like `pts`, in ticks of the video's `time_base`."""

    @property
    @abstractmethod
    def picture(self) -> Picture:
        """Upright, in square pixels and in SDR. It is uint16 for HDR or more than 8 bits."""

    @property
    def still(self) -> Picture:
        """The same for a picture's file, which can keep HDR."""
        return self.picture

    @property
    @abstractmethod
    def image(self) -> av.VideoFrame:
        """What goes to an encoder."""

    @abstractmethod
    def repaint(self, picture: Picture) -> None:
        """Show `picture` instead. Where it equals the old one, the stored values stay exactly."""

    def release(self) -> None:  # noqa: B027
        """Free what can be made again."""

    @property
    def pixels(self) -> Pixels:
        return self.picture.pixels


class _Stages(NamedTuple):
    coded: Pixels
    """The stored frame as RGB."""
    tone_map: ToneMap | None
    standard: Pixels
    """The same in SDR."""
    picture: Picture


@dataclass(eq=False)
class DecodedFrame(Frame):
    """Its picture is made on first use."""

    _image: av.VideoFrame
    _name: str
    _presentation: Presentation
    _stages: _Stages | None = None

    @property
    def image(self) -> av.VideoFrame:
        return self._image

    @property
    def picture(self) -> Picture:
        return self._converted().picture

    @property
    def still(self) -> Picture:
        coded, tone_map, _, picture = self._converted()
        if tone_map is None:
            return picture
        encoding = Encoding(colour_codes=(tone_map.primaries, tone_map.transfer))
        model = Hdr(None, self._presentation.shown(coded), encoding, tone_map)
        return replace(picture, pixels=model.to_sdr(), colour_model=model)

    def repaint(self, picture: Picture) -> None:
        coded, tone_map, standard, old = self._converted()
        if picture.pixels is old.pixels and picture.alpha is old.alpha:
            return
        if (picture.pixels.shape, picture.pixels.dtype) != (old.pixels.shape, old.pixels.dtype):
            raise ValueError("a frame keeps its size and depth")
        self._image.make_writable()  # The decoder predicts later frames from this buffer.
        how, planes = self._presentation, planes_of(self._image)
        after = how.stored(standard, old.pixels, picture.pixels)
        if tone_map:
            after = tone_map.with_changes(coded, standard, after)
        how.coding.write_changes(coded, after, planes)
        if old.alpha is not None and picture.alpha is not None and picture.alpha is not old.alpha:
            alpha = how.stored(self._alpha(planes[3], old.pixels), old.alpha, picture.alpha)
            planes[3][:] = np.rint(alpha * ((2**how.coding.bits - 1) / np.iinfo(alpha.dtype).max))
        self.release()

    def release(self) -> None:
        self._stages = None

    def _converted(self) -> _Stages:
        if (stages := self._stages) is None:
            how, planes = self._presentation, planes_of(self._image)
            coded = how.coding.to_rgb(planes)
            tone_map = how.tone_map and how.tone_map.exposed_for(coded)
            standard = tone_map.to_sdr(coded) if tone_map else coded
            alpha = how.shown(self._alpha(planes[3], standard)) if len(planes) > 3 else None
            picture = Picture(how.shown(standard), alpha, self._name)
            self._stages = stages = _Stages(coded, tone_map, standard, picture)
        return stages

    def _alpha(self, plane: Pixels, like: Pixels) -> Pixels:
        scale = np.iinfo(like.dtype).max / (2**self._presentation.coding.bits - 1)
        return np.rint(plane * np.float32(scale)).astype(like.dtype)


@dataclass(eq=False)
class Still(Frame):
    """A frame that is a picture from the start, with its own profile and metadata."""

    _picture: Picture

    @property
    def picture(self) -> Picture:
        return self._picture

    @property
    def image(self) -> av.VideoFrame:
        if isinstance(model := self._picture.colour_model, Hdr):
            pixels = model.restore(self.pixels)
        else:
            pixels = convert_profile(self.pixels, self._picture.icc_profile, None)
        samples = Samples(pixels, self._picture.alpha).joined()
        layouts = ("rgb24", "rgba") if pixels.dtype == np.uint8 else ("rgb48le", "rgba64le")
        return av.VideoFrame.from_ndarray(samples, layouts[samples.shape[2] - 3])

    def repaint(self, picture: Picture) -> None:
        self._picture = replace(self._picture, pixels=picture.pixels, alpha=picture.alpha)


def planes_of(image: av.VideoFrame) -> Planes:
    """Views of the memory of an image that has a plane for each channel."""
    dtype = np.dtype(np.uint8 if image.format.components[0].bits == 8 else np.uint16)
    return tuple(
        np.asarray(plane).view(dtype).reshape(plane.height, -1)[:, : plane.width]
        for plane in image.planes
    )


def _resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    if pixels.shape[1::-1] == size:
        return pixels
    return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
