"""Split how measurements vary into what differs between people and between photos of one person."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from facegraft.arrays import Floats, Indices

# No person counts as more photos than this, however many there are of them.
PHOTOS_PER_PERSON = 5


def split_variation(
    samples: Floats, people: Sequence[str], *, rank: int
) -> tuple[Floats, Floats, Floats]:
    """A random-effects model of `samples`, (photos, n), about zero.

    Returns the components between people and within one person, strongest first and scaled to one
    standard deviation, each (rank, n); and the variance that neither holds, (n,).
    """
    counts = Counter(people)
    photos = np.array([counts[person] for person in people], float)
    weights = np.minimum(PHOTOS_PER_PERSON / photos, 1)
    second_moment = (samples.T * weights) @ samples / weights.sum()
    axes = np.linalg.eigh(second_moment)[1][:, ::-1][:, :rank]
    scores = samples @ axes
    person = np.unique(people, return_inverse=True)[1]
    means = np.array([scores[person == index].mean(axis=0) for index in range(len(counts))])
    strays = scores - means[person]
    within = (strays.T * weights) @ strays / (weights * (1 - 1 / photos)).sum()
    total = axes.T @ second_moment @ axes
    leftover = np.diag(second_moment) - np.einsum("ij,jk,ik->i", axes, total, axes)

    # After whitening the total, each eigenvalue is the share of variance within a person.
    root = np.linalg.cholesky(total)
    whiten = np.linalg.inv(root)
    share, turn = np.linalg.eigh(whiten @ within @ whiten.T)
    share = np.clip(share, 0.02, 0.98)
    directions = axes @ root @ turn
    return (
        principal_components(directions * np.sqrt(1 - share)),
        principal_components(directions * np.sqrt(share)),
        leftover,
    )


def principal_components(factor: Floats) -> Floats:
    directions, spreads, _ = np.linalg.svd(factor, full_matrices=False)
    return np.asarray((directions * spreads).T)


def within_people(values: Floats, person: Indices) -> Floats:
    """(photos, n) values, less the mean of each photo's person."""
    totals = np.zeros((person.max() + 1, values.shape[1]))
    np.add.at(totals, person, values)
    return np.asarray(values - totals[person] / np.bincount(person)[person, None])
