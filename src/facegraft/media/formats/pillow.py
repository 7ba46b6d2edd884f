"""Pillow's images, and the simple formats that masks come in, which are only read."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from facegraft.media.exif import parse_exif
from facegraft.media.formats.stored import Header, Page, Samples, UnsupportedError, check_size
from facegraft.media.metadata import PNG_NOTES, Encoding, Metadata

# The filters are the whole process's: two threads could leave "ignore" in place for good.
_WARNINGS_LOCK = threading.Lock()


def read_header(file: BinaryIO) -> Header:
    try:
        return header_of(open_quietly(lambda f: Image.open(f, formats=("BMP", "PPM")), file))
    except UnidentifiedImageError:
        raise UnsupportedError(
            "not a picture that can be read; save it as JPEG, PNG, WebP, TIFF, HEIC or AVIF"
        ) from None


def open_quietly[Opened: Image.Image](
    opener: Callable[[BinaryIO], Opened], file: BinaryIO
) -> Opened:
    """Pillow warns of large pictures and of damaged EXIF; both are dealt with here."""
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
        return opener(file)


def header_of(image: Image.Image, encoding: Encoding | None = None) -> Header:
    info = image.info
    metadata = Metadata(
        icc_profile=info.get("icc_profile") or None,
        dpi=(float(info["dpi"][0]), float(info["dpi"][1])) if "dpi" in info else None,
        exif=parse_exif(info.get("exif") or raw_profile(info.get("Raw profile type exif", ""))),
        notes={name: (str(info[name]),) for name in PNG_NOTES if name in info},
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


def animated(header: Header, image: Image.Image, *, plays: int, first: int = 0) -> Header:
    """`header`, with the frames of `image` from `first` on, each whole as a viewer shows it."""
    count = getattr(image, "n_frames", 1) - first
    if count < 2:
        return header
    check_size(header.size)

    def frame(number: int) -> Header:
        image.seek(first + number)
        image.load()  # WebP and AVIF tell a frame's duration only then.
        timed = with_metadata(header, duration_ms=image.info.get("duration", 0), plays=plays)
        return replace(timed, decode=lambda: samples_of(image))

    return replace(with_metadata(frame(0), frame_count=count), frame=frame)


def raw_profile(text: str) -> bytes:
    """ImageMagick puts a PNG's EXIF or IPTC in a text chunk, in hexadecimal under three lines."""
    with suppress(ValueError):
        return bytes.fromhex(text.split("\n", 3)[-1])
    return b""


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


def encode_frames(
    images: Sequence[Image.Image], pages: Sequence[Page], suffix: str, **options: Any
) -> bytes:
    """One picture or an animation, with the timing of `pages`."""
    if len(images) > 1:
        durations_ms = [round(page.metadata.duration_ms or 0) for page in pages]
        options |= {"save_all": True, "append_images": images[1:], "duration": durations_ms}
    return encode_image(images[0], suffix, **options)


def images_of(pages: Sequence[Page]) -> list[Image.Image]:
    return [Image.fromarray(page.samples.at_8_bits().joined()) for page in pages]


def encode_image(image: Image.Image, suffix: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    # Told by a name, Pillow imports the one plugin; told by `format`, it imports five more.
    buffer.name = f"picture{suffix}"
    image.save(buffer, **options)
    return buffer.getvalue()
