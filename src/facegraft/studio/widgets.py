"""The small parts that the views are built from. What users named goes in as text or as a prop."""

from collections.abc import Awaitable, Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from nicegui import events, ui

from facegraft.media.files import PICTURE_SUFFIXES, output_suffix_for
from facegraft.media.picture import Picture
from facegraft.studio.pictures import data_url
from facegraft.studio.settings import MEGABYTE
from facegraft.studio.tabs import File, Tab
from facegraft.studio.work import Work, clear_errors


class Drop(ui.element, component="static/drop.js"):
    """Takes files by dropping or choosing. Its `work` shows what then becomes of them."""

    def __init__(
        self,
        tab: Tab,
        name: str,
        prompt: str,
        on_files: Callable[[list[File]], Awaitable[object]],
        *,
        suffixes: Iterable[str] = PICTURE_SUFFIXES,
        multiple: bool = False,
        takes_strays: bool = True,
    ) -> None:
        """`takes_strays` is for files that are dropped elsewhere in its view."""
        super().__init__()
        self.props.update(
            name=name, prompt=prompt, url=tab.url, multiple=multiple, strays=takes_strays
        )
        limit = tab.settings.max_upload_mb * MEGABYTE
        self.props.update(accept=",".join(sorted(suffixes)), limit=limit)
        self.work = Work(tab)

        async def received(event: events.GenericEventArguments) -> None:
            await on_files([tab.files[key] for key in event.args["keys"]])

        self.on("started", lambda: clear_errors(self.client.content))
        self.on("received", received)
        self.on("problem", lambda event: self.work.complain(event.args["sentence"]))

    def holds(self, name: str = "") -> None:
        self.props["held"] = name


def box(classes: str, tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


@contextmanager
def section(title: str) -> Iterator[ui.element]:
    with box("section", "section") as element:
        ui.label(title).classes("heading").props("role=heading aria-level=2")
        yield element


def hint(text: str = "") -> ui.label:
    return ui.label(text).classes("hint")


def button(
    text: str, icon: str | None, on_click: Callable[[], object], *, main: bool = False
) -> ui.button:
    look = "unelevated" if main else "outline"
    return ui.button(text, icon=icon, on_click=on_click).props(f"no-caps {look}")


def choice(
    name: str, options: Mapping[Any, str], on_change: Callable[[Any], object], value: object = None
) -> ui.toggle:
    """Without a `value`, the first option starts chosen."""
    value = value or next(iter(options))
    toggle = ui.toggle(dict(options), value=value, on_change=lambda event: on_change(event.value))
    toggle.props["aria-label"] = name
    return toggle.props("no-caps unelevated spread role=group").classes("choice")


def field(name: str, options: Mapping[Any, str], on_change: Callable[[Any], object]) -> ui.toggle:
    """A `choice` with its name beside it."""
    with box("field"):
        ui.label(name)
        return choice(name, options, on_change)


def slider(
    name: str, low: int, high: int, value: int, on_change: Callable[[], object]
) -> ui.slider:
    with box("field"):
        ui.label(name)
        control = ui.slider(min=low, max=high, value=value, on_change=lambda: on_change())
    control.props["aria-label"] = name
    return control


def image(url: str, name: str = "") -> ui.element:
    element = ui.element("img")
    element.props.update(src=url, alt=name)
    return element


@contextmanager
def placeholder(icon: str, title: str, text: str) -> Iterator[ui.element]:
    """What stands in the place of a result until there is one."""
    with box("placeholder") as element:
        ui.icon(icon)
        ui.label(title).classes("title")
        ui.label(text).visible = bool(text)
        yield element


def renamed(name: str, ending: str, suffix: str | None = None) -> str:
    """The name of a download. Without a `suffix`, it keeps the format of the file of `name`."""
    return f"{PurePosixPath(name).stem}-{ending}{suffix or output_suffix_for(name)}"


def as_sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:]}."


class Chips(ui.element):
    """A row of pictures that are buttons. They outlive a choice, and so keep the focus."""

    def __init__(self, on_click: Callable[[int], object]) -> None:
        super().__init__()
        self.classes("chips")
        self._on_click = on_click
        self._pictures: Mapping[int, Picture] = {}
        self._chips: dict[int, tuple[ui.element, ui.element]] = {}
        self.urls: dict[int, str] = {}

    def show(
        self,
        pictures: Mapping[int, Picture],
        noun: str,
        chosen: Container[int | None],
        badges: Mapping[int, str] | None = None,
    ) -> None:
        """`badges` are the addresses of small pictures for the corners."""
        if pictures != self._pictures:
            self._pictures = pictures
            self.urls = {number: data_url(picture) for number, picture in pictures.items()}
            with self.clear():
                self._chips = {number: self._chip(number) for number in pictures}
        for number, (chip, badge) in self._chips.items():
            chip.props.update({"aria-label": f"{noun} {number}", "aria-pressed": number in chosen})
            badge.props["src"] = url = (badges or {}).get(number)
            badge.visible = bool(url)

    def _chip(self, number: int) -> tuple[ui.element, ui.element]:
        with box("chip", "button").on("click", lambda: self._on_click(number), args=[]) as chip:
            image(self.urls[number])
            badge = image("")
            ui.label(str(number))
        return chip, badge


def icon_button(icon: str, name: str, on_click: Callable[[], object]) -> ui.button:
    element = ui.button(icon=icon, on_click=on_click).props("flat dense")
    element.props.update({"aria-label": name, "title": name})
    return element


async def confirm(question: str, verb: str) -> bool:
    with ui.dialog() as dialog, ui.card():
        ui.label(question)
        with box("line full-width"):
            button("Keep", None, dialog.close).props("autofocus")
            button(verb, None, lambda: dialog.submit(True), main=True)
    answer = await dialog
    dialog.delete()
    return bool(answer)
