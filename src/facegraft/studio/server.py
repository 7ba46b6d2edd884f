"""Serve the studio on loopback until it is stopped, and then delete all that it was given."""

import secrets
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from filelock import FileLock
from nicegui import Client, ui

from facegraft.studio.guards import LOOPBACK, guard
from facegraft.studio.page import STATIC, build_page
from facegraft.studio.settings import MEGABYTE, Settings
from facegraft.studio.tabs import Tabs

FOLDER_PREFIX = "facegraft-studio-"
RECONNECT_S = 120
"""A tab that has been out of touch for this long counts as closed."""


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    return socket.create_server((LOOPBACK, port))


def serve(listener: socket.socket, settings: Settings, on_ready: Callable[[str], object]) -> None:
    """`on_ready` is given the page's address. NiceGUI allows one studio in a process."""
    with _own_folder() as folder, ThreadPoolExecutor() as pool:
        tabs, secret = Tabs(folder, settings, pool), secrets.token_hex(16)
        config = uvicorn.Config(
            _app(tabs, secret),
            log_level="error",
            proxy_headers=False,
            ws_per_message_deflate=False,  # Most of the traffic is JPEG.
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        query = f"?run={secret}" if settings.run else ""
        on_ready(f"http://{LOOPBACK}:{listener.getsockname()[1]}/{query}")
        try:
            server.run([listener])
        finally:
            tabs.close_all()


def _app(tabs: Tabs, secret: str) -> FastAPI:
    """A run shows its originals, so it opens only at the address that holds `secret`."""
    app = FastAPI(openapi_url=None)
    guard(app, tabs.settings.max_upload_mb * MEGABYTE)
    app.include_router(tabs.routes())

    @ui.page("/")
    def page(client: Client, run: str = "") -> None:
        tab = tabs.open()
        client.on_delete(lambda: tabs.close(tab))
        build_page(
            tab, tabs.settings.run if secrets.compare_digest(run.encode(), secret.encode()) else ()
        )

    ui.run_with(
        app,
        title="facegraft studio",
        favicon=(STATIC / "icon.svg").read_text(),
        language="en-US",
        tailwind=False,
        reconnect_timeout=RECONNECT_S,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return app


@contextmanager
def _own_folder() -> Iterator[Path]:
    """Private to the user. Those of studios that were killed, whose lock is free, go first."""
    for lock in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*/lock"):
        with suppress(OSError):
            if not lock.parent.is_symlink():
                with FileLock(lock, blocking=False):
                    pass
                shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX) as folder,
        FileLock(Path(folder, "lock")),
    ):
        yield Path(folder)
