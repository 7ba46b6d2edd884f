"""Audio and subtitles: copied as they are, or converted if the new container cannot hold them."""

import html
import logging
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import av
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

Packet: TypeAlias = "av.Packet[Any]"

_log = logging.getLogger(__name__)
_BITS_A_CHANNEL = 96_000
_OPUS_RATE = 48_000
_TEXT_SUBTITLES = {"subrip", "text", "ass", "ssa", "webvtt", "mov_text"}
# What the muxers accept and players play, by the codecs' own names. Matroska holds any audio.
_HELD = {
    "mp4": {"aac", "mp3", "mp2", "ac3", "eac3", "alac", "flac", "opus", "dts", "mov_text"},
    "mov": {"aac", "mp3", "mp2", "ac3", "eac3", "alac", "dts", "amr_nb", "mov_text"}
    | {f"pcm_{kind}{order}" for kind in ("s16", "s24", "s32", "f32") for order in ("le", "be")},
    "webm": {"opus", "vorbis", "webvtt"},
    "matroska": {"subrip", "ass", "webvtt", "dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle"},
}
_DEFAULT_STYLE = b"[Script Info]\nScriptType: v4.00+\n"
_TEXT_CODEC = {"mp4": "mov_text", "mov": "mov_text", "webm": "webvtt", "matroska": "subrip"}


@dataclass(frozen=True)
class Companion:
    stream: Stream
    """In the output."""
    convert: Callable[[Packet], Iterable[Packet]]
    """From each packet of the input's stream, the empty last one included, to those to write."""


def add_companion(output: OutputContainer, original: Stream, name: str) -> Companion | None:
    """The counterpart of an audio or subtitle stream of the video `name`, if it can have one."""
    muxer = output.format.name
    codec = original.codec_context.codec.canonical_name if original.codec_context else None
    if codec in _HELD[muxer] or (codec and muxer == "matroska" and original.type == "audio"):
        return _copy(output, original)
    if codec and isinstance(original, av.AudioStream):
        _log.info("%s: %s audio does not fit in %s, so it is converted", name, codec, muxer)
        return _convert_audio(output, original)
    if codec in _TEXT_SUBTITLES:
        _log.info("%s: %s subtitles do not fit in %s, so they become plain", name, codec, muxer)
        return _convert_text(output, original, _TEXT_CODEC[muxer])
    _log.warning(
        "%s: %s stream %d (%s) cannot be carried into %s, and is left out",
        *(name, original.type, original.index, codec or "of an unknown codec", muxer),
    )
    return None


def _copy(output: OutputContainer, original: Stream) -> Companion:
    # With `opaque` no encoder of the same name is looked for; there may be none.
    stream = output.add_stream_from_template(original, opaque=True)
    return Companion(stream, lambda packet: [packet] if packet.size else [])


def _convert_audio(output: OutputContainer, original: av.AudioStream) -> Companion:
    source = original.codec_context
    layout = {1: "mono", 6: "5.1", 8: "7.1"}.get(source.channels, "stereo")
    is_webm = output.format.name == "webm"
    rate = source.sample_rate if source.sample_rate == 44_100 and not is_webm else _OPUS_RATE
    stream = output.add_stream("libopus" if is_webm else "aac", rate, layout=layout)
    assert isinstance(stream, av.AudioStream)
    stream.codec_context.bit_rate = _BITS_A_CHANNEL * stream.codec_context.channels

    def convert(packet: Packet) -> Iterable[Packet]:
        for sound in original.decode(packet):
            yield from stream.encode(sound)
        if not packet.size:
            yield from stream.encode(None)

    return Companion(stream, convert)


def _convert_text(output: OutputContainer, original: Stream, codec: str) -> Companion:
    stream = output.add_stream(codec)
    assert isinstance(stream, SubtitleStream)
    stream.codec_context.subtitle_header = _DEFAULT_STYLE

    def convert(packet: Packet) -> Iterable[Packet]:
        cues = original.decode(packet) if packet.size else []
        text = b"\n".join(cue.dialogue for cue in cues if isinstance(cue, AssSubtitle)).strip()
        if not text:
            return []
        if codec == "mov_text":
            text = struct.pack(">H", len(text[:0xFFFF])) + text[:0xFFFF]
        elif codec == "webvtt":
            text = html.escape(text.decode(errors="replace"), quote=False).encode()
        plain: Packet = av.Packet(text)
        plain.pts, plain.dts, plain.duration = packet.pts, packet.pts, packet.duration
        plain.time_base, plain.is_keyframe = packet.time_base, True
        return [plain]

    return Companion(stream, convert)
