"""A swap that is still being decided: who goes where, how, and with which corrections."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias
from uuid import uuid4

from facegraft.compositing.layers import Layers
from facegraft.jobs.swap.photo import Donor, swap_layers
from facegraft.jobs.swap.video import swap_edit
from facegraft.media.picture import Picture
from facegraft.method import AUTO, Method
from facegraft.pipeline.flatten import flatten
from facegraft.studio.editing.face import DraftFace
from facegraft.studio.editing.photo import DraftPhoto
from facegraft.studio.editing.window import Window, seen_through
from facegraft.video.editing import Edit, Progress, VideoSettings, edit_video
from facegraft.video.tracks import Tracks

Role: TypeAlias = Literal["source", "target"]


@dataclass(frozen=True, eq=False)
class DraftSwap:
    source: DraftPhoto | None = None
    target: DraftPhoto | None = None
    pairs: Mapping[int, int] = field(default_factory=dict)
    """For each face of the target that is replaced, the face of the source that it gets."""
    method: Method = AUTO

    def photo(self, role: Role) -> DraftPhoto | None:
        return self.source if role == "source" else self.target

    def with_photo(self, role: Role, photo: DraftPhoto) -> "DraftSwap":
        """A new source goes to the faces that had the old one. Otherwise the main faces pair."""
        draft = self._holding(role, photo)
        donor = draft.source and draft.source.main
        host = draft.target and draft.target.main
        hosts = list(self.pairs) if role == "source" and self.pairs else [host] if host else []
        return replace(draft, pairs=dict.fromkeys(hosts, donor) if donor else {})

    def with_face(self, role: Role, number: int, face: DraftFace) -> "DraftSwap":
        """With a face corrected, or added. A photo's first face is paired at once."""
        photo = self.photo(role)
        assert photo
        changed = photo.with_face(number, face)
        return self._holding(role, changed) if photo.faces else self.with_photo(role, changed)

    def toggled(self, host: int, donor: int) -> "DraftSwap":
        """The target's face `host` gets the source's face `donor`, or if it has it, loses it."""
        pairs = {**self.pairs, host: donor}
        if self.pairs.get(host) == donor:
            del pairs[host]
        return replace(self, pairs=pairs)

    def layers(self, window: Window | None = None) -> list[Layers]:
        """Of the paired faces that show in a window on the target, or else of all at full size."""
        assert self.target
        layers = []
        for host, face in self.target.faces.items():
            if host in self.pairs and (window is None or window.shows(face.found)):
                analysis = face.analysis(self.method)
                analysis = seen_through(window, analysis) if window else analysis
                layers.append(swap_layers(self._donor(host), analysis, self.method))
        return layers

    def preview(self, window: Window) -> Window:
        """What `result` shows in a window on the target, at a fraction of its cost."""
        return replace(window, picture=flatten(window.picture, self.layers(window)))

    @cached_property
    def result(self) -> Picture:
        assert self.target
        return flatten(self.target.picture, self.layers())

    def write_video(self, output: Path, progress: Progress | None = None) -> None:
        """Swap all through the target's video."""
        assert self.target
        assert self.target.video

        def plan(tracks: Tracks) -> Edit:
            donors = {tracks.all[host - 1]: self._donor(host) for host in self.pairs}
            return swap_edit(donors, self.method)

        # Corrections by hand have no fingerprint, so no earlier job is ever resumed.
        recipe, settings = uuid4().hex, VideoSettings(method=self.method)
        video = self.target.video
        edit_video(video, output, plan, recipe=recipe, settings=settings, progress=progress)

    def _donor(self, host: int) -> Donor:
        source = self.source
        assert source
        return source.reconstruction or source.faces[self.pairs[host]].analysis(self.method)

    def _holding(self, role: Role, photo: DraftPhoto) -> "DraftSwap":
        return replace(self, source=photo) if role == "source" else replace(self, target=photo)
