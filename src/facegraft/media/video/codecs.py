"""Which codec an output gets, and with which settings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

import av

from facegraft.errors import OutputError
from facegraft.media.files import VIDEO_FORMATS
from facegraft.media.video.choices import QUALITIES, Codec, Compression, Quality
from facegraft.media.video.decoding import Video
from facegraft.media.video.fields import FieldOrder
from facegraft.media.video.layouts import Layout

_HELD: dict[str, tuple[Codec, ...]] = {
    "mp4": ("h264", "hevc", "vp9", "av1"),
    "mov": ("h264", "hevc", "prores", "dnxhr"),
    "matroska": ("h264", "hevc", "vp9", "av1", "prores", "ffv1"),
    "webm": ("vp9", "av1"),
}
_EDITING: dict[str, Codec] = {"prores": "prores", "dnxhd": "dnxhr", "ffv1": "ffv1"}
"""By FFmpeg's names for their decoders."""
_NEAREST_EDITING: dict[str, Codec] = {"mov": "prores", "matroska": "ffv1"}
"""For an editing codec that the container cannot hold."""
# Parts are joined, and a resumed job must not depend on how vector code rounds in rate control.
# With the macroblock tree, "superfast" nearly matches "veryfast" in half its time.
_X264 = "stitchable=1:cpu-independent=1:mbtree=1:rc-lookahead=10"
# The encoder, its constant rate factor for each quality, and its other options.
_DELIVERY = {
    "h264": ("libx264", (27, 22, 16, 9), {"preset": "superfast", "x264-params": _X264}),
    "hevc": ("libx265", (28, 23, 17, 10), {"preset": "superfast"}),
    "vp9": (
        "libvpx-vp9",
        (38, 30, 18, 8),
        {"b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
    ),
    "av1": ("libsvtav1", (40, 32, 20, 10), {"preset": "10"}),
}
_PRORES_PROFILES = {
    **{name: name.lower() for name in ("Proxy", "LT", "Standard", "HQ", "4444")},
    "XQ": "4444xq",
}
_DNXHR_LAYOUTS = {
    **dict.fromkeys(["dnxhr_lb", "dnxhr_sq", "dnxhr_hq"], Layout("422", 8)),
    "dnxhr_hqx": Layout("422", 10),
    "dnxhr_444": Layout("444", 10),
}
_CHROMA_SHARES = {"410": 1, "411": 2, "420": 2, "422": 4, "440": 4, "444": 8, "rgb": 8}
_INTERLACED = {"flags": "+ildct+ilme"}


@dataclass(frozen=True)
class Encoding:
    codec: Codec
    encoder: str
    pixel_format: str
    options: dict[str, str] = field(default_factory=dict)
    field_order: FieldOrder | None = None
    """None if each field of an interlaced video becomes a frame."""

    @property
    def is_for_editing(self) -> bool:
        return self.codec not in _DELIVERY

    def rate_of(self, video: Video) -> Fraction:
        """Encoded frames a second."""
        return video.rate / (2 if self.field_order else 1)

    def losses(self, video: Video) -> Iterator[str]:
        """What `video` has, and this does not keep."""
        old, new = video.layout, Layout.of(self.pixel_format)
        if _EDITING.get(video.codec, self.codec) != self.codec:
            yield f"the codec {video.codec}"
        if _CHROMA_SHARES[new.chroma] < _CHROMA_SHARES[old.chroma] and video.codec:
            yield f"colour detail beyond {':'.join(new.chroma)}"
        if new.bits < old.bits and self.codec != video.codec:  # ProRes 4444 is decoded at 12.
            yield f"depth beyond {new.bits} bits"
        if old.has_alpha and not new.has_alpha:
            yield "alpha"
        if video.field_order and not self.field_order:
            yield "interlacing (each field becomes a frame)"


def encoding_for(video: Video, output: Path, compression: Compression) -> Encoding:
    muxer = VIDEO_FORMATS[output.suffix.lower()]
    codec = compression.codec or _default_codec(video, muxer)
    if codec not in _HELD[muxer]:
        suffixes = (suffix for suffix, name in VIDEO_FORMATS.items() if codec in _HELD[name])
        raise OutputError(f"{output}: cannot hold {codec}; end its name in {' or '.join(suffixes)}")
    if codec == "dnxhr" and (video.stored_size[0] < 256 or video.stored_size[1] < 120):
        raise OutputError(f"{output}: dnxhr needs frames of 256 x 120 or more; pick another codec")
    if codec == "ffv1":
        encoding = _ffv1(video)
    elif codec in ("prores", "dnxhr"):
        encoding = (_prores if codec == "prores" else _dnxhr)(video, compression.quality)
    else:
        encoding = _for_delivery(video, codec, compression.quality or "high")
    if encoding.field_order and codec != "ffv1":
        return replace(encoding, options=encoding.options | _INTERLACED)
    return encoding


def _default_codec(video: Video, muxer: str) -> Codec:
    """Players decode 10 bits in HEVC, but seldom in H.264, which alone of the two has fields."""
    if (own := _EDITING.get(video.codec)) and muxer in _NEAREST_EDITING:
        return own if own in _HELD[muxer] else _NEAREST_EDITING[muxer]
    if muxer == "webm":
        return "vp9" if video.bits == 8 else "av1"
    return "h264" if video.bits == 8 or video.field_order else "hevc"


def _for_delivery(video: Video, codec: Codec, quality: Quality) -> Encoding:
    encoder, factors, options = _DELIVERY[codec]
    options = options | {"crf": str(factors[QUALITIES.index(quality)])}
    if codec == "hevc":
        options["x265-params"] = ":".join(["log-level=none", "open-gop=0", *_hdr10(video)])
    bits = 8 if codec == "vp9" else min(video.bits, 10)  # PyAV's VP9 encoder has only 8.
    field_order = video.field_order if codec == "h264" else None
    if field_order:  # Or x264 learns the order from the frames, too late to state it.
        options["x264-params"] += f":{field_order}=1"
    return Encoding(codec, encoder, Layout("420", bits).pixel_format, options, field_order)


def _hdr10(video: Video) -> Iterator[str]:
    if display := video.marks.mastering_display:
        yield "master-display=G({},{})B({},{})R({},{})WP({},{})L({},{})".format(*display)
    if light := video.marks.content_light:
        yield "max-cll={},{}".format(*light)


def _prores(video: Video, quality: Quality | None) -> Encoding:
    has_alpha = video.layout.has_alpha
    is_full = has_alpha or video.layout.chroma in ("444", "rgb")
    profiles = ("4444", "4444", "4444", "4444xq") if is_full else ("proxy", "standard", "hq", "hq")
    profile = profiles[QUALITIES.index(quality or "high")]
    if video.codec == "prores" and not quality:
        profile = _PRORES_PROFILES.get(video.profile, profile)
    layout = Layout("444" if is_full else "422", 10, has_alpha)
    options = {"profile": profile, "vendor": "apl0"}
    return Encoding("prores", "prores_ks", layout.pixel_format, options, video.field_order)


def _dnxhr(video: Video, quality: Quality | None) -> Encoding:
    if video.field_order and video.stored_size == (1920, 1080):
        # Only the older DNxHD has fields, at fixed sizes and rates.
        pixel_format = Layout("422", min(video.bits, 10)).pixel_format
        return Encoding("dnxhr", "dnxhd", pixel_format, {"b": "185M"}, video.field_order)
    profile = video.profile.lower().replace(" ", "_")
    if quality in ("low", "medium"):
        profile = "dnxhr_lb" if quality == "low" else "dnxhr_sq"
    elif quality or profile not in _DNXHR_LAYOUTS:
        is_full = video.layout.chroma in ("444", "rgb")
        profile = "dnxhr_444" if is_full else "dnxhr_hq" if video.bits == 8 else "dnxhr_hqx"
    layout = _DNXHR_LAYOUTS[profile]
    if layout.chroma == "444" and video.codec == "dnxhd":
        layout = replace(layout, chroma=video.layout.chroma)
    return Encoding("dnxhr", "dnxhd", layout.pixel_format, {"profile": profile})


def _ffv1(video: Video) -> Encoding:
    known = {each.name for each in av.Codec("ffv1", "w").video_formats or ()}
    packed = "bgra" if video.layout.has_alpha else "bgr0"  # It has no planar RGB at 8 bits.
    candidates = video.stored_format, video.layout.pixel_format, packed
    pixel_format = next(each for each in candidates if each in known)
    return Encoding("ffv1", "ffv1", pixel_format, {"level": "3", "g": "1"}, video.field_order)
