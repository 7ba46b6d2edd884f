"""Faces through time: one pass tracks them, and a second redraws them."""
