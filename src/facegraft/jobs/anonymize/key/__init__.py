"""The key that gives each person one stranger across files."""
