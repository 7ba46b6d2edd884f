"""What a file says about its picture, and how much of that an output keeps."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from facegraft.media import exif, xmp
from facegraft.media.exif import Exif
from facegraft.media.icc import nameless_profile

NOTES = COPYRIGHT, AUTHOR, CREATION_TIME = "Copyright", "Author", "Creation Time"
_DATE_AND_TIME = re.compile(r"(\d{4})\D?(\d\d)\D?(\d\d)\D?(\d\d):?(\d\d):?(\d\d)")


@dataclass(frozen=True)
class Encoding:
    """How a file was compressed, so that its edit is compressed alike."""

    is_lossless: bool = True
    jpeg_tables: tuple[tuple[int, ...], ...] = ()
    jpeg_subsampling: str = "4:4:4"
    png_colour_chunks: tuple[tuple[bytes, bytes], ...] = ()
    tiff_compression: str | None = "zlib"
    tiff_is_premultiplied: bool = False
    heic_bits: int = 10
    """Of a picture deeper than 8 bits."""
    colour_codes: tuple[int, int] | None = None
    """The primaries and the transfer curve of a HEIC or AVIF, as ITU-T H.273 numbers them."""


@dataclass(frozen=True)
class Metadata:
    """Holds allowed items only, so no preview or face tag of an input can reach an output."""

    icc_profile: bytes | None = field(default=None, repr=False)
    dpi: tuple[float, float] | None = None
    exif: Exif = field(default_factory=Exif, repr=False)
    xmp: Mapping[str, str] = field(default_factory=dict, repr=False)
    notes: Mapping[str, str] = field(default_factory=dict)
    """Those of `NOTES` that stand in a PNG's text or a JPEG's IPTC record."""
    encoding: Encoding = field(default_factory=Encoding, repr=False)

    @property
    def focal_length_35mm(self) -> float | None:
        """The lens that would give this view on a 36 x 24 mm frame, if the camera noted it."""
        return exif.number(self.exif.photo, exif.FOCAL_LENGTH_35MM) or None

    @property
    def is_panorama(self) -> bool:
        """Whether viewers show it as a sphere, by its mark as an equirectangular projection."""
        return "equirectangular" in self.xmp.get("GPano:ProjectionType", "").lower()

    def without_private(self, *, keep_time: bool = False) -> "Metadata":
        """Colour, DPI, compression and a panorama's layout. A copyright notice names someone."""
        photo = _with_notes(self.exif, self.notes).photo if keep_time else {}
        kept = (*xmp.PANORAMA_LAYOUT, *(xmp.CAPTURE_TIME if keep_time else ()))
        return Metadata(
            icc_profile=nameless_profile(self.icc_profile),
            dpi=self.dpi,
            exif=Exif(photo={code: photo[code] for code in exif.CAPTURE_TIME & photo.keys()}),
            xmp={name: self.xmp[name] for name in self.xmp if name.startswith(kept)},
            encoding=self.encoding,
        )

    def output_exif(self, *, with_dpi: bool = False) -> Exif:
        """The tags to write. `with_dpi` is for formats that have no other place for it."""
        tags = _with_notes(self.exif, self.notes)
        if with_dpi and self.dpi:
            return replace(tags, main={**tags.main, **exif.resolution_tags(self.dpi)})
        return tags


def _with_notes(tags: Exif, notes: Mapping[str, str]) -> Exif:
    """Notes fill the gaps in EXIF, which every format can hold."""
    codes = {COPYRIGHT: exif.COPYRIGHT, AUTHOR: exif.ARTIST}
    main, photo = dict(tags.main), dict(tags.photo)
    for name, code in codes.items():
        if name in notes and not (code in main and main[code].data.strip(b"\0 ")):
            main[code] = exif.text_tag(notes[name])
    if time := _DATE_AND_TIME.match(notes.get(CREATION_TIME, "")):
        stamp = "{}:{}:{} {}:{}:{}".format(*time.groups())
        photo.setdefault(exif.DATE_TIME_ORIGINAL, exif.text_tag(stamp))
    return Exif(main, photo, tags.gps)
