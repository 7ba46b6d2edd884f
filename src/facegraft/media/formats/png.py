"""PNG, up to 16 bits; of an animation, the first frame."""

import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
from PIL import PngImagePlugin

from facegraft.media.exif import CM_PER_INCH, exif_block
from facegraft.media.formats import pillow
from facegraft.media.formats.stored import Header, Samples
from facegraft.media.metadata import Encoding, Metadata

_AFTER_IHDR, _DEPTH_AT = 33, 24
_COLOUR_CHUNKS = (b"cICP", b"sRGB", b"gAMA", b"cHRM", b"mDCV", b"cLLI")
_METADATA_CHUNKS = (b"iCCP", b"pHYs", b"eXIf", b"tEXt", b"zTXt", b"iTXt")


def read_header(file: BinaryIO) -> Header:
    start = file.read(_AFTER_IHDR)
    chunks = list(_read_chunks(file, _COLOUR_CHUNKS + _METADATA_CHUNKS))
    # Pillow finds the chunks that follow the pixels only by decoding, so it gets them first.
    described = start + b"".join(_chunk(*chunk) for chunk in chunks) + _chunk(b"IDAT", b"")
    image = pillow.open_quietly(PngImagePlugin.PngImageFile, io.BytesIO(described))

    def decode() -> Samples:
        file.seek(0)
        # Pillow takes a third longer over colour, and would cut it to 8 bits.
        if start[_DEPTH_AT] == 16 or image.mode in ("RGB", "RGBA"):
            return Samples.split(imagecodecs.png_decode(file.read()))
        return pillow.samples_of(pillow.open_quietly(PngImagePlugin.PngImageFile, file))

    colour_chunks = tuple(chunk for chunk in chunks if chunk[0] in _COLOUR_CHUNKS)
    return replace(
        pillow.header_of(image, Encoding(png_colour_chunks=colour_chunks)), decode=decode
    )


def _read_chunks(file: BinaryIO, kinds: tuple[bytes, ...]) -> Iterator[tuple[bytes, bytes]]:
    """Raises `struct.error` if the file stops before its last chunk."""
    kind = b""
    while kind != b"IEND":
        length, kind = struct.unpack(">I4s", file.read(8))
        end = file.tell() + length + 4
        if kind in kinds:
            yield kind, file.read(length)
        file.seek(end)


def encode(samples: Samples, metadata: Metadata, xmp: bytes) -> bytes:
    chunks = [*metadata.encoding.png_colour_chunks, _text("XML:com.adobe.xmp", xmp)]
    chunks += (_text(name, note.encode()) for name, note in metadata.notes.items())
    if metadata.icc_profile:
        chunks.append((b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc_profile)))
    if metadata.dpi:
        per_metre = (round(dots * 100 / CM_PER_INCH) for dots in metadata.dpi)
        chunks.append((b"pHYs", struct.pack(">IIB", *per_metre, 1)))
    if tags := exif_block(metadata.output_exif()):
        chunks.append((b"eXIf", tags))
    # A photo has few repeats to search for, so run lengths do about as well as a full search.
    plain = memoryview(
        imagecodecs.png_encode(
            samples.joined(),
            level=1,
            strategy=imagecodecs.PNG.STRATEGY.RLE,
            filter=imagecodecs.PNG.FILTER.PAETH,
        )
    )
    added = (_chunk(*chunk) for chunk in chunks)
    return b"".join([plain[:_AFTER_IHDR], *added, plain[_AFTER_IHDR:]])


def _text(keyword: str, utf8: bytes) -> tuple[bytes, bytes]:
    return b"iTXt", keyword.encode() + bytes(5) + utf8


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
