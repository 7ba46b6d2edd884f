import numpy as np
import pytest

from facegraft import add_hairstyle, analyze, load_hairstyle, load_picture, sample_paths, try_on
from facegraft.jobs.try_on.photo import make_hairstyle
from facegraft.jobs.try_on.style_checks import mouth_gap_mm, style_warnings
from facegraft.model.mask import within


@pytest.fixture(scope="module")
def style():
    return make_hairstyle("short", [sample_paths()[0]])


def colour_at(picture, points_px):
    x, y = np.rint(points_px[:, :2]).astype(int).T
    return load_picture(picture).pixels[y, x].mean(axis=0)


def test_the_hair_is_the_photos_own(style):
    (view,), (result,) = style.views, try_on(sample_paths()[1], style)
    hair = view.hair.alpha == 255
    assert hair.sum() > 3000
    assert np.array_equal(result.pixels[within(view.hair.box)][hair], view.hair.pixels[hair])
    assert not np.array_equal(result.pixels, view.analysis.picture.pixels)


def test_the_expression_is_the_customers(style):
    (result,) = try_on(sample_paths()[1], style)
    assert mouth_gap_mm(analyze(result)) < 3 < mouth_gap_mm(style.views[0].analysis)


def test_a_stored_style_gives_what_its_photo_gives(style, tmp_path):
    add_hairstyle([sample_paths()[0]], "short", tmp_path)
    stored = load_hairstyle(tmp_path / "short.hairstyle")
    (before,), (after,) = (try_on(sample_paths()[1], each) for each in (style, stored))
    assert np.percentile(np.abs(before.pixels.astype(int) - after.pixels), 99.9) <= 2
    assert stored.warnings == style.warnings


def test_sixteen_bits_stay_sixteen(style):
    deep = load_picture(sample_paths()[0]).pixels * np.uint16(257)
    (plain,), (result,) = (try_on(sample_paths()[1], each) for each in (style, deep))
    assert np.abs(result.pixels / 257 - plain.pixels).mean() < 0.5


@pytest.mark.parametrize(("customer", "model"), [("042", "083"), ("083", "042")])
def test_face_and_neck_take_the_customers_complexion(shared, customer, model):
    own, host = (analyze(shared / f"data/london/neutral_front/{n}.jpg") for n in (customer, model))
    (result,) = try_on(own, host.picture)
    cheeks = [50, 280, 205, 425, 151]

    def neck(each):
        return each.geometry.pose.project(np.array([[x, 150, 25] for x in (-20, 0, 20)]))

    for place in (lambda each: each.landmarks.points_px[cheeks], neck):
        wanted, was = (colour_at(each.picture, place(each)) for each in (own, host))
        now = colour_at(result, place(host))
        assert np.linalg.norm(now - wanted) < 0.4 * np.linalg.norm(was - wanted)
    assert np.array_equal(result.pixels[-20:, :80], host.picture.pixels[-20:, :80])


@pytest.mark.parametrize(
    ("photo", "expected"),
    [
        ("london/neutral_front/083.jpg", []),
        ("london/neutral_front/025.jpg", []),
        ("london/neutral_front/037.jpg", ["beard"]),
        ("london/smiling_front/002.jpg", ["open mouth"]),
        ("pointing04/person01146+0+0.jpg", ["glasses"]),
    ],
)
def test_warnings_name_what_is_there(shared, photo, expected):
    told = " ".join(style_warnings(analyze(shared / "data" / photo)))
    assert [word for word in ("glasses", "beard", "open mouth") if word in told] == expected


def test_a_dim_photo_does_not_darken_the_customer(style):
    photo, cheeks = load_picture(sample_paths()[0]).pixels, [50, 280, 205, 425]
    points_px = style.views[0].analysis.landmarks.points_px[cheeks]
    bright, dim = (
        colour_at(try_on((photo * gain).astype(np.uint8), style)[0], points_px) for gain in (1, 0.4)
    )
    assert dim == pytest.approx(bright, rel=0.15)
