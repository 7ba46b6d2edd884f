"""A swap in the kinds of video that cameras and editors make."""

import logging
import os
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from facegraft import SwapSettings, sample_paths, swap_file
from facegraft.cli import invoke
from facegraft.errors import InputError, OutputError
from facegraft.media.files import is_video
from facegraft.media.video import parts
from facegraft.media.video.mp4 import amend, box
from tests.actors import ASTRONAUT, HOPPER, change_at, stage
from tests.clips import EXACT, decoded, interlaced, rgb_frames, write_clip
from tests.hdr import to_hdr
from tests.jobs.swap.test_video import SWAPPED, Stop, stop_at

SOURCE = sample_paths()[HOPPER]
LOSSLESS = {"codec": "ffv1", "pix_fmt": "yuv444p"}
LOSSLESS_PQ = {"codec": "ffv1", "pix_fmt": "yuv444p10le", "colour": (9, 9, 16, 1)}


def swap(target, name="out.mkv", **keywords):
    swap_file(SOURCE, target, output := target.with_name(name), **keywords)
    return output


def command(*arguments):
    return invoke(["swap", *map(str, (SOURCE, *arguments))])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A frame, and its swap in square, progressive SDR."""
    frame = stage((ASTRONAUT, 160))
    target = write_clip(tmp_path_factory.mktemp("plain") / "a.mkv", [frame] * 3, **LOSSLESS)
    return frame, rgb_frames(swap(target))[1]


@pytest.mark.parametrize("aspect", [Fraction(2), Fraction(2, 3)])
def test_anamorphic_video_is_swapped_in_the_shape_that_is_shown(tmp_path, plain, aspect):
    def squeezed(pixels):
        across, down = float(1 / max(aspect, 1)), float(min(aspect, 1))
        return cv2.resize(pixels, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)

    frame, expected = map(squeezed, plain)
    target = write_clip(tmp_path / "a.mkv", [frame] * 3, pixel_aspect=aspect, **LOSSLESS)
    old, new = rgb_frames(target)[1], rgb_frames(swap(target))[1]
    assert np.abs(new - expected / 1).sum() < 0.5 * np.abs(old - expected / 1).sum()
    assert np.array_equal(new[:, :30], old[:, :30])


@pytest.mark.parametrize("white_nits", [100, 203, 1000])
def test_an_hdr_face_looks_as_it_does_in_sdr(tmp_path, plain, white_nits):
    frame, expected = (to_hdr(each, 16, white_nits) for each in plain)
    target = write_clip(tmp_path / "a.mkv", [frame] * 3, **LOSSLESS_PQ)
    old, new = (
        decoded(path)[1].to_ndarray(format="rgb48le", interpolation=EXACT)
        for path in (target, swap(target))
    )
    assert change_at(expected, new, 160) < 0.35 * change_at(expected, old, 160)
    assert np.array_equal(new[:, :60], old[:, :60])


def test_hdr_stays_hdr_through_a_sequence(tmp_path, plain):
    frame = to_hdr(plain[0], 16, 600)
    pictures = swap(write_clip(tmp_path / "a.mkv", [frame] * 3, **LOSSLESS_PQ), "%d.png")
    assert b"cICP\x09\x10" in (tmp_path / "1.png").read_bytes()
    image = decoded(swap(pictures, settings=SwapSettings(codec="ffv1")))[1]
    assert (image.color_primaries, image.color_trc) == (9, 16)
    assert np.abs(image.to_ndarray(format="rgb48le") - frame / 1)[:, :60].mean() < 256


@pytest.mark.parametrize("face", [None, 1])
def test_both_eyes_of_a_stereo_video_see_the_same_person(tmp_path, face):
    views = [stage((ASTRONAUT, 160 + shift), (ASTRONAUT, 270 + shift)) for shift in (-8, 8)]
    target = write_clip(tmp_path / "a.mp4", [np.vstack(views)] * 3)
    amend(target, box(b"st3d", bytes(4), b"\1"), {})
    output = swap(target, "b.mp4", settings=SwapSettings(face=face))
    old, new = (np.vsplit(rgb_frames(path)[1], 2) for path in (target, output))
    changed = [
        [change_at(a, b, x) > SWAPPED for x in (160, 270)] for a, b in zip(old, new, strict=True)
    ]
    assert changed == [[True, False]] * 2


def test_a_moving_face_is_swapped_in_every_field(tmp_path):
    xs = [100 + 9 * n for n in range(8)]
    frames = interlaced([stage((ASTRONAUT, x)) for x in xs])
    target = write_clip(tmp_path / "a.mp4", frames, field_order="tff")
    output = swap(target, "b.mp4", settings=SwapSettings(frames=(0, 2)))
    changes = np.abs(np.array(rgb_frames(output), int) - rgb_frames(target))
    fields = [changes[n // 2, 52 + n % 2 : 92 : 2, x - 20 : x + 20] for n, x in enumerate(xs)]
    assert [each.mean() > SWAPPED for each in fields] == [True] * 6 + [False] * 2


def test_a_range_of_frames_takes_its_own_main_face_and_has_a_matte(tmp_path):
    frames = [stage((ASTRONAUT, 80))] * 6 + [stage((ASTRONAUT, 220), scene=1)] * 4
    target, output = write_clip(tmp_path / "a.mkv", frames, **LOSSLESS), tmp_path / "b.mkv"
    assert command(target, "-o", output, "--frames", "7:8", "--matte", tmp_path / "m.mkv") == 0
    pairs = list(zip(rgb_frames(target), rgb_frames(output), strict=True))
    assert [n for n, pair in enumerate(pairs) if not np.array_equal(*pair)] == [7, 8]
    mattes = decoded(tmp_path / "m.mkv")
    assert [each.time for each in mattes] == [each.time for each in decoded(target)]
    alphas = [each.to_ndarray() for each in mattes]
    assert [each.max() for each in alphas] == [0] * 7 + [255] * 2 + [0]
    assert alphas[7][60:85, 210:230].mean() > 200
    assert not alphas[7][:, :160].any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--frames", "1:3"], "its frames go from 0 to 2"),
        (["--frames", "2:1"], "no range"),
        (["--frames", "2"], "not FIRST:LAST"),
        (["--matte", "a.mp4"], "is an input"),
        (["--matte", "b.mp4"], "name of the result"),
        (["--matte", "m.png"], "no video format"),
        (["-o", "loop/b.mp4"], "loop of links"),
        (["-o", "loop/%d.png"], "loop of links"),
        (["--matte", "loop/m.mov"], "loop of links"),
        (["-o", "b.%04d.exr"], "b.0000.exr: the name gives no picture format"),
        (["--codec", "prores"], "cannot hold prores"),
    ],
)
def test_a_bad_option_is_named_and_leaves_nothing(tmp_path, monkeypatch, capsys, options, cause):
    target = write_clip(tmp_path / "a.mp4", [stage((ASTRONAUT, 160))] * 3)
    monkeypatch.chdir(tmp_path)
    (loop := tmp_path / "loop").symlink_to("loop")
    assert command("a.mp4", "-o", "b.mp4", *options) != 0
    assert cause in capsys.readouterr().err
    assert sorted(tmp_path.iterdir()) == [target, loop]


def test_the_options_of_video_are_refused_for_a_photo(tmp_path, capsys):
    assert command(SOURCE, "-o", tmp_path / "b.jpg", "--frames", "0:1") == 2
    assert "are for videos" in capsys.readouterr().err


def test_alpha_that_is_dropped_is_told_and_bares_nothing(tmp_path, caplog):
    caplog.set_level(logging.INFO, "facegraft")
    frame = np.dstack([stage((ASTRONAUT, 160)), np.full((144, 320), 255, np.uint8)])
    frame[:, :64, 3] = 0
    target = write_clip(tmp_path / "a.mkv", [frame] * 3, codec="ffv1", pix_fmt="bgra")
    output = swap(target, "b.mp4")
    assert "does not keep the codec ffv1, colour detail beyond 4:2:0, alpha" in caplog.text
    assert rgb_frames(output)[0][:, :60].max() < 6
    assert np.abs(rgb_frames(output)[0] - frame[..., :3] / 1)[:, 240:].mean() < 3


@pytest.fixture
def shot(tmp_path):
    for n in range(5):
        Image.fromarray(stage((ASTRONAUT, 150 + 2 * n))).save(tmp_path / f"shot.{998 + n:04}.png")
    return tmp_path / "shot.%04d.png"


def test_a_sequence_keeps_its_numbers_and_resumes_with_its_matte(shot, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_FRAMES", 2)
    output, matte = tmp_path / "out/new_%d.tif", tmp_path / "matte.mov"
    with pytest.raises(Stop):
        swap_file(SOURCE, shot, output, matte=matte, progress=stop_at("Drawing", 4))
    assert not list(output.parent.glob("*.tif"))
    assert command(shot, "-o", output, "--matte", matte) == 0
    assert len(list(output.parent.iterdir())) == 5
    for number in range(998, 1003):
        with Image.open(str(shot) % number) as old, Image.open(str(output) % number) as new:
            assert change_at(np.array(old), np.array(new), 154) > SWAPPED
            assert np.array_equal(np.array(old)[:, :80], np.array(new)[:, :80])
            assert b"digitalsourcetype/composite" in new.info["xmp"]
    assert [(each.min(), each.max() > 250) for each in rgb_frames(matte)] == [(0, True)] * 5


def test_a_sequence_becomes_a_video_and_a_video_a_sequence(shot, tmp_path):
    video = swap(shot, "b.mp4")
    first = np.array(Image.open(str(shot) % 998))
    assert [each.time for each in decoded(video)] == pytest.approx(np.arange(5) / 24)
    assert change_at(first, rgb_frames(video)[0], 150) > SWAPPED
    assert np.abs(rgb_frames(video)[0] - first / 1)[:, :80].mean() < 3
    swap_file(SOURCE, video, tmp_path / "out/%02d.png", matte=tmp_path / "out/m%02d.png")
    assert np.abs(np.array(Image.open(tmp_path / "out/00.png")) - first / 1)[:, :80].mean() < 3
    with Image.open(tmp_path / "out/m04.png") as matte:
        assert (matte.mode, matte.getextrema()) == ("L", (0, 255))


def test_a_sequence_is_never_replaced_and_must_be_whole(shot, tmp_path):
    with pytest.raises(OutputError, match="is an input"):
        swap_file(SOURCE, shot, shot, settings=SwapSettings(force=True))
    Image.new("RGB", (8, 8)).save(tmp_path / "shot.1000.png")
    with pytest.raises(InputError, match=r"shot\.1000\.png: differs from the first frame"):
        swap(shot)
    (tmp_path / "shot.1000.png").unlink()
    with pytest.raises(InputError, match=r"shot\.1000\.png: is missing"):
        swap(shot)


def test_a_photo_with_a_percent_sign_is_no_sequence(tmp_path):
    (tmp_path / "100%d.png").touch()
    assert not any(
        is_video(tmp_path / name) for name in ("100%d.png", "50%discount.png", "a%20d.png")
    )


@pytest.mark.parametrize("keeps_its_date", [False, True])
def test_an_input_that_changes_at_the_same_length_is_an_error(tmp_path, keeps_its_date):
    raw = {"codec": "rawvideo", "pix_fmt": "yuv420p"}
    target = write_clip(tmp_path / "a.avi", [stage((ASTRONAUT, 80))] * 3, **raw)
    other = write_clip(tmp_path / "other.avi", [stage((ASTRONAUT, 220))] * 3, **raw)
    status = target.stat()
    assert other.stat().st_size == status.st_size

    def progress(*step):
        if step[:2] == ("Tracking", 3):
            other.replace(target)
            os.utime(target, ns=(0, status.st_mtime_ns if keeps_its_date else 0))

    with pytest.raises(InputError, match="changed while it was read"):
        swap(target, progress=progress)
    assert list(tmp_path.iterdir()) == [target]
