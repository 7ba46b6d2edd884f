"""PNG, still or animated, up to 16 bits.

The metadata is read here and the decoders never see it, since they refuse a whole file for one
chunk that is long or damaged.
"""

import io
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import count
from typing import BinaryIO

import imagecodecs
from PIL import PngImagePlugin

from facegraft.arrays import Pixels
from facegraft.media.colour import HLG, PQ, profile_of_codes
from facegraft.media.exif import CM_PER_INCH, exif_block, parse_exif
from facegraft.media.formats import pillow
from facegraft.media.formats.stored import Header, Page, Samples
from facegraft.media.iptc import decoded, iptc_notes
from facegraft.media.metadata import PNG_NOTES, Encoding, Metadata

Chunk = tuple[bytes, bytes]

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_AFTER_IHDR = 33
_TRUE_COLOUR = (2, 6)
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"acTL", b"fcTL", b"IDAT", b"fdAT", b"IEND")
_COLOUR_CHUNKS = (b"cICP", b"sRGB", b"gAMA", b"cHRM", b"mDCV", b"cLLI")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_XMP, _RAW_EXIF, _RAW_IPTC = "XML:com.adobe.xmp", "Raw profile type exif", "Raw profile type iptc"
_MAX_INFLATED_BYTES = 64 << 20


def read_header(file: BinaryIO) -> Header:
    places = list(_places(file))

    def read(start: int, length: int) -> bytes:
        file.seek(start)
        return file.read(length)

    def bare_file() -> bytes:
        spans = ((at - 8, length + 12) for kind, at, length in places if kind in _PIXEL_CHUNKS)
        return b"".join([_SIGNATURE, *(read(*span) for span in spans)])

    def opened() -> PngImagePlugin.PngImageFile:
        return pillow.open_quietly(PngImagePlugin.PngImageFile, io.BytesIO(bare_file()))

    wanted = (b"IHDR", b"acTL", b"iCCP", b"pHYs", b"eXIf", *_COLOUR_CHUNKS, *_TEXT_CHUNKS)
    chunks = [(kind, read(at, length)) for kind, at, length in places if kind in wanted]
    width, height, depth, colour_type = struct.unpack_from(">IIBB", dict(chunks)[b"IHDR"])

    def decode() -> Samples:
        # Pillow takes a third longer over colour, and would cut it to 8 bits.
        if depth == 16 or colour_type in _TRUE_COLOUR:
            return Samples.split(imagecodecs.png_decode(bare_file()))
        return pillow.samples_of(opened())

    header = Header((width, height), decode, *_metadata_of(chunks))
    if b"acTL" not in dict(chunks):
        return header
    image = opened()
    # An animation may begin with a picture for viewers that cannot play it, which is no frame.
    first = int(image.info.get("default_image", 0))
    header = pillow.animated(header, image, plays=image.info.get("loop", 0), first=first)
    if depth < 16 or header.metadata.frame_count == 1:
        return header
    deep_frames = cache(lambda: imagecodecs.apng_decode(bare_file())[first:])

    def deep(frame: Header, number: int) -> Header:
        return replace(frame, decode=lambda: Samples.split(deep_frames()[number]))

    return replace(deep(header, 0), frame=lambda number: deep(header.frame(number), number))


