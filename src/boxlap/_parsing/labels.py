"""Labels and ids as built-in values, so that equal labels compare and hash as equal."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sized
from math import nan
from numbers import Number
from typing import Any

from .._utils.tables import is_column, select_rows
from .._utils.values import (
    LocationFormatter,
    format_value,
    is_null,
    parse_sequence,
    to_builtin,
    to_float,
)
from .containers import open_column

Labels = Iterable[Hashable]
ClassNames = Iterable[Hashable] | Mapping[Any, Hashable]


def parse_label(value: object, name: str) -> Any:
    """Return `value` as a built-in, hashable value. A 0-d tensor would hash by identity."""
    label = to_builtin(value)
    if isinstance(label, tuple):
        return tuple(parse_label(part, name) for part in label)
    if not isinstance(label, Hashable):
        raise TypeError(f"{name} = {format_value(label)}: expected one number or string.")
    if label is not None and is_null(label):
        raise ValueError(f"{name} = {format_value(label)}: expected a value, not NaN or null.")
    return _to_int_if_integral(label)


def _to_int_if_integral(label: Any) -> Any:
    """Convert 3.0 to 3, so that reports and drawings show labels from float arrays as integers."""
    is_integral = (
        not isinstance(label, int) and hasattr(label, "__float__") and to_float(label) % 1 == 0
    )
    return int(label) if is_integral and int(label) == label else label


def parse_labels(
    column: Any, locate: LocationFormatter, row_indices: list[int] | None = None
) -> list[Any]:
    """Apply `parse_label` to the items of `column`, optionally only to those at `row_indices`."""
    values = list(to_builtin(select_rows(column, row_indices)))
    types = set(map(type, values))
    if not types <= {int, str, float}:
        values = list(map(to_builtin, values))
        types = set(map(type, values))
    if types <= {int, str}:
        return values
    if types == {float} and all(map(float.is_integer, values)):
        return list(map(int, values))
    if is_column(column) or hasattr(column, "mask"):
        values = [nan if value is None else value for value in values]  # Here None is a null.
    return [parse_label(value, locate(index)) for index, value in enumerate(values)]


def parse_label_column(labels: Labels, name: str, rows: Sized, rows_name: str) -> list[Hashable]:
    """Return the argument `name` as one label for each of `rows`."""
    return parse_labels(
        open_column(labels, name, "labels", rows, rows_name), f"{name}[{{}}]".format
    )


def parse_class_names(names: Any) -> dict[Any, Any] | None:
    """Return `names`, a list or a mapping, by class number. JSON's string keys become integers."""
    if names is None:
        return None
    items = (
        names.items()
        if hasattr(names, "items")
        else enumerate(parse_sequence(names, "names", "names"))
    )
    return {
        int(key) if isinstance(key, str) and key.isdecimal() else key: parse_label(
            name.strip() if isinstance(name, str) else name, f"names[{key!r}]"
        )
        for key, name in items
    }


def validate_label_types(
    labels_by_argument: Mapping[str, Collection[Hashable]],
    description: str,
    hint: str = "use only strings, or only numbers",
) -> None:
    """Raise ValueError if the labels have incomparable types, because 7 never equals "7"."""
    examples: dict[type, str] = {}
    for name, labels in labels_by_argument.items():
        for label in {type(label): label for label in dict.fromkeys(labels)}.values():
            base = next((base for base in (str, Number) if isinstance(label, base)), type(label))
            examples.setdefault(base, f"{format_value(label)} in {name}")
    if len(examples) > 1:
        first_example, second_example, *_ = examples.values()
        raise ValueError(f"{description} is {first_example} but {second_example}: {hint}.")


def require_listed(
    ids: Collection[Hashable],
    listed_ids: Collection[Hashable],
    problem: str,
    hint: str = "Add them there, or remove their records",
) -> None:
    """Raise ValueError, with `problem` and `hint`, unless each of `ids` is in `listed_ids`."""
    if unlisted_ids := [value for value in dict.fromkeys(ids) if value not in listed_ids]:
        raise ValueError(f"{problem}: {format_value(unlisted_ids)}. {hint}.")


def describe_missing_class_name(number: Any, class_names: Mapping[Any, Any]) -> str:
    """Return the expectation and the hint for a class `number` that is not in `class_names`."""
    return f"expected a key of names, which has {format_value(list(class_names))}. " + (
        "If the numbers are 1-based, pass names=dict(enumerate(names, 1))"
        if 0 in class_names and number == len(class_names)
        else "Add the missing classes to names"
    )
