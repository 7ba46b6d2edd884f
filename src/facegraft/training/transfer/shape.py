"""Learn which part of the landmarks is the person's, from people who have several photos."""

from collections.abc import Sequence

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.geometry import posed_landmarks
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.model.geometry import Geometry
from facegraft.model.person import ShapeRegressor, view_terms
from facegraft.training.morphable.landmark_sites import landmark_twins
from facegraft.training.morphable.variation import within_people
from facegraft.training.transfer.photos import Photo

RANK, TRAIT_COUNT = 90, 50
# Some people smile in every photo. So that this is not taken for their shape, the differences
# between a sitter's calm and smiling photos count this many times as variation within a person.
SMILE_WEIGHT = 1.0
# Below 1, more of a photo's own shape passes, and more of its error.
WITHIN_WEIGHT = 0.25
# The landmark network's depth is a guess, and counts less in choosing the components.
_AXIS_WEIGHTS = np.array([1, 1, 0.4])


def learn_shape(photos: Sequence[Photo], fits: Sequence[Geometry]) -> ShapeRegressor:
    """The best linear estimate of a person's landmarks under a random-effects model."""
    model = fits[0].model
    parted = 0.15 * (model.expression_names == "jawOpen")
    twins = landmark_twins(landmarks_of(model, np.zeros(0), parted))

    def symmetric(points_mm: Floats) -> Floats:
        return np.asarray((points_mm + points_mm[..., twins, :] * [-1, 1, 1]) / 2)

    seen = symmetric(np.array([posed_landmarks(fit) for fit in fits])).reshape(len(fits), -1)
    person = np.unique([photo.person for photo in photos], return_inverse=True)[1]
    counts = np.bincount(person)[person]

    views = np.array([view_terms(fit.pose.yaw_deg, fit.pose.pitch_deg) for fit in fits])
    by_view = np.linalg.lstsq(within_people(views, person), within_people(seen, person))[0]
    seen -= views @ by_view
    calm, smiling = _sittings(photos)
    mean_mm = seen[calm].mean(axis=0)

    weights = np.tile(_AXIS_WEIGHTS, len(twins))
    shares = counts**-0.5 / (counts**-0.5).sum()
    centred = (seen - shares @ seen) * weights
    axes = np.linalg.eigh((centred.T * shares) @ centred)[1][:, -RANK:]
    scores = centred @ axes
    total = (scores.T * shares) @ scores
    strays, smiles = within_people(scores, person), scores[smiling] - scores[calm]
    within = strays.T @ strays / (len(photos) - person.max() - 1)
    smile = smiles.mean(axis=0)
    smile_moment = smiles.T @ smiles / len(smiles)
    to_smile = np.linalg.solve(smile_moment + 0.1 * total + np.eye(RANK), smile)
    to_smile /= to_smile @ smile

    # People are compared as they would look without their usual smile.
    unsmile = np.eye(RANK) - np.outer(to_smile, smile)
    variances, directions = np.linalg.eigh(unsmile.T @ (total - within) @ unsmile)
    traits = (directions * np.sqrt(variances.clip(0)))[:, ::-1][:, :TRAIT_COUNT].T
    noise = WITHIN_WEIGHT * within + SMILE_WEIGHT * smile_moment
    to_traits = unsmile @ np.linalg.solve(traits.T @ traits + noise, traits.T)
    from_landmarks = axes * weights[:, None]
    return ShapeRegressor(
        mean_mm=mean_mm.reshape(-1, 3),
        by_view=by_view,
        to_traits=from_landmarks @ to_traits,
        traits_mm=(traits @ axes.T / weights).reshape(TRAIT_COUNT, -1, 3),
        to_smile=from_landmarks @ to_smile,
    )


def _sittings(photos: Sequence[Photo]) -> tuple[list[int], list[int]]:
    """The indices of the calm and of the smiling photo of each sitting that has both."""
    calm, smiling = (
        {each.sitting: n for n, each in enumerate(photos) if each.sitting and each.smiles == wanted}
        for wanted in (False, True)
    )
    both = sorted(calm.keys() & smiling.keys())
    return [calm[sitting] for sitting in both], [smiling[sitting] for sitting in both]
