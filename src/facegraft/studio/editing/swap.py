"""A swap that is still being decided: who goes where, how, and with which corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from facegraft.compositing.layers import Layers
from facegraft.jobs.sources import Donor
from facegraft.jobs.swap.photo import swap_layers
from facegraft.jobs.swap.video import swap_edit
from facegraft.media.picture import Picture
from facegraft.method import AUTO, Method
from facegraft.model.reconstruction import Face
from facegraft.pipeline.flatten import flatten
from facegraft.pipeline.layer_pictures import layer_pictures
from facegraft.studio.editing.face import EditedFace, Point, restore_painted
from facegraft.studio.editing.history import History
from facegraft.studio.editing.photo import Photo
from facegraft.studio.editing.window import Window, seen_through
from facegraft.video.editing import Edit, Progress, VideoSettings, edit_video
from facegraft.video.tracks import Tracks

Role = Literal["source", "target"]

MOST_BYTES = 500_000_000
"""Of the pictures that the history keeps for Undo."""


class SourceFace(NamedTuple):
    """One face of one upload. A picture stays the same object however its faces are corrected."""

    picture: Picture
    number: int


@dataclass(frozen=True)
class Placing:
    """A face that is being placed by hand."""

    photo: Photo
    """If it has no face yet, it joins the swap only once this one is placed."""
    points_px: tuple[tuple[str, Point | None], ...] = ()
    """In the order of clicking, with None for a point that was skipped."""


@dataclass(frozen=True)
class Recipe:
    """All that decides the result of a swap."""

    target: Photo
    donors: Mapping[int, EditedFace | Face]
    """For each face of the target that is replaced."""
    method: Method

    def preview(self, window: Window) -> Window:
        """What `result` shows in a window on the target, at a fraction of its cost."""
        return replace(window, picture=self._flattened(window, self._layers(window)))

    def result(self) -> Picture:
        return self._flattened(self._whole, self._layers(None))

    def layer_pictures(self, window: Window | None = None) -> dict[str, Picture]:
        """The three that stack to the result: in a window, or else at full size."""
        layers, window = self._layers(window), window or self._whole
        return layer_pictures(window.picture, layers, finished=self._flattened(window, layers))

    def write_video(self, output: Path, progress: Progress | None = None) -> None:
        """A stopped job goes on at the same `output`, so no other recipe may be given that."""
        assert self.target.video

        def plan(tracks: Tracks) -> Edit:
            donors = {tracks.all[host - 1]: self._donor(host) for host in self.donors}
            return swap_edit(donors, self.method)

        video, settings = self.target.video, VideoSettings(method=self.method)
        edit_video(video, output, plan, recipe=None, settings=settings, progress=progress)

    @property
    def missed_frame_count(self) -> int:
        """Of a video: the frames that show a face, but none that is replaced."""
        spans = self.target.spans
        return len(
            set().union(*spans.values()).difference(*(spans.get(n, ()) for n in self.donors))
        )

    @property
    def _whole(self) -> Window:
        height, width = self.target.picture.pixels.shape[:2]
        return Window(self.target.picture, (0, 0, width, height), 1.0)

    def _layers(self, window: Window | None) -> list[Layers]:
        layers = []
        for host, face in self.target.faces.items():
            if host in self.donors and (window is None or window.shows(face.found)):
                analysis = face.analysis(self.method)
                analysis = seen_through(window, analysis) if window else analysis
                layers.append(swap_layers(self._donor(host), analysis, self.method))
        return layers

    def _flattened(self, window: Window, layers: list[Layers]) -> Picture:
        result = flatten(window.picture, layers)
        for host, face in self.target.faces.items():
            if host in self.donors:
                restore_painted(result.pixels, window, face)
        return result

    def _donor(self, host: int) -> Donor:
        donor = self.donors[host]
        return donor.analysis(self.method) if isinstance(donor, EditedFace) else donor


@dataclass(frozen=True)
class SwapState:
    """What the Swap and Correct views both work on."""

    sources: tuple[Photo, ...] = ()
    target: Photo | None = None
    pairs: Mapping[int, SourceFace] = field(default_factory=dict)
    """For each face of the target that is replaced, the face that it gets."""
    is_paired_by_hand: bool = False
    method: Method = AUTO
    chosen: SourceFace | None = None
    """The face that a click on the target hands out, and the source's face in Correct."""
    chosen_host: int | None = None
    """The target's face in Correct."""
    role: Role = "target"
    """Which of those two Correct shows."""
    placing: Mapping[Role, Placing] = field(default_factory=dict)

    @property
    def recipe(self) -> Recipe | None:
        donors: dict[int, EditedFace | Face] = {}
        for host, donor in self.pairs.items():
            photo = self._source_of(donor)
            donors[host] = photo.reconstruction or photo.faces[donor.number]
        return Recipe(self.target, donors, self.method) if self.target else None

    @property
    def tray(self) -> dict[SourceFace, Picture]:
        """The thumbnail of every face of every source."""
        return {
            SourceFace(photo.picture, number): thumbnail
            for photo in self.sources
            for number, thumbnail in photo.thumbnails.items()
        }

    @property
    def face(self) -> EditedFace | None:
        """The one that Correct shows, unless one is being placed there."""
        photo, number = self.photo(self.role), self.number(self.role)
        is_shown = photo and photo.is_correctable and self.role not in self.placing
        return photo.faces[number] if is_shown and photo and number else None

    @property
    def host(self) -> EditedFace | None:
        """The face of the target in whose swap `face` has a part."""
        for host, donor in self.pairs.items():
            is_meant = (
                host == self.number("target") if self.role == "target" else donor == self.chosen
            )
            if is_meant and self.target and host in self.target.faces:
                return self.target.faces[host]
        return None

    def photo(self, role: Role) -> Photo | None:
        """The target, or the source of the chosen face."""
        if role == "target":
            return self.target
        return self._source_of(self.chosen) if self.chosen else None

    def number(self, role: Role) -> int | None:
        """That of the face to correct. Unless the user chose one, it is one that is swapped."""
        if role == "source":
            return self.chosen.number if self.chosen else None
        return self.chosen_host or next(iter(self.pairs), self.target.main if self.target else None)

    def with_photo(self, role: Role, photo: Photo) -> SwapState:
        """A source joins the tray, and a target replaces the last.

        A photo without a face changes nothing in the swap, and waits for one to be placed.
        """
        if not photo.main:
            return replace(self.with_placing(role, Placing(photo)), role=role)
        state = self.with_placing(role, None)
        if role == "source":
            state = replace(state, sources=(*self.sources, photo))
            return state.choosing(SourceFace(photo.picture, photo.main))
        pairs = {photo.main: self.chosen} if self.chosen else {}
        return replace(state, target=photo, pairs=pairs, is_paired_by_hand=False, chosen_host=None)

    def without_source(self) -> SwapState:
        """Without the photo of the chosen face."""
        gone = self.photo("source")
        sources = tuple(photo for photo in self.sources if photo is not gone)
        state = replace(self.with_placing("source", None), sources=sources, chosen=None)
        pairs = {host: donor for host, donor in self.pairs.items() if donor in state.tray}
        state = replace(state, pairs=pairs)
        if sources and sources[-1].main:
            return state.choosing(SourceFace(sources[-1].picture, sources[-1].main))
        return state

    def choosing(self, donor: SourceFace) -> SwapState:
        """It goes to the target's main face if that is the only one, or if none is paired yet."""
        target, pairs = self.target, self.pairs
        if (
            target
            and target.main
            and (len(target.thumbnails) == 1 or not (pairs or self.is_paired_by_hand))
        ):
            pairs = {target.main: donor}
        return replace(self, chosen=donor, pairs=pairs)

    def toggled(self, host: int) -> SwapState:
        """A face of the target that is replaced gets its own back. Any other gets the chosen."""
        pairs = dict(self.pairs)
        if not pairs.pop(host, None) and self.chosen:
            pairs[host] = self.chosen
        if pairs == self.pairs:
            return self
        return replace(self, pairs=pairs, is_paired_by_hand=True, chosen_host=None)

    def with_face(self, role: Role, number: int, face: EditedFace) -> SwapState:
        """With a face corrected or added. If its photo has gone meanwhile, nothing changes."""

        def changed(photo: Photo) -> Photo:
            return photo.with_face(number, face) if photo.picture is face.picture else photo

        if role == "source":
            return replace(self, sources=tuple(map(changed, self.sources)))
        return replace(self, target=changed(self.target) if self.target else None)

    def with_placing(self, role: Role, placing: Placing | None) -> SwapState:
        others = {key: each for key, each in self.placing.items() if key != role}
        return replace(self, placing=(others | {role: placing}) if placing else others)

    def with_placed(self, role: Role, face: EditedFace) -> SwapState:
        """The face that was being placed is finished, and takes over any automatic pairing."""
        placed_in = self.placing[role].photo
        photos = self.sources if role == "source" else filter(None, [self.target])
        photo = next((each for each in photos if each.picture is face.picture), None)
        if photo is None:
            return self.with_photo(role, placed_in.with_face(1, face))
        number = len(photo.faces) + 1
        state = self.with_placing(role, None).with_face(role, number, face)
        pairs = dict(self.pairs)
        if role == "source":
            donor = SourceFace(face.picture, number)
            if not self.is_paired_by_hand:
                pairs = dict.fromkeys(pairs, donor)
            return replace(state, pairs=pairs).choosing(donor)
        if self.chosen:
            pairs = (pairs if self.is_paired_by_hand else {}) | {number: self.chosen}
        return replace(state, pairs=pairs, is_paired_by_hand=True, chosen_host=number)

    def _source_of(self, face: SourceFace) -> Photo:
        return next(photo for photo in self.sources if photo.picture is face.picture)


def swap_history() -> History[SwapState]:
    return History(SwapState(), is_too_large=_is_too_large)


def _is_too_large(states: Sequence[SwapState]) -> bool:
    """Whether the pictures that only earlier states hold are too many."""
    now, *earlier = (
        {photo.picture for photo in (*state.sources, state.target) if photo} for state in states
    )
    return sum(each.pixels.nbytes for each in set().union(*earlier) - now) > MOST_BYTES
