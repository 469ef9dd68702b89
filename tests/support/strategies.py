"""Boxes that touch, nest, coincide, have no area, tie, and overlap exactly on a threshold."""

import random
from itertools import combinations

from hypothesis import strategies as st

import boxlap
from boxlap import Box, box_iou

A = Box(0, 0, 10, 10)
HALF_OF_A = Box(0, 0, 10, 5)
DISJOINT = Box(50, 50, 60, 60)

scores = st.sampled_from([0, 0.1, 0.25, 0.5, 0.5, 0.9, 1])
_LATTICE = [
    Box.from_coco(x, y, width, height)
    for x in range(-2, 5)
    for y in range(4)
    for width in (1, 2, 3, 4, 4, 8, 0)
    for height in (1, 2, 2, 4, 4, 0)
]
lattice_boxes = st.sampled_from(_LATTICE)

_extremes = st.floats(-1e100, 1e100) | st.sampled_from([-0.0, 5e-324, 1e-160, 1e100, -1e100])
_spans = st.tuples(_extremes, _extremes).map(sorted)
extreme_boxes = st.builds(lambda xs, ys: Box(xs[0], ys[0], xs[1], ys[1]), _spans, _spans)

# A unit and an origin: inexact decimals, tiny and huge boxes, and small ones far from the origin.
_coordinate_systems = st.sampled_from(
    [(1, 0), (1, 0), (0.1, -7), (1e-90, 0), (1e90, 0), (1, 2.0**52), (1e-7, 1e8)]
)


@st.composite
def box_lists(draw, min_size=0, max_size=24):
    """Draw lattice boxes in one coordinate system."""
    unit, origin = draw(_coordinate_systems)
    size = draw(st.integers(min_size, max_size))
    boxes = draw(st.lists(lattice_boxes, min_size=size // 2, max_size=size // 2))
    # Hypothesis favors repeated values, so draw the other half uniformly.
    boxes += random.Random(draw(st.integers())).choices(_LATTICE, k=size - len(boxes))
    return [box.scale(unit).translate(origin, origin) for box in boxes]


box_pairs = box_lists(2, 2) | st.lists(extreme_boxes, min_size=2, max_size=2)
# Below a size of 1e-100 an area can lose precision, so only the range of a metric is guaranteed.
nonempty_boxes = extreme_boxes.filter(lambda box: min(box.width, box.height) >= 1e-100)
scenes = box_lists() | box_lists(min_size=12) | st.lists(nonempty_boxes, max_size=8)


@st.composite
def detections(draw):
    """Draw boxes, their scores, their labels, and a threshold that is often one of their IoUs."""
    boxes = draw(scenes)
    size = {"min_size": len(boxes), "max_size": len(boxes)}
    overlaps = [iou for a, b in combinations(boxes, 2) if (iou := box_iou(a, b))]
    common_thresholds = st.sampled_from([0.5, 0, 0.1, 0.2, 0.25, 1 / 3, 0.75, 1])
    threshold = draw(common_thresholds | st.sampled_from(sorted(overlaps, reverse=True) or [0]))
    labels = draw(st.lists(st.sampled_from("aab"), **size))
    return boxes, draw(st.lists(scores, **size)), labels, threshold


def make_large_scene(count):
    """Return boxes of very mixed sizes, in clusters, and their scores."""
    rng = random.Random(count)
    boxes = []
    while len(boxes) < count:
        x, y, width = rng.uniform(0, 900), rng.uniform(0, 900), 2 ** rng.uniform(1, 8)
        shape = x, y, width, width * 2 ** rng.uniform(-2, 2)
        for _ in range(rng.randint(1, 9)):
            boxes.append(Box.from_coco(*(value + rng.uniform(0, width / 4) for value in shape)))
    return boxes[:count], [round(rng.random(), 2) for _ in range(count)]


MEASURES = {
    name: getattr(boxlap, f"box_{name}") for name in ("iou", "giou", "diou", "ciou", "ios", "ioa")
}
