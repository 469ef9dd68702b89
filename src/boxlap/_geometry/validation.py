"""Validation of coordinates and points, for the methods of `Box` and for the format decoders."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import lru_cache
from operator import contains
from typing import Any

from .._utils.tables import (
    get_column_names,
    get_row_names,
    get_table_column,
    require_unique_index,
    tokenize_name,
)
from .._utils.values import MAX_MAGNITUDE, format_value, parse_sequence, to_builtin, to_float

BoxTuple = tuple[float, float, float, float]
Point = tuple[float, float]

MIN_COORDINATE, MAX_COORDINATE = -MAX_MAGNITUDE, MAX_MAGNITUDE
NOT_FINITE_MESSAGE = f"coordinates must be finite and within ±{MAX_COORDINATE:g}"
NEGATIVE_SIZE_MESSAGE = "the width or height is negative"
_INVERTED_HINT = (
    " For (x, y, width, height), use Box.from_coco; for any two corners, Box.from_points."
)


class InvertedBoxError(ValueError):
    """A row has a negative width or height, which usually means that it is in another format."""


class NotNormalizedError(ValueError):
    """A row in a normalized format appears to contain pixels."""


def make_corners_error(xmin: float, ymin: float, xmax: float, ymax: float) -> ValueError:
    """Return the error for corners that are out of range or inverted."""
    if not all(abs(value) <= MAX_COORDINATE for value in (xmin, ymin, xmax, ymax)):
        return ValueError(NOT_FINITE_MESSAGE)
    return InvertedBoxError("xmax is less than xmin" if xmax < xmin else "ymax is less than ymin")


def validate_normalized(row: tuple[float, ...], pixel_format_name: str) -> None:
    """Raise NotNormalizedError if `row` exceeds 2. A box may extend beyond its image."""
    if max(row) > 2.0:
        raise NotNormalizedError(
            f'expected normalized coordinates; for pixels, use "{pixel_format_name}", and for '
            "percentages or thousandths, use it and then Box.scale"
        )


def parse_corners(*values: Any) -> BoxTuple:
    """Return the four `values` as a valid (xmin, ymin, xmax, ymax)."""
    xmin, ymin, xmax, ymax = _parse_coordinates(values)
    if not (
        MIN_COORDINATE <= xmin <= xmax <= MAX_COORDINATE
        and MIN_COORDINATE <= ymin <= ymax <= MAX_COORDINATE
    ):
        error = make_corners_error(xmin, ymin, xmax, ymax)
        hint = _INVERTED_HINT if isinstance(error, InvertedBoxError) else ""
        raise ValueError(f"box = {format_value(values)}: {error}.{hint}")
    return xmin, ymin, xmax, ymax


def parse_xywh(*values: Any, normalized: bool = False) -> BoxTuple:
    """Return the four `values` as a point and a non-negative size, which may be `normalized`."""
    x, y, width, height = _parse_coordinates(values)
    try:
        if normalized:
            validate_normalized((x, y, width, height), "cxcywh")
        if width < 0.0 or height < 0.0:
            raise InvertedBoxError(NEGATIVE_SIZE_MESSAGE)
    except ValueError as error:
        raise ValueError(f"box = {format_value(values)}: {error}.") from None
    return x, y, width, height


def _parse_coordinates(values: tuple[Any, ...]) -> BoxTuple:
    a, b, c, d = values
    try:
        return to_float(a), to_float(b), to_float(c), to_float(d)
    except TypeError as error:
        raise TypeError(f"box = {format_value(values)}: {error}.") from None


def parse_contained_point(point: object) -> Point:
    """Return the left operand of `point in box` as (x, y)."""
    with suppress(TypeError, ValueError):
        x, y = map(to_float, parse_sequence(point, "point", "x and y"))
        return x, y
    raise TypeError(f"{format_value(point)} in box: expected a Box or a point (x, y).")


def parse_points(points: Any) -> list[Point]:
    """Return `points` (pairs, an array, an OpenCV contour, dicts or a table) as (x, y) pairs."""
    if names := get_column_names(points):
        points = zip(
            *(
                get_table_column(points, names, index)
                for index in (_find_axis_indices(names) or range(len(names)))
            ),
            strict=True,
        )
    pairs: list[Point] = []
    for point in parse_sequence(points, "points", "(x, y) pairs"):
        try:
            pairs.append(_parse_point(point))
        except (TypeError, ValueError) as error:
            raise type(error)(f"points[{len(pairs)}] = {format_value(point)}: {error}.") from None
    if not pairs:
        raise ValueError("points is empty: expected at least one (x, y) pair.")
    return pairs


def _parse_point(point: Any) -> Point:
    values = list(point.values()) if isinstance(point, Mapping) else to_builtin(point)
    if axis_indices := _find_axis_indices(get_row_names(point) or ()):
        values = [values[index] for index in axis_indices]
    elif isinstance(point, Mapping):
        raise ValueError('expected the keys "x" and "y"')
    elif isinstance(values, list) and len(values) == 1:  # An OpenCV contour has shape (N, 1, 2).
        values = to_builtin(values[0])
    if not isinstance(values, list | tuple) or len(values) != 2:
        raise ValueError("expected a pair (x, y), and shape (N, 2) for points")
    x, y = to_float(values[0]), to_float(values[1])
    if not (abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE):
        raise ValueError(NOT_FINITE_MESSAGE)
    return x, y


@lru_cache(maxsize=16)
def _find_axis_indices(names: tuple[Hashable, ...]) -> list[int] | None:
    """Return the indices in `names` of "x" and "y", or else of names such as "x_px"."""
    for has_axis in (lambda tokens, axis: tokens == (axis,)), contains:
        candidates = [
            [index for index, name in enumerate(names) if has_axis(tokenize_name(name), axis)]
            for axis in "xy"
        ]
        if all(candidates):
            return [require_unique_index(names, indices) for indices in candidates]
    return None
