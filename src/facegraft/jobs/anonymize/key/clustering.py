"""Group faces by person: average linkage, by chains of nearest neighbours."""

from collections.abc import Hashable, Sequence, Set

import numpy as np

from facegraft.arrays import Floats

# Joining two people would mix them in a study, which is worse than splitting one.
SAME_PERSON_LINKAGE = 0.42


def cluster(means: Floats, sizes: Sequence[int], company: Sequence[Set[Hashable]]) -> list[int]:
    """For each starting group, the lowest index in the group that it ends in.

    `means` is (n, d): the mean of each group's unit embeddings, so that a dot product is the mean
    cosine between two groups. Groups whose `company` overlaps are never joined.
    """
    means, weights = means.astype(np.float32), list(sizes)
    marks = [set(each) for each in company]
    parent = list(range(len(means)))
    is_open = np.ones(len(means), bool)

    def nearest(group: int, preferred: int | None) -> int | None:
        likeness = np.where(is_open, means @ means[group], -1)
        near = np.flatnonzero(likeness >= SAME_PERSON_LINKAGE).tolist()
        allowed = (each for each in near if each != group and marks[each].isdisjoint(marks[group]))
        # The margin ends a chain among copies of one photo, which tie but for rounding.
        return max(allowed, key=lambda i: likeness[i] + 1e-5 * (i == preferred), default=None)

    chain: list[int] = []
    while is_open.any():
        chain = chain or [int(is_open.argmax())]
        previous = chain[-2] if len(chain) > 1 else None
        other = nearest(chain[-1], previous)
        if other is None:
            is_open[chain.pop()] = False
        elif other not in chain:
            chain.append(other)
        else:
            kept, gone = sorted((chain[-1], other))
            del chain[chain.index(other) :]
            share = weights[gone] / (weights[kept] + weights[gone])
            means[kept] += share * (means[gone] - means[kept])
            weights[kept] += weights[gone]
            marks[kept] |= marks[gone]
            parent[gone], is_open[gone] = kept, False
    for index, above in enumerate(parent):
        parent[index] = parent[above]
    return parent
