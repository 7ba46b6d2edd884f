import shutil

import numpy as np
from playwright.sync_api import expect

from facegraft.training.label_set import LabelSet


def test_a_click_takes_one_region_out_of_the_downloaded_set(open_tab, photos, tmp_path):
    tab = open_tab("Label")
    stage = tab.stage("Frame to label")

    def downloaded(name):
        shutil.unpack_archive(tab.download("Download the set"), tmp_path / name)
        return LabelSet.open(tmp_path / name)

    tab.view.get_by_label("Frames to take").fill("3")
    tab.upload("Video to label", photos["clip"])
    expect(tab.view.get_by_text("Frame 1 of 3")).to_be_visible()
    before = downloaded("before")

    tab.page.keyboard.press("n")
    expect(tab.view.get_by_text("Frame 2 of 3")).to_be_visible()
    with stage.redrawn():
        stage.click(0.4, 0.65)
    tab.button("Next").click()
    expect(tab.view.get_by_text("Frame 3 of 3")).to_be_visible()
    tab.button("Drop this frame").click()
    expect(tab.view.get_by_text("Frame 2 of 2")).to_be_visible()

    after, (first, second, _) = downloaded("after"), before.names
    assert after.names == [first, second]
    assert np.array_equal(after.mask(first), before.mask(first))
    regions = after.regions(second)
    rows, columns = regions.nonzero()
    x, y = (round(at.min() + share * np.ptp(at)) for at, share in ((columns, 0.4), (rows, 0.65)))
    changed = after.mask(second) != before.mask(second)
    assert changed[y - 1 : y + 2, x - 1 : x + 2].any()
    assert np.array_equal(changed, regions == regions[changed][0])
