"""Split a photo into who and how, and recombine the two."""
