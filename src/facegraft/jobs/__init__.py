"""One job on one file."""
