"""What the learned transfer takes from each photo."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from facegraft import AUTO, analyze, load_picture, sample_paths, swap
from facegraft.model.landmarks import LEFT_EYE, LEFT_IRIS, OUTER_LIPS, RIGHT_EYE
from facegraft.model.mask import hull
from facegraft.model.segmentation import Part

CHEEK = 50


def enlarged(path, zoom):
    pixels = load_picture(path).pixels
    return analyze(cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))


@pytest.fixture(scope="module")
def astronaut():
    return enlarged(sample_paths()[0], 3)


@pytest.fixture(scope="module")
def sitters(shared):
    return [analyze(shared / f"data/london/full_size/{name}.jpg") for name in ("001", "006")]


def repainted(face, pixels):
    """The same fit and mask on other pixels."""
    pixels = np.clip(pixels, 0, 255).astype(np.uint8)
    return analyze(pixels, face=face.landmarks, segmentation=face.segmentation)


def area(face, *rings):
    points, shape = face.landmarks.points_px, face.picture.pixels.shape
    return np.max([hull(points[np.ravel(ring)], shape) for ring in rings], axis=0) > 0


def spot(face, landmark, radius_mm):
    x, y = face.landmarks.points_px[landmark, :2].astype(int).tolist()
    radius_px = round(radius_mm * face.geometry.pose.px_per_mm)
    return (
        cv2.circle(np.zeros(face.picture.pixels.shape[:2], np.uint8), (x, y), radius_px, 1, -1) > 0
    )


def log_change(before, after):
    return np.log((after.pixels[..., 1] + 12.0) / (before.pixels[..., 1] + 12.0))


def opening_mm(face, edges):
    upper, lower = face.landmarks.points_px[edges[:, edges.shape[1] // 2], :2]
    return np.linalg.norm(lower - upper) / face.geometry.pose.px_per_mm


def test_strength_leads_from_the_target_to_the_whole_swap(astronaut):
    source, target = analyze(sample_paths()[1]), astronaut.picture.pixels
    none, half, whole = (
        cv2.absdiff(swap(source, astronaut, strength=each).pixels, target).mean()
        for each in (0, 0.5, 1)
    )
    assert none < 0.02 * whole
    assert 0.4 * whole < half < 0.8 * whole


def test_a_shadow_stays_with_its_photo(sitters):
    source, target = sitters

    def shaded(face):
        left = np.arange(face.picture.pixels.shape[1]) < face.landmarks.points_px[4, 0]
        return repainted(face, face.picture.pixels * np.where(left, 0.55, 1)[:, None])

    plain, (left, right) = swap(source, target), (spot(target, each, 6) for each in (CHEEK, 280))
    came, stayed = (
        log_change(plain, each)
        for each in (swap(shaded(source), target), swap(source, shaded(target)))
    )
    assert stayed[left].mean() - stayed[right].mean() < -0.4
    assert abs(came[left].mean() - came[right].mean()) < 0.1


def test_a_mole_goes_with_its_person(sitters):
    source, target = sitters

    def with_mole(face):
        return repainted(
            face, face.picture.pixels * np.where(spot(face, CHEEK, 1), 0.5, 1)[..., None]
        )

    plain, near = swap(source, target), spot(target, CHEEK, 9)
    came, stayed = (
        cv2.blur(log_change(plain, each), (3, 3))[near].min()
        for each in (swap(with_mole(source), target), swap(source, with_mole(target)))
    )
    assert came < -0.3 < stayed


def test_the_iris_is_the_sources_and_the_white_the_targets(sitters):
    source, target = sitters
    irises = spot(source, LEFT_IRIS, 5.5) | spot(source, LEFT_IRIS + 5, 5.5)
    blue_eyed = repainted(
        source, np.where(irises[..., None], (60, 100, 160), source.picture.pixels)
    )
    result = analyze(swap(blue_eyed, target))
    red, _, blue = np.median(result.picture.pixels[spot(result, LEFT_IRIS, 4)], axis=0)
    assert blue > 1.25 * red
    whites = [
        np.quantile(each.picture.pixels[area(each, LEFT_EYE)], 0.9) for each in (result, target)
    ]
    assert whites[0] == pytest.approx(whites[1], rel=0.15)


def test_whites_do_not_glow_in_a_dark_photo(astronaut):
    dark = repainted(astronaut, astronaut.picture.pixels * 0.12)
    assert swap(astronaut, dark).pixels.max() <= 1.3 * dark.picture.pixels.max()
    assert swap(sample_paths()[1], dark).pixels.max() <= 1.3 * dark.picture.pixels.max()


def test_shut_eyes_stay_shut(shared, sitters):
    """No iris and no white is drawn where the landmarks take the lids for slightly open."""
    target = analyze(shared / "data/face-synthetics/images/011.jpg")
    eyes, pixels = area(target, LEFT_EYE, RIGHT_EYE), target.picture.pixels
    opened = swap(sitters[0], target, expression="source").pixels
    kept, before, wide = (
        np.ptp(np.quantile(each[..., 1][eyes], (0.05, 0.95)))
        for each in (swap(sitters[0], target).pixels, pixels, opened)
    )
    assert kept < 1.5 * before < wide


def test_lines_behind_the_head_stay_straight(sitters):
    source, target = sitters
    parts, shape = target.segmentation, target.picture.pixels.shape
    other = parts.probabilities[..., Part.OTHER]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    behind = cv2.warpAffine(other, parts.crop_from_picture, shape[1::-1], flags=flags) > 0.95
    lines = np.where(np.arange(shape[1]) % 40 < 20, 60, 230)[:, None]
    striped = repainted(target, np.where(behind[..., None], lines, target.picture.pixels))
    side = round(8 * target.geometry.pose.px_per_mm) * 2 + 1
    clear = cv2.erode(behind.view(np.uint8), np.ones((side, side), np.uint8)) > 0
    change = cv2.absdiff(swap(source, striped).pixels, striped.picture.pixels)[clear]
    assert np.mean(change > 60) < 0.001


def test_a_grey_photo_stays_grey(astronaut):
    grey = repainted(astronaut, astronaut.picture.pixels[..., [1, 1, 1]])
    assert np.ptp(swap(sample_paths()[1], grey).pixels, axis=2).max() <= 2


def test_the_sources_complexion_can_be_kept(astronaut):
    dark, cheek = repainted(astronaut, astronaut.picture.pixels * 0.45), spot(astronaut, CHEEK, 6)
    own, kept = (
        swap(dark, astronaut, skin=each).pixels[cheek].mean() for each in ("target", "source")
    )
    assert kept < 0.8 * own


def test_eyes_alone_open_as_wide_as_the_sources(shared):
    for name in ("001", "006", "011"):
        calm, smiling = (
            analyze(shared / f"data/london/{n}_front/{name}.jpg") for n in ("neutral", "smiling")
        )
        result = analyze(swap(calm, smiling, region="eyes"))
        assert opening_mm(result, LEFT_EYE) == pytest.approx(opening_mm(calm, LEFT_EYE), rel=0.07)


def test_a_mouth_alone_brings_its_smile_and_leaves_the_eyes(shared):
    calm, smiling = (
        analyze(shared / f"data/london/{n}_front/002.jpg") for n in ("neutral", "smiling")
    )
    result = analyze(swap(smiling, calm, method=replace(AUTO, region="mouth")))
    assert opening_mm(result, OUTER_LIPS) == pytest.approx(
        opening_mm(smiling, OUTER_LIPS), rel=0.12
    )
    eyes = area(calm, LEFT_EYE, RIGHT_EYE)
    assert cv2.absdiff(result.picture.pixels, calm.picture.pixels)[eyes].mean() < 1.5


def test_the_edge_of_a_sources_shadow_does_not_come_along(sitters):
    source, target = sitters
    above = np.arange(len(source.picture.pixels)) < source.landmarks.points_px[151, 1]
    shaded = repainted(source, source.picture.pixels * np.where(above, 0.55, 1)[:, None, None])
    change = log_change(swap(source, target), swap(shaded, target))
    reach = round(3 * target.geometry.pose.px_per_mm)
    steps = cv2.blur(np.roll(change, reach, 0) - np.roll(change, -reach, 0), (4 * reach, 3))
    assert np.abs(steps[spot(target, 151, 12)]).max() < 0.45 * -np.log(0.55)


def test_the_edge_of_a_targets_shadow_stays_sharp(sitters):
    source, target = sitters
    above = np.arange(len(target.picture.pixels)) < target.landmarks.points_px[CHEEK, 1]
    shaded = repainted(target, target.picture.pixels * np.where(above, 0.55, 1)[:, None, None])
    change = log_change(swap(source, target), swap(source, shaded))
    reach = round(2 * target.geometry.pose.px_per_mm)
    steps = cv2.blur(np.roll(change, reach, 0) - np.roll(change, -reach, 0), (4 * reach, 3))
    assert steps[spot(target, CHEEK, 8)].min() < 0.6 * np.log(0.55)
