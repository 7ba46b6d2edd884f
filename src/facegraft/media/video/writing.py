"""Encoded parts to one labelled video, with the sound, subtitles and tags of the original."""

import heapq
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import av
from av.container import InputContainer, OutputContainer

from facegraft.errors import InputError, OutputError
from facegraft.media.files import (
    VIDEO_FORMATS,
    PathLike,
    atomic_write,
    check_replaceable,
    is_sequence,
)
from facegraft.media.video.choices import Compression
from facegraft.media.video.codecs import encoding_for
from facegraft.media.video.companions import Companion, Packet, add_companion
from facegraft.media.video.container import open_container
from facegraft.media.video.decoding import Video
from facegraft.media.video.mp4 import amend
from facegraft.media.video.parts import PartWriter, part_paths, stamps_of
from facegraft.media.video.tags import has_our_label, kept_tags, label_tags
from facegraft.media.xmp import Provenance

if TYPE_CHECKING:
    from facegraft.media.credentials import Signer

_ISO_MUXERS = ("mp4", "mov")
_BROADCAST_FORMATS = ("mpegts", "mpeg", "flv")
"""Their clocks start anywhere, which in an MP4 would be that much of a blank screen."""
_REORDERED_FRAMES = 2
"""How far x264 and x265 decode ahead of showing."""


@dataclass(frozen=True)
class Packaging:
    """What goes into the file besides its frames."""

    provenance: Provenance = Provenance.COMPOSITE
    audio: bool = True
    private: bool = False
    """Leave out subtitles, chapters and every tag that could tell who, where or when."""
    signer: "Signer | None" = None
    keep_time: bool = False
    """Keep the time of capture, even if it is `private`."""

    def provenance_for(self, video: Video) -> Provenance:
        is_synthetic = video.provenance is Provenance.COMPOSITE_SYNTHETIC
        return video.provenance if is_synthetic else self.provenance

    def kept(self, tags: dict[str, str]) -> dict[str, str]:
        return kept_tags(tags, private=self.private, keep_time=self.keep_time)


class VideoFile:
    """An output in one file. Its frames are encoded into a folder, and joined at the end."""

    def __init__(
        self, path: Path, video: Video, packaging: Packaging, compression: Compression
    ) -> None:
        muxer = VIDEO_FORMATS.get(path.suffix.lower())
        if muxer is None:
            raise OutputError(
                f"{path}: the name gives no video format; end it in .mp4, .mov, .mkv or .webm,"
                " or number its frames as in shot.%04d.png"
            )
        if packaging.signer and muxer not in _ISO_MUXERS:
            raise OutputError(f"{path}: cannot carry Content Credentials; write an .mp4 or a .mov")
        self.path, self._video, self._packaging, self._muxer = path, video, packaging, muxer
        self._encoding = encoding_for(video, path, compression)
        self.kind, self.losses = self._encoding.codec, list(self._encoding.losses(video))
        self.losses += video.marks.losses(muxer)
        if any(video.spatial_sound) and packaging.audio and muxer not in _ISO_MUXERS:
            self.losses.append("the mark of spatial sound")

    def check(self, inputs: Iterable[PathLike], *, force: bool) -> None:
        """Raise if it would replace an input or, without `force`, a file that is not ours."""
        check_replaceable(self.path, inputs, force=force, is_ours=is_labelled_video)

    def writer(self, folder: Path) -> PartWriter:
        return PartWriter(folder, self._video, self._encoding, captions=not self._packaging.private)

    def finish(self, folder: Path) -> None:
        """Write the file from the parts in `folder`, which is on the same disk."""
        suffix, signer = self.path.suffix.lower(), self._packaging.signer
        provenance = self._packaging.provenance_for(self._video)
        # Made inside the folder, so that a kill leaves nothing else to clear away.
        joined, signed = folder / f"joined{suffix}", folder / f"signed{suffix}"
        with atomic_write(self.path) as partial:
            try:
                self._join(folder, joined, provenance)
            except av.FFmpegError as error:
                raise OutputError(
                    f"{self.path}: cannot be written ({error.strerror});"
                    " try an .mkv, or another place"
                ) from error
            self._video.check_unchanged()
            if signer:
                with joined.open("rb") as plain, signed.open("w+b") as file:
                    signer.sign(plain, file, suffix, provenance)
            (signed if signer else joined).replace(partial)

    def _join(self, folder: Path, path: Path, provenance: Provenance) -> None:
        video, packaging, muxer = self._video, self._packaging, self._muxer
        sound_boxes = {}
        with (
            nullcontext() if is_sequence(video.path) else open_container(video.path) as original,
            av.open(path, "w", format=muxer, container_options=_options(muxer, original)) as output,
        ):
            tags = packaging.kept(original.metadata if original else {}) | label_tags(provenance)
            output.metadata.update(tags)
            stream = self._add_video(output, folder)
            packets: Iterable[Packet] = _video_packets(folder, video, stream)
            if original:
                own_tags = original.streams[video.stream_index].metadata
                stream.metadata.update(packaging.kept(own_tags))
                companions = _add_companions(output, original, video, packaging)
                sound_boxes = dict(_sound_boxes(video, original, companions))
                packets = heapq.merge(
                    packets,
                    _companion_packets(original, companions),
                    key=lambda packet: (packet.dts or 0) * packet.time_base,
                )
            for packet in packets:
                output.mux(packet)
        if muxer in _ISO_MUXERS:
            # The muxer writes either the standard atoms or free keys, and the label needs those.
            with open_container(path) as written:
                standard = {key.lower() for key in written.metadata}
            rest = {key: value for key, value in tags.items() if key.lower() not in standard}
            amend(path, b"".join(video.marks.boxes()), rest, sound_boxes)

    def _add_video(self, output: OutputContainer, folder: Path) -> av.VideoStream:
        video, template = self._video, next(part_paths(folder))
        if self._muxer not in _ISO_MUXERS and (boxes := b"".join(video.marks.boxes())):
            # Marks reach Matroska's muxer only with a stream that was read from a file.
            template = shutil.copyfile(template, folder / "marked.mp4")
            amend(template, boxes, {})
        with open_container(template) as container:
            encoded = container.streams.video[0]
            stream = output.add_stream_from_template(encoded, opaque=True)
            if self._encoding.codec == "prores":
                stream.codec_context.codec_tag = encoded.codec_context.codec_tag  # Its profile.
        stream.time_base = video.time_base
        stream.set_display_matrix(video.display_matrix)
        if self._encoding.codec == "hevc" and self._muxer in _ISO_MUXERS:
            stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse the default.
        return stream


