import errno
import io
import pickle
import re
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, JpegImagePlugin, PngImagePlugin

from facegraft.errors import OutputError
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.media.visible_label import add_visible_label
from facegraft.media.writing import is_labelled

SUFFIXES = [".jpg", ".png", ".webp", ".tif", ".heic", ".avif"]
AWAY = np.s_[16:]
PAINT = np.array([204, 153, 127])


def opened(path):
    with Image.open(path) as image:
        image.load()
        return image


@pytest.fixture(scope="module")
def alpha(photo):
    ramp = np.linspace(-60, 400, photo.shape[1]).clip(0, 255).astype(np.uint8)
    return np.tile(ramp, (photo.shape[0], 1))


@pytest.fixture(scope="module")
def press_profile():
    """A CMYK profile whose inks each take away one of red, green and blue, in linear light."""
    to_xyz = np.array(
        [[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]]
    )

    def table(inputs, outputs, values):
        identity = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
        head = b"mft2\0\0\0\0" + bytes([inputs, outputs, 2 if inputs == 4 else 33, 0]) + identity
        curve = struct.pack(">HH", 0, 65535)
        grid = np.round(np.clip(values, 0, 1) * 65535).astype(">u2").tobytes()
        data = head + struct.pack(">HH", 2, 2) + curve * inputs + grid + curve * outputs
        return data + bytes(-len(data) % 4)

    inks = np.indices((2,) * 4).reshape(4, -1).T
    forward = table(4, 3, (1 - inks[:, :3]) * (1 - inks[:, 3:]) @ to_xyz.T / 2)
    light = np.indices((33,) * 3).reshape(3, -1).T / 16 @ np.linalg.inv(to_xyz).T
    backward = table(3, 4, np.column_stack([1 - light, np.zeros(len(light))]))
    size = 156 + len(forward) + len(backward)
    header = struct.pack(
        ">I4x4s12s12x4s28x3i48x", size, b"\2\x10\0\0", b"prtrCMYKXYZ ", b"acsp", 63190, 65536, 54061
    )
    tags = struct.pack(
        ">I4sII4sII", 2, b"A2B0", 156, len(forward), b"B2A0", 156 + len(forward), len(backward)
    )
    return header + tags + forward + backward


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA"])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
def test_lossless_pixels_away_from_the_edit_are_equal(tmp_path, photo, alpha, edit, suffix, mode):
    path = tmp_path / f"in{suffix}"
    Image.fromarray(np.dstack([photo, alpha])).convert(mode).save(path, lossless=True, exact=True)
    before, after = opened(path), opened(edit(path))
    assert after.mode == before.mode
    np.testing.assert_array_equal(np.asarray(after)[AWAY], np.asarray(before)[AWAY])
    assert (np.asarray(after) != np.asarray(before)).any()


