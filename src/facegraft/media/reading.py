"""Anything that stands for a picture, as a `Picture`."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media import exif, formats, xmp
from facegraft.media.colour import fitting_profile
from facegraft.media.colour_models import Cmyk, Grey
from facegraft.media.files import PathLike, is_face_file, is_video
from facegraft.media.formats import jpeg, pillow
from facegraft.media.formats.stored import (
    CMYK,
    GREY,
    RGB,
    TOO_LARGE,
    Header,
    Samples,
    UnsupportedError,
    check_size,
)
from facegraft.media.metadata import Metadata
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
    """An upright RGB picture from a path, a Pillow image or an array.

    An array is (h, w) or (h, w, c): grey, RGB or RGBA; uint8, uint16, or floats from 0 to 1.
    Raises `InputError` for whatever cannot be read.
    """
    if isinstance(picture, Picture):
        return picture
    if isinstance(picture, np.ndarray):
        with _reading("the array"):
            return _picture_of(_array_header(picture), "the array")
    if isinstance(picture, Image.Image):
        path = getattr(picture, "filename", "")
        name = str(path or "the image")
        with _reading(name):
            return _picture_of(_image_header(picture), name).made_from(*([path] if path else []))
    with open_header(picture) as header:
        return _picture_of(header, str(picture), (Path(picture).absolute(),))


def decode_picture(data: bytes, name: str = "picture") -> Picture:
    """A picture from the bytes of its file, such as an upload."""
    with _reading(name):
        return _picture_of(formats.read_header(io.BytesIO(data)), name)


def load_indices(path: PathLike) -> Pixels:
    """The class numbers (h, w) of a label picture: its palette indices, or else its grey values."""
    with open_header(path) as header:
        samples = _decode(header)
        indices = samples.palette_indices
        return _upright(samples.colour[..., 0] if indices is None else indices, header)


@contextmanager
def open_header(path: PathLike) -> Iterator[Header]:
    """A file's header. Any failure, of decoding too, becomes an `InputError`."""
    with _open(Path(path)) as file, _reading(str(path)):
        yield formats.read_header(file)


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except IsADirectoryError:
        raise InputError(f"{path}: is a folder; name a picture in it") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path}: cannot be opened ({cause}); check the path") from None


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        if is_video(name) or is_face_file(name):
            kind = "video" if is_video(name) else "stored face"
            raise InputError(f"{name}: is a {kind}, which cannot go here; give a picture") from None
        raise InputError(f"{name}: {error}") from None
    except Image.DecompressionBombError:
        raise InputError(f"{name}: {TOO_LARGE}") from None
    except MemoryError:
        raise InputError(f"{name}: does not fit in memory; scale it down") from None
    except Exception as error:  # On a damaged file, the decoders raise errors of every kind.
        raise InputError(f"{name}: cut short or damaged; copy or export it again") from error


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
    model: Grey | Cmyk | None = None
    if samples.channels == GREY:
        model = Grey(profile)
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    elif samples.channels == CMYK:
        model = Cmyk.of(pixels, profile)
        pixels = model.pixels
    metadata = _upright_metadata(header, profile if samples.channels == RGB else None)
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


def _upright_metadata(header: Header, icc_profile: bytes | None) -> Metadata:
    tags = header.metadata.exif
    main = {code: tag for code, tag in tags.main.items() if code != exif.ORIENTATION}
    stated = (header.metadata.dpi, tags.dpi)
    dpi = next((pair for pair in stated if pair and all(1 <= d <= _MAX_DPI for d in pair)), None)
    if dpi and dpi[0] != dpi[1] and _turn(header)[0]:
        dpi = dpi[1], dpi[0]
        main |= exif.resolution_tags(dpi)
    return replace(
        header.metadata,
        icc_profile=icc_profile,
        dpi=dpi,
        exif=exif.Exif(main, tags.photo, tags.gps),
        xmp=xmp.kept_properties(header.xmp),
    )
