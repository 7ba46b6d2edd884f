"""What corrections lead to, beside them: the result, its three layers, or the head in 3D."""

import asyncio
from pathlib import Path
from zipfile import ZipFile

from nicegui import events, ui

from facegraft.jobs.reconstruct.photo import render_head
from facegraft.media.writing import encode_picture
from facegraft.method import Method
from facegraft.pipeline.layer_pictures import LAYER_NAMES
from facegraft.storage.face_file import save_face
from facegraft.studio.editing.face import EditedFace
from facegraft.studio.editing.history import History
from facegraft.studio.editing.swap import Recipe, SwapState
from facegraft.studio.pictures import Patch, data_url, patch_of
from facegraft.studio.results import Download, Preview
from facegraft.studio.stage import Stage, detail_of
from facegraft.studio.tabs import Tab
from facegraft.studio.views.swap import save_result
from facegraft.studio.widgets import box, button, choice, hint, image, placeholder, renamed, slider

RESULT, LAYERS, HEAD = KINDS = "Result", "Layers", "3D head"
SAVE = {RESULT: "Download", LAYERS: "Download the layers", HEAD: "Save as .face"}
HEAD_PX = 480
MOST_TURN_DEG, MOST_TILT_DEG = 75, 40
DEG_ACROSS_STAGE = 150
BACKDROP = (27, 33, 35)


class Outcome(ui.element):
    def __init__(self, tab: Tab, history: History[SwapState], foot: ui.element) -> None:
        super().__init__()
        self._history = history
        with self.classes("pane"):
            self._kind = choice("Show", {kind: kind for kind in KINDS}, lambda _: self.draw())
            self._preview = Preview(tab, self.draw)
            with placeholder(
                "compare", "Nothing is swapped yet", "Pair this face in the Swap view."
            ) as self._missing:
                pass
            self._result = Stage("Corrected result", tab)
            with box("cards layers") as self._layers:
                self._cards = {name: _card(name) for name in (*LAYER_NAMES, "together")}
            with box("group") as self._head_area:
                self._head = Stage("Reconstructed head", tab).on("turn", self._turn)
                self._head.use("turn")
                self._yaw = slider("Turn", -MOST_TURN_DEG, MOST_TURN_DEG, 25, self.draw)
                self._pitch = slider("Tilt", -MOST_TILT_DEG, MOST_TILT_DEG, 0, self.draw)
        with foot:
            hint()
            self._saving = Download(
                tab, lambda: (history.state.recipe, history.state.face, history.state.method)
            )
            self._download = button(SAVE[RESULT], "download", self._save, main=True)
        self._drawing = asyncio.Lock()
        self._is_waiting = False

    async def draw(self) -> None:
        if self._kind.value != HEAD:
            await self._draw_now()
            return
        # While the head is dragged, each picture is finished and the requests between are merged.
        if self._is_waiting:
            return
        self._is_waiting = True
        async with self._drawing:
            self._is_waiting = False
            await self._draw_now()

    async def _draw_now(self) -> None:
        kind, state = self._kind.value, self._history.state
        recipe, face, host, method = state.recipe, state.face, state.host, state.method
        is_ready = bool(face and (kind == HEAD or host))
        is_video = bool(state.target and state.target.video)
        self.visible, self._missing.visible = bool(face), not is_ready
        for each, area in zip(KINDS, (self._result, self._layers, self._head_area), strict=True):
            area.visible = is_ready and each == kind
        self._download.text = SAVE[kind]
        self._download.enabled = is_ready and (kind == HEAD or not is_video)
        if face and kind == HEAD:
            angles = self._yaw.value or 0, self._pitch.value or 0
            if patch := await self._preview.draw(
                (face, method, angles), "Turning", lambda _: _head(face, method, *angles)
            ):
                self._head.show(patch)
        elif not (face and host and recipe):
            self._preview.blank()
        elif kind == RESULT:
            if patch := await self._preview.draw(
                (recipe, host, kind), "Swapping", lambda _: patch_of(recipe.preview(host.close_up))
            ):
                self._result.show(patch, detail=detail_of(lambda: [recipe.result()]))
        elif urls := await self._preview.draw(
            (recipe, host, kind), "Swapping", lambda _: _urls(recipe, host)
        ):
            for card, url in zip(self._cards.values(), urls, strict=True):
                card.props["src"] = url

    def _turn(self, event: events.GenericEventArguments) -> None:
        for control, share in (self._yaw, event.args["x"]), (self._pitch, -event.args["y"]):
            most = control.props["max"]
            control.value = min(max((control.value or 0) + DEG_ACROSS_STAGE * share, -most), most)

    async def _save(self) -> None:
        kind, state = self._kind.value, self._history.state
        recipe, face = state.recipe, state.face
        if face and kind == HEAD:
            await self._saving.save(
                "Reconstructing",
                renamed(face.picture.name, str(state.number(state.role)), ".face"),
                lambda path, _: save_face(face.reconstruction(state.method), path),
            )
        elif recipe and kind == LAYERS:
            name = renamed(recipe.target.picture.name, "layers", ".zip")
            await self._saving.save("Swapping", name, lambda path, _: _zip(recipe, path))
        elif recipe:
            await save_result(self._saving, recipe)


def _card(name: str) -> ui.element:
    with box("card", "figure"):
        picture = image("", f"Layer: {name}")
        with box("caption", "figcaption"):
            ui.label("Hair and occluders" if name == "hair" else name.title())
    return picture


def _head(face: EditedFace, method: Method, yaw_deg: float, pitch_deg: float) -> Patch:
    reconstruction = face.reconstruction(method)
    head = render_head(reconstruction, yaw_deg=yaw_deg, pitch_deg=pitch_deg, size_px=HEAD_PX)
    return Patch(data_url(head, backdrop=BACKDROP), (0, 0, HEAD_PX, HEAD_PX))


def _urls(recipe: Recipe, host: EditedFace) -> list[str]:
    window = host.close_up
    pictures = *recipe.layer_pictures(window).values(), recipe.preview(window).picture
    return [data_url(picture) for picture in pictures]


def _zip(recipe: Recipe, path: Path) -> None:
    with ZipFile(path, "w") as archive:
        for name, picture in recipe.layer_pictures().items():
            archive.writestr(f"{name}.png", encode_picture(picture, ".png"))
