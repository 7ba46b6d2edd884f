"""Many items through one runner."""
