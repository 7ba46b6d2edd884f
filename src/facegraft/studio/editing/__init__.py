"""The state of each edit that the page shows, with its undo."""
