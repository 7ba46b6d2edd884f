from dataclasses import replace

import cv2
import numpy as np
import pytest

from facegraft import Correction, Picture, analyze, anonymize, load_picture, person_in
from facegraft.errors import InputError
from facegraft.evaluation.appearance import pose_error_deg
from facegraft.jobs.anonymize import triage
from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.finding import Found
from facegraft.jobs.anonymize.outcome import Pseudonym
from facegraft.jobs.anonymize.photo import plan_anonymization
from facegraft.jobs.anonymize.redrawing import redraw
from facegraft.jobs.anonymize.strangers.disguise import Disguise
from facegraft.jobs.anonymize.strangers.stranger import sample_stranger
from facegraft.media.picture import Provenance
from facegraft.model.mask import within
from facegraft.model.segmentation import Part
from facegraft.perception.faces import find_main_face
from facegraft.perception.recognition import load_recognizer


@pytest.fixture(scope="module")
def pair(heads):
    return np.hstack(heads)


@pytest.fixture(scope="module")
def plain(pair):
    return anonymize(pair)


def statuses(result):
    return [face.status for face in result.faces]


def disguised(host, seed=0):
    return redraw(host.picture, [Disguise(host, sample_stranger(seed))], [], []).pixels


def test_every_face_becomes_another_in_the_same_pose(pair, plain):
    assert statuses(plain) == ["replaced", "replaced"]
    assert plain.picture.provenance is Provenance.COMPOSITE_SYNTHETIC
    for before, after in zip(np.hsplit(pair, 2), np.hsplit(plain.picture.pixels, 2), strict=True):
        old, new = find_main_face(before), find_main_face(after)
        assert pose_error_deg(old, new) < 8
        assert cv2.absdiff(before, after)[90:140, 90:134].mean() > 8
        assert (before[:8] == after[:8]).all()


def test_the_seed_and_the_old_face_decide_the_stranger(pair, plain):
    assert (anonymize(pair).picture.pixels == plain.picture.pixels).all()

    def shape(pixels, **options):
        return plan_anonymization(load_picture(pixels), **options).disguises[0].stranger.draw

    retouched = pair.copy()
    retouched[112, 112] ^= 1
    own = shape(pair)
    for other in (shape(pair, seed=1), shape(retouched)):
        assert abs(np.corrcoef(own, other)[0, 1]) < 0.5
    ann, bob = ([Pseudonym(name, name, number=1)] for name in ("ann", "bob"))
    assert (shape(pair, pseudonyms=ann) == shape(retouched, pseudonyms=ann)).all()
    assert (shape(pair, pseudonyms=ann) != shape(pair, pseudonyms=bob)).any()


