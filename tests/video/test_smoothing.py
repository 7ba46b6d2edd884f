from dataclasses import replace

import numpy as np
import pytest

from facegraft.model.landmarks import INNER_LIPS, LEFT_EYE, Landmarks
from facegraft.model.segmentation import Part, Segmentation
from facegraft.pipeline.analyze import analyze
from facegraft.video.smoothing import smoothed
from facegraft.video.steadying import steadied
from facegraft.video.store import Sighting
from facegraft.video.streams import with_neighbours
from tests.actors import ASTRONAUT, head


@pytest.fixture(scope="module")
def analysis():
    return analyze(head(ASTRONAUT))


def smooth(points_px):
    sightings = {
        n: Sighting(0, n, Landmarks(points.astype(np.float32)), None, 0, np.eye(2, 3))
        for n, points in enumerate(points_px)
    }
    return np.array([smoothed(sightings, n).points_px for n in sightings])


def test_jitter_goes_and_steady_movement_stays(analysis):
    chance = np.random.default_rng(0)
    truth = analysis.landmarks.points_px + np.arange(40)[:, None, None] * [2, -1, 0]
    jitter = chance.normal(0, 0.15, truth.shape) + chance.normal(0, 0.3, (40, 1, 3))
    assert np.abs(smooth(truth) - truth).max() < 1e-3
    assert (smooth(truth + jitter) - truth)[5:-5].std() < 0.5 * jitter.std()


@pytest.mark.parametrize("edges", [LEFT_EYE, INNER_LIPS])
def test_a_blink_or_a_consonant_of_one_frame_is_kept(analysis, edges):
    points_px = np.tile(analysis.landmarks.points_px, (11, 1, 1))
    depth_px = 0.05 * analysis.landmarks.width_px
    points_px[5, edges[0], 1] += depth_px
    moved_px = (smooth(points_px) - points_px[0])[:, edges[0], 1].mean(axis=1)
    assert moved_px[5] > 0.9 * depth_px
    assert np.abs(np.delete(moved_px, 5)).max() < 0.1 * depth_px


def steady(analyses):
    return [steadied(own, pairs) for own, pairs in with_neighbours(analyses, 3)]


def test_light_is_steadied_but_a_flash_is_shared(analysis):
    def levels(gains):
        shading = analysis.light.shading
        lit = [
            replace(analysis, own_light=replace(analysis.light, shading=g * shading)) for g in gains
        ]
        return np.array([each.light.shading.mean() / shading.mean() for each in steady(lit)])

    assert levels([0.99, 1.01] * 6)[3:-3].std() < 0.003
    flash = [1.0] * 4 + [1.5] + [1.0] * 4
    assert levels(flash) == pytest.approx(flash, abs=0.01)


def test_a_mask_is_steadied_but_a_quick_hand_is_not_smeared(analysis):
    def shares(face_shares):
        masked = []
        for share in face_shares:
            cells = np.zeros((4, 4, len(Part)), np.float32)
            cells[..., Part.FACE], cells[..., Part.OTHER] = share, 1 - share
            masked.append(replace(analysis, segmentation=Segmentation(cells, np.eye(2, 3))))
        return np.array(
            [each.segmentation.probabilities[0, 0, Part.FACE] for each in steady(masked)]
        )

    assert shares([0.4, 0.6] * 6)[3:-3].std() < 0.03
    hand = [1.0] * 4 + [0.0] + [1.0] * 4
    assert shares(hand) == pytest.approx(hand, abs=0.01)
