"""Numbered pictures, such as shot.%04d.png, read and written as a video."""

import logging
import re
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from pathlib import Path

import numpy as np
from av.video.reformatter import ColorRange

from facegraft.errors import InputError
from facegraft.media.colour_models import Hdr
from facegraft.media.files import FRAME_NUMBER, PICTURE_FORMATS, PathLike, atomic_write, write_whole
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.media.video.decoding import ColourTags, Video, check_size, state_of
from facegraft.media.video.frame import Frame, Still
from facegraft.media.video.layouts import Layout
from facegraft.media.video.writing import Packaging
from facegraft.media.video.yuv import BT709, GBR
from facegraft.media.writing import check_output, encode_picture

SEQUENCE_RATE = Fraction(24)
"""Pictures state no rate, and this is film's."""
PICTURE_COLOURS = ColourTags(GBR, BT709, BT709, ColorRange.JPEG)
_HDR_FORMATS = ("png", "heic", "avif")

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ImageSequence(Video):
    first_number: int

    def frames(self, start: int = 0) -> Generator[Frame]:
        for index, file in enumerate(list(self.files)[start:], start):
            picture = load_picture(file)
            self.check_unchanged(file)
            if (picture.pixels.shape[1::-1], _format_of(picture)) != (
                self.stored_size,
                self.stored_format,
            ):
                raise InputError(
                    f"{file}: differs from the first frame in size, depth or alpha;"
                    " export the whole sequence alike"
                )
            yield Still(index, index, 1, picture)


def open_sequence(pattern: Path) -> ImageSequence:
    files = _numbered_files(pattern)
    if not files:
        raise InputError(f"{pattern}: no file is numbered so; check the path and the digits")
    start = min(files)
    if (missing := next(n for n in count(start) if n not in files)) < max(files):
        raise InputError(f"{_file_of(pattern, missing)}: is missing from its sequence; add it")
    states = {file: state_of(file) for file in files.values()}
    first = load_picture(files[start])
    height, width = first.pixels.shape[:2]
    check_size(pattern, width, height)
    colour = PICTURE_COLOURS
    if isinstance(model := first.colour_model, Hdr):
        curve = model.tone_map
        colour = replace(colour, primaries=curve.primaries, transfer=curve.transfer)
    return ImageSequence(
        path=pattern,
        files=states,
        stored_size=(width, height),
        stored_format=_format_of(first),
        colour=colour,
        time_base=1 / SEQUENCE_RATE,
        rate=SEQUENCE_RATE,
        frame_estimate=len(files),
        provenance=first.provenance,
        first_number=start,
    )


class SequenceFiles:
    """An output of one picture a frame. They gather in a folder, and move out at the end."""

    kind = "an image sequence"

    def __init__(self, path: Path, video: Video, packaging: Packaging) -> None:
        self.path, self._video, self._packaging = path, video, packaging
        self._first = video.first_number if isinstance(video, ImageSequence) else 0
        kind = PICTURE_FORMATS.get(path.suffix.lower())
        losses = {
            "sound": "audio" in video.stream_types and packaging.audio,
            "subtitles": "subtitle" in video.stream_types and not packaging.private,
            "HDR": video.presentation.tone_map and kind not in _HDR_FORMATS,
            "depth beyond 8 bits": video.bits > 8 and kind not in (*_HDR_FORMATS, "tiff"),
            "alpha": video.layout.has_alpha and kind == "jpeg",
            "interlacing (each field becomes a frame)": video.field_order,
        }
        self.losses = [name for name, is_lost in losses.items() if is_lost]
        self.losses += video.marks.losses(None)

    def check(self, inputs: Iterable[PathLike], *, force: bool) -> None:
        """Raise if it could replace an input or, without `force`, a file that is not ours."""
        # By a table, since comparing every file with every input would take a square of the time.
        by_identity = {_identity(Path(each)): each for each in inputs if Path(each).exists()}
        for file in {_file_of(self.path, self._first), *_numbered_files(self.path).values()}:
            check_output(file, filter(None, [by_identity.get(_identity(file))]), force)

    def writer(self, folder: Path) -> PictureWriter:
        return PictureWriter(folder / f"%d{self.path.suffix}", self._video, self._packaging)

    def finish(self, folder: Path) -> None:
        written = _numbered_files(folder / f"%d{self.path.suffix}")
        for index, file in written.items():
            with atomic_write(_file_of(self.path, self._first + index)) as partial:
                file.replace(partial)
        if others := len(_numbered_files(self.path)) - len(written):
            _log.warning("%s: %d files of this name are from an earlier run", self.path, others)


@dataclass
class PictureWriter:
    pattern: Path
    video: Video
    packaging: Packaging

    def __enter__(self) -> PictureWriter:
        self.finished = next(n for n in count() if not _file_of(self.pattern, n).exists())
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def add(self, frame: Frame) -> None:
        packaging = self.packaging
        picture = replace(frame.still, provenance=packaging.provenance_for(self.video))
        if packaging.private:
            picture = picture.without_private_metadata(keep_time=packaging.keep_time)
        file = _file_of(self.pattern, frame.index)
        write_whole(file, encode_picture(picture, file.suffix, signer=packaging.signer))


def _numbered_files(pattern: Path) -> dict[int, Path]:
    """Those that exist, in order."""
    before, _, after = _split(pattern)
    name = re.compile(f"{re.escape(before)}([0-9]+){re.escape(after)}")
    try:
        files = list(pattern.parent.iterdir())
    except OSError:
        return {}
    found = ((int(match[1]), file) for file in files if (match := name.fullmatch(file.name)))
    return {number: file for number, file in sorted(found) if file == _file_of(pattern, number)}


def _file_of(pattern: Path, number: int) -> Path:
    before, field, after = _split(pattern)
    return pattern.with_name(before + field % number + after)


def _split(pattern: Path) -> tuple[str, str, str]:
    *_, field = FRAME_NUMBER.finditer(name := pattern.name)
    return name[: field.start()], field[0], name[field.end() :]


def _format_of(picture: Picture) -> str:
    bits = 8 if picture.pixels.dtype == np.uint8 else 16
    return Layout("rgb", bits, picture.alpha is not None).pixel_format


def _identity(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (status := file.stat()).st_dev, status.st_ino
    return None
