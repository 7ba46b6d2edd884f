"""A swap from files to a file, which one swap and a batch of them share.

Imaging libraries load only when a swap is made, so the process that directs a batch stays light.
"""

import os
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from facegraft.errors import InputError, OutputError
from facegraft.jobs.output import OutputSettings
from facegraft.media.files import PathLike, is_video
from facegraft.media.video.choices import Codec, Compression, Quality
from facegraft.method import AUTO, Method, as_method, surface_masks

if TYPE_CHECKING:
    from facegraft.jobs.matching import Person
    from facegraft.jobs.sources import Donor
    from facegraft.jobs.swap.frames import Choice
    from facegraft.media.picture import Picture
    from facegraft.video.editing import Edit, Progress
    from facegraft.video.tracks import Tracks


_NAMED_FILES = (
    "match",
    "source_mask",
    "target_mask",
    "hair_mask",
    "source_points",
    "target_points",
)


@dataclass(frozen=True)
class Replacement:
    """Face number `face` of the target becomes that of `photo`: its main one, or `photo_face`."""

    face: int
    photo: Path
    photo_face: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "photo", Path(self.photo))


@dataclass(frozen=True, kw_only=True)
class SwapSettings(OutputSettings):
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
    hair_mask: Path | None = None
    source_covered: tuple[str, ...] = ()
    """The surface masks, "fringe" and "ears", of what is not to be taken from the source."""
    source_points: Path | None = None
    """A file of named points on the face, in place of `source_face`."""
    target_points: Path | None = None
    frames: tuple[int, int | None] | None = None
    """The first and the last frame of a video to change, counted from 0. None is its last."""
    codec: Codec | None = None
    quality: Quality | None = None

    def __post_init__(self) -> None:
        for name in (*_NAMED_FILES, "recognizer"):
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(path))
        object.__setattr__(self, "method", as_method(self.method))
        object.__setattr__(self, "source_covered", surface_masks(self.source_covered))
        Compression(self.codec, self.quality)
        first, last = self.frames or (0, None)
        if first < 0 or (last is not None and last < first):
            raise InputError(f"frames {first}:{last} are no range; give FIRST:LAST, from 0 upward")
        if self.match and (self.face or self.replacements):
            raise InputError("--match chooses the face; leave out --face and --replace")
        if self.source_points and self.source_face:
            raise InputError("--source-points chooses the face; leave out --source-face")
        if self.target_points and (self.face or self.replacements or self.match):
            raise InputError(
                "--target-points chooses the face; leave out --face, --replace and --match"
            )
        numbers = [self.face, *(replacement.face for replacement in self.replacements)]
        if twice := next((n for n in numbers if numbers.count(n) > 1), None):
            raise InputError(f"face {twice} is given two sources; name each face once")

    def check_source(self, *, given: bool) -> None:
        """Raise if a source is `given` and has no face to go to, or is needed and is not."""
        if given and self.replacements and not isinstance(self.face, int):
            raise InputError("with --replace, leave SOURCE out, or give it a face with --face N")
        if not given and (
            self.face
            or self.source_face
            or self.source_mask
            or self.source_points
            or self.source_covered
            or not self.replacements
        ):
            raise InputError("the SOURCE photo is missing; give it before TARGET")

    @property
    def files(self) -> list[Path]:
        """The pictures that these settings name, which an output must not replace."""
        photos = (replacement.photo for replacement in self.replacements)
        named = (getattr(self, name) for name in _NAMED_FILES)
        return [path for path in (*photos, *named, self.method.model) if path]


