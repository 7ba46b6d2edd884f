import numpy as np

from facegraft import analyze
from facegraft.model.person import SMILE, shape_regressor
from facegraft.training.transfer.photos import held_out_sitters


def test_a_smile_is_read_and_hardly_moves_the_shape(shared):
    calm, smiling = (
        [
            analyze(shared / f"data/london/{folder}/{name}").identity
            for name in held_out_sitters(shared / "data")[:8]
        ]
        for folder in ("neutral_front", "smiling_front")
    )
    was, now = (
        np.array([shape_regressor().moves_mm(each.traits) for each in side])
        for side in (calm, smiling)
    )
    assert (now - was).std() < 0.5 * (was - was.mean(axis=0)).std()
    smiles = [np.mean([each.texture.attitude[SMILE] for each in side]) for side in (calm, smiling)]
    assert smiles[0] < 0.25 < 0.65 < smiles[1]
