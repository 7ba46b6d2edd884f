"""Try-on: a salon's library of hairstyles, and one customer in each of them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nicegui import ui

from facegraft.errors import FacegraftError
from facegraft.jobs.try_on.photo import add_hairstyle, try_on
from facegraft.pipeline.analyze import Analysis, analyze
from facegraft.storage.hairstyles import find_hairstyle, hairstyle_paths, load_hairstyle, place_for
from facegraft.studio.editing.history import Exchange, History
from facegraft.studio.editing.window import window_on
from facegraft.studio.pictures import data_url
from facegraft.studio.results import Download
from facegraft.studio.tabs import File, Tab
from facegraft.studio.view import View
from facegraft.studio.widgets import (
    Drop,
    as_sentence,
    box,
    button,
    confirm,
    hint,
    icon_button,
    image,
    placeholder,
    section,
)
from facegraft.studio.work import Work
from facegraft.video.editing import Progress

CARD_PX = 700
"""Sharp enough for three across a printed page."""
MOST_CUSTOMERS = 4
"""That the history keeps for Undo, since each holds a whole photo."""


@dataclass(frozen=True)
class _Style:
    path: Path
    name: str
    urls: tuple[str, ...]
    """A picture for each view, and none if the file is damaged."""
    notes: tuple[str, ...]


class TryOnView(View[Analysis | None]):
    """Its state is the customer. The library is on disk, where every tab shares it."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(
            tab, History(None, is_too_large=lambda states: len(set(states)) > MOST_CUSTOMERS)
        )
        self._library = tab.settings.library
        self._wearer: Analysis | None = None
        self._new_views: list[File] = []
        self._styles: dict[tuple[Path, int], _Style] = {}
        """As `_wearer` wears them, by file and its time."""
        self._coming = self._styles
        with self.panel:
            self._build_panel()
        with self.main, box("pane"):
            self._work = Work(tab)
            with placeholder(
                "content_cut",
                "The library is empty",
                "Add a hairstyle from a photo of somebody who wears it. Then drop a customer's"
                " photo to see them in every style.",
            ) as self._welcome:
                pass
            self._grid = box("cards")
        with self.foot:
            self._saving = Download(tab, lambda: (self.state, tuple(self._styles)))

    def _build_panel(self) -> None:
        with section("Customer"):
            self._drop = Drop(self.tab, "Customer's photo", "Drop a photo", self._take_customer)
            hint("Best from the front, in even light. It is never stored.")
            with box("line"):
                self._print = button("Print", "print", lambda: ui.run_javascript("print()"))
                self._next = button("Next customer", None, self._forget, main=True)
        with section("Add a style"):
            self._views = Drop(
                self.tab,
                "Photos of a style",
                "Drop one or more views",
                self._hold,
                multiple=True,
                takes_strays=False,
            )
            self._name = ui.input("Name", on_change=self._show_adding).props("outlined dense")
            self._name.on("keydown.enter", self._add)
            self._adding = Work(self.tab)
            self._add_button = button("Add to the library", "add", self._add)
            hint("The library is kept on this computer, for every customer.")

    async def show(self) -> None:
        customer = self.state
        if customer is not self._wearer:  # Nothing of the last customer stays, even in a file.
            self._wearer, self._styles = customer, {}
            self._grid.clear()
            self._print.disable()
            self._saving.discard()
        known = self._styles
        self._show_adding()
        self._next.enabled = any(
            [customer, *(each for each, _ in self.history.past + self.history.future)]
        )
        self._drop.holds(customer.picture.name if customer else "")

        def draw(progress: Progress) -> None:
            paths = hairstyle_paths(self._library) if self._library.exists() else []
            for done, path in enumerate(paths):
                progress("Trying on" if customer else "Opening styles", done, len(paths))
                key = path, path.stat().st_mtime_ns
                styles[key] = known.get(key) or self._worn(path, customer)

        styles = self._coming = dict[tuple[Path, int], _Style]()
        await self._work.run("Opening styles", draw)
        if styles is self._coming:  # After Cancel, those that were finished are shown.
            self._show(dict(styles))

    def _worn(self, path: Path, customer: Analysis | None) -> _Style:
        try:
            style = load_hairstyle(path)
        except FacegraftError as error:
            return _Style(path, path.stem, (), (self.tab.describe(error),))
        own = [view.analysis.picture for view in style.views]
        pictures = try_on(customer, style) if customer else own
        urls = tuple(data_url(window_on(picture, CARD_PX).picture) for picture in pictures)
        notes = tuple(map(as_sentence, style.warnings))
        return _Style(path, style.name, urls, notes)

    def _show(self, styles: dict[tuple[Path, int], _Style]) -> None:
        self._styles, self._welcome.visible, self._grid.visible = styles, not styles, bool(styles)
        self._print.enabled = bool(styles and self.state)
        with self._grid.clear():
            for style in styles.values():
                for view in range(len(style.urls) or 1):
                    self._card(style, view)

    def _card(self, style: _Style, view: int) -> None:
        title = style.name if len(style.urls) < 2 else f"{style.name}, view {view + 1}"
        with box("card", "figure"):
            if style.urls:
                image(style.urls[view], title)
            with box("caption", "figcaption"):
                ui.label(title)
                if self.state and style.urls:
                    save = partial(self._save, self.state, style.path, view, title)
                    icon_button("download", f"Download {title}", save)
                icon_button("delete", f"Remove {style.name}", partial(self._remove, style))
            for note in () if view else style.notes:
                hint(note).classes("note")

    async def _take_customer(self, files: list[File]) -> None:
        found = await self._drop.work.run("Fitting", lambda _: analyze(files[0].take_picture()))
        if found:
            await self.finish(found)

    async def _forget(self) -> None:
        """No Undo brings a customer back after this."""
        self._drop.work.cancel()
        self.history.forget(None)
        await self.refresh()

    async def _save(self, customer: Analysis, path: Path, view: int, title: str) -> None:
        await self._saving.save(
            "Trying on",
            f"{title}.jpg",
            lambda to, _: try_on(customer, load_hairstyle(path))[view].save(to),
        )

    def _show_adding(self) -> None:
        self._add_button.enabled = bool(self._new_views and (self._name.value or "").strip())

    async def _hold(self, files: list[File]) -> None:
        for file in self._new_views:
            file.remove()
        self._new_views = files
        self._views.holds(", ".join(file.name for file in files))
        if files and not self._name.value:
            self._name.value = Path(files[0].name).stem
        self._show_adding()

    async def _add(self) -> None:
        """The style is made aside, and enters the library only if nobody has cancelled."""
        name, files = (self._name.value or "").strip(), self._new_views
        if self._adding.is_busy or not self._add_button.enabled:
            return

        def make(_: Progress) -> Exchange:
            place_for(name, self._library)
            aside = self.tab.new_folder()
            add_hairstyle([file.picture() for file in files], name, aside)
            return Exchange({place_for(name, self._library): find_hairstyle(name, aside)})

        if exchange := await self._adding.run("Adding the style", make):
            self._name.value = ""
            await self._hold([])
            await self.finish(self.state, exchange)

    async def _remove(self, style: _Style) -> None:
        with self:
            if await confirm(f"Remove {style.name} from the library?", "Remove"):
                spare = self.tab.new_folder() / style.path.name
                await self.finish(self.state, Exchange({style.path: spare}))
