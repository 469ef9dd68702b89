"""Rendering of shapes as SVG, in screen pixels so that lines and text are legible at any scale."""

from collections.abc import Mapping
from html import escape
from operator import itemgetter
from typing import NamedTuple

from .._geometry.validation import Point
from .._parsing.constructors import compute_bounds, create_box
from .._parsing.units import reject_normalized_shapes
from .._spatial_index import SpatialIndex
from .._utils.lists import select_items
from .._utils.text import escape_unprintable, measure_text_width
from ..boxes import Box
from ..iou import ioa
from ..nms import non_max_suppression
from ..ops.pairwise import find_matches
from ..quads import Shape, get_corners
from .background import Background

_VIEW_SIZE = 640  # The longer dimension of the view, in screen pixels.
_MIN_STYLED_SIZE = 22
# Viewers mishandle larger coordinates, which are far outside the view anyway.
_MAX_SCREEN_COORDINATE = 1e6
_FONT_FAMILY = "'DejaVu Sans Mono', Menlo, Consolas, monospace"
_FONT_SIZE, _CAPTION_HEIGHT, _CAPTION_PADDING = 12, 17, 3
_LEGEND_LINE_LENGTH, _LEGEND_GAP, _LEGEND_HEIGHT = 24, 2, 26


class Stroke(NamedTuple):
    """The style of a line."""

    color: str
    width: float = 2.4
    dashes: str = "none"


class StyledShape(NamedTuple):
    """A box or a quad, with its line style and caption."""

    shape: Shape
    stroke: Stroke
    caption: str = ""


def render_svg(
    items: list[StyledShape], background: Background, legend: Mapping[str, Stroke] | None = None
) -> str:
    """Return the SVG document. Earlier `items` are on top, and their captions have priority."""
    shapes = [item.shape for item in items]
    reject_normalized_shapes(shapes, background.size)
    if background.size:
        view, margin = Box(0, 0, *background.size), 3
    else:
        view, margin = (
            Box(*(compute_bounds(shapes) if shapes else (0, 0, 4, 1))),
            _CAPTION_HEIGHT + 6,
        )
    view_extent = max(view.width, view.height) or 1.0

    def to_screen(length: float) -> float:
        return max(
            -_MAX_SCREEN_COORDINATE, min(length / view_extent * _VIEW_SIZE, _MAX_SCREEN_COORDINATE)
        )

    captions = [escape_unprintable(item.caption) for item in items]
    legend_svg, legend_width = _render_legend(legend or {})
    view_width, view_height = to_screen(view.width), to_screen(view.height)
    # The page is wide enough for every caption.
    width = max(view_width, legend_width, *map(_measure_caption_width, captions)) + 2 * margin
    height = max(view_height, _CAPTION_HEIGHT) + 2 * margin
    left, top = (width - view_width) / 2, (height - view_height) / 2

    polygons = [
        [
            (left + to_screen(x - view.xmin), top + to_screen(y - view.ymin))
            for x, y in get_corners(shape)
        ]
        for shape in shapes
    ]
    outlines = list(map(_compute_outline, polygons))
    halos, lines = [], []
    for polygon, outline, item, caption in zip(polygons, outlines, items, captions, strict=True):
        # On a very small box, dashes would be illegible, and a thick line would fill it.
        is_small = max(outline.width, outline.height) < _MIN_STYLED_SIZE
        stroke = Stroke(item.stroke.color, width=1.2) if is_small else item.stroke
        points = " ".join(f"{x:.2f},{y:.2f}" for x, y in polygon)
        tooltip = caption and f"<title>{escape(caption, quote=False)}</title>"
        halos.append(f'<polygon points="{points}" stroke-width="{stroke.width + 1.6:g}"/>')
        lines.append(f'<polygon points="{points}" {_render_stroke(stroke)}>{tooltip}</polygon>')
    caption_boxes = _select_captions(captions, polygons, outlines, Box(0, 0, width, height))
    caption_elements = [
        _render_caption(captions[index], items[index].stroke.color, box.xmin, box.ymin)
        for index, box in caption_boxes.items()
    ]

    geometry = f'x="{left:.2f}" y="{top:.2f}" width="{view_width:.2f}" height="{view_height:.2f}"'
    image = (
        f'<image {geometry} preserveAspectRatio="none" href="{background.url}"/>'
        if background.url
        else f'<rect {geometry} fill="#f2f2f2"/>' * bool(background.size)
    )
    footer = (
        f'<g transform="translate(0 {height:.2f})"><rect width="100%" height="{_LEGEND_HEIGHT}" '
        f'fill="#fff"/><g transform="translate({margin} 0)">{legend_svg}</g></g>'
    )
    page_width, page_height = f"{width:.2f}", f"{height + (_LEGEND_HEIGHT if legend else 0):.2f}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{page_width}" height="{page_height}" '
            f'viewBox="0 0 {page_width} {page_height}" font-family="{_FONT_FAMILY}" '
            f'font-size="{_FONT_SIZE}" stroke-linejoin="round" stroke-linecap="round">',
            # An opaque white background keeps it legible on a dark page.
            f'<rect width="100%" height="100%" fill="#fff"/>{image}',
            '<g fill="none"><g stroke="#fff" stroke-opacity="0.85">',
            *halos,
            "</g>",
            *reversed(lines),
            "</g>",
            *reversed(caption_elements),
            f"{footer if legend else ''}</svg>\n",
        ]
    )


