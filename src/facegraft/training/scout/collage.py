"""What the scout learns from: small heads pasted on clutter, at every roll and in any light."""

import math
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Pixels
from facegraft.media.reading import load_picture
from facegraft.perception.crops import Square, crop, square_around
from facegraft.perception.faces import search_faces
from facegraft.perception.scout import SMALLEST_PX, STRIDE
from facegraft.training.occluders.textures import generated_texture, pick, random_colour
from facegraft.training.photometry import rephotograph

SIZE = 128
SIDES_PX = 0.85 * SMALLEST_PX, 2.3 * SMALLEST_PX
"""The octave that one level of the pyramid answers for, and a margin."""
LARGE_PX = 4 * SMALLEST_PX
"""The parts of a face this large are clutter."""
HEAD_SIZE, FACE_PX = 96, 32
CORE = 0.38
"""The share of a head's side that its face takes."""
UNSURE = -1

Photo = tuple[Pixels, list[Square]]


def label_photos(paths: Iterable[Path]) -> list[Photo]:
    """Each with the faces that the detectors find in it, which are too large to need a scout."""
    photos = []
    for path in paths:
        pixels = load_picture(path).pixels
        smallest_px = max(pixels.shape) / 12
        search = search_faces(pixels, thorough=True, smallest_px=smallest_px, any_roll=False)
        if places := [square_around(face, 0.9) for face in search.faces] + search.boxes:
            photos.append((pixels, places))
    return photos


class Collages:
    def __init__(self, photos: list[Photo], rng: Generator) -> None:
        self._photos, self._rng = photos, rng
        self._grain = rng.standard_normal(1 << 20, np.float32)
        self._textures = [generated_texture(rng) for _ in photos]
        self._heads = [
            crop(pixels, Square(at.centre_px, 3 * at.side_px, at.roll_rad), HEAD_SIZE)
            for pixels, places in photos
            for at in places
            if at.side_px >= FACE_PX
        ]

    def draw(self) -> tuple[Pixels, Floats]:
        """A picture, and for each cell what `scout` reads: 1, 0 or `UNSURE` in place of a logit."""
        rng = self._rng
        canvas = self._backdrop()
        for _ in range(int(14 * rng.random() ** 2)):
            piece = self._clutter(int(rng.integers(12, 64)))
            self._paste(canvas, piece, rng.integers(SIZE, size=2), 1.2)
        faces = self._places()
        heads = [self._head(face) for face in faces]
        # The faces go on again, over their neighbours' surroundings.
        for reach in 1.4, CORE:
            for face, head in zip(faces, heads, strict=True):
                self._paste(canvas, head, np.array(face.centre_px, int), reach)
        return self._degraded(canvas), _targets(faces)

    def _backdrop(self) -> Pixels:
        rng = self._rng
        if rng.random() < 0.5:
            piece = self._clutter(int(rng.integers(32, SIZE)))
            rest = SIZE - len(piece)
            return cv2.copyMakeBorder(piece, 0, rest, 0, rest, cv2.BORDER_REFLECT)
        pixels, places = pick(rng, self._photos)
        step = min(each.side_px for each in places) / LARGE_PX / math.exp(2.5 * rng.random() ** 2)
        x, y = rng.random(2) * pixels.shape[1::-1]
        return crop(pixels, Square((x, y), step * SIZE, self._roll_rad()), SIZE)

    def _clutter(self, size: int) -> Pixels:
        """A texture, or a part of a photo that lies beside its faces."""
        rng = self._rng
        pixels, places = pick(rng, self._photos)
        x, y = rng.random(2) * pixels.shape[1::-1]
        room_px = 1.4 * min(math.dist((x, y), at.centre_px) - 0.4 * at.side_px for at in places)
        if room_px < size / 2 or rng.random() < 0.25:
            pixels = pick(rng, self._textures)
            x = y = len(pixels) / 2
            room_px = len(pixels)
        return crop(pixels, Square((x, y), room_px * rng.uniform(0.5, 1), self._roll_rad()), size)

    def _places(self) -> list[Square]:
        rng, faces = self._rng, list[Square]()
        for _ in range(int(20 * rng.random() ** 2)):
            x, y = rng.integers(2, SIZE - 2, 2).tolist()
            side_px = math.exp(rng.uniform(*np.log(SIDES_PX)))
            if all(math.dist((x, y), at.centre_px) > 0.5 * (side_px + at.side_px) for at in faces):
                faces.append(Square((x, y), side_px, self._roll_rad()))
        return faces

    def _roll_rad(self) -> float:
        rng = self._rng
        return rng.normal(0, 0.25) if rng.random() < 0.4 else rng.uniform(-math.pi, math.pi)

    def _head(self, face: Square) -> Pixels:
        rng = self._rng
        head = pick(rng, self._heads)[:, :: pick(rng, (1, -1))].copy()
        _dress(rng, head)
        if rng.random() < 0.3:  # Up to half of it is behind something.
            turn, distance_px = rng.uniform(0, math.tau), rng.uniform(20, 40)
            at_px = HEAD_SIZE / 2 + distance_px * np.array([math.cos(turn), math.sin(turn)])
            self._paste(head, self._clutter(48), at_px.astype(int), 1.3)
        size = 2 * int(1.5 * face.side_px) + 1
        x, y = rng.normal(HEAD_SIZE / 2, 0.7, 2)
        head = crop(head, Square((x, y), size * FACE_PX / face.side_px, -face.roll_rad), size)
        head = rephotograph(rng, head, self._grain)
        if rng.random() < 0.2:  # In shade, or behind haze.
            gain = rng.uniform(0.15, 0.7)
            head = cv2.convertScaleAbs(head, alpha=gain, beta=(1 - gain) * 150 * rng.random() ** 3)
        return head

    def _paste(self, canvas: Pixels, piece: Pixels, centre_px: Floats, reach: float) -> None:
        """Through a soft shape that reaches at most `reach` halves of the piece's side.

        It holds the piece's core, and off centre, so that its outline gives no face away.
        """
        size, (x, y) = len(piece), centre_px - len(piece) // 2
        share = np.zeros((size, size), np.float32)
        extents = size / 2 * (CORE + (reach - CORE) * self._rng.random(4)) * (-1, -1, 1, 1)
        left, top, right, bottom = (size / 2 + extents).astype(int).tolist()
        is_box, softness = self._rng.random(2)
        if reach > CORE and is_box < 0.5:
            cv2.rectangle(share, (left, top), (right, bottom), 1, -1)
        else:
            middle = (left + right) / 2, (top + bottom) / 2
            cv2.ellipse(share, (middle, (right - left, bottom - top), 0), 1, -1)
        side = 3 + 2 * int(softness**2 * size * (reach - CORE) / 3)
        window = np.s_[max(-y, 0) : len(canvas) - y, max(-x, 0) : len(canvas) - x]
        soft = cv2.blur(share, (side, side), borderType=cv2.BORDER_CONSTANT)[window]
        under = canvas[max(y, 0) : y + size, max(x, 0) : x + size]
        under[:] = cv2.blendLinear(piece[window], under, soft, 1 - soft)

    def _degraded(self, canvas: Pixels) -> Pixels:
        rng = self._rng
        if rng.random() < 0.5:
            canvas = rephotograph(rng, canvas, self._grain)
        if rng.random() < 0.1:
            canvas = cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        if rng.random() < 0.08:
            canvas = cv2.convertScaleAbs(canvas, alpha=math.exp(rng.uniform(-2.8, 0)))
        if rng.random() < 0.3:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 96))]
            canvas = np.asarray(cv2.imdecode(cv2.imencode(".jpg", canvas, quality)[1], 1))
        return canvas


