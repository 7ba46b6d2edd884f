"""Exchange faces in photos and video through an explicit 3D model."""
