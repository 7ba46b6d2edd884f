import io

import numpy as np
from PIL import Image, ImageEnhance

from facegraft.jobs.best_take.burst import best_take
from tests.studio.driving import difference, pixels_of


def test_the_download_is_the_take_that_was_chosen(page, photos, tmp_path):
    burst = [photos["pair"], tmp_path / "second.png"]
    ImageEnhance.Contrast(Image.open(burst[0])).enhance(0.8).save(burst[1])
    page.go("Best take").drop("Photos of a burst", burst[0])
    assert page.errors == ["a burst is 2 to 30 photos of one group, and this has 1."]
    page.drop("Photos of a burst", *burst)
    page.click("Photo 1")
    page.choose("Face 2", 2)
    taken = pixels_of(io.BytesIO(page.download()))
    assert np.array_equal(taken, best_take(burst, base=1, takes={2: 2}).picture)
    assert difference(page.pixels(), taken) < 3
    page.click("Undo")
    assert np.array_equal(pixels_of(io.BytesIO(page.download())), pixels_of(burst[0]))
    assert not np.array_equal(taken, pixels_of(burst[0]))
