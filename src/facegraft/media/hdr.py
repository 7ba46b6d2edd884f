"""HDR pixels (PQ and HLG, ITU-R BT.2100) are edited as they look in SDR.

The tone mapping can be undone. Its curve is straight up to the highlights, so a face at the usual
level gets the very values that it has in an SDR copy.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.kernels import kernel
from facegraft.media.colour import HLG, PQ, from_linear, to_linear, to_srgb_primaries

REFERENCE_WHITE_NITS = 203.0
"""Where ITU-R BT.2408 puts the white of SDR."""
_PQ_PEAK_NITS, _HLG_PEAK_NITS = 10_000.0, 1_000.0
_M1, _M2, _C1, _C2, _C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
_A, _B, _C = 0.17883277, 0.28466892, 0.55991073
_HLG_GAMMA = 1.2
_RED_LUMA, _GREEN_LUMA, _BLUE_LUMA = _LUMA = 0.2627, 0.6780, 0.0593
# Light above this share of white is compressed. Higher leaves fewer levels for the highlights.
_KNEE = 0.7
# A channel under this share of the brightest is compressed, to fit colours outside sRGB.
_TOE = 0.01
# High, since a small face in a spotlight may be all that is bright.
_WHITE_PERCENTILE = 99.5
# Anything brighter is a lamp or a glint, and no reason to darken the faces.
_LAMP_NITS = 950
# White rises this much faster than the brightest parts do, which keeps them near the knee.
_HEADROOM = 1.7
_TOP = 65535


@dataclass(frozen=True)
class ToneMap:
    """Between HDR and sRGB. `primaries` and `transfer` are numbers of ITU-T H.273."""

    primaries: int
    transfer: int
    white_nits: float = REFERENCE_WHITE_NITS

    @classmethod
    def of(cls, primaries: int, transfer: int) -> ToneMap | None:
        """None if the curve is not one of HDR."""
        return cls(primaries, transfer) if transfer in (PQ, HLG) else None

    def exposed_for(self, coded: Pixels) -> ToneMap:
        """With a higher white for a bright picture, whose faces would lie among the highlights.

        It rises in half stops, so that the frames of a steady shot share one exposure.
        """
        step = max(1, min(coded.shape[:2]) // 128)
        nits = self._to_nits(coded[::step, ::step]).max(axis=2)
        top = np.percentile(nits * (nits < _LAMP_NITS), _WHITE_PERCENTILE)
        stops = np.log2(1 + _HEADROOM * max(top / REFERENCE_WHITE_NITS - 1, 0))
        return replace(self, white_nits=REFERENCE_WHITE_NITS * 2 ** (round(2 * stops) / 2))

    def to_sdr(self, coded: Pixels) -> Pixels:
        """sRGB (h, w, 3) as uint16, from `coded` as uint8 or uint16."""
        sdr = np.empty(coded.shape, np.uint16)
        _to_sdr(
            np.ascontiguousarray(coded).reshape(-1, 3),
            *_tables(self.transfer, int(np.iinfo(coded.dtype).max)),
            self._matrix.astype(np.float32),
            sdr.reshape(-1, 3),
        )
        return sdr

    def with_changes(self, coded: Pixels, before: Pixels, after: Pixels) -> Pixels:
        """A copy of `coded`, whose SDR form is `before`, that shows `after`.

        Pixels that did not change keep their values. The others get no brighter and no more
        saturated than SDR or than those that they replace, so a white tooth does not become a lamp.
        """
        differs = before != after
        places = np.flatnonzero(differs[..., 0] | differs[..., 1] | differs[..., 2])
        changed, result = np.unravel_index(places, coded.shape[:-1]), coded.copy()
        old_peak, old_shares = _peak_and_shares(self._to_nits(coded[changed]) @ self._matrix.T)
        peak, shares = _peak_and_shares(to_linear(after[changed] / np.iinfo(after.dtype).max))
        expanded = 2 * _KNEE - 1 + (1 - _KNEE) ** 2 / np.maximum(1 - peak, 1e-6)
        peak = np.where(peak > _KNEE, expanded, peak).clip(max=old_peak.max(initial=1))
        expanded = 2 * _TOE - _TOE**2 / np.maximum(shares, 1e-6)
        shares = np.where(shares < _TOE, expanded, shares).clip(min=old_shares.min(initial=0))
        nits = (peak * shares) @ np.linalg.inv(self._matrix).T
        result[changed] = np.rint(self._to_signal(nits.clip(min=0)) * np.iinfo(coded.dtype).max)
        return result

    @property
    def _matrix(self) -> Floats:
        """From nits to linear sRGB."""
        return to_srgb_primaries(self.primaries) / self.white_nits

    def _to_nits(self, coded: Pixels) -> Floats:
        light = _to_light(coded / np.iinfo(coded.dtype).max, self.transfer)
        return np.asarray(light * _display_gain(light @ _LUMA, self.transfer)[..., None])

    def _to_signal(self, nits: Floats) -> Floats:
        if self.transfer == PQ:
            root = (nits / _PQ_PEAK_NITS).clip(max=1) ** _M1
            return np.asarray(((_C1 + _C2 * root) / (1 + _C3 * root)) ** _M2)
        luminance = np.maximum(nits @ _LUMA / _HLG_PEAK_NITS, 1e-12) ** (1 / _HLG_GAMMA)
        light = (nits / _display_gain(luminance, HLG)[..., None]).clip(max=1)
        bright = _A * np.log(np.maximum(12 * light, 1) - _B) + _C
        return np.asarray(np.where(light > 1 / 12, bright, np.sqrt(3 * light)).clip(max=1))


def _to_light(signal: Floats, transfer: int) -> Floats:
    """From 0 to 1: the display's light for PQ, and the scene's for HLG."""
    if transfer == PQ:
        root = signal ** (1 / _M2)
        return (np.maximum(root - _C1, 0) / (_C2 - _C3 * root)) ** (1 / _M1)
    return np.where(signal > 0.5, (np.exp((signal - _C) / _A) + _B) / 12, signal**2 / 3)


def _display_gain(luminance: Floats, transfer: int) -> Floats:
    """What turns the light of `_to_light` into nits."""
    if transfer == PQ:
        return np.full_like(luminance, _PQ_PEAK_NITS)
    return _HLG_PEAK_NITS * luminance ** (_HLG_GAMMA - 1)


def _peak_and_shares(light: Floats) -> tuple[Floats, Floats]:
    peak = np.maximum(light.max(axis=-1, keepdims=True), 1e-12)
    return peak, light / peak


@cache
def _tables(transfer: int, top: int) -> tuple[Floats, Floats, Pixels]:
    """Light by coded level. Then the display's gain and the sRGB level, by the root of light."""
    squares = np.linspace(0, 1, _TOP + 1) ** 2
    return (
        _to_light(np.linspace(0, 1, top + 1), transfer).astype(np.float32),
        _display_gain(squares, transfer).astype(np.float32),
        np.rint(from_linear(squares) * _TOP).astype(np.uint16),
    )


@kernel
def _to_sdr(
    coded: Pixels, lights: Floats, gains: Floats, levels: Pixels, matrix: Floats, sdr: Pixels
) -> None:
    for at in range(len(coded)):
        r, g, b = lights[coded[at, 0]], lights[coded[at, 1]], lights[coded[at, 2]]
        luminance = _RED_LUMA * r + _GREEN_LUMA * g + _BLUE_LUMA * b
        gain = gains[min(int(np.sqrt(luminance) * _TOP + 0.5), _TOP)]
        colour = (
            matrix[0, 0] * r + matrix[0, 1] * g + matrix[0, 2] * b,
            matrix[1, 0] * r + matrix[1, 1] * g + matrix[1, 2] * b,
            matrix[2, 0] * r + matrix[2, 1] * g + matrix[2, 2] * b,
        )
        brightest = max(colour[0], colour[1], colour[2], 1e-20)
        peak = gain * brightest
        if peak > _KNEE:
            peak = 1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)
        for channel in range(3):
            share = colour[channel] / brightest
            if share < _TOE:
                share = _TOE**2 / (2 * _TOE - share)
            sdr[at, channel] = levels[int(np.sqrt(peak * share) * _TOP + 0.5)]
