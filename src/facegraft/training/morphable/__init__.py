"""Building the bundled model: `python -m facegraft.training.morphable --help`."""

from importlib.util import find_spec

from facegraft.errors import MissingExtraError

if not find_spec("scipy"):
    raise MissingExtraError("Building the morphable model", "train")
