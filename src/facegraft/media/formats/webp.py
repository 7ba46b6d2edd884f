"""WebP, still or animated. What was lossless stays lossless."""

import io
import struct
from collections.abc import Sequence
from typing import BinaryIO

from PIL import WebPImagePlugin

from facegraft.media.exif import exif_block
from facegraft.media.formats import pillow
from facegraft.media.formats.stored import Header, Page, UnsupportedError
from facegraft.media.metadata import Encoding

QUALITY = 95
_LOSSLESS_EFFORT = {"quality": 25, "method": 0}  # More saves a tenth, for 200 MB more at 24 MP.
_MAX_SIDE_PX = 16383


def read_header(file: BinaryIO) -> Header:
    image = pillow.open_quietly(WebPImagePlugin.WebPImageFile, file)
    header = pillow.header_of(image, Encoding(is_lossless=_is_lossless(file)))
    return pillow.animated(header, image, plays=image.info["loop"])


def _is_lossless(file: BinaryIO) -> bool:
    file.seek(12)
    while True:
        kind, length = struct.unpack("<4sI", file.read(8))
        if kind in (b"VP8L", b"VP8 "):
            return bool(kind == b"VP8L")
        file.seek(16 if kind == b"ANMF" else length + length % 2, io.SEEK_CUR)  # Frames nest.


def encode(pages: Sequence[Page]) -> bytes:
    samples, metadata, xmp = pages[0]
    if max(samples.colour.shape) > _MAX_SIDE_PX:
        raise UnsupportedError(f"WebP holds {_MAX_SIDE_PX} pixels a side at most; write a PNG")
    is_lossless = metadata.encoding.is_lossless
    return pillow.encode_frames(
        pillow.images_of(pages),
        pages,
        ".webp",
        loop=min(metadata.plays, 0xFFFF),
        lossless=is_lossless,
        exact=is_lossless,  # Or the colour under transparent pixels would change.
        icc_profile=metadata.icc_profile,
        exif=exif_block(metadata.output_exif(with_dpi=True)),
        xmp=xmp,
        **(_LOSSLESS_EFFORT if is_lossless else {"quality": QUALITY}),
    )
