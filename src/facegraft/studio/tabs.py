"""What belongs to one browser tab, and the routes by which its files come and go."""

import os
import re
import secrets
import shutil
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from threading import Event

import anyio
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse
from starlette.requests import ClientDisconnect

from facegraft.batch.outcome import describe_error
from facegraft.media.picture import Picture
from facegraft.media.reading import decode_picture
from facegraft.studio.settings import Settings

_FOR_THE_COMMAND = re.compile(r"(^|\s)--[a-z]|`facegraft ")


@dataclass(frozen=True)
class File:
    """In a folder of its own, under a name that any file system takes."""

    path: Path
    name: str
    """As the user knows it."""

    @property
    def key(self) -> str:
        return self.path.parent.name

    def picture(self) -> Picture:
        return decode_picture(self.path.read_bytes(), self.name)

    def take_picture(self) -> Picture:
        """The picture, which is then in memory only."""
        try:
            return self.picture()
        finally:
            self.remove()

    def remove(self) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)


@dataclass(frozen=True, eq=False)
class Tab:
    folder: Path
    """Its name is a secret that only this tab's page is told."""
    settings: Settings
    pool: Executor
    closed: Event = field(default_factory=Event)
    files: dict[str, File] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"/files/{self.folder.name}"

    def new_folder(self) -> Path:
        folder = self.folder / secrets.token_hex(8)
        folder.mkdir(parents=True)
        return folder

    def new_file(self, name: str) -> File:
        given = PurePosixPath(name)
        stem, suffix = re.sub(r"[^\w-]+", "_", given.stem), re.sub(r"[^\w.]", "", given.suffix)
        file = File(self.new_folder() / f"{stem[:40] or 'file'}{suffix[:8]}", name)
        self.files[file.key] = file
        return file

    def url_of(self, file: File) -> str:
        return f"{self.url}/{file.key}"

    def describe(self, error: Exception) -> str:
        """One sentence, in which files have the names that the user knows."""
        text = describe_error(error)
        for file in list(self.files.values()):
            text = text.replace(str(file.path), file.name)
        for folder in self.folder, self.settings.library:
            text = text.replace(f"{folder}{os.sep}", "")
        cause, *advice = text.rstrip(".").split("; ")
        return f"{'; '.join([cause, *filter(None, map(_without_commands, advice))])}."


def _without_commands(advice: str) -> str:
    """Those of its alternatives that do not need the command line."""
    alternatives = re.split(r",? or ", advice)
    kept = [each for each in alternatives if not _FOR_THE_COMMAND.search(each)]
    return advice if kept == alternatives else " or ".join(kept).removeprefix("or ")


@dataclass(frozen=True, eq=False)
class Tabs:
    folder: Path
    settings: Settings
    pool: Executor
    _open: dict[str, Tab] = field(default_factory=dict)

    def open(self) -> Tab:
        tab = Tab(self.folder / secrets.token_hex(16), self.settings, self.pool)
        self._open[tab.folder.name] = tab
        return tab

    def close(self, tab: Tab) -> None:
        """Stop its work and delete its files."""
        tab.closed.set()
        self._open.pop(tab.folder.name, None)
        shutil.rmtree(tab.folder, ignore_errors=True)

    def close_all(self) -> None:
        for tab in list(self._open.values()):
            self.close(tab)

    def routes(self) -> APIRouter:
        router = APIRouter(prefix="/files/{secret}")
        router.add_api_route("", self._receive, methods=["POST"])
        router.add_api_route("/close", self._leave, methods=["POST"])
        router.add_api_route("/{key}", self._send)
        return router

    async def _receive(self, secret: str, name: str, request: Request) -> str:
        """The body is the file. NiceGUI's own upload would leave copies outside our folder."""
        file = self._tab(secret).new_file(name)
        try:
            async with await anyio.open_file(file.path, "wb") as stored:
                async for chunk in request.stream():
                    await stored.write(chunk)
        except BaseException as error:
            file.remove()
            if isinstance(error, OSError | ClientDisconnect):
                raise HTTPException(507) from error
            raise
        return file.key

    async def _send(self, secret: str, key: str) -> FileResponse:
        file = self._tab(secret).files.get(key)
        if file is None or not file.path.is_file():
            raise HTTPException(404)
        return FileResponse(file.path, filename=file.name, headers={"Cache-Control": "no-store"})

    async def _leave(self, secret: str) -> None:
        self.close(self._tab(secret))

    def _tab(self, secret: str) -> Tab:
        if secret not in self._open:
            raise HTTPException(404)
        return self._open[secret]
