"""Training the learned transfer: `python -m facegraft.training.transfer --help`."""
