"""JPEG, and the first picture of an MPO."""

from dataclasses import replace
from typing import Any, BinaryIO

import cv2
import imagecodecs
import numpy as np
from PIL import Image, IptcImagePlugin, JpegImagePlugin

from facegraft.media.exif import PREFIX, exif_block
from facegraft.media.formats import pillow
from facegraft.media.formats.stored import CMYK, GREY, RGB, Header, Samples
from facegraft.media.metadata import AUTHOR, COPYRIGHT, CREATION_TIME, Encoding, Metadata

QUALITY = 95
"""For a picture that was not a JPEG before."""
_END_OF_IMAGE = b"\xff\xd9"
_MODES = {GREY: "L", RGB: "RGBX", CMYK: "CMYK"}
_SUBSAMPLINGS = {1: "4:2:2", 2: "4:2:0"}
_IPTC_FIELDS = {COPYRIGHT: [116], AUTHOR: [80], CREATION_TIME: [55, 60]}


def read_header(file: BinaryIO) -> Header:
    image = pillow.open_quietly(JpegImagePlugin.JpegImageFile, file)
    scan_offset = file.tell()

    def decode() -> Samples:
        file.seek(0)
        data = file.read()
        # libjpeg paints the rest of a short file grey, and the decoder keeps quiet about it.
        if data.rfind(_END_OF_IMAGE, scan_offset) < 0:
            raise EOFError
        if image.mode == "CMYK":
            return pillow.samples_of(image)
        # Straight into the array, where Pillow would copy the pixels three times.
        colorspace = "GRAYSCALE" if image.mode == "L" else "RGB"
        return Samples.split(imagecodecs.jpeg8_decode(data, outcolorspace=colorspace))

    return replace(header_of(image), decode=decode)


def header_of(image: JpegImagePlugin.JpegImageFile) -> Header:
    tables = [tuple(image.quantization[table]) for *_, table in image.layer]
    while len(tables) > 1 and tables[-1] == tables[-2]:  # The last serves all later channels.
        tables.pop()
    subsampling = _SUBSAMPLINGS.get(JpegImagePlugin.get_sampling(image), "4:4:4")
    encoding = Encoding(is_lossless=False, jpeg_tables=tuple(tables), jpeg_subsampling=subsampling)
    header = pillow.header_of(image, encoding)
    if "dpi" in image.info and not image.info.get("jfif_unit"):  # Pillow makes up 72.
        header = pillow.with_metadata(header, dpi=None)
    return (
        pillow.with_metadata(header, notes=_iptc_notes(image))
        if "photoshop" in image.info
        else header
    )


def _iptc_notes(image: JpegImagePlugin.JpegImageFile) -> dict[str, str]:
    try:
        record = IptcImagePlugin.getiptcinfo(image) or {}
    except (OSError, SyntaxError, ValueError):
        return {}
    charset = "utf-8" if record.get((1, 90)) == b"\x1b%G" else "cp1252"
    notes = {}
    for name, fields in _IPTC_FIELDS.items():
        parts = [part for field in fields if isinstance(part := record.get((2, field)), bytes)]
        if parts:
            notes[name] = b" ".join(parts).decode(charset, "replace")
    return notes


def encode(samples: Samples, metadata: Metadata, xmp: bytes) -> bytes:
    encoding = metadata.encoding
    options: dict[str, Any] = {"quality": QUALITY}
    if encoding.jpeg_tables:
        options = {"qtables": encoding.jpeg_tables}
    if metadata.dpi:
        options["dpi"] = metadata.dpi
    tags = exif_block(metadata.output_exif(with_dpi=samples.channels == CMYK))  # It has no JFIF.
    return pillow.encode_image(
        _image_of(_on_white(samples.at_8_bits())),
        ".jpg",
        subsampling=encoding.jpeg_subsampling,
        icc_profile=metadata.icc_profile,
        exif=tags and PREFIX + tags,
        xmp=xmp,
        **options,
    )


def _image_of(samples: Samples) -> Image.Image:
    """Pillow shares the memory of an array that has one or four channels, and copies others."""
    pixels, mode = samples.joined(), _MODES[samples.channels]
    if samples.channels == RGB:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    return Image.frombuffer(mode, pixels.shape[1::-1], pixels, "raw", mode, 0, 1)


def _on_white(samples: Samples) -> Samples:
    """JPEG has no alpha, and what was hidden must not come to light."""
    if samples.alpha is None:
        return samples
    white = 0 if samples.channels == CMYK else 255
    alpha = samples.alpha[..., None].astype(np.uint16)
    mixed = (samples.colour * alpha + white * (255 - alpha) + 127) // 255
    return Samples(mixed.astype(np.uint8))
