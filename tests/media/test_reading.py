import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

from facegraft.errors import InputError, OutputError
from facegraft.media.opening import open_header
from facegraft.media.picture import Picture, Provenance
from facegraft.media.reading import decode_picture, load_indices, load_picture
from facegraft.media.writing import encode_picture, is_labelled
from facegraft.media.xmp import labelled_packet

SUFFIXES = [".jpg", ".png", ".webp", ".tif", ".heic", ".avif"]


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


def orientation_exif(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_format_is_known_by_content_under_any_name(tmp_path, photo, suffix):
    path = tmp_path / "Zoë 顔 🙂.txt"
    path.write_bytes(encode_picture(Picture(photo), suffix))
    picture = load_picture(path)
    assert difference(picture, photo) < 6
    assert picture.pixels.flags.c_contiguous
    assert picture.inputs == (path,)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif"])
def test_orientation_is_applied_once(tmp_path, photo, edit, suffix, orientation):
    path = tmp_path / f"turned{suffix}"
    options = {} if suffix == ".tif" else {"quality": 95}
    Image.fromarray(photo).save(path, exif=orientation_exif(orientation), **options)
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        upright = np.asarray(ImageOps.exif_transpose(image))
    assert difference(load_picture(path), upright) < 0.1
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        assert difference(load_picture(image), upright) < 0.1
    with Image.open(edit(path)) as output:
        assert difference(np.asarray(ImageOps.exif_transpose(output))[16:], upright[16:]) < 6


def test_a_turned_heic_is_turned_once(tmp_path, photo, edit):
    path = tmp_path / "phone.heic"
    exif = orientation_exif(6).tobytes()
    pillow_heif.encode("RGB", (64, 48), photo[:48, :64].tobytes(), path, exif=exif, quality=80)
    upright = np.rot90(photo[:48, :64], -1)
    assert difference(load_picture(path), upright) < 6
    assert difference(load_picture(edit(path)).pixels[16:], upright[16:]) < 6


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"progressive": True}),
        ("RGB", {"keep_rgb": True}),
        ("RGB", {"restart_marker_rows": 1}),
        ("L", {}),
        ("CMYK", {}),
    ],
)
def test_kinds_of_jpeg_read_as_pillow_shows_them(tmp_path, photo, mode, options):
    path = tmp_path / "photo.jpg"
    Image.fromarray(photo).convert(mode).save(path, **options)
    with Image.open(path) as image:
        assert difference(load_picture(path), image.convert("RGB")) < 0.1


def test_of_an_mpo_the_first_picture_is_read(tmp_path, photo):
    path = tmp_path / "with-preview.mpo"
    Image.fromarray(photo).save(path, save_all=True, append_images=[Image.fromarray(~photo)])
    (only,) = load_picture(path).frames
    assert difference(only, photo) < 12


@pytest.mark.parametrize("is_grey", [False, True])
@pytest.mark.parametrize(("bits", "lossless"), [(8, True), (12, True), (16, True), (12, False)])
def test_lossless_and_deep_jpeg(tmp_path, photo, deep_photo, edit, bits, lossless, is_grey):
    whole = photo if bits == 8 else deep_photo
    whole = whole[..., :1] if is_grey else whole
    path, values = tmp_path / "scan.jpg", whole >> (8 * whole.itemsize - bits)
    path.write_bytes(imagecodecs.jpeg8_encode(values, 99, lossless=lossless, bitspersample=bits))
    picture = load_picture(path)
    assert picture.pixels.dtype == whole.dtype
    assert difference(picture, whole) < np.iinfo(whole.dtype).max * (0.001 if lossless else 0.02)
    assert is_labelled(edit(path))


def test_jpeg_ls_is_refused_by_its_name(photo):
    with pytest.raises(InputError, match="JPEG-LS"):
        load_picture(imagecodecs.jpegls_encode(photo))


