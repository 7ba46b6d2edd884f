"""Frames to short files that are encoded apart, so that a job can go on from its last whole one.

A part's frames are stamped with their numbers. The true timestamps lie in a file beside it and
are put in when the parts are joined, which keeps them exact and in order at any frame rate.
"""

import os
import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, count, islice
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType

from facegraft.errors import InputError
from facegraft.media.files import atomic_write
from facegraft.media.video.frame import Frame, planes_of
from facegraft.media.video.reading import Video

PART_FRAMES = 120
"""Trades the work lost by a kill against the size of a key frame for each part."""
ENCODER_THREADS = 4
"""Fixed, because the encoded pixels depend on it."""
_OPTIONS = {
    "libx264": {"crf": "17", "preset": "veryfast", "x264-params": "stitchable=1"},
    "libx265": {"crf": "17", "preset": "superfast"},
    "libvpx-vp9": {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
    "libsvtav1": {"crf": "20", "preset": "10"},
}


def encoder_for(video: Video, suffix: str) -> str:
    """Players decode 10 bits in HEVC, but seldom in H.264. PyAV's VP9 encoder has only 8."""
    if suffix.lower() == ".webm":
        return "libvpx-vp9" if video.bits == 8 else "libsvtav1"
    return "libx264" if video.bits == 8 else "libx265"


def part_paths(folder: Path) -> Iterator[Path]:
    """The finished parts, in order."""
    for number in count():
        if not (path := _part_path(folder, number)).exists():
            return
        yield path


def stamps_of(part: Path) -> list[list[int]]:
    """The timestamp and the duration of each frame."""
    return np.load(part.with_suffix(".npy")).tolist()  # type: ignore[no-any-return]


def finished_frames(folder: Path) -> int:
    return sum(len(stamps_of(part)) for part in part_paths(folder))


def write_parts(
    frames: Iterable[Frame], video: Video, folder: Path, *, encoder: str, captions: bool
) -> None:
    """Add `frames` to the parts in `folder`. `captions` keeps those that ride in the frames."""
    frames = iter(frames)
    for number, first in enumerate(frames, sum(1 for _ in part_paths(folder))):
        path = _part_path(folder, number)
        own = chain([first], islice(frames, PART_FRAMES - 1))
        with atomic_write(path) as partial:
            try:
                stamps = _encode(own, video, partial, encoder, captions)
            except av.FFmpegError as error:
                if isinstance(error, OSError):
                    raise
                raise InputError(
                    f"{video.name}: {encoder} cannot encode it ({error.strerror});"
                    " write another format, or export it at a usual size"
                ) from error
            np.save(path.with_suffix(".npy"), np.array(stamps, np.int64))


def _encode(
    frames: Iterable[Frame], video: Video, path: Path, encoder: str, captions: bool
) -> list[tuple[int, int]]:
    stamps: list[tuple[int, int]] = []
    with av.open(path, "w", format="mp4") as container:
        stream = _add_stream(container, video, encoder, captions)
        for frame in frames:
            image = _even(frame.image, video.pixel_format)
            image.pts, image.time_base = len(stamps), stream.codec_context.time_base
            image.duration, image.pict_type = 1, PictureType.NONE
            container.mux(stream.encode(image))
            stamps.append((frame.pts, frame.duration))
        container.mux(stream.encode(None))
    return stamps


def _part_path(folder: Path, number: int) -> Path:
    return folder / f"part-{number:06}.mp4"


def _add_stream(
    container: av.container.OutputContainer, video: Video, encoder: str, captions: bool
) -> av.VideoStream:
    options = dict(_OPTIONS[encoder])
    if encoder == "libx265":
        options["x265-params"] = ":".join(["log-level=none", "open-gop=0", *_hdr10(video)])
    if encoder in ("libx264", "libx265"):
        options["a53cc"] = str(int(captions))
    if encoder == "libsvtav1":
        os.environ.setdefault("SVT_LOG", "1")  # Its only switch for a page of settings on stderr.
    rate = max(video.rate, Fraction(1)).limit_denominator(1001)
    stream = container.add_stream(encoder, rate, options)
    assert isinstance(stream, av.VideoStream)
    codec = stream.codec_context
    codec.width, codec.height = (side + side % 2 for side in video.stored_size)
    codec.pix_fmt, codec.time_base = video.pixel_format, 1 / rate
    codec.colorspace, codec.color_range = video.colour.matrix, video.colour.range
    codec.color_primaries, codec.color_trc = video.colour.primaries, video.colour.transfer
    codec.thread_type, codec.thread_count = "FRAME", ENCODER_THREADS
    if video.pixel_aspect:
        codec.sample_aspect_ratio = video.pixel_aspect
    return stream


def _hdr10(video: Video) -> Iterator[str]:
    if video.mastering:
        *ratios, has_primaries, has_luminance = struct.unpack("22i", video.mastering)
        if has_primaries and has_luminance:
            values = [top / bottom for top, bottom in zip(ratios[::2], ratios[1::2], strict=True)]
            red_x, red_y, *green_blue, white_x, white_y = (round(50000 * v) for v in values[:8])
            dimmest, brightest = (round(10000 * value) for value in values[8:])
            yield (
                "master-display=G({},{})B({},{})".format(*green_blue)
                + f"R({red_x},{red_y})WP({white_x},{white_y})L({brightest},{dimmest})"
            )
    if video.light_level:
        yield "max-cll={},{}".format(*struct.unpack("2I", video.light_level))


def _even(image: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
    """4:2:0 needs even sides, so the last row or column is repeated."""
    if image.width % 2 == image.height % 2 == 0 and image.format.name == pixel_format:
        return image
    # Also relabels "yuvj" planes, which the encoder would have squeezed to the narrow range.
    width, height = image.width + image.width % 2, image.height + image.height % 2
    padded = av.VideoFrame(width, height, pixel_format)
    for old, new in zip(planes_of(image), planes_of(padded), strict=True):
        rows, columns = old.shape
        new[:rows, :columns] = old
        new[rows:, :columns] = old[-1]
        new[:, columns:] = new[:, columns - 1 : columns]
    return padded