@pytest.mark.parametrize(("mode", "transparency"), [("P", 3), ("L", 0), ("RGB", (0, 0, 0))])
def test_a_transparent_colour_becomes_alpha(tmp_path, photo, edit, mode, transparency):
    path = tmp_path / "in.png"
    image = Image.fromarray(photo // 32 * 32)
    (image.quantize(16) if mode == "P" else image.convert(mode)).save(
        path, transparency=transparency
    )
    before, after = (np.asarray(opened(file).convert("RGBA")) for file in (path, edit(path)))
    assert before[AWAY][..., 3].min() == 0
    np.testing.assert_array_equal(after[AWAY], before[AWAY])


@pytest.mark.parametrize("channels", [0, [0, 1], [0, 1, 2], [0, 1, 2, 0]], ids=str)
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_16_bits_are_kept(tmp_path, deep_photo, edit, suffix, channels):
    path = tmp_path / "in.png"
    values = np.ascontiguousarray(deep_photo[..., channels])
    path.write_bytes(imagecodecs.png_encode(values))
    after = imagecodecs.imread(edit(edit(path, suffix).rename(tmp_path / f"again{suffix}")))
    np.testing.assert_array_equal(after[AWAY], values[AWAY], strict=True)


def test_a_premultiplied_tiff_is_edited_straight_and_stays_equal(tmp_path, photo, alpha, edit):
    path = tmp_path / "layer.tif"
    values = np.dstack([np.rint(photo * (alpha[..., None] / 255)).astype(np.uint8), alpha])
    tifffile.imwrite(path, values, extrasamples=["assocalpha"])
    assert np.abs(load_picture(path).pixels.astype(int) - photo)[alpha > 100].max() <= 2
    np.testing.assert_array_equal(tifffile.imread(edit(path))[AWAY], values[AWAY])


@pytest.mark.parametrize("bits", [10, 12])
def test_a_deep_heic_keeps_its_depth_and_curve(tmp_path, deep_photo, edit, bits):
    path = tmp_path / "hdr.heic"
    colour = {"color_primaries": 9, "transfer_characteristics": 18, "matrix_coefficients": 9}
    pillow_heif.encode(
        "RGB;16",
        (75, 51),
        deep_photo.tobytes(),
        path,
        bit_depth=bits,
        quality=80,
        thumbnails=[32],
        **colour,
    )
    before = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
    after = pillow_heif.open_heif(edit(path), convert_hdr_to_8bit=False)
    assert after.info["bit_depth"] == bits
    assert after.info["nclx_profile"]["transfer_characteristics"] == 18
    assert before.info["thumbnails"]
    assert not after.info["thumbnails"]
    assert np.abs(np.asarray(after, float) - np.asarray(before))[AWAY].mean() < 3 * 257


@pytest.mark.parametrize("suffix", [".heic", ".png"])
def test_display_p3_stated_by_number_becomes_a_profile(tmp_path, edit, suffix):
    path, image = tmp_path / f"p3{suffix}", Image.new("RGB", (64, 64), (200, 100, 50))
    if suffix == ".heic":
        colour = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
        pillow_heif.encode("RGB", image.size, image.tobytes(), path, quality=90, **colour)
    else:
        (chunks := PngImagePlugin.PngInfo()).add(b"cICP", bytes([12, 13, 0, 1]))
        image.save(path, pnginfo=chunks)
    output = opened(edit(path, ".jpg"))
    profile = ImageCms.core.profile_frombytes(output.info["icc_profile"])
    shown = ImageCms.profileToProfile(output, profile, ImageCms.createProfile("sRGB"))
    assert shown.getpixel((40, 40)) == pytest.approx((215, 93, 31), abs=4)


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_alpha_is_kept(tmp_path, photo, alpha, suffix):
    Picture(photo, alpha).save(tmp_path / f"out{suffix}")
    assert np.abs(load_picture(tmp_path / f"out{suffix}").alpha - alpha.astype(int)).mean() < 1


def test_a_jpeg_does_not_show_what_alpha_hid(tmp_path, photo, alpha):
    Picture(photo, alpha).save(tmp_path / "out.jpg")
    assert np.asarray(opened(tmp_path / "out.jpg"))[:, :8].min() > 250


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_jpeg_keeps_its_tables_and_subsampling(tmp_path, photo, edit, subsampling):
    path = tmp_path / "in.jpg"
    tables = [list(range(start, start + 64)) for start in (2, 9, 17)]
    Image.fromarray(photo).save(path, qtables=tables, subsampling=subsampling)
    after = opened(edit(path))
    assert after.quantization == opened(path).quantization
    assert JpegImagePlugin.get_sampling(after) == subsampling


def test_a_lossy_webp_stays_lossy(tmp_path, photo, edit):
    Image.fromarray(photo).save(tmp_path / "in.webp")
    assert b"VP8L" not in edit(tmp_path / "in.webp").read_bytes()


@pytest.mark.parametrize("has_profile", [False, True])
def test_cmyk_keeps_its_inks_and_the_edit_has_its_colour(
    tmp_path, photo, edit, press_profile, has_profile
):
    path = tmp_path / "print.tif"
    inks = np.dstack([~photo, photo[..., 0] // 3])
    profile = press_profile if has_profile else None
    Image.fromarray(inks, "CMYK").save(path, icc_profile=profile)
    after = opened(edit(path))
    assert after.info.get("icc_profile") == profile
    np.testing.assert_array_equal(np.asarray(after)[AWAY], inks[AWAY])
    for suffix in ".tif", ".jpg", ".png":
        output = edit(path, suffix)
        assert load_picture(output).pixels[8, 8] == pytest.approx(PAINT, abs=4)
    assert "icc_profile" not in opened(output).info


def test_a_cmyk_profile_decides_the_colours(press_profile):
    image = Image.new("CMYK", (4, 4), (128, 128, 128, 0))
    image.info["icc_profile"] = press_profile
    assert load_picture(image).pixels[0, 0] == pytest.approx([187] * 3, abs=3)  # Half the light.


def test_a_grey_profile_goes_only_with_grey_pixels(tmp_path, photo, edit):
    path = tmp_path / "grey.png"
    profile = imagecodecs.cms_profile("gray", gamma=1.8)
    Image.fromarray(photo[..., 0]).save(path, icc_profile=profile)
    assert load_picture(path).icc_profile is None
    for suffix in ".png", ".jpg", ".tif":
        output = opened(edit(path, suffix))
        assert (output.mode, output.info["icc_profile"]) == ("L", profile)
    assert "icc_profile" not in opened(edit(path, ".webp")).info
    assert load_picture(edit(path, ".heic")).colour_model.icc_profile == profile


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_our_own_output_is_replaced_without_force(tmp_path, photo, suffix):
    path = tmp_path / f"out{suffix}"
    Image.fromarray(photo).save(path, "PNG")
    theirs = path.read_bytes()
    with pytest.raises(OutputError, match="--force"):
        Picture(photo).save(path)
    assert path.read_bytes() == theirs
    Picture(photo).save(path, force=True)
    assert is_labelled(path)
    Picture(photo[:32]).save(path)
    assert len(load_picture(path).pixels) == 32


def test_another_editors_composite_is_not_ours(tmp_path, photo, exiftool):
    Picture(photo).save(tmp_path / "out.jpg")
    exiftool(tmp_path / "out.jpg", "-XMP:Rating=5")
    assert is_labelled(tmp_path / "out.jpg")
    exiftool(tmp_path / "out.jpg", "-XMP:CreatorTool=Another editor")
    assert not is_labelled(tmp_path / "out.jpg")


def test_an_input_is_never_replaced(tmp_path, photo, monkeypatch):
    source, target = tmp_path / "source.png", tmp_path / "target.png"
    for path in source, target:
        Picture(photo).save(path)
    (tmp_path / "link.png").symlink_to(target)
    monkeypatch.chdir(tmp_path)
    result = load_picture(opened("target.png")).with_pixels(~photo).made_from("source.png")
    monkeypatch.chdir(tmp_path.parent)
    for path in source, target, tmp_path / "link.png", tmp_path / "new" / ".." / "target.png":
        with pytest.raises(OutputError, match="is an input"):
            result.save(path, force=True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("out.bmp", "no picture format"),
        ("folder.png", "is a folder"),
        ("file/out.png", "cannot be written"),
        ("loop/out.png", "loop of links"),
    ],
)
def test_a_bad_output_path_is_named(tmp_path, photo, name, cause):
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OutputError, match=f"{name}: .*{cause}"):
        Picture(photo).save(tmp_path / name, force=True)


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), OutputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_full_disk_or_ctrl_c_leaves_the_old_file_alone(
    tmp_path, photo, monkeypatch, failure, raised
):
    path = tmp_path / "out.png"
    Picture(photo).save(path)
    old, write_bytes = path.read_bytes(), Path.write_bytes

    def write_half(self, data):
        write_bytes(self, data[: len(data) // 2])
        raise failure

    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(raised):
        Picture(~photo).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == old


def test_a_picture_can_be_sent_to_a_worker():
    picture = load_picture(sample_paths()[1])
    assert pickle.loads(pickle.dumps(picture)).metadata == picture.metadata


def test_a_jpeg_needs_no_heavy_library(tmp_path):
    script = (
        "import sys; from facegraft.media.reading import load_picture;"
        "load_picture(sys.argv[1]).save(sys.argv[2]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, sample_paths()[0], tmp_path / "out.jpg"]
    modules = set(subprocess.check_output(command, text=True).split())
    assert not modules & {"tifffile", "pillow_heif", "av", "c2pa", "scipy"}


def test_an_hdr_avif_keeps_its_curve(tmp_path, deep_photo, edit, exiftool):
    path = tmp_path / "hdr.avif"
    colour = {"primaries": 9, "transfer": 16, "matrix": 9}
    path.write_bytes(imagecodecs.avif_encode(deep_photo >> 6, 90, bitspersample=10, **colour))
    assert "2084" in exiftool(edit(path))["QuickTime:TransferCharacteristics"]


@pytest.mark.parametrize("bits", [10, 12])
def test_a_deep_avif_keeps_its_depth_alpha_and_metadata(
    tmp_path, deep_photo, alpha, adobe_rgb, edit, exiftool, bits
):
    path = tmp_path / "deep.avif"
    values = np.dstack([deep_photo, alpha * np.uint16(257)]) >> (16 - bits)
    path.write_bytes(imagecodecs.avif_encode(values, 95, bitspersample=bits))
    after = imagecodecs.avif_decode(edit(path).read_bytes())
    assert after.dtype == np.uint16
    assert np.abs(after.astype(int) - values)[AWAY].mean() < 2**bits / 100
    picture = load_picture(path)
    metadata = replace(picture.metadata, icc_profile=adobe_rgb, notes={"Author": ["Zoë"]})
    replace(picture, metadata=metadata).save(output := tmp_path / "out.avif")
    tags = exiftool(output)
    assert (tags["EXIF:Artist"], tags["XMP:CreatorTool"]) == ("Zoë", "facegraft")
    assert opened(output).info["icc_profile"] == adobe_rgb


@pytest.mark.parametrize(
    ("suffix", "loss"), [(".jpg", "8 bits.*transparency"), (".webp", "8 bits"), (".tif", "^$")]
)
def test_what_a_format_cannot_hold_is_told(tmp_path, deep_photo, alpha, caplog, suffix, loss):
    Picture(deep_photo, alpha * np.uint16(257)).save(tmp_path / f"out{suffix}")
    assert re.search(loss, caplog.text)
    assert len(caplog.records) <= 1


@pytest.mark.parametrize("format", ["jpeg", "JPG", ".png", "webp", "tiff", "avif", "gif"])
def test_an_open_file_gets_the_label(photo, format):
    Picture(photo).save(file := io.BytesIO(), format=format)
    assert opened(file).format == Image.registered_extensions()["." + format.lower().strip(".")]
    assert b"digitalsourcetype/composite<" in file.getvalue()


@pytest.mark.parametrize(
    ("place", "format", "cause"),
    [
        (io.BytesIO(), None, "add format="),
        (io.BytesIO(), "bmp", "not a format"),
        (io.StringIO(), "png", "takes no bytes"),
        (None, "png", "takes no bytes"),
    ],
)
def test_a_wrong_place_or_format_is_named(photo, place, format, cause):
    with pytest.raises(OutputError, match=cause):
        Picture(photo).save(place, format=format)


def test_a_picture_shows_itself_in_a_notebook(photo):
    picture = add_visible_label(np.tile(photo, (1, 20, 1)))
    assert repr(picture) == "<Picture 'the array', 1500 x 51, 8-bit RGB>"
    shown = opened(io.BytesIO(picture._repr_png_()))
    assert shown.size == (1024, 35)
    assert b"composite" in shown.info["xmp"]


def test_cmyk_that_is_drawn_into_is_saved_as_edited(tmp_path):
    picture = load_picture(Image.new("CMYK", (4, 4)))
    picture.pixels[:2] = PAINT
    picture.save(tmp_path / "out.tif")
    assert load_picture(tmp_path / "out.tif").pixels[0, 0] == pytest.approx(PAINT, abs=2)