def _dress(rng: Generator, head: Pixels) -> None:
    """What the photos have too little of: dark skin, sunglasses and masks."""
    middle, (skin, worn) = HEAD_SIZE // 2, rng.random(2)
    if skin < 0.2:
        shade = np.ones(head.shape, np.float32)
        cv2.ellipse(shade, (middle, middle), (19, 25), 0, 0, 360, [rng.uniform(0.3, 0.7)] * 3, -1)
        head[:] = head * cv2.blur(shade, (7, 7))
    if worn < 0.05:
        for x in middle - 7, middle + 7:
            cv2.ellipse(head, (x, middle - 7), (6, 4), 0, 0, 360, [rng.uniform(0, 60)] * 3, -1)
    elif worn < 0.11:
        cv2.ellipse(
            head, (middle, middle + 9), (15, 10), 0, 0, 360, random_colour(rng).tolist(), -1
        )


def _targets(faces: list[Square]) -> Floats:
    centres_px = np.arange(SIZE // STRIDE) * STRIDE + (STRIDE - 1) / 2
    targets = np.zeros((len(centres_px), len(centres_px), 4), np.float32)
    offsets_px = [
        (centres_px - x, centres_px[:, None] - y) for x, y in (f.centre_px for f in faces)
    ]
    distances = [np.hypot(*each) / f.side_px for each, f in zip(offsets_px, faces, strict=True)]
    # A head comes with its surroundings, and those may hold the faces of others.
    for distance in distances:
        targets[(distance < 0.4) | ((distance > 0.6) & (distance < 1.5)), 0] = UNSURE
    for face, distance in zip(faces, distances, strict=True):
        side_px, roll_rad = face.side_px, face.roll_rad
        answer = 1, math.log2(side_px / SMALLEST_PX), math.cos(roll_rad), math.sin(roll_rad)
        targets[distance < max(0.18, 0.72 * STRIDE / side_px)] = answer
    return targets
