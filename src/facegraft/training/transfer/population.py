"""Learn how people differ, from the maps and traits of people with several photos."""

from collections.abc import Mapping

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.person import AT_REST
from facegraft.model.population import Population, departure, features
from facegraft.training.morphable.variation import split_variation
from facegraft.transfer.maps import FaceMap

RANK, COMPONENT_COUNT, KIND_COUNT = 160, 48, 3
# A trait's standard deviation counts as this much log colour over this many texels, squared.
TRAIT_WEIGHT = 1.0
PLACE_RIDGE = 12.0
# Left to chance, half a beard would fall on anyone, and look like dirt.
BEARD_HELD = 0.8


def learn_population(arrays: Mapping[str, Floats]) -> Population:
    """From the arrays of an `Album`."""
    attitudes, person = arrays["attitude"], arrays["person"]
    planes = [
        FaceMap(pixels, seen / np.float32(255), AT_REST).planes
        for pixels, seen in zip(arrays["map"], arrays["seen"], strict=True)
    ]
    # The studio's calm front views are the sharpest, and so give the mean.
    in_studio = (arrays["sitting"] >= 0) & (attitudes[:, 1] < 0.4) & (attitudes[:, 3] < 0.4)
    mean_map = _mean_half(np.array([planes[index] for index in np.flatnonzero(in_studio)]))
    departures = np.array([departure(each, mean_map) for each in planes])
    mean_traits = arrays["traits"].mean(axis=0)
    traits = arrays["traits"] - mean_traits

    centred = arrays["embedding"] - arrays["embedding"].mean(axis=0)
    kinds = np.linalg.svd(centred, full_matrices=False)[0][:, :KIND_COUNT] * len(centred) ** 0.5
    seen = np.array(
        [np.append(features(*each), 1) for each in zip(departures, traits, strict=True)]
    )

    samples = np.hstack(
        [departures.reshape(len(traits), -1), TRAIT_WEIGHT * traits], dtype=np.float32
    )
    # Turns, smiles and open mouths are not the person's, even in those who always show them.
    doing = np.column_stack([attitudes[:, 1:4], attitudes[:, 5], arrays["sitting"] < 0]).astype(
        np.float32
    )
    samples -= doing @ (
        np.linalg.pinv(np.column_stack([doing, np.ones(len(doing))]))[:-1].astype(np.float32)
        @ samples
    )
    samples -= samples.mean(axis=0)
    axes = _leading_axes(samples, RANK)
    scores = samples @ axes
    between, within, _ = split_variation(scores, person.astype(str).tolist(), rank=RANK)
    between = between[:COMPONENT_COUNT]
    own = scores @ np.linalg.solve(between.T @ between + within.T @ within, between.T)
    by_kind = np.linalg.lstsq(kinds, own)[0]
    variances, directions = np.linalg.eigh(np.eye(COMPONENT_COUNT) - by_kind.T @ by_kind)
    places = np.hstack([kinds, own - kinds @ by_kind])
    ridge = PLACE_RIDGE * np.eye(seen.shape[1])
    components = between @ axes.T
    return Population(
        mean_map=mean_map,
        maps=components[:, : mean_map.size].reshape(-1, *mean_map.shape),
        mean_traits=mean_traits,
        traits=components[:, mean_map.size :] / TRAIT_WEIGHT,
        by_kind=by_kind,
        by_chance=(directions * np.sqrt(variances.clip(0))) @ directions.T,
        free=1 - BEARD_HELD * cv2.blur(arrays["beard"], (5, 5))[:, : mean_map.shape[2]],
        to_place=np.linalg.solve(seen.T @ seen + ridge, seen.T @ places),
    )


def _mean_half(planes: Floats) -> Floats:
    both = np.concatenate([planes, planes[..., ::-1]])
    total, weight = (both[:, :3] * both[:, 3:]).sum(axis=0), both[:, 3].sum(axis=0)
    # Where few photos show skin, the skin nearby stands in.
    near_total, near_weight = (
        cv2.GaussianBlur(each, (0, 0), 12) for each in (cv2.merge(list(total)), weight)
    )
    mean = (total + 3 * near_total.transpose(2, 0, 1) / near_weight) / (weight + 3)
    return np.asarray(mean[..., : mean.shape[2] // 2])


def _leading_axes(samples: Floats, rank: int) -> Floats:
    """(n, rank), by a randomised range finder (Halko, Martinsson and Tropp 2011)."""
    axes = np.random.default_rng(0).standard_normal((samples.shape[1], rank), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(samples.T @ (samples @ axes))[0]
    return axes
