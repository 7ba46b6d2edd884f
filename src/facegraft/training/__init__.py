"""Building the morphable model and training the segmenter."""
