"""The audit of one photo: a row for each face, with what became of it and why."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from nicegui import ui

from facegraft.jobs.anonymize.outcome import FaceOutcome, Status
from facegraft.model.mask import Box
from facegraft.studio.editing.photo import THUMBNAIL_PX
from facegraft.studio.editing.window import Window, window_on
from facegraft.studio.pictures import data_url
from facegraft.studio.widgets import box, choice, hint, image

VERBS: dict[Status, str] = {"replaced": "Replace", "covered": "Cover", "spared": "Spare"}
Decide = Callable[[FaceOutcome, Status], object]


class FaceList(ui.element):
    """A row stays where it is when its face is corrected, under the pointer and with the focus."""

    def __init__(self, decide: Decide) -> None:
        super().__init__()
        self._decide = decide
        self._window: Window | None = None
        self._rows: dict[Box, _Row] = {}
        with self.classes("group"):
            self._summary = ui.label().props("role=status")

    def show(self, faces: list[FaceOutcome], window: Window) -> None:
        """`window` is on the original photo."""
        counts = Counter(face.status for face in faces)
        summary = ", ".join(f"{counts[status]} {status}" for status in VERBS if counts[status])
        self._summary.text = f"{summary or 'No face was found'}."
        kept = {face.box for face in faces} if window is self._window else set()
        for gone in self._rows.keys() - kept:
            self._rows.pop(gone).delete()
        self._window = window
        for number, face in sorted(enumerate(faces, 1), key=lambda each: -each[1].doubt):
            if face.box not in self._rows:
                with self:
                    self._rows[face.box] = _Row(face, window, self._decide)
            self._rows[face.box].show(number, face)


class _Row(ui.element):
    def __init__(self, face: FaceOutcome, window: Window, decide: Decide) -> None:
        super().__init__()
        self._face = face
        head = window.box_of(face.box, 2)
        with self.classes("entry"):
            image(data_url(window_on(window.picture, THUMBNAIL_PX, head).picture))
            with box(""):
                self._reason = hint()
                self._toggle = choice("Face", VERBS, lambda: self._chosen(decide), face.status)

    def show(self, number: int, face: FaceOutcome) -> None:
        self._face = face
        self._reason.text = f"Face {number}: {', '.join(filter(None, [face.status, face.reason]))}"
        self._toggle.props["aria-label"], self._toggle.value = f"Face {number}", face.status

    def _chosen(self, decide: Decide) -> object:
        face, status = self._face, self._toggle.value
        if status == face.status:
            return None
        self._face = replace(face, status=status)
        return decide(face, status)
