"""Training the network that sees through spectacles: `python -m facegraft.training.spectacles`."""

from importlib.util import find_spec

from facegraft.errors import MissingExtraError

if not find_spec("torch"):
    raise MissingExtraError("Training the network for spectacles", "train")
