"""Video files to frames."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from facegraft.errors import InputError
from facegraft.media.files import PathLike
from facegraft.media.video.container import open_container
from facegraft.media.video.frame import Frame, Orientation
from facegraft.media.video.tags import declared_provenance
from facegraft.media.video.yuv import BT601, BT709, UNSPECIFIED, Coding
from facegraft.media.xmp import Provenance

MAX_FRAME_PIXELS = 8192 * 4352
USUAL_RATE = Fraction(30)
MAX_RATE = 480
"""Above this, what a file states is its clock's rate and not that of its frames."""
MAX_STEP_BACK_S = 1
_EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INP


@dataclass(frozen=True)
class ColourTags:
    """As ITU-T H.273 numbers them; the range is FFmpeg's."""

    matrix: int
    primaries: int
    transfer: int
    range: int


@dataclass(frozen=True)
class Video:
    """What a file holds. It keeps nothing open: each call of `frames` reads from the start."""

    path: Path
    stream_index: int
    stored_size: tuple[int, int]
    """Width and height, before the display matrix."""
    bits: int
    """8 or 10: deeper video is worked on at 10."""
    colour: ColourTags
    display_matrix: tuple[int, ...] | None
    pixel_aspect: Fraction | None
    time_base: Fraction
    rate: Fraction
    """Frames a second, on average."""
    frame_estimate: int
    """For progress: not every file states its count. 0 if nothing is known."""
    has_audio: bool
    provenance: Provenance
    """The label that an edit must carry at least: what was synthetic stays so."""
    mastering: bytes | None
    light_level: bytes | None
    """HDR10's description of the display and of the content, as FFmpeg's structures."""

    @property
    def name(self) -> str:
        return str(self.path)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of an upright frame."""
        width, height = self.stored_size
        return (
            (height, width) if Orientation.of(self.display_matrix).transposed else (width, height)
        )

    @property
    def pixel_format(self) -> str:
        return "yuv420p" if self.bits == 8 else "yuv420p10le"

    @property
    def coding(self) -> Coding:
        matrix = self.colour.matrix
        if matrix == UNSPECIFIED:  # Players go by the size.
            width, height = self.stored_size
            matrix = BT709 if width >= 1280 or height > 576 else BT601
        return Coding(self.bits, matrix, self.colour.range == ColorRange.JPEG)

    def frames(self, start: int = 0) -> Generator[Frame, None, None]:
        """Every frame from number `start` on, in the order of showing."""
        coding, orientation = self.coding, Orientation.of(self.display_matrix)
        reformatter = VideoReformatter()
        usual_duration = max(round(1 / (self.rate * self.time_base)), 1)
        last_pts: int | None = None
        with open_container(self.path) as container:
            for index, image in enumerate(_decode(container, self.stream_index, self.path)):
                pts = image.best_effort_timestamp
                if last_pts is not None:
                    pts = last_pts + usual_duration if pts is None else pts
                    if (last_pts - pts) * self.time_base > MAX_STEP_BACK_S:
                        raise InputError(
                            f"{self.path}: its clock starts again at frame {index}, as in files"
                            " that were joined; export it again"
                        )
                    pts = max(pts, last_pts + 1)
                last_pts = pts or 0
                if index >= start:
                    yield Frame(
                        self._conformed(image, reformatter),
                        index=index,
                        pts=last_pts,
                        duration=image.duration or usual_duration,
                        name=self.name,
                        coding=coding,
                        orientation=orientation,
                    )

    def _conformed(self, image: av.VideoFrame, reformatter: VideoReformatter) -> av.VideoFrame:
        """In 4:2:0 and at the first frame's size: a recorded call changes size as it goes."""
        same_planes = image.format.name.replace("yuvj", "yuv") == self.pixel_format
        if same_planes and (image.width, image.height) == self.stored_size:
            return image
        return reformatter.reformat(
            image,
            *self.stored_size,
            self.pixel_format,
            dst_colorspace="ITU709" if _is_rgb(image) else None,
            dst_color_range=self.colour.range,
            interpolation=_EXACT,
        )


def open_video(path: PathLike) -> Video:
    """Check a file and describe it."""
    path = Path(path)
    with open_container(path) as container:
        stills = Disposition.attached_pic | Disposition.timed_thumbnails
        streams = [each for each in container.streams.video if not each.disposition & stills]
        if not streams:
            raise InputError(f"{path}: holds no video; give a file with a picture track")
        stream = streams[0]
        if stream.codec_context is None:
            raise InputError(f"{path}: its codec cannot be decoded; export it as H.264")
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * height > MAX_FRAME_PIXELS:
            raise InputError(f"{path}: {width} x {height} is past the limit of 8K; scale it down")
        first = next(_decode(container, stream.index, path), None)
        if first is None:
            raise InputError(f"{path}: the video has no frames; export it again")
        stated = map(_fraction, (stream.average_rate, stream.guessed_rate))
        rate = next((each for each in stated if each and each <= MAX_RATE), USUAL_RATE)
        matrix = _side_data(first, "DISPLAYMATRIX")
        return Video(
            path=path,
            stream_index=stream.index,
            stored_size=(first.width, first.height),
            bits=8 if first.format.components[0].bits <= 8 else 10,
            colour=_colour_tags(first),
            display_matrix=tuple(np.frombuffer(matrix, np.int32).tolist()) if matrix else None,
            pixel_aspect=_fraction(stream.sample_aspect_ratio),
            time_base=_fraction(stream.time_base) or 1 / rate,
            rate=rate,
            frame_estimate=stream.frames or round((container.duration or 0) * rate / av.time_base),
            has_audio=bool(container.streams.audio),
            provenance=declared_provenance(container.metadata),
            mastering=_side_data(first, "MASTERING_DISPLAY_METADATA"),
            light_level=_side_data(first, "CONTENT_LIGHT_LEVEL"),
        )


def _decode(container: InputContainer, stream_index: int, path: Path) -> Iterator[av.VideoFrame]:
    stream = next(each for each in container.streams.video if each.index == stream_index)
    stream.codec_context.thread_type = "AUTO"
    count = 0
    try:
        for image in container.decode(stream):
            yield image
            count += 1
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: the video is damaged or cut short after frame {count}; export it again"
        ) from error


def _colour_tags(image: av.VideoFrame) -> ColourTags:
    if _is_rgb(image):
        return ColourTags(BT709, image.color_primaries, image.color_trc, ColorRange.MPEG)
    return ColourTags(image.colorspace, image.color_primaries, image.color_trc, image.color_range)


def _side_data(image: av.VideoFrame, kind: str) -> bytes | None:
    data = image.side_data.get(kind)
    return None if data is None else bytes(data)


def _is_rgb(image: av.VideoFrame) -> bool:
    return image.format.is_rgb or image.format.has_palette


def _fraction(ratio: "av.AVRational | None") -> Fraction | None:
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None
