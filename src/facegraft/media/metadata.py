"""What a file says about its picture, and how much of that an output keeps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from facegraft.media import exif, xmp
from facegraft.media.exif import Exif
from facegraft.media.icc import nameless_profile

COPYRIGHT, AUTHOR, CREATION_TIME = "Copyright", "Author", "Creation Time"
TITLE, DESCRIPTION = "Title", "Description"
PNG_NOTES = COPYRIGHT, AUTHOR, CREATION_TIME, TITLE, DESCRIPTION
CREDIT, SOURCE, HEADLINE = "Credit", "Source", "Headline"
_NOTES_IN_XMP = {
    COPYRIGHT: "dc:rights",
    AUTHOR: "dc:creator",
    TITLE: "dc:title",
    DESCRIPTION: "dc:description",
    CREDIT: "photoshop:Credit",
    SOURCE: "photoshop:Source",
    HEADLINE: "photoshop:Headline",
}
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
    gif_colours: bytes = b""
    """Red, green and blue of each colour that a GIF's frame shows."""
    deep_bits: int = 10
    """Of a HEIC or AVIF that is deeper than 8 bits."""
    colour_codes: tuple[int, int] | None = None
    """The primaries and the transfer curve, as ITU-T H.273 numbers them."""


@dataclass(frozen=True)
class Metadata:
    """Holds allowed items only, so no preview or face tag of an input can reach an output."""

    icc_profile: bytes | None = field(default=None, repr=False)
    dpi: tuple[float, float] | None = None
    exif: Exif = field(default_factory=Exif, repr=False)
    xmp: Mapping[str, str] = field(default_factory=dict, repr=False)
    notes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The credits and captions that stand in a PNG's text or in an IPTC record."""
    frame_count: int = 1
    """Of the file's frames or pages."""
    duration_ms: float | None = None
    """How long a frame of an animation shows. None for a still picture or a page."""
    plays: int = 0
    """How often an animation plays. 0 is without end."""
    encoding: Encoding = field(default_factory=Encoding, repr=False)

    @property
    def focal_length_35mm(self) -> float | None:
        """The lens that would give this view on a 36 x 24 mm frame, if the camera noted it."""
        return exif.number(self.exif.photo, exif.FOCAL_LENGTH_35MM) or None

    @property
    def is_animation(self) -> bool:
        return self.duration_ms is not None

    @property
    def is_panorama(self) -> bool:
        """Whether viewers show it as a sphere, by its mark as an equirectangular projection."""
        return "equirectangular" in self.xmp.get("GPano:ProjectionType", "").lower()

    def without_private(self, *, keep_time: bool = False) -> Metadata:
        """Colour, DPI, compression, timing and a panorama's layout. A copyright names someone."""
        photo = _with_notes(self.exif, self.notes).photo if keep_time else {}
        kept = (*xmp.PANORAMA_LAYOUT, *(xmp.CAPTURE_TIME if keep_time else ()))
        return Metadata(
            icc_profile=nameless_profile(self.icc_profile),
            dpi=self.dpi,
            exif=Exif(photo={code: photo[code] for code in exif.CAPTURE_TIME & photo.keys()}),
            xmp={name: self.xmp[name] for name in self.xmp if name.startswith(kept)},
            frame_count=self.frame_count,
            duration_ms=self.duration_ms,
            plays=self.plays,
            encoding=self.encoding,
        )

    def notes_as_xmp(self) -> dict[str, Sequence[str]]:
        """The notes under the names that IPTC gives them in XMP."""
        return {
            name: self.notes[note] for note, name in _NOTES_IN_XMP.items() if note in self.notes
        }

    def output_exif(self, *, with_dpi: bool = False) -> Exif:
        """The tags to write. `with_dpi` is for formats that have no other place for it."""
        tags = _with_notes(self.exif, self.notes)
        if with_dpi and self.dpi:
            return replace(tags, main={**tags.main, **exif.resolution_tags(self.dpi)})
        return tags


def _with_notes(tags: Exif, notes: Mapping[str, Sequence[str]]) -> Exif:
    """Notes fill the gaps in EXIF, where most viewers look."""
    codes = {COPYRIGHT: exif.COPYRIGHT, AUTHOR: exif.ARTIST}
    main, photo = dict(tags.main), dict(tags.photo)
    for name, code in codes.items():
        if name in notes and not (code in main and main[code].data.strip(b"\0 ")):
            main[code] = exif.text_tag("; ".join(notes[name]))
    if time := _DATE_AND_TIME.match(" ".join(notes.get(CREATION_TIME, ()))):
        stamp = "{}:{}:{} {}:{}:{}".format(*time.groups())
        photo.setdefault(exif.DATE_TIME_ORIGINAL, exif.text_tag(stamp))
    return Exif(main, photo, tags.gps)
