"""Training the scout for small faces: `python -m facegraft.training.scout --help`."""

from importlib.util import find_spec

from facegraft.errors import MissingExtraError

if not find_spec("torch"):
    raise MissingExtraError("Training the scout", "train")
