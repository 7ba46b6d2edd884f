"""What a segmenter learns from, and how its answers are scored."""

from collections.abc import Sequence

import torch
from torch import Tensor

from facegraft.arrays import Pixels
from facegraft.model.segmentation import Part
from facegraft.training import labels
from facegraft.training.examples import Example
from facegraft.training.segmenter.augmentation import Augmenter
from facegraft.training.segmenter.wardrobe import Occluders
from facegraft.training.trainer import Batches, Lesson, fingerprint

WINDOW_SIZE, WHOLE_SIZE, WHOLE_FROM_SHARE = 128, 192, 0.92
"""Small windows are cheaper to learn from, so whole heads come only at the end of a run."""
FACE_WEIGHT, FRAME_WEIGHT, OVERLAP_WEIGHT = 1.5, 1.5, 0.5
"""Extra weight on face against the rest, on thin frames, and on each face's IoU."""


def segmenting(examples: Sequence[Example], occluders: Occluders) -> Lesson:
    def start(seed: int) -> Batches:
        augmenter = Augmenter(examples, occluders, seed)

        def draw(count: int, share: float) -> tuple[Pixels, Pixels]:
            if share < WHOLE_FROM_SHARE:
                return augmenter.batch(count, WINDOW_SIZE)
            return augmenter.batch((count + 1) // 2, WHOLE_SIZE)

        return draw

    return Lesson(
        start,
        lambda _, logits, allowed: partial_label_loss(logits, allowed),
        fingerprint(example.allowed for example in examples),
    )


def partial_label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """The sum of -log P(any allowed part), that term for face against the rest, and 1 - IoU.

    `logits` is (n, len(Part), h, w), and `allowed` is (n, h, w) label bits.
    """
    probabilities = logits.contiguous().softmax(dim=1)
    bits = (1 << torch.arange(len(Part), dtype=torch.uint8)).view(-1, 1, 1)
    of_part = (probabilities * (allowed[:, None] & bits).clamp_(max=1)).sum(dim=1)
    face = probabilities[:, Part.FACE]
    is_face, is_else = allowed == labels.FACE, allowed & labels.FACE == 0
    missed, intruding = (1 - face) * is_face, face * is_else
    weight = 1 + FRAME_WEIGHT * (allowed == labels.SPECTACLES)
    surprise = weight * (of_part + 1e-6).log() + FACE_WEIGHT * (1 + 1e-6 - missed - intruding).log()
    union = is_face.sum(dim=(1, 2)) + intruding.sum(dim=(1, 2)) + 5
    return OVERLAP_WEIGHT * ((missed + intruding).sum(dim=(1, 2)) / union).mean() - surprise.mean()
