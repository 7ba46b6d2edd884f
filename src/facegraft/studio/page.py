"""The frame of the page. Views stay built while they are hidden, so switching loses nothing."""

from pathlib import Path
from urllib.parse import quote

from nicegui import ui

from facegraft.studio.desk import Desk
from facegraft.studio.tabs import Tab
from facegraft.studio.views.anonymize import AnonymizeView
from facegraft.studio.views.correct import CorrectView
from facegraft.studio.views.label import LabelView
from facegraft.studio.views.swap import SwapView
from facegraft.studio.views.try_on import TryOnView
from facegraft.studio.widgets import View, box, hint, image

STATIC = Path(__file__).with_name("static")


def build_page(tab: Tab) -> None:
    ui.add_css(STATIC / "studio.css")
    ui.colors(primary="#0f766e")
    with box("bar", "header"):
        with box("brand"):
            image(f"data:image/svg+xml,{quote((STATIC / 'icon.svg').read_text())}")
            ui.label("facegraft")
        names = ui.tabs().props("no-caps active-color=primary")
        hint("Your photos stay on this computer").classes("promise")
    desk = Desk()
    views: dict[str, View] = {
        "Swap": SwapView(tab, desk),
        "Correct": CorrectView(tab, desk),
        "Try-on": TryOnView(tab),
        "Anonymize": AnonymizeView(tab),
        "Label": LabelView(tab),
    }

    async def switch() -> None:
        for name, view in views.items():
            view.visible = name == names.value
        await views[str(names.value)].refresh()

    with names:
        for name, view in views.items():
            ui.tab(name)
            view.props["aria-label"], view.visible = name, name == "Swap"
    names.value = "Swap"
    names.on_value_change(switch)
