"""The header of a CSV file: its line, its separator, and the index of each column that is read.

Errors have no file name and no final period, because the caller adds those.
"""

import csv
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, takewhile

from .._geometry.formats import Format
from .._parsing.column_aliases import (
    COLUMN_ALIASES,
    ColumnGetter,
    has_image_id_column,
    resolve_column,
)
from .._parsing.coordinate_columns import (
    BoxColumns,
    find_rotation_columns,
    has_coordinate_names,
    resolve_box_columns,
)
from .._utils.tables import find_named_columns, format_names, require_unique_index

_MAX_HEADER_LINE, _MAX_HEADER_OFFSET = 1000, 1_000_000
_NUMBER_START = re.compile(r"[\s\"(\[+-]*\.?\d")


def find_header(
    lines: list[str], bbox_names: list[str] | None, image_id_name: str | None
) -> tuple[int, str, list[str]]:
    """Return the line number, the separator and the names of the first line that names a box."""
    widest_names: list[str] = []
    fallback = None
    # The offset bounds the search in a wide file without a header.
    offsets = takewhile(_MAX_HEADER_OFFSET.__ge__, accumulate(map(len, lines), initial=0))
    for line_number, line, _ in zip(range(1, _MAX_HEADER_LINE + 1), lines, offsets, strict=False):
        for separator in [separator for separator in ",;\t" if separator in line] or ",":
            names = split_line(line, separator)
            while names and not names[-1]:
                names.pop()
            # Numbers are not tokenized, which would be slow in a wide file.
            text_names = [n for n in names if not _NUMBER_START.match(n) or n in (bbox_names or ())]
            if bbox_names is None and has_coordinate_names(text_names):
                return line_number, separator, names
            if all(find_named_columns(text_names, name) for name in bbox_names or ["bbox"]):
                # A title may contain the same word, so prefer a line that also has an id column.
                if has_image_id_column(names) or find_named_columns(
                    names, image_id_name or "image_id"
                ):
                    return line_number, separator, names
                fallback = fallback or (line_number, separator, names)
            widest_names = max(widest_names, names, key=len)
    if fallback:
        return fallback
    raise ValueError(
        f"no header names {format_names(bbox_names) if bbox_names else 'a box'}; the widest line "
        f"has {format_names(widest_names)}. Pass bbox= to name the columns of the box, or header= "
        "to name all columns of a file without a header"
    )


def find_separator(lines: list[str], field_count: int) -> str | None:
    """Return the separator that splits most of the first `lines` into `field_count` cells."""
    sample = [line for line in lines[:_MAX_HEADER_LINE] if line.strip()][:20]
    # The comma comes last, so it loses ties: it may also be a decimal comma.
    line_counts = {
        separator: sum(
            len(split_line(line, separator)) >= field_count for line in sample if separator in line
        )
        for separator in "\t;,"
    }
    separator = max(line_counts, key=line_counts.__getitem__)
    return separator if line_counts[separator] else None


def split_line(line: str, separator: str) -> list[str]:
    """Return the trimmed cells of one `line`."""
    try:
        [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise ValueError(describe_csv_error(error)) from None
    return list(map(str.strip, cells))


def describe_csv_error(error: csv.Error) -> str:
    """Return the message of `error` with a hint."""
    return f"{error}; " + (
        "increase the limit with csv.field_size_limit"
        if "field limit" in str(error)
        else "remove any stray quote there"
    )


def has_box_numbers(cells: list[str], box_indices: Sequence[int]) -> bool:
    """Return whether each of `cells` at `box_indices` starts with a number."""
    return all(index < len(cells) and _NUMBER_START.match(cells[index]) for index in box_indices)


def select_box_columns(
    names: list[str], format: Format, bbox_names: list[str] | None
) -> BoxColumns:
    """Return the columns of the box: those in `bbox_names`, or else those with recognized names."""
    if bbox_names is None:
        if columns := resolve_box_columns(tuple(names), format):
            return columns
        raise ValueError(f"no columns name a box; pass bbox= some of {format_names(names)}")
    indices = [_require_column(names, name, "bbox") for name in bbox_names]
    rotations = find_rotation_columns(names) if format.encode else []
    return (
        BoxColumns((), indices[0], True, rotations)
        if len(indices) == 1
        else BoxColumns(indices, rotations=rotations)
    )


def select_key_columns(
    names: list[str],
    get_column: ColumnGetter,
    selections: Mapping[str, str | bool | None],
    requires_id: bool,
) -> dict[str, int]:
    """Map each record key to its column. A selection is a name, False (skip) or None."""
    indices = {
        key: _require_column(names, name, key)
        for key, name in selections.items()
        if isinstance(name, str) and name
    }
    for key in COLUMN_ALIASES:
        if key not in indices and selections.get(key) is not False:
            unused_names = ["" if i in indices.values() else name for i, name in enumerate(names)]
            # An empty flag is a value, False, so a flag column is read even if it is all empty.
            get_values = get_column if key in selections else lambda _: [False]
            try:
                if (index := resolve_column(unused_names, get_values, key)) is not None:
                    indices[key] = index
            except ValueError as error:
                raise ValueError(
                    f"{error}, or pass {key}=" if key in selections else str(error)
                ) from None
    # An id column that is empty in every row is no candidate, but a row with a box then raises.
    if requires_id and "image_id" not in indices and not has_image_id_column(names):
        _require_column(names, "image_id", "image_id")
    return indices


def _require_column(names: list[str], name: str, parameter: str) -> int:
    """Return the index of the column `name`. An exact match takes priority over a canonical one."""
    indices = [names.index(name)] if names.count(name) == 1 else find_named_columns(names, name)
    if not indices:
        raise ValueError(
            f"there is no column {name!r}; pass {parameter}= one of {format_names(names)}"
        )
    return require_unique_index(names, indices)
