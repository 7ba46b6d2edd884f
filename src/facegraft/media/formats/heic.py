"""HEIC: the primary picture, up to 12 bits, without thumbnails, depth maps or gain maps."""

import io
from typing import BinaryIO

import numpy as np
import pillow_heif

from facegraft.media.colour import profile_of_codes, unpremultiplied
from facegraft.media.exif import PREFIX, exif_block, parse_exif
from facegraft.media.formats.boxes import check_whole
from facegraft.media.formats.stored import GREY, Header, Samples, widened
from facegraft.media.metadata import Encoding, Metadata

QUALITY = 70
_BT601_MATRIX = 6
_SRGB, _UNSPECIFIED = (1, 13), (2, 2)


def read_header(file: BinaryIO) -> Header:
    check_whole(file)
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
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
        encoding=Encoding(is_lossless=False, heic_bits=max(bits, 10), colour_codes=codes),
    )
    return Header(heif.size, decode, metadata, info.get("xmp") or b"", is_upright=True)


def encode(samples: Samples, metadata: Metadata, xmp: bytes) -> bytes:
    primaries, transfer = metadata.encoding.colour_codes or (
        _UNSPECIFIED if metadata.icc_profile else _SRGB
    )
    tags = exif_block(metadata.output_exif(with_dpi=True))
    pixels = samples.joined()
    mode = ("L" if samples.channels == GREY else "RGB") + ("" if samples.alpha is None else "A")
    buffer = io.BytesIO()
    pillow_heif.encode(
        mode + (";16" if pixels.dtype == np.uint16 else ""),
        (pixels.shape[1], pixels.shape[0]),
        pixels.data.cast("B"),
        buffer,
        quality=QUALITY,
        bit_depth=metadata.encoding.heic_bits,
        enc_params={"preset": "fast"},
        icc_profile=metadata.icc_profile,
        xmp=xmp,
        exif=PREFIX + tags if tags else None,
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=_BT601_MATRIX,
        full_range_flag=1,
    )
    return buffer.getvalue()
