"""The column resolver: which column holds the image id, the class, the score or a flag.

CSV files, data frames, lists of dicts and per-image dicts all use it. If the columns have one
reasonable interpretation, it is used. Otherwise ValueError names the candidates.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from numbers import Number
from os import PathLike
from typing import Any

from .._utils.tables import canonicalize_name, find_named_columns, require_unique_index
from .._utils.values import format_value, is_null, to_builtin

ColumnGetter = Callable[[int], Sequence[Any]]
"""Returns the values of the column at an index."""

COLUMN_ALIASES = {
    "image_id": ("image_path", "image", "filename", "image_name"),
    "category_id": ("class_name", "class", "label", "label_name", "class_id", "category"),
    "score": ("confidence", "conf"),
    "difficult": (),
    "iscrowd": ("IsGroupOf",),
}
"""Maps each canonical column name to its aliases, in order of priority."""


def resolve_column(
    names: Sequence[Hashable],
    get_column: ColumnGetter,
    key: str,
    other_names: Collection[Hashable] = (),
    prefer_canonical: bool = True,
) -> int | None:
    """Return the index of the column for the canonical name `key`, or None if there is none.

    Args:
        names: The names of the columns.
        get_column: The accessor for their values.
        key: A key of `COLUMN_ALIASES`.
        other_names: The column names of the other argument of an evaluation. These take priority.
        prefer_canonical: If False, an alias in `other_names` takes priority even over `key`.

    Raises:
        ValueError: If the columns are ambiguous. The message has no location and no final period.
    """
    candidates = find_candidate_columns(names, get_column, key)
    if not candidates:
        return None
    preferred_names = {
        *map(canonicalize_name, other_names if key.endswith("_id") else ()),
        canonicalize_name(key) if prefer_canonical else None,
    }
    index = min(candidates, key=lambda i: canonicalize_name(names[i]) not in preferred_names)
    if index in (canonical_indices := find_named_columns(names, key)):
        return require_unique_index(
            names, [i for i in candidates if names[i] == key] or canonical_indices
        )

    aliases = [i for i in candidates if i not in canonical_indices]
    for other_index in aliases + (find_named_columns(names, "frame") if key == "image_id" else []):
        require_unique_index(names, find_named_columns(names, names[other_index]))
        if other_index != index and (
            conflict := _describe_conflict(names, get_column, key, index, other_index)
        ):
            raise ValueError(
                f"the columns {names[index]!r} and {names[other_index]!r} could each be the "
                f"{key}, {conflict}; put the correct values in a column named {key!r}"
            )
    return index


def find_candidate_columns(
    names: Sequence[Hashable], get_column: ColumnGetter, key: str
) -> list[int]:
    """Return the indices of the columns named `key` or one of its aliases, in order of priority.

    A column that contains only nulls is no candidate, nor is an alias that holds arrays or images.
    """
    candidates = [
        index
        for name in (key, *COLUMN_ALIASES[key])
        for index in find_named_columns(names, name)
        if _is_candidate(get_column(index), is_canonical=name == key)
    ]
    return candidates or (find_named_columns(names, "img_id") if key == "image_id" else [])


def has_image_id_column(names: Sequence[Hashable]) -> bool:
    """Return whether `names` includes "image_id" or one of its aliases."""
    return bool(find_candidate_columns(names, lambda _: [0], "image_id"))


def is_open_images_flag(name: Hashable) -> bool:
    """Return whether `name` is the crowd flag of Open Images, whose -1 (unknown) counts as 0."""
    return canonicalize_name(name) == "isgroupof"


def _is_candidate(column: Sequence[Any], is_canonical: bool) -> bool:
    for value in column:
        if getattr(value, "shape", ()):  # Comparing an array for `is_null` would be slow.
            return is_canonical
        if not is_null(value):
            return is_canonical or isinstance(to_builtin(value), str | Number | PathLike)
    return False


def _describe_conflict(
    names: Sequence[Hashable], get_column: ColumnGetter, key: str, index: int, other_index: int
) -> str | None:
    """Return why column `index` does not determine column `other_index`, or None if it does."""
    if key == "score":
        return "and only one can be used"
    other_values: dict[Hashable, Hashable] = {}
    # A "frame" column may hold images.
    if _is_candidate(get_column(other_index), is_canonical=False):
        for value, other_value in dict.fromkeys(
            zip(*(map(to_builtin, get_column(i)) for i in (index, other_index)), strict=True)
        ):
            is_complete = not is_null(value) and not is_null(other_value)
            if is_complete and other_values.setdefault(value, other_value) != other_value:
                return (
                    f"but {names[index]} {format_value(value)} has both {names[other_index]} "
                    f"{format_value(other_values[value])} and {format_value(other_value)}"
                )
    return None
