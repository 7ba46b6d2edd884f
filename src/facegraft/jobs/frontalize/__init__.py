"""Turn a face to the front."""
