"""Conversion of many rows: to `Box` or `Quad` objects, another format, or one enclosing box."""

from __future__ import annotations

from .._geometry.formats import FormatName, get_encoder
from .._geometry.validation import BoxTuple
from .._parsing.constructors import compute_bounds
from .._parsing.rows import BoxesLike, parse_pixel_shapes, parse_shapes, require_boxes
from .._utils.values import ImageSize, parse_image_size
from ..boxes import Box
from ..quads import Quad, to_quad


def to_boxes(
    rows: BoxesLike, *, format: FormatName | None = None, image_size: ImageSize | None = None
) -> list[Box]:
    """Return a `Box` for each row.

    Args:
        rows: `Box` objects, or rows of coordinates in a list, array, tensor or table.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        image_size: The (width, height) in pixels by which to scale a normalized format.

    Raises:
        ValueError: If a row is invalid, or if `image_size` is given, `format` is a pixel format and
            the coordinates appear normalized.

    >>> to_boxes([(30, 60, 40, 80)], format="cxcywh")
    [Box(xmin=10.0, ymin=20.0, xmax=50.0, ymax=100.0)]
    """
    boxes = require_boxes(
        parse_pixel_shapes(rows, format, "rows", image_size), "rows[{}]".format, "to_boxes"
    )
    return [box if type(box) is Box else Box(*box.to_voc()) for box in boxes]


def to_quads(
    rows: BoxesLike, *, format: FormatName | None = None, image_size: ImageSize | None = None
) -> list[Quad]:
    """Return a `Quad` for each row.

    Args:
        rows: `Box` or `Quad` objects, or rows of coordinates in a list, array, tensor or table.
        format: "quad" for four points; "cxcywh_deg_cw", "cxcywh_deg_ccw" or "cxcywh_rad_cw" for a
            center, a size and an angle; or an axis-aligned format.
        image_size: The (width, height) in pixels by which to scale a normalized format.

    >>> to_quads([(5, 5, 4, 2, 90)], format="cxcywh_deg_cw")
    [Quad(corners=((6.0, 3.0), (6.0, 7.0), (4.0, 7.0), (4.0, 3.0)))]
    """
    return [to_quad(shape) for shape in parse_pixel_shapes(rows, format, "rows", image_size)]


def convert_boxes(
    rows: BoxesLike, source: FormatName, target: FormatName, *, image_size: ImageSize | None = None
) -> list[BoxTuple]:
    """Return each row as a tuple in another axis-aligned format, without clipping.

    Args:
        rows: `Box` objects, or rows of coordinates in a list, array, tensor or table.
        source: The format of `rows`, such as "voc" (xyxy), "coco" or "yolo".
        target: The format of the result.
        image_size: The (width, height) in pixels. Required if either format is normalized.

    >>> convert_boxes([(10, 20, 40, 80)], "coco", "yolo", image_size=(200, 400))
    [(0.15, 0.15, 0.2, 0.2)]
    """
    size = None if image_size is None else parse_image_size(image_size)
    encode = get_encoder(target, size, "target")
    boxes = require_boxes(
        parse_pixel_shapes(rows, source, "rows", size, "source"), "rows[{}]".format, "convert_boxes"
    )
    return [encode(box.xmin, box.ymin, box.xmax, box.ymax) for box in boxes]


def enclosing_box(boxes: BoxesLike, *, format: FormatName | None = None) -> Box:
    """Return the smallest box that contains all `boxes`, including degenerate ones.

    `boxes` has one or more `Box` or `Quad` objects, or coordinates in `format`, such as "voc".

    >>> enclosing_box([Box(0, 0, 6, 10), Box(2, 5, 20, 8)]).to_voc()
    (0.0, 0.0, 20.0, 10.0)
    """
    shapes = parse_shapes(boxes, format, "boxes")
    if not shapes:
        raise ValueError("boxes is empty: expected at least one box to enclose.")
    return Box(*compute_bounds(shapes))
