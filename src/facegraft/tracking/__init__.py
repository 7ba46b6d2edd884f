"""Faces through time."""
