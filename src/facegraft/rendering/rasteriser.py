"""A scanline rasteriser with a depth buffer."""

import math
from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Flags, Floats, Indices, Scalar
from facegraft.kernels import kernel

# Spans reach this far past their edges, so rounding cannot open a crack between two triangles.
OVERLAP_PX = 1e-4
FAR = 1e30


@dataclass(frozen=True, eq=False)
class Fragments:
    """The nearest triangle at each pixel.

    `triangle` is (height, width), -1 where nothing is drawn, and `depth` is `FAR` there.
    `planes` is (triangles, 6): the first corner's x and y, then the gradients of the second and
    third corners' barycentric weights.
    """

    triangle: Indices
    depth: Floats
    triangles: Indices
    planes: Floats

    @property
    def covered(self) -> Flags:
        return self.triangle >= 0

    def interpolate(self, per_vertex: Floats) -> Floats:
        """(vertices,) or (vertices, k) to (height, width) or (height, width, k); 0 off the mesh."""
        columns = np.ascontiguousarray(per_vertex, np.float32).reshape(len(per_vertex), -1)
        values = _interpolate(self.triangle, self.triangles, self.planes, columns)
        return values.reshape(self.triangle.shape + per_vertex.shape[1:])


def rasterise(points: Floats, triangles: Indices, size: tuple[int, int]) -> Fragments:
    """Draw both sides of each triangle onto (height, width) pixels.

    `points` is (vertices, 3): x and y in pixels, and a depth that grows away from the camera.
    """
    triangles = np.ascontiguousarray(triangles, np.int32)
    nearest = np.full(size, -1, np.int32)
    depth = np.full(size, FAR, np.float32)
    planes = _draw(np.ascontiguousarray(points, np.float32), triangles, nearest, depth)
    return Fragments(nearest, depth, triangles, planes)


@kernel
def corner_weights(planes: Floats, index: int, x: int, y: int) -> tuple[Scalar, Scalar, Scalar]:
    """The barycentric weights of pixel (x, y) in triangle `index`."""
    dx, dy = np.float32(x) - planes[index, 0], np.float32(y) - planes[index, 1]
    zero, one = np.float32(0), np.float32(1)
    # A sliver's planes are steep enough to leave its range within the overlap.
    second = min(max(planes[index, 2] * dx + planes[index, 3] * dy, zero), one)
    third = min(max(planes[index, 4] * dx + planes[index, 5] * dy, zero), one - second)
    return one - second - third, second, third


@kernel
def _draw(points: Floats, triangles: Indices, nearest: Indices, depth: Floats) -> Floats:
    height, width = nearest.shape
    planes = np.zeros((len(triangles), 6), np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay = np.float64(points[a, 0]), np.float64(points[a, 1])
        bx, by = np.float64(points[b, 0]), np.float64(points[b, 1])
        cx, cy = np.float64(points[c, 0]), np.float64(points[c, 1])
        top = max(math.ceil(min(ay, by, cy) - OVERLAP_PX), 0)
        bottom = min(math.floor(max(ay, by, cy) + OVERLAP_PX), height - 1)
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if top > bottom or abs(area) < 1e-9:
            continue
        b_dx, b_dy = (cy - ay) / area, (ax - cx) / area
        c_dx, c_dy = (ay - by) / area, (bx - ax) / area
        planes[index, 0], planes[index, 1], planes[index, 2] = ax, ay, b_dx
        planes[index, 3], planes[index, 4], planes[index, 5] = b_dy, c_dx, c_dy
        z, to_b, to_c = points[a, 2], points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
        z_dx, z_dy = to_b * b_dx + to_c * c_dx, to_b * b_dy + to_c * c_dy

        x0, y0, x1, y1, x2, y2 = ax, ay, bx, by, cx, cy
        if y1 < y0:
            x0, y0, x1, y1 = x1, y1, x0, y0
        if y2 < y1:
            x1, y1, x2, y2 = x2, y2, x1, y1
        if y1 < y0:
            x0, y0, x1, y1 = x1, y1, x0, y0
        long_slope = (x2 - x0) / (y2 - y0)
        upper_slope = (x1 - x0) / max(y1 - y0, 1e-12)
        lower_slope = (x2 - x1) / max(y2 - y1, 1e-12)
        for y in range(top, bottom + 1):
            row = min(max(y, y0), y2)
            one_side = x0 + (row - y0) * long_slope
            other_side = x1 + (row - y1) * (upper_slope if row < y1 else lower_slope)
            left = max(math.ceil(min(one_side, other_side) - OVERLAP_PX), 0)
            right = min(math.floor(max(one_side, other_side) + OVERLAP_PX), width - 1)
            start = z + (y - ay) * z_dy - ax * z_dx
            for x in range(left, right + 1):
                here = np.float32(start + x * z_dx)
                column = np.uintp(x)  # Unsigned, so that Numba drops its negative-index check.
                if here < depth[y, column]:
                    depth[y, column] = here
                    nearest[y, column] = index
    return planes


@kernel
def _interpolate(nearest: Indices, triangles: Indices, planes: Floats, columns: Floats) -> Floats:
    height, width = nearest.shape
    values = np.zeros((height, width, columns.shape[1]), np.float32)
    for y in range(height):
        for x in range(width):
            index = nearest[y, x]
            if index < 0:
                continue
            a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            of_a, of_b, of_c = corner_weights(planes, index, x, y)
            for k in range(columns.shape[1]):
                values[y, x, k] = of_a * columns[a, k] + of_b * columns[b, k] + of_c * columns[c, k]
    return values