@pytest.mark.parametrize("mode", ["RGB", "P", "L"])
def test_long_or_damaged_metadata_does_not_cost_a_png(photo, adobe_rgb, mode):
    chunks = PngImagePlugin.PngInfo()
    packet = labelled_packet(Provenance.COMPOSITE_SYNTHETIC, {}) + b" " * 3_000_000
    chunks.add_itxt("XML:com.adobe.xmp", packet.decode(), zip=True)
    chunks.add_text("Raw profile type exif", "\nexif\n3\nnot hex")
    chunks.add(b"zTXt", b"Author\0\0not deflated")
    chunks.add(b"gAMA", b"\1")
    image, profile = Image.fromarray(photo).convert(mode), adobe_rgb + bytes(2_000_000)
    image.save(file := io.BytesIO(), "PNG", pnginfo=chunks, icc_profile=profile)
    picture = load_picture(file)
    np.testing.assert_array_equal(picture, image.convert("RGB"))
    assert picture.provenance is Provenance.COMPOSITE_SYNTHETIC
    assert picture.icc_profile == (None if mode == "L" else profile)


def test_bytes_and_open_files_read_as_the_path_does(tmp_path, photo):
    Picture(photo).save(path := tmp_path / "in.png")
    data = path.read_bytes()
    with path.open("rb") as file:
        for given in data, bytearray(data), memoryview(data), io.BytesIO(data), file, file:
            np.testing.assert_array_equal(load_picture(given), photo)
        with pytest.raises(OutputError, match="is an input"):
            load_picture(file).save(path)
    with pytest.raises(InputError, match=r"in\.png: cannot be read"):
        load_picture(file)


@pytest.mark.parametrize("wrong", [None, 3, [1, 2], {}, io.StringIO("x"), b"", np.array(["x"])])
def test_a_wrong_argument_raises_our_own_error(wrong):
    with pytest.raises(InputError, match=r"^[^\n]+; [^\n]+$"):
        load_picture(wrong)


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("1", {"compression": "group4"}),
        ("P", {}),
        ("LA", {"compression": "packbits"}),
        ("RGBA", {"compression": "tiff_lzw"}),
        ("RGB", {"compression": "jpeg"}),
        ("YCbCr", {"compression": "jpeg"}),
        ("RGB", {"big_tiff": True}),
    ],
)
def test_kinds_of_tiff_read_as_pillow_shows_them(tmp_path, photo, mode, options):
    path = tmp_path / "scan.tif"
    Image.fromarray(photo).convert(mode).save(path, **options)
    with Image.open(path) as image:
        assert difference(load_picture(path), image.convert("RGB")) < 0.5


@pytest.mark.parametrize("options", [{"byteorder": ">"}, {"tile": (16, 16)}])
def test_planar_deep_tiff(tmp_path, deep_photo, options):
    path = tmp_path / "planar.tif"
    planes = np.moveaxis(deep_photo, 2, 0)
    tifffile.imwrite(path, planes, photometric="rgb", planarconfig="separate", **options)
    np.testing.assert_array_equal(load_picture(path), deep_photo)


def test_white_is_zero_tiff(tmp_path, photo):
    tifffile.imwrite(tmp_path / "fax.tif", ~photo[..., 0], photometric="miniswhite")
    np.testing.assert_array_equal(load_picture(tmp_path / "fax.tif").pixels[..., 1], photo[..., 0])


def test_arrays_of_every_usual_kind(photo):
    assert load_picture(photo).pixels is photo
    for array in photo / 255, photo.astype(int), photo[..., ::-1].copy()[..., ::-1]:
        pixels = load_picture(array).pixels
        np.testing.assert_array_equal(pixels, photo, strict=True)
        assert pixels.flags.c_contiguous
    assert load_picture(photo[..., 0]).pixels.shape == photo.shape
    with_alpha = load_picture(np.dstack([photo, photo[..., 0]]))
    np.testing.assert_array_equal(with_alpha.alpha, photo[..., 0])


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((3, 9, 9)),
        np.zeros(9),
        np.zeros((0, 9, 3)),
        np.full((9, 9), 99.0),
        np.full((9, 9), np.nan),
    ],
)
def test_an_ambiguous_array_is_refused(array):
    with pytest.raises(InputError, match=r"the array: its (shape|values)"):
        load_picture(array)


