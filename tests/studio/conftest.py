"""One studio and one browser for all the tests. Each test has a tab of its own."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from facegraft.media.samples import sample_paths
from tests.clips import write_clip
from tests.studio.driving import CHROMIUM_FLAGS, PATIENCE_MS, Tab, running_studio


@pytest.fixture(scope="package")
def studio(tmp_path_factory):
    with running_studio(tmp_path_factory.mktemp("studio")) as running:
        yield running


@pytest.fixture(scope="package")
def browser(tool):
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=tool("chromium"), args=CHROMIUM_FLAGS)
        context = chromium.new_context(viewport={"width": 1280, "height": 800})
        context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        yield context
        chromium.close()


@pytest.fixture
def open_tab(browser, studio):
    """Every test also shows that its page asked nothing of another host, and that nothing threw."""
    tabs, told = [], len(studio.messages)

    def open_tab(view="Swap"):
        tabs.append(Tab(browser.new_page(), studio.address))
        return tabs[-1].go(view)

    yield open_tab
    for tab in tabs:
        tab.page.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
    assert "Traceback" not in studio.messages[told:]


@pytest.fixture(scope="package")
def photos(tmp_path_factory):
    """Lossless, so that pixels can be compared. `pair` has the astronaut left of Hopper."""
    folder = tmp_path_factory.mktemp("photos")
    astronaut, hopper = (np.asarray(Image.open(path).convert("RGB")) for path in sample_paths())
    pictures = {
        "astronaut": astronaut,
        "hopper": hopper,
        "pair": np.hstack([astronaut[:400, 60:400], hopper[:400, 60:460]]),
        "wall": np.full((400, 400, 3), 180, np.uint8),
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / f"{name}.png")
    frames = (hopper[40:392, 80 + step : 432 + step] for step in range(8))
    clip = write_clip(folder / "clip.mp4", frames)
    return {name: folder / f"{name}.png" for name in pictures} | {"clip": clip}
