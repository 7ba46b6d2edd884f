import numpy as np
from PIL import Image

from facegraft import swap


def test_the_hair_and_surface_masks_reach_the_swap(facegraft, photos):
    hair = np.zeros((512, 512), np.uint8)
    hair[:, 215:230] = 255
    Image.fromarray(hair).save("hair.png")
    masks = "--hair-mask", "hair.png", "--source-covered", "fringe", "--source-covered", "ears"
    run = facegraft(
        "swap", "source.jpg", "target.jpg", "-o", "out.png", "--method", "blanz", *masks
    )
    assert run.code == 0
    options = {"hair_mask": hair, "source_covered": ["fringe", "ears"]}
    expected = swap("source.jpg", "target.jpg", method="blanz", **options)
    np.testing.assert_array_equal(np.asarray(Image.open("out.png")), expected.pixels)


def test_a_hair_mask_is_never_replaced_nor_used_on_a_video(facegraft, photos):
    Image.new("L", (512, 512)).save("hair.png")
    before = (photos / "hair.png").read_bytes()
    start = "swap", "source.jpg", "--hair-mask", "hair.png", "--force"
    assert facegraft(*start, "target.jpg", "-o", "hair.png").code == 1
    assert (photos / "hair.png").read_bytes() == before
    assert "leave out --hair-mask" in facegraft(*start, "clip.mp4", "-o", "out.mp4").errors[0]
