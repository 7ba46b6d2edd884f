"""A view of the studio with no browser: its events are raised by hand, and its work can be held."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from anyio.from_thread import start_blocking_portal
from nicegui import app, background_tasks, ui
from nicegui.testing import UserInteraction, user_simulation

from facegraft.studio.page import build_page
from facegraft.studio.settings import Settings
from facegraft.studio.stage import Stage
from facegraft.studio.tabs import Tabs
from facegraft.studio.view import View
from facegraft.studio.widgets import Drop
from facegraft.studio.work import Work
from tests.studio.driving import MAX_UPLOAD_MB, PATIENCE_MS, decoded


@contextmanager
def simulated_page(folder, run=()):
    settings = Settings(library=folder / "library", label_set=None, max_upload_mb=MAX_UPLOAD_MB)
    # The event loop has a thread of its own, since Playwright's may be running in this one.
    with ThreadPoolExecutor(1) as pool, start_blocking_portal() as portal:
        tabs = Tabs(folder / "tabs", settings, pool)
        tab = tabs.open()
        with portal.wrap_async_context_manager(
            user_simulation(lambda: build_page(tab, run))
        ) as user:
            app.include_router(tabs.routes())
            faults = []
            app.on_exception(faults.append)
            portal.call(user.open, "/")
            yield Page(portal, user, tab)
            assert faults == []


class Page:
    """Names are looked up in the view that is open. Each action waits for all that follows it."""

    def __init__(self, portal, user, tab):
        self._portal, self._user, self.tab = portal, user, tab
        self._lasting, self._is_held = set(background_tasks.running_tasks), False

    def go(self, name):
        everything = list(self._user.client.layout.descendants())
        tabs = next(each for each in everything if isinstance(each, ui.tabs))
        self.view = next(
            each
            for each in everything
            if isinstance(each, View) and each.props["aria-label"] == name
        )
        self._do(tabs.set_value, name)
        self._do(lambda: background_tasks.create(self.view.refresh()))
        return self

    @property
    def state(self):
        return self.view.state

    def shown(self, kind=ui.element, name=None):
        """The visible elements of that kind, whose label or text is `name`."""
        return [
            each
            for each in self.view.descendants()
            if isinstance(each, kind)
            and all(part.visible for part in each.ancestors(include_self=True))
            and (name is None or name in _names_of(each))
        ]

    @property
    def text(self):
        return "\n".join(each.text for each in self.shown(ui.label))

    @property
    def errors(self):
        return [e.text for e in self.shown(ui.label) if e.text and e.props.get("role") == "alert"]

    def click(self, name):
        button = next(each for each in self.shown(name=name) if not isinstance(each, ui.label))
        assert getattr(button, "enabled", True), name
        self._raise(button, "click")

    def can_click(self, name):
        return any(each.enabled for each in self.shown(ui.button, name))

    def choose(self, name, value):
        self._do(self.shown(name=name)[-1].set_value, value)

    def slide(self, name, value):
        self._raise(self.shown(ui.slider, name)[0], "change", value)

    def drop(self, name, *paths, named=None):
        files = [self.tab.new_file(named or path.name) for path in paths]
        for file, path in zip(files, paths, strict=True):
            file.path.write_bytes(path.read_bytes())
        drop = self.shown(Drop, name)[0]
        self._raise(drop, "started")
        self._raise(drop, "received", {"keys": [file.key for file in files]})

    def point(self, event, **details):
        """On the view's first stage, in the picture's pixels."""
        self._raise(self.stage, event, json.loads(json.dumps(details, default=float)))

    @property
    def stage(self):
        return self.shown(Stage)[0]

    def pixels(self, stage=0, layer=0):
        return decoded(self.shown(Stage)[stage].slots["after"].children[layer].props["src"])

    def download(self, name="Download"):
        before = len(self.downloads)
        self.click(name)
        assert len(self.downloads) == before + 1, self.errors
        return self.downloads[-1]

    @property
    def downloads(self):
        return [each.content for each in self._user.download.http_responses]

    @contextmanager
    def held(self):
        """No work starts until the end, as on a slow machine."""
        gate = Event()
        self.tab.pool.submit(gate.wait)
        self._is_held = True
        try:
            yield
        finally:
            self._is_held = False
            gate.set()
        self._do(lambda: None)

    def cancel(self):
        """Stops all work, even what is too young to show a Cancel. A job itself may call this."""
        for each in list(self.view.descendants()):
            if isinstance(each, Work):
                self._portal.call(each.cancel)

    def _raise(self, element, event, details=None):
        self._do(UserInteraction(self._user, {element}, None).trigger, event, details)

    def _do(self, action, *arguments):
        async def act():
            with self._user:
                action(*arguments)
            await asyncio.sleep(0.01)
            async with asyncio.timeout(PATIENCE_MS / 1000):
                while not self._is_held and (
                    busy := background_tasks.running_tasks - self._lasting
                ):
                    await asyncio.wait(busy)

        self._portal.call(act)


def _names_of(element):
    named = (element.props.get(prop) for prop in ("aria-label", "name", "label"))
    return [*named, getattr(element, "text", None)]
