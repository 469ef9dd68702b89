"""The area of a quadrilateral, and of the intersection of two.

A quadrilateral is decomposed into convex parts: itself, or two triangles. The intersection of two
convex parts is what remains of one after clipping it by each edge of the other (Sutherland and
Hodgman, 1974). Vertices are put in a canonical order, so no result depends on the input order.
"""

from math import hypot
from sys import float_info

from .validation import Point

Vertices = tuple[float, ...]
"""Four vertices, as (x1, y1, ..., x4, y4). A triangle repeats one."""

RELATIVE_TOLERANCE = 3 * float_info.epsilon
"""The maximum distance between two computed copies of one edge, relative to its coordinates."""


def split_into_convex_parts(
    vertices: Vertices, diagonal: float, tolerance: float
) -> tuple[float, tuple[Vertices, ...], bool]:
    """Return the area, the clockwise convex parts, and whether `vertices` is strictly convex.

    `diagonal` is that of the bounding box. A shape no thicker than `tolerance` has no parts.
    """
    signed_area = _compute_quadrilateral_area(vertices)
    ordered_vertices = _canonicalize_vertices(vertices, reverse=signed_area < 0.0)
    ax, ay, bx, by, cx, cy, dx, dy = ordered_vertices
    # The cross product at a vertex is twice the area of its triangle with its two neighbors.
    cross_a = (ax - dx) * (by - ay) - (ay - dy) * (bx - ax)
    cross_b = (bx - ax) * (cy - by) - (by - ay) * (cx - bx)
    cross_c = (cx - bx) * (dy - cy) - (cy - by) * (dx - cx)
    cross_d = (dx - cx) * (ay - dy) - (dy - cy) * (ax - dx)

    min_cross = RELATIVE_TOLERANCE * diagonal * diagonal
    is_convex = (
        cross_a > min_cross and cross_b > min_cross and cross_c > min_cross and cross_d > min_cross
    )
    parts: tuple[Vertices, ...] = (ordered_vertices,)
    area = abs(signed_area)
    if not is_convex:
        # Split along the interior diagonal, whose two triangles are both clockwise.
        a, b, c, d = (ax, ay), (bx, by), (cx, cy), (dx, dy)
        triangles = [(cross_b, a + b + c + c), (cross_d, a + c + d + d)]
        if min(cross_a, cross_c) > min(cross_b, cross_d):
            triangles = [(cross_a, a + b + d + d), (cross_c, b + c + d + d)]
        if min(triangles)[0] < -2 * tolerance * diagonal:
            raise ValueError("its edges cross; pass the corners in order around the shape")
        parts = tuple(triangle for cross, triangle in triangles if cross > min_cross)
        area = sum(map(_compute_quadrilateral_area, parts))
    return (area, parts, is_convex) if area > tolerance * diagonal else (0.0, (), is_convex)


def intersect_parts(
    parts: tuple[Vertices, ...], clip_parts: tuple[Vertices, ...]
) -> tuple[float, list[list[Point]]]:
    """Return the area of `parts` inside `clip_parts`, and the polygons that clipping produced."""
    area, polygons = 0.0, []
    for part in parts:
        for clip_part in clip_parts:
            polygon = _clip_polygon(part, clip_part)
            if polygon is None:
                area += _compute_quadrilateral_area(part)
            elif polygon:
                polygons.append(polygon)
                area += _compute_polygon_area(polygon)
    return area, polygons


def compute_diagonal(polygon: list[Point]) -> float:
    """Return the length of the diagonal of the bounding box of `polygon`."""
    xs, ys = zip(*polygon, strict=True)
    return hypot(max(xs) - min(xs), max(ys) - min(ys))


def _canonicalize_vertices(vertices: Vertices, reverse: bool) -> Vertices:
    """Return the lexicographically smallest rotation of `vertices`, reversed if `reverse`."""
    ax, ay, bx, by, cx, cy, dx, dy = vertices
    if reverse:
        bx, by, dx, dy = dx, dy, bx, by
    return min(
        (ax, ay, bx, by, cx, cy, dx, dy),
        (bx, by, cx, cy, dx, dy, ax, ay),
        (cx, cy, dx, dy, ax, ay, bx, by),
        (dx, dy, ax, ay, bx, by, cx, cy),
    )


def _clip_polygon(subject: Vertices, clip: Vertices) -> list[Point] | None:
    """Return the part of `subject` inside `clip`, or None if `clip` contains `subject`."""
    # Coordinates relative to one vertex preserve the precision of small shapes far from the origin.
    origin_x, origin_y, bx, by, cx, cy, dx, dy = subject
    points = [
        (0.0, 0.0),
        (bx - origin_x, by - origin_y),
        (cx - origin_x, cy - origin_y),
        (dx - origin_x, dy - origin_y),
    ]
    ax, ay, bx, by, cx, cy, x0, y0 = clip
    is_contained = True
    for x1, y1 in (ax, ay), (bx, by), (cx, cy), (x0, y0):
        # `distance` is signed and unnormalized: positive inside the edge from (x0, y0) to (x1, y1).
        dx, dy = x1 - x0, y1 - y0
        offset = dx * (y0 - origin_y) - dy * (x0 - origin_x)
        last_x, last_y = points[-1]
        last_distance = dx * last_y - dy * last_x - offset
        clipped_points = []
        for point in points:
            x, y = point
            distance = dx * y - dy * x - offset
            if last_distance < 0.0 if distance >= 0.0 else last_distance >= 0.0:  # A crossing.
                ratio, is_contained = last_distance / (last_distance - distance), False
                clipped_points.append(
                    (last_x + (x - last_x) * ratio, last_y + (y - last_y) * ratio)
                )
            if distance >= 0.0:
                clipped_points.append(point)
            last_x, last_y, last_distance = x, y, distance
        if not clipped_points:
            return clipped_points
        points, x0, y0 = clipped_points, x1, y1
    return None if is_contained else points


def _compute_quadrilateral_area(vertices: Vertices) -> float:
    """Return half the cross product of the diagonals, which is identical for any first vertex."""
    ax, ay, bx, by, cx, cy, dx, dy = vertices
    return ((cx - ax) * (dy - by) - (cy - ay) * (dx - bx)) * 0.5


def _compute_polygon_area(polygon: list[Point]) -> float:
    """Apply the shoelace formula, relative to the first vertex to preserve precision."""
    double_area = x0 = y0 = 0.0
    origin_x, origin_y = polygon[0]
    for x, y in polygon[1:]:
        x1, y1 = x - origin_x, y - origin_y
        double_area += x0 * y1 - y0 * x1
        x0, y0 = x1, y1
    return double_area * 0.5
