"""Image and video files, and their metadata."""
