import numpy as np
import pytest
from PIL import Image

from facegraft.errors import InputError
from facegraft.media.masks import load_mask, save_mask
from facegraft.media.writing import is_labelled

FACE = np.zeros((24, 40), np.uint8)
FACE[8:16, 8:24] = 255
BLACK, WHITE = np.zeros_like(FACE), np.full_like(FACE, 255)
NOISE = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)


def with_palette(indices, palette):
    image = Image.fromarray(indices)
    image.putpalette(palette)
    return image


FORMS = {
    "grey.png": Image.fromarray(FACE),
    "grey.jpg": Image.fromarray(FACE),
    "grey.bmp": Image.fromarray(FACE),
    "grey.gif": Image.fromarray(FACE),
    "rgb.png": Image.fromarray(FACE).convert("RGB"),
    "opaque.png": Image.fromarray(FACE).convert("RGBA"),
    "red.png": Image.fromarray(np.dstack([FACE, BLACK, BLACK])),
    "1-bit.png": Image.fromarray(FACE > 0),
    "1-bit.tif": Image.fromarray(FACE > 0),
    "ones.png": Image.fromarray(FACE // 255),
    "deep.png": Image.fromarray(FACE * np.uint16(257)),
    "deep-255.png": Image.fromarray(FACE.astype(np.uint16)),
    "deep-ones.tif": Image.fromarray((FACE // 255).astype(np.uint16)),
    "palette.png": with_palette(FACE // 255, [0, 0, 0, 128, 0, 0]),
    "white-first.png": with_palette(~FACE // 255, [255, 255, 255, 0, 0, 0]),
    "white-layer.png": Image.fromarray(np.dstack([WHITE, FACE])),
    "black-layer.png": Image.fromarray(np.dstack([BLACK, BLACK, BLACK, FACE])),
    "faint-layer.png": Image.fromarray(np.dstack([WHITE, BLACK, BLACK, FACE // 3])),
    "cut-out.png": Image.fromarray(np.dstack([NOISE, FACE])),
    "erased.png": Image.fromarray(np.dstack([FACE, FACE | np.roll(FACE, 8, 1)])),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_usual_form_gives_the_same_mask(tmp_path, name):
    FORMS[name].save(tmp_path / name)
    for mask in tmp_path / name, FORMS[name]:
        np.testing.assert_array_equal(load_mask(mask, shape=(24, 40, 3)), FACE, strict=True)


@pytest.mark.parametrize(
    "array", [FACE, FACE > 0, FACE / 255, FACE // 255, FACE.astype(int), FACE[..., None]]
)
def test_arrays_give_the_same_mask(array):
    np.testing.assert_array_equal(load_mask(array), FACE, strict=True)


def test_a_mask_is_turned_like_its_photo(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(FACE)).save(tmp_path / "mask.png", exif=exif)
    np.testing.assert_array_equal(load_mask(tmp_path / "mask.png"), FACE)


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(InputError, match="40 x 24 pixels and its photo 24 x 40"):
        load_mask(FACE, shape=(40, 24))


def test_class_numbers_are_not_taken_for_a_faint_mask():
    with pytest.raises(InputError, match="class numbers"):
        load_mask(FACE // 255 * 13)


def test_a_photo_or_red_on_white_is_not_taken_for_a_mask(photo):
    for picture in photo, np.dstack([WHITE, ~FACE, ~FACE]):
        with pytest.raises(InputError, match="several colours"):
            load_mask(picture)


def test_a_saved_mask_is_grey_labelled_and_as_soft_as_it_was(tmp_path):
    soft = np.linspace(0, 0.8, 60).reshape(6, 10)
    save_mask(soft, tmp_path / "mask.png")
    assert is_labelled(tmp_path / "mask.png")
    with Image.open(tmp_path / "mask.png") as image:
        assert image.mode == "L"
    np.testing.assert_allclose(load_mask(tmp_path / "mask.png"), soft * 255, atol=0.51)
