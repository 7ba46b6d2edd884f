"""What Nirkin et al. 2017 report in their tables 2 and 3, and how this set-up differs."""

from collections.abc import Callable, Mapping
from typing import Any

from facegraft.evaluation.protocols import (
    BASELINE,
    CONTEXT_PRESERVING,
    FACE_PRESERVING,
    INTRA_SUBJECT,
)

FOLDS = 10
GENERIC, SHAPE, SEGMENTATION, FULL = "Generic", "Est. 3D", "Seg.", "Est. 3D + Seg."

# 100-EER, accuracy and nAUC, each as its mean and its spread.
PAPER_BASELINE = (98.10, 0.90, 98.12, 0.80, 99.71, 0.24)
PAPER_TABLES = {
    FACE_PRESERVING: {
        GENERIC: (92.28, 1.37, 92.25, 1.45, 97.55, 0.71),
        SHAPE: (88.77, 1.50, 88.53, 1.25, 95.53, 0.99),
        SEGMENTATION: (89.92, 1.48, 89.98, 1.36, 96.17, 0.93),
        FULL: (86.48, 1.74, 86.38, 1.50, 93.71, 1.42),
    },
    CONTEXT_PRESERVING: {
        GENERIC: (64.58, 2.10, 64.56, 2.22, 69.94, 2.24),
        SHAPE: (69.00, 1.43, 68.93, 1.19, 75.58, 2.20),
        SEGMENTATION: (68.93, 1.98, 69.00, 1.93, 76.06, 2.15),
        FULL: (73.17, 1.59, 72.94, 1.39, 80.77, 2.22),
    },
    INTRA_SUBJECT: {
        GENERIC: (97.02, 0.98, 97.02, 0.97, 99.53, 0.31),
        SHAPE: (97.05, 0.98, 97.03, 1.01, 99.52, 0.32),
        SEGMENTATION: (97.12, 1.09, 97.08, 1.07, 99.53, 0.31),
        FULL: (97.12, 1.09, 97.12, 0.99, 99.52, 0.31),
    },
}

Cell = tuple[str, str]
"""An ablation and a protocol."""

# Each finding is the 100-EER of one cell less that of another.
FINDINGS: dict[str, tuple[Cell, Cell]] = {
    "A face in a stranger's photo is harder to recognise": (
        (FULL, FACE_PRESERVING),
        (FULL, BASELINE),
    ),
    "The context counts for less than the face": (
        (FULL, CONTEXT_PRESERVING),
        (FULL, FACE_PRESERVING),
    ),
    "An estimated shape makes the face less recognisable": (
        (SHAPE, FACE_PRESERVING),
        (GENERIC, FACE_PRESERVING),
    ),
    "Segmentation makes the face less recognisable": (
        (SEGMENTATION, FACE_PRESERVING),
        (GENERIC, FACE_PRESERVING),
    ),
    "An estimated shape makes the context more recognisable": (
        (SHAPE, CONTEXT_PRESERVING),
        (GENERIC, CONTEXT_PRESERVING),
    ),
    "Segmentation makes the context more recognisable": (
        (SEGMENTATION, CONTEXT_PRESERVING),
        (GENERIC, CONTEXT_PRESERVING),
    ),
    "A swap within one subject costs little": ((FULL, INTRA_SUBJECT), (FULL, BASELINE)),
    "Within one subject the shape makes no difference": (
        (SHAPE, INTRA_SUBJECT),
        (GENERIC, INTRA_SUBJECT),
    ),
}

SCORING_DEPARTURE = (
    "Faces are aligned for the recogniser by five of this tool's landmarks, found anew in every "
    "result. A score is the cosine of two embeddings, each summed over the face and its mirror "
    "image. A picture in which no face is found scores 0 against every other."
)
PROTOCOL_DEPARTURES = (
    "Strangers, replacement subjects and intra-subject targets come from the photos in the given "
    "folder, which may be fewer than all of LFW. A stranger is neither subject of the pair.",
    "The draws are made for each photo, so a photo that is in several pairs keeps its stranger, "
    "and the same stranger serves both inter-subject protocols.",
    "An intra-subject target is neither photo of the pair. The paper does not rule that out, and "
    "so keeps all its same pairs. Here the pairs without such a target are left out, and the "
    "drop is measured against the remaining pairs, unswapped.",
    "A spread is the sample standard deviation over the folds. The paper does not define its own.",
)
METHOD_DEPARTURES = (
    "Landmarks are the 478 of MediaPipe's network, not the 68 of dlib.",
    "The morphable model is built from MakeHuman's assets, and is not the Basel Face Model with "
    "FaceWarehouse's expressions.",
    "Shape is a regularised fit to the landmarks, not a network's regression from pixels, and "
    "expression units are bounded to 0..1.",
    "The segmenter is a small network, not an FCN-8s on VGG, and is trained on other data.",
    "Only the nirkin method and its ablations follow the paper's pipeline.",
    "Results are judged as they leave the pipeline, without a pass through JPEG.",
)


def finding_sizes(figures: Mapping[str, Any]) -> dict[str, tuple[float | None, float | None]]:
    """Each finding's difference in the paper and in `figures`, which holds the four ablations."""

    def in_paper(method: str, protocol: str) -> float:
        return (PAPER_BASELINE if protocol == BASELINE else PAPER_TABLES[protocol][method])[0]

    def here(method: str, protocol: str) -> float | None:
        value: float | None = figures[method][protocol]["one_minus_eer"]
        return value

    def size(read: Callable[[str, str], float | None], cells: tuple[Cell, Cell]) -> float | None:
        first, second = read(*cells[0]), read(*cells[1])
        return None if first is None or second is None else first - second

    return {name: (size(in_paper, cells), size(here, cells)) for name, cells in FINDINGS.items()}
