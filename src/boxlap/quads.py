"""`Quad`: a rotated (oriented) box, stored as its four corners.

Real annotations are rarely exact rectangles, so a `Quad` may be any simple quadrilateral.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from math import hypot, isnan
from typing import TYPE_CHECKING, Any, SupportsFloat, overload

from ._geometry.polygons import (
    RELATIVE_TOLERANCE,
    Vertices,
    compute_diagonal,
    intersect_parts,
    split_into_convex_parts,
)
from ._geometry.validation import MAX_COORDINATE, NOT_FINITE_MESSAGE, Point
from ._utils.values import (
    format_value,
    parse_float,
    parse_scale_factors,
    parse_sequence,
    to_builtin,
    to_float,
)
from .boxes import Box

Corners = tuple[Point, Point, Point, Point]


@dataclass(frozen=True, init=False)
class Quad:
    """An immutable quadrilateral. It unpacks and indexes like its `corners`.

    Attributes:
        corners: Four (x, y) points in order around the shape, in either direction and from any
            corner. The shape may be concave, a triangle (with one corner repeated) or degenerate.
        area: The area inside the edges.

    Raises:
        ValueError: If edges cross, or if a coordinate is NaN or beyond ±1e100.

    >>> diamond = Quad([(5, 0), (10, 5), (5, 10), (0, 5)])
    >>> diamond.area, diamond.bounds.area
    (50.0, 100.0)
    """

    corners: Corners
    if TYPE_CHECKING:  # At run time these are not fields. `_set_vertices` derives them.
        area: float = field(init=False)
        # With the attributes of its bounding box, a quad is sorted and indexed like a `Box`.
        xmin: float = field(init=False)
        ymin: float = field(init=False)
        xmax: float = field(init=False)
        ymax: float = field(init=False)
        _parts: tuple[Vertices, ...] = field(init=False)
        _is_convex: bool = field(init=False)
        _tolerance: float = field(init=False)  # The thickness that rounding error can explain.

    def __init__(self, corners: Iterable[Iterable[SupportsFloat]]):
        points = list(map(to_builtin, islice(parse_sequence(corners, "corners", "four points"), 9)))
        try:
            if [isinstance(point, list | tuple) and len(point) for point in points] != [2, 2, 2, 2]:
                raise ValueError("expected four points (x, y); for other formats, use to_quads")
            _set_vertices(self, tuple(map(to_float, chain(*points))))
        except (TypeError, ValueError) as error:
            raise type(error)(f"corners = {format_value(points)}: {error}.") from None

    @property
    def bounds(self) -> Box:
        """The smallest axis-aligned box that contains this quad."""
        return Box(self.xmin, self.ymin, self.xmax, self.ymax)

    def translate(self, x: SupportsFloat, y: SupportsFloat) -> Quad:
        """Return this quad shifted right by `x` and down by `y`."""
        dx, dy = parse_float(x, "x"), parse_float(y, "y")
        return Quad((u + dx, v + dy) for u, v in self.corners)

    def scale(self, x: SupportsFloat, y: SupportsFloat | None = None) -> Quad:
        """Return this quad scaled about the origin by the factors `x` and `y` (default: `x`)."""
        x_scale, y_scale = parse_scale_factors(x, y)
        return Quad((u * x_scale, v * y_scale) for u, v in self.corners)

    def __iter__(self) -> Iterator[Point]:
        return iter(self.corners)

    def __len__(self) -> int:
        return 4

    @overload
    def __getitem__(self, index: int) -> Point: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Point, ...]: ...
    def __getitem__(self, index: int | slice) -> Point | tuple[Point, ...]:
        return self.corners[index]

    def __post_init__(self) -> None:
        """Initialize a dataclass subclass, whose generated `__init__` replaces `Quad.__init__`."""
        Quad.__init__(self, self.corners)

    def __getstate__(self) -> dict[str, Any]:
        return {"corners": self.corners}  # This is a stored format, so it omits derived values.

    def __setstate__(self, state: dict[str, Any]) -> None:
        Quad.__init__(self, state["corners"])


Shape = Box | Quad


def create_quad(vertices: Vertices) -> Quad:
    """Return the `Quad` with `vertices`, which must be eight floats."""
    quad = object.__new__(Quad)
    _set_vertices(quad, vertices)
    return quad


def _set_vertices(quad: Quad, vertices: Vertices) -> None:
    x1, y1, x2, y2, x3, y3, x4, y4 = vertices
    xmin, _, _, xmax = sorted((x1, x2, x3, x4))
    ymin, _, _, ymax = sorted((y1, y2, y3, y4))
    x_magnitude, y_magnitude = xmax if xmax > -xmin else -xmin, ymax if ymax > -ymin else -ymin
    # Sorting does not move NaN to either end, so test the sum for it.
    if isnan(sum(vertices)) or x_magnitude > MAX_COORDINATE or y_magnitude > MAX_COORDINATE:
        raise ValueError(NOT_FINITE_MESSAGE)
    tolerance = RELATIVE_TOLERANCE * hypot(x_magnitude, y_magnitude)
    area, parts, is_convex = split_into_convex_parts(
        vertices, hypot(xmax - xmin, ymax - ymin), tolerance
    )
    quad.__dict__.update(
        {
            "corners": ((x1, y1), (x2, y2), (x3, y3), (x4, y4)),
            "area": area,
            "xmin": xmin,
            "ymin": ymin,
            "xmax": xmax,
            "ymax": ymax,
            "_parts": parts,
            "_is_convex": is_convex,
            "_tolerance": tolerance,
        }
    )


def get_corners(shape: Shape) -> Corners:
    """Return the corners of `shape`. Those of a `Box` run clockwise from the top left."""
    if not isinstance(shape, Box):
        return shape.corners
    xmin, ymin, xmax, ymax = shape.to_voc()
    return (xmin, ymin), (xmax, ymin), (xmax, ymax), (xmin, ymax)


def to_quad(shape: Shape) -> Quad:
    """Return `shape` if its type is exactly `Quad`, and otherwise a `Quad` with its corners."""
    return shape if type(shape) is Quad else create_quad(tuple(chain(*get_corners(shape))))


def compute_quad_intersection_area(a: Shape, b: Shape) -> float:
    """Return the area inside both `a` and `b`. An overlap within rounding error counts as 0."""
    if type(a) is not Quad or type(b) is not Quad:
        # By rounding error, the area of a `Box` can be less than that of the equivalent `Quad`.
        return min(compute_quad_intersection_area(to_quad(a), to_quad(b)), a.area, b.area)
    if a.area == b.area and a._parts == b._parts:
        return a.area
    # A canonical order of the pair makes the result exactly symmetric.
    smaller, larger = (a, b) if (a.area, a._parts) < (b.area, b._parts) else (b, a)
    area, polygons = intersect_parts(smaller._parts, larger._parts)
    if area > smaller.area / 2:
        return area if area < smaller.area else smaller.area
    min_area = max(a._tolerance, b._tolerance) * sum(map(compute_diagonal, polygons))
    return area if area > min_area else 0.0
