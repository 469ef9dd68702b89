"""Connected components of boxes that touch or are within a gap, such as the words of a line."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from math import inf, nextafter
from typing import Any, SupportsFloat

from .._geometry.formats import FormatName, is_normalized_format
from .._parsing.constructors import create_box
from .._parsing.containers import validate_pandas_indexes
from .._parsing.labels import Labels, parse_label_column
from .._parsing.rows import BoxesLike, parse_shapes, require_boxes
from .._spatial_index import SpatialIndex
from .._utils.values import format_value, parse_float, parse_sequence, to_builtin
from ..boxes import Box


def connected_groups(
    boxes: BoxesLike,
    gap: SupportsFloat | Iterable[SupportsFloat] = 0.0,
    *,
    format: FormatName | None = None,
    labels: Labels | None = None,
) -> list[list[int]]:
    """Return the indices of each connected component of `boxes`, in near-linear time.

    Two boxes are connected if their distance on each axis is at most `gap`, so touching counts.
    Each group is in input order, and the groups are sorted by their first index.

    Args:
        boxes: `Box` objects, or rows of coordinates in a list, array, tensor or table.
        gap: The maximum distance: one number, or (x, y). For lines of text, y is 0.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        labels: A label for each box, such as its page. Different labels are never connected.

    >>> words = [(0, 0, 30, 10), (0, 14, 20, 24), (35, 0, 65, 10)]
    >>> connected_groups(words, gap=(5, 0), format="voc")
    [[0, 2], [1]]
    """
    x_gap, y_gap = _parse_gap(gap, format)
    validate_pandas_indexes({"boxes": boxes, "labels": labels})
    shapes = require_boxes(
        parse_shapes(boxes, format, "boxes"), "boxes[{}]".format, "connected_groups"
    )
    if labels is not None:
        labels = parse_label_column(labels, "labels", shapes, "boxes")

    ungrouped_boxes = SpatialIndex(_expand_boxes(shapes, x_gap, y_gap), labels)
    groups, is_grouped = [], [False] * len(shapes)
    for first_index in range(len(shapes)):
        if is_grouped[first_index]:
            continue
        group = [first_index]
        for member in group:  # A breadth-first search: `group` grows during the iteration.
            for candidate in ungrouped_boxes.remove_and_query(member):
                if _is_within_gap(shapes[member], shapes[candidate], x_gap, y_gap):
                    ungrouped_boxes.remove_index(candidate)
                    is_grouped[candidate] = True
                    group.append(candidate)
        groups.append(sorted(group))
    return groups


def _is_within_gap(a: Box, b: Box, x_gap: float, y_gap: float) -> bool:
    is_within_x_gap = a.xmin - b.xmax <= x_gap and b.xmin - a.xmax <= x_gap
    return is_within_x_gap and a.ymin - b.ymax <= y_gap and b.ymin - a.ymax <= y_gap


def _expand_boxes(boxes: list[Box], x_gap: float, y_gap: float) -> list[Box]:
    """Return regions that overlap wherever `boxes` are connected. Rounding up omits no pair."""
    dx, dy = nextafter(x_gap, inf), nextafter(y_gap, inf)
    return [
        create_box(
            box.xmin,
            box.ymin,
            nextafter(box.xmax + dx, inf),
            nextafter(box.ymax + dy, inf),
            area=1.0,
            validate=False,
        )
        for box in boxes
    ]


def _parse_gap(gap: Any, format_name: str | None) -> tuple[float, float]:
    gap = to_builtin(gap)
    values = (
        list(islice(parse_sequence(gap, "gap", "x and y"), 3))
        if isinstance(gap, Iterable)
        else [gap, gap]
    )
    if len(values) != 2:
        raise ValueError(f"gap = {format_value(values)}: expected one number, or (x, y).")
    x_gap, y_gap = (parse_float(value, "gap", minimum=0) for value in values)
    if is_normalized_format(format_name) and max(x_gap, y_gap) >= 1:
        raise ValueError(
            f'gap = {format_value(gap)}: expected less than 1, because "{format_name}" is '
            "normalized. Divide it by the image size."
        )
    return x_gap, y_gap
