"""Redraw the faces of a video. What is drawn is the caller's; all else is the same for any job."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from facegraft.arrays import Pixels
from facegraft.batch.fingerprint import combine, digest_job
from facegraft.errors import InputError, OutputError
from facegraft.media.colour import premultiplied
from facegraft.media.files import PathLike
from facegraft.media.masks import load_mask
from facegraft.media.picture import Picture
from facegraft.media.video.choices import Compression
from facegraft.media.video.decoding import CHANGED
from facegraft.media.video.frame import Frame
from facegraft.media.video.outputs import matte_at, matte_frame, output_at, tell_of_losses
from facegraft.media.video.reading import Video, open_video
from facegraft.media.video.workspace import apart_from, workspace
from facegraft.media.video.writing import Packaging
from facegraft.media.visible_label import draw_visible_label
from facegraft.method import AUTO, Method
from facegraft.video.analysis import FRAMES_AHEAD, AnalyzedFrame, analyzed_frames
from facegraft.video.following import USUAL, Effort, follow_faces
from facegraft.video.store import open_store
from facegraft.video.streams import mapped
from facegraft.video.tracks import Track, Tracks

type Progress = Callable[[str, int, int | None], None]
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
    draw_with_matte: Callable[[AnalyzedFrame], tuple[Picture, Pixels]] | None = None
    """The same with the alpha of what it drew, as uint8, for a job that offers a matte."""


@dataclass(frozen=True, kw_only=True)
class VideoSettings:
    method: Method = AUTO
    effort: Effort = USUAL
    mask: Path | None = None
    """White where the faces are uncovered, for every frame, in place of the segmenter."""
    visible_label: bool = False
    packaging: Packaging = field(default_factory=Packaging)
    compression: Compression = field(default_factory=Compression)
    frames: tuple[int, int | None] = (0, None)
    """The first and the last that are edited, counted from 0. None is the video's last."""
    force: bool = field(default=False, compare=False)

    def edited_range(self, tracks: Tracks) -> range:
        """By the indices of `Video.frames`."""
        (first, last), step = self.frames, tracks.video.fields_per_frame
        stop = tracks.frame_count if last is None else (last + 1) * step
        if not first * step < stop <= tracks.frame_count:
            raise InputError(
                f"{tracks.video.name}: its frames go from 0 to {tracks.frame_count // step - 1};"
                " give --frames within those"
            )
        return range(first * step, stop)


def edit_video(
    target: PathLike,
    output: PathLike,
    plan: Callable[[Tracks], Edit],
    *,
    recipe: object,
    settings: VideoSettings,
    matte: PathLike | None = None,
    progress: Progress | None = None,
) -> None:
    """Track the faces of `target`, ask `plan` what to draw, and write `output`.

    `recipe` is all else that decides the pixels, in the terms of `digest_job`. A job that was
    stopped goes on only if that, its files, the settings and the target are unchanged.
    """
    video, packaging = open_video(target), settings.packaging
    outputs = [output_at(Path(output), video, packaging, settings.compression)]
    if matte:
        if os.path.realpath(matte) == os.path.realpath(output):
            raise OutputError(f"{matte}: is the name of the result; pick another for the matte")
        outputs.append(matte_at(Path(matte), video, packaging))
    content, files = digest_job(list(video.files))
    how, named_files = digest_job([recipe, settings])

    def check_outputs() -> None:
        for each in outputs:
            each.check([*files, *named_files], force=settings.force)

    check_outputs()
    tell_of_losses(video, outputs[0])
    with ExitStack() as stack:
        fingerprint = combine(content, how)
        folders = [stack.enter_context(workspace(each.path, fingerprint)) for each in outputs]
        store_folder = folders[0]
        if packaging.private:
            # Sightings hold portraits of the old faces, which must never lie among the outputs.
            store_folder = stack.enter_context(workspace(apart_from(Path(output)), fingerprint))
        mask = load_mask(settings.mask, shape=video.size[::-1]) if settings.mask else None
        tracks = stack.enter_context(_tracks_in(store_folder, video, settings.effort, progress))
        painter = _Painter(plan(tracks), settings, mask, bool(matte), "alpha" in outputs[0].losses)
        with _threads() as pool, ExitStack() as writing:
            writers = [each.writer(folder) for each, folder in zip(outputs, folders, strict=True)]
            for writer in writers:
                writing.enter_context(writer)
            if start := min(writer.finished for writer in writers):
                _log.info("%s: resuming at frame %d of %d", output, start, tracks.frame_count)
            for frames in painter.frames(tracks, start, pool):
                if progress:
                    progress("Drawing", frames[0].index + 1, tracks.frame_count)
                for writer, frame in zip(writers, frames, strict=True):
                    if frame.index >= writer.finished:
                        writer.add(frame)
        if digest_job(files)[0] != content:
            raise InputError(f"{video.name}: {CHANGED}")
        check_outputs()  # Hours may have passed.
        for each, folder in zip(outputs, folders, strict=True):
            each.finish(folder)


