"""Conversion of arguments to built-in types, with errors that name the parameter and the value.

Arrays, tensors and data frames are recognized by their methods, so no library is imported.
"""

import reprlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from math import inf, isnan
from os import PathLike
from typing import Any, SupportsFloat, TypeVar

T = TypeVar("T")
ImageSize = Iterable[SupportsFloat]
FilePath = str | PathLike[str]
LocationFormatter = Callable[[int], str]
"""Maps an index to the location that an error reports, for example `"scores[{}]".format`."""

MAX_MAGNITUDE = 1e100
"""The limit on coordinates and weights. The product of two such numbers cannot overflow."""
NON_SEQUENCE_TYPES = (str, bytes, bytearray, set, frozenset, Mapping)

_BUILTIN_NUMBER_TYPES = (int, float)
_BUILTIN_TYPES = frozenset({int, float, str, bool, list, tuple})
_REPR = reprlib.Repr()
_REPR.maxstring = _REPR.maxother = 80  # The default of 30 would truncate a `Box` or a file name.


def format_value(value: object) -> str:
    """Return the repr of `value` on one line of at most 100 characters."""
    text = " ".join(_REPR.repr(value).splitlines())
    return text if len(text) <= 100 else text[:97] + "..."


@contextmanager
def add_error_location(location: str) -> Iterator[None]:
    """Add `location` and a final period to the message of any ValueError."""
    try:
        yield
    except ValueError as error:
        message = str(error).rstrip(".")
        raise ValueError(
            f"{location}{',' if message.startswith('line ') else ':'} {message}."
        ) from None


def to_builtin(value: Any) -> Any:
    """Convert an array, tensor or data frame to lists and scalars. Return other values as is."""
    if type(value) in _BUILTIN_TYPES:
        return value
    if hasattr(value, "tolist"):
        return value.tolist()
    # In order: polars, pyarrow columns, pyarrow scalars, TensorFlow and data frames.
    for method_name in ("to_list", "to_pylist", "as_py", "numpy", "to_numpy"):
        if hasattr(value, method_name):
            converted = getattr(value, method_name)()
            return value if type(converted) is type(value) else to_builtin(converted)
    return value


def is_null(value: Any) -> bool:
    """Return whether `value` is None, or is NaN or pandas.NA, which do not equal themselves."""
    return value is None or to_builtin(value == value) is not True


def reject_opaque_container(value: object, name: str = "") -> None:
    """Raise TypeError if `to_builtin` could not convert `value`: a lazy frame, or a wrapper."""
    if hasattr(value, "numpy") or hasattr(value, "collect"):
        problem = (
            f"the type {type(value).__name__} does not expose its rows; pass its array, such as "
            ".xyxy, or the result of .collect()"
        )
        raise TypeError(f"{name}: {problem}." if name else problem)


def parse_sequence(values: object, name: str, item_description: str) -> Iterable[Any]:
    """Return `values` as an ordered iterable, which may support only one iteration."""
    if type(values) is list or type(values) is tuple:
        return values
    values = to_builtin(values)
    reject_opaque_container(values, name)
    if isinstance(values, NON_SEQUENCE_TYPES) or not isinstance(values, Iterable):
        raise TypeError(
            f"{name} = {format_value(values)}: expected a list, tuple or array of "
            f"{item_description}."
        )
    return values


def to_float(value: Any) -> float:
    """Convert any real number to a built-in float. Unlike `float`, raise TypeError for a string."""
    if type(value) is float:
        return value
    if not isinstance(value, _BUILTIN_NUMBER_TYPES):
        value = to_builtin(value)
        if not hasattr(value, "__float__"):
            raise TypeError(f"expected a number, not {type(value).__name__}")
    try:
        return float(value)
    except OverflowError:
        return inf if value > 0 else -inf


def to_floats(values: list[Any]) -> list[float]:
    """Return `list(map(to_float, values))`, or `values` itself if it contains only floats."""
    types = list(map(type, values))
    float_count = types.count(float)
    if float_count == len(values):
        return values
    if float_count + types.count(int) == len(values):
        with suppress(OverflowError):
            return list(map(float, values))
    return list(map(to_float, values))


def parse_float(value: object, name: str, minimum: float = -inf, maximum: float = inf) -> float:
    """Return `value` as a float in the closed range from `minimum` to `maximum`. NaN raises."""
    try:
        number = to_float(value)
    except TypeError as error:
        raise TypeError(f"{name} = {format_value(to_builtin(value))}: {error}.") from None
    if not minimum <= number <= maximum:
        expected = "that is not NaN" if minimum == -inf else f"from {minimum:g} to {maximum:g}"
        raise ValueError(
            f"{name} = {format_value(to_builtin(value))}: expected a number {expected}."
        )
    return number


def parse_floats(
    values: list[Any], locate: LocationFormatter, minimum: float = -inf, maximum: float = inf
) -> list[float]:
    """Apply `parse_float` to `values`. Validate in bulk, because formatting locations is slow."""
    with suppress(TypeError):
        numbers = to_floats(values)
        if not isnan(sum(numbers)) and (
            minimum == -inf or not numbers or minimum <= min(numbers) <= max(numbers) <= maximum
        ):
            return numbers
    return [parse_float(value, locate(i), minimum, maximum) for i, value in enumerate(values)]


def parse_positive_float(value: object, name: str) -> float:
    """Return `value` as a float above 0 and at most `MAX_MAGNITUDE`."""
    number = parse_float(value, name)
    if not 0 < number <= MAX_MAGNITUDE:
        raise ValueError(f"{name} = {number}: expected a number above 0, up to {MAX_MAGNITUDE:g}.")
    return number


def parse_count(value: object, name: str, minimum: int = 0) -> int | None:
    """Return `value` as an integer of at least `minimum`, or None if it is None."""
    if value is None:
        return None
    number = parse_float(value, name)
    if number < minimum or not number.is_integer():
        raise ValueError(f"{name} = {number:g}: expected an integer of at least {minimum}.")
    return min(int(number), sys.maxsize)


def parse_choice(value: object, name: str, choices: Mapping[str, T]) -> T:
    """Return `choices[value]`, ignoring the letter case of `value`."""
    if isinstance(value, str) and value.lower() in choices:
        return choices[value.lower()]
    raise ValueError(
        f"{name} = {format_value(value)}: expected one of {', '.join(map(repr, choices))}."
    )


def parse_image_size(image_size: ImageSize, name: str = "image_size") -> tuple[float, float]:
    """Return `image_size` as a positive (width, height)."""
    dimensions = list(islice(parse_sequence(image_size, name, "width and height"), 4))
    if len(dimensions) != 2:
        raise ValueError(f"{name} = {format_value(dimensions)}: expected (width, height).")
    width, height = dimensions
    return parse_positive_float(width, f"{name}[0]"), parse_positive_float(height, f"{name}[1]")


def parse_scale_factors(x: SupportsFloat, y: SupportsFloat | None) -> tuple[float, float]:
    """Return the non-negative scale factors `x` and `y`. `y` defaults to `x`."""
    return parse_float(x, "x", minimum=0), parse_float(x if y is None else y, "y", minimum=0)
