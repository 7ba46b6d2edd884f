"""Things to put in front of a training face."""
