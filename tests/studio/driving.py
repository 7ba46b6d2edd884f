"""Start the studio as a user does, and work its page by what a user sees."""

import base64
import io
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import expect

PATIENCE_MS = 180_000
"""Only a failure waits this long, or a busy machine that has yet to compile a kernel."""
MAX_UPLOAD_MB = 20
DRAGGED = """files => {
  const dragged = new DataTransfer();
  for (const [name, data] of files)
    dragged.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
  return dragged;
}"""
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass(frozen=True)
class Studio:
    process: subprocess.Popen
    address: str
    folder: Path

    @property
    def port(self):
        return urlsplit(self.address).port

    @property
    def messages(self):
        return (self.folder / "messages.txt").read_text()

    def stored(self):
        """The files in its temporary folder, which is otherwise empty."""
        walk = os.walk(self.folder / "temporary")
        return {Path(folder, name) for folder, _, names in walk for name in names if name != "lock"}


@contextmanager
def running_studio(folder, *options, max_upload_mb=MAX_UPLOAD_MB):
    (folder / "temporary").mkdir(exist_ok=True)
    command = [sys.executable, "-m", "facegraft", "studio", "--no-browser", *options]
    command += ["--library", folder / "library", "--max-upload-mb", str(max_upload_mb)]
    # NiceGUI changes its ways when it finds pytest's variable.
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    environment["TMPDIR"] = str(folder / "temporary")
    with (
        (folder / "messages.txt").open("w") as messages,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=messages, env=environment, cwd=folder, text=True
        ) as process,
    ):
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, (folder / "messages.txt").read_text()
            yield Studio(process, address[0], folder)
        finally:
            process.terminate()


class Tab:
    """Names are looked up in the view that is open."""

    def __init__(self, page, address):
        self.page, self.faults = page, []
        own = (address, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or self.faults.append(sent.url))
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        page.goto(address)
        page.wait_for_function("window.did_handshake")

    def go(self, name):
        self.page.get_by_role("tab", name=name).click()
        self.view = self.page.get_by_role("tabpanel", name=name)
        expect(self.view).to_be_visible()
        return self

    def button(self, name, within=None):
        place = self.view.get_by_role("group", name=within, exact=True) if within else self.view
        return place.get_by_role("button", name=name, exact=True)

    def stage(self, name):
        return Stage(self.page, self.page.get_by_label(name, exact=True))

    def upload(self, name, files):
        self.view.get_by_label(name, exact=True).set_input_files(files)

    def drop_anywhere(self, paths):
        files = [[path.name, base64.b64encode(path.read_bytes()).decode()] for path in paths]
        self.view.dispatch_event(
            "drop", {"dataTransfer": self.page.evaluate_handle(DRAGGED, files)}
        )

    def load(self, source, target):
        """Into the Swap view. The target goes last, so that one picture is drawn."""
        self.upload("Source file", source)
        expect(self.button("Source face 1")).to_be_visible()
        with self.stage("Result").redrawn():
            self.upload("Target file", target)
        return self

    @property
    def errors(self):
        return self.view.get_by_role("alert")

    def download(self, name="Download"):
        """The file, under the name that the browser was told."""
        with self.page.expect_download() as waiting:
            self.button(name).click()
        kept = Path(waiting.value.path())
        path = kept.with_name(f"{kept.name}.saved") / waiting.value.suggested_filename
        waiting.value.save_as(path)
        return path


class Stage:
    def __init__(self, page, element):
        self.page, self.element = page, element

    @contextmanager
    def redrawn(self):
        """Waits until what is done within has led to a new picture."""
        revision = self.element.get_attribute("data-revision")
        yield
        expect(self.element).not_to_have_attribute("data-revision", revision)

    def pixels(self, layer=0):
        return decoded(self.element.locator(".after img").nth(layer).get_attribute("src"))

    def on_screen(self, x_share, y_share):
        """The place on the screen of a point, given in shares of the picture's sides."""
        plane = self.element.locator(".after").bounding_box()
        return plane["x"] + x_share * plane["width"], plane["y"] + y_share * plane["height"]

    def click(self, *shares):
        self.page.mouse.click(*self.on_screen(*shares))

    def drag(self, start, end):
        self.page.mouse.move(*self.on_screen(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(*end), steps=3)
        self.page.mouse.up()


def decoded(url):
    return pixels_of(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def pixels_of(file):
    return np.asarray(Image.open(file).convert("RGB")).astype(int)


def difference(first, second):
    return np.abs(np.asarray(first, int) - np.asarray(second, int)).mean()


def named(name, path):
    """An upload of a file under a name that no file system need take."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": path.read_bytes()}
