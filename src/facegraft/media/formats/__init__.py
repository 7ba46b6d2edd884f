"""One module a file format, each imported when a file needs it.

A module has `read_header(file) -> Header`, and `encode(samples, metadata, xmp) -> bytes`.
"""

import importlib
import logging
from typing import BinaryIO, Protocol, cast

from PIL import Image

from facegraft.media.formats.stored import MAX_PIXELS, Header, Samples, UnsupportedError
from facegraft.media.metadata import Metadata

# Pillow's own limit is lower than ours, and this is its only way to raise it.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

# With no handler, Python would print these libraries' remarks on a file beside our one line.
for _library in "imagecodecs", "tifffile":
    logging.getLogger(_library).addHandler(logging.NullHandler())

_SIGNATURES = {
    "jpeg": (b"\xff\xd8\xff",),
    "png": (b"\x89PNG",),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}


class Format(Protocol):
    def read_header(self, file: BinaryIO) -> Header: ...

    def encode(self, samples: Samples, metadata: Metadata, xmp: bytes) -> bytes: ...


def format_named(name: str) -> Format:
    return cast(Format, importlib.import_module(f"{__name__}.{name}"))


def read_header(file: BinaryIO) -> Header:
    """The header of a picture of any format, which its first bytes tell."""
    head = file.read(64)
    file.seek(0)
    return format_named(_name_of_format(head)).read_header(file)


def _name_of_format(head: bytes) -> str:
    if not head:
        raise UnsupportedError("the file is empty; copy or export it again")
    for name, signatures in _SIGNATURES.items():
        if head.startswith(signatures):
            return name
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "webp"
    if head[4:8] == b"ftyp":
        brands = {head[at : at + 4] for at in range(8, min(int.from_bytes(head[:4]), 64), 4)}
        if brands & {b"avif", b"avis"}:
            return "avif"
        if brands & _HEIC_BRANDS:
            return "heic"
    return "pillow"
