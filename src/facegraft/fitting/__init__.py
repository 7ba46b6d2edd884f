"""Pose, shape, expression, light and texture from a photo."""
