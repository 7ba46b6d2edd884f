"""AVIF, at 8 bits."""

import re
import struct
from typing import BinaryIO

from PIL import AvifImagePlugin, Image

from facegraft.media.colour import profile_of_codes
from facegraft.media.exif import exif_block
from facegraft.media.formats import pillow
from facegraft.media.formats.boxes import check_whole
from facegraft.media.formats.stored import Header, Samples, check_size
from facegraft.media.metadata import Encoding, Metadata

QUALITY = 90
_SPEED = 8
# Pillow neither reads nor writes the colour box, and calls a very large file invalid.
_COLOUR_BOX = re.compile(rb"\0\0\0\x13colrnclx(.{4})", re.DOTALL)
_SIZE_BOX = re.compile(rb"\0\0\0\x14ispe\0{4}(.{8})", re.DOTALL)
_HEADER_BYTES = 16384


def read_header(file: BinaryIO) -> Header:
    head = file.read(_HEADER_BYTES)
    for size in _SIZE_BOX.findall(head):
        check_size(struct.unpack(">II", size))
    check_whole(file)
    image = pillow.open_quietly(AvifImagePlugin.AvifImageFile, file)
    box = None if image.info.get("icc_profile") else _COLOUR_BOX.search(head)
    if box is None:
        return pillow.header_of(image, Encoding(is_lossless=False))
    codes = struct.unpack(">HH", box[1])
    header = pillow.header_of(image, Encoding(is_lossless=False, colour_codes=codes))
    return pillow.with_metadata(header, icc_profile=profile_of_codes(*codes))


def encode(samples: Samples, metadata: Metadata, xmp: bytes) -> bytes:
    data = pillow.encode_image(
        Image.fromarray(samples.at_8_bits().joined()),
        ".avif",
        quality=QUALITY,
        speed=_SPEED,
        icc_profile=metadata.icc_profile,
        exif=exif_block(metadata.output_exif(with_dpi=True)),
        xmp=xmp,
    )
    codes = metadata.encoding.colour_codes
    if codes and not metadata.icc_profile and (box := _COLOUR_BOX.search(data, 0, _HEADER_BYTES)):
        return data[: box.start(1)] + struct.pack(">HH", *codes) + data[box.end(1) :]
    return data
