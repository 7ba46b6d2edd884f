from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from facegraft.errors import InputError, OutputError
from facegraft.media.video.reading import open_video
from tests.clips import copy, decoded, gradients, interlaced, rgb_frames, sliding_bar, write_clip


def described(path):
    with av.open(path) as container:
        stream = container.streams.video[0]
        return stream.name, stream.profile, next(container.decode(stream)).format.name


def with_alpha(count=2):
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8), (120, 256))
    small = gradients(count, 60, 64)
    return [np.dstack([each.repeat(2, 0).repeat(4, 1), ramp]) for each in small]


def with_patch(picture):
    pixels = picture.pixels.copy()
    pixels[:16, :16] = np.iinfo(pixels.dtype).max // 2
    return replace(picture, pixels=pixels)


@pytest.mark.parametrize(
    ("codec", "pix_fmt", "profile"),
    [
        ("prores_ks", "yuv422p10le", "lt"),
        ("prores_ks", "yuv422p10le", "hq"),
        ("prores_ks", "yuva444p10le", "4444"),
        ("dnxhd", "yuv422p", "dnxhr_sq"),
        ("dnxhd", "yuv422p10le", "dnxhr_hqx"),
        ("dnxhd", "yuv444p10le", "dnxhr_444"),
        ("dnxhd", "gbrp10le", "dnxhr_444"),
        *(("ffv1", name, None) for name in ("yuv422p12le", "yuva420p", "bgra", "gbrp16le", "gray")),
    ],
)
def test_an_editing_codec_comes_back_as_itself(tmp_path, codec, pix_fmt, profile):
    suffix = ".mkv" if codec == "ffv1" else ".mov"
    settings = {"codec": codec, "pix_fmt": pix_fmt, "options": profile and {"profile": profile}}
    path = write_clip(tmp_path / f"a{suffix}", with_alpha(), **settings)
    output = copy(path, suffix, edit=with_patch)
    assert described(output) == described(path)
    old, new = (decoded(each)[1].to_ndarray(format="rgba").astype(int) for each in (path, output))
    assert np.abs(new[:12, :12, :3] - 127).max() <= 3
    assert np.abs(new - old)[24:].mean() <= (0 if codec == "ffv1" else 0.6)


@pytest.mark.parametrize(
    ("name", "codec", "profile", "suffix", "expected"),
    [
        ("a.mov", "prores_ks", "lt", ".mkv", ("prores", "LT", "yuv422p10le")),
        ("a.mov", "dnxhd", "dnxhr_hqx", ".mkv", ("ffv1", None, "yuv422p10le")),
        ("a.mkv", "ffv1", None, ".mov", ("prores", "HQ", "yuv422p10le")),
        ("a.mxf", "dnxhd", "dnxhr_hqx", ".mov", ("dnxhd", "DNXHR HQX", "yuv422p10le")),
    ],
)
def test_another_container_gets_the_nearest_editing_codec(
    tmp_path, name, codec, profile, suffix, expected
):
    settings = {"codec": codec, "options": profile and {"profile": profile}}
    path = write_clip(tmp_path / name, with_alpha(), pix_fmt="yuv422p10le", **settings)
    assert described(copy(path, suffix)) == expected


@pytest.mark.parametrize("colour", [(9, 9, 18, 1), (1, 2, 2, 1), (2, 2, 2, 2)])
def test_ffv1_keeps_its_colour_tags_and_its_pixel_aspect(tmp_path, colour):
    settings = {"codec": "ffv1", "colour": colour, "pixel_aspect": Fraction(4, 3)}
    output = copy(write_clip(tmp_path / "a.mkv", gradients(2), **settings), ".mkv")
    image = decoded(output)[0]
    assert (image.colorspace, image.color_primaries, image.color_trc, image.color_range) == colour
    with av.open(output) as container:
        assert container.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


