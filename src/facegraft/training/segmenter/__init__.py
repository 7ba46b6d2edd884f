"""Training the segmenter: `facegraft train segmenter --help`."""
