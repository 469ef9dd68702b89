"""The column resolver for boxes: which columns hold the coordinates, and in what order.

Recognized names determine the order, and must agree with the format. Other columns that describe
the box (`bbox`, a rotation, a second size) must agree with the coordinates. Errors have no
location and no final period, because the caller adds those.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from math import isnan, nan
from typing import Any, NamedTuple

from .._geometry.formats import COCO, CXCYWH, QUAD, VOC, Format
from .._utils.lists import select_items
from .._utils.tables import (
    canonicalize_name,
    find_named_columns,
    format_names,
    require_unique_index,
    tokenize_name,
)
from .._utils.values import format_value, is_null, to_builtin, to_float
from ..boxes import Box
from ..quads import Quad
from .column_aliases import ColumnGetter

_IndicesByName = dict[str, list[int]]
_Convention = tuple[list[str], tuple[Format, ...]]
"""A set of coordinate names, and the formats whose fields it lists in order."""

_CORNER_NAMES = (
    "xmin ymin xmax ymax",
    "minx miny maxx maxy",
    "x1 y1 x2 y2",
    "x0 top x1 bottom",  # pdfplumber also has y0 and y1, but measures those from the page's bottom.
    "x0 y0 x1 y1",
    "left top right bottom",
)
_ANCHOR_NAMES = (
    (("xmin ymin", "x1 y1", "left top"), (COCO,)),
    (("cx cy", "xc yc", "xcenter ycenter", "centerx centery"), (CXCYWH,)),
    (("x y",), (COCO, CXCYWH)),
)
# The first complete convention is used. Beside four corners, a size is often that of the image.
_CONVENTIONS: list[_Convention] = [
    (list(QUAD.fields), (QUAD,)),
    ([f"{axis}{k}" for k in range(4) for axis in "xy"], (QUAD,)),
    (list(QUAD.fields[:5]), ()),
    *((corners.split(), (VOC,)) for corners in _CORNER_NAMES),
    *(
        (f"{anchor} {size}".split(), formats)
        for anchors, formats in _ANCHOR_NAMES
        for anchor in anchors
        for size in ("bw bh", "w h", "width height")
    ),
]
_SIZE_NAMES = (("w", "h"), ("width", "height"), ("objw", "objh"), ("objwidth", "objheight"))
_ROTATION_NAMES = ("angle", "rotation", "theta")
_NULL_STRINGS = {"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none"}
_SAMPLE_SIZE = 128  # Comparing the columns in every row would double the time of parsing.


class BoxColumns(NamedTuple):
    """The indices of the columns that describe a box."""

    coordinates: Sequence[int]
    """One column for each field of the format, in order. Empty if there are no such columns."""
    bbox: int | None = None
    """A column whose cells each hold all the coordinates."""
    reads_bbox: bool = False
    """Whether the boxes come from `bbox`, rather than from `coordinates`."""
    rotations: Sequence[int] = ()
    """Columns that must not rotate an axis-aligned box."""
    image_sizes: Sequence[tuple[int, int]] = ()
    """Other (width, height) columns, which are assumed to be the size of the image."""

    @property
    def source_indices(self) -> Sequence[int]:
        """The columns that are read: `bbox` alone, or `coordinates`."""
        return [self.bbox or 0] if self.reads_bbox else self.coordinates

    @property
    def may_conflict(self) -> bool:
        """Whether any other column must agree with `coordinates`."""
        return bool(self.rotations or self.image_sizes or self.bbox is not None)


class _FormatMismatchError(ValueError):
    """The column names describe a box in another format."""


def has_coordinate_names(names: Sequence[Hashable]) -> bool:
    """Return whether `names` includes a complete set of coordinate names, in any format."""
    return any(_iter_conventions(_map_names_to_indices(names))) or any(_iter_affixed_groups(names))


def resolve_box_columns(
    names: tuple[Hashable, ...], format: Format | None, prefer_bbox: bool = False
) -> BoxColumns | None:
    """Return the named coordinates that fit `format`, or else the `bbox` column, or else None.

    With `prefer_bbox`, a column whose exact name is "bbox" is read even beside named coordinates.
    """
    bbox_index = _find_bbox_column(names)
    is_preferred = prefer_bbox and "bbox" in names
    columns = None
    try:
        columns = format and find_coordinate_columns(names, format)
    except ValueError as error:
        if bbox_index is None or not (is_preferred or isinstance(error, _FormatMismatchError)):
            raise
    if bbox_index is None or (columns and not is_preferred):
        return columns
    return BoxColumns(
        columns.coordinates if columns else (), bbox_index, True, find_rotation_columns(names)
    )


@lru_cache(maxsize=64)  # Each row of a list of dicts has the same names.
def find_coordinate_columns(names: tuple[Hashable, ...], format: Format) -> BoxColumns | None:
    """Return the columns of `format`'s fields, or None if `names` are unrecognized."""
    fields = format.fields[:4] if "angle" in format.fields else format.fields
    indices = _map_names_to_indices(names, prefixed_only=True)
    conventions = [c for c in _iter_conventions(indices) if _find_format(c[1], fields)]
    if not conventions:
        indices = _map_names_to_indices(names)
        if not any(_iter_conventions(indices)):
            indices, *other_groups = [*_iter_affixed_groups(names)] or [{}]
            if other_groups:
                raise ValueError("the names describe more than one box; pass the columns of one")
        conventions = list(_iter_conventions(indices))
    if not conventions:
        _validate_axis_order(names, format)
        return None

    convention_names, formats = conventions[0]
    coordinates = [require_unique_index(names, indices[name]) for name in convention_names]
    if not (named_format := _find_format(formats, fields)):
        expected = " or ".join(f'"{other.name}"' for other in formats) or "only a polygon"
        raise _FormatMismatchError(
            f"the names {', '.join(str(names[index]) for index in coordinates)} contradict the "
            f'format "{format.name}"; they fit {expected}. Pass that, or correct the names'
        )
    coordinates = [coordinates[named_format.fields.index(field)] for field in fields]
    rotations = sorted(
        {
            *find_rotation_columns(names),
            *(index for name in _ROTATION_NAMES for index in indices.get(name, ())),
        }
    )
    if "angle" in format.fields:
        coordinates.append(_select_angle_column(names, rotations or indices.get("r", []), format))
    other_names = {
        "".join(tokenize_name(n)): i for i, n in enumerate(names) if i not in coordinates
    }
    image_sizes = [
        (other_names[width], other_names[height])
        for width, height in _SIZE_NAMES
        if "width" in fields and width in other_names and height in other_names
    ]
    return BoxColumns(
        coordinates,
        _find_bbox_column(names),
        False,
        rotations if format.encode else [],
        image_sizes,
    )


