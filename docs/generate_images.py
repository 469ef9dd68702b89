"""Regenerate the SVG files in docs/images: `python docs/generate_images.py`."""

from pathlib import Path

import example

from boxlap import (
    Box,
    Drawing,
    draw_boxes,
    evaluate,
    intersection,
    read_csv,
    read_voc,
    to_quads,
    union_area,
)


def render_rectangle(box: Box, style: str) -> str:
    """Return `box` as an SVG element with the attributes `style`."""
    x, y, width, height = box.to_coco()
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" {style}/>'


def render_panel(a: Box, b: Box, shaded_boxes: list[Box], caption: str, x: int) -> str:
    """Return `shaded_boxes` under the outlines of `a` and `b`, with `caption`, offset by `x`."""
    elements = [render_rectangle(box, 'fill="#ffd27a"') for box in shaded_boxes]
    for box, name, color, y in (a, "a", "#1565d8", a.ymax - 3), (b, "b", "#00875a", b.ymin + 7):
        label = f"{name}: {box.width:g} x {box.height:g} = {box.area:g}"
        elements += [
            render_rectangle(box, f'fill="none" stroke="{color}" stroke-width="0.8"'),
            f'<text x="{box.center[0]:g}" y="{y:g}" fill="{color}">{label}</text>',
        ]
    elements.append(f'<text x="49.5" y="62" fill="#222">{caption}</text>')
    return f'<g transform="translate({x} 4)">{"".join(elements)}</g>\n'


def draw_iou_diagram() -> Drawing:
    """Return two boxes with their intersection shaded, and again with their union shaded."""
    a, b = Box(0, 18, 66, 53), Box(33, 0, 99, 35)
    overlap = intersection(a, b)
    assert overlap is not None
    intersection_caption = (
        f"intersection: {overlap.width:g} x {overlap.height:g} = {overlap.area:g}"
    )
    union_caption = f"union: {a.area:g} + {b.area:g} - {overlap.area:g} = {union_area(a, b):g}"
    return Drawing(
        '<svg xmlns="http://www.w3.org/2000/svg" width="654" height="213" viewBox="0 0 218 71" '
        'font-family="\'DejaVu Sans Mono\', Menlo, Consolas, monospace" font-size="4.4" '
        'text-anchor="middle">\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + render_panel(a, b, [overlap], intersection_caption, x=4)
        + render_panel(a, b, [a, b], union_caption, x=115)
        + "</svg>\n"
    )


def draw_images() -> dict[str, Drawing]:
    """Map each file name to its drawing."""
    ships = to_quads([(100, 50, 100, 10, -25), (105, 62, 100, 10, -25)], format="cxcywh_deg_cw")
    truths = read_voc(example.SAMPLES_DIRECTORY / "voc")
    predictions = read_csv(example.SAMPLES_DIRECTORY / "detections.csv", format="xyxy")
    return {
        "before.svg": example.draw_detections(range(len(example.boxes))),
        "after.svg": example.draw_detections(example.kept_indices),
        "iou.svg": draw_iou_diagram(),
        "rotated.svg": draw_boxes(
            [*ships, *(ship.bounds for ship in ships)], labels=["ship"] * 2 + ["bounds"] * 2
        ),
        "errors.svg": evaluate(truths, predictions, protocol="voc").draw(
            "coffee", 0.3, image=example.SAMPLES_DIRECTORY / "coffee.jpg", image_size=(600, 400)
        ),
    }


if __name__ == "__main__":
    for file_name, drawing in draw_images().items():
        drawing.save(Path(__file__).parent / "images" / file_name)
