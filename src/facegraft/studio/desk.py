"""The one swap that the Swap and Correct views both work on, and how photos get into it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from facegraft.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_face_file, is_video
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.storage.face_file import load_face
from facegraft.studio.editing.photo import DraftPhoto
from facegraft.studio.editing.swap import DraftSwap, Role
from facegraft.studio.tabs import File, Tab
from facegraft.studio.widgets import Drop, picture_suffix, renamed
from facegraft.studio.work import Work
from facegraft.video.editing import Progress

PROMPTS: dict[Role, str] = {"source": "Drop a photo", "target": "Drop a photo or a video"}
SUFFIXES = {"source": PICTURE_SUFFIXES | {".face"}, "target": PICTURE_SUFFIXES | VIDEO_SUFFIXES}


@dataclass
class Desk:
    draft: DraftSwap = field(default_factory=DraftSwap)

    def drop(self, tab: Tab, role: Role, then: Callable[[], Awaitable[None]]) -> Drop:
        """A place to drop the source or the target. A file that fails leaves the last one."""

        async def take(files: list[File]) -> None:
            photo = await drop.work.run("Finding faces", lambda tell: _open(files[0], role, tell))
            if photo:
                self.draft = self.draft.with_photo(role, photo)
                await then()
            else:
                files[0].remove()

        drop = Drop(tab, f"{role.title()} file", PROMPTS[role], take, suffixes=SUFFIXES[role])
        return drop

    async def take_samples(self, work: Work) -> None:
        def samples(_: Progress) -> list[DraftPhoto]:
            pictures = (replace(load_picture(path), name=path.name) for path in sample_paths())
            return [DraftPhoto.of(picture) for picture in pictures]

        if photos := await work.run("Finding faces", samples):
            self.draft = self.draft.with_photo("source", photos[0]).with_photo("target", photos[1])

    async def download_picture(self, work: Work) -> None:
        draft = self.draft
        assert draft.target
        name = draft.target.picture.name
        name = renamed(name, "swapped", picture_suffix(name))
        await work.download("Swapping at full size", name, lambda to, _: draft.result.save(to))


def _open(file: File, role: Role, progress: Progress) -> DraftPhoto:
    if role == "target" and is_video(file.path):
        return DraftPhoto.of_video(file.path, file.name, progress)
    if role == "source" and is_face_file(file.path):
        return DraftPhoto.of_reconstruction(load_face(file.path), file.name)
    return DraftPhoto.of(file.take_picture())