@dataclass(frozen=True)
class _Painter:
    """The second pass."""

    edit: Edit
    settings: VideoSettings
    mask: Pixels | None
    with_matte: bool
    loses_alpha: bool

    def frames(self, tracks: Tracks, start: int, pool: Executor) -> Iterator[list[Frame]]:
        """Each finished frame from `start` on, and after it its matte if there is one."""
        video, edited = tracks.video, self.settings.edited_range(tracks)
        if start < edited.start:
            before = takewhile(lambda frame: frame.index < edited.start, video.frames(start))
            yield from (self._untouched(video, frame) for frame in before)
        if start < edited.stop:
            analyzed = analyzed_frames(
                tracks,
                self.edit.tracks,
                pool,
                start=max(start, edited.start),
                method=self.settings.method,
                mask=self.mask,
            )
            inside = takewhile(lambda each: each.frame.index < edited.stop, analyzed)
            yield from mapped(self._drawn, inside, pool, ahead=FRAMES_AHEAD)
        if edited.stop < tracks.frame_count:
            after = video.frames(max(start, edited.stop))
            yield from (self._untouched(video, frame) for frame in after)

    def _drawn(self, analyzed: AnalyzedFrame) -> list[Frame]:
        if not self.with_matte:
            return [self._finished(analyzed.frame, self.edit.draw(analyzed))]
        assert self.edit.draw_with_matte
        picture, alpha = self.edit.draw_with_matte(analyzed)
        return [self._finished(analyzed.frame, picture), matte_frame(analyzed.frame, alpha)]

    def _untouched(self, video: Video, frame: Frame) -> list[Frame]:
        if self.settings.visible_label or video.layout.has_alpha:
            self._finished(frame, frame.picture)
        if not self.with_matte:
            return [frame]
        return [frame, matte_frame(frame, np.zeros(video.size[::-1], np.uint8))]

    def _finished(self, frame: Frame, picture: Picture) -> Frame:
        pixels, alpha = picture.pixels, picture.alpha
        # What lies under transparent pixels has never been seen, and must not come to light.
        if alpha is not None and self.loses_alpha:
            pixels = premultiplied(pixels, alpha)
        elif alpha is not None and self.settings.packaging.private:
            pixels = pixels * (alpha > 0)[..., None]
        if self.settings.visible_label:
            draw_visible_label(pixels := pixels.copy())
        frame.repaint(replace(picture, pixels=pixels))
        return frame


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
    return ThreadPoolExecutor(min(os.process_cpu_count() or 1, MAX_THREADS))


def _reported(
    frames: Iterable[Frame], stage: str, total: int | None, progress: Progress | None
) -> Iterator[Frame]:
    for frame in frames:
        if progress:
            progress(stage, frame.index + 1, total and max(total, frame.index + 1))
        yield frame
