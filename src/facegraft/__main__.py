"""`python -m facegraft`."""

from facegraft.cli import main

if __name__ == "__main__":
    main()
