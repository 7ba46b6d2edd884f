"""Find the fine detail that all faces share, which `best-take` leaves out when it pairs faces.

    python -m facegraft.training.common_detail FOLDER...

Each folder holds photos of many people, with one main face each.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import Delaunay

from facegraft.jobs.best_take.pairing import BUNDLED_DETAIL, DetailMap
from facegraft.media.files import PICTURE_SUFFIXES, list_media
from facegraft.media.reading import load_picture
from facegraft.model.morphable import default_model
from facegraft.perception.faces import find_main_face
from facegraft.rendering.rasteriser import rasterise

CELL_MM = 2.0
# With fewer, strangers who share a pose or a fringe look too alike. Each adds to the file's size.
PATTERNS = 96
PHOTOS_A_FOLDER = 1000


def detail_map() -> DetailMap:
    sites_mm = default_model().mean_landmarks_mm[:, :2]
    corner_mm = sites_mm.min(axis=0)
    points = np.pad((sites_mm - corner_mm) / CELL_MM, ((0, 0), (0, 1))).astype(np.float32)
    triangles = Delaunay(sites_mm).simplices
    width, height = np.ceil(points.max(axis=0)[:2]).astype(int) + 1
    y, x = np.indices((height, width)) * CELL_MM + corner_mm[::-1, None, None]
    is_eye, is_mouth = np.hypot((abs(x) - 32) / 20, y / 10) < 1, np.hypot(x / 38, (y - 66) / 20) < 1
    # The rim of the face shows what lies behind it as the head turns.
    inside = rasterise(points, triangles, (height, width)).covered.astype(np.uint8)
    inner = cv2.erode(inside, np.ones((7, 7), np.uint8), borderValue=(0,))
    return DetailMap(points, triangles, (inner > 0) & ~is_eye & ~is_mouth)


def build(folders: Sequence[Path], output: Path) -> None:
    layout, details, rng = detail_map(), [], np.random.default_rng(0)
    for folder in folders:
        photos = list_media(folder, suffixes=PICTURE_SUFFIXES)
        for index in rng.permutation(len(photos))[:PHOTOS_A_FOLDER]:
            pixels = load_picture(photos[index]).pixels
            if (face := find_main_face(pixels)) and not face.in_profile:
                details.append(layout.detail(pixels, face))
    # Not centred, so that the mean face is the first pattern.
    common = np.linalg.svd(np.array(details), full_matrices=False)[2][:PATTERNS]
    np.savez_compressed(
        output, common=(np.round(common * 1024) / 1024).astype(np.float16), **vars(layout)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, default=BUNDLED_DETAIL)
    arguments = parser.parse_args()
    build(arguments.folders, arguments.output)