def _compute_outline(polygon: list[Point]) -> Box:
    """Return the bounding box of `polygon`, including its stroke."""
    xs, ys = zip(*polygon, strict=True)
    return create_box(min(xs) - 1, min(ys) - 1, max(xs) + 1, max(ys) + 1)


def _render_stroke(stroke: Stroke) -> str:
    return (
        f'stroke="{stroke.color}" stroke-width="{stroke.width}" stroke-dasharray="{stroke.dashes}"'
    )


def _render_text(text: str, color: str, x: float, y: float) -> str:
    """Render `text` in a caption box at (`x`, `y`). `textLength` fixes its width in any font."""
    return (
        f'<text x="{x + _CAPTION_PADDING:.2f}" y="{y + _CAPTION_HEIGHT - 4.5:.2f}" fill="{color}" '
        f'textLength="{_measure_caption_width(text) - 2 * _CAPTION_PADDING:.2f}" '
        f'lengthAdjust="spacingAndGlyphs">{escape(text, quote=False)}</text>'
    )


def _render_caption(caption: str, color: str, x: float, y: float) -> str:
    return (
        f'<rect x="{x:.2f}" y="{y:.2f}" width="{_measure_caption_width(caption):.2f}" '
        f'height="{_CAPTION_HEIGHT}" rx="2" fill="{color}"/>{_render_text(caption, "#fff", x, y)}'
    )


def _render_legend(legend: Mapping[str, Stroke]) -> tuple[str, float]:
    """Return one row with a sample line and a label for each item of `legend`, and its width."""
    elements, x, text_y = [], float(_CAPTION_PADDING), (_LEGEND_HEIGHT - _CAPTION_HEIGHT) / 2
    for label, stroke in legend.items():
        path = f"M{x:.2f} {_LEGEND_HEIGHT / 2}h{_LEGEND_LINE_LENGTH - 3}"
        elements.append(f'<path d="{path}" {_render_stroke(stroke)}/>')
        elements.append(_render_text(label, "#222", x + _LEGEND_LINE_LENGTH - 2, text_y))
        x += _LEGEND_LINE_LENGTH + _measure_caption_width(label) + _LEGEND_GAP
    return "".join(elements), x


def _measure_caption_width(caption: str) -> float:
    return measure_text_width(caption) * 0.6 * _FONT_SIZE + 2 * _CAPTION_PADDING


def _select_captions(
    captions: list[str], polygons: list[list[Point]], outlines: list[Box], page: Box
) -> dict[int, Box]:
    """Return the box of each caption that overlaps no earlier one and hides no shape."""
    indices = [index for index, caption in enumerate(captions) if caption]
    boxes = [_locate_caption(captions[i], polygons[i], outlines[i], page) for i in indices]
    kept_indices = non_max_suppression(boxes, range(0, -len(boxes), -1), iou_threshold=0)
    kept_boxes = select_items(boxes, kept_indices)
    spatial_index, occluding_ranks = SpatialIndex(kept_boxes), set[int]()
    for outline in outlines:
        if outline.height <= 2 * _CAPTION_HEIGHT:  # No caption can hide half of a taller box.
            occluding_ranks.update(
                find_matches(outline, kept_boxes, spatial_index.query_candidates(outline), ioa, 0.5)
            )
    return {
        indices[i]: boxes[i] for rank, i in enumerate(kept_indices) if rank not in occluding_ranks
    }


def _locate_caption(caption: str, polygon: list[Point], outline: Box, page: Box) -> Box:
    """Return the caption's box above the top left corner, or below if that would hide the shape."""
    width, (corner_x, _) = _measure_caption_width(caption), min(polygon, key=itemgetter(1, 0))
    x = min(max(corner_x - 1, 0.0), page.xmax - width)
    ys = (
        min(max(y, 0.0), page.ymax - _CAPTION_HEIGHT)
        for y in (outline.ymin - _CAPTION_HEIGHT, outline.ymax)
    )
    upper_box, lower_box = (create_box(x, y, x + width, y + _CAPTION_HEIGHT) for y in ys)
    return upper_box if ioa(outline, upper_box) < 0.5 else lower_box
