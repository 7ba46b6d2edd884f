"""Names for arrays. Shapes stand in the docstrings that use them."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# NumPy's and OpenCV's stubs lose the dtype in most arithmetic, so these name the intent only.
Floats: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[Any]
Pixels: TypeAlias = NDArray[Any]
"""(height, width, channels), RGB first, uint8 or uint16 over the type's whole range."""
Scalar: TypeAlias = Any
"""A number within a kernel, whose precision Numba infers."""
