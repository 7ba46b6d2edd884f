"""A photo, or what stands for a video or a `.face` file, with the faces to choose from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from facegraft.errors import NoFaceError
from facegraft.jobs.reconstruct.photo import render_head
from facegraft.media.picture import Picture
from facegraft.method import PRESETS
from facegraft.model.landmarks import Landmarks
from facegraft.model.reconstruction import Face
from facegraft.perception.crops import crop, square_around
from facegraft.perception.faces import prominence_px
from facegraft.perception.hidden_face import find_hidden_face
from facegraft.pipeline.analyze import locate_all
from facegraft.studio.editing.face import EditedFace
from facegraft.studio.editing.window import Window, window_on
from facegraft.video.editing import Progress, track_faces

PREVIEW_PX = 1400
THUMBNAIL_PX = 128


@dataclass(frozen=True, eq=False)
class Photo:
    """Faces go by the numbers that a swap takes."""

    picture: Picture
    preview: Window
    faces: Mapping[int, EditedFace]
    thumbnails: Mapping[int, Picture]
    """Of every face, and for a video also of those that are not in this frame."""
    main: int | None
    video: Path | None = None
    reconstruction: Face | None = None
    spans: Mapping[int, range] = field(default_factory=dict)
    """In a video, the frames of each face."""

    @classmethod
    def of(cls, picture: Picture) -> Photo:
        """A photo without a face is no error, since one can be placed by hand."""
        try:
            found = dict(enumerate(locate_all(picture), 1))
        except NoFaceError:
            hidden = find_hidden_face(picture.pixels)
            found = {1: hidden} if hidden else {}
        height, width = picture.pixels.shape[:2]
        main = max(found, key=lambda n: prominence_px(found[n], height, width), default=None)
        faces = {number: EditedFace(picture, face) for number, face in found.items()}
        if main:  # Fitted now, so that a change of method has only to draw.
            for method in PRESETS.values():
                faces[main].analysis(method)
        thumbnails = {number: _thumbnail(picture, face) for number, face in found.items()}
        return cls(picture, window_on(picture, PREVIEW_PX), faces, thumbnails, main)

    @classmethod
    def of_video(cls, video: Path, name: str, progress: Progress | None = None) -> Photo:
        """Its faces are its tracks, and its picture is a frame that shows the main one clearly."""
        with track_faces(video, progress=progress) as tracks:
            main = tracks.main()
            index = tracks.clearest(main, 1)[0].frame
            picture = replace(next(tracks.video.frames(index)).picture, name=name)
            faces = {
                track.number: EditedFace(picture, tracks.landmarks(track, index))
                for track in tracks.in_frame(index)
            }
            portraits = {track.number: tracks.portraits(track, 1)[0] for track in tracks.all}
        thumbnails = {
            number: _thumbnail(Picture(pixels), face)
            for number, (pixels, face) in portraits.items()
        }
        spans = {track.number: range(track.first, track.last + 1) for track in tracks.all}
        preview = window_on(picture, PREVIEW_PX)
        return cls(picture, preview, faces, thumbnails, main.number, video, spans=spans)

    @classmethod
    def of_reconstruction(cls, face: Face, name: str) -> Photo:
        """A source that is finished, and so has no face to correct."""
        picture = replace(render_head(face, size_px=THUMBNAIL_PX), name=name)
        return cls(picture, window_on(picture, PREVIEW_PX), {}, {1: picture}, 1, None, face)

    @property
    def is_correctable(self) -> bool:
        return not (self.reconstruction or self.video)

    def with_face(self, number: int, face: EditedFace) -> Photo:
        """With a face corrected, or under a new number added."""
        is_known = number in self.faces and self.faces[number].found is face.found
        thumbnail = self.thumbnails[number] if is_known else _thumbnail(self.picture, face.found)
        return replace(
            self,
            faces={**self.faces, number: face},
            thumbnails={**self.thumbnails, number: thumbnail},
            main=self.main or number,
        )


def _thumbnail(picture: Picture, face: Landmarks) -> Picture:
    pixels = crop(picture.pixels, square_around(face, 1.35), THUMBNAIL_PX)
    return Picture(pixels, metadata=picture.metadata)
