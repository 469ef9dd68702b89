"""Conversion of rows to `Box` and `Quad` objects, with errors that locate the invalid row."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import itemgetter
from typing import Any, SupportsFloat, cast

from .._geometry.formats import (
    PIXEL_FORMATS,
    Format,
    is_normalized_format,
    parse_format,
    parse_scaled_format,
)
from .._geometry.validation import InvertedBoxError
from .._utils.lists import select_items
from .._utils.tables import get_row_names, infer_shape, is_array
from .._utils.values import (
    NON_SEQUENCE_TYPES,
    ImageSize,
    LocationFormatter,
    format_value,
    parse_image_size,
    reject_opaque_container,
    to_builtin,
    to_float,
    to_floats,
)
from ..boxes import Box
from ..quads import Quad, Shape
from .constructors import ShapeFactory, make_shape_factory
from .containers import describe_expected_shape, open_rows
from .coordinate_columns import find_coordinate_columns, iter_column_conflicts
from .units import is_pixel_size, reject_normalized_rows

BoxLike = Iterable[SupportsFloat] | Iterable[Iterable[SupportsFloat]] | Mapping[str, Any]
BoxesLike = Iterable[BoxLike]

DEVKIT_SHAPE_ERROR = (
    '"voc_devkit" has no effect on Box objects; pass it to the reader that created them, or pass '
    "box.to_voc() if their corners are 1-based"
)
_SHAPE_TYPES = (Box, Quad)
_VOC_FIELDS, _COCO_FIELDS = "(xmin, ymin, xmax, ymax)", "(x, y, width, height)"
_MAX_ROW_LENGTH = 1_000_000  # A row may be an infinite iterator.
_locate_in_pair: LocationFormatter = ("a", "b").__getitem__


def parse_shapes(boxes: BoxesLike, format_name: str | None, name: str) -> list[Shape]:
    """Return `boxes`, the argument `name`, as shapes. Normalized coordinates are not scaled."""
    format = parse_format(format_name)
    return parse_rows(open_rows(boxes, format, name), format, f"{name}[{{}}]".format)


def parse_pixel_shapes(
    boxes: BoxesLike,
    format_name: str | None,
    name: str,
    image_size: ImageSize | None,
    parameter: str = "format",
    is_conversion: bool = True,
) -> list[Shape]:
    """Return `boxes`, the argument `name`, as shapes. A normalized format requires `image_size`."""
    size = None if image_size is None else parse_image_size(image_size)
    format = None if format_name is None else parse_scaled_format(format_name, size, parameter)
    if is_conversion and format and format.name == "voc_devkit":
        format = format._replace(shape_error=DEVKIT_SHAPE_ERROR)
    rows, locate = open_rows(boxes, format, name), f"{name}[{{}}]".format
    if format is None or format.name not in PIXEL_FORMATS or not is_pixel_size(size):
        return parse_rows(rows, format, locate, parameter)

    numeric_rows: list[tuple[float, ...]] = []
    create_shape = make_shape_factory(format)

    def record_row(*row: float) -> Shape:
        numeric_rows.append(row)
        return create_shape(*row)

    shapes = parse_rows(rows, format, locate, parameter, record_row)
    reject_normalized_rows(numeric_rows, format, name)
    return shapes


def parse_two_shape_lists(
    a: BoxesLike, b: BoxesLike, format_name: str | None, names: tuple[str, str] = ("a", "b")
) -> tuple[list[Shape], list[Shape]]:
    """Apply `parse_shapes` to `a` and `b`, which may be the same iterator."""
    shapes = parse_shapes(a, format_name, names[0])
    return shapes, shapes if b is a else parse_shapes(b, format_name, names[1])


def parse_shape_pair(a: BoxLike, b: BoxLike, format_name: str | None) -> Sequence[Shape]:
    """Return the single boxes `a` and `b`, which may be the same iterator, as two shapes."""
    if format_name is None and isinstance(a, _SHAPE_TYPES) and isinstance(b, _SHAPE_TYPES):
        return a, b
    format = (type(format_name) is str and PIXEL_FORMATS.get(format_name)) or parse_format(
        format_name
    )
    try:
        return (
            parse_rows((a,), format, _locate_in_pair) * 2
            if a is b
            else parse_rows((a, b), format, _locate_in_pair)
        )
    except (TypeError, ValueError) as error:
        for name, shape in ("a", infer_shape(a)), ("b", infer_shape(b)):
            if len(shape) > 2 or (len(shape) == 2 and shape[1] >= 4):
                raise type(error)(
                    f"{name} has shape {shape}: expected one box. To compare each box of a with "
                    "each box of b, use iou_matrix, with measure= for a variant of IoU. For paired "
                    "rows, call this function on each pair."
                ) from None
        raise


def parse_box_pair(
    a: BoxLike, b: BoxLike, format_name: str | None, operation: str
) -> Sequence[Box]:
    """Apply `parse_shape_pair` for an `operation` that is undefined for rotated boxes."""
    first, second = parse_shape_pair(a, b, format_name)
    if isinstance(first, Box) and isinstance(second, Box):
        return first, second
    return require_boxes([first, second], _locate_in_pair, operation)


def require_boxes(shapes: list[Shape], locate: LocationFormatter, operation: str) -> list[Box]:
    """Return `shapes`, or raise TypeError for a quad, whose bounds are never used implicitly."""
    if not set(map(type, shapes)) <= {Box}:
        for index, shape in enumerate(shapes):
            if isinstance(shape, Quad):
                raise TypeError(
                    f"{locate(index)} is a rotated box, but {operation} requires axis-aligned "
                    "boxes: to use its bounding box, pass the .bounds of its Quad."
                )
    return cast("list[Box]", shapes)


def parse_rows(
    rows: Any,
    format: Format | None,
    locate: LocationFormatter,
    parameter: str = "format",
    shape_factory: ShapeFactory | None = None,
) -> list[Shape]:
    """Return a shape for each of `rows`, which `shape_factory` creates if it is given.

    Errors report `locate(index)`, and may suggest another value for the format's `parameter`.
    """
    create_shape: Any = shape_factory or (format and make_shape_factory(format))
    if type(rows) is not tuple:
        with suppress(TypeError, ValueError):  # The loop below then locates the invalid row.
            if format and (values := _flatten_rows(rows, format)):
                return list(map(create_shape, *[iter(to_floats(values))] * len(format.fields)))
        rows = to_builtin(rows)
    shapes: list[Shape] = []
    is_flat = format is not None and not format.point_count
    for row in rows:
        try:
            # Most rows are lists or tuples of four floats, which need no unpacking or conversion.
            if not (is_flat and (type(row) is list or type(row) is tuple)):
                if isinstance(row, _SHAPE_TYPES):
                    if format and format.shape_error:
                        raise ValueError(format.shape_error)
                    shapes.append(row)
                    continue
                row = (
                    row.tolist()
                    if is_flat and is_array(row)
                    else _unpack_row(row, format, parameter)
                )
                if not is_flat:
                    shapes.append(create_shape(*to_floats(row)))
                    continue
            a, b, c, d = row
            if type(a) is float and type(b) is float and type(c) is float and type(d) is float:
                shapes.append(create_shape(a, b, c, d))
            else:
                shapes.append(create_shape(to_float(a), to_float(b), to_float(c), to_float(d)))
        except (TypeError, ValueError) as error:
            raise _make_row_error(error, row, format, locate(len(shapes)), parameter) from None
    return shapes


def validate_row_length(row: Any, format: Format | None, location: str) -> None:
    """Raise if `row` requires a format or has the wrong length. Its values are not validated."""
    try:
        if not isinstance(row, _SHAPE_TYPES):
            _unpack_row(row, format, "format")
    except (TypeError, ValueError) as error:
        raise _make_row_error(error, row, format, location, "format") from None


def _flatten_rows(rows: Any, format: Format) -> list[Any] | None:
    """Return the values of all `rows` in one list, if that is faster than a loop over the rows."""
    field_count, point_count = len(format.fields), format.point_count
    if is_array(rows):
        row_shapes = ((field_count,), (point_count, 2) if 2 * point_count == field_count else None)
        flat_array = rows.ravel() if tuple(rows.shape[1:]) in row_shapes else None
        return flat_array.tolist() if flat_array is not None and flat_array.ndim == 1 else None
    if type(rows) is list and rows and type(rows[0]) is dict and set(map(type, rows)) == {dict}:
        columns = find_coordinate_columns(names := tuple(rows[0]), format)
        if columns and not columns.may_conflict and set(map(tuple, rows)) == {names}:
            get_coordinates = itemgetter(*select_items(names, columns.coordinates))
            return list(chain.from_iterable(map(get_coordinates, rows)))
    if point_count and type(rows) is list and set(map(type, rows)) <= {list, tuple}:
        return list(chain.from_iterable(rows)) if set(map(len, rows)) == {field_count} else None
    return None


def _unpack_row(row: Any, format: Format | None, parameter: str) -> list[Any]:
    """Return the unvalidated values of `row`, in the order of `format.fields`."""
    names = get_row_names(row)
    is_mapping = names and isinstance(row, Mapping)
    values = list(row.values()) if is_mapping else to_builtin(row)
    if type(values) is not list:
        if isinstance(values, int | float):
            raise ValueError("expected a box, not one number; N boxes have shape (N, 4)")
        reject_opaque_container(values)
        if isinstance(values, NON_SEQUENCE_TYPES) or not isinstance(values, Iterable):
            raise TypeError("expected a Box, or a list, tuple or array of numbers")
        values = list(islice(values, _MAX_ROW_LENGTH))
    if format is None:
        raise TypeError(
            f'expected a Box, or a format: {parameter}="xyxy" (or "voc") for {_VOC_FIELDS}, '
            f'{parameter}="coco" for {_COCO_FIELDS}'
        )
    if names and (columns := find_coordinate_columns(names, format)):
        if columns.may_conflict:
            for _, problem in iter_column_conflicts(names, lambda i: [values[i]], columns, format):
                raise ValueError(problem)
        return [values[index] for index in columns.coordinates]
    if is_mapping:
        raise TypeError(f"expected a list of numbers, or a dict with keys such as {_VOC_FIELDS}")

    field_count, point_count = len(format.fields), format.point_count
    if point_count and len(values) == field_count - point_count:
        points = list(map(to_builtin, values[:point_count]))
        if all(isinstance(point, list | tuple) and len(point) == 2 for point in points):
            return [*chain.from_iterable(points), *values[point_count:]]
    is_nested = values and type(values[0]) is not float and infer_shape(to_builtin(values[0]))
    if is_nested or len(values) != field_count:
        shape = infer_shape(values)
        raise ValueError(
            f"rows like it give shape (N, {', '.join(map(str, shape))}); "
            f"{describe_expected_shape(shape, field_count)}"
        )
    return values


def _make_row_error(
    error: Exception, row: Any, format: Format | None, location: str, parameter: str
) -> Exception:
    """Return `error` with the `location` and value of `row`, and a hint if the box is inverted."""
    if format and type(row) in (list, tuple):
        try:
            _unpack_row(row, format, parameter)  # A wrong length takes precedence.
        except ValueError as length_error:
            error = length_error
    value = (
        row.to_dict() if hasattr(row, "iloc") else row if get_row_names(row) else to_builtin(row)
    )
    if type(value) is list or type(value) is tuple:
        value = tuple(map(to_builtin, value[:9]))
    return (TypeError if isinstance(error, TypeError) else ValueError)(
        f"{location} = {format_value(value)}: {error}{make_format_hint(error, format, parameter)}."
    )


def make_format_hint(error: Exception, format: Format | None, parameter: str) -> str:
    """Return the hint to append to `error`, if it suggests that a row is not in `format`."""
    if format is None or not isinstance(error, InvertedBoxError):
        return ""
    if format.fields[0] == "ymin":  # Every other format starts with x, so it would swap the axes.
        return "; if the corners may be in any order, sort the two values of each axis first"
    suffix = "_normalized" if is_normalized_format(format.name) else ""
    if "width" in format.fields:
        return f'; if rows are {_VOC_FIELDS}, pass {parameter}="voc{suffix}"'
    hint = f'; if rows are {_COCO_FIELDS}, pass {parameter}="coco{suffix}"'
    return hint if suffix else f'{hint}; if any two opposite corners (x, y), "two_points"'
