"""Intersection, union, intersection over union (IoU), and the variants of IoU.

    +-------+
    | a +---+---+      intersection = the area inside both boxes
    |   |///|   |      union        = area of a + area of b - intersection
    +---+---+ b |      IoU          = intersection / union
        +-------+

Boxes that only share an edge do not intersect, a zero-area box has IoU 0 with every box, and no
result is NaN.

The formulas come first. They do no validation, so inner loops call them. The entry points follow:
`box_iou`, for example, parses two boxes in any format and then calls the formula `iou`.

A `Shape` is a `Box` or a `Quad`. A `Quad` is a rotated box: its `xmin`, `ymin`, `xmax` and `ymax`
are those of its bounding box, and its `area` is its own.
"""

from __future__ import annotations

from math import atan2, pi

from ._geometry.formats import FormatName, reject_normalized_format
from ._parsing.rows import BoxLike, parse_box_pair, parse_shape_pair
from .boxes import Box
from .quads import Shape, compute_quad_intersection_area

__all__ = [
    "box_ciou",
    "box_diou",
    "box_giou",
    "box_ioa",
    "box_ios",
    "box_iou",
    "ciou",
    "diou",
    "giou",
    "intersection",
    "intersection_area",
    "ioa",
    "ios",
    "iou",
    "union_area",
]


# Intersection, union and IoU


def _compute_intersection_area(a: Shape, b: Shape) -> float:
    """Return the area inside both `a` and `b`."""
    # Calling `max` and `min` here would make `iou` 2.5 times slower.
    xmin = a.xmin if a.xmin > b.xmin else b.xmin  # max(a.xmin, b.xmin)
    ymin = a.ymin if a.ymin > b.ymin else b.ymin  # max(a.ymin, b.ymin)
    xmax = a.xmax if a.xmax < b.xmax else b.xmax  # min(a.xmax, b.xmax)
    ymax = a.ymax if a.ymax < b.ymax else b.ymax  # min(a.ymax, b.ymax)
    if xmax <= xmin or ymax <= ymin:
        return 0.0
    if isinstance(a, Box) and isinstance(b, Box):
        return (xmax - xmin) * (ymax - ymin)
    return compute_quad_intersection_area(a, b)  # A rotated box requires polygon clipping.


def _compute_union_area(a: Shape, b: Shape, area_of_intersection: float) -> float:
    """Return the area inside `a` or `b`. The sum of their areas counts the intersection twice."""
    return a.area + b.area - area_of_intersection


def iou(a: Shape, b: Shape) -> float:
    """Return the area of the intersection of `a` and `b`, divided by the area of their union."""
    area_of_intersection = _compute_intersection_area(a, b)
    if area_of_intersection == 0.0:
        return 0.0
    area_of_union = _compute_union_area(a, b, area_of_intersection)
    return area_of_intersection / area_of_union if area_of_union > 0.0 else 0.0


# Variants of IoU


def ioa(a: Shape, b: Shape) -> float:
    """Return the area of the intersection of `a` and `b`, divided by the area of `a`."""
    return _compute_intersection_area(a, b) / a.area if a.area > 0.0 else 0.0


def ios(a: Shape, b: Shape) -> float:
    """Return the area of the intersection of `a` and `b`, divided by the smaller of their areas."""
    return ioa(a, b) if a.area < b.area else ioa(b, a)


def giou(a: Box, b: Box) -> float:
    """Return generalized IoU (Rezatofighi et al. 2019).

    It is IoU minus the fraction of the enclosing box that is outside both `a` and `b`.
    """
    area_of_intersection = _compute_intersection_area(a, b)
    area_of_union = _compute_union_area(a, b, area_of_intersection)
    iou_value = area_of_intersection / area_of_union if area_of_union > 0.0 else 0.0
    enclosing_width, enclosing_height = _compute_enclosing_size(a, b)
    enclosing_area = enclosing_width * enclosing_height
    empty_area = enclosing_area - area_of_union  # Rounding error can make it negative.
    return iou_value - (empty_area / enclosing_area if empty_area > 0.0 else 0.0)


def diou(a: Box, b: Box) -> float:
    """Return distance IoU (Zheng et al. 2020).

    It is IoU minus a penalty for the distance between the centers of `a` and `b`.
    """
    return iou(a, b) - _compute_distance_penalty(a, b)


def ciou(a: Box, b: Box) -> float:
    """Return complete IoU (Zheng et al. 2020).

    It is DIoU minus `alpha * v`. `v`, from 0 to 1, measures how much the aspect ratios of `a` and
    `b` differ, and its weight `alpha = v / (1 - IoU + v)` grows with the overlap.
    """
    # `abs` converts a height of -0.0 to 0.0, because atan2(0.0, -0.0) is pi.
    angle_a = atan2(a.xmax - a.xmin, abs(a.ymax - a.ymin))
    angle_b = atan2(b.xmax - b.xmin, abs(b.ymax - b.ymin))
    angle_difference = (angle_a - angle_b) / (pi / 2.0)
    v = angle_difference * angle_difference
    iou_value = iou(a, b)
    alpha_times_v = v * v / (1.0 - iou_value + v) if v > 0.0 else 0.0
    return iou_value - _compute_distance_penalty(a, b) - alpha_times_v


