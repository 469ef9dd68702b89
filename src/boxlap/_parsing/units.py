"""Detection of normalized coordinates where pixels are expected."""

from collections.abc import Iterable, Sequence

from .._geometry.formats import NORMALIZED_FORMATS, Format
from ..quads import Shape


def are_boxes_normalized(shapes: Iterable[Shape]) -> bool:
    """Return whether the coordinates of `shapes` are all within ±2, and not all integers."""
    return _are_values_normalized(
        value for shape in shapes for value in (shape.xmin, shape.ymin, shape.xmax, shape.ymax)
    )


def is_pixel_size(image_size: tuple[float, float] | None) -> bool:
    """Return whether `image_size` is given and is too large to be a normalized size."""
    return image_size is not None and max(image_size) > 2.0


def reject_normalized_rows(rows: Iterable[Sequence[float]], format: Format, name: str) -> None:
    """Raise ValueError if `rows` appear normalized. `format` is in pixels, so it does not scale."""
    coordinate_count = 4 if "angle" in format.fields else None
    if _are_values_normalized(value for row in rows for value in row[:coordinate_count]):
        normalized_name = f"{format.name}_normalized"
        hint = (
            f'pass "{normalized_name}"'
            if normalized_name in NORMALIZED_FORMATS
            else "multiply them by the image size first"
        )
        raise ValueError(
            f'the coordinates in {name} appear normalized, but "{format.name}" is not scaled by '
            f"image_size: {hint}, or pass image_size=(1, 1) to keep them normalized."
        )


def reject_normalized_shapes(
    shapes: Iterable[Shape], image_size: tuple[float, float] | None
) -> None:
    """Raise ValueError if `shapes` appear normalized, and would be invisible at `image_size`."""
    if is_pixel_size(image_size) and are_boxes_normalized(shapes):
        raise ValueError(
            f"the boxes appear normalized, but image_size = {image_size} is in pixels: pass "
            "box.scale(width, height) for each box, or image_size=(1, 1)."
        )


def validate_same_units(
    truths: Sequence[Shape],
    predictions: Sequence[Shape],
    has_normalized_format: Sequence[bool] = (False, False),
) -> None:
    """Raise ValueError if one argument is or appears normalized, and the other is in pixels."""
    arguments, names = (truths, predictions), ("truths", "predictions")
    for index, other_index in (0, 1), (1, 0):
        if has_normalized_format[index] or are_boxes_normalized(arguments[index]):
            limit = 2.0 if has_normalized_format[index] else 20.0
            pixel_flags = [
                shape.xmax > limit or shape.ymax > limit for shape in arguments[other_index]
            ]
            if sum(pixel_flags) > len(pixel_flags) / 2:
                raise ValueError(
                    f"{names[index]} appear normalized, but {names[other_index]} are in pixels: "
                    f"convert {names[index]} with to_boxes, a normalized format and image_size=, "
                    "or with Box.scale."
                )


def _are_values_normalized(values: Iterable[float]) -> bool:
    are_all_integers = True
    for value in values:
        if abs(value) > 2.0:
            return False
        are_all_integers = are_all_integers and value.is_integer()
    return not are_all_integers
