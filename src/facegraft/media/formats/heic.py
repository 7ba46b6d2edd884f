"""HEIC: the primary picture, up to 12 bits, without thumbnails, depth maps or gain maps."""

import io
from typing import Any, BinaryIO

import numpy as np
import pillow_heif

from facegraft.media.colour import profile_of_codes, unpremultiplied
from facegraft.media.exif import PREFIX, exif_block, parse_exif
from facegraft.media.formats.stored import GREY, Header, Samples, widened
from facegraft.media.metadata import Encoding, Metadata

QUALITY = 70
"""x265 is close to lossless here already; more only makes files larger than the camera's."""
_BT601_MATRIX = 6


def read_header(file: BinaryIO) -> Header:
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
        encoding=Encoding(is_lossless=False, heic_bits=max(bits, 10), heic_colour_codes=codes),
    )
    return Header(heif.size, decode, metadata, info.get("xmp") or b"", is_upright=True)


def encode(samples: Samples, metadata: Metadata, xmp: bytes) -> bytes:
    options: dict[str, Any] = {}
    if codes := metadata.encoding.heic_colour_codes:
        options["color_primaries"], options["transfer_characteristics"] = codes
        options |= {"matrix_coefficients": _BT601_MATRIX, "full_range_flag": 1}
    else:
        options["icc_profile"] = metadata.icc_profile
    if tags := exif_block(metadata.output_exif(with_dpi=True)):
        options["exif"] = PREFIX + tags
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
        xmp=xmp,
        **options,
    )
    return buffer.getvalue()