@pytest.mark.parametrize(
    ("codec", "quality", "expected"),
    [
        ("prores", None, ("prores", "HQ", "yuv422p10le")),
        ("prores", "low", ("prores", "Proxy", "yuv422p10le")),
        ("dnxhr", None, ("dnxhd", "DNXHR HQ", "yuv422p")),
        ("hevc", None, ("hevc", "Main", "yuv420p")),
        ("ffv1", None, ("ffv1", None, "yuv420p")),
    ],
)
def test_a_codec_can_be_chosen(tmp_path, codec, quality, expected):
    pictures = [each[..., :3] for each in with_alpha()]
    path = write_clip(tmp_path / "a.mp4", pictures, colour=(1, 1, 1, 2))
    output = copy(path, ".mkv" if codec == "ffv1" else ".mov", codec=codec, quality=quality)
    name, profile, pixel_format = described(output)
    assert (name, profile, pixel_format.replace("yuvj", "yuv")) == expected
    assert np.abs(rgb_frames(output)[0] - pictures[0].astype(int)).mean() < 2.5


def test_a_higher_quality_is_nearer_to_the_input(tmp_path):
    noise = np.random.default_rng(0).integers(90, 160, (4, 48, 64, 1), np.uint8).repeat(3, 3)
    errors = []
    for quality in ("low", "medium", None, "best"):
        path = write_clip(tmp_path / f"{quality}.mkv", noise, codec="ffv1")
        errors.append(np.abs(rgb_frames(copy(path, ".mp4", quality=quality)) - noise / 1).mean())
    assert np.all(np.diff(errors) < 0)


def test_a_choice_that_cannot_be_written_names_its_cause(tmp_path):
    path = write_clip(tmp_path / "a.mp4", gradients(2))
    with pytest.raises(OutputError, match=r"cannot hold prores; end its name in \.mov or \.mkv"):
        copy(path, ".mp4", codec="prores")
    with pytest.raises(OutputError, match="256 x 120"):
        copy(path, ".mov", codec="dnxhr")
    with pytest.raises(InputError, match="'divx' is no codec"):
        copy(path, ".mkv", codec="divx")


def bar_places(pictures):
    return [
        round(np.flatnonzero(each[..., 1].min(axis=0) > 130).mean() / 8 - 0.44) for each in pictures
    ]


@pytest.mark.parametrize("order", ["tff", "bff"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"pix_fmt": "yuv420p10le"}),
        ("a.mov", {"codec": "prores_ks", "pix_fmt": "yuv422p10le"}),
        ("a.mkv", {"codec": "ffv1"}),
    ],
)
def test_fields_are_edited_apart_and_stored_together(tmp_path, name, settings, order):
    frames = interlaced(sliding_bar(10), order)
    path = write_clip(tmp_path / name, frames, field_order=order, **settings)
    video = open_video(path)
    fields = [frame.pixels // (257 if video.bits > 8 else 1) for frame in video.frames()]
    assert bar_places(fields) == list(range(10))
    assert np.array_equal(next(video.frames(5)).pixels, list(video.frames())[5].pixels)
    output = copy(path, path.suffix)
    assert open_video(output).field_order == order
    with av.open(output) as container:
        stated = container.streams.video[0].codec_context.field_order
    assert stated in {"tff": (2, 4), "bff": (3, 5)}[order]
    assert [(each.interlaced_frame, each.time) for each in decoded(output)] == [
        (True, pytest.approx(n / 25)) for n in range(5)
    ]
    assert np.abs(np.array(rgb_frames(output), int) - frames).mean() < 2


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_motion_tells_the_order_of_fields_when_the_flags_disagree(tmp_path, order):
    frames = interlaced(gradients(10), order)
    path = write_clip(tmp_path / "a.mp4", frames, field_order="bff")
    with av.open(path) as container:
        assert container.streams.video[0].codec_context.field_order == 2  # Top first.
    assert open_video(path).field_order == order


def test_a_codec_without_fields_gets_a_frame_for_each(tmp_path):
    path = write_clip(tmp_path / "a.mp4", interlaced(sliding_bar(10)), field_order="tff")
    output = copy(path, ".webm")
    assert bar_places(rgb_frames(output)) == list(range(10))
    assert [each.time for each in decoded(output)] == pytest.approx(np.arange(10) / 50)
