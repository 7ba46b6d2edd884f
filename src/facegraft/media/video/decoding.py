"""A video that has been opened, and the decoding of its frames."""

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, product
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from facegraft.errors import InputError
from facegraft.media.hdr import ToneMap
from facegraft.media.video.container import open_container
from facegraft.media.video.fields import FieldOrder, after_crop, separated
from facegraft.media.video.frame import DecodedFrame, Frame, Orientation, Presentation
from facegraft.media.video.layouts import Layout
from facegraft.media.video.marks import Marks
from facegraft.media.video.yuv import BT601, BT709, UNSPECIFIED, Coding
from facegraft.media.xmp import Provenance

MAX_FRAME_PIXELS = 8192 * 4352
MAX_STEP_BACK_S = 1
SQUARE_ENOUGH = 0.01
"""Scaling a video to even sides leaves its pixels this far from square, which nobody sees."""
CHANGED = "changed while it was read; try again when nothing is writing to it"
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INP


@dataclass(frozen=True)
class ColourTags:
    """As ITU-T H.273 numbers them; the range is FFmpeg's."""

    matrix: int
    primaries: int
    transfer: int
    range: int


@dataclass(frozen=True, kw_only=True)
class Video:
    """What a file holds. It keeps nothing open: each call of `frames` reads from the start."""

    path: Path
    files: dict[Path, tuple[int, ...]] = field(compare=False, repr=False)
    """Those that it is read from, each with its `state_of` when it was opened."""
    stored_size: tuple[int, int]
    """Width and height, after the container's crop and before the display matrix."""
    stored_format: str
    """FFmpeg's name for the pixels that the decoder gives."""
    colour: ColourTags
    time_base: Fraction
    rate: Fraction
    """How many a second `frames` gives, on average."""
    frame_estimate: int
    """For progress: not every file states its count. 0 if nothing is known."""
    provenance: Provenance
    """The label that an edit must carry at least: what was synthetic stays so."""
    stream_index: int = 0
    codec: str = ""
    profile: str = ""
    crop: tuple[int, ...] = (0, 0, 0, 0)
    """The pixels that the container hides at the top, the bottom, the left and the right."""
    display_matrix: tuple[int, ...] | None = None
    pixel_aspect: Fraction | None = None
    field_order: FieldOrder | None = None
    marks: Marks = field(default_factory=Marks)
    spatial_sound: tuple[bytes, ...] = ()
    """See `spatial_sound_boxes`."""
    stream_types: frozenset[str] = frozenset()
    withheld: tuple[str, ...] = ()
    """What else the file holds, which no edit keeps since it may show the old faces."""
    unsupported: tuple[str, ...] = ()
    """What else the file holds, which cannot be written."""

    @property
    def name(self) -> str:
        return str(self.path)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of a frame's picture."""
        width, height = self.presentation.square_size
        return (height, width) if self.presentation.orientation.transposed else (width, height)

    @property
    def layout(self) -> Layout:
        return Layout.of(self.stored_format)

    @property
    def bits(self) -> int:
        return self.layout.bits

    @property
    def fields_per_frame(self) -> int:
        """Users count an interlaced frame once, and `frames` gives each of its two fields."""
        return 2 if self.field_order else 1

    @property
    def is_panorama(self) -> bool:
        """Whether each of its `views` is equirectangular, and goes all the way round."""
        return self.marks.is_panorama

    @property
    def views(self) -> tuple[tuple[int, int, int, int], ...]:
        """Left, top, right and bottom of each in a picture. A stereo video has two."""
        (across, down), (width, height) = self.marks.view_grid, self.size
        width, height = width // across, height // down
        return tuple(
            (x * width, y * height, (x + 1) * width, (y + 1) * height)
            for x, y in product(range(across), range(down))
        )

    @property
    def presentation(self) -> Presentation:
        width, height = self.stored_size
        colour, matrix = self.colour, self.colour.matrix
        if matrix == UNSPECIFIED:  # Players go by the size.
            matrix = BT709 if width >= 1280 or height > 576 else BT601
        aspect = float(self.pixel_aspect or 1)
        if abs(aspect - 1) > SQUARE_ENOUGH:  # Stretched and never squeezed, so no detail is lost.
            width, height = round(width * max(aspect, 1)), round(height / min(aspect, 1))
        return Presentation(
            Coding(self.bits, matrix, colour.range == ColorRange.JPEG),
            ToneMap.of(colour.primaries, colour.transfer),
            (width, height),
            Orientation.of(self.display_matrix),
        )

    def check_unchanged(self, *files: Path) -> None:
        """Faces are drawn where the first pass saw them, so another video would come out bare."""
        for file in files or self.files:
            if state_of(file) != self.files[file]:
                raise InputError(f"{file}: {CHANGED}")

    def frames(self, start: int = 0) -> Generator[Frame]:
        """Every frame from number `start` on, in the order of showing."""
        presentation = self.presentation
        timed = self._fields(start) if self.field_order else self._images(start)
        try:
            for index, (image, pts, duration) in enumerate(timed, start):
                self.check_unchanged()
                if any(self.crop):
                    image.crop_top, image.crop_bottom, image.crop_left, image.crop_right = self.crop
                    image.apply_cropping(unaligned=True)
                yield DecodedFrame(index, pts, duration, image, self.name, presentation)
        except InputError:
            self.check_unchanged()  # A file that is being written looks damaged.
            raise

    def _images(self, start: int) -> Iterator[tuple[av.VideoFrame, int, int]]:
        """The stored frames, each with its timestamp and its duration."""
        reformatter, ticks = VideoReformatter(), self.fields_per_frame
        usual_duration = ticks * max(round(1 / (self.rate * self.time_base)), 1)
        last_pts: int | None = None
        with open_container(self.path) as container:
            for index, image in enumerate(decoded_images(container, self.stream_index, self.path)):
                pts = (stated := image.best_effort_timestamp) and stated * ticks
                if last_pts is not None:
                    pts = last_pts + usual_duration if pts is None else pts
                    if (last_pts - pts) * self.time_base > MAX_STEP_BACK_S:
                        raise InputError(
                            f"{self.path}: its clock starts again at frame {index}, as in files"
                            " that were joined; export it again"
                        )
                    pts = max(pts, last_pts + ticks)
                last_pts = pts or 0
                if index >= start:
                    duration = image.duration * ticks or usual_duration
                    yield self._conformed(image, reformatter), last_pts, duration

    def _fields(self, start: int) -> Iterator[tuple[av.VideoFrame, int, int]]:
        stored_order = after_crop(self.field_order, self.crop[0])
        assert stored_order
        first = max(start // 2 - 1, 0)  # A field is completed from the frame before it too.
        times: deque[tuple[int, int]] = deque()

        def images() -> Iterator[av.VideoFrame]:
            for image, pts, duration in self._images(first):
                if times and times[-1][0] >= pts:  # The frame before was shorter than it said.
                    times[-1] = pts - 1, 1
                times.extend([(pts, duration // 2), (pts + duration // 2, duration // 2)])
                image.pts = pts
                yield image

        fields = ((each, *times.popleft()) for each in separated(images(), stored_order))
        return islice(fields, start - 2 * first, None)

    def _conformed(self, image: av.VideoFrame, reformatter: VideoReformatter) -> av.VideoFrame:
        """In planes and at the first frame's size: a recorded call changes size as it goes."""
        top, bottom, left, right = self.crop
        size = self.stored_size[0] + left + right, self.stored_size[1] + top + bottom
        planar = self.layout.pixel_format
        if (image.format.name.replace("yuvj", "yuv"), image.width, image.height) == (planar, *size):
            return image
        return reformatter.reformat(
            image, *size, planar, dst_color_range=self.colour.range, interpolation=EXACT
        )


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_FRAME_PIXELS:
        raise InputError(f"{path}: {width} x {height} is past the limit of 8K; scale it down")


def state_of(file: Path) -> tuple[int, ...]:
    """What changes when a file is written to or replaced."""
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns


def decoded_images(
    container: InputContainer, stream_index: int, path: Path
) -> Iterator[av.VideoFrame]:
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
