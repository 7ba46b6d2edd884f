"""Make a 3D face from photos."""
