"""Property tests: seeded, quick, and leaving no files."""

from hypothesis import settings

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
