"""Opening a video: which of its streams is shown, how, and what else the file holds."""

import struct
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.reformatter import ColorRange

from facegraft.errors import InputError
from facegraft.media.files import PathLike, is_sequence
from facegraft.media.video.container import open_container
from facegraft.media.video.decoding import ColourTags, Video, check_size, decoded_images, state_of
from facegraft.media.video.fields import after_crop, field_order_of
from facegraft.media.video.layouts import Layout
from facegraft.media.video.marks import Marks
from facegraft.media.video.mp4 import spatial_sound_boxes
from facegraft.media.video.sequences import open_sequence
from facegraft.media.video.tags import declared_provenance
from facegraft.media.video.yuv import GBR, UNSPECIFIED

__all__ = ["Video", "open_video"]

USUAL_RATE = Fraction(30)
MAX_RATE = 480
"""Above this, what a file states is its clock's rate and not that of its frames."""
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails


def open_video(path: PathLike) -> Video:
    """Check a file or an image sequence, and describe it."""
    if is_sequence(path):
        return open_sequence(Path(path))
    video = _open_file(Path(path))
    check_size(video.path, *video.size)
    return video


def _open_file(path: Path) -> Video:
    state = state_of(path)
    with open_container(path) as container:
        stream = _main_stream(container, path)
        codec = stream.codec_context
        check_size(path, codec.width, codec.height)
        crop = struct.unpack("<4I", codec.coded_side_data.get("frame_cropping", bytes(16)))
        images = decoded_images(container, stream.index, path)
        first = next(images, None)
        if first is None:
            raise InputError(f"{path}: the video has no frames; export it again")
        if crop[0] + crop[1] >= first.height or crop[2] + crop[3] >= first.width:
            raise InputError(f"{path}: its crop leaves nothing of the picture; export it again")
        stated = map(_fraction, (stream.average_rate, stream.guessed_rate))
        rate = next((each for each in stated if each and each <= MAX_RATE), USUAL_RATE)
        count = stream.frames or round((container.duration or 0) * rate / av.time_base)
        matrix = bytes(first.side_data.get("DISPLAYMATRIX", b""))
        field_order = after_crop(field_order_of(first, images, stream), crop[0])
        fields = 2 if field_order else 1
        return Video(
            path=path,
            files={path: state},
            stored_size=(first.width - crop[2] - crop[3], first.height - crop[0] - crop[1]),
            stored_format=first.format.name,
            colour=_colour_tags(first),
            time_base=(_fraction(stream.time_base) or 1 / rate) / fields,
            rate=rate * fields,
            frame_estimate=count * fields,
            provenance=declared_provenance(container.metadata),
            stream_index=stream.index,
            codec=codec.codec.canonical_name,
            profile=stream.profile or "",
            crop=crop,
            display_matrix=tuple(np.frombuffer(matrix, np.int32).tolist()) or None,
            pixel_aspect=_fraction(stream.sample_aspect_ratio),
            field_order=field_order,
            marks=Marks.of(first),
            spatial_sound=spatial_sound_boxes(path) if "mov" in container.format.name else (),
            stream_types=frozenset(each.type for each in container.streams),
            withheld=tuple(dict.fromkeys(_withheld(container, stream))),
            unsupported=tuple(_unsupported(stream, first)),
        )


def _main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """The one that a player shows: a default before any other, and then the largest."""
    streams = [each for each in container.streams.video if not each.disposition & _STILLS]
    if not streams:
        raise InputError(f"{path}: holds no video; give a file with a picture track")

    def rank(stream: av.VideoStream) -> tuple[int, int]:
        codec = stream.codec_context
        return stream.disposition & Disposition.default, codec.width * codec.height if codec else 0

    if (main := max(streams, key=rank)).codec_context is None:
        raise InputError(f"{path}: its codec cannot be decoded; export it as H.264")
    return main


def _withheld(container: InputContainer, main: av.VideoStream) -> Iterator[str]:
    for stream in container.streams.video:
        if stream.index != main.index:
            yield "a cover picture" if stream.disposition & _STILLS else "another video stream"
    for data in container.streams.data:
        # The tracks of a timecode and of chapters are written anew.
        if "timecode" not in data.metadata and data.discard != Discard.all:
            yield "a data stream"
    if any(main.codec_context.coded_side_data.get("frame_cropping", b"")):
        yield "the margins that its crop hides"
    if main.disposition & Disposition.multilayer:
        yield "a second view"


def _unsupported(main: av.VideoStream, first: av.VideoFrame) -> Iterator[str]:
    if "dovi_conf" in main.codec_context.coded_side_data:
        yield "Dolby Vision"
    if first.side_data.get("DYNAMIC_HDR_PLUS"):
        yield "HDR10+"
    if "icc_profile" in main.codec_context.coded_side_data:
        yield "an ICC profile"
    if any(key.lower() == "alpha_mode" for key in main.metadata):
        yield "the alpha of a WebM"


def _colour_tags(image: av.VideoFrame) -> ColourTags:
    if Layout.of(image.format.name).chroma == "rgb":
        return ColourTags(GBR, image.color_primaries, image.color_trc, ColorRange.JPEG)
    matrix = image.colorspace or UNSPECIFIED  # Some writers leave the number of RGB in its place.
    return ColourTags(matrix, image.color_primaries, image.color_trc, image.color_range)


def _fraction(ratio: av.AVRational | None) -> Fraction | None:
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None
