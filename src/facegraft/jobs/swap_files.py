"""A swap from files to a file, which one swap and a batch of them share.

Imaging libraries load only when a swap is made, so the process that directs a batch stays light.
"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from facegraft.errors import InputError
from facegraft.media.files import PathLike, is_video
from facegraft.method import AUTO, Method

if TYPE_CHECKING:
    from facegraft.jobs.matching import Person
    from facegraft.jobs.video import Edit, Progress
    from facegraft.media.credentials import Signer
    from facegraft.media.picture import Picture
    from facegraft.pipeline.analyze import Analysis
    from facegraft.tracking.tracks import Tracks


@dataclass(frozen=True)
class Replacement:
    """Face number `face` of the target becomes that of `photo`: its main one, or `photo_face`."""

    face: int
    photo: Path
    photo_face: int | None = None


@dataclass(frozen=True, kw_only=True)
class SwapSettings:
    """The options of `facegraft swap`. Files are `Path`s: a batch watches those for changes."""

    method: Method = AUTO
    source_face: int | None = None
    face: int | Literal["all"] | None = None
    replacements: tuple[Replacement, ...] = ()
    match: Path | None = None
    """A photo of the person to replace, in place of `face`."""
    recognizer: Path | None = None
    source_mask: Path | None = None
    target_mask: Path | None = None
    visible_label: bool = False
    signer: "Signer | None" = None
    force: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("match", "recognizer", "source_mask", "target_mask"):
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(path))
        if self.match and (self.face or self.replacements):
            raise InputError("--match chooses the face; leave out --face and --replace")
        numbers = [self.face, *(replacement.face for replacement in self.replacements)]
        if twice := next((n for n in numbers if numbers.count(n) > 1), None):
            raise InputError(f"face {twice} is given two sources; name each face once")

    def check_source(self, *, given: bool) -> None:
        """Raise if a source is `given` and has no face to go to, or is needed and is not."""
        if given and self.replacements and not isinstance(self.face, int):
            raise InputError("with --replace, leave SOURCE out, or give it a face with --face N")
        if not given and (
            self.face or self.source_face or self.source_mask or not self.replacements
        ):
            raise InputError("the SOURCE photo is missing; give it before TARGET")

    @property
    def files(self) -> list[Path]:
        """The pictures that these settings name, which an output must not replace."""
        photos = (replacement.photo for replacement in self.replacements)
        return [path for path in (*photos, self.match, self.source_mask, self.target_mask) if path]


@dataclass
class SwapJob:
    """Swaps with fixed settings. It keeps the last source, so swaps in a row analyse it once."""

    settings: SwapSettings = field(default_factory=SwapSettings)
    progress: "Progress | None" = field(default=None, compare=False)
    """Told of each frame of a video."""
    _last: "tuple[Path, Analysis] | None" = field(default=None, compare=False, init=False)

    def __call__(self, *paths: Path) -> None:
        """`paths` are source, target and output. With only replacements, the source is left out."""
        from facegraft.media.writing import check_output

        *sources, target, output = paths
        settings = self.settings
        settings.check_source(given=bool(sources))
        if is_video(target):
            self._swap_video(sources[0] if sources else None, target, output)
            return
        check_output(output, [*sources, target, *settings.files], settings.force)
        result = self._swap_picture(sources[0] if sources else None, target)
        if settings.visible_label:
            from facegraft.media.visible_label import add_visible_label

            result = add_visible_label(result)
        result.save(output, force=settings.force, signer=settings.signer)

    def _swap_picture(self, source: Path | None, target: Path) -> "Picture":
        from facegraft.jobs.matching import match_face
        from facegraft.jobs.swap import replace_faces, swap
        from facegraft.media.reading import load_picture

        settings = self.settings
        method, mask = settings.method, settings.target_mask
        if source and not settings.replacements:
            donor, picture = self._donor(source), load_picture(target)
            face = match_face(picture, self._person) if settings.match else settings.face
            return swap(donor, picture, method=method, face=face, target_mask=mask)
        donors = dict(self._other_donors)
        if source and isinstance(settings.face, int):
            donors[settings.face] = self._donor(source)
        return replace_faces(target, donors, method=method, target_mask=mask)

    def _swap_video(self, source: Path | None, target: Path, output: Path) -> None:
        from facegraft.jobs.video import VideoSettings, edit_video
        from facegraft.jobs.video_swap import choose_tracks, swap_edit
        from facegraft.media.video.writing import Packaging

        settings = self.settings
        # Before the long work, so that a bad photo is told at once.
        donor, others = source and self._donor(source), self._other_donors
        face = self._person if settings.match else settings.face

        def plan(tracks: "Tracks") -> "Edit":
            donors = dict.fromkeys(choose_tracks(tracks, face), donor) if donor else {}
            donors |= {choose_tracks(tracks, n)[0]: other for n, other in others.items()}
            return swap_edit(donors, settings.method)

        how = VideoSettings(
            method=settings.method,
            mask=settings.target_mask,
            visible_label=settings.visible_label,
            packaging=Packaging(signer=settings.signer),
            force=settings.force,
        )
        edit_video(
            target, output, plan, recipe=[source, settings], settings=how, progress=self.progress
        )

    def _donor(self, source: Path) -> "Analysis":
        last = self._last
        if last is None or last[0] != source:
            last = (
                source,
                self._analyze(source, self.settings.source_face, self.settings.source_mask),
            )
            self._last = last
        return last[1]

    @cached_property
    def _other_donors(self) -> "dict[int, Analysis]":
        return {r.face: self._analyze(r.photo, r.photo_face) for r in self.settings.replacements}

    @cached_property
    def _person(self) -> "Person":
        from facegraft.jobs.matching import person_in

        assert self.settings.match
        return person_in(self.settings.match, recognizer=self.settings.recognizer)

    def _analyze(self, photo: Path, face: int | None, mask: Path | None = None) -> "Analysis":
        from facegraft.pipeline.analyze import analyze

        return analyze(photo, face=face, method=self.settings.method, mask=mask)


def swap_file(
    source: PathLike | None,
    target: PathLike,
    output: PathLike,
    *,
    settings: SwapSettings | None = None,
    progress: "Progress | None" = None,
) -> None:
    """Write `target` with the face of `source` to `output`, which is checked before any work.

    `source` is None when the settings' replacements name all the sources. `target` is a photo or
    a video. For a video, `progress(stage, done, total)` is called at each frame and may raise to
    stop the job, which the same call will then take up where it stopped.
    """
    paths = (Path(path) for path in (source, target, output) if path is not None)
    SwapJob(settings or SwapSettings(), progress)(*paths)
