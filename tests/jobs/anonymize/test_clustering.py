import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from facegraft.jobs.anonymize.key.clustering import SAME_PERSON_LINKAGE, cluster


def test_it_is_average_linkage():
    rng = np.random.default_rng(0)
    faces = rng.normal(size=(12, 24))[rng.integers(12, size=150)] + rng.normal(size=(150, 24))
    faces /= np.linalg.norm(faces, axis=1, keepdims=True)
    reference = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=1 - SAME_PERSON_LINKAGE
    )
    labels = cluster(faces, [1] * 150, [set()] * 150)
    assert adjusted_rand_score(labels, reference.fit_predict(faces)) == 1


def test_twins_in_one_photo_stay_two_people():
    labels = cluster(np.ones((4, 1)), [1] * 4, [{"a"}, {"a"}, {"b"}, {"b"}])
    assert labels[0] != labels[1]
    assert set(labels[:2]) == set(labels[2:])
