"""AVIF: a still picture of up to 12 bits, or an animation, which is written at 8."""

import re
import struct
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import AvifImagePlugin

from facegraft.media.colour import profile_of_codes
from facegraft.media.exif import exif_block
from facegraft.media.formats import pillow
from facegraft.media.formats.boxes import check_whole, plays_of, with_metadata_items, with_plays
from facegraft.media.formats.stored import Header, Page, Samples, check_size, widened
from facegraft.media.metadata import Encoding

QUALITY = 90
_SPEED = 8
_BT601_MATRIX = 6
_SRGB, _UNSPECIFIED = (1, 13), (2, 2)
# Pillow tells neither the depth nor the colour box, and calls a very large file invalid.
_COLOUR_BOX = re.compile(rb"(\0\0\0\x13colrnclx)(.{4})", re.DOTALL)
_SIZE_BOX = re.compile(rb"\0\0\0\x14ispe\0{4}(.{8})", re.DOTALL)
_CODEC_BOX = re.compile(rb"av1C\x81.(.)", re.DOTALL)
_DEPTHS = {0b10: 10, 0b11: 12}
_HEADER_BYTES = 1 << 20


def read_header(file: BinaryIO) -> Header:
    head = file.read(_HEADER_BYTES)
    for size in _SIZE_BOX.findall(head):
        check_size(struct.unpack(">II", size))
    check_whole(file)
    image = pillow.open_quietly(AvifImagePlugin.AvifImageFile, file)
    box, codec = _COLOUR_BOX.search(head), _CODEC_BOX.search(head)
    codes = struct.unpack(">HH", box[2]) if box else None
    bits = _DEPTHS.get(codec[1][0] >> 5 & 0b11, 8) if codec else 8
    encoding = Encoding(is_lossless=False, deep_bits=max(bits, 10), colour_codes=codes)
    header = pillow.header_of(image, encoding)
    if codes and not header.metadata.icc_profile:
        header = pillow.with_metadata(header, icc_profile=profile_of_codes(*codes))
    if image.n_frames > 1:
        header = pillow.animated(header, image, plays=plays_of(head.partition(b"mdat")[0]))
        if bits == 8:
            return header

    def at_full_depth(frame: Header, number: int) -> Header:
        def decode() -> Samples:
            file.seek(0)
            return Samples.split(widened(imagecodecs.avif_decode(file.read(), number), bits))

        return replace(frame, decode=decode)

    return replace(at_full_depth(header, 0), frame=lambda at: at_full_depth(header.frame(at), at))


def encode(pages: Sequence[Page]) -> bytes:
    samples, metadata, xmp = pages[0]
    profile, codes = metadata.icc_profile, metadata.encoding.colour_codes
    tags = exif_block(metadata.output_exif(with_dpi=True))
    if samples.colour.dtype == np.uint16 and len(pages) == 1:
        # Pillow writes only 8 bits, and imagecodecs writes no metadata.
        primaries, transfer = codes or (_UNSPECIFIED if profile else _SRGB)
        bits = metadata.encoding.deep_bits
        plain = imagecodecs.avif_encode(
            np.rint(samples.joined() * np.float32((2**bits - 1) / 65535)).astype(np.uint16),
            QUALITY,
            speed=_SPEED,
            bitspersample=bits,
            primaries=primaries,
            transfer=transfer,
            matrix=_BT601_MATRIX,
        )
        return with_metadata_items(bytes(plain), profile, tags, xmp)
    options = {"quality": QUALITY, "speed": _SPEED, "icc_profile": profile, "exif": tags}
    data = pillow.encode_frames(pillow.images_of(pages), pages, ".avif", xmp=xmp, **options)
    if len(pages) > 1 and metadata.plays:
        data = with_plays(data, metadata.plays)
    if not codes:
        return data
    return _COLOUR_BOX.sub(lambda box: box[1] + struct.pack(">HH", *codes), data)
