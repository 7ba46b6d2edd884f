"""The morphable model, and what describes one face."""
