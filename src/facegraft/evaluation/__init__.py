"""Measurements of swaps and masks."""
