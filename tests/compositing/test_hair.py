import numpy as np

from facegraft.compositing.hair import luminance_key

PX_PER_MM = 2.0


def key(hair_level, keyable=1.0):
    """Hair above row 50, with a strand down to row 56 that the coarse matte misses."""
    hair = np.zeros((100, 100), np.float32)
    hair[:50] = 1
    pixels = np.dstack([np.where(hair, hair_level, 190)] * 3).astype(np.uint8)
    pixels[50:56, 48:50] = pixels[85:88] = hair_level
    pixels[20:24] = 255
    return luminance_key(pixels, hair, 1 - hair, np.full_like(hair, keyable), PX_PER_MM)


def test_a_dark_strand_becomes_opaque_and_the_skin_beside_it_clear():
    opacity, trust = key(30)
    assert (opacity * trust)[53, 48] > 0.95
    assert opacity[53, 55] < 0.05


def test_a_brow_and_a_highlight_far_from_the_hairline_are_left_alone():
    _, trust = key(30)
    assert trust[[22, 86]].max() == 0


def test_the_key_is_not_used_for_fair_hair_nor_where_it_is_forbidden():
    assert key(170)[1].max() == 0
    assert key(30, keyable=0)[1].max() == 0
