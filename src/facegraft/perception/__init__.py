"""What the networks see: faces, landmarks, masks and identities."""
