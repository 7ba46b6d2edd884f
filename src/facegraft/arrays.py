"""Names for arrays. Shapes stand in the docstrings that use them."""

from typing import Any

from numpy.typing import NDArray

# NumPy's and OpenCV's stubs lose the dtype in most arithmetic, so these name the intent only.
type Floats = NDArray[Any]
type Indices = NDArray[Any]
type Flags = NDArray[Any]
type Pixels = NDArray[Any]
"""(height, width, channels), RGB first, uint8 or uint16 over the type's whole range."""
type Scalar = Any
"""A number within a kernel, whose precision Numba infers."""
