import numpy as np
import pytest

from facegraft.errors import InputError
from facegraft.media.files import is_video
from facegraft.media.picture import Picture
from facegraft.media.video.frame import planes_of
from facegraft.media.video.reading import open_video
from tests.clips import gradients, write_clip


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"colour": (1, 1, 1, 1)},
        {"colour": (6, 6, 6, 2)},
        {"colour": (9, 9, 14, 1), "pix_fmt": "yuv420p10le"},
        {"colour": (6, 6, 6, 1), "pix_fmt": "yuv411p", "codec": "ffv1"},
        {"colour": (1, 1, 1, 1), "pix_fmt": "yuv422p10le"},
        {"colour": (1, 1, 1, 2), "pix_fmt": "yuv444p"},
        {"codec": "ffv1", "pix_fmt": "bgr0"},
        {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
    ],
)
def test_colours_are_read_by_the_tags(tmp_path, settings):
    pictures = gradients(3)
    video = open_video(write_clip(tmp_path / "a.mkv", pictures, **settings))
    for frame, expected in zip(video.frames(), pictures, strict=True):
        error = frame.pixels / (257 if video.bits == 10 else 1) - expected
        assert np.abs(error.mean(axis=(0, 1))).max() < 1.5
        assert np.abs(error).mean() < 2


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_frames_are_upright_and_edits_land_in_their_place(tmp_path, turns, mirrored):
    stored = gradients(1)
    video = open_video(write_clip(tmp_path / "a.mp4", stored, rotation=(90 * turns, mirrored)))
    frame = next(video.frames())
    shown = np.rot90(stored[0], turns)[:, :: -1 if mirrored else 1]
    assert video.size == shown.shape[1::-1]
    assert np.abs(frame.pixels - shown.astype(int)).mean() < 2
    edited = frame.pixels.copy()
    edited[4:10, 2:20] = 200, 30, 90
    frame.repaint(Picture(edited))
    assert np.abs(frame.pixels - edited.astype(int)).max() <= 1


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
def test_an_edit_leaves_other_samples_exactly_as_they_were(tmp_path, pix_fmt):
    noise = np.random.default_rng(0).integers(0, 256, (1, 47, 63, 3), np.uint8)
    path = write_clip(tmp_path / "a.mkv", noise, codec="ffv1", pix_fmt=pix_fmt)
    frame = next(open_video(path).frames())
    before = [plane.copy() for plane in planes_of(frame.image)]
    edited = frame.pixels.copy()
    edited[40:, 50:] = np.iinfo(edited.dtype).max // 2
    frame.repaint(Picture(edited))
    for old, new, step in zip(before, planes_of(frame.image), (1, 2, 2), strict=True):
        changed = old != new
        assert changed[40 // step :, 50 // step :].mean() > 0.9
        changed[40 // step :, 50 // step :] = False
        assert not changed.any()


def test_an_edit_does_not_reach_the_frames_predicted_from_it(tmp_path):
    video = open_video(write_clip(tmp_path / "a.mp4", gradients(1) * 40))
    for frame in video.frames():
        assert frame.pixels.mean() > 50
        frame.repaint(Picture(np.zeros_like(frame.pixels)))


def test_the_reordered_frames_of_an_avi_are_evenly_spaced(tmp_path):
    video = open_video(write_clip(tmp_path / "a.avi", gradients(20), options={"bf": "3"}))
    assert set(np.diff([frame.pts for frame in video.frames()]) * video.time_base) == {
        1 / video.rate
    }


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [(".mts", "libx264"), (".mpg", "mpeg2video"), (".wmv", "wmv2"), (".flv", "libx264")],
)
def test_older_formats_are_known_by_their_content(tmp_path, suffix, codec):
    path = write_clip(tmp_path / f"a{suffix}", gradients(20), codec=codec)
    assert is_video(path)
    path = path.rename(tmp_path / "a.mp4")
    assert len(list(open_video(path).frames())) == 20


def test_streams_that_were_joined_are_not_squeezed_into_an_instant(tmp_path):
    path = write_clip(tmp_path / "a.ts", gradients(40))
    path.write_bytes(2 * path.read_bytes())
    with pytest.raises(InputError, match="clock starts again at frame 40"):
        list(open_video(path).frames())


@pytest.mark.parametrize("share", [0.5, 0.97])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"container_options": {"movflags": "faststart"}}),
        ("a.mov", {"container_options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.mkv", {}),
        ("a.webm", {"codec": "libvpx-vp9"}),
        ("a.avi", {"codec": "mpeg4"}),
    ],
)
def test_a_clip_that_is_cut_short_is_refused_at_once(tmp_path, name, settings, share):
    noise = np.random.default_rng(0).integers(0, 256, (12, 48, 64, 3), np.uint8)
    path = write_clip(tmp_path / name, noise, **settings)
    assert len(list(open_video(path).frames())) == 12
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=f"{name}: the video is cut short"):
        open_video(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"", "empty"),
        (b"words " * 99, "not a video"),
        (b"ffconcat version 1.0\nfile other.mp4\n", "not a video"),
    ],
)
def test_other_files_are_named_with_the_cause(tmp_path, content, cause):
    write_clip(tmp_path / "other.mp4", gradients(2))
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=f"a.mp4: .*{cause}"):
        open_video(tmp_path / "a.mp4")