def _places(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's kind, offset and length. Raises `struct.error` if the last one is missing."""
    kind, at = b"", len(_SIGNATURE)
    while kind != b"IEND":
        file.seek(at)
        length, kind = struct.unpack(">I4s", file.read(8))
        yield kind, at + 8, length
        at += length + 12


def _metadata_of(chunks: Sequence[Chunk]) -> tuple[Metadata, bytes]:
    """With the XMP packet."""
    found, texts = dict(chunks), _texts_of(chunks)
    profile = _inflated(found.get(b"iCCP", b"").partition(b"\0")[2][1:]) or None
    codes = dpi = None
    if len(cicp := found.get(b"cICP", b"")) == 4:
        codes = cicp[0], cicp[1]
        profile = profile or profile_of_codes(*codes)
    if len(density := found.get(b"pHYs", b"")) == 9 and density[8] == 1:
        across, down = (dots * CM_PER_INCH / 100 for dots in struct.unpack(">IIx", density))
        dpi = across, down
    tags, record = (pillow.raw_profile(decoded(texts.get(n, b""))) for n in (_RAW_EXIF, _RAW_IPTC))
    # The record may stand within a resource of Photoshop's.
    notes = iptc_notes(record[max(record.find(b"\x1c"), 0) :])
    notes |= {name: (decoded(texts[name]),) for name in PNG_NOTES if texts.get(name)}
    colour_chunks = tuple(chunk for chunk in found.items() if chunk[0] in _COLOUR_CHUNKS)
    metadata = Metadata(
        icc_profile=profile,
        dpi=dpi,
        exif=parse_exif(found.get(b"eXIf") or tags),
        notes=notes,
        encoding=Encoding(png_colour_chunks=colour_chunks, colour_codes=codes),
    )
    return metadata, texts.get(_XMP, b"")


def _texts_of(chunks: Sequence[Chunk]) -> dict[str, bytes]:
    texts: dict[str, bytes] = {}
    for kind, data in chunks:
        keyword, _, text = data.partition(b"\0")
        name = keyword.decode("latin-1")
        if kind in _TEXT_CHUNKS and name in {_XMP, _RAW_EXIF, _RAW_IPTC, *PNG_NOTES} - texts.keys():
            if kind == b"zTXt":
                text = _inflated(text[1:])
            elif kind == b"iTXt":  # Two flags, a language and a translated keyword come first.
                is_compressed, text = text.startswith(b"\1"), text[2:].split(b"\0", 2)[-1]
                text = _inflated(text) if is_compressed else text
            texts[name] = text
    return texts


def _inflated(data: bytes) -> bytes:
    """Empty if it is damaged or too long."""
    inflater = zlib.decompressobj()
    with suppress(zlib.error):
        whole = inflater.decompress(data, _MAX_INFLATED_BYTES)
        return whole if inflater.eof else b""
    return b""


def encode(pages: Sequence[Page]) -> bytes:
    plain = memoryview(_plain(pages[0].samples.joined()))
    added = [_chunk(*chunk) for chunk in _describing(pages[0].metadata, pages[0].xmp)]
    if len(pages) == 1:
        return b"".join([plain[:_AFTER_IHDR], *added, plain[_AFTER_IHDR:]])
    return b"".join([plain[:_AFTER_IHDR], *added, *(_chunk(*each) for each in _animation(pages))])


def _describing(metadata: Metadata, xmp: bytes) -> Iterator[Chunk]:
    colour_chunks, codes = dict(metadata.encoding.png_colour_chunks), metadata.encoding.colour_codes
    if codes and codes[1] in (PQ, HLG):
        colour_chunks.setdefault(b"cICP", bytes([*codes, 0, 1]))  # RGB, over the full range.
    yield from colour_chunks.items()
    notes = {name: "; ".join(metadata.notes.get(name, ())).encode() for name in PNG_NOTES}
    for keyword, utf8 in {_XMP: xmp, **notes}.items():
        if utf8:
            yield b"iTXt", keyword.encode() + bytes(5) + utf8
    if metadata.icc_profile:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc_profile)
    if metadata.dpi:
        per_metre = (round(dots * 100 / CM_PER_INCH) for dots in metadata.dpi)
        yield b"pHYs", struct.pack(">IIB", *per_metre, 1)
    if tags := exif_block(metadata.output_exif()):
        yield b"eXIf", tags


def _animation(pages: Sequence[Page]) -> Iterator[Chunk]:
    """Whole frames, each in place of the last. Pillow's writer would cut them to 8 bits."""
    yield b"acTL", struct.pack(">II", len(pages), pages[0].metadata.plays)
    sequence = count()
    for index, (samples, metadata, _) in enumerate(pages):
        seconds = Fraction(min((metadata.duration_ms or 0) / 1000, 0xFFFF))
        delay = seconds.limit_denominator(0xFFFF // max(int(seconds) + 1, 2) or 1)
        size = samples.colour.shape[1::-1]
        yield b"fcTL", struct.pack(">3I8x2H2x", next(sequence), *size, *delay.as_integer_ratio())
        plain = _plain(samples.joined())
        places = _places(io.BytesIO(plain))
        data = b"".join(plain[at : at + length] for kind, at, length in places if kind == b"IDAT")
        yield (b"fdAT", next(sequence).to_bytes(4) + data) if index else (b"IDAT", data)
    yield b"IEND", b""


def _plain(pixels: Pixels) -> bytes | bytearray | memoryview:
    # A photo has few repeats to search for, so run lengths do about as well as a full search.
    return imagecodecs.png_encode(
        pixels, level=1, strategy=imagecodecs.PNG.STRATEGY.RLE, filter=imagecodecs.PNG.FILTER.PAETH
    )


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
