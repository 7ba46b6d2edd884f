"""Hide every face of a photo, a video or a folder."""
