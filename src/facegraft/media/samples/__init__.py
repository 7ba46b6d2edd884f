"""Two public-domain portraits, for demos and tests.

`astronaut.jpg` is Eileen Collins, photographed by NASA, as scikit-image ships it.
`hopper.jpg` is Grace Hopper, photographed by the US Navy, as matplotlib ships it.
"""

from pathlib import Path


def sample_paths() -> tuple[Path, Path]:
    """The astronaut (512 x 512) and Grace Hopper (512 wide, 600 high)."""
    folder = Path(__file__).parent
    return folder / "astronaut.jpg", folder / "hopper.jpg"
