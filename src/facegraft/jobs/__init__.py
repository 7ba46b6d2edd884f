"""The jobs, each with its photo, video and folder forms."""
