from dataclasses import replace

import numpy as np
import pytest

from facegraft.errors import InputError
from facegraft.jobs.swap.photo import swap
from facegraft.media.samples import sample_paths
from facegraft.method import AUTO
from facegraft.model.mask import within
from facegraft.model.segmentation import Part
from facegraft.pipeline.analyze import analyze
from tests.rendered import random_face, silhouette_of

TARGET, SOURCE = sample_paths()
METHODS = ["auto", "nirkin", "blanz"]


def box_at(face, x_mm, y_mm, reach_px):
    x, y, _ = face.geometry.pose.project(np.array([[x_mm, y_mm, -15]]))[0].astype(int)
    return within((x - reach_px, y - reach_px, x + reach_px, y + reach_px))


@pytest.mark.parametrize("method", METHODS)
def test_drawn_hair_stays_in_front_and_all_else_is_exchanged(method):
    target = analyze(TARGET, method=method)
    pixels, hair = target.picture.pixels.copy(), np.zeros(target.picture.pixels.shape[:2], np.uint8)
    drawn, undrawn = box_at(target, -35, 45, 6), box_at(target, 35, 45, 6)
    pixels[drawn] = pixels[undrawn] = 0, 255, 0
    hair[drawn] = 255
    wrong = target.segmentation.probabilities.copy()
    wrong[..., Part.HAIR] += wrong[..., Part.FACE]
    wrong[..., Part.FACE] = 0
    segmentation = replace(target.segmentation, probabilities=wrong)
    options = {"face": target.landmarks, "geometry": target.geometry, "method": method}

    def green(hair_mask):
        host = analyze(pixels, segmentation=segmentation, hair_mask=hair_mask, **options)
        red, green, _ = swap(SOURCE, host, method=method).pixels.astype(int).transpose(2, 0, 1)
        return [(green - red > 200)[box].mean() > 0.4 for box in (drawn, undrawn)]

    assert green(None) == [True, True]
    assert green(hair) == [True, False]


@pytest.mark.parametrize("method", [replace(AUTO, transfer="relit"), "blanz"])
def test_a_covered_forehead_is_not_carried_over(method):
    picture, geometry, _ = random_face(0)
    options = {"geometry": geometry, "segmentation": silhouette_of(geometry), "method": method}
    face = analyze(picture, **options)
    pixels, brow = picture.pixels.copy(), box_at(face, 0, -48, 2)
    pixels[box_at(face, 0, -48, 3)] //= 3
    carried, left = (
        swap(analyze(pixels, covered=names, **options), face, method=method).pixels[brow].mean()
        / picture.pixels[brow].mean()
        for names in ((), "fringe")
    )
    assert carried < 0.7
    assert left == pytest.approx(1, abs=0.15)


def test_an_unknown_surface_mask_is_refused():
    with pytest.raises(InputError, match="'beard': use fringe, ears"):
        swap(SOURCE, TARGET, source_covered=["beard"])
