"""Encoded parts to one labelled video, with the sound, subtitles and tags of the original."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import av
from av.container import InputContainer, OutputContainer

from facegraft.errors import InputError, OutputError
from facegraft.media.files import VIDEO_FORMATS, PathLike, atomic_write, check_replaceable
from facegraft.media.video.companions import Companion, Packet, add_companion
from facegraft.media.video.container import open_container
from facegraft.media.video.parts import part_paths, stamps_of
from facegraft.media.video.reading import Video
from facegraft.media.video.tags import has_our_label, kept_tags, label_tags
from facegraft.media.xmp import Provenance

if TYPE_CHECKING:
    from facegraft.media.credentials import Signer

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


def check_video_output(
    path: PathLike, inputs: Iterable[PathLike] = (), *, force: bool = False, signed: bool = False
) -> None:
    """Raise the `OutputError` that writing `path` would, before a job does its work."""
    muxer = VIDEO_FORMATS.get(Path(path).suffix.lower())
    if muxer is None:
        raise OutputError(
            f"{path}: the name gives no video format; end it in .mp4, .mov, .mkv or .webm"
        )
    if signed and muxer not in ("mp4", "mov"):
        raise OutputError(f"{path}: cannot carry Content Credentials; write an .mp4 or a .mov")
    check_replaceable(path, inputs, force=force, is_ours=is_labelled_video)


def is_labelled_video(path: PathLike) -> bool:
    """Whether `path` is a video that facegraft wrote."""
    try:
        with open_container(Path(path)) as container:
            return has_our_label(container.metadata)
    except InputError:
        return False


def join_parts(folder: Path, video: Video, path: Path, packaging: Packaging) -> None:
    """Write `path` from the parts in `folder`, which is on the same disk."""
    suffix = path.suffix.lower()
    is_synthetic = Provenance.COMPOSITE_SYNTHETIC in (packaging.provenance, video.provenance)
    provenance = Provenance.COMPOSITE_SYNTHETIC if is_synthetic else Provenance.COMPOSITE
    # Made inside the folder, so that a kill leaves nothing else to clear away.
    joined, signed = folder / f"joined{suffix}", folder / f"signed{suffix}"
    with atomic_write(path) as partial:
        try:
            _mux(folder, video, joined, packaging, provenance)
        except av.FFmpegError as error:
            raise OutputError(
                f"{path}: cannot be written ({error.strerror}); try an .mkv, or another place"
            ) from error
        if packaging.signer:
            with joined.open("rb") as plain, signed.open("w+b") as file:
                packaging.signer.sign(plain, file, suffix, provenance)
        (signed if packaging.signer else joined).replace(partial)


def _mux(
    folder: Path, video: Video, path: Path, packaging: Packaging, provenance: Provenance
) -> None:
    muxer = VIDEO_FORMATS[path.suffix]
    with (
        open_container(video.path) as original,
        av.open(path, "w", format=muxer, container_options=_options(muxer, original)) as output,
    ):
        tags = kept_tags(original.metadata, private=packaging.private)
        output.metadata.update(tags | label_tags(provenance))
        stream = _add_video(output, next(part_paths(folder)), video)
        own_tags = original.streams[video.stream_index].metadata
        stream.metadata.update(kept_tags(own_tags, private=packaging.private))
        companions = _add_companions(output, original, video, packaging)
        packets = heapq.merge(
            _video_packets(folder, video, stream),
            _companion_packets(original, companions),
            key=lambda packet: (packet.dts or 0) * packet.time_base,
        )
        for packet in packets:
            output.mux(packet)


def _options(muxer: str, original: InputContainer) -> dict[str, str]:
    if muxer in ("mp4", "mov"):
        # A fine clock for the edit list, so that a first timestamp above zero stays exact.
        options = {"movflags": "use_metadata_tags+faststart", "movie_timescale": "90000"}
    else:
        options = {"avoid_negative_ts": "disabled"}  # Or the lead-in of AAC shifts every frame.
    if original.format.name in _BROADCAST_FORMATS and original.start_time:
        options["output_ts_offset"] = f"{-original.start_time}us"
    return options


def _add_video(output: OutputContainer, part: Path, video: Video) -> av.VideoStream:
    with open_container(part) as container:
        stream = output.add_stream_from_template(container.streams.video[0], opaque=True)
    stream.time_base = video.time_base
    stream.set_display_matrix(video.display_matrix)
    if stream.codec_context.name == "hevc" and output.format.name in ("mp4", "mov"):
        stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse the default.
    return stream


def _add_companions(
    output: OutputContainer, original: InputContainer, video: Video, packaging: Packaging
) -> dict[int, Companion]:
    """By the index of the original's stream. Cover pictures show the old face, and stay out."""
    wanted = {"audio": packaging.audio, "subtitle": not packaging.private}
    companions = {}
    for stream in original.streams:
        if wanted.get(stream.type) and (companion := add_companion(output, stream, video.name)):
            companion.stream.metadata.clear()
            companion.stream.metadata.update(kept_tags(stream.metadata, private=packaging.private))
            companion.stream.disposition = stream.disposition
            companions[stream.index] = companion
    if not packaging.private:
        output.set_chapters(original.chapters())
        if output.format.name == "matroska":
            for attachment in original.streams.attachments:
                if "font" in (attachment.mimetype or ""):
                    output.add_stream_from_template(attachment)
    return companions


def _video_packets(folder: Path, video: Video, stream: av.VideoStream) -> Iterator[Packet]:
    decode_times: deque[int] = deque()
    is_reordered = stream.codec_context.name in ("h264", "hevc")
    for number, part in enumerate(part_paths(folder)):
        stamps = stamps_of(part)
        if number == 0 and is_reordered:
            pts, duration = stamps[0]
            decode_times += (pts - ahead * duration for ahead in range(_REORDERED_FRAMES, 0, -1))
        decode_times += (pts for pts, _ in stamps)
        with open_container(part) as container:
            packets = [packet for packet in container.demux(video=0) if packet.size]
            shown = sorted(packets, key=lambda packet: packet.pts or 0)
            for packet, (pts, duration) in zip(shown, stamps, strict=True):
                packet.pts, packet.duration = pts, duration
            for packet in packets:
                packet.dts, packet.stream = decode_times.popleft(), stream
                packet.time_base = video.time_base
                yield packet


def _companion_packets(
    original: InputContainer, companions: dict[int, Companion]
) -> Iterator[Packet]:
    if not companions:
        return
    for packet in original.demux(*(original.streams[index] for index in companions)):
        assert packet.stream is not None
        yield from companions[packet.stream.index].packets_for(packet)