def test_a_face_that_would_mostly_stay_is_not_replaced(heads):
    host = analyze(heads[0])
    assert triage.assess(host).can_replace
    probabilities = host.segmentation.probabilities.copy()
    probabilities[len(probabilities) * 2 // 5 :] = np.eye(len(Part))[Part.OTHER]
    hidden = replace(host, segmentation=replace(host.segmentation, probabilities=probabilities))
    can_replace, reason, *_ = triage.assess(hidden)
    assert not can_replace
    assert "behind something" in reason


def test_a_small_face_is_covered_with_one_colour(heads):
    wall = np.full((240, 320, 3), 150, np.uint8)
    wall[30:70, 250:290] = cv2.resize(heads[0], (40, 40), interpolation=cv2.INTER_AREA)
    result = anonymize(wall)
    assert statuses(result) == ["covered"]
    assert np.ptp(result.picture.pixels[43:58, 264:277], axis=(0, 1)).max() == 0


@pytest.mark.parametrize("left", [95, 112])
def test_a_face_cut_by_the_edge_does_not_stay(heads, left):
    cut = np.hstack([heads[0][:, left:], heads[1]])
    assert cv2.absdiff(cut, anonymize(cut).picture.pixels)[85:140, :35].mean() > 8


@pytest.mark.parametrize("size", [(90, 120), (1, 1), (300, 2), (2, 300)])
def test_a_picture_without_a_face_is_left_as_it_is(size):
    wall = np.full((*size, 3), 99, np.uint8)
    result = anonymize(wall)
    assert result.faces == []
    assert (result.picture.pixels == wall).all()


def test_sparing_one_face_leaves_the_other_as_it_was_replaced(pair, plain):
    result = anonymize(pair, corrections=[Correction(plain.faces[0].box, "spare")])
    assert statuses(result) == ["spared", "replaced"]
    assert (result.picture.pixels[:, :200] == pair[:, :200]).all()
    assert (result.picture.pixels[:, 224:] == plain.picture.pixels[:, 224:]).all()


def test_a_correction_that_hides_overrules_one_that_spares(pair, plain):
    box = plain.faces[1].box
    result = anonymize(pair, corrections=[Correction(box, "cover"), Correction(box, "spare")])
    assert statuses(result) == ["replaced", "covered"]


def test_an_added_box_without_a_face_is_covered_to_its_corners(pair):
    box = (2, 150, 40, 220)
    result = anonymize(pair, corrections=[Correction(box)])
    assert statuses(result) == ["covered", "replaced", "replaced"]
    assert np.ptp(result.picture.pixels[within(box)], axis=(0, 1)).max() == 0
    with pytest.raises(InputError, match="not on the picture, of 448 x 224"):
        anonymize(pair, corrections=[Correction((500, 10, 540, 50))])


def test_an_added_box_about_a_missed_face_replaces_it(pair, plain):
    picture, added = load_picture(pair), [Correction(plain.faces[0].box)]
    plan = plan_anonymization(picture, search=Found(picture, "full", []), corrections=added)
    assert statuses(plan) == ["replaced"]


def test_transparency_hides_no_face_and_no_erased_pixels(heads):
    grey = cv2.cvtColor(heads[0], cv2.COLOR_RGB2GRAY)
    in_one_ink = anonymize(Picture(np.zeros_like(heads[0]), ~grey))
    assert statuses(in_one_ink) == ["covered"]
    assert np.ptp(in_one_ink.picture.alpha[85:145, 85:140]) == 0

    alpha = np.maximum(grey, 1)
    alpha[200:] = 0
    result = anonymize(Picture(heads[0], alpha)).picture
    assert np.ptp(result.alpha[85:145, 85:140]) == 0
    assert not result.pixels[200:].any()
    assert (result.alpha[:20] == alpha[:20]).all()


def test_sixteen_bits_give_the_same_face(heads):
    host = analyze(heads[0])
    deep = replace(host, picture=load_picture(heads[0] * np.uint16(257)))
    assert np.abs(disguised(deep) / 257 - disguised(host)).mean() < 0.3


def test_a_cover_off_the_picture_changes_nothing(heads):
    canvas = heads[0].copy()
    Cover((-90.0, 400.0), (20.0, 30.0)).draw(canvas)
    assert (canvas == heads[0]).all()


def test_a_recogniser_knows_the_kept_person_alone(shared):
    judge = load_recognizer(shared / "judge/mobilefacenet.onnx")
    names = ("Abel_Pacheco", "Amber_Tamblyn", "Akhmed_Zakayev")
    albums = [sorted((shared / "data/lfw/images" / name).iterdir()) for name in names]
    people = [person_in(album[-1], recognizer=judge) for album in albums]
    group = np.hstack([load_picture(album[0]).pixels for album in albums])
    result = anonymize(group, keep=[people[1]])
    likenesses = [
        person.likeness(part, find_main_face(part))
        for person, part in zip(people, np.hsplit(result.picture.pixels, 3), strict=True)
    ]
    assert statuses(result).count("spared") == 1
    assert max(likenesses[0], likenesses[2]) < 0.35 < likenesses[1]
