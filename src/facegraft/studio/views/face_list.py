"""The audit of one file: a row for each face and each drawn box, with what became of it and why."""

from collections import Counter
from collections.abc import Callable

from nicegui import ui

from facegraft.jobs.anonymize.outcome import Status
from facegraft.studio.editing.photo import THUMBNAIL_PX
from facegraft.studio.editing.review import DrawnBox, Entry
from facegraft.studio.editing.window import Window, window_on
from facegraft.studio.pictures import data_url
from facegraft.studio.widgets import box, choice, hint, icon_button, image

VERBS: dict[Status, str] = {"replaced": "Replace", "covered": "Cover", "spared": "Spare"}


class FaceList(ui.element):
    """A row stays where it is when its face is corrected, under the pointer and with the focus."""

    def __init__(
        self,
        decide: Callable[[int, Status], object],
        remove: Callable[[DrawnBox], object],
        go_to_frame: Callable[[int], object],
    ) -> None:
        super().__init__()
        self.decide, self.remove_box, self.go_to_frame = decide, remove, go_to_frame
        self._file: object = None
        self._rows: dict[int | DrawnBox, _Row] = {}
        with self.classes("group"):
            self._summary = ui.label().props("role=status")

    def show(self, file: object, entries: list[Entry], window: Window) -> None:
        """`window` is on the original."""
        counts = Counter(each.outcome.status for each in entries if isinstance(each.subject, int))
        summary = ", ".join(f"{counts[status]} {status}" for status in VERBS if counts[status])
        self._summary.text = f"{summary or 'No face was found'}."
        kept = {entry.subject for entry in entries} if file is self._file else set()
        for gone in self._rows.keys() - kept:
            self._rows.pop(gone).delete()
        self._file = file
        for entry in sorted(entries, key=lambda each: -each.outcome.doubt):
            if entry.subject not in self._rows:
                with self:
                    self._rows[entry.subject] = _Row(entry, window, self)
            self._rows[entry.subject].show(entry)


def title_of(entry: Entry) -> str:
    return f"{'Face' if isinstance(entry.subject, int) else 'Box'} {entry.number}"


class _Row(ui.element):
    def __init__(self, entry: Entry, window: Window, owner: FaceList) -> None:
        super().__init__()
        subject, face = entry.subject, entry.outcome
        self._is_showing = False
        with self.classes("entry"):
            if (frame := face.frame) is None:
                head = window.box_of(face.box, 2)
                image(data_url(window_on(window.picture, THUMBNAIL_PX, head).picture))
            else:
                icon_button("movie", f"Show frame {frame}", lambda: owner.go_to_frame(frame))
            with box(""):
                self._reason = hint()
                if isinstance(subject, int):
                    self._control: ui.element = choice(
                        "Face",
                        VERBS,
                        lambda status: None if self._is_showing else owner.decide(subject, status),
                        face.status,
                    )
            if isinstance(subject, DrawnBox):
                self._control = icon_button(
                    "close", "Take it off", lambda: owner.remove_box(subject)
                )

    def show(self, entry: Entry) -> None:
        face, title = entry.outcome, title_of(entry)
        reason = face.reason
        if isinstance(drawn := entry.subject, DrawnBox) and drawn.frame is not None:
            reason = f"in frames {drawn.rows[0].first_frame} to {drawn.rows[-1].last_frame}"
        self._reason.text = f"{title}: {', '.join(filter(None, [face.status, reason]))}"
        if isinstance(self._control, ui.toggle):
            self._is_showing = True  # What became of a face is no decision of the user's.
            self._control.props["aria-label"], self._control.value = title, face.status
            self._is_showing = False
        else:
            self._control.props["aria-label"] = f"Take off {title.lower()}"
