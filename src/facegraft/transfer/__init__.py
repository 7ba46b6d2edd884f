"""What passes from each photo to the new face: shape, skin, eyes and mouth."""
