"""The table of models."""

from pathlib import Path

import platformdirs

NEAR_DETECTOR = "face_detection_short_range.tflite"
FAR_DETECTOR = "face_detection_full_range_sparse.tflite"
LANDMARKER = "face_landmark_with_attention.tflite"


def load(name: str) -> bytes:
    return (Path(platformdirs.user_cache_dir("facegraft")) / name).read_bytes()
