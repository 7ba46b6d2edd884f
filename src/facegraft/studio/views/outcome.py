"""What corrections lead to, beside them: the result, its three layers, or the head in 3D."""

import asyncio
from pathlib import Path
from zipfile import ZipFile

from nicegui import events, ui

from facegraft.jobs.reconstruct.photo import render_head
from facegraft.media.writing import encode_picture
from facegraft.pipeline.flatten import flatten
from facegraft.pipeline.layer_pictures import LAYER_NAMES, layer_pictures
from facegraft.storage.face_file import save_face
from facegraft.studio.desk import Desk
from facegraft.studio.editing.face import DraftFace
from facegraft.studio.editing.swap import DraftSwap, Role
from facegraft.studio.pictures import Patch, data_url, patch_of
from facegraft.studio.stage import Stage
from facegraft.studio.tabs import Tab
from facegraft.studio.widgets import box, button, choice, image, placeholder, renamed, slider
from facegraft.studio.work import Work

RESULT, LAYERS, HEAD = KINDS = "Result", "Layers", "3D head"
SAVE = {RESULT: "Download", LAYERS: "Download the layers", HEAD: "Save as .face"}
HEAD_PX = 480
MOST_TURN_DEG, MOST_TILT_DEG = 75, 40
DEG_ACROSS_STAGE = 150
BACKDROP = (27, 33, 35)


class Outcome(ui.element):
    def __init__(self, tab: Tab, desk: Desk, saving_area: ui.element) -> None:
        super().__init__()
        self._desk = desk
        self._role: Role = "target"
        self._number: int | None = None
        with self.classes("pane"):
            self._kind = choice("Show", {kind: kind for kind in KINDS}, self._draw)
            self._work = Work(tab)
            with placeholder(
                "compare", "Nothing is swapped yet", "Pair this face in the Swap view."
            ) as self._missing:
                pass
            self._result = Stage("Corrected result")
            with box("cards layers") as self._layers:
                self._cards = {name: _card(name) for name in (*LAYER_NAMES, "together")}
            with box("group") as self._head_area:
                self._head = Stage("Reconstructed head").on("turn", self._turn)
                self._head.use("turn")
                self._yaw = slider("Turn", -MOST_TURN_DEG, MOST_TURN_DEG, 25, self._draw)
                self._pitch = slider("Tilt", -MOST_TILT_DEG, MOST_TILT_DEG, 0, self._draw)
        with saving_area:
            self._saving = Work(tab)
            self._download = button(SAVE[RESULT], "download", self._save, main=True)
        self._drawing = asyncio.Lock()
        self._is_waiting = False

    def show(self, role: Role, number: int | None) -> "asyncio.Task[None]":
        """Starts at once, beside the caller's own work."""
        self._role, self._number = role, number
        return asyncio.create_task(self._draw())

    @property
    def _face(self) -> DraftFace | None:
        photo = self._desk.draft.photo(self._role)
        return photo.faces.get(self._number) if photo and self._number else None

    @property
    def _host(self) -> DraftFace | None:
        """The face of the target that the corrected face has a part in."""
        draft = self._desk.draft
        for host, donor in draft.pairs.items():
            is_meant = self._number == (host if self._role == "target" else donor)
            if is_meant and draft.target and host in draft.target.faces:
                return draft.target.faces[host]
        return None

    async def _draw(self) -> None:
        # While the head is dragged, each picture is finished and the requests between are merged.
        if self._is_waiting:
            return
        self._is_waiting = True
        async with self._drawing:
            self._is_waiting = False
            await self._draw_now()

    async def _draw_now(self) -> None:
        kind, draft, face, host = self._kind.value, self._desk.draft, self._face, self._host
        is_ready = bool(face if kind == HEAD else host)
        is_video = bool(draft.target and draft.target.video)
        self.visible, self._missing.visible = bool(face), not is_ready
        for each, area in zip(KINDS, (self._result, self._layers, self._head_area), strict=True):
            area.visible = is_ready and each == kind
        self._download.text = SAVE[kind]
        self._download.enabled = is_ready and (kind == HEAD or not is_video)
        if face and kind == HEAD:
            angles = self._yaw.value or 0, self._pitch.value or 0
            if patch := await self._work.run("Turning", lambda _: _head(face, draft, *angles)):
                self._head.show(patch)
        elif host and kind == RESULT:
            if patch := await self._work.run("Swapping", lambda _: _result(draft, host)):
                self._result.show(patch)
        elif host and (urls := await self._work.run("Swapping", lambda _: _urls(draft, host))):
            for card, url in zip(self._cards.values(), urls, strict=True):
                card.props["src"] = url

    def _turn(self, event: events.GenericEventArguments) -> None:
        for control, share in (self._yaw, event.args["x"]), (self._pitch, -event.args["y"]):
            most = control.props["max"]
            control.value = min(max((control.value or 0) + DEG_ACROSS_STAGE * share, -most), most)

    async def _save(self) -> None:
        kind, draft, face = self._kind.value, self._desk.draft, self._face
        if face and kind == HEAD:
            await self._saving.download(
                "Reconstructing",
                renamed(face.picture.name, str(self._number), ".face"),
                lambda path, _: save_face(face.reconstruction(draft.method), path),
            )
        elif draft.target and kind == LAYERS:
            name = renamed(draft.target.picture.name, "layers", ".zip")
            await self._saving.download("Swapping", name, lambda path, _: _zip(draft, path))
        else:
            await self._desk.download_picture(self._saving)


def _card(name: str) -> ui.element:
    with box("card", "figure"):
        picture = image("", f"Layer: {name}")
        with box("caption", "figcaption"):
            ui.label("Hair and occluders" if name == "hair" else name.title())
    return picture


def _head(face: DraftFace, draft: DraftSwap, yaw_deg: float, pitch_deg: float) -> Patch:
    reconstruction = face.reconstruction(draft.method)
    head = render_head(reconstruction, yaw_deg=yaw_deg, pitch_deg=pitch_deg, size_px=HEAD_PX)
    return Patch(data_url(head, backdrop=BACKDROP), (0, 0, HEAD_PX, HEAD_PX))


def _result(draft: DraftSwap, host: DraftFace) -> Patch:
    return patch_of(draft.preview(host.close_up))


def _urls(draft: DraftSwap, host: DraftFace) -> list[str]:
    window = host.close_up
    layers = draft.layers(window)
    pictures = *layer_pictures(window.picture, layers).values(), flatten(window.picture, layers)
    return [data_url(picture) for picture in pictures]


def _zip(draft: DraftSwap, path: Path) -> None:
    assert draft.target
    with ZipFile(path, "w") as archive:
        for name, picture in layer_pictures(draft.target.picture, draft.layers()).items():
            archive.writestr(f"{name}.png", encode_picture(picture, ".png"))
