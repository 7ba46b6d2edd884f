"""How long an edit takes to show in the studio, on 12 MP photos.

    python -m benchmarks.studio_latency [--browser]

By default it times the server's share, from the edit to the encoded preview, in CPU time. With
--browser it times all of it in Chromium: from the user's action until the new picture is decoded.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from facegraft.batch.startup import BLAS_THREAD_LIMITS

os.environ.update(dict.fromkeys(BLAS_THREAD_LIMITS, "1"))

import numpy as np
from PIL import Image

from facegraft.jobs.anonymize.outcome import Correction
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.method import PRESETS
from facegraft.model.segmentation import Part
from facegraft.studio.editing.anonymizing import Look, Request, open_upload
from facegraft.studio.editing.face import Move, Stroke
from facegraft.studio.editing.frames import Frames
from facegraft.studio.editing.photo import PREVIEW_PX, Photo
from facegraft.studio.editing.swap import SwapState
from facegraft.studio.editing.tints import tinted
from facegraft.studio.editing.window import window_on
from facegraft.studio.pictures import patch_of

SIZE = 3000, 4000
ROUNDS = 7
Edit = tuple[str, Callable[[int], object]]

STOPWATCH = """() => {
  for (const kind of ["pointerup", "keyup"])
    addEventListener(kind, () => (window.acted = performance.now()), true);
  new MutationObserver((changes) => changes.forEach(({ target }) =>
    target.decode().then(() => (window.shown = performance.now()), () => {})
  )).observe(document.body, { subtree: true, attributeFilter: ["src"] });
}"""


def photos() -> dict[str, Image.Image]:
    """The samples enlarged to faces 1,000 px wide or more, and a group of eight."""
    boxes = (105, 0, 345, 320), (60, 0, 460, 533)
    source, target = (
        Image.open(path).resize(SIZE, Image.Resampling.BICUBIC, box)
        for path, box in zip(sample_paths(), boxes, strict=True)
    )
    group = Image.new("RGB", SIZE[::-1])
    for n in range(8):
        group.paste((source, target)[n % 2].resize((1000, 1500)), (n % 4 * 1000, n // 4 * 1500))
    return {"source": source, "target": target, "group": group}


def server_edits(folder: Path) -> Iterator[Edit]:
    source, target, group = (Photo.of(Picture(np.asarray(p))) for p in photos().values())
    state = SwapState().with_photo("source", source).with_photo("target", target)
    crowd = replace(state, target=group, pairs=dict.fromkeys(group.faces, state.chosen))
    face = target.faces[1]
    x, y = face.points_px["tip of the nose"]

    def restyled(state: SwapState, **changes: object) -> None:
        patch_of(replace(state, **changes).recipe.preview(state.target.preview))

    def corrected(edit: Move | Stroke, method: str = "auto") -> None:
        edited, styled = face.edited(edit), replace(state, method=PRESETS[method])
        is_stroke = isinstance(edit, Stroke)
        patch_of(tinted(edited.close_up, edited, styled.method) if is_stroke else edited.close_up)
        patch_of(styled.with_face("target", 1, edited).recipe.preview(edited.close_up))

    def boxing(name: str) -> Callable[[int], object]:
        """Each box is another, since a result that was made before is only read."""
        photos()[name].save(path := folder / f"{name}.jpg", quality=92)
        upload = open_upload(Frames(path, path.name), Look(), "full", lambda *_: None)

        def edit(n: int) -> None:
            request = Request(Look(), (Correction((0, 0, 100 + n, 100)),))
            for each in path, upload.result(request, lambda *_: None).path:
                patch_of(window_on(load_picture(each), PREVIEW_PX))

        return edit

    for name, method in PRESETS.items():
        recipe = replace(state, method=method).recipe
        preview = recipe.preview(target.preview).picture.pixels
        shrunk = window_on(recipe.result(), max(preview.shape)).picture.pixels
        changed = (shrunk != target.preview.picture.pixels).any(axis=2)
        error = np.abs(preview.astype(int) - shrunk)[changed].mean()
        print(f"{name}: preview and download differ by {error:.1f} levels over the changed pixels")
    for name, method in PRESETS.items():
        skins = [replace(method, skin=skin) for skin in ("target", "source")]
        yield f"skin, {name}", lambda n, skins=skins: restyled(state, method=skins[n % 2])
    yield "pair, 8 faces", lambda n: restyled(crowd.toggled(1 + n % 8))
    yield "point", lambda n: corrected(Move("tip of the nose", (x + n, y)))
    yield "point, blanz", lambda n: corrected(Move("tip of the nose", (x + n, y)), "blanz")
    yield "stroke", lambda n: corrected(Stroke(Part.OTHER, 60, ((x, y), (x + 300, y + n))))
    yield "box, 1 face", boxing("target")
    yield "box, 8 faces", boxing("group")


def time_server(folder: Path) -> None:
    for name, edit in server_edits(folder):
        times_ms = []
        for n in range(ROUNDS + 1):
            started = time.process_time()
            edit(n)
            times_ms.append(1000 * (time.process_time() - started))
        report(name, times_ms)


def browser_edits(tab, files: dict[str, Path]) -> Iterator[tuple[str, str, Callable]]:
    tab.load(files["source"], files["target"])
    skins, methods = ["Source's", "Target's"], ["Nirkin", "Blanz", "Auto"]
    yield "skin", "Result", lambda n: tab.button(skins[n % 2], "Skin").click()
    yield "method", "Result", lambda n: tab.button(methods[(n + 1) % 3]).click()
    with tab.stage("Corrected result").redrawn():
        tab.go("Correct")
    yield "point", "Corrected result", lambda n: tab.button("tip of the nose").press("ArrowLeft")
    photo = tab.stage("Photo to correct")
    with tab.stage("Corrected result").redrawn():
        tab.button("Occluder").click()
    yield "stroke", "Corrected result", lambda n: photo.drag((0.4, 0.4 + n / 40), (0.6, 0.5))
    tab.go("Anonymize")
    with tab.stage("Anonymized photo").redrawn():
        tab.upload("Photos to anonymize", files["group"])
    yield (
        "spare, 8 faces",
        "Anonymized photo",
        lambda n: tab.button("Spare", f"Face {n + 1}").click(),
    )


def time_browser(folder: Path) -> None:
    from playwright.sync_api import expect, sync_playwright

    from tests.studio.driving import CHROMIUM_FLAGS, PATIENCE_MS, Tab, running_studio

    expect.set_options(timeout=PATIENCE_MS)
    with (
        running_studio(folder) as studio,
        sync_playwright() as playwright,
    ):
        files = {name: Path(folder, f"{name}.jpg") for name in ("source", "target", "group")}
        for name, photo in photos().items():
            photo.save(files[name], quality=92)
        path = shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS).new_page()
        tab = Tab(page, studio.address).go("Swap")
        page.evaluate(STOPWATCH)
        for name, stage, edit in browser_edits(tab, files):
            times_ms = []
            for n in range(ROUNDS + 1):
                with tab.stage(stage).redrawn():
                    edit(n)
                page.wait_for_timeout(500)
                times_ms.append(page.evaluate("shown - acted"))
            report(name, times_ms)


def report(name: str, times_ms: list[float]) -> None:
    first, *rest = times_ms
    print(f"{name:18} median {statistics.median(rest):4.0f} ms, first {first:4.0f} ms", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browser", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        (time_browser if parser.parse_args().browser else time_server)(Path(scratch))
