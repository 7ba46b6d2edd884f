"""Where edited frames go: one file or numbered pictures, and a matte beside them."""

import logging
from dataclasses import replace
from pathlib import Path

import cv2

from facegraft.arrays import Pixels
from facegraft.errors import OutputError
from facegraft.media.colour_models import Grey
from facegraft.media.files import is_sequence
from facegraft.media.picture import Picture
from facegraft.media.video.choices import Compression
from facegraft.media.video.decoding import Video
from facegraft.media.video.frame import Frame, Still
from facegraft.media.video.marks import Marks
from facegraft.media.video.sequences import PICTURE_COLOURS, SequenceFiles
from facegraft.media.video.writing import Packaging, VideoFile

type Output = VideoFile | SequenceFiles

_MATTE_CODECS = {".mov": Compression("prores"), ".mkv": Compression("ffv1")}

_log = logging.getLogger(__name__)


def output_at(path: Path, video: Video, packaging: Packaging, compression: Compression) -> Output:
    """Raises if the name, the codec and the packaging do not go together."""
    if not is_sequence(path):
        return VideoFile(path, video, packaging, compression)
    if compression != Compression():
        raise OutputError(f"{path}: is an image sequence; leave out --codec and --quality")
    return SequenceFiles(path, video, packaging)


def tell_of_losses(video: Video, output: Output) -> None:
    if video.withheld:
        _log.info(
            "%s: left out, since the old faces may be in them: %s",
            *(video.name, ", ".join(video.withheld)),
        )
    if losses := [*output.losses, *video.unsupported]:
        _log.info(
            "%s: is written as %s, which does not keep %s",
            *(output.path, output.kind, ", ".join(losses)),
        )


def matte_at(path: Path, video: Video, packaging: Packaging) -> Output:
    """For grey frames with the times of `video` and the shape in which it is shown."""
    grey = replace(
        video,
        stored_size=video.size,
        stored_format="gray",
        colour=PICTURE_COLOURS,
        codec="",
        display_matrix=None,
        pixel_aspect=None,
        marks=Marks(video.marks.spherical, video.marks.stereo),
    )
    compression = _MATTE_CODECS.get(path.suffix.lower(), Compression())
    return output_at(path, grey, replace(packaging, audio=False, private=True), compression)


def matte_frame(frame: Frame, alpha: Pixels) -> Frame:
    picture = Picture(cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB), colour_model=Grey(None))
    return Still(frame.index, frame.pts, frame.duration, picture)
