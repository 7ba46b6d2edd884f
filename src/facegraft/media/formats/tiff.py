"""TIFF: every page, up to 16 bits, without layers or reduced copies."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from facegraft.arrays import Pixels
from facegraft.media.colour import premultiplied, unpremultiplied
from facegraft.media.exif import add_exif, read_exif
from facegraft.media.formats.stored import (
    CMYK,
    GREY,
    MAX_PIXELS,
    RGB,
    TOO_LARGE,
    Header,
    Page,
    Samples,
    UnsupportedError,
    widened,
)
from facegraft.media.iptc import iptc_notes
from facegraft.media.metadata import Encoding, Metadata

_XMP, _IPTC = 700, 33723
_CHANNELS = {
    PHOTOMETRIC.MINISWHITE: GREY,
    PHOTOMETRIC.MINISBLACK: GREY,
    PHOTOMETRIC.PALETTE: GREY,
    PHOTOMETRIC.RGB: RGB,
    PHOTOMETRIC.YCBCR: RGB,
    PHOTOMETRIC.SEPARATED: CMYK,
}
_PHOTOMETRICS = {GREY: "minisblack", RGB: "rgb", CMYK: "separated"}
_KEPT_COMPRESSIONS: dict[int, str | None] = {COMPRESSION.NONE: None, COMPRESSION.LZW: "lzw"}
_MAX_CHANNELS = 8


def read_header(file: BinaryIO) -> Header:
    tiff = tifffile.TiffFile(file)
    page = tiff.pages.first
    # A raw file is a TIFF whose first page is a preview, which must not pass for the photo.
    file.seek(8)
    if page.is_reduced or page.is_dng or file.read(3) == b"CR\x02":
        raise UnsupportedError("is a camera's raw file; develop it to TIFF or JPEG first")
    later = (each.aspage() for each in tiff.pages[1:])
    pages = [page, *(each for each in later if not (each.is_reduced or each.is_mask))]
    # tifffile stops in silence at a page that lies past the end of the file.
    file.seek(tiff.pages.next_page_offset or 0)
    if int.from_bytes(file.read(tiff.tiff.offsetsize)):
        raise EOFError
    header = _header_of(page, file, len(pages))
    return replace(header, frame=lambda number: _header_of(pages[number], file))


def _header_of(page: Any, file: BinaryIO, count: int = 1) -> Header:
    encoding = Encoding(
        tiff_compression=_KEPT_COMPRESSIONS.get(page.compression, "zlib"),
        tiff_is_premultiplied=page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,),
    )
    metadata = Metadata(
        icc_profile=page.iccprofile,
        exif=read_exif(file, page.offset),
        notes=iptc_notes(_raw_tag(page, _IPTC, file)),
        frame_count=count,
        encoding=encoding,
    )
    size = int(page.imagewidth), int(page.imagelength)
    return Header(size, lambda: _decode(page), metadata, _raw_tag(page, _XMP, file))


def _raw_tag(page: Any, code: int, file: BinaryIO) -> bytes:
    """Programs give these blocks all sorts of types, such as 32-bit numbers."""
    if (tag := page.tags.get(code)) is None:
        return b""
    file.seek(tag.valueoffset)
    return file.read(tag.valuebytecount)


def _decode(page: Any) -> Samples:
    _check_page(page)
    # Planes, depth, rows, columns and interleaved samples: either the first or the last is 1.
    values = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, 2)
    values = values.reshape(page.imagelength, page.imagewidth, -1)
    if page.photometric == PHOTOMETRIC.PALETTE:
        indices = values[..., 0].astype(np.uint16)
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return Samples(palette.astype(np.uint8)[indices], palette_indices=indices)
    values = widened(values, page.bitspersample)
    channels = _CHANNELS[page.photometric]
    colour: Pixels = values[..., :channels]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = ~colour
    # An extra channel of no stated meaning is a saved selection. OpenCV states nothing at all.
    if values.shape[2] == channels or page.extrasamples[:1] == (EXTRASAMPLE.UNSPECIFIED,):
        return Samples(colour)
    alpha = values[..., channels]
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
        colour = unpremultiplied(colour, alpha)
    return Samples(colour, alpha)


def _check_page(page: Any) -> None:
    is_raw_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (
        COMPRESSION.JPEG,
        COMPRESSION.OJPEG,
    )
    if page.photometric not in _CHANNELS or is_raw_ycbcr or page.samplesperpixel > _MAX_CHANNELS:
        raise UnsupportedError("has a colour model that cannot be read; save it as RGB")
    if page.sampleformat != tifffile.SAMPLEFORMAT.UINT or page.bitspersample > 16:
        raise UnsupportedError("has floating-point, signed or 32-bit samples; save it at 16 bits")
    if page.imagedepth > 1 or page.tilewidth * page.tilelength >= MAX_PIXELS:
        raise UnsupportedError(TOO_LARGE)
    # tifffile fills what is missing with zeros.
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if (
        page.samplesperpixel < _CHANNELS[page.photometric]
        or max(ends) > page.parent.filehandle.size
    ):
        raise EOFError


def encode(pages: Sequence[Page]) -> bytes:
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer, byteorder="<", bigtiff=False) as writer:
        for page in pages:
            _write(writer, *page)
    # tifffile cannot write EXIF's own directories.
    add_exif(buffer, (page.metadata.output_exif() for page in pages))
    return buffer.getvalue()


def _write(writer: tifffile.TiffWriter, samples: Samples, metadata: Metadata, xmp: bytes) -> None:
    encoding = metadata.encoding
    extra_samples = []
    if samples.alpha is not None:
        extra_samples = ["assocalpha" if encoding.tiff_is_premultiplied else "unassalpha"]
        if encoding.tiff_is_premultiplied:
            samples = replace(samples, colour=premultiplied(samples.colour, samples.alpha))
    writer.write(
        samples.joined(),
        photometric=_PHOTOMETRICS[samples.channels],
        planarconfig="contig" if samples.channels + len(extra_samples) > 1 else None,
        extrasamples=extra_samples,
        compression=encoding.tiff_compression,
        compressionargs={"level": 1} if encoding.tiff_compression == "zlib" else None,
        predictor=encoding.tiff_compression is not None,
        resolution=metadata.dpi,
        iccprofile=metadata.icc_profile,
        extratags=[(_XMP, "B", len(xmp), xmp, True)],
        metadata=None,
        software=False,
    )
