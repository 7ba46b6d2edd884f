"""Boxes of upright faces from about 10 to 300 px wide: YuNet (Wu, Peng and Yu 2023)."""

import re
from functools import cache
from itertools import product
from typing import Any

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.perception import weights
from facegraft.perception.onnx_session import open_session

STRIDES = (8, 16, 32)
TILE_PX, TILE_OVERLAP_PX = 1280, 96
"""Tiles bound the memory. A face that is too large for the overlap is found at a smaller scale."""
SAME_FACE = 0.3
"""The share of their union in which two boxes of one face overlap, at least."""


def find_boxes(patch: Pixels, min_score: float) -> Floats:
    """(n, 5): centre, width, height and score, in a uint8 RGB picture. A face has several."""
    found = []
    for top, left in product(*(_starts(length) for length in patch.shape[:2])):
        boxes = _answers(patch[top : top + TILE_PX, left : left + TILE_PX], min_score)
        found.append(boxes + np.array([left, top, 0, 0, 0]))
    return np.concatenate(found)


def distinct(boxes: Floats, most_shared: float = SAME_FACE) -> list[int]:
    """The rows of the surest box of each face, the surest first."""
    corners = np.column_stack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, 2:4]])
    scores = boxes[:, 4].astype(np.float32)
    return [int(row) for row in cv2.dnn.NMSBoxes(corners.tolist(), scores.tolist(), 0, most_shared)]


def overlaps(first: Floats, second: Floats) -> Floats:
    """The intersection over the union of each pair of (n, 4+) and (m, 4+) boxes: (n, m)."""
    one, other = first[:, None, :4], second[:, :4]
    reach = (one[..., 2:] + other[:, 2:]) / 2 - np.abs(one[..., :2] - other[:, :2])
    sides = reach.clip(0, np.minimum(one[..., 2:], other[:, 2:]))
    shared = sides[..., 0] * sides[..., 1]
    return np.asarray(shared / (one[..., 2] * one[..., 3] + other[:, 2] * other[:, 3] - shared))


def _starts(length_px: int) -> range:
    return range(0, max(length_px - TILE_OVERLAP_PX, 1), TILE_PX - TILE_OVERLAP_PX)


def _answers(patch: Pixels, min_score: float) -> Floats:
    height, width = patch.shape[:2]
    padded = height + -height % STRIDES[-1], width + -width % STRIDES[-1]
    planes = np.zeros((1, 3, *padded), np.float32)
    planes[0, ::-1, :height, :width] = cv2.split(patch)
    names = [f"{kind}_{stride}" for stride in STRIDES for kind in ("cls", "obj", "bbox")]
    outputs = _load().run(names, {"input": planes})
    found = []
    for at, stride in enumerate(STRIDES):
        classes, objects, boxes = (each[0] for each in outputs[3 * at : 3 * at + 3])
        squared = (classes * objects)[:, 0]
        cells = np.flatnonzero(squared > min_score**2)
        rows, columns = np.divmod(cells, padded[1] // stride)
        # The network counts from the corner of the first pixel, not from its centre.
        centres = (np.column_stack([columns, rows]) + boxes[cells, :2]) * stride - 0.5
        sizes = np.exp(boxes[cells, 2:]) * stride
        found.append(np.column_stack([centres, sizes, np.sqrt(squared[cells])]))
    return np.concatenate(found)


@cache
def _load() -> Any:
    """ONNX Runtime is 1.6 times as fast as OpenCV here, but holds to the file's 640 px input.

    The declared shapes end the file. Each length that follows from the input's gets a field number
    that ONNX does not use, which leaves it open. This holds only for the file whose hash is known.
    """
    path = weights.path_of(weights.YUNET)
    graph, start, shapes = path.read_bytes().rpartition(b"\n\x05input\x12")
    lengths = rb"(?<=\n\x03)\x08|(?<=\n\x02)\x08(?=[\x14\x28\x50])"  # 128 or more; 20, 40 or 80.
    return open_session(path, graph + start + re.sub(lengths, b"\x78", shapes))
