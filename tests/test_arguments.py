"""Whatever takes a picture takes every kind of picture, with or without a colour profile."""

import io
from functools import cache

import imagecodecs
import numpy as np
import pytest
from PIL import Image

import facegraft
from facegraft.errors import InputError
from facegraft.jobs.anonymize.outcome import Pseudonym
from facegraft.media.colour import convert_profile
from tests.actors import ASTRONAUT, HOPPER, head

WIDE = bytes(imagecodecs.cms_profile("adobergb"))
NAMED = Pseudonym("somebody", "a secret")  # Without one, the stranger depends on the pixels.
JOBS = {
    "swap, as the target": lambda photo: facegraft.swap(head(ASTRONAUT), photo),
    "swap, as the source": lambda photo: facegraft.swap(photo, head(ASTRONAUT)),
    "swap by Blanz": lambda photo: facegraft.swap(head(ASTRONAUT), photo, method="blanz"),
    "replace_faces": lambda photo: facegraft.replace_faces(photo, {1: head(ASTRONAUT)}),
    "anonymize": lambda photo: (
        facegraft.anonymize(photo, search="bundled", pseudonyms=[NAMED]).picture
    ),
    "frontalize": lambda photo: facegraft.frontalize(photo),
    "try_on": lambda photo: facegraft.try_on(photo, head(ASTRONAUT))[0],
    "reconstruct": lambda photo: facegraft.render_head(facegraft.reconstruct(photo), size_px=128),
    "best_take": lambda photo: facegraft.best_take([photo, photo], base=1, takes={1: 2}).picture,
}
every_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


def png_of(pixels, profile=None):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", icc_profile=profile)
    return file


@cache
def plain_result(job):
    return job(head(HOPPER)).pixels


@every_job
def test_a_colour_profile_changes_no_colour(job):
    """The same pixels without their profile come out 2 to 8 levels less red."""
    result = job(png_of(convert_profile(head(HOPPER), None, WIDE), WIDE))
    shown = convert_profile(result.pixels, result.icc_profile, None)
    difference = shown.astype(int) - plain_result(job)
    assert np.abs(difference.mean(axis=(0, 1))).max() < 1.5
    assert np.percentile(np.abs(difference), 99.9) < 48


@every_job
@pytest.mark.parametrize(
    "kind",
    [png_of, lambda pixels: png_of(pixels).getvalue(), lambda pixels: pixels / 255],
    ids=["file", "bytes", "floats"],
)
def test_every_kind_of_picture_gives_the_same_result(job, kind):
    np.testing.assert_array_equal(job(kind(head(HOPPER))).pixels, plain_result(job))


@every_job
@pytest.mark.parametrize(
    "wrong", [None, 3, {}, b"", io.StringIO("text")], ids=lambda wrong: type(wrong).__name__
)
def test_a_wrong_argument_raises_our_own_error(job, wrong):
    with pytest.raises(InputError, match=r"^.+$"):
        job(wrong)


def test_a_stored_face_is_a_source_as_bytes_and_as_a_file(tmp_path):
    facegraft.save_face(facegraft.reconstruct(head(HOPPER)), path := tmp_path / "a.face")
    with path.open("rb") as file:
        results = [
            facegraft.swap(each, head(ASTRONAUT)).pixels for each in (path, path.read_bytes(), file)
        ]
    np.testing.assert_array_equal(results[1:], results[:1] * 2)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: facegraft.Picture(head(HOPPER) / 255), "load_picture"),
        (lambda: facegraft.Picture("target.jpg"), "load_picture"),
        (lambda: facegraft.replace_faces(head(HOPPER), head(HOPPER)), "{1: source}"),
        (lambda: facegraft.swap_file(b"", io.BytesIO(), "out.png"), "`swap`"),
        (lambda: facegraft.layer_pictures(head(HOPPER), []), "at least one"),
    ],
)
def test_a_call_of_the_wrong_form_says_what_to_do(call, advice):
    with pytest.raises(InputError) as raised:
        call()
    assert advice in str(raised.value)
