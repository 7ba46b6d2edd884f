"""Pillow's images, and the simple formats that masks come in, which are only read."""

import io
import threading
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, BinaryIO, TypeVar

import numpy as np
from PIL import Image, UnidentifiedImageError

from facegraft.media.exif import parse_exif
from facegraft.media.formats.stored import Header, Samples, UnsupportedError
from facegraft.media.metadata import NOTES, Encoding, Metadata

Opened = TypeVar("Opened", bound=Image.Image)
# The filters are the whole process's: two threads could leave "ignore" in place for good.
_WARNINGS_LOCK = threading.Lock()


def read_header(file: BinaryIO) -> Header:
    try:
        return header_of(open_quietly(lambda f: Image.open(f, formats=("BMP", "GIF", "PPM")), file))
    except UnidentifiedImageError:
        raise UnsupportedError(
            "not a picture that can be read; save it as JPEG, PNG, WebP, TIFF, HEIC or AVIF"
        ) from None


def open_quietly(opener: Callable[[BinaryIO], Opened], file: BinaryIO) -> Opened:
    """Pillow warns of large pictures and of damaged EXIF; both are dealt with here."""
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        return opener(file)


def header_of(image: Image.Image, encoding: Encoding | None = None) -> Header:
    info = image.info
    metadata = Metadata(
        icc_profile=info.get("icc_profile") or None,
        dpi=(float(info["dpi"][0]), float(info["dpi"][1])) if "dpi" in info else None,
        exif=parse_exif(_exif_block(info)),
        notes={name: str(info[name]) for name in NOTES if name in info},
        encoding=encoding or Encoding(),
    )
    xmp = info.get("xmp") or b""
    return Header(
        image.size,
        lambda: samples_of(image),
        metadata,
        xmp.encode() if isinstance(xmp, str) else xmp,
    )


def with_metadata(header: Header, **changes: Any) -> Header:
    return replace(header, metadata=replace(header.metadata, **changes))


def _exif_block(info: dict[Any, Any]) -> bytes | None:
    """ImageMagick puts a PNG's EXIF in a text chunk, in hexadecimal under three lines."""
    block = info.get("exif")
    if block is None and (text := info.get("Raw profile type exif")):
        return bytes.fromhex(text.split("\n", 3)[-1])
    return block if isinstance(block, bytes) else None


def samples_of(image: Image.Image) -> Samples:
    if image.mode == "CMYK":
        return Samples(np.array(image))
    if image.mode == "F":
        raise UnsupportedError("has floating-point samples; save it at 8 or 16 bits")
    if image.mode.startswith("I"):
        return Samples.split(np.asarray(image).clip(0, 65535).astype(np.uint16))
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    samples = Samples.split(np.array(image if image.mode == mode else image.convert(mode)))
    return replace(samples, palette_indices=np.array(image)) if image.mode == "P" else samples


def encode_image(image: Image.Image, suffix: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    # Told by a name, Pillow imports the one plugin; told by `format`, it imports five more.
    buffer.name = f"picture{suffix}"
    image.save(buffer, **options)
    return buffer.getvalue()