def test_label_pictures_give_their_indices(tmp_path):
    classes = np.arange(12, dtype=np.uint8).reshape(3, 4)
    image = Image.fromarray(classes)
    image.save(tmp_path / "grey.png")
    image.putpalette(bytes(range(255, 219, -1)))
    image.save(tmp_path / "palette.png")
    for name in "grey.png", "palette.png":
        np.testing.assert_array_equal(load_indices(tmp_path / name), classes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"<html>Not found</html>", "not a picture"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "not a picture"),
        (imagecodecs.tiff_encode(np.zeros((4, 4), np.float32)), "floating-point"),
        (imagecodecs.tiff_encode(np.zeros((4, 4), np.uint8), subfiletype=1), "raw file"),
    ],
    ids=["missing", "empty", "page", "video", "floats", "raw"],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "x.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError) as refusal:
        load_picture(path)
    assert cause in str(refusal.value).partition(f"{path}: ")[2]


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        load_picture(tmp_path)


def claiming_size(suffix, width, height):
    """A tiny file whose header claims a size."""
    data = bytearray(encode_picture(Picture(np.zeros((64, 64, 3), np.uint8)), suffix))
    if suffix == ".jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    elif suffix == ".png":
        struct.pack_into(">II", data, 16, width, height)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif suffix == ".tif":
        first = int.from_bytes(data[4:8], "little")
        struct.pack_into("<I", data, first + 10, width)
        struct.pack_into("<I", data, first + 22, height)
    else:
        struct.pack_into(">II", data, data.index(b"ispe") + 8, width, height)
    return bytes(data)


@pytest.mark.parametrize("size", [(20_000, 10_000), (30_000, 30_000)])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".heic", ".avif"])
def test_200_megapixels_are_refused_from_the_header(suffix, size, recwarn):
    with pytest.raises(InputError, match=r"big: .*too large.*200 megapixels"):
        decode_picture(claiming_size(suffix, *size), "big")
    assert not recwarn


def test_pillows_limit_is_neither_changed_nor_applied(tmp_path):
    assert Image.MAX_IMAGE_PIXELS < 100_000_000
    (tmp_path / "big.jpg").write_bytes(claiming_size(".jpg", 19_999, 10_000))
    with open_header(tmp_path / "big.jpg") as header:
        assert header.size == (19_999, 10_000)


@pytest.fixture(scope="module", params=[*SUFFIXES, ".gif", "deep.png"])
def whole_file(request, photo, deep_photo, adobe_rgb):
    if request.param == "deep.png":
        return cv2.imencode(".png", deep_photo)[1].tobytes()
    image = Image.fromarray(photo)
    exif = orientation_exif(6)
    exif[33432] = "Copyright"
    image.info = {"icc_profile": adobe_rgb, "dpi": (300, 300), "exif": exif.tobytes()}
    return encode_picture(load_picture(image), request.param)


def test_a_file_cut_short_is_refused_in_silence(whole_file, capfd):
    for length in np.linspace(1, 0.9 * len(whole_file), 25).astype(int):
        with pytest.raises(InputError, match=r"^cut: [^\n]+$"):
            decode_picture(whole_file[:length], "cut")
    assert capfd.readouterr() == ("", "")


def test_a_corrupted_file_is_refused_or_is_a_picture_that_saves(whole_file, capfd, recwarn):
    random = np.random.default_rng(0)
    refusals = []
    for _ in range(80):
        data = np.frombuffer(whole_file, np.uint8).copy()
        places = random.integers(-300, random.choice([200, 1500]), 3) % len(data)
        data[places] = random.integers(0, 256, 3)
        try:
            picture = decode_picture(data.tobytes(), "bad")
        except InputError as refusal:
            refusals.append(str(refusal))
        else:
            assert (
                decode_picture(encode_picture(picture, ".jpg")).pixels.shape == picture.pixels.shape
            )
    assert refusals
    assert all(line.startswith("bad: ") and "\n" not in line for line in refusals)
    assert capfd.readouterr() == ("", "")
    assert not recwarn


@pytest.mark.parametrize(("name", "kind"), [("clip.mp4", "video"), ("ann.face", "stored face")])
def test_another_kind_of_input_is_called_what_it_is(tmp_path, name, kind):
    (tmp_path / name).write_bytes(bytes(64))
    with pytest.raises(InputError, match=f"{name}: is a {kind}"):
        load_picture(tmp_path / name)
