"""Animations and files of several pages, written here and read back by other libraries."""

import pickle
from dataclasses import replace

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageSequence

from facegraft.errors import InputError
from facegraft.media.formats import stored
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.media.visible_label import add_visible_label
from facegraft.media.writing import is_labelled

ANIMATED = [".gif", ".png", ".webp", ".avif"]
DURATIONS_MS = [40, 250, 1200]
PAINT = (204, 153, 127)


def edited(path, suffix=None):
    def painted(frame):
        pixels = frame.pixels.copy()
        pixels[:16, :16] = np.array(PAINT) * (np.iinfo(pixels.dtype).max // 255)
        return frame.with_pixels(pixels)

    output = path.with_name(f"edited{suffix or path.suffix}")
    Picture.of_frames(map(painted, load_picture(path).frames)).save(output)
    return output


def played(path):
    """Each frame as RGBA, and its duration."""
    with Image.open(path) as image:
        frames = ImageSequence.Iterator(image)
        shown = [(np.array(each.convert("RGBA"), int), each.info["duration"]) for each in frames]
    return np.array([frame for frame, _ in shown]), [duration for _, duration in shown]


@pytest.fixture
def animation(tmp_path, photo):
    def make(suffix, *, with_hole=False, **options):
        frames = [Image.fromarray(np.roll(photo, 9 * n, axis=1)).quantize(200) for n in range(3)]
        frames = [frame.convert("RGBA" if with_hole else "RGB") for frame in frames]
        for number, frame in enumerate(frames[1:] if with_hole else []):
            frame.paste((0, 0, 0, 0), (20 * number, 30, 20 * number + 20, 50))
        options = {"duration": DURATIONS_MS, "lossless": True, "loop": 0, **options}
        path = tmp_path / f"in{suffix}"
        frames[0].save(path, save_all=True, append_images=frames[1:], **options)
        return path

    return make


@pytest.mark.parametrize(
    ("suffix", "output_suffix"),
    [
        *zip(ANIMATED, ANIMATED, strict=True),
        (".gif", ".webp"),
        (".webp", ".gif"),
        (".avif", ".png"),
    ],
)
def test_every_frame_is_edited_and_keeps_its_timing(animation, caplog, suffix, output_suffix):
    path = animation(suffix)
    output = edited(path, output_suffix)
    (before, _), (after, durations_ms) = played(path), played(output)
    assert durations_ms == DURATIONS_MS
    assert np.abs(after[:, 4:12, 4:12, :3] - PAINT).max() < 6
    assert np.abs(after - before)[:, 16:].mean() <= (0 if output_suffix == suffix != ".avif" else 2)
    assert is_labelled(output)
    assert not caplog.records


@pytest.mark.parametrize("suffix", [".gif", ".png", ".webp"])
def test_a_moving_hole_stays_transparent(animation, suffix):
    before, after = played(path := animation(".png", with_hole=True)), played(edited(path, suffix))
    assert before[0][..., 3].min() == 0
    np.testing.assert_array_equal(after[0][..., 3], before[0][..., 3])


@pytest.mark.parametrize(
    ("suffix", "output_suffix", "loop"),
    [(".gif", ".gif", 3), (".gif", ".webp", 4), (".webp", ".png", 3), (".png", ".gif", 2)],
)
def test_an_animation_plays_as_often(animation, suffix, output_suffix, loop):
    with Image.open(edited(animation(suffix, loop=3), output_suffix)) as output:
        assert output.info["loop"] == loop


@pytest.mark.parametrize("loop", [0, 1, 3])
def test_an_avif_plays_as_often(animation, exiftool, loop):
    avif = edited(animation(".webp", loop=loop), ".avif")
    if loop:
        assert exiftool(avif)["QuickTime:Duration"] == f"{loop * sum(DURATIONS_MS) / 1000:.2f} s"
    with Image.open(edited(avif, ".png")) as output:
        assert output.info["loop"] == loop


def test_the_still_stand_in_of_a_png_is_no_frame(animation):
    path = animation(".png", default_image=True, duration=[70, 80])
    assert played(edited(path))[1] == [70, 80]


def test_a_deep_png_animation_keeps_its_depth(tmp_path, deep_photo):
    frames = np.stack([deep_photo, ~deep_photo])
    (path := tmp_path / "in.png").write_bytes(imagecodecs.apng_encode(frames, delay=100))
    after = imagecodecs.apng_decode(edited(path).read_bytes())
    np.testing.assert_array_equal(after[:, 16:], frames[:, 16:], strict=True)


def test_each_page_of_a_tiff_keeps_its_own_kind(tmp_path, photo, deep_photo):
    path, pages = tmp_path / "scan.tif", [photo, deep_photo[:40, :, 0], photo[:, :30]]
    with tifffile.TiffWriter(path) as writer:
        for number, page in enumerate(pages, 1):
            writer.write(
                page, resolution=(100 * number,) * 2, description=f"Page {number}", metadata=None
            )
            writer.write(page[::4, ::4], subfiletype=1, metadata=None)
    with tifffile.TiffFile(edited(path)) as output:
        for number, (page, after) in enumerate(zip(pages, output.pages, strict=True), 1):
            np.testing.assert_array_equal(after.asarray()[16:], page[16:], strict=True)
            assert (after.asarray()[:16, :16] != page[:16, :16]).any()
            assert (after.resolution[0], after.description) == (100 * number, f"Page {number}")
    with pytest.raises(InputError, match="cut short"):
        load_picture(path.read_bytes()[: path.stat().st_size // 2])


def test_every_picture_of_a_heic_is_kept_with_the_primary_one_first(tmp_path, photo):
    path, heif = tmp_path / "burst.heic", pillow_heif.HeifFile()
    for width in 64, 48, 32:
        heif.add_frombytes("RGB", (width, 48), photo[:48, :width].tobytes())
    heif.save(path, primary_index=1)
    output = pillow_heif.open_heif(edited(path))
    assert [image.size[0] for image in output] == [48, 64, 32]
    assert all(np.asarray(image)[8, 8] == pytest.approx(PAINT, abs=6) for image in output)


def test_an_edit_of_one_frame_never_carries_the_old_ones_along(animation, tmp_path, caplog):
    picture = load_picture(animation(".gif"))
    for edit in picture.with_pixels(~picture.pixels), replace(picture, pixels=~picture.pixels):
        edit.save(tmp_path / "out.gif")
        assert len(load_picture(tmp_path / "out.gif").frames) == 1
    assert caplog.text.count("made of the first of 3 frames") == 2


def test_whole_picture_steps_keep_every_frame(animation, tmp_path):
    picture = pickle.loads(pickle.dumps(load_picture(path := animation(".webp"))))
    add_visible_label(picture.made_from("x").without_private_metadata()).save(tmp_path / "o.png")
    (before, _), (after, durations_ms) = played(path), played(tmp_path / "o.png")
    assert durations_ms == DURATIONS_MS
    assert (after != before).any(axis=(1, 2, 3)).all()


@pytest.mark.parametrize(
    ("suffix", "loss"), [(".jpg", "only the first of the 3 frames"), (".tif", "their timing")]
)
def test_a_format_that_holds_less_says_so(animation, caplog, suffix, loss):
    edited(animation(".gif"), suffix)
    assert loss in caplog.text


def test_too_many_pixels_in_all_are_refused_but_not_as_a_source(animation, monkeypatch):
    monkeypatch.setattr(stored, "MAX_TOTAL_PIXELS", 3 * 75 * 51)
    picture = load_picture(animation(".gif"))
    with pytest.raises(InputError, match=r"in\.gif: too large: the limit for all frames"):
        _ = picture.frames


@pytest.mark.parametrize("suffix", ANIMATED)
def test_an_animation_that_is_cut_short_is_refused(animation, suffix):
    data = animation(suffix).read_bytes()
    for share in 0.5, 0.9:
        with pytest.raises(InputError, match="cut short"):
            _ = load_picture(data[: int(share * len(data))]).frames
