import imagecodecs
import numpy as np
import pytest

from facegraft.media.colour import convert_profile, to_uint8


@pytest.mark.parametrize(("dtype", "scale"), [(np.uint8, 1), (np.uint16, 257)])
def test_srgb_green_has_its_known_value_in_adobe_rgb(adobe_rgb, dtype, scale):
    green = np.full((3, 4, 3), [0, 255 * scale, 0], dtype)
    converted = convert_profile(green[:, ::2], None, adobe_rgb)
    assert converted.dtype == dtype
    assert converted[0, 0] / scale == pytest.approx([144, 255, 60], abs=1)


def test_a_deep_conversion_and_its_inverse_keep_more_than_8_bits(deep_photo, adobe_rgb):
    there = convert_profile(deep_photo, None, adobe_rgb)
    assert np.abs(convert_profile(there, adobe_rgb, None).astype(int) - deep_photo).mean() < 8


def test_equal_or_damaged_profiles_cost_nothing(photo, adobe_rgb):
    assert convert_profile(photo, adobe_rgb, adobe_rgb) is photo
    assert convert_profile(photo, imagecodecs.cms_profile("srgb"), None) is photo
    assert convert_profile(photo, adobe_rgb[:150], None) is photo


def test_8_bits_round_to_the_nearest_level():
    deep = np.array([[[0, 128, 129], [257 * 200, 65406, 65535]]], np.uint16)
    assert to_uint8(deep).tolist() == [[[0, 0, 1], [200, 254, 255]]]
