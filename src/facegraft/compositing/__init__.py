"""Layers, blending and what lies behind the face."""
