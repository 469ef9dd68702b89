"""IoU of two convex polygons, such as rotated boxes: clip one by each edge of the other.

For polygons that only touch, rounding error may give a tiny positive IoU, where boxlap gives 0.

>>> compute_rotated_iou([(5, 0), (10, 5), (5, 10), (0, 5)], [(0, 0), (10, 0), (10, 10), (0, 10)])
0.5
"""

from collections.abc import Iterable
from math import isfinite

Point = tuple[float, float]


def compute_cross_product(a: Point, b: Point, c: Point) -> float:
    """Return twice the area of the triangle abc: positive if it is clockwise, with y down."""
    (ax, ay), (bx, by), (cx, cy) = a, b, c
    return (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)


def iter_edges(polygon: list[Point]) -> Iterable[tuple[Point, Point]]:
    """Return each vertex of `polygon` paired with the next."""
    return zip(polygon, polygon[1:] + polygon[:1], strict=True)


def compute_signed_area(polygon: list[Point]) -> float:
    """Return the area of `polygon` as a fan of triangles: positive if it is clockwise."""
    return sum(compute_cross_product(polygon[0], *edge) for edge in iter_edges(polygon)) / 2


def parse_convex_polygon(vertices: Iterable[Iterable[float]]) -> list[Point]:
    """Return `vertices` as floats in clockwise order. Raise ValueError unless they are convex."""
    polygon = [(float(x), float(y)) for x, y in vertices]
    if len(polygon) < 3 or not all(isfinite(x + y) for x, y in polygon):
        raise ValueError(f"vertices = {polygon}: expected three or more finite points (x, y).")
    polygon = polygon if compute_signed_area(polygon) >= 0 else polygon[::-1]
    products = [compute_cross_product(*edge, p) for edge in iter_edges(polygon) for p in polygon]
    if min(products) < -1e-12 * compute_signed_area(polygon):
        raise ValueError(f"vertices = {polygon}: expected a convex polygon, in order around it.")
    return polygon


def clip_polygon(polygon: list[Point], start: Point, end: Point) -> list[Point]:
    """Return the part of `polygon` inside the edge from `start` to `end` (Sutherland-Hodgman)."""
    clipped = []
    for (x0, y0), (x1, y1) in iter_edges(polygon):
        distance0 = compute_cross_product(start, end, (x0, y0))
        distance1 = compute_cross_product(start, end, (x1, y1))
        if (distance0 < 0) != (distance1 < 0):
            ratio = distance0 / (distance0 - distance1)
            clipped.append((x0 + (x1 - x0) * ratio, y0 + (y1 - y0) * ratio))
        if distance1 >= 0:
            clipped.append((x1, y1))
    return clipped


def compute_rotated_iou(a: Iterable[Iterable[float]], b: Iterable[Iterable[float]]) -> float:
    """Return the IoU of `a` and `b`, each given as its vertices in order around it."""
    polygon_a, polygon_b = parse_convex_polygon(a), parse_convex_polygon(b)
    clipped = polygon_a
    for start, end in iter_edges(polygon_b):
        clipped = clip_polygon(clipped, start, end)
    area_a, area_b = compute_signed_area(polygon_a), compute_signed_area(polygon_b)
    intersection = min(compute_signed_area(clipped), area_a, area_b)
    return intersection / (area_a + area_b - intersection) if intersection > 0 else 0.0
