"""JPEG, and the first picture of an MPO. Lossless and 12-bit JPEG are read, but not written."""

import io
import struct
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import cv2
import imagecodecs
from PIL import Image, JpegImagePlugin

from facegraft.media.exif import PREFIX, exif_block
from facegraft.media.formats import pillow
from facegraft.media.formats.stored import (
    CMYK,
    GREY,
    RGB,
    Header,
    Page,
    Samples,
    UnsupportedError,
    widened,
)
from facegraft.media.iptc import iptc_notes
from facegraft.media.metadata import Encoding

QUALITY = 95
"""For a picture that was not a JPEG before."""
_END_OF_IMAGE, _START_OF_SCAN = b"\xff\xd9", 0xDA
_START_OF_FRAME = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_LOSSLESS, _USUAL_FRAMES = 0xC3, {0xC0, 0xC1, 0xC2, 0xC9, 0xCA}
_JPEG_LS = 0xF7
_FRAME = struct.Struct(">BHH")
_MODES = {GREY: "L", RGB: "RGBX", CMYK: "CMYK"}
_COLOUR_SPACES = {"L": "GRAYSCALE", "RGB": "RGB", "CMYK": "CMYK"}
_SUBSAMPLINGS = {1: "4:2:2", 2: "4:2:0"}
_IPTC_RESOURCE = 0x0404


def read_header(file: BinaryIO) -> Header:
    kind, frame_at, scan_at = _find_frame(file)
    file.seek(0)
    described = bytearray(file.read(scan_at))
    bits, height, width = _FRAME.unpack_from(described, frame_at)
    if kind != _LOSSLESS and kind not in _USUAL_FRAMES:
        raise UnsupportedError("is a rare kind of JPEG, such as JPEG-LS; save it as PNG or TIFF")
    # Pillow reads only the metadata. It would refuse other depths, and has a size limit of its own.
    _FRAME.pack_into(described, frame_at, 8, 1, 1)
    image = pillow.open_quietly(JpegImagePlugin.JpegImageFile, io.BytesIO(described))

    def decode() -> Samples:
        file.seek(0)
        data = file.read()
        # libjpeg paints the rest of a short file grey, and the decoder keeps quiet about it.
        if data.rfind(_END_OF_IMAGE, scan_at) < 0:
            raise EOFError
        space = _COLOUR_SPACES[image.mode]
        # A lossless file's values cannot be converted, and are RGB in practice.
        stored = space if kind == _LOSSLESS else None
        values = imagecodecs.jpeg8_decode(data, colorspace=stored, outcolorspace=space)
        values = widened(values, bits)
        # Adobe's programs store inks inverted, and all others follow them.
        return Samples(~values) if image.mode == "CMYK" else Samples.split(values)

    if kind == _LOSSLESS or bits != 8:
        header = _header_with(image, Encoding(is_lossless=kind == _LOSSLESS))
    else:
        header = header_of(image)
    return replace(header, size=(width, height), decode=decode)


def _find_frame(file: BinaryIO) -> tuple[int, int, int]:
    """The frame header's marker, the offset of its content, and that of the first scan's data."""
    file.seek(2)
    frame, marker = None, 0
    while marker != _START_OF_SCAN:
        # Decoders skip stray bytes between segments, and the 0xFF that may pad a marker.
        before, marker = marker, file.read(1)[0]
        while before != 0xFF or marker in (0x00, 0xFF):
            before, marker = marker, file.read(1)[0]
        (length,) = struct.unpack(">H", file.read(2))
        if marker in _START_OF_FRAME or marker == _JPEG_LS:
            frame = marker, file.tell()
        file.seek(max(length - 2, 0), io.SEEK_CUR)
    if frame is None:
        raise EOFError
    return *frame, file.tell()


def header_of(image: JpegImagePlugin.JpegImageFile) -> Header:
    tables = [tuple(image.quantization[table]) for *_, table in image.layer]
    while len(tables) > 1 and tables[-1] == tables[-2]:  # The last serves all later channels.
        tables.pop()
    subsampling = _SUBSAMPLINGS.get(JpegImagePlugin.get_sampling(image), "4:4:4")
    encoding = Encoding(is_lossless=False, jpeg_tables=tuple(tables), jpeg_subsampling=subsampling)
    return _header_with(image, encoding)


def _header_with(image: JpegImagePlugin.JpegImageFile, encoding: Encoding) -> Header:
    header = pillow.header_of(image, encoding)
    if "dpi" in image.info and not image.info.get("jfif_unit"):  # Pillow makes up 72.
        header = pillow.with_metadata(header, dpi=None)
    record = image.info.get("photoshop", {}).get(_IPTC_RESOURCE)
    return pillow.with_metadata(header, notes=iptc_notes(record)) if record else header


def encode(pages: Sequence[Page]) -> bytes:
    ((samples, metadata, xmp),) = pages
    encoding = metadata.encoding
    options: dict[str, Any] = {"quality": QUALITY}
    if encoding.jpeg_tables:
        options = {"qtables": encoding.jpeg_tables}
    if metadata.dpi:
        options["dpi"] = metadata.dpi
    tags = exif_block(metadata.output_exif(with_dpi=samples.channels == CMYK))  # It has no JFIF.
    return pillow.encode_image(
        _image_of(samples.at_8_bits().on_white()),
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
