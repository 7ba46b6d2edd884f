"""AVIF, at 8 bits."""

import re
from typing import BinaryIO

from PIL import AvifImagePlugin, Image

from facegraft.media.colour import profile_of_codes
from facegraft.media.exif import exif_block
from facegraft.media.formats import pillow
from facegraft.media.formats.stored import Header, Samples
from facegraft.media.metadata import Encoding, Metadata

QUALITY = 90
_SPEED = 8
# Pillow does not report the colour box, which stands among the first of the file.
_COLOUR_BOX = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)
_HEADER_BYTES = 16384


def read_header(file: BinaryIO) -> Header:
    box = _COLOUR_BOX.search(file.read(_HEADER_BYTES))
    file.seek(0)
    image = pillow.open_quietly(AvifImagePlugin.AvifImageFile, file)
    header = pillow.header_of(image, Encoding(is_lossless=False))
    if box and not header.metadata.icc_profile:
        return pillow.with_metadata(header, icc_profile=profile_of_codes(ord(box[1]), ord(box[2])))
    return header


def encode(samples: Samples, metadata: Metadata, xmp: bytes) -> bytes:
    return pillow.encode_image(
        Image.fromarray(samples.at_8_bits().joined()),
        ".avif",
        quality=QUALITY,
        speed=_SPEED,
        subsampling="4:4:4",
        icc_profile=metadata.icc_profile,
        exif=exif_block(metadata.output_exif(with_dpi=True)),
        xmp=xmp,
    )
