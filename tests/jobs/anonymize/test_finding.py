import subprocess
import sys
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.crowds import boxes_by_photo, tally
from facegraft import AnonymizeSettings, Correction, anonymize, load_picture
from facegraft.errors import InputError
from facegraft.jobs.anonymize.checking import FOUND_LATE, UNCHANGED
from facegraft.jobs.anonymize.cover import CELLS, Cover
from facegraft.jobs.anonymize.finding import Found
from facegraft.jobs.anonymize.photo import carry_out, plan_anonymization
from facegraft.jobs.anonymize.redrawing import redraw
from facegraft.jobs.anonymize.strangers.disguise import Disguise
from facegraft.model.mask import within
from facegraft.perception.spots import Spot
from tests.actors import in_panorama

FEATURES = np.s_[85:145, 85:140]


@pytest.fixture
def no_stranger(monkeypatch):
    """Faces are planned as usual, and their strangers draw nothing."""
    monkeypatch.setattr(Disguise, "wipe", lambda *_: None)
    monkeypatch.setattr("facegraft.pipeline.flatten.flatten", lambda picture, *_, **__: picture)


def is_flat(pixels):
    return np.ptp(pixels, axis=(0, 1)).max() == 0


def as_panorama(pixels):
    picture = load_picture(pixels)
    marks = {"GPano:ProjectionType": "equirectangular"}
    return replace(picture, metadata=replace(picture.metadata, xmp=marks))


def test_few_faces_of_real_crowds_are_left_and_little_else_changes(shared):
    boxes, counts = boxes_by_photo(), Counter()
    for photo in sorted((shared / "data/crowds/images").iterdir())[1::6]:
        pixels = load_picture(photo).pixels
        change = cv2.absdiff(pixels, anonymize(pixels, style="solid").picture.pixels).mean(axis=2)
        counts += tally(change, boxes[photo.stem])
    assert counts["large", "partly"] <= 0.06 * counts["large"]
    assert counts["small", "partly"] <= 0.2 * counts["small"]
    assert counts["stray"] < 0.01 * counts["away"]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_face_is_hidden_whichever_way_up_it_is(heads, turns):
    result = anonymize(np.rot90(heads[0], turns), style="solid")
    assert len(result.faces) == 1
    assert is_flat(np.rot90(result.picture.pixels, -turns)[FEATURES])


def test_a_face_that_overflows_the_picture_is_hidden(heads):
    close_up = cv2.resize(heads[0][75:160, 72:152], None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)
    assert is_flat(anonymize(close_up, style="solid").picture.pixels[100:550, 120:520])


@pytest.mark.parametrize("search", ["full", "bundled"])
@pytest.mark.parametrize("name", ["003", "017", "042"])
def test_a_profile_is_covered_to_the_tip_of_its_nose(shared, name, search):
    pixels = load_picture(shared / f"data/london/neutral_left_profile/{name}.jpg").pixels
    result = anonymize(pixels, search=search)
    assert {face.status for face in result.faces} == {"covered"}
    rows = np.s_[320:440]
    is_skin = pixels[rows, :, 0] > pixels[rows, :, 2] * 1.2
    front = np.argmax(is_skin.sum(axis=0) > 3)
    assert is_flat(
        result.picture.pixels[rows, front : front + 90][is_skin[:, front : front + 90]][None]
    )


def test_faces_that_touch_get_a_stranger_each(shared):
    pixels = load_picture(shared / "faults/cheek-to-cheek.jpg").pixels
    result = anonymize(pixels)
    assert [face.status for face in result.faces] == ["replaced"] * 2
    change = cv2.absdiff(pixels, result.picture.pixels)
    assert min(change[315:345, x : x + 40].mean() for x in (255, 425)) > 5, "an eye of each"


@pytest.mark.parametrize("tilt_deg", [0, 80, -90])
def test_a_panorama_hides_a_face_on_its_seam_its_ceiling_or_its_floor(heads, tilt_deg):
    pixels, features = in_panorama(heads[0], tilt_deg, FEATURES)
    result = anonymize(as_panorama(pixels))
    assert is_flat(result.picture.pixels[features][None])
    assert (result.picture.pixels != pixels).any(axis=2).mean() < 0.3


