"""HEIC: every picture, the primary one first, without thumbnails, depth maps or gain maps."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pillow_heif

from facegraft.media.colour import profile_of_codes, unpremultiplied
from facegraft.media.exif import PREFIX, exif_block, parse_exif
from facegraft.media.formats.boxes import check_whole
from facegraft.media.formats.stored import GREY, Header, Page, Samples, widened
from facegraft.media.metadata import Encoding, Metadata

QUALITY = 70
_BT601_MATRIX = 6
_SRGB, _UNSPECIFIED = (1, 13), (2, 2)


def read_header(file: BinaryIO) -> Header:
    check_whole(file)
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    images = sorted(heif, key=lambda image: not image.info["primary"])
    return replace(_header_of(images[0], len(images)), frame=lambda at: _header_of(images[at]))


def _header_of(heif: Any, count: int = 1) -> Header:
    info = heif.info
    bits = info["bit_depth"]
    nclx = info.get("nclx_profile")
    codes = (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None

    def decode() -> Samples:
        samples = Samples.split(widened(np.array(heif), bits))
        if heif.premultiplied_alpha and samples.alpha is not None:
            return Samples(unpremultiplied(samples.colour, samples.alpha), samples.alpha)
        return samples

    metadata = Metadata(
        icc_profile=info.get("icc_profile") or (profile_of_codes(*codes) if codes else None),
        exif=parse_exif(info.get("exif")),
        frame_count=count,
        encoding=Encoding(is_lossless=False, deep_bits=max(bits, 10), colour_codes=codes),
    )
    return Header(heif.size, decode, metadata, info.get("xmp") or b"", is_upright=True)


def encode(pages: Sequence[Page]) -> bytes:
    heif = pillow_heif.HeifFile()  # type: ignore[no-untyped-call]
    for samples, metadata, xmp in pages:
        primaries, transfer = metadata.encoding.colour_codes or (
            _UNSPECIFIED if metadata.icc_profile else _SRGB
        )
        tags = exif_block(metadata.output_exif(with_dpi=True))
        pixels = samples.joined()
        mode = ("L" if samples.channels == GREY else "RGB") + ("" if samples.alpha is None else "A")
        image = heif.add_frombytes(
            mode + (";16" if pixels.dtype == np.uint16 else ""),
            (pixels.shape[1], pixels.shape[0]),
            pixels.data.cast("B"),
        )
        image.info |= {
            "bit_depth": metadata.encoding.deep_bits,
            "icc_profile": metadata.icc_profile,
            "xmp": xmp,
            "exif": PREFIX + tags if tags else None,
            "color_primaries": primaries,
            "transfer_characteristics": transfer,
            "matrix_coefficients": _BT601_MATRIX,
            "full_range_flag": 1,
        }
    buffer = io.BytesIO()
    heif.save(buffer, quality=QUALITY, enc_params={"preset": "fast"})
    return buffer.getvalue()
