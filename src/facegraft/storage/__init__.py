"""Faces, meshes, hairstyles and clicked points as files."""
