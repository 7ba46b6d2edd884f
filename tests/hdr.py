"""SDR pictures as HDR, by the formulas of ITU-R BT.2100 and BT.2087."""

import zlib

import imagecodecs
import numpy as np

TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def to_hdr(srgb, transfer, white_nits=203):
    """uint16 from levels of 0 to 255. `transfer` is 16 for PQ and 18 for HLG."""
    levels = srgb / 255
    light = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    nits = white_nits * light @ TO_BT2020.T + 1e-9
    if transfer == 16:
        root = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * root) / (1 + 18.6875 * root)) ** 78.84375
    else:
        luminance = nits @ [0.2627, 0.6780, 0.0593] / 1000
        scene = nits / 1000 * np.expand_dims(luminance, -1) ** (-0.2 / 1.2)
        bright = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
        signal = np.where(scene > 1 / 12, bright, np.sqrt(3 * scene))
    return np.rint(signal * 65535).astype(np.uint16)


def hdr_png(coded, transfer):
    plain, cicp = imagecodecs.png_encode(coded), b"cICP" + bytes([9, transfer, 0, 1])
    return plain[:33] + (4).to_bytes(4) + cicp + zlib.crc32(cicp).to_bytes(4) + plain[33:]
