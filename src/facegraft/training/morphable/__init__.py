"""Building the bundled model: `python -m facegraft.training.morphable --help`."""