def is_labelled_video(path: PathLike) -> bool:
    """Whether `path` is a video that facegraft wrote."""
    try:
        with open_container(Path(path)) as container:
            return has_our_label(container.metadata)
    except InputError:
        return False


def _options(muxer: str, original: InputContainer | None) -> dict[str, str]:
    if muxer in _ISO_MUXERS:
        # A fine clock for the edit list, so that a first timestamp above zero stays exact.
        options = {"movie_timescale": "90000"}
    else:
        options = {"avoid_negative_ts": "disabled"}  # Or the lead-in of AAC shifts every frame.
    if original and original.format.name in _BROADCAST_FORMATS and original.start_time:
        options["output_ts_offset"] = f"{-original.start_time}us"
    return options


def _add_companions(
    output: OutputContainer, original: InputContainer, video: Video, packaging: Packaging
) -> dict[int, Companion]:
    """By the index of the original's stream. Cover pictures show the old face, and stay out."""
    wanted = {"audio": packaging.audio, "subtitle": not packaging.private}
    companions = {}
    for stream in original.streams:
        if wanted.get(stream.type) and (companion := add_companion(output, stream, video.name)):
            companion.stream.metadata.clear()
            companion.stream.metadata.update(packaging.kept(stream.metadata))
            companion.stream.disposition = stream.disposition
            companions[stream.index] = companion
    if not packaging.private:
        output.set_chapters(original.chapters())
        if output.format.name == "matroska":
            for attachment in original.streams.attachments:
                if "font" in (attachment.mimetype or ""):
                    output.add_stream_from_template(attachment)
    return companions


def _sound_boxes(
    video: Video, original: InputContainer, companions: dict[int, Companion]
) -> Iterator[tuple[int, bytes]]:
    """By the output's track. Sound that was mixed down is no longer ambisonic."""
    for old, mark in zip(original.streams, video.spatial_sound, strict=False):
        if mark and isinstance(old, av.AudioStream) and old.index in companions:
            new = companions[old.index].stream
            assert isinstance(new, av.AudioStream)
            if new.codec_context.channels == old.codec_context.channels:
                yield new.index, mark


def _video_packets(folder: Path, video: Video, stream: av.VideoStream) -> Iterator[Packet]:
    decode_times: deque[int] = deque()
    is_reordered = stream.codec_context.name in ("h264", "hevc")
    for number, part in enumerate(part_paths(folder)):
        stamps = stamps_of(part)
        if number == 0 and is_reordered:
            pts, duration = stamps[0]
            decode_times += (pts - ahead * duration for ahead in range(_REORDERED_FRAMES, 0, -1))
        decode_times += (pts for pts, _ in stamps)
        # Read twice, since a part in an editing codec can be too large to hold.
        shown = sorted(packet.pts or 0 for packet in _packets_of(part))
        stamp_at = dict(zip(shown, stamps, strict=True))
        for packet in _packets_of(part):
            packet.pts, packet.duration = stamp_at[packet.pts or 0]
            packet.dts, packet.stream = decode_times.popleft(), stream
            packet.time_base = video.time_base
            yield packet


def _packets_of(part: Path) -> Iterator[Packet]:
    with open_container(part) as container:
        yield from (packet for packet in container.demux(video=0) if packet.size)


def _companion_packets(
    original: InputContainer, companions: dict[int, Companion]
) -> Iterator[Packet]:
    if not companions:
        return
    for packet in original.demux(*(original.streams[index] for index in companions)):
        assert packet.stream is not None
        yield from companions[packet.stream.index].packets_for(packet)
