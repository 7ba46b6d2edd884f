"""Anything that stands for a picture, as a `Picture`."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media import exif, formats, xmp
from facegraft.media.colour import fitting_profile, to_depth
from facegraft.media.colour_models import Cmyk, ColourModel, Grey, Hdr
from facegraft.media.files import PathLike
from facegraft.media.formats import jpeg, pillow
from facegraft.media.formats.stored import (
    CMYK,
    GREY,
    Header,
    Samples,
    UnsupportedError,
    check_size,
    check_total,
)
from facegraft.media.metadata import Metadata
from facegraft.media.opening import explaining_failures, open_file, open_header, read_open_file
from facegraft.media.picture import Picture, PictureLike

_MAX_DPI = 65535  # What a JPEG can state. More is a damaged header.
# For each EXIF orientation: whether to transpose, and then OpenCV's code of the flip.
_TURNS: dict[int, tuple[bool, int | None]] = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


def load_picture(picture: PictureLike) -> Picture:
    """An upright RGB picture from a path, a file's bytes, an open file, a Pillow image or an array.

    An array is (h, w) or (h, w, c): grey, RGB or RGBA; uint8, uint16, or floats from 0 to 1.
    Raises `InputError` for whatever cannot be read.
    """
    if isinstance(picture, Picture):
        return picture
    if isinstance(picture, str | os.PathLike):
        with open_file(picture) as file:
            return _read(file if file.seekable() else io.BytesIO(file.read()), picture, picture)
    if isinstance(picture, bytes | bytearray | memoryview):
        return decode_picture(bytes(picture), "the bytes")
    if isinstance(picture, Image.Image):
        path = getattr(picture, "filename", "")
        name = str(path or "the image")
        with explaining_failures(name):
            return _picture_of(_image_header(picture), name).made_from(*([path] if path else []))
    if hasattr(picture, "read"):
        copy = read_open_file(picture)
        return _read(copy, copy.name, *filter(os.path.isfile, [copy.name]))
    if hasattr(picture, "__array__"):
        with explaining_failures("the array"):
            return _picture_of(_array_header(np.asarray(picture)), "the array")
    raise InputError(
        f"{type(picture).__name__} is not a kind of picture;"
        " give a path, bytes, an open file, a Pillow image, an array or a Picture"
    )


def decode_picture(data: bytes, name: str = "picture") -> Picture:
    """A picture from the bytes of its file, such as an upload."""
    return _read(io.BytesIO(data), name)


def load_indices(path: PathLike) -> Pixels:
    """The class numbers (h, w) of a label picture: its palette indices, or else its grey values."""
    with open_header(path) as header:
        samples = _decode(header)
        indices = samples.palette_indices
        return _upright(samples.colour[..., 0] if indices is None else indices, header)


def _read(file: BinaryIO, name: PathLike, *paths: PathLike) -> Picture:
    inputs = tuple(Path(path).absolute() for path in paths)
    with explaining_failures(str(name)):
        header = formats.read_header(file)
        picture = _picture_of(header, str(name), inputs)
        if (count := header.metadata.frame_count) == 1:
            return picture
        file.seek(0)
        return picture.with_parts(following=_Following(file.read(), str(name), inputs, count - 1))


@dataclass(repr=False)
class _Following(Sequence[Picture]):
    """A file's frames after the first. A source needs none of them, so they wait undecoded."""

    data: bytes
    name: str
    inputs: tuple[Path, ...]
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self._frames[index]

    @cached_property
    def _frames(self) -> list[Picture]:
        with explaining_failures(self.name):
            first, frames = formats.read_header(io.BytesIO(self.data)), []
            total_px = first.size[0] * first.size[1]
            if first.metadata.is_animation:
                check_total(total_px * (self.length + 1))
            for number in range(1, self.length + 1):
                header = first.frame(number)
                check_total(total_px := total_px + header.size[0] * header.size[1])
                frames.append(_picture_of(header, f"{self.name}, frame {number}", self.inputs))
            return frames


def _array_header(array: Pixels) -> Header:
    if array.ndim not in (2, 3) or not array.size or array.shape[2:] > (4,):
        raise UnsupportedError(f"its shape is {array.shape}; pass (height, width, 3) in RGB order")
    if array.dtype not in (np.uint8, np.uint16):
        white = 1 if array.dtype.kind in "bf" else 255
        if array.dtype.kind not in "bfiu" or not 0 <= array.min() <= array.max() <= white * 1.001:
            raise UnsupportedError("its values fit neither uint8, uint16 nor floats from 0 to 1")
        array = np.rint(array * np.float32(255 / white)).astype(np.uint8)
    return Header((array.shape[1], array.shape[0]), lambda: Samples.split(array), Metadata())


def _image_header(image: Image.Image) -> Header:
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        return jpeg.header_of(image)
    check_size(image.size)
    image.load()  # Only then is a TIFF upright and a PNG's metadata complete.
    return pillow.header_of(image)


def _decode(header: Header) -> Samples:
    check_size(header.size)
    return header.decode()


def _picture_of(header: Header, name: str, inputs: tuple[Path, ...] = ()) -> Picture:
    samples = _decode(header)
    pixels = _upright(samples.colour, header)
    alpha = None if samples.alpha is None else _upright(samples.alpha, header)
    profile = fitting_profile(header.metadata.icc_profile, samples.channels)
    metadata = _upright_metadata(header)
    model: ColourModel | None = None
    if samples.channels == GREY:
        model = Grey(profile)
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    elif samples.channels == CMYK:
        model = Cmyk.of(pixels, profile)
        pixels = model.pixels.copy()  # A job may draw into them, and the model must see that.
    if hdr := Hdr.of(pixels, None if model else profile, metadata.encoding):
        model, pixels = hdr, hdr.to_sdr()
        alpha = None if alpha is None else to_depth(alpha, pixels.dtype)
        encoding = replace(metadata.encoding, colour_codes=None, png_colour_chunks=())
        metadata = replace(metadata, encoding=encoding)
    metadata = replace(metadata, icc_profile=None if model else profile)
    return Picture(
        pixels, alpha, name, metadata, xmp.declared_provenance(header.xmp), inputs, model
    )


def _turn(header: Header) -> tuple[bool, int | None]:
    orientation = exif.number(header.metadata.exif.main, exif.ORIENTATION)
    return _TURNS.get(1 if header.is_upright else int(orientation or 1), (False, None))


def _upright(array: Pixels, header: Header) -> Pixels:
    transpose, flip = _turn(header)
    array = np.ascontiguousarray(array)
    if transpose:
        array = cv2.transpose(array)
    return array if flip is None else cv2.flip(array, flip)


def _upright_metadata(header: Header) -> Metadata:
    tags = header.metadata.exif
    main = {code: tag for code, tag in tags.main.items() if code != exif.ORIENTATION}
    stated = (header.metadata.dpi, tags.dpi)
    dpi = next((pair for pair in stated if pair and all(1 <= d <= _MAX_DPI for d in pair)), None)
    if dpi and dpi[0] != dpi[1] and _turn(header)[0]:
        dpi = dpi[1], dpi[0]
        main |= exif.resolution_tags(dpi)
    return replace(
        header.metadata,
        dpi=dpi,
        exif=exif.Exif(main, tags.photo, tags.gps),
        xmp=xmp.kept_properties(header.xmp, header.metadata.notes_as_xmp()),
    )
