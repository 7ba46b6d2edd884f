"""How photos get into the swap, from the Swap view or from Correct."""

from dataclasses import replace

from facegraft.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_face_file, is_video
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.storage.face_file import load_face
from facegraft.studio.editing.photo import Photo
from facegraft.studio.editing.swap import Role, SwapState
from facegraft.studio.tabs import File
from facegraft.studio.view import View
from facegraft.studio.widgets import Drop
from facegraft.studio.work import Work
from facegraft.video.editing import Progress

ROLES: tuple[Role, Role] = "source", "target"
PROMPTS: dict[Role, str] = {"source": "Drop a photo", "target": "Drop a photo or a video"}
SUFFIXES = {"source": PICTURE_SUFFIXES | {".face"}, "target": PICTURE_SUFFIXES | VIDEO_SUFFIXES}


def photo_drop(view: View[SwapState], role: Role) -> Drop:
    """A place to drop a source or the target. A file that fails changes nothing."""

    async def take(files: list[File]) -> None:
        file = files[0]
        photo = await drop.work.run("Finding faces", lambda tell: _open(file, role, tell))
        if not photo:
            file.remove()
            return
        if not photo.main:
            drop.work.complain(f"{file.name}: no face was found. You can place one in Correct.")
        await view.finish(view.state.with_photo(role, photo))

    drop = Drop(view.tab, f"{role.title()} file", PROMPTS[role], take, suffixes=SUFFIXES[role])
    return drop


async def take_samples(view: View[SwapState], work: Work) -> None:
    """They fill only the places that are empty."""

    def samples(_: Progress) -> list[Photo]:
        return [Photo.of(replace(load_picture(path), name=path.name)) for path in sample_paths()]

    if photos := await work.run("Finding faces", samples):
        state = view.state
        for role, photo in zip(ROLES, photos, strict=True):
            state = state if state.photo(role) else state.with_photo(role, photo)
        await view.finish(state)


def _open(file: File, role: Role, progress: Progress) -> Photo:
    if role == "target" and is_video(file.path):
        return Photo.of_video(file.path, file.name, progress)
    if role == "source" and is_face_file(file.path):
        return Photo.of_reconstruction(load_face(file.path), file.name)
    return Photo.of(file.take_picture())
