"""Changes to a label set. Each is made in a spare folder, and then exchanged with its files."""

import shutil
from pathlib import Path

from facegraft.batch.fingerprint import digest_file
from facegraft.errors import InputError, NoFaceError
from facegraft.media.video.reading import open_video
from facegraft.studio.editing.history import Exchange
from facegraft.training.label_set import LabelSet
from facegraft.training.video_labels import Report, labelled_frames

DIGEST_LENGTH = 8


class NewFrames:
    """The frames of a video that the set lacks. Those that it has keep the user's clicks."""

    def __init__(self, label_set: LabelSet, aside: Path) -> None:
        self._set, self._aside = label_set, LabelSet(aside)
        self._done: list[str] = []

    def take(self, video: Path, name: str, count: int, progress: Report) -> None:
        # With its digest in their names, no video's frames are taken for another's.
        prefix = f"{video.stem}-{digest_file(video)[:DIGEST_LENGTH]}"
        known, has_face = set(LabelSet.open_or_create(self._set.folder).names), False
        for each in labelled_frames(open_video(video), count, progress):
            has_face = True
            if (frame := f"{prefix}-{each.index:06d}") not in known:
                self._aside.add(frame, each.pixels, each.mask, each.landmarks, each.regions)
                self._done.append(frame)
        if not has_face:
            raise NoFaceError(f"{name}: no face was found; take more frames, or a clearer video")
        if not self._done:
            raise InputError(f"{name}: those frames are in the set; take another number")

    def adding(self) -> Exchange | None:
        files = [file for name in list(self._done) for file in _files(name)]
        return _exchange(self._set, self._aside.folder, files) if files else None


def toggling(
    label_set: LabelSet, name: str, place_px: tuple[float, float], aside: Path
) -> Exchange:
    """Takes the region at that place into the face, or out of it."""
    regions, mask, _ = _files(name)
    for file in regions, mask:
        if (label_set.folder / file).exists():
            (aside / file).parent.mkdir()
            shutil.copyfile(label_set.folder / file, aside / file)
    LabelSet(aside).toggle_region(name, *place_px)
    return _exchange(label_set, aside, [mask])


def removing(label_set: LabelSet, name: str, aside: Path) -> Exchange:
    suffix = label_set.picture_paths().get(name, Path("gone.png")).suffix
    return _exchange(label_set, aside, _files(name, suffix)[::-1])


def _files(name: str, suffix: str = ".png") -> list[str]:
    """The picture comes last, since it is what makes the frame a member."""
    return [f"regions/{name}.npz", f"masks/{name}.png", f"images/{name}{suffix}"]


def _exchange(label_set: LabelSet, aside: Path, files: list[str]) -> Exchange:
    return Exchange({label_set.folder / file: aside / file for file in files})
