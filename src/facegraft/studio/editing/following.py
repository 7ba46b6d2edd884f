"""Follow a drawn box through a video by median flow (Kalal, Mikolajczyk and Matas 2010).

The box is about a face that no detector found, so only the picture's own motion can carry it.
"""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.jobs.anonymize.outcome import Correction
from facegraft.media.colour import to_uint8
from facegraft.model.mask import Box, box_around
from facegraft.studio.editing.frames import Frames
from facegraft.video.editing import Progress

REACH_S = 10
"""Each way from the frame in which the box was drawn. Those frames are held in memory."""
WORKING_PX = 640
GRID = 8
MOST_RETURN_PX = 1.5
"""A point that is followed there and back must end this near its start."""
LEAST_FOLLOWED = 0.25
MARGIN = 0.1
"""In sides of the box. It allows for drift, and lets one row serve while the face moves little."""


def follow_box(frames: Frames, frame: int, box: Box, progress: Progress) -> list[Correction]:
    """Rows that hide the box's content before and after `frame`, until it is lost."""
    height, width = frames.at(frame).pixels.shape[:2]
    reach, scale = round(REACH_S * frames.rate), min(WORKING_PX / max(height, width), 1)
    start, greys = max(frame - reach, 0), list[Pixels]()
    for each in islice(frames.starting_at(start), frame + reach + 1 - start):
        progress("Following the box", len(greys), None)
        small = to_uint8(cv2.resize(each.pixels, None, None, scale, scale, cv2.INTER_AREA))
        greys.append(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
    at, corners = min(frame - start, len(greys) - 1), np.reshape(box, (2, 2)) * scale
    before, after = (list(_followed(way, corners)) for way in (greys[at::-1], greys[at:]))
    path = (each / scale for each in (*reversed(before), corners, *after))
    return list(_rows(path, start + at - len(before), (height, width)))


def _followed(greys: list[Pixels], corners: Floats) -> Iterator[Floats]:
    """The box's two corners in each frame after the first."""
    shares = np.stack(np.meshgrid(*[np.linspace(0.15, 0.85, GRID)] * 2), -1).reshape(-1, 2)
    for old, new in pairwise(greys):
        start = (corners[0] + shares * (corners[1] - corners[0])).astype(np.float32)
        end, went, _ = cv2.calcOpticalFlowPyrLK(old, new, start, start.copy())
        back, came, _ = cv2.calcOpticalFlowPyrLK(new, old, end, end.copy())
        good = np.logical_and(went, came).ravel()
        good &= np.linalg.norm(back - start, axis=1) < MOST_RETURN_PX
        if good.mean() < LEAST_FOLLOWED:
            return
        start, end = start[good], end[good]
        old_gaps, new_gaps = (np.linalg.norm(each[:, None] - each, axis=2) for each in (start, end))
        growth = np.median(new_gaps[old_gaps > 0] / old_gaps[old_gaps > 0])
        corners = growth * corners + np.median(end - growth * start, axis=0)
        yield corners


def _rows(path: Iterable[Floats], first: int, shape: tuple[int, int]) -> Iterator[Correction]:
    row = None
    for frame, corners in enumerate(path, first):
        left, top, right, bottom = box_around(corners, 0, shape)
        if left >= right or top >= bottom:
            continue
        if row and row.holds((left, top)) and row.holds((right, bottom)):
            row = Correction(row.box, "add", row.first_frame, frame)
            continue
        if row:
            yield row
        margin_px = MARGIN * float(np.ptp(corners, axis=0).max())
        row = Correction(box_around(corners, margin_px, shape), "add", frame, frame)
    if row:
        yield row