def _compute_distance_penalty(a: Box, b: Box) -> float:
    """Return (the distance between the centers / the diagonal of the enclosing box)²."""
    # Subtracting before adding preserves precision for small boxes far from the origin.
    dx = ((a.xmin - b.xmin) + (a.xmax - b.xmax)) * 0.5
    dy = ((a.ymin - b.ymin) + (a.ymax - b.ymax)) * 0.5
    width, height = _compute_enclosing_size(a, b)
    squared_diagonal = width * width + height * height
    return (dx * dx + dy * dy) / squared_diagonal if squared_diagonal > 0.0 else 0.0


def _compute_enclosing_size(a: Box, b: Box) -> tuple[float, float]:
    """Return the width and height of the smallest box that contains `a` and `b`."""
    width = (a.xmax if a.xmax > b.xmax else b.xmax) - (a.xmin if a.xmin < b.xmin else b.xmin)
    height = (a.ymax if a.ymax > b.ymax else b.ymax) - (a.ymin if a.ymin < b.ymin else b.ymin)
    return width, height


# Entry points


def intersection(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> Box | None:
    """Return the intersection of `a` and `b` as a `Box`, or None if its area is 0.

    Each argument is a `Box`, or coordinates in `format`, such as "voc" or "coco".

    >>> intersection(Box(511, 41, 577, 76), Box(544, 59, 610, 94))
    Box(xmin=544.0, ymin=59.0, xmax=577.0, ymax=76.0)
    """
    a, b = parse_box_pair(a, b, format, operation="intersection")
    if _compute_intersection_area(a, b) == 0.0:
        return None
    return Box(max(a.xmin, b.xmin), max(a.ymin, b.ymin), min(a.xmax, b.xmax), min(a.ymax, b.ymax))


def intersection_area(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> float:
    """Return the area inside both `a` and `b`.

    Each argument is a `Box`, a `Quad`, or coordinates in `format`, such as "voc" or "coco".

    >>> intersection_area(Box(511, 41, 577, 76), Box(544, 59, 610, 94))
    561.0
    """
    a, b = parse_shape_pair(a, b, format)
    return _compute_intersection_area(a, b)


def union_area(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> float:
    """Return the area inside `a` or `b`.

    Each argument is a `Box`, a `Quad`, or coordinates in `format`, such as "voc" or "coco".

    >>> union_area(Box(511, 41, 577, 76), Box(544, 59, 610, 94))
    4059.0
    """
    a, b = parse_shape_pair(a, b, format)
    return _compute_union_area(a, b, _compute_intersection_area(a, b))


def box_iou(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> float:
    """Return the IoU of `a` and `b`, from 0 (disjoint) to 1 (identical).

    Each argument is a `Box`, a `Quad`, or coordinates in `format`, such as "voc" or "coco". For the
    pairwise IoU of two collections, use `iou_matrix`.

    >>> box_iou((0, 0, 10, 10), (0, 0, 10, 5), format="voc")
    0.5
    """
    a, b = parse_shape_pair(a, b, format)
    return iou(a, b)


def box_ioa(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> float:
    """Return intersection over area: the fraction of `a` that `b` covers, from 0 to 1.

    Each argument is a `Box`, a `Quad`, or coordinates in `format`, such as "voc" or "coco".

    >>> box_ioa(Box(0, 0, 10, 10), Box(1, 1, 3, 3))
    0.04
    """
    a, b = parse_shape_pair(a, b, format)
    return ioa(a, b)


def box_ios(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> float:
    """Return intersection over the smaller area, which is 1 if `a` contains `b` or vice versa.

    Each argument is a `Box`, a `Quad`, or coordinates in `format`, such as "voc" or "coco".

    >>> box_ios(Box(0, 0, 10, 10), Box(1, 1, 3, 3))
    1.0
    """
    a, b = parse_shape_pair(a, b, format)
    return ios(a, b)


def box_giou(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> float:
    """Return the generalized IoU of `a` and `b`, from -1 (far apart) to 1 (identical).

    Each argument is a `Box`, or coordinates in `format`, such as "voc" or "coco".

    >>> box_giou(Box(0, 0, 10, 10), Box(30, 0, 40, 10))
    -0.5
    """
    a, b = parse_box_pair(a, b, format, operation="GIoU")
    return giou(a, b)


def box_diou(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> float:
    """Return the distance IoU of `a` and `b`, from -1 (far apart) to 1 (identical).

    Each argument is a `Box`, or pixel coordinates in `format`, such as "voc" or "coco".

    >>> box_diou(Box(0, 0, 10, 10), Box(10, 0, 20, 10))
    -0.2
    """
    reject_normalized_format(format, operation="DIoU")
    a, b = parse_box_pair(a, b, format, operation="DIoU")
    return diou(a, b)


def box_ciou(a: BoxLike, b: BoxLike, *, format: FormatName | None = None) -> float:
    """Return the complete IoU of `a` and `b`, from -1.5 to 1 (identical).

    Each argument is a `Box`, or pixel coordinates in `format`, such as "voc" or "coco".

    >>> round(box_ciou(Box(0, 0, 10, 10), Box(0, 0, 10, 5)), 3)
    0.466
    """
    reject_normalized_format(format, operation="CIoU")
    a, b = parse_box_pair(a, b, format, operation="CIoU")
    return ciou(a, b)