@dataclass
class SwapJob:
    """Swaps with fixed settings. It keeps the last source, so swaps in a row analyse it once."""

    settings: SwapSettings = field(default_factory=SwapSettings)
    progress: "Progress | None" = field(default=None, compare=False)
    """Told of each frame of a video."""
    layers: Path | None = field(default=None, compare=False)
    """A folder for the three layers of one picture."""
    matte: Path | None = field(default=None, compare=False)
    """A file for the new faces' alpha in one video."""
    _last: "tuple[Path, Donor] | None" = field(default=None, compare=False, init=False)

    def __call__(self, *paths: Path) -> None:
        """`paths` are source, target and output. With only replacements, the source is left out."""
        *sources, target, output = paths
        settings, source = self.settings, sources[0] if sources else None
        settings.check_source(given=bool(sources))
        if is_video(target):
            if self.layers or settings.target_points:
                raise InputError(
                    f"{target}: is a video; --layers and --target-points are for photos"
                )
            if settings.hair_mask:
                raise InputError(f"{target}: is a video, whose hair moves; leave out --hair-mask")
            self._swap_video(source, target, output)
            return
        if self.matte:
            raise InputError(f"{target}: is a photo; --matte is for videos, so use --layers")
        self._swap_photo(source, target, output)

    def _swap_photo(self, source: Path | None, target: Path, output: Path) -> None:
        from facegraft.jobs.swap.frames import swap_frames
        from facegraft.jobs.swap.photo import exchange
        from facegraft.media.reading import load_picture
        from facegraft.pipeline.flatten import flatten
        from facegraft.pipeline.layer_pictures import LAYER_NAMES, layer_pictures, with_layers

        settings = self.settings
        how = settings.method, settings.target_mask, settings.hair_mask
        layer_paths = (
            {name: self.layers / f"{name}.png" for name in LAYER_NAMES} if self.layers else {}
        )
        for path in (output, *layer_paths.values()):
            settings.check_output(path, [source, target, *settings.files])
        if os.path.realpath(output) in map(os.path.realpath, layer_paths.values()):
            raise OutputError(f"{output}: is the name of a layer; pick another for the result")
        choose = partial(self._choose, self._donor(source) if source else None)
        picture, is_layered = load_picture(target), output.suffix.lower() == ".psd"
        if not (is_layered or layer_paths or settings.target_points):  # Those are for one frame.

            def draw(frame: "Picture", choice: "Choice") -> "Picture":
                return flatten(*exchange(frame, choice, *how), spend=True)

            by_place = settings.face != "all" and not settings.match
            settings.save(swap_frames(picture, choose, draw, by_place=by_place), output)
            return
        picture, faces = exchange(picture, choose(picture), *how)
        result = settings.labelled((with_layers if is_layered else flatten)(picture, faces))
        if layer_paths:
            for name, layer in layer_pictures(picture, faces, finished=result).items():
                settings.save_as_it_is(layer, layer_paths[name])
        settings.save_as_it_is(result, output)

    def _choose(self, donor: "Donor | None", picture: "Picture") -> "Choice":
        from facegraft.jobs.matching import match_faces
        from facegraft.jobs.swap.photo import choose_faces, choose_numbered
        from facegraft.storage.points import locate_by_points

        settings = self.settings
        if donor is None or settings.replacements:
            own = {settings.face: donor} if donor and isinstance(settings.face, int) else {}
            return choose_numbered(self._other_donors | own, picture)
        if settings.target_points:
            return [(donor, locate_by_points(picture, settings.target_points))]
        if settings.match:
            return [(donor, face) for face in match_faces(picture, self._person)]
        return choose_faces(donor, settings.face, picture)

    def _swap_video(self, source: Path | None, target: Path, output: Path) -> None:
        from facegraft.jobs.swap.video import choose_tracks, swap_edit
        from facegraft.media.video.writing import Packaging
        from facegraft.video.editing import VideoSettings, edit_video

        settings = self.settings
        # Before the long work, so that a bad photo is told at once.
        donor, others = source and self._donor(source), self._other_donors
        face = self._person if settings.match else settings.face

        def plan(tracks: "Tracks") -> "Edit":
            edited = how.edited_range(tracks)
            donors = dict.fromkeys(choose_tracks(tracks, face, edited), donor) if donor else {}
            for number, other in others.items():
                donors |= dict.fromkeys(choose_tracks(tracks, number, edited), other)
            return swap_edit(donors, settings.method)

        how = VideoSettings(
            method=settings.method,
            mask=settings.target_mask,
            visible_label=settings.visible_label,
            packaging=Packaging(signer=settings.signer),
            compression=Compression(settings.codec, settings.quality),
            frames=settings.frames or (0, None),
            force=settings.force,
        )
        edit_video(
            target,
            output,
            plan,
            recipe=[source, settings],
            settings=how,
            matte=self.matte,
            progress=self.progress,
        )

    def _donor(self, source: Path) -> "Donor":
        from facegraft.jobs.sources import as_donor

        last, settings = self._last, self.settings
        if last is None or last[0] != source:
            donor = as_donor(
                source,
                settings.method,
                face=settings.source_face,
                points=settings.source_points,
                mask=settings.source_mask,
                covered=settings.source_covered,
            )
            self._last = last = source, donor
        return last[1]

    @cached_property
    def _other_donors(self) -> "dict[int, Donor]":
        from facegraft.jobs.sources import as_donor

        method, replacements = self.settings.method, self.settings.replacements
        return {r.face: as_donor(r.photo, method, face=r.photo_face) for r in replacements}

    @cached_property
    def _person(self) -> "Person":
        from facegraft.jobs.matching import person_in

        assert self.settings.match
        return person_in(self.settings.match, recognizer=self.settings.recognizer)


def swap_file(
    source: PathLike | None,
    target: PathLike,
    output: PathLike,
    *,
    settings: SwapSettings | None = None,
    progress: "Progress | None" = None,
    layers: PathLike | None = None,
    matte: PathLike | None = None,
) -> None:
    """Write `target` with the face of `source` to `output`, which is checked before any work.

    `source` is None when the settings' replacements name all the sources. `target` is a photo or
    a video. For a video, `progress(stage, done, total)` is called at each frame and may raise to
    stop the job, which the same call will then take up where it stopped, and the file `matte`
    gets the new faces' alpha. For a photo, the folder `layers`
    gets background.png, face.png and hair.png.
    """
    given = [target, output] if source is None else [source, target, output]
    if not all(isinstance(each, str | os.PathLike) for each in given):
        raise InputError("`swap_file` takes paths; give pictures in memory to `swap`")
    extras = (Path(path) if path else None for path in (layers, matte))
    SwapJob(settings or SwapSettings(), progress, *extras)(*map(Path, given))
