"""Grey, CMYK and HDR pictures are edited as RGB in SDR, and written back in their own model."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import cv2
import imagecodecs
import numpy as np

from facegraft.arrays import Pixels
from facegraft.media.colour import HLG, PQ, transform_colours
from facegraft.media.icc import colour_codes
from facegraft.media.metadata import Encoding

if TYPE_CHECKING:
    from facegraft.media.hdr import ToneMap


@dataclass(frozen=True)
class Grey:
    """A picture that was grey."""

    icc_profile: bytes | None = field(repr=False)

    def fits(self, format: str, pixels: Pixels) -> bool:
        return format in ("jpeg", "png", "tiff", "heic")

    def restore(self, pixels: Pixels) -> Pixels:
        """(h, w, 1) from RGB. A pixel that is still neutral keeps its value."""
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]


@dataclass(frozen=True, eq=False)
class Cmyk:
    """A picture that was CMYK: its `inks` (h, w, 4), and the sRGB `pixels` that they gave."""

    icc_profile: bytes | None = field(repr=False)
    inks: Pixels = field(repr=False)
    pixels: Pixels = field(repr=False)

    @classmethod
    def of(cls, inks: Pixels, icc_profile: bytes | None) -> "Cmyk":
        if icc_profile:
            with suppress(imagecodecs.CmsError):
                return cls(icc_profile, inks, transform_colours(inks, icc_profile, None))
        paper = cv2.merge([~inks[..., 3]] * 3)
        pixels = cv2.multiply(~inks[..., :3], paper, scale=1 / np.iinfo(inks.dtype).max)
        return cls(None, inks, pixels)

    def fits(self, format: str, pixels: Pixels) -> bool:
        return format in ("jpeg", "tiff")

    def restore(self, pixels: Pixels) -> Pixels:
        """(h, w, 4) from RGB. Many mixes of ink give one colour, so only edits are separated."""
        if pixels.shape != self.pixels.shape or pixels.dtype != self.pixels.dtype:
            return self._separate(pixels)
        edited = (pixels != self.pixels).any(axis=2)
        inks = self.inks.copy()
        if edited.any():
            inks[edited] = self._separate(pixels[edited][None])[0]
        return inks

    def _separate(self, pixels: Pixels) -> Pixels:
        if self.icc_profile:
            with suppress(imagecodecs.CmsError):  # A scanner's profile has no way back.
                return transform_colours(pixels, None, self.icc_profile)
        # With no profile, use black as freely as the picture does, so that the two print alike.
        darkness = np.invert(self.pixels[::8, ::8].max(axis=2)).mean()
        black_share = min(1.0, self.inks[::8, ::8, 3].mean() / max(darkness, 1.0))
        black = (np.invert(pixels.max(axis=2)) * np.float32(black_share)).astype(pixels.dtype)
        paper = cv2.merge([np.invert(black)] * 3)
        return np.dstack(
            [np.invert(cv2.divide(pixels, paper, scale=np.iinfo(pixels.dtype).max)), black]
        )


@dataclass(frozen=True, eq=False)
class Hdr:
    """A picture that was PQ or HLG: its `coded` pixels, and how its file described them."""

    icc_profile: bytes | None = field(repr=False)
    coded: Pixels = field(repr=False)
    encoding: Encoding = field(repr=False)
    tone_map: "ToneMap"

    @classmethod
    def of(cls, coded: Pixels, icc_profile: bytes | None, encoding: Encoding) -> "Hdr | None":
        """None for SDR."""
        codes = colour_codes(icc_profile) or encoding.colour_codes
        if not codes or codes[1] not in (PQ, HLG):
            return None
        from facegraft.media.hdr import ToneMap

        encoding = replace(encoding, colour_codes=codes)
        return cls(icc_profile, coded, encoding, ToneMap(*codes).exposed_for(coded))

    def to_sdr(self) -> Pixels:
        return self.tone_map.to_sdr(self.coded)

    def fits(self, format: str, pixels: Pixels) -> bool:
        """A TIFF can state its curve only in a profile."""
        is_held = format in ("png", "heic", "avif") or (format == "tiff" and bool(self.icc_profile))
        return is_held and pixels.shape == self.coded.shape

    def restore(self, pixels: Pixels) -> Pixels:
        return self.tone_map.with_changes(self.coded, self.to_sdr(), pixels)


type ColourModel = Grey | Cmyk | Hdr
