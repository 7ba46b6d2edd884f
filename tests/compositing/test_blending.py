import numpy as np
import pytest

from facegraft.compositing.blending import seam_field


@pytest.mark.parametrize(("beside", "correction"), [(150, 20), (30, 0)], ids=["skin", "hair"])
def test_a_seam_is_matched_unless_an_edge_hides_it(beside, correction):
    under, visible = np.full((40, 40, 3), 150, np.uint8), np.full((40, 40), 255, np.uint8)
    under[:, :12], visible[:, :12] = beside, 0
    field = seam_field(np.full_like(under, 130), under, np.full_like(visible, 255), visible, 4, 8)
    assert field[5, 3] == pytest.approx([correction] * 3, abs=2)
