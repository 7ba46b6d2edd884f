"""Who a face is: embeddings from OpenCV's SFace, or from any network that is fed as it is."""

import cmath
from functools import lru_cache
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.errors import ModelError
from facegraft.media.files import PathLike
from facegraft.model.landmarks import LEFT_EYE, OUTER_LIPS, RIGHT_EYE, Landmarks
from facegraft.perception import weights
from facegraft.perception.crops import Square, crop
from facegraft.perception.onnx_session import open_session

CROP_PX = 112
TEMPLATE_PX = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)
"""Where recognisers expect the eyes, the tip of the nose and the corners of the mouth."""
SAME_PERSON_COSINE = 0.363
"""OpenCV's threshold for SFace."""

_NOSE = 4
"""The landmark whose mean place is the template's. `NOSE_TIP` lies 4 px lower."""
_INPUT_SHAPE = (1, 3, CROP_PX, CROP_PX)


class Recognizer:
    """A network from 1x3x112x112 RGB floats, 0 to 255, to one vector. It pickles as its path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._session = open_session(path)
        inputs = self._session.get_inputs()
        self._input_name = inputs[0].name if inputs else ""
        # A trial settles what declared shapes leave open, since any axis may be symbolic.
        try:
            output = self._run(np.full(_INPUT_SHAPE, 128, np.float32))
        except Exception as error:
            takes = " and ".join(f"{each.type} {each.shape}" for each in inputs)
            raise self._wrong_shape(f"takes {takes or 'nothing'}") from error
        if output.squeeze().ndim != 1 or output.dtype.kind != "f":
            raise self._wrong_shape(f"gives {output.dtype} {list(output.shape)}")
        self.dimensions: int = output.size

    def embed(self, pixels: Pixels, landmarks: Landmarks, *, mirror: bool = False) -> Floats:
        """(dimensions,) of length 1, so that the dot product of two is their cosine.

        `mirror` adds the vector of the face's mirror image: steadier, at twice the cost.
        """
        return self.embed_aligned(align(pixels, landmarks), mirror=mirror)

    def embed_aligned(self, aligned: Pixels, *, mirror: bool = False) -> Floats:
        """As `embed`, for what `align` returns."""
        planes = aligned.transpose(2, 0, 1)[None]
        views = (planes, planes[..., ::-1]) if mirror else (planes,)
        outputs = [self._run(view.astype(np.float32, order="C")).ravel() for view in views]
        vector: Floats = np.array(outputs, np.float32).sum(axis=0)
        length = float(np.linalg.norm(vector))
        if not 0 < length < np.inf:
            raise self._wrong_shape("gives zeros or NaN for a face")
        return vector / length

    def __reduce__(self) -> tuple[object, tuple[Path]]:
        return load_recognizer, (self.path,)

    def _run(self, planes: Floats) -> Floats:
        return np.asarray(self._session.run(None, {self._input_name: planes})[0])

    def _wrong_shape(self, fault: str) -> ModelError:
        return ModelError(
            f"{self.path}: {fault}; use a recogniser that takes floats of shape "
            f"{list(_INPUT_SHAPE)} and gives one vector"
        )


def load_recognizer(model: Recognizer | PathLike | None = None) -> Recognizer:
    """The recogniser in that `.onnx` file; by default SFace, which is fetched on first use."""
    if isinstance(model, Recognizer):
        return model
    path = weights.path_of(weights.RECOGNISER) if model is None else Path(model)
    return _load(path.absolute())


@lru_cache(maxsize=2)
def _load(path: Path) -> Recognizer:
    return Recognizer(path)


def five_points(landmarks: Landmarks) -> Floats:
    """(5, 2), in the order of `TEMPLATE_PX`. An eye is the middle of its lids, not the iris."""
    points = landmarks.points_px[:, :2]
    eyes = [points[eye.ravel()].mean(axis=0) for eye in (LEFT_EYE, RIGHT_EYE)]
    return np.array([*eyes, points[_NOSE], *points[OUTER_LIPS[0, [0, -1]]]])


def align(pixels: Pixels, landmarks: Landmarks) -> Pixels:
    """(112, 112, 3) uint8, by the similarity that takes the five points nearest the template."""
    found, wanted = five_points(landmarks) @ (1, 1j), TEMPLATE_PX @ (1, 1j)
    spread = found - found.mean()
    to_crop = np.vdot(spread, wanted - wanted.mean()) / np.vdot(spread, spread)
    centre = found.mean() + ((CROP_PX - 1) / 2 * (1 + 1j) - wanted.mean()) / to_crop
    square = Square((centre.real, centre.imag), CROP_PX / abs(to_crop), -cmath.phase(to_crop))
    return crop(pixels, square, CROP_PX, black_border=True)
