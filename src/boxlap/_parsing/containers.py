"""Access to the rows of boxes and to their parallel columns, before any value is parsed."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sized
from functools import cache, partial
from itertools import combinations, islice
from typing import Any

from .._geometry.formats import COCO, CXCYWH, PIXEL_FORMATS, QUAD, VOC, Format
from .._utils.tables import get_column_names, get_table_column, is_array, is_column, select_rows
from .._utils.values import add_error_location, parse_sequence, to_builtin
from .coordinate_columns import find_coordinate_columns, iter_column_conflicts

_TORCHVISION_FORMATS = {
    "XYXY": VOC,
    "XYWH": COCO,
    "CXCYWH": CXCYWH,
    "XYXYXYXY": QUAD,
    "CXCYWHR": PIXEL_FORMATS["cxcywh_deg_ccw"],
    "XYWHR": None,  # It rotates about a corner, which no format here does.
}
_AXIS_HINTS = (
    "the first axis is a batch, pass one image's boxes",
    "each box is a column, transpose the array",
)
_FORMAT_HINTS: dict[tuple[int, ...], str] = {
    (5,): 'rows are (cx, cy, width, height, clockwise degrees), use the format "cxcywh_deg_cw"',
    (8,): 'rows are four points (x, y), use the format "quad"',
    (4, 2): 'rows are four points (x, y), use the format "quad"',
    (2, 2): 'rows are two opposite corners (x, y), use the format "two_points"',
}


def open_rows(
    boxes: Any, format: Format | None, name: str, row_indices: list[int] | None = None
) -> Any:
    """Return the argument `name` as an iterable of rows, or as an array if it is one.

    With `row_indices`, only those rows are returned. `boxes` must then be a table, or the result of
    `materialize_rows`.
    """
    if type(boxes) is list or type(boxes) is tuple:
        return select_rows(boxes, row_indices)
    if (names := get_column_names(boxes)) is not None:
        return _get_table_rows(boxes, names, format, name, row_indices)
    if format:
        _validate_torchvision_format(boxes, format, name)
    if not is_array(boxes):
        return parse_sequence(boxes, name, "boxes")
    if (
        format
        and not format.point_count
        and boxes.ndim > 1
        and boxes.shape[1:] != (4,)
        and len(boxes)
    ):
        shape = tuple(boxes.shape)
        raise ValueError(f"{name} has shape {shape}: {describe_expected_shape(shape[1:], 4)}.")
    return select_rows(boxes, row_indices)


def _get_table_rows(
    table: Any,
    names: tuple[Hashable, ...],
    format: Format | None,
    name: str,
    row_indices: list[int] | None,
) -> list[tuple[Any, ...]]:
    get_column = cache(partial(get_table_column, table, names, row_indices=row_indices))
    with add_error_location(name):
        columns = format and find_coordinate_columns(names, format)
    if columns:
        for index, problem in iter_column_conflicts(names, get_column, columns, format):
            raise ValueError(f"{name}[{row_indices[index] if row_indices else index}]: {problem}.")
    return list(
        zip(*map(get_column, columns.coordinates if columns else range(len(names))), strict=True)
    )


def describe_expected_shape(row_shape: tuple[int, ...], field_count: int) -> str:
    """Return the expectation and the hint for rows of `row_shape` instead of `(field_count,)`."""
    hints = []
    if len(row_shape) == 1 and field_count < row_shape[0] <= field_count + 2:
        hints.append(f"the box comes first in each row, pass the slice [:, :{field_count}]")
    if field_count == 4 and row_shape in _FORMAT_HINTS:
        hints.append(_FORMAT_HINTS[row_shape])
    return f"expected shape (N, {field_count}). If {'; if '.join(hints or _AXIS_HINTS)}"


def materialize_rows(rows: Any) -> Any:
    """Return `rows`, a result of `open_rows`, as a container with a length and indexing."""
    if isinstance(rows, list | tuple) or is_array(rows):
        return rows
    if isinstance(rows, Sized):
        return list(rows)  # type: ignore[call-overload]
    # A generator may yield the same buffer for every row.
    return [row.copy() if hasattr(row, "copy") else to_builtin(row) for row in rows]


def open_column(values: Any, name: str, item_description: str, rows: Sized, rows_name: str) -> Any:
    """Return `values` as a list, tuple, array or table column with one item for each of `rows`."""
    if type(values) is not list and not is_array(values) and not is_column(values):
        values = parse_sequence(values, name, item_description)
        if not isinstance(values, list | tuple):
            length = len(values) if isinstance(values, Sized) else f"above {len(rows)}"
            values = list(islice(values, len(rows) + 1))  # The iterator may be infinite.
            if len(values) > len(rows):
                raise _make_length_error(name, length, rows_name, len(rows))
    validate_length(values, name, rows, rows_name)
    return values


def validate_length(values: Sized, name: str, rows: Sized, rows_name: str) -> None:
    """Raise ValueError unless `values` and `rows` have the same length."""
    if len(values) != len(rows):
        raise _make_length_error(name, len(values), rows_name, len(rows))


def validate_pandas_indexes(arguments: Mapping[str, Any], prefix: str = "") -> None:
    """Raise ValueError if two of `arguments` have the same pandas index in different orders."""
    indexes = [(name, value.index) for name, value in arguments.items() if hasattr(value, "iloc")]
    for (name, index), (other_name, other_index) in combinations(indexes, 2):
        if not index.equals(other_index) and Counter(index.tolist()) == Counter(
            other_index.tolist()
        ):
            raise ValueError(
                f"{prefix}{name} and {other_name} have the same index in different orders: pass "
                f"{other_name}.loc[{name}.index] to align them by index, or "
                f"{other_name}.to_numpy() to align them by position."
            )


def _make_length_error(name: str, length: int | str, rows_name: str, row_count: int) -> ValueError:
    return ValueError(
        f"{name} has length {length} but {rows_name} has length {row_count}: "
        "expected the same length."
    )


def _validate_torchvision_format(boxes: object, format: Format, name: str) -> None:
    """Raise ValueError if `boxes` is a torchvision `BoundingBoxes` that contradicts `format`."""
    attribute = getattr(boxes, "format", None)
    declared_name = str(getattr(attribute, "name", attribute))
    expected = _TORCHVISION_FORMATS.get(declared_name, format)
    # The formats with an angle have the same fields, but differ in the meaning of the angle.
    if (
        expected is None
        or format.fields != expected.fields
        or ("angle" in format.fields and format != expected)
    ):
        hint = f'pass "{expected.name}"' if expected else "convert it to CXCYWHR"
        raise ValueError(f'{name}.format is {declared_name}, not "{format.name}": {hint}.')
