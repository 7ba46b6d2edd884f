"""Where one shot ends and the next begins, from thumbnails of the frames."""

from collections import deque

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.media.colour import to_uint8

THUMBNAIL_SIZE = 24
CHANGED_LEVELS = 10
CHANGED_SHARE = 0.5
"""Of the picture. A hand seldom covers as much between two frames."""
SAME_LAYOUT = 0.8
"""A correlation. Above it only the light has changed, as in a flash."""
SUDDEN = 2.5
"""Times the change of each of the last frames. A fast pan changes much, but steadily."""
RECENT_FRAMES = 3
DISSOLVE_FRAMES = (10, 30)
BLEND_ERROR = 0.12
"""Of the change over a dissolve: how far its frames may be from blends of its two ends."""


class CutDetector:
    """Takes every frame in order."""

    def __init__(self) -> None:
        self._shot: deque[Floats] = deque(maxlen=max(DISSOLVE_FRAMES) + 1)
        self._changes: deque[float] = deque([0.0], maxlen=RECENT_FRAMES)

    def starts_shot(self, pixels: Pixels) -> bool:
        """Whether a cut comes before this frame, or a dissolve has mostly passed."""
        thumbnail, shot = _thumbnail(pixels), self._shot
        if not shot:
            shot.append(thumbnail)
            return False
        change = _change(shot[-1], thumbnail)
        is_cut = change > SUDDEN * max(self._changes) and _is_other_view(shot[-1], thumbnail)
        shot.append(thumbnail)
        if is_cut or any(self._has_dissolved(count) for count in DISSOLVE_FRAMES):
            shot.clear()
            shot.append(thumbnail)
            return True
        self._changes.append(change)
        return False

    def _has_dissolved(self, count: int) -> bool:
        if len(self._shot) <= count:
            return False
        old, middle, new = self._shot[-1 - count], self._shot[-1 - count // 2], self._shot[-1]
        if not _is_other_view(old, new):
            return False
        share = float(((middle - old) * (new - old)).sum() / np.square(new - old).sum())
        error = _change(middle, old + share * (new - old))
        return 0.1 < share < 0.9 and error < BLEND_ERROR * _change(old, new)


def _thumbnail(pixels: Pixels) -> Floats:
    sampled = cv2.resize(pixels, (4 * THUMBNAIL_SIZE,) * 2, interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sampled, (THUMBNAIL_SIZE,) * 2, interpolation=cv2.INTER_AREA)
    return to_uint8(small).astype(np.float32)


def _change(first: Floats, second: Floats) -> float:
    return cv2.norm(first, second, cv2.NORM_L1) / first.size


def _is_other_view(first: Floats, second: Floats) -> bool:
    changed = (cv2.absdiff(first, second) > CHANGED_LEVELS).reshape(-1, 3)
    if (changed[:, 0] | changed[:, 1] | changed[:, 2]).mean() < CHANGED_SHARE:
        return False
    first, second = first - first.mean(), second - second.mean()
    spread = np.sqrt(np.square(first).sum() * np.square(second).sum())
    return bool((first * second).sum() <= SAME_LAYOUT * spread)
