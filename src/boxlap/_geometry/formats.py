"""The coordinate formats, each with its decoder beside its encoder.

A decoder converts the floats of one row to corners: (xmin, ymin, xmax, ymax) for an axis-aligned
format, and (x1, y1, ..., x4, y4) for a rotated one. An encoder is the inverse of the decoder.
"""

from collections.abc import Callable
from itertools import cycle
from math import cos, isfinite, pi, radians, sin
from operator import mul
from typing import Literal, NamedTuple

from .._utils.values import ImageSize, format_value, parse_image_size
from .validation import NEGATIVE_SIZE_MESSAGE, BoxTuple, InvertedBoxError, validate_normalized

# Editors suggest the literals; `str` also admits a name that is chosen at run time.
FormatName = (
    Literal["voc", "pascal_voc", "xyxy", "coco", "cxcywh", "yxyx", "voc_devkit", "two_points"]
    | Literal["yolo", "voc_normalized", "coco_normalized", "cxcywh_normalized", "yxyx_normalized"]
    | Literal["quad", "quad_normalized", "cxcywh_deg_cw", "cxcywh_deg_ccw", "cxcywh_rad_cw"]
    | str
)
Encoder = Callable[[float, float, float, float], BoxTuple]


class Format(NamedTuple):
    """The meaning of the numbers in a row."""

    name: str
    fields: tuple[str, ...]
    decode: Callable[..., tuple[float, ...]]
    encode: Encoder | None = None
    """None for a rotated format."""
    point_count: int = 0
    """The number of leading pairs of fields that may be nested, as (x, y)."""
    shape_error: str = ""
    """The reason why a `Box` or `Quad` is invalid with this format. Empty if it is valid."""


def _copy_corners(xmin: float, ymin: float, xmax: float, ymax: float) -> BoxTuple:
    return xmin, ymin, xmax, ymax


def _decode_coco(x: float, y: float, width: float, height: float) -> BoxTuple:
    # For large `x`, `x + width` can round to `x` and hide a negative `width`.
    if width < 0.0 or height < 0.0:
        raise InvertedBoxError(NEGATIVE_SIZE_MESSAGE)
    return x, y, x + width, y + height


def _encode_coco(xmin: float, ymin: float, xmax: float, ymax: float) -> BoxTuple:
    return xmin, ymin, xmax - xmin, ymax - ymin


def _decode_cxcywh(cx: float, cy: float, width: float, height: float) -> BoxTuple:
    if width < 0.0 or height < 0.0:
        raise InvertedBoxError(NEGATIVE_SIZE_MESSAGE)
    return cx - width / 2, cy - height / 2, cx + width / 2, cy + height / 2


def _encode_cxcywh(xmin: float, ymin: float, xmax: float, ymax: float) -> BoxTuple:
    return (xmin + xmax) / 2, (ymin + ymax) / 2, xmax - xmin, ymax - ymin


def _swap_axes(x1: float, y1: float, x2: float, y2: float) -> BoxTuple:
    return y1, x1, y2, x2


def _decode_voc_devkit(xmin: float, ymin: float, xmax: float, ymax: float) -> BoxTuple:
    """Decode 1-based pixel indices, with both ends included."""
    return xmin - 1, ymin - 1, xmax, ymax


def _encode_voc_devkit(xmin: float, ymin: float, xmax: float, ymax: float) -> BoxTuple:
    return xmin + 1, ymin + 1, xmax, ymax


def _decode_two_points(x1: float, y1: float, x2: float, y2: float) -> BoxTuple:
    (xmin, xmax), (ymin, ymax) = sorted((x1, x2)), sorted((y1, y2))
    return xmin, ymin, xmax, ymax


