"""The frame of the page. Views stay built while they are hidden, so switching loses nothing."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from nicegui import ui

from facegraft.studio.editing.review import Review
from facegraft.studio.editing.swap import swap_history
from facegraft.studio.tabs import Tab
from facegraft.studio.view import View
from facegraft.studio.views.anonymize import AnonymizeView
from facegraft.studio.views.best_take import BestTakeView
from facegraft.studio.views.correct import CorrectView
from facegraft.studio.views.label import LabelView
from facegraft.studio.views.swap import SwapView
from facegraft.studio.views.try_on import TryOnView
from facegraft.studio.widgets import box, hint, image

STATIC = Path(__file__).with_name("static")


def build_page(tab: Tab, run: tuple[Review, ...] = ()) -> None:
    """With a `run` to review, it opens on Anonymize."""
    ui.add_css(STATIC / "studio.css")
    ui.colors(primary="#0f766e")
    with box("bar", "header"):
        with box("brand"):
            image(f"data:image/svg+xml,{quote((STATIC / 'icon.svg').read_text())}")
            ui.label("facegraft")
        names = ui.tabs().props("no-caps active-color=primary")
        hint("Your photos stay on this computer").classes("promise")
    swap = swap_history()
    views: dict[str, View[Any]] = {
        "Swap": SwapView(tab, swap),
        "Correct": CorrectView(tab, swap),
        "Best take": BestTakeView(tab),
        "Try-on": TryOnView(tab),
        "Anonymize": AnonymizeView(tab, run),
        "Label": LabelView(tab),
    }

    async def switch() -> None:
        for name, view in views.items():
            view.visible = name == names.value
        await views[str(names.value)].refresh()

    first = "Anonymize" if run else "Swap"
    with names:
        for name, view in views.items():
            ui.tab(name)
            view.props["aria-label"], view.visible = name, name == first
    names.value = first
    names.on_value_change(switch)
    ui.timer(0, switch, once=True)
