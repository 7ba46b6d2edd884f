"""Anonymizing from a file to a file. Imaging libraries load only once there is work."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from facegraft.batch.fingerprint import combine, digest_file
from facegraft.jobs.anonymize.outcome import (
    Area,
    Correction,
    FaceOutcome,
    NearMiss,
    Pseudonym,
    SearchKind,
    Style,
    check_choice,
)
from facegraft.media.files import is_video

if TYPE_CHECKING:
    from facegraft.jobs.matching import Person
    from facegraft.media.credentials import Signer
    from facegraft.video.editing import Progress


@dataclass(frozen=True, kw_only=True)
class AnonymizeSettings:
    """The options of `facegraft anonymize` that are the same for every file."""

    seed: int = 0
    style: Style = "replace"
    area: Area = "face"
    search: SearchKind = "full"
    keep_time: bool = False
    """Keep the time at which a photo was taken."""
    keep: tuple[Path, ...] = ()
    """A photo of each person to spare."""
    recognizer: Path | None = None
    audio: bool = False
    """Keep the sound of videos, and with it people's voices."""
    visible_label: bool = False
    signer: "Signer | None" = None
    force: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        check_choice("style", self.style, Style)
        check_choice("area", self.area, Area)
        check_choice("search", self.search, SearchKind)
        object.__setattr__(self, "keep", tuple(map(Path, self.keep)))
        object.__setattr__(self, "recognizer", self.recognizer and Path(self.recognizer))

    def check_search(self) -> None:
        """Raises `ModelError` if the search needs a network that cannot be had."""
        from facegraft.jobs.anonymize.finding import check_search

        check_search(self.search)

    def people_to_keep(self) -> "list[Person]":
        from facegraft.jobs.matching import person_in

        return [person_in(photo, recognizer=self.recognizer) for photo in self.keep]


@dataclass
class AnonymizeJob:
    settings: AnonymizeSettings
    progress: "Progress | None" = field(default=None, compare=False)
    """Told of each frame of a video."""

    def __call__(
        self,
        original: Path,
        output: Path,
        *,
        corrections: Sequence[Correction] = (),
        pseudonyms: Sequence[Pseudonym] = (),
    ) -> dict[str, object]:
        """Write `output`, and return the details for the record."""
        # A copy of the original must not stay among the outputs, and replacing it loses nothing.
        force = self.settings.force or is_copy(output, original)
        write = self._video if is_video(original) else self._photo
        faces, near_miss = write(original, output, corrections, pseudonyms, force)
        return {
            "faces": [asdict(face) for face in faces],
            "near_miss": near_miss and asdict(near_miss),
            "corrections": [asdict(correction) for correction in corrections],
        }

    def _photo(
        self,
        original: Path,
        output: Path,
        corrections: Sequence[Correction],
        pseudonyms: Sequence[Pseudonym],
        force: bool,
    ) -> tuple[list[FaceOutcome], NearMiss | None]:
        from facegraft.jobs.anonymize.photo import anonymize
        from facegraft.media.visible_label import add_visible_label
        from facegraft.media.writing import check_output

        settings = self.settings
        check_output(output, [original, *settings.keep], force)
        result = anonymize(
            original,
            seed=settings.seed,
            style=settings.style,
            area=settings.area,
            search=settings.search,
            keep_time=settings.keep_time,
            keep=self._kept,
            corrections=corrections,
            pseudonyms=pseudonyms,
        )
        picture = add_visible_label(result.picture) if settings.visible_label else result.picture
        picture.save(output, force=force, signer=settings.signer)
        return result.faces, result.near_miss

    def _video(
        self,
        original: Path,
        output: Path,
        corrections: Sequence[Correction],
        pseudonyms: Sequence[Pseudonym],
        force: bool,
    ) -> tuple[list[FaceOutcome], NearMiss | None]:
        from facegraft.jobs.anonymize.covering import Covering
        from facegraft.jobs.anonymize.video import VideoAnonymizer
        from facegraft.media.picture import Provenance
        from facegraft.media.video.reading import open_video
        from facegraft.media.video.writing import Packaging
        from facegraft.video.editing import VideoSettings, edit_video

        settings = self.settings
        settings.check_search()
        seeds = settings.seed, combine(*map(digest_file, open_video(original).files))
        covering = Covering(settings.style, settings.area)
        anonymizer = VideoAnonymizer(
            covering, settings.search, seeds, self._kept, corrections, pseudonyms
        )
        packaging = Packaging(
            Provenance.COMPOSITE_SYNTHETIC,
            settings.audio,
            private=True,
            signer=settings.signer,
            keep_time=settings.keep_time,
        )
        how = VideoSettings(
            effort=anonymizer.effort,
            visible_label=settings.visible_label,
            packaging=packaging,
            force=force,
        )
        recipe = [settings, corrections, pseudonyms]
        edit_video(
            original, output, anonymizer.plan, recipe=recipe, settings=how, progress=self.progress
        )
        return anonymizer.outcomes(), anonymizer.near_miss()

    @cached_property
    def _kept(self) -> "list[Person]":
        return self.settings.people_to_keep()


def is_copy(output: Path, original: Path) -> bool:
    """Whether `output` is another file with the original's bytes."""
    if not (output.is_file() and original.is_file()) or output.samefile(original):
        return False
    is_as_long = output.stat().st_size == original.stat().st_size
    return is_as_long and digest_file(output) == digest_file(original)
