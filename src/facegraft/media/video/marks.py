"""What a file tells a player about showing its frames: 360°, stereo, ambient light and HDR10.

FFmpeg reads these from any container into structures that PyAV cannot hand to a muxer. So they
are written as the boxes of an MP4, by Google's Spherical Video V2 and ISO/IEC 14496-12.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

import av

from facegraft.media.video.mp4 import box
from facegraft.media.xmp import CREATOR_TOOL

# FFmpeg's numbers for projections and for the packing of two views.
_EQUIRECTANGULAR, _CUBE_MAP, _EQUIRECTANGULAR_TILE, _HALF_EQUIRECTANGULAR = range(4)
_SIDE_BY_SIDE, _TOP_AND_BOTTOM = 1, 2
_ST3D_MODES = {_TOP_AND_BOTTOM: 1, _SIDE_BY_SIDE: 2}
_VERSION_0 = bytes(4)
_KINDS = (
    *("SPHERICAL", "STEREO3D", "AMBIENT_VIEWING_ENVIRONMENT"),
    *("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"),
)


@dataclass(frozen=True)
class Marks:
    """Each is the bytes of FFmpeg's structure, and is empty if the file has none."""

    spherical: bytes = b""
    stereo: bytes = b""
    ambient: bytes = b""
    mastering: bytes = b""
    light_level: bytes = b""

    @staticmethod
    def of(image: av.VideoFrame) -> Marks:
        return Marks(*(bytes(image.side_data.get(kind, b"")) for kind in _KINDS))

    @property
    def is_panorama(self) -> bool:
        return _first_number(self.spherical) == _EQUIRECTANGULAR

    @property
    def view_grid(self) -> tuple[int, int]:
        """How many views a frame holds, across and down."""
        packing = _first_number(self.stereo)
        return 1 + (packing == _SIDE_BY_SIDE), 1 + (packing == _TOP_AND_BOTTOM)

    @property
    def mastering_display(self) -> tuple[int, ...]:
        """As HDR10 counts them: x and y of green, blue, red and white; the most and least light."""
        if not self.mastering:
            return ()
        *terms, has_primaries, has_luminance = struct.unpack("22i", self.mastering)
        if not (has_primaries and has_luminance):
            return ()
        ratios = _ratios(terms)
        corners = (*ratios[2:6], *ratios[:2], *ratios[6:8])
        return (*(round(50_000 * v) for v in corners), *(round(10_000 * v) for v in ratios[:7:-1]))

    @property
    def content_light(self) -> tuple[int, ...]:
        """In nits: of the brightest pixel, and of the brightest frame."""
        return struct.unpack("2I", self.light_level) if self.light_level else ()

    def losses(self, muxer: str | None) -> Iterator[str]:
        """Those that a file of this muxer will lack. None stands for pictures."""
        is_matroska = muxer in ("matroska", "webm")
        if self.spherical and not (muxer and self._sphere()):
            yield "the mark of its projection"
        if _first_number(self.stereo) and not (muxer and self._stereo()):
            yield "the mark of stereo"
        if self.ambient and (is_matroska or not muxer):
            yield "the ambient light"

    def boxes(self) -> Iterator[bytes]:
        """For the sample entry of an MP4 or a MOV."""
        yield self._stereo() + self._sphere()
        if self.ambient:
            lux, x, y = _ratios(list(struct.unpack("6i", self.ambient)))
            values = round(10_000 * lux), round(50_000 * x), round(50_000 * y)
            yield box(b"amve", struct.pack(">I2H", *values))
        if display := self.mastering_display:
            values_held = (min(value, 0xFFFF) for value in display[:8])
            yield box(b"mdcv", struct.pack(">8H2I", *values_held, *display[8:]))
        if light := self.content_light:
            yield box(b"clli", struct.pack(">2H", *(min(nits, 0xFFFF) for nits in light)))

    def _stereo(self) -> bytes:
        packing, is_inverted = struct.unpack_from("2i", self.stereo or bytes(8))
        if packing not in _ST3D_MODES or is_inverted:
            return b""
        return box(b"st3d", _VERSION_0, bytes([_ST3D_MODES[packing]]))

    def _sphere(self) -> bytes:
        if not self.spherical:
            return b""
        projection, *pose, left, top, right, bottom, padding = struct.unpack_from(
            "4i5I", self.spherical
        )
        if projection > _HALF_EQUIRECTANGULAR:
            return b""
        if projection == _HALF_EQUIRECTANGULAR:
            left = right = 2**30  # A quarter of the turn is cut from each side.
        shape = (
            box(b"cbmp", _VERSION_0, struct.pack(">2I", 0, padding))
            if projection == _CUBE_MAP
            else box(b"equi", _VERSION_0, struct.pack(">4I", top, bottom, left, right))
        )
        header = box(b"svhd", _VERSION_0, CREATOR_TOOL.encode(), b"\0")
        return box(
            b"sv3d",
            header,
            box(b"proj", box(b"prhd", _VERSION_0, struct.pack(">3i", *pose)), shape),
        )


def _first_number(structure: bytes) -> int | None:
    return struct.unpack_from("i", structure)[0] if structure else None


def _ratios(terms: list[int]) -> list[float]:
    return [abs(top / (bottom or 1)) for top, bottom in zip(terms[::2], terms[1::2], strict=True)]
