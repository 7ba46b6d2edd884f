"""Frames to short files that are encoded apart, so that a job can go on from its last whole one.

A part's frames are stamped with their numbers. The true timestamps lie in a file beside it and
are put in when the parts are joined, which keeps them exact and in order at any frame rate.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path
from types import TracebackType

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, VideoReformatter

from facegraft.errors import InputError
from facegraft.media.files import atomic_write
from facegraft.media.video.codecs import Encoding
from facegraft.media.video.decoding import EXACT, ColourTags, Video
from facegraft.media.video.fields import woven
from facegraft.media.video.frame import Frame, planes_of
from facegraft.media.video.layouts import Layout
from facegraft.media.video.yuv import BT709, GBR

PART_FRAMES = 120
"""Trades the work lost by a kill against the size of a key frame for each part."""
ENCODER_THREADS = 4
"""Fixed, because the encoded pixels depend on it."""
_FIELD_ORDER_NUMBERS = {None: 1, "tff": 4, "bff": 5}
"""FFmpeg's, for two fields that are stored in one frame."""


def part_paths(folder: Path) -> Iterator[Path]:
    """The finished parts, in order."""
    for number in count():
        if not (path := _part_path(folder, number)).exists():
            return
        yield path


def stamps_of(part: Path) -> list[list[int]]:
    """The timestamp and the duration of each frame."""
    return np.load(part.with_suffix(".npy")).tolist()  # type: ignore[no-any-return]


class PartWriter:
    """Adds frames to the parts in a folder. An error loses only the part that is under way."""

    def __init__(self, folder: Path, video: Video, encoding: Encoding, *, captions: bool) -> None:
        """`captions` keeps those that ride in the frames."""
        self._folder, self._video, self._encoding = folder, video, encoding
        self._captions, self._colour = captions, _colour_for(video, encoding)
        self._reformatter, self._part = VideoReformatter(), ExitStack()
        self._stamps: list[tuple[int, int]] = []
        self._first_field: Frame | None = None
        lengths = [len(stamps_of(part)) for part in part_paths(folder)]
        self._number = len(lengths)
        self.finished = sum(lengths) * (2 if encoding.field_order else 1)
        """How many frames an earlier run has left here."""

    def __enter__(self) -> PartWriter:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if error is None and self._stamps:
            self._close_part()
        self._part.__exit__(kind, error, trace)

    def add(self, frame: Frame) -> None:
        order, first = self._encoding.field_order, self._first_field
        if order and not first:
            self._first_field = frame
            return
        image, pts = self._for_encoder(frame.image), frame.pts
        if order and first:
            image, pts = woven(self._for_encoder(first.image), image, order), first.pts
            self._first_field = None
        if not self._stamps:
            self._open_part()
        image.pts, image.time_base = len(self._stamps), self._stream.codec_context.time_base
        image.duration, image.pict_type = 1, PictureType.NONE
        self._encode(image)
        self._stamps.append((pts, frame.pts + frame.duration - pts))
        if len(self._stamps) == PART_FRAMES:
            self._close_part()

    def _open_part(self) -> None:
        partial = self._part.enter_context(atomic_write(_part_path(self._folder, self._number)))
        muxer = "mov" if self._encoding.codec in ("prores", "dnxhr") else "mp4"
        # FFV1's frames do not state their colours, and the muxer leaves out incomplete tags.
        options = {"movflags": "write_colr"} if self._encoding.codec == "ffv1" else None
        self._container = self._part.enter_context(
            av.open(partial, "w", format=muxer, container_options=options)
        )
        self._stream = self._add_stream(self._container)

    def _close_part(self) -> None:
        with self._part:
            self._encode(None)
            path = _part_path(self._folder, self._number).with_suffix(".npy")
            np.save(path, np.array(self._stamps, np.int64))
        self._number, self._stamps = self._number + 1, []

    def _encode(self, image: av.VideoFrame | None) -> None:
        try:
            self._container.mux(self._stream.encode(image))
        except av.FFmpegError as error:
            if isinstance(error, OSError):
                raise
            raise InputError(
                f"{self._video.name}: {self._encoding.codec} cannot encode it ({error.strerror});"
                " choose another codec, or export it at a usual size"
            ) from error

    def _add_stream(self, container: OutputContainer) -> av.VideoStream:
        video, encoding, colour = self._video, self._encoding, self._colour
        options = dict(encoding.options)
        if encoding.codec in ("h264", "hevc"):
            options["a53cc"] = str(int(self._captions))
        if encoding.codec == "av1":
            # Its only switch for a page of settings on stderr.
            os.environ.setdefault("SVT_LOG", "1")
        rate = max(encoding.rate_of(video), Fraction(1)).limit_denominator(1001)
        stream = container.add_stream(encoding.encoder, rate, options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = self._size
        codec.pix_fmt, codec.time_base = encoding.pixel_format, 1 / rate
        codec.colorspace, codec.color_range = colour.matrix, colour.range
        codec.color_primaries, codec.color_trc = colour.primaries, colour.transfer
        codec.field_order = _FIELD_ORDER_NUMBERS[encoding.field_order]
        codec.thread_type = "SLICE" if encoding.is_for_editing else "FRAME"
        codec.thread_count = ENCODER_THREADS
        if video.pixel_aspect:
            codec.sample_aspect_ratio = video.pixel_aspect
        return stream

    @property
    def _size(self) -> tuple[int, int]:
        """Encoders of 4:2:0 need even sides, and even fields if there are two."""
        width, height = self._video.stored_size
        if self._encoding.is_for_editing:
            return width, height
        return width + width % 2, height + -height % (4 if self._encoding.field_order else 2)

    def _for_encoder(self, image: av.VideoFrame) -> av.VideoFrame:
        pixel_format, colour = self._encoding.pixel_format, self._colour
        own = self._video.colour
        if image.format.name.replace("yuvj", "yuv") != pixel_format or colour != own:
            image = self._reformatter.reformat(
                image,
                format=pixel_format,
                dst_colorspace="ITU709" if colour.matrix != own.matrix else None,
                src_color_range=own.range,
                dst_color_range=colour.range,
                interpolation=EXACT,
            )
        if (image.format.name, image.width, image.height) != (pixel_format, *self._size):
            # Also relabels "yuvj" planes, which the encoder would squeeze to the narrow range.
            image = _padded(image, av.VideoFrame(*self._size, pixel_format))
        image.colorspace, image.color_range = colour.matrix, colour.range
        image.color_primaries, image.color_trc = colour.primaries, colour.transfer
        return image


def _colour_for(video: Video, encoding: Encoding) -> ColourTags:
    """The video's own, unless RGB becomes luma and chroma, or the codec has no full range."""
    colour = video.colour
    if Layout.of(encoding.pixel_format).chroma == "rgb":
        return colour
    if colour.matrix == GBR:
        return replace(colour, matrix=BT709, range=ColorRange.MPEG)
    if encoding.codec in ("prores", "dnxhr"):
        return replace(colour, range=ColorRange.MPEG)
    return colour


def _part_path(folder: Path, number: int) -> Path:
    return folder / f"part-{number:06}.mp4"


def _padded(image: av.VideoFrame, larger: av.VideoFrame) -> av.VideoFrame:
    """The last row and column are repeated."""
    for old, new in zip(planes_of(image), planes_of(larger), strict=True):
        rows, columns = old.shape
        new[:rows, :columns] = old
        new[rows:, :columns] = old[-1]
        new[:, columns:] = new[:, columns - 1 : columns]
    return larger
