"""Frames of the two sample faces, moved about on a stage."""

from functools import cache

import cv2
import numpy as np

from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.perception.crops import crop, square_around
from facegraft.perception.faces import find_main_face

ASTRONAUT, HOPPER = 0, 1
WIDTH, HEIGHT, HEAD_PX = 320, 144, 112


@cache
def head(who):
    pixels = load_picture(sample_paths()[who]).pixels
    return crop(pixels, square_around(find_main_face(pixels), 1.6), HEAD_PX)


@cache
def backdrop(seed):
    blotches = np.random.default_rng(seed).integers(30, 226, (5, 10, 3), np.uint8)
    return cv2.resize(blotches, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def stage(*actors, scene=0):
    """Each actor is who they are and the x of their centre. The last one is in front."""
    frame = backdrop(scene).copy()
    for who, x in actors:
        shift = np.array([[1.0, 0, x - HEAD_PX / 2], [0, 1, (HEIGHT - HEAD_PX) / 2]])
        cv2.warpAffine(head(who), shift, (WIDTH, HEIGHT), frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame


def with_hand(frame, x):
    """A patch of skin colour that hides all of a face when it is at the face's x."""
    return cv2.ellipse(
        frame.copy(), (round(x), HEIGHT // 2), (42, 55), 0, 0, 360, (190, 140, 120), -1
    )


def change_at(before, after, x):
    """The mean difference in levels over the middle of a face."""
    window = np.s_[HEIGHT // 2 - 20 : HEIGHT // 2 + 20, round(x) - 20 : round(x) + 20]
    return np.abs(after[window].astype(float) - before[window]).mean()


def in_panorama(pixels, tilt_deg, part, height=384):
    """An equirectangular picture with `pixels` above its seam, and where their `part` lies."""
    down, across = np.mgrid[:height, : 2 * height] + 0.5
    turn, rise = across * np.pi / height, np.pi / 2 - down * np.pi / height
    x, up, ahead = np.cos(rise) * np.sin(turn), np.sin(rise), np.cos(rise) * np.cos(turn)
    cos, sin = np.cos(np.radians(tilt_deg)), np.sin(np.radians(tilt_deg))
    depth = np.maximum(cos * ahead + sin * up, 1e-3)
    places = np.dstack([x, sin * ahead - cos * up]) * len(pixels) / depth[..., None]
    places = np.where(depth[..., None] > 0.1, places + len(pixels) / 2, -9).astype(np.float32)
    marked = np.zeros(pixels.shape[:2], np.uint8)
    marked[part] = 1
    panorama = cv2.remap(pixels, places, None, cv2.INTER_LINEAR, borderValue=(128, 128, 128))
    return panorama, cv2.remap(marked, places, None, cv2.INTER_NEAREST) > 0
