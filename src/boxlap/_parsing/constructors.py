"""Fast construction of `Box` and `Quad` objects from floats."""

from collections.abc import Callable, Sequence
from typing import Any

from .._geometry.formats import VOC, Format
from .._geometry.validation import MAX_COORDINATE, MIN_COORDINATE, BoxTuple, make_corners_error
from ..boxes import Box
from ..quads import Shape, create_quad, to_quad

ShapeFactory = Callable[..., Shape]
"""Creates a shape from the floats of one row."""


class _MutableBox(Box):
    """A `Box` that is not yet frozen. It exists only inside `create_box`."""

    __slots__ = ()
    __init__ = object.__init__
    __setattr__ = object.__setattr__
    __delattr__ = object.__delattr__  # CPython optimizes assignment only if both are inherited.


def create_box(
    xmin: float,
    ymin: float,
    xmax: float,
    ymax: float,
    area: float | None = None,
    validate: bool = True,
) -> Box:
    """Return a frozen `Box` several times faster than `Box(...)`. The corners must be floats.

    With `area`, or without `validate`, the box may violate the invariants of `Box`. Such a box is
    for internal use, for example as a query region, and must never be returned to a caller.
    """
    if validate and not (
        xmin >= MIN_COORDINATE
        and xmax >= xmin
        and xmax <= MAX_COORDINATE
        and ymin >= MIN_COORDINATE
        and ymax >= ymin
        and ymax <= MAX_COORDINATE
    ):
        raise make_corners_error(xmin, ymin, xmax, ymax)
    box: Any = _MutableBox()
    box.xmin, box.ymin = xmin, ymin
    box.xmax, box.ymax = xmax, ymax
    box.area = (xmax - xmin) * (ymax - ymin) if area is None else area
    box.__class__ = Box  # This freezes it. No other code may assign `__class__`.
    return box  # type: ignore[no-any-return]


def make_shape_factory(format: Format) -> ShapeFactory:
    """Return the function that creates a `Box` or a `Quad` from the floats of a row in `format`."""
    if format is VOC:
        return create_box
    decode = format.decode
    if format.encode is None:
        return lambda *row: create_quad(decode(*row))

    def decode_box(a: float, b: float, c: float, d: float) -> Box:
        xmin, ymin, xmax, ymax = decode(a, b, c, d)
        return create_box(xmin, ymin, xmax, ymax)

    return decode_box


def copy_shape(shape: Shape) -> Shape:
    """Return `shape` as an exact `Box` or `Quad`, whose area is computed from its corners."""
    return create_box(*shape.to_voc()) if isinstance(shape, Box) else to_quad(shape)


def compute_bounds(shapes: Sequence[Shape]) -> BoxTuple:
    """Return (xmin, ymin, xmax, ymax) of the smallest box that contains the non-empty `shapes`."""
    xmin, ymin = min([shape.xmin for shape in shapes]), min([shape.ymin for shape in shapes])
    xmax, ymax = max([shape.xmax for shape in shapes]), max([shape.ymax for shape in shapes])
    return xmin, ymin, xmax, ymax
