"""The stranger of each track of a video, and the frames in which it can be drawn."""

from collections.abc import Iterable, Sequence

from facegraft.arrays import Pixels
from facegraft.jobs.anonymize.covering import COVER_DOUBT
from facegraft.jobs.anonymize.occluded import shows_old_features
from facegraft.jobs.anonymize.outcome import Pseudonym
from facegraft.jobs.anonymize.strangers.disguise import Disguise
from facegraft.jobs.anonymize.strangers.stranger import Stranger, sample_stranger
from facegraft.jobs.anonymize.triage import Assessment, assess
from facegraft.jobs.anonymize.video_plan import CLEAR_VIEWS, still_gaps
from facegraft.perception.panorama import is_flat
from facegraft.perception.spots import Spot
from facegraft.pipeline.analyze import numbered
from facegraft.video.analysis import TrackedFace
from facegraft.video.following import panoramas_in
from facegraft.video.tracks import Track, Tracks

LOST, LOST_DOUBT = "lost from sight for a while", 0.6
BENT = "cut or bent by the 360° projection"


class TrackStrangers:
    """All that it needs of the tracks is read at once, so any thread can use it."""

    def __init__(
        self,
        tracks: Tracks,
        replaced: Iterable[Track],
        seeds: tuple[int, str],
        pseudonyms: Sequence[Pseudonym],
    ) -> None:
        self.named = {_meant(each, tracks): each for each in pseudonyms if tracks.all}
        self._panoramas = panoramas_in(tracks.video)
        self._strangers: dict[Track, Stranger] = {}
        self._looks: dict[Track, list[Pixels]] = {}
        self._gaps: dict[Track, list[range]] = {}
        for track in replaced:
            if track in self.named:
                self._strangers[track] = sample_stranger(seeds[0], self.named[track].secret)
            else:
                self._strangers[track] = sample_stranger(*seeds, track.number)
            self._looks[track] = [each.look for each in tracks.clearest(track, CLEAR_VIEWS)]
            self._gaps[track] = list(still_gaps(tracks, track))

    def assess(self, face: TrackedFace, frame: int) -> Assessment:
        host = face.analysis
        box = Spot.of_face(host.landmarks).box(host.picture.pixels.shape)
        if not all(is_flat(box, panorama) for panorama in self._panoramas):
            return Assessment(False, BENT, COVER_DOUBT)
        if face.is_seen:
            return assess(host)
        is_still = any(frame in gap for gap in self._gaps[face.track])
        own = assess(host) if is_still else None
        return Assessment(
            False, LOST, LOST_DOUBT, bool(own and (own.can_replace or own.is_occluded))
        )

    def disguise(self, face: TrackedFace) -> Disguise:
        return Disguise(face.analysis, self._strangers[face.track])

    def is_bare(self, face: TrackedFace, result: Pixels) -> bool:
        host = face.analysis
        looks = self._looks[face.track]
        return shows_old_features(host.picture.pixels, result, host.landmarks, looks)


def _meant(pseudonym: Pseudonym, tracks: Tracks) -> Track:
    if pseudonym.number is None:
        return tracks.main()
    return numbered(tracks.all, pseudonym.number, tracks.video.name)
