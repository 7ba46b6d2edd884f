"""A module of its own, since reading the package's metadata is slow and seldom needed."""

from importlib.metadata import version

__version__ = version("facegraft")
