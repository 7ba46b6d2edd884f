"""Whether a stranger who was drawn behind a passing hand has left any of the old face.

A face that the segmenter fails on looks just like one that is hidden. The other frames of its track
tell the two apart, since they show what its eyes and its mouth look like.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import within
from facegraft.video.looks import Patch, fine_contrast

# In the pixels of a look: each eye with its brow, and the mouth with the tip of the nose.
FEATURES = ((9, 9, 23, 21), (25, 9, 39, 21), (15, 24, 33, 38))
SLACK = 5
"""How far the landmarks of a half hidden face may be off."""
RECOGNISED, UNCHANGED = 0.7, 0.98
"""Correlations: with the face's clear looks, and between the frame and its result."""


def shows_old_features(
    before: Pixels, after: Pixels, face: Landmarks, clear_looks: Sequence[Pixels]
) -> bool:
    old, new = (fine_contrast(Patch.of(each, face).look) for each in (before, after))
    for clear in map(fine_contrast, clear_looks):
        for box in FEATURES:
            around = within((box[0] - SLACK, box[1] - SLACK, box[2] + SLACK, box[3] + SLACK))
            feature = clear[within(box)]
            _, likeness, _, (x, y) = cv2.minMaxLoc(_correlations(old[around], feature))
            place = np.s_[y : y + feature.shape[0], x : x + feature.shape[1]]
            sameness = _correlations(old[around][place], new[around][place]).item()
            if likeness > RECOGNISED and sameness > UNCHANGED:
                return True
    return False


def _correlations(image: Floats, template: Floats) -> Floats:
    return cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED)
