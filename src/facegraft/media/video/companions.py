"""Audio and subtitles: copied as they are, or converted if the new container cannot hold them."""

import html
import logging
import math
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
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
_LEAST_STEP_S = dict.fromkeys(["mp4", "mov"], Fraction(1, 8000))
"""Between packets of sound: a sample at the lowest usual rate. Matroska lets two share a time."""
_TEXT_SUBTITLES = {"subrip", "text", "ass", "ssa", "webvtt", "mov_text"}
# What the muxers accept and players play, by the codecs' own names.
_HELD = {
    "mp4": {"aac", "mp3", "mp2", "ac3", "eac3", "alac", "flac", "opus", "dts", "mov_text"},
    "mov": {"aac", "mp3", "mp2", "ac3", "eac3", "alac", "dts", "amr_nb", "mov_text"}
    | {f"pcm_{kind}{order}" for kind in ("s16", "s24", "s32", "f32") for order in ("le", "be")},
    "webm": {"opus", "vorbis", "webvtt"},
    "matroska": {"subrip", "ass", "webvtt", "dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle"},
}
_LOWEST_MP3_RATE_IN_MP4 = 16_000
_DEFAULT_STYLE = b"[Script Info]\nScriptType: v4.00+\n"
_TEXT_CODEC = {"mp4": "mov_text", "mov": "mov_text", "webm": "webvtt", "matroska": "subrip"}


@dataclass
class Companion:
    stream: Stream
    """In the output."""
    convert: Callable[[Packet], Iterable[Packet]]
    """From each packet of the input's stream, the empty last one included, to those to write."""
    _earliest_s: Fraction | None = None

    def packets_for(self, original: Packet) -> Iterator[Packet]:
        """Recorders let the times of sound repeat or step back, which a muxer refuses."""
        step_s = _LEAST_STEP_S.get(self.stream.container.format.name, 0)
        for packet in self.convert(original):
            if packet.dts is not None and self.stream.type == "audio":
                tick_s = Fraction(packet.time_base.numerator, packet.time_base.denominator)
                if self._earliest_s is not None and packet.dts * tick_s < self._earliest_s:
                    packet.pts = packet.dts = math.ceil(self._earliest_s / tick_s)
                self._earliest_s = packet.dts * tick_s + step_s
            packet.stream = self.stream
            yield packet


def add_companion(output: OutputContainer, original: Stream, name: str) -> Companion | None:
    """The counterpart of an audio or subtitle stream of the video `name`, if it can have one."""
    muxer = output.format.name
    codec = original.codec_context.codec.canonical_name if original.codec_context else None
    if codec and _holds(output, original, codec):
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


def _holds(output: OutputContainer, original: Stream, codec: str) -> bool:
    muxer = output.format.name
    if isinstance(original, av.AudioStream):
        source = original.codec_context
        if muxer == "matroska":  # Its players take whatever it holds.
            return source.name in output.supported_codecs
        if (muxer, codec) == ("mp4", "mp3"):
            return source.sample_rate >= _LOWEST_MP3_RATE_IN_MP4
    return codec in _HELD[muxer]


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
    codec = stream.codec_context
    codec.bit_rate, codec.time_base = _BITS_A_CHANNEL * codec.channels, Fraction(1, rate)

    # A resampler takes one kind of sound, and a broadcast changes from stereo to 5.1 and back.
    @lru_cache(maxsize=1)
    def resampler_from(*_kind: object) -> av.AudioResampler:
        return av.AudioResampler(codec.format, layout, rate)

    def convert(packet: Packet) -> Iterable[Packet]:
        with suppress(av.InvalidDataError):  # As in a player, a damaged packet is a short gap.
            for sound in original.decode(packet):
                resampler = resampler_from(sound.format.name, sound.layout.name, sound.sample_rate)
                for resampled in resampler.resample(sound):
                    yield from stream.encode(resampled)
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
