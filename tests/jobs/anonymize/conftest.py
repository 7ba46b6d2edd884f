import pytest

from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths


@pytest.fixture(scope="session")
def heads():
    """Two people, each in the middle of 224 x 224 px."""
    import cv2

    astronaut, hopper = (load_picture(path).pixels for path in sample_paths())
    small = cv2.resize(hopper[20:440, 55:475], (224, 224), interpolation=cv2.INTER_AREA)
    return astronaut[8:232, 114:338].copy(), small