def test_no_half_of_a_face_stays_across_the_seam(shared):
    result = anonymize(shared / "faults/panorama-seam.jpg")
    assert len(result.faces) == 1
    assert is_flat(np.roll(result.picture.pixels, 100, axis=1)[470:580, 65:185])


def test_a_face_that_the_search_missed_is_found_in_the_result(heads):
    picture = load_picture(heads[0])
    result = carry_out(picture, plan_anonymization(picture, search=Found(picture, "full", [])))
    assert [face.reason for face in result.faces] == [FOUND_LATE]
    assert is_flat(result.picture.pixels[FEATURES])


def test_a_face_that_its_stranger_hardly_changes_is_covered(heads, no_stranger):
    result = anonymize(heads[0])
    assert [(face.status, face.reason) for face in result.faces] == [("covered", UNCHANGED)]
    assert is_flat(result.picture.pixels[FEATURES])


def test_the_likeliest_place_that_was_turned_down_is_reported(heads, monkeypatch):
    spots = [Spot((x, 30.0), (40.0, 50.0), strength=s) for x, s in ((30, 0.4), (190, 0.9))]
    monkeypatch.setattr("facegraft.perception.spotting.sweep", lambda *_, **__: spots)
    miss = anonymize(np.zeros_like(heads[0])).near_miss
    assert miss.box[0] == 170
    assert miss.doubt == 0.9


def test_a_cover_gives_way_to_a_stranger_unless_a_correction_drew_it(heads, no_stranger):
    plan, cover = plan_anonymization(load_picture(heads[0])), Cover((60.0, 118.0), (50.0, 50.0))
    beside, by_hand = (
        redraw(plan.found.picture, plan.disguises, [each], []).pixels
        for each in (cover, replace(cover, is_by_hand=True))
    )
    cheek = np.s_[105:130, 88:100]
    assert (beside[cheek] == heads[0][cheek]).all()
    assert is_flat(beside[105:130, 30:60])
    assert is_flat(by_hand[cheek])


@pytest.mark.parametrize("style", ["blur", "mosaic", "solid"])
def test_a_cover_holds_nothing_but_the_means_of_its_cells(heads, style):
    cover = Cover((111.5, 111.5), (50.0, 50.0), style=style)
    rearranged, cell = heads[0].copy(), 100 // CELLS
    for box in ((82, 82, 82 + cell, 82 + cell), (102, 122, 102 + cell, 122 + cell)):
        rearranged[within(box)] = rearranged[within(box)][::-1, ::-1].copy()
    cover.draw(plain := heads[0].copy())
    cover.draw(rearranged)
    assert (plain == rearranged).all()
    assert is_flat(plain[FEATURES]) == (style == "solid")


@pytest.mark.parametrize("style", ["replace", "solid"])
def test_the_area_of_the_head_takes_in_the_hair(heads, style):
    face, head = (anonymize(heads[0], style=style, area=area) for area in ("face", "head"))
    hair = np.s_[35:60, 55:75]
    assert is_flat(head.picture.pixels[hair])
    assert not is_flat(face.picture.pixels[hair])
    assert is_flat(head.picture.pixels[FEATURES]) == (style == "solid")


def test_the_styles_without_a_stranger_load_no_fit():
    script = (
        "import sys, facegraft as f; f.anonymize(f.sample_paths()[0], style='blur');"
        "import facegraft.jobs.anonymize.video;"
        "print([name for name in sys.modules if name.startswith('facegraft.fitting')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_a_wrong_choice_is_refused_where_it_is_made():
    with pytest.raises(InputError, match="'Blur' is not a known style; choose from replace, blur"):
        AnonymizeSettings(style="Blur")
    with pytest.raises(InputError, match="'Spare' is not a known action"):
        Correction((0, 0, 9, 9), "Spare")
