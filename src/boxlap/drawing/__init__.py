"""Drawing of boxes as one self-contained SVG, for a notebook or a file."""

from __future__ import annotations

import os
from binascii import crc32
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from .._geometry.formats import FormatName
from .._parsing.containers import validate_pandas_indexes
from .._parsing.detections import Scores, parse_scores
from .._parsing.labels import Labels, parse_label_column
from .._parsing.rows import BoxesLike, parse_pixel_shapes
from .._utils.files import IMAGE_EXTENSIONS
from .._utils.lists import sort_by_score
from .._utils.values import FilePath, ImageSize
from .background import ImageLike, load_background
from .svg import Stroke, StyledShape, render_svg

__all__ = ["Drawing", "draw_boxes"]

# Each color is dark enough for white text, and adjacent colors differ widely in hue.
_COLORS = (
    *("#1565d8", "#d92d20", "#00875a", "#8e44d0", "#c25400", "#008299", "#d1207a", "#5f7f00"),
    *("#4f46e5", "#96582a", "#526581", "#b5179e", "#0b8a2e", "#0074b8", "#1e3a8a", "#6d28d9"),
    "#0f766e",
)


@dataclass(frozen=True, repr=False)
class Drawing:
    """An SVG image, whose source is `svg`. A notebook displays it."""

    svg: str

    def save(self, path: FilePath) -> None:
        """Write the SVG to `path`. Raise ValueError if `path` has another image extension."""
        if os.fspath(path).lower().endswith((*IMAGE_EXTENSIONS, ".pdf")):
            raise ValueError(
                f"path = {os.fspath(path)!r}: a drawing is SVG, so use the extension .svg."
            )
        with open(path, "wb") as file:
            file.write(self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<Drawing: {len(self.svg):,} characters of SVG>"


def draw_boxes(
    boxes: BoxesLike,
    *,
    format: FormatName | None = None,
    labels: Labels | None = None,
    scores: Scores | None = None,
    image: ImageLike | None = None,
    image_size: ImageSize | None = None,
) -> Drawing:
    """Return an SVG drawing of `boxes`, captioned with their labels and scores.

    Args:
        boxes: `Box` or `Quad` objects, or rows of coordinates in a list, array, tensor or table.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        labels: The class of each box, which also determines its color.
        scores: The confidence score of each box. Of overlapping captions, the highest is shown.
        image: The background: a Pillow image, or the path of a PNG, JPEG or WebP file.
        image_size: The image's (width, height), which a path requires. By default, the view is the
            bounding box of `boxes`.

    Raises:
        ValueError: If the boxes appear normalized but `image_size` is in pixels, or if the image
            file exceeds 256 MiB.

    >>> "cat 0.90" in draw_boxes([(0, 0, 8, 6)], format="voc", labels=["cat"], scores=[0.9]).svg
    True
    """
    validate_pandas_indexes({"boxes": boxes, "labels": labels, "scores": scores})
    background = load_background(image, image_size)
    shapes = parse_pixel_shapes(boxes, format, "boxes", background.size, is_conversion=False)
    labels = (
        [None] * len(shapes)
        if labels is None
        else parse_label_column(labels, "labels", shapes, "boxes")
    )
    captions = ["" if label is None else str(label) for label in labels]
    order = list(range(len(shapes)))
    if scores is not None:
        values = parse_scores(scores, shapes, "boxes")
        captions = [
            f"{text} {score:.2f}".lstrip() for text, score in zip(captions, values, strict=True)
        ]
        order = sort_by_score(order, values)
    colors = _assign_colors(labels)
    return Drawing(
        render_svg(
            [StyledShape(shapes[i], Stroke(colors[labels[i]]), captions[i]) for i in order],
            background,
        )
    )


def _assign_colors(labels: Iterable[Hashable]) -> dict[Hashable, str]:
    """Map each label to its default color or, if another label has that color, to an unused one."""
    defaults = {label: _get_default_color(label) for label in sorted(set(labels), key=repr)}
    label_by_color = {color: label for label, color in reversed(defaults.items())}
    unused_colors = (color for color in _COLORS if color not in label_by_color)
    return {
        label: color if label_by_color[color] == label else next(unused_colors, color)
        for label, color in defaults.items()
    }


def _get_default_color(label: Hashable) -> str:
    if label is None or isinstance(label, int):
        return _COLORS[(label or 0) % len(_COLORS)]
    # Unlike `hash`, `crc32` is the same in every process.
    return _COLORS[crc32(ascii(str(label)).encode()) % len(_COLORS)]
