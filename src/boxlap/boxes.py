"""`Box`: one dataclass for bounding boxes in COCO, Pascal VOC or YOLO format.

    (xmin, ymin) +---------+                Pascal VOC   xmin, ymin, xmax, ymax
                 |         | height         COCO         xmin, ymin, width, height
                 +---------+ (xmax, ymax)   YOLO         center and size, normalized to [0, 1]
                    width

The same four numbers are often valid in several formats, so the format is never inferred.
Coordinates are continuous: the width is `xmax - xmin`, with no +1 and no epsilon.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex, TypeVar, overload

from ._geometry.formats import FormatName, get_encoder
from ._geometry.validation import (
    BoxTuple,
    parse_contained_point,
    parse_corners,
    parse_points,
    parse_xywh,
)
from ._utils.pickling import get_state, set_state
from ._utils.values import (
    ImageSize,
    parse_float,
    parse_image_size,
    parse_positive_float,
    parse_scale_factors,
)

__all__ = ["Box"]

Self = TypeVar("Self", bound="Box")  # `typing.Self` requires Python 3.11.


@dataclass(frozen=True)
class Box:
    """An immutable axis-aligned bounding box. It unpacks and indexes like a tuple of four floats.

    Attributes:
        xmin, ymin: The top left corner.
        xmax, ymax: The bottom right corner.
        area: Width times height, which may be 0. It is cached, because every IoU reads it.

    Raises:
        ValueError: If `xmax < xmin` or `ymax < ymin`, or if a coordinate is NaN or beyond ±1e100.
            Within that limit, no area overflows.

    >>> Box.from_coco(10, 20, 40, 80)
    Box(xmin=10.0, ymin=20.0, xmax=50.0, ymax=100.0)
    """

    __slots__ = ("area", "xmax", "xmin", "ymax", "ymin")

    xmin: float
    ymin: float
    xmax: float
    ymax: float
    if TYPE_CHECKING:  # At run time `area` is not a field, so `asdict`, `==` and `repr` omit it.
        area: float = field(init=False)

    def __init__(
        self, xmin: SupportsFloat, ymin: SupportsFloat, xmax: SupportsFloat, ymax: SupportsFloat
    ):
        xmin, ymin, xmax, ymax = parse_corners(xmin, ymin, xmax, ymax)
        set_attribute = object.__setattr__  # A frozen dataclass rejects ordinary assignment.
        set_attribute(self, "xmin", xmin)
        set_attribute(self, "ymin", ymin)
        set_attribute(self, "xmax", xmax)
        set_attribute(self, "ymax", ymax)
        set_attribute(self, "area", (xmax - xmin) * (ymax - ymin))

    # Formats

    @classmethod
    def from_voc(
        cls: type[Self],
        xmin: SupportsFloat,
        ymin: SupportsFloat,
        xmax: SupportsFloat,
        ymax: SupportsFloat,
    ) -> Self:
        """Create a box from Pascal VOC coordinates: the top left and bottom right corners."""
        return cls(xmin, ymin, xmax, ymax)

    def to_voc(self) -> BoxTuple:
        """Return (xmin, ymin, xmax, ymax)."""
        return self.xmin, self.ymin, self.xmax, self.ymax

    @classmethod
    def from_coco(
        cls: type[Self],
        x: SupportsFloat,
        y: SupportsFloat,
        width: SupportsFloat,
        height: SupportsFloat,
    ) -> Self:
        """Create a box from COCO coordinates: the top left corner (`x`, `y`) and the size."""
        x, y, width, height = parse_xywh(x, y, width, height)
        return cls(x, y, x + width, y + height)

    def to_coco(self) -> BoxTuple:
        """Return (xmin, ymin, width, height)."""
        return self.xmin, self.ymin, self.xmax - self.xmin, self.ymax - self.ymin

    @classmethod
    def from_yolo(
        cls: type[Self],
        cx: SupportsFloat,
        cy: SupportsFloat,
        width: SupportsFloat,
        height: SupportsFloat,
        image_size: ImageSize,
    ) -> Self:
        """Create a box in pixels from YOLO coordinates: the center (`cx`, `cy`) and the size.

        All four are normalized by `image_size`, which is the image's (width, height) in pixels.
        """
        image_width, image_height = parse_image_size(image_size)
        cx, cy, width, height = parse_xywh(cx, cy, width, height, normalized=True)
        xmin, xmax = (cx - width / 2) * image_width, (cx + width / 2) * image_width
        ymin, ymax = (cy - height / 2) * image_height, (cy + height / 2) * image_height
        return cls(xmin, ymin, xmax, ymax)

    def to_yolo(self, image_size: ImageSize) -> BoxTuple:
        """Return (cx, cy, width, height), normalized by `image_size`, which is (width, height)."""
        return self.to("yolo", image_size)

    def to(self, format: FormatName, image_size: ImageSize | None = None) -> BoxTuple:
        """Return the coordinates in any axis-aligned `format`, such as "voc" or "coco".

        A normalized format requires `image_size`, which is (width, height).

        >>> Box(10, 20, 50, 100).to("coco_normalized", image_size=(200, 400))
        (0.05, 0.05, 0.2, 0.2)
        """
        encode = get_encoder(format, image_size)
        return encode(self.xmin, self.ymin, self.xmax, self.ymax)

    @classmethod
    def from_points(cls: type[Self], points: Iterable[Any]) -> Self:
        """Create the bounding box of `points`, such as the vertices of a polygon, or keypoints.

        `points` is (x, y) pairs, an (N, 2) array, an OpenCV contour, or dicts or a table with the
        keys "x" and "y".

        >>> Box.from_points([(50, 20), (10, 100), (30, 30)])
        Box(xmin=10.0, ymin=20.0, xmax=50.0, ymax=100.0)
        """
        xs, ys = zip(*parse_points(points), strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    # Derived values

    @property
    def width(self) -> float:
        """The horizontal extent, `xmax - xmin`."""
        return self.xmax - self.xmin

    @property
    def height(self) -> float:
        """The vertical extent, `ymax - ymin`."""
        return self.ymax - self.ymin

    @property
    def center(self) -> tuple[float, float]:
        """The center point, as (x, y)."""
        return (self.xmin + self.xmax) / 2, (self.ymin + self.ymax) / 2

    # Transforms

    def translate(self, x: SupportsFloat, y: SupportsFloat) -> Box:
        """Return this box shifted right by `x` and down by `y`."""
        dx, dy = parse_float(x, "x"), parse_float(y, "y")
        return Box(self.xmin + dx, self.ymin + dy, self.xmax + dx, self.ymax + dy)

    def scale(self, x: SupportsFloat, y: SupportsFloat | None = None) -> Box:
        """Return this box scaled about the origin by the factors `x` and `y` (default: `x`)."""
        x, y = parse_scale_factors(x, y)
        return Box(self.xmin * x, self.ymin * y, self.xmax * x, self.ymax * y)

    def pad(self, x: SupportsFloat, y: SupportsFloat | None = None) -> Box:
        """Return this box expanded by `x` on the left and right, and by `y` on the top and bottom.

        `y` defaults to `x`. Negative padding shrinks the box, at most to zero size.
        """
        x = parse_float(x, "x", minimum=-self.width / 2)
        y = parse_float(x if y is None else y, "y", minimum=-self.height / 2)
        xmin, ymin, xmax, ymax = self.xmin - x, self.ymin - y, self.xmax + x, self.ymax + y
        # At the minimum padding, rounding error can make `xmax` less than `xmin`; likewise for y.
        return Box(xmin, ymin, max(xmin, xmax), max(ymin, ymax))

    def clip(self, image_size: ImageSize) -> Box:
        """Return this box clamped to `image_size`, which is (width, height). The area may be 0."""
        image_width, image_height = parse_image_size(image_size)
        return Box(
            _clamp_coordinate(self.xmin, image_width),
            _clamp_coordinate(self.ymin, image_height),
            _clamp_coordinate(self.xmax, image_width),
            _clamp_coordinate(self.ymax, image_height),
        )

    def flip_x(self, image_width: SupportsFloat) -> Box:
        """Return this box mirrored horizontally within an image of `image_width`."""
        image_width = parse_positive_float(image_width, "image_width")
        return Box(image_width - self.xmax, self.ymin, image_width - self.xmin, self.ymax)

    def flip_y(self, image_height: SupportsFloat) -> Box:
        """Return this box mirrored vertically within an image of `image_height`."""
        image_height = parse_positive_float(image_height, "image_height")
        return Box(self.xmin, image_height - self.ymax, self.xmax, image_height - self.ymin)

    def unletterbox(
        self, input_size: ImageSize, image_size: ImageSize, *, centered: bool = True
    ) -> Box:
        """Map this box from a model's letterboxed input to the original image, and clip it.

        Letterboxing resizes an image to fit the input, and pads the remainder. An image that is
        smaller than the input is assumed to be scaled up.

        Args:
            input_size: The (width, height) of the model's input, in pixels.
            image_size: The (width, height) of the original image.
            centered: If False, the padding is only on the right and bottom.

        >>> Box(270, 167, 370, 217).unletterbox(input_size=(640, 384), image_size=(1280, 720))
        Box(xmin=540.0, ymin=310.0, xmax=740.0, ymax=410.0)
        """
        input_width, input_height = parse_image_size(input_size, "input_size")
        if input_width == input_height == 1.0:
            raise ValueError(
                "input_size = (1, 1): expected the model's input size in pixels. Scale a "
                "normalized box first: box.scale(*input_size).unletterbox(input_size, image_size)."
            )
        image_width, image_height = parse_image_size(image_size)
        scale_factor = min(input_width / image_width, input_height / image_height)
        resized_width = max(round(image_width * scale_factor), 1)
        resized_height = max(round(image_height * scale_factor), 1)
        left_padding = (input_width - resized_width) // 2
        top_padding = (input_height - resized_height) // 2
        unpadded = self.translate(-left_padding, -top_padding) if centered else self
        rescaled = unpadded.scale(image_width / resized_width, image_height / resized_height)
        return rescaled.clip((image_width, image_height))

    # Container protocol

    def __contains__(self, other: object) -> bool:
        """Return whether `other`, a `Box` or an (x, y) point, is inside this box or on its edge."""
        if isinstance(other, Box):
            return (other.xmin, other.ymin) in self and (other.xmax, other.ymax) in self
        x, y = parse_contained_point(other)
        return self.xmin <= x <= self.xmax and self.ymin <= y <= self.ymax

    def __iter__(self) -> Iterator[float]:
        return iter(self.to_voc())

    def __len__(self) -> int:
        return 4

    @overload
    def __getitem__(self, index: int) -> float: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[float, ...]: ...
    def __getitem__(self, index: int | slice) -> float | tuple[float, ...]:
        return self.to_voc()[index]

    # Subclassing and pickling

    def __post_init__(self) -> None:
        """Initialize a dataclass subclass, whose generated `__init__` replaces `Box.__init__`."""
        Box.__init__(self, self.xmin, self.ymin, self.xmax, self.ymax)

    def __getstate__(self) -> list[Any]:
        return get_state(self)

    def __setstate__(self, state: list[Any]) -> None:
        set_state(self, state)
        Box.__post_init__(self)  # The state omits `area`.

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if type(self).__setstate__ is Box.__setstate__:
            return super().__reduce_ex__(protocol)
        # `dataclass(slots=True)` gives a subclass its own `__setstate__`, which omits `area`.
        return _restore, (type(self), self.to_voc()), self.__getstate__()


def _restore(subclass: type[Box], corners: BoxTuple) -> Box:
    """Unpickle a `slots=True` subclass. Stored pickles refer to this function by name."""
    box = subclass.__new__(subclass)
    Box.__init__(box, *corners)
    return box


def _clamp_coordinate(coordinate: float, maximum: float) -> float:
    return 0.0 if coordinate < 0.0 else maximum if coordinate > maximum else coordinate
