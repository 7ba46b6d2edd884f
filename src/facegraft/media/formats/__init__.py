"""One module a file format, each imported when a file needs it.

A module has `read_header(file) -> Header`. One of a format that is written has `encode(pages)`.
"""

import importlib
import logging
from collections.abc import Sequence
from typing import BinaryIO, Protocol, cast

from facegraft.media.formats.stored import Header, Page, UnsupportedError

# With no handler, Python would print these libraries' remarks on a file beside our one line.
for _library in "imagecodecs", "psd_tools", "tifffile":
    logging.getLogger(_library).addHandler(logging.NullHandler())

_SIGNATURES = {
    "jpeg": (b"\xff\xd8\xff",),
    "png": (b"\x89PNG",),
    "gif": (b"GIF8",),
    "psd": (b"8BPS",),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}


class Format(Protocol):
    def read_header(self, file: BinaryIO) -> Header: ...

    def encode(self, pages: Sequence[Page]) -> bytes: ...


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