def _decode_degrees_cw(
    cx: float, cy: float, width: float, height: float, degrees: float
) -> tuple[float, ...]:
    """Decode a rectangle that is rotated clockwise about its center, with y pointing down."""
    if width < 0.0 or height < 0.0:
        raise ValueError(NEGATIVE_SIZE_MESSAGE)
    if not isfinite(degrees):
        raise ValueError("the angle must be finite")
    angle = radians(degrees)
    half_cos, half_sin = cos(angle) / 2.0, sin(angle) / 2.0
    if degrees % 90.0 == 0.0:  # Make multiples of 90 degrees exact.
        half_cos, half_sin = round(half_cos, 1), round(half_sin, 1)
    # The vectors from the center to the top right corner (u) and the bottom right corner (v).
    ux, uy = half_cos * width + half_sin * height, half_sin * width - half_cos * height
    vx, vy = half_cos * width - half_sin * height, half_sin * width + half_cos * height
    return cx - vx, cy - vy, cx + ux, cy + uy, cx + vx, cy + vy, cx - ux, cy - uy


def _decode_degrees_ccw(
    cx: float, cy: float, width: float, height: float, degrees: float
) -> tuple[float, ...]:
    return _decode_degrees_cw(cx, cy, width, height, -degrees)


def _decode_radians_cw(
    cx: float, cy: float, width: float, height: float, angle: float
) -> tuple[float, ...]:
    if abs(angle) > 4 * pi:
        raise ValueError('the angle exceeds ±4π; for degrees, use "cxcywh_deg_cw"')
    return _decode_degrees_cw(cx, cy, width, height, angle / pi * 180)


_CORNER_FIELDS = ("xmin", "ymin", "xmax", "ymax")
_CENTER_FIELDS = ("cx", "cy", "width", "height")
_ANGLE_FIELDS = (*_CENTER_FIELDS, "angle")
_QUAD_FIELDS = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
PIXEL_FORMATS = {
    format.name: format
    for format in (
        Format("voc", _CORNER_FIELDS, _copy_corners, _copy_corners),
        Format("coco", ("xmin", "ymin", "width", "height"), _decode_coco, _encode_coco),
        Format("cxcywh", _CENTER_FIELDS, _decode_cxcywh, _encode_cxcywh),
        Format("yxyx", ("ymin", "xmin", "ymax", "xmax"), _swap_axes, _swap_axes),
        Format("voc_devkit", _CORNER_FIELDS, _decode_voc_devkit, _encode_voc_devkit),
        Format("two_points", _CORNER_FIELDS, _decode_two_points, _copy_corners, point_count=2),
        Format("quad", _QUAD_FIELDS, lambda *corners: corners, point_count=4),
        Format("cxcywh_deg_cw", _ANGLE_FIELDS, _decode_degrees_cw, point_count=2),
        Format("cxcywh_deg_ccw", _ANGLE_FIELDS, _decode_degrees_ccw, point_count=2),
        Format("cxcywh_rad_cw", _ANGLE_FIELDS, _decode_radians_cw, point_count=2),
    )
}
VOC, COCO, CXCYWH, QUAD = (PIXEL_FORMATS[name] for name in ("voc", "coco", "cxcywh", "quad"))
PIXEL_FORMATS |= {"pascal_voc": VOC, "xyxy": VOC}
NORMALIZED_FORMATS = {"yolo": CXCYWH} | {
    f"{name}_normalized": PIXEL_FORMATS[name]
    for name in ("voc", "pascal_voc", "xyxy", "coco", "cxcywh", "yxyx", "quad")
}
"""Maps the name of each normalized format to the pixel format with the same fields."""

_AXIS_ALIGNED_NAMES = (
    '"voc" (or "xyxy"), "coco", "cxcywh", "yxyx", any of those with "_normalized", "yolo", '
    '"voc_devkit" or "two_points"'
)
_ROTATED_NAMES = '"quad", "quad_normalized", "cxcywh_deg_cw", "cxcywh_deg_ccw" or "cxcywh_rad_cw"'


def parse_format(name: str | None, parameter: str = "format") -> Format | None:
    """Return the format `name` for a function without `image_size`: coordinates are not scaled."""
    if name is None:
        return None
    return _UNSCALED_FORMATS.get(str(name).lower()) or parse_scaled_format(name, None, parameter)


