"""What a recogniser makes of each face of a file, so that people can be told apart."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats
from facegraft.jobs.anonymize.finding import SMALLEST_PX, search_hard
from facegraft.jobs.anonymize.outcome import SearchKind
from facegraft.media.files import is_video
from facegraft.media.reading import load_picture
from facegraft.perception.recognition import Recognizer


@dataclass(frozen=True, eq=False)
class Sample:
    """A face of a photo, by its place, or a track of a video, by its number."""

    embedding: Floats
    company: frozenset[tuple[int, int]]
    """Two samples of a file that share any of these are seen at once, and so are two people."""
    number: int | None = None
    place_px: tuple[int, int] | None = None


def survey(recognizer: Recognizer, search: SearchKind, path: Path) -> list[Sample]:
    if is_video(path):
        return _survey_video(recognizer, path)
    picture = load_picture(path)
    return [
        Sample(
            recognizer.embed(picture.pixels, face, mirror=True),
            frozenset({(0, 0)}),
            place_px=(round(face.centre_px[0]), round(face.centre_px[1])),
        )
        for face in search_hard(picture, search).faces
        if face.width_px >= SMALLEST_PX
    ]


def _survey_video(recognizer: Recognizer, path: Path) -> list[Sample]:
    from facegraft.jobs.anonymize.video_plan import is_large
    from facegraft.video.editing import track_faces
    from facegraft.video.following import THOROUGH

    samples = []
    with track_faces(path, effort=THOROUGH) as tracks:
        large = [track for track in tracks.all if is_large(tracks, track)]
        for track in large:
            views = [recognizer.embed(*each, mirror=True) for each in tracks.portraits(track)]
            total = np.sum(views, axis=0)
            others = (each.number for each in large if each.is_seen_with(track))
            company = frozenset((min(n, track.number), max(n, track.number)) for n in others)
            samples.append(Sample(total / np.linalg.norm(total), company, track.number))
    return samples
