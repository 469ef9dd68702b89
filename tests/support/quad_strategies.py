"""Numerically difficult pairs of quads, and their areas in exact rational arithmetic."""

import math
import random
from fractions import Fraction
from itertools import product

from hypothesis import strategies as st
from strategies import lattice_boxes
from textbook.rotated_iou import (
    clip_polygon,
    compute_cross_product,
    compute_signed_area,
    iter_edges,
)

from boxlap import Quad

SHAPES = {
    "rectangle": [(0, 0), (8, 0), (8, 2), (0, 2)],
    "thin": [(0, 0), (8, 0), (8, 0.01), (0, 0.01)],
    "trapezoid": [(0, 0), (8, 0), (5, 3), (1, 4)],
    "dart": [(0, 0), (8, 0), (2, 1), (0, 6)],
    "arrow": [(0, 0), (8, 0), (4, 1), (4, 5)],
    "triangle": [(0, 0), (8, 0), (3, 5), (3, 5)],
    "straight corner": [(0, 0), (8, 0), (4, 2), (0, 4)],
    "flat": [(0, 0), (8, 0), (6, 0), (2, 0)],
}
_shapes = st.sampled_from(list(SHAPES.values()))
_angles = st.sampled_from([0, 0.3, math.pi / 4, math.pi / 2, 2]) | st.floats(-4, 4)
_offsets = st.sampled_from([0, 1, -2, 0.1]) | st.floats(-4, 4)


def _transform_points(points, angle, x=0, y=0, unit=1):
    cos, sin = math.cos(angle), math.sin(angle)
    return [(unit * (x + u * cos - v * sin), unit * (y + u * sin + v * cos)) for u, v in points]


@st.composite
def quad_pairs(draw, include_distant=True):
    """Draw a shape and another that is adjacent, almost identical, nested or arbitrary."""
    points_a = draw(_shapes)
    points_b = draw(
        st.sampled_from(
            [
                [(u, -v) for u, v in points_a],
                _transform_points(points_a, 1e-9),
                _transform_points(points_a, 0, 3),
                _transform_points(points_a, 0, 2, 1, unit=0.125),
                None,
                None,
            ]
        )
    ) or _transform_points(draw(_shapes), draw(_angles), draw(_offsets), draw(_offsets))
    origins = [0, 0, 4e9] if include_distant else [0]
    angle, origin = draw(_angles), draw(st.sampled_from(origins))
    unit = draw(st.sampled_from([1, 1, 1e-90, 1e80]))
    return [
        Quad(_transform_points(points, angle, origin, -origin, unit))
        for points in (points_a, points_b)
    ]


# Rounding can make the two edges of a spike cross, so it has no exact area to compare with.
_SPIKED_TRIANGLE = [(0, 0), (8, 0), (8, 9), (8, 2)]
_quads = st.builds(
    _transform_points, _shapes | st.just(_SPIKED_TRIANGLE), _angles, _offsets, _offsets
).map(Quad)
quad_scenes = st.lists(_quads | lattice_boxes, max_size=8).map(lambda shapes: shapes + shapes[:2])


def make_large_quad_scene(count):
    """Return a dense cluster of shapes of every kind, at any angle and from any corner."""
    rng = random.Random(count)
    quads = []
    for points in rng.choices(list(SHAPES.values()), k=count):
        start, x, y = rng.randrange(4), rng.uniform(100, 120), rng.uniform(-60, -40)
        quads.append(
            Quad(_transform_points(points[start:] + points[:start], rng.uniform(0, 7), x, y))
        )
    return quads


def _to_fractions(quad):
    points = [(Fraction(x), Fraction(y)) for x, y in quad]
    return points if compute_signed_area(points) >= 0 else points[::-1]


def compute_exact_area(quad):
    return compute_signed_area(_to_fractions(quad))


def is_concave(quad):
    points = _to_fractions(quad)
    return any(compute_cross_product(points[k - 2], points[k - 1], points[k]) < 0 for k in range(4))


def compute_exact_intersection_area(a, b):
    """Split each shape into two triangles, of which one outside the shape has a negative area."""
    total = Fraction(0)
    fans = [
        [points[:3], [points[0], *points[2:]]] for points in (_to_fractions(a), _to_fractions(b))
    ]
    for clipped, clip_triangle in product(*fans):
        sign = (compute_signed_area(clip_triangle) > 0) - (compute_signed_area(clip_triangle) < 0)
        for start, end in iter_edges(clip_triangle[::sign] if sign else []):
            clipped = clip_polygon(clipped, start, end)
        total += sign * compute_signed_area(clipped) if clipped else 0
    return total
