"""GIF, still or animated. A frame keeps its own colours, so only the edit is approximated."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

import cv2
import numpy as np
from PIL import GifImagePlugin, Image

from facegraft.arrays import Indices, Pixels
from facegraft.media.colour import convert_profile
from facegraft.media.formats import pillow
from facegraft.media.formats.stored import Header, Page, check_size
from facegraft.media.metadata import Encoding

_COLOURS = 256
_HEADER_BYTES, _LOOP_BYTES = 13, 19
_LOOP_START = b"!\xff\x0bNETSCAPE2.0"
_XMP_START = b"!\xff\x0bXMP DataXMP"
# The packet stands as plain text. This run leads a reader that takes it for blocks to their end.
_XMP_END = b"\1" + bytes(range(255, -1, -1)) + b"\0"
_XMP = re.compile(re.escape(_XMP_START) + rb"([^\x01]*)\x01\xff")
_KEEP, _CLEAR = 1, 2


def read_header(file: BinaryIO) -> Header:
    found = _XMP.search(file.read())
    file.seek(0)
    image = pillow.open_quietly(GifImagePlugin.GifImageFile, file)
    check_size(image.size)
    # A GIF counts the repeats after the first play, and without a count it has none.
    repeats = image.info.get("loop")
    plays = 1 if repeats is None else repeats and repeats + 1
    still = replace(pillow.header_of(image), xmp=found[1] if found else b"")
    header = pillow.animated(still, image, plays=plays)

    def with_colours(frame: Header) -> Header:
        used = image.convert("RGBA").getcolors(_COLOURS) or []
        colours = np.array([colour for _, colour in used], np.uint8).reshape(-1, 4)[:, :3]
        return pillow.with_metadata(frame, encoding=Encoding(gif_colours=colours.tobytes()))

    return replace(with_colours(header), frame=lambda number: with_colours(header.frame(number)))


def encode(pages: Sequence[Page]) -> bytes:
    images = [_paletted(page) for page in pages]
    plays, is_opaque = pages[0].metadata.plays, pages[0].samples.alpha is None
    data = pillow.encode_frames(
        images,
        pages,
        ".gif",
        disposal=_KEEP if is_opaque else _CLEAR,
        optimize=is_opaque,  # Readers look for transparency in the first frame, even if unused.
        **({"loop": min(max(plays - 1, 0), 0xFFFF)} if plays != 1 and len(pages) > 1 else {}),
    )
    at = _HEADER_BYTES + (6 << (data[10] & 7))  # After the palette, which Pillow always writes.
    at += _LOOP_BYTES if data.startswith(_LOOP_START, at) else 0
    return b"".join([b"GIF89a", data[6:at], _XMP_START, pages[0].xmp, _XMP_END, data[at:]])


def _paletted(page: Page) -> Image.Image:
    samples = page.samples.at_8_bits()
    pixels = convert_profile(samples.colour, page.metadata.icc_profile, None)  # GIF has no profile.
    shown = np.ones(pixels.shape[:2], bool) if samples.alpha is None else samples.alpha >= 128
    old = np.frombuffer(page.metadata.encoding.gif_colours, np.uint8).reshape(-1, 3)
    room = _COLOURS if samples.alpha is None else _COLOURS - 1
    codes = _codes(pixels)[shown]
    palette = _palette_for(codes, old, room)
    indices = np.full(shown.shape, len(palette) % _COLOURS, np.uint8)
    if shown.any():
        indices[shown] = _nearest(codes, palette)
    image = Image.fromarray(indices)
    image.putpalette(palette.tobytes() + bytes(3 * (_COLOURS - room)))
    if room < _COLOURS:
        image.info["transparency"] = len(palette)
    return image


def _palette_for(codes: Indices, old: Pixels, room: int) -> Pixels:
    """(n, 3): those of `old` that are still in use, and in the room left the best for the rest."""
    old_codes = _codes(old)
    kept = old[np.isin(old_codes, np.unique(codes))][:room]
    others = codes[~np.isin(codes, old_codes, kind="table")]
    if len(kept) == room or not len(others):
        return kept
    added = Image.fromarray(_colours(others)[None]).quantize(room - len(kept)).getpalette()
    return np.concatenate([kept, np.array(added, np.uint8).reshape(-1, 3)])[:room]


def _nearest(codes: Indices, palette: Pixels) -> Pixels:
    """Pillow's own search is coarse, and would move colours that are in the palette."""
    distinct, table = np.unique(codes), np.zeros(1 << 24, np.uint8)
    _, nearest = cv2.batchDistance(
        _colours(distinct).astype(np.float32), palette.astype(np.float32), cv2.CV_32F, K=1
    )
    table[distinct] = nearest.ravel()
    return table[codes]


def _codes(colours: Pixels) -> Indices:
    """One number for each colour of (..., 3)."""
    red, green, blue = np.moveaxis(colours, -1, 0).astype(np.int32)
    return np.asarray(red << 16 | green << 8 | blue)


def _colours(codes: Indices) -> Pixels:
    return np.column_stack([codes >> 16, codes >> 8, codes]).astype(np.uint8)
