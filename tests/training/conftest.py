import av
import cv2
import numpy as np
import pytest

from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.perception.faces import find_main_face
from facegraft.training.face_zone import outline_with_forehead
from facegraft.training.segmenter.sources import masked_example
from facegraft.training.video_labels import label_video


@pytest.fixture(scope="session")
def portrait():
    return load_picture(sample_paths()[0]).pixels[:256, 100:356].copy()


@pytest.fixture(scope="session")
def example(portrait):
    face = find_main_face(portrait)
    return masked_example(portrait, face, 255 * outline_with_forehead(portrait.shape, face))


@pytest.fixture(scope="session")
def clip(portrait, tmp_path_factory):
    """Nine frames in which the face drifts right, and a patch of its own skin crosses its chin."""
    path = tmp_path_factory.mktemp("clip") / "talk.mkv"
    patch = cv2.resize(portrait[62:86, 105:145], (40, 30))
    patch[::6] = patch[:, ::6] = 0.8 * patch.mean(axis=(0, 1))
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=256, height=256, pix_fmt="yuv420p")
        for index in range(9):
            frame = np.roll(portrait, index - 4, axis=1)
            frame[145:175, 132 - 3 * index : 172 - 3 * index] = patch
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.fixture
def label_set(clip, tmp_path):
    return label_video(clip, tmp_path / "set", frames=1)
