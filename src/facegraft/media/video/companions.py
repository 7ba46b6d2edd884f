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
from itertools import groupby, pairwise, takewhile
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

type Packet = av.Packet[Any]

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
_LOSSLESS = ("pcm_", "alac", "flac")
_LEAD_IN_S = Fraction(1, 20)
"""A decoder needs this much of what was cut, to get the first sound after it right."""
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
    is_held = bool(codec and _holds(output, original, codec))
    if codec and isinstance(original, av.AudioStream) and is_held and _is_spliced(original):
        _log.info("%s: its sound is encoded anew, without what its edit list cuts out", name)
        return _convert_audio(output, original, codec if codec.startswith(_LOSSLESS) else None)
    if is_held:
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


def _is_spliced(sound: av.AudioStream) -> bool:
    """Whether an edit list joins several stretches, which a copy of whole packets would not."""
    entries = sound.index_entries
    kept_runs = sum(not is_cut for is_cut, _ in groupby(entry.is_discard for entry in entries))
    return kept_runs > 1 or any(a.timestamp > b.timestamp for a, b in pairwise(entries))


def _copy(output: OutputContainer, original: Stream) -> Companion:
    # With `opaque` no encoder of the same name is looked for; there may be none.
    stream = output.add_stream_from_template(original, opaque=True)
    if isinstance(original, av.AudioStream) and stream.codec_context:
        # The count of samples to skip is copied too, and most of a trimmed start is left out.
        starts_s = (entry.timestamp * original.time_base for entry in original.index_entries)
        if cut_s := list(takewhile(lambda start_s: start_s <= -_LEAD_IN_S, starts_s)):
            rate = original.codec_context.sample_rate
            stream.codec_context.initial_padding = round(-cut_s[-1] * rate)

    def is_kept(packet: Packet) -> bool:
        if not packet.is_discard:
            return bool(packet.size)
        end_s = ((packet.pts or 0) + (packet.duration or 0)) * packet.time_base
        return original.type == "audio" and -_LEAD_IN_S < end_s <= 0

    return Companion(stream, lambda packet: [packet] if is_kept(packet) else [])


def _convert_audio(
    output: OutputContainer, original: av.AudioStream, lossless: str | None = None
) -> Companion:
    """To the `lossless` codec if there is one, and else to AAC or Opus."""
    source = original.codec_context
    layout = {1: "mono", 6: "5.1", 8: "7.1"}.get(source.channels, "stereo")
    is_webm = output.format.name == "webm"
    rate = source.sample_rate if source.sample_rate == 44_100 and not is_webm else _OPUS_RATE
    if lossless:
        layout, rate = f"{source.channels}c", source.sample_rate
    stream = output.add_stream(lossless or ("libopus" if is_webm else "aac"), rate, layout=layout)
    assert isinstance(stream, av.AudioStream)
    codec = stream.codec_context
    codec.bit_rate, codec.time_base = _BITS_A_CHANNEL * codec.channels, Fraction(1, rate)
    if lossless and source.format:
        codec.format = source.format
    is_spliced = _is_spliced(original)
    held: list[av.AudioFrame] = []

    # A resampler takes one kind of sound, and a broadcast changes from stereo to 5.1 and back.
    @lru_cache(maxsize=1)
    def resampler_from(*_kind: object) -> av.AudioResampler:
        return av.AudioResampler(codec.format, layout, rate)

    def convert(packet: Packet) -> Iterable[Packet]:
        with suppress(av.InvalidDataError):  # As in a player, a damaged packet is a short gap.
            held.extend(original.decode(packet))
        while len(held) > bool(packet.size):
            sound = held.pop(0)
            if is_spliced and held:
                sound = _until(sound, held[0])
            resampler = resampler_from(sound.format.name, sound.layout.name, sound.sample_rate)
            for resampled in resampler.resample(sound):
                yield from stream.encode(resampled)
        if not packet.size:
            yield from stream.encode(None)

    return Companion(stream, convert)


def _until(sound: av.AudioFrame, following: av.AudioFrame) -> av.AudioFrame:
    """The packet in which a cut falls runs on into what was cut out."""
    samples = round(((following.time or 0) - (sound.time or 0)) * sound.sample_rate)
    if not 0 < samples < sound.samples:
        return sound
    queue, pts, sound.pts = av.AudioFifo(), sound.pts, None
    queue.write(sound)
    start = queue.read(samples)
    assert start
    start.pts, start.time_base = pts, sound.time_base
    return start


def _convert_text(output: OutputContainer, original: Stream, codec: str) -> Companion:
    stream = output.add_stream(codec)
    assert isinstance(stream, SubtitleStream)
    stream.codec_context.subtitle_header = _DEFAULT_STYLE

    def convert(packet: Packet) -> Iterable[Packet]:
        cues = original.decode(packet) if packet.size and not packet.is_discard else []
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
