"""Redraw the faces of a video. What is drawn is the caller's; all else is the same for any job."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from facegraft.batch.fingerprint import combine, digest_job
from facegraft.errors import InputError
from facegraft.media.files import PathLike
from facegraft.media.masks import load_mask
from facegraft.media.picture import Picture
from facegraft.media.video.frame import Frame
from facegraft.media.video.parts import encoder_for, finished_frames, write_parts
from facegraft.media.video.reading import Video, open_video
from facegraft.media.video.workspace import workspace
from facegraft.media.video.writing import Packaging, check_video_output, join_parts
from facegraft.media.visible_label import draw_visible_label
from facegraft.method import AUTO, Method
from facegraft.video.analysis import FRAMES_AHEAD, AnalyzedFrame, analyzed_frames
from facegraft.video.following import USUAL, Effort, follow_faces
from facegraft.video.store import open_store
from facegraft.video.streams import mapped
from facegraft.video.tracks import Track, Tracks

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Takes the stage, its frames so far and its total. It cancels the job by raising."""

MAX_THREADS = 4
"""More would only wait for the interpreter's lock."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Edit:
    tracks: Collection[Track]
    """Those to analyse in each frame."""
    draw: Callable[[AnalyzedFrame], Picture]
    """It is called on several threads, and must not depend on which frames came before."""


@dataclass(frozen=True, kw_only=True)
class VideoSettings:
    method: Method = AUTO
    effort: Effort = USUAL
    mask: Path | None = None
    """White where the faces are uncovered, for every frame, in place of the segmenter."""
    visible_label: bool = False
    packaging: Packaging = field(default_factory=Packaging)
    force: bool = field(default=False, compare=False)


def edit_video(
    target: PathLike,
    output: PathLike,
    plan: Callable[[Tracks], Edit],
    *,
    recipe: object,
    settings: VideoSettings,
    progress: Progress | None = None,
) -> None:
    """Track the faces of `target`, ask `plan` what to draw, and write `output`.

    `recipe` is all else that decides the pixels, in the terms of `digest_job`. A job that was
    stopped goes on only if that, its files, the settings and the target are unchanged.
    """
    output, packaging = Path(output), settings.packaging
    video = open_video(target)
    fingerprint, inputs = digest_job([video.path, recipe, settings])
    check_video_output(output, inputs, force=settings.force, signed=bool(packaging.signer))
    mask = load_mask(settings.mask, shape=video.size[::-1]) if settings.mask else None
    with (
        workspace(output, fingerprint) as folder,
        workspace(_apart_from(output), fingerprint)
        if packaging.private
        else nullcontext(folder) as store_folder,
        _tracks_in(store_folder, video, settings.effort, progress) as tracks,
        _threads() as pool,
    ):
        edit = plan(tracks)
        if start := finished_frames(folder):
            _log.info("%s: resuming at frame %d of %d", output, start, tracks.frame_count)

        def drawn(analyzed: AnalyzedFrame) -> Frame:
            pixels = edit.draw(analyzed).pixels
            if settings.visible_label:
                draw_visible_label(pixels := pixels.copy())
            analyzed.frame.repaint(pixels)
            return analyzed.frame

        analyzed = analyzed_frames(
            tracks, edit.tracks, pool, start=start, method=settings.method, mask=mask
        )
        frames = mapped(drawn, analyzed, pool, ahead=FRAMES_AHEAD)
        write_parts(
            _reported(frames, "Drawing", tracks.frame_count, progress),
            video,
            folder,
            encoder=encoder_for(video, output.suffix),
            captions=not packaging.private,
        )
        if finished_frames(folder) != tracks.frame_count:
            raise InputError(f"{video.name}: changed while it was read; try again when it is whole")
        check_video_output(output, inputs, force=settings.force)  # Hours may have passed.
        join_parts(folder, video, output, packaging)


@contextmanager
def track_faces(
    video: PathLike, *, effort: Effort = USUAL, progress: Progress | None = None
) -> Iterator[Tracks]:
    """The tracks of a video, under the numbers that a swap takes."""
    with (
        TemporaryDirectory(prefix="facegraft-") as folder,
        _tracks_in(Path(folder), open_video(video), effort, progress) as tracks,
    ):
        yield tracks


@contextmanager
def _tracks_in(
    folder: Path, video: Video, effort: Effort, progress: Progress | None
) -> Iterator[Tracks]:
    with open_store(folder) as store:
        _done, is_whole = store.progress()
        if not is_whole:
            with _threads() as pool:
                frames = follow_faces(video, store, effort, pool)
                for _ in _reported(frames, "Tracking", video.frame_estimate or None, progress):
                    pass
        yield Tracks(video, store, effort)


def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))


def _apart_from(output: Path) -> Path:
    """Sightings hold portraits of the old faces, which a kill must not leave among the outputs."""
    from platformdirs import user_state_path

    return user_state_path("facegraft", appauthor=False) / combine(ascii(output.resolve()))


def _reported(
    frames: Iterable[Frame], stage: str, total: int | None, progress: Progress | None
) -> Iterator[Frame]:
    for frame in frames:
        if progress:
            progress(stage, frame.index + 1, total and max(total, frame.index + 1))
        yield frame