def parse_scaled_format(
    name: str, image_size: ImageSize | None, parameter: str = "format"
) -> Format:
    """Return the format `name`. A normalized format converts to and from pixels of `image_size`."""
    lowercase_name = str(name).lower()
    if lowercase_name in PIXEL_FORMATS:
        return PIXEL_FORMATS[lowercase_name]
    if lowercase_name not in NORMALIZED_FORMATS:
        raise _make_unknown_format_error(
            name, parameter, f"{_AXIS_ALIGNED_NAMES}; if rotated, {_ROTATED_NAMES}"
        )
    if image_size is None:
        raise ValueError(
            f'{parameter} = "{lowercase_name}" is normalized, so it requires image_size=(width, '
            "height). To keep the coordinates normalized, pass image_size=(1, 1)."
        )
    return _scale_format(lowercase_name, *parse_image_size(image_size))


def get_encoder(name: str, image_size: ImageSize | None, parameter: str = "format") -> Encoder:
    """Return the encoder of the axis-aligned format `name`, which is the value of `parameter`."""
    is_format = str(name).lower() in PIXEL_FORMATS or is_normalized_format(name)
    if is_format and (encode := parse_scaled_format(name, image_size, parameter).encode):
        return encode
    raise _make_unknown_format_error(name, parameter, _AXIS_ALIGNED_NAMES)


def is_normalized_format(name: str | None) -> bool:
    """Return whether the format `name` has coordinates relative to the image size."""
    return name is not None and str(name).lower() in NORMALIZED_FORMATS


def reject_normalized_format(name: str | None, operation: str) -> None:
    """Raise ValueError if `name` is normalized, which distorts the distances `operation` uses."""
    if is_normalized_format(name):
        raise ValueError(
            f'format = "{name}": {operation} depends on the aspect ratio of the image, so it '
            "requires pixels. Convert the boxes with to_boxes and image_size=(width, height)."
        )


def _scale_format(name: str, width: float, height: float) -> Format:
    """Return the normalized format `name` for an image of `width` by `height` pixels."""
    pixel_name, fields, decode, encode, point_count, _ = NORMALIZED_FORMATS[name]
    even_divisor, odd_divisor = (height, width) if pixel_name == "yxyx" else (width, height)

    def decode_normalized(*row: float) -> tuple[float, ...]:
        validate_normalized(row, pixel_name)
        if encode is None:
            return tuple(map(mul, row, cycle((width, height))))
        xmin, ymin, xmax, ymax = decode(*row)
        return xmin * width, ymin * height, xmax * width, ymax * height

    def encode_normalized(*corners: float) -> BoxTuple:
        a, b, c, d = encode(*corners)  # type: ignore[misc]
        return a / even_divisor, b / odd_divisor, c / even_divisor, d / odd_divisor

    return Format(name, fields, decode_normalized, encode and encode_normalized, point_count)


_UNSCALED_FORMATS = PIXEL_FORMATS | {
    name: _scale_format(name, 1.0, 1.0)._replace(
        shape_error=f'its units are unknown, but "{name}" is normalized; convert all rows to '
        "pixels with to_boxes and image_size=, and omit the format"
    )
    for name in NORMALIZED_FORMATS
}


def _make_unknown_format_error(name: str, parameter: str, expected: str) -> ValueError:
    lowercase_name = str(name).lower()
    if lowercase_name == "xywh":
        return ValueError(
            f'{parameter} = "xywh" is ambiguous: pass "coco" if (x, y) is the top left corner '
            '(torchvision), or "cxcywh" if it is the center (Ultralytics).'
        )
    if lowercase_name in ("xywhr", "cxcywhr", "obb") and _ROTATED_NAMES in expected:
        return ValueError(
            f'{parameter} = "{lowercase_name}" is ambiguous, because libraries differ in pivot, '
            f"unit and direction: pass {_ROTATED_NAMES}."
        )
    return ValueError(f"{parameter} = {format_value(name)}: expected {expected}.")