def find_rotation_columns(names: Sequence[Hashable]) -> list[int]:
    """Return the indices of `names` that start with the word angle, rotation or theta."""
    token_lists = ([t for t in tokenize_name(name) if t not in ("bbox", "box")] for name in names)
    return [
        index
        for index, tokens in enumerate(token_lists)
        # KITTI's `rotation_y` is an angle in 3D, which does not rotate the 2D box.
        if tokens
        and canonicalize_name(tokens[0]) in _ROTATION_NAMES
        and tokens != ["rotation", "y"]
    ]


def iter_column_conflicts(
    names: Sequence[Hashable],
    get_column: ColumnGetter,
    columns: BoxColumns,
    format: Format | None,
    empty_row_indices: Iterable[int] = (),
) -> Iterator[tuple[int, str]]:
    """Yield (row index, problem) for rows in which another column contradicts the box.

    Rotations are tested in every row. `bbox` and sizes are tested in a sample of the rows, and at
    `empty_row_indices`, where the columns that are read have no box.
    """
    bbox_cells = None if columns.bbox is None else get_column(columns.bbox)
    for index in columns.rotations:
        for row_index, angle in enumerate(get_column(index)):
            cell = bbox_cells[row_index] if bbox_cells and columns.reads_bbox else None
            if is_rotated_bbox(angle, cell, format) if columns.reads_bbox else _is_nonzero(angle):
                yield row_index, describe_rotation_conflict(names[index], angle)
    if not (format and columns.coordinates and (bbox_cells or columns.image_sizes)):
        return
    coordinate_columns = list(map(get_column, columns.coordinates))
    row_count = len(coordinate_columns[0])
    for row_index in sorted(
        {*range(0, row_count, row_count // _SAMPLE_SIZE + 1), *empty_row_indices}
    ):
        row = [to_float_or_nan(column[row_index]) for column in coordinate_columns]
        if bbox_cells and not _is_same_box(bbox_cells[row_index], row, format, columns.reads_bbox):
            yield (
                row_index,
                (
                    f"the named coordinates {tuple(row)} disagree with the box "
                    f"{format_value(to_builtin(bbox_cells[row_index]))}; remove the incorrect "
                    "columns, or in read_csv select the correct ones with bbox="
                ),
            )
        for size_indices in columns.image_sizes:
            width, height = (to_float_or_nan(get_column(i)[row_index]) for i in size_indices)
            if width > 2 and height > 2 and row[2] > 2 * width and row[3] > 2 * height:
                yield (
                    row_index,
                    (
                        f"the size in {select_items(names, columns.coordinates[2:4])} is "
                        f"{row[2:4]}, far above the {[width, height]} in "
                        f"{select_items(names, size_indices)}; "
                        "remove the two columns that hold the image size"
                    ),
                )


def is_rotated_bbox(angle: Any, cell: Any, format: Format | None) -> bool:
    """Return whether the `bbox` `cell` is axis-aligned, but `angle` is no multiple of 180."""
    if not to_float_or_nan(angle) % 180 > 0:
        return False
    has_rotated_format = format is not None and format.encode is None
    return isinstance(cell, Box) or not (isinstance(cell, Quad) or has_rotated_format)


def describe_rotation_conflict(name: Hashable, angle: Any) -> str:
    """Return the problem and the hint for a rotation beside an axis-aligned box."""
    return (
        f"{name} is {format_value(to_builtin(angle))}, but the box is axis-aligned; for clockwise "
        'degrees about the center, pass cx, cy, width, height and angle as "cxcywh_deg_cw", or '
        f"remove {name} to ignore it"
    )


def split_bbox_cell(cell: str) -> list[str]:
    """Return the numbers in a string such as "[1, 2, 3, 4]" or "1 2 3 4", as strings."""
    return re.findall(r"[^\s,;()\[\]]+", cell)


def parse_bbox_string(cell: Any) -> Any:
    """Convert a `bbox` `cell` that is a string of numbers to floats. Return any other as is."""
    values = list(map(to_float_or_nan, split_bbox_cell(cell))) if isinstance(cell, str) else [nan]
    return cell if isnan(sum(values)) else values


def are_null_strings(cells: Iterable[str]) -> bool:
    """Return whether each of `cells` is empty or a null marker, such as NA."""
    return all(cell.strip().lower() in _NULL_STRINGS for cell in cells)


def is_empty_bbox_cell(cell: Any) -> bool:
    """Return whether the `bbox` `cell` is null, or a string without numbers."""
    return (
        are_null_strings(split_bbox_cell(cell))
        if isinstance(cell, str)
        else not isinstance(cell, Iterable) and is_null(cell)
    )


def to_float_or_nan(value: Any) -> float:
    """Convert a number or a numeric string to float, and anything else to NaN."""
    try:
        return float(value.replace(",", ".")) if isinstance(value, str) else to_float(value)
    except (TypeError, ValueError):
        return nan


def _is_nonzero(angle: Any) -> bool:
    # Named coordinates may rotate about a corner, so even 180 degrees changes the box.
    is_empty = are_null_strings([angle]) if isinstance(angle, str) else is_null(angle)
    return not is_empty and to_float_or_nan(angle) != 0


def _is_same_box(cell: Any, row: list[float], format: Format, reads_bbox: bool) -> bool:
    """Return whether the `bbox` `cell` and the named `row` differ at most by integer rounding."""
    values = to_builtin(parse_bbox_string(cell))
    bbox = list(map(to_float_or_nan, values)) if isinstance(values, list | tuple | Box) else []
    if isnan(sum(row)):  # The row has no named box, so a `bbox` that is not read would be lost.
        return reads_bbox or len(bbox) != len(row) or isnan(sum(bbox))
    if len(bbox) != len(row) or isnan(sum(bbox)):
        return not (reads_bbox and is_empty_bbox_cell(cell))
    equivalent_rows: list[Sequence[float]] = [row]
    with suppress(ValueError):
        corners = format.decode(*row)
        if isinstance(cell, Box):
            equivalent_rows = [corners]
        elif format.encode and not reads_bbox:  # A `bbox` that is not read may be in any format.
            equivalent_rows += [f.encode(*corners) for f in (VOC, COCO, CXCYWH) if f.encode]
    tolerance = 1.0 if max(map(abs, row + bbox)) > 2.0 else 0.01  # Normalized values are below 2.
    return any(
        all(abs(a - b) <= tolerance for a, b in zip(bbox, other_row, strict=True))
        for other_row in equivalent_rows
    )


def _find_bbox_column(names: tuple[Hashable, ...]) -> int | None:
    indices = find_named_columns(names, "bbox")
    return names.index("bbox") if "bbox" in names else indices[0] if indices else None


def _map_names_to_indices(names: Sequence[Hashable], prefixed_only: bool = False) -> _IndicesByName:
    """Map each canonical name to its indices, optionally only if it starts with "bbox" or "box"."""
    indices = defaultdict(list)
    for index, name in enumerate(names):
        canonical_name = canonicalize_name(name)
        is_prefixed = canonical_name != "".join(tokenize_name(name))
        if is_prefixed or not prefixed_only:
            indices[canonical_name].append(index)
        if is_prefixed and canonical_name in ("w", "h", "width", "height"):  # Not the image size.
            indices[f"b{canonical_name[0]}"].append(index)
    return indices


def _iter_affixed_groups(names: Sequence[Hashable]) -> Iterator[_IndicesByName]:
    """Yield each group of `names` that forms a convention once its common affixes are removed."""
    groups: dict[tuple[str, ...], _IndicesByName] = defaultdict(dict)
    for index, tokens in enumerate(map(tokenize_name, names)):
        for start, end in combinations(range(min(len(tokens), 8) + 1), 2):
            affixes = (*tokens[:start], "", *tokens[end:])
            if "center" not in affixes and "centre" not in affixes:  # These qualify x and y.
                groups[affixes].setdefault("".join(tokens[start:end]), []).append(index)
    return (group for group in groups.values() if len(group) >= 4 and any(_iter_conventions(group)))


def _iter_conventions(indices: _IndicesByName) -> Iterator[_Convention]:
    """Yield each convention whose names are all in `indices`."""
    return (c for c in _CONVENTIONS if all(map(indices.__contains__, c[0])))


def _find_format(formats: Iterable[Format], fields: tuple[str, ...]) -> Format | None:
    return next((format for format in formats if set(format.fields) == set(fields)), None)


def _validate_axis_order(names: Sequence[Hashable], format: Format) -> None:
    """Raise if reading the unrecognized `names` by position would exchange x and y."""
    for name, field in zip(names, format.fields, strict=False):
        other_axis = "y" if field.startswith(("x", "cx", "width")) else "x"
        axes = {"x", "y"}.intersection(tokenize_name(name))
        if axes == {other_axis} and field != "angle" and len(names) == len(format.fields):
            raise _FormatMismatchError(
                f'the column {name!r} would be read as {field} in the format "{format.name}"; '
                f"reorder the columns as {', '.join(format.fields)}, or rename them accordingly"
            )


def _select_angle_column(names: Sequence[Hashable], indices: list[int], format: Format) -> int:
    if len(indices) != 1:
        raise _FormatMismatchError(
            f'"{format.name}" requires one column named "angle", but the columns are '
            f"{format_names(names)}; rename the one that holds the angle"
        )
    if ("deg" if "rad" in format.name else "rad") in canonicalize_name(names[indices[0]]):
        raise ValueError(f'the unit in {names[indices[0]]} contradicts the format "{format.name}"')
    return indices[0]
