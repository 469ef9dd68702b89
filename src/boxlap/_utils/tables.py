"""Duck-typed access to arrays, tables and named rows, and the comparison of column names."""

import re
from collections.abc import Callable, Hashable, Sequence, Sized
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import Any

from .lists import select_items
from .values import format_value, to_builtin

_MAX_SHORT_COLUMN_LENGTH = 500  # Converting such a column to a list is faster than indexing it.


def is_array(values: Any) -> bool:
    """Return whether `values` has at least one axis, and indexes by position as NumPy does."""
    return (
        hasattr(values, "ravel")
        and hasattr(values, "tolist")
        and values.ndim > 0
        and not hasattr(values, "iloc")
    )


def is_column(values: Any) -> bool:
    """Return whether `values` is a column of a pandas, polars or pyarrow table."""
    cls = type(values)
    return (hasattr(cls, "to_list") or hasattr(cls, "to_pylist")) and (
        hasattr(cls, "take") or hasattr(cls, "gather")
    )


def infer_shape(values: Any) -> tuple[int, ...]:
    """Return the shape of an array, or of nested lists according to their first items."""
    shape: list[int] = []
    while isinstance(values, list | tuple) and values and len(shape) < 4:
        shape.append(len(values))
        values = values[0]
    has_length = isinstance(values, Sized) and not isinstance(values, str | bytes)
    return *shape, *(
        values.shape if hasattr(values, "shape") else [len(values)] if has_length else []
    )


def select_rows(values: Any, indices: list[int] | None) -> Any:
    """Return the items of a list, array or column at `indices`, or all of them if it is None."""
    if indices is None:
        return values
    if is_array(values):
        return values[indices]
    if indices and is_column(values) and len(values) > _MAX_SHORT_COLUMN_LENGTH:
        with suppress(NotImplementedError):  # pyarrow cannot `take` from a `string_view` column.
            return values.take(indices) if hasattr(type(values), "take") else values[indices]
    return select_items(to_builtin(values) if indices else (), indices)


def get_column_names(table: Any) -> tuple[Hashable, ...] | None:
    """Return the names in a pandas, polars or pyarrow table or a structured array, or else None."""
    if is_array(table):
        return getattr(table.dtype, "names", None)
    # Test the type, because pandas also exposes columns and items as instance attributes.
    for attribute in ("column_names", "columns"):
        if hasattr(type(table), attribute) and not hasattr(type(table), "collect"):
            return tuple(getattr(table, attribute))
    return None


def get_table_column(
    table: Any, names: tuple[Hashable, ...], index: int, row_indices: list[int] | None = None
) -> list[Any]:
    """Return column `index` of `table` as a list, optionally only at `row_indices`."""
    name, is_pandas = names[index], hasattr(table, "iloc")
    column = table.iloc[:, index] if is_pandas and names.count(name) > 1 else table[name]
    if is_pandas and row_indices is not None:
        column = column.values  # Selecting from a Series would also build a new index.
    return list(to_builtin(select_rows(column, row_indices)))


def get_row_names(row: Any) -> tuple[Hashable, ...] | None:
    """Return the names in a dict, pandas Series, namedtuple or structured row, or else None."""
    get_names = _find_name_getter(row.__class__)
    return get_names(row) if get_names else None


@lru_cache(maxsize=64)  # Inspecting every row would slow down arrays, which have no names.
def _find_name_getter(row_type: type) -> Callable[[Any], Any] | None:
    if hasattr(row_type, "keys"):
        return lambda row: tuple(row.keys())
    if hasattr(row_type, "_fields"):
        return attrgetter("_fields")
    return attrgetter("dtype.names") if row_type.__name__ in ("void", "record") else None


@lru_cache(maxsize=256, typed=True)
def tokenize_name(name: Hashable) -> tuple[str, ...]:
    """Return the lowercase words of a column `name`. A pandas MultiIndex name is a tuple."""
    text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    text = re.sub(r"(?<=[a-z])(?=[A-Z(\[])", " ", text).lower()
    return tuple(re.findall(r"(?:[^\s_.-]|\.(?=\d))+", text))


@lru_cache(maxsize=256, typed=True)
def canonicalize_name(name: Hashable) -> str:
    """Return a column `name` without letter case, separators, or the prefix "bbox" or "box"."""
    text = "".join(tokenize_name(name))
    return "box" if text in ("bbox", "box") else text.removeprefix("bbox").removeprefix("box")


def find_named_columns(names: Sequence[Hashable], name: Hashable) -> list[int]:
    """Return the indices in `names` whose canonical form equals that of `name`."""
    return [
        i for i, other in enumerate(names) if canonicalize_name(other) == canonicalize_name(name)
    ]


def require_unique_index(names: Sequence[Hashable], indices: Sequence[int]) -> int:
    """Return the only item of `indices`, or raise ValueError that lists the equivalent `names`."""
    if len(indices) > 1:
        raise ValueError(
            f"the names {names[indices[0]]!r} and {names[indices[1]]!r} are equivalent; "
            "remove or rename one"
        )
    return indices[0]


def format_names(names: Sequence[Hashable]) -> str:
    """Return the column `names` as a list for an error message, truncated after 100 names."""
    return f"[{', '.join(map(format_value, names[:100]))}{', ...' if len(names) > 100 else ''}]"
