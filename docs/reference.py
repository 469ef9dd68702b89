"""Bounding boxes, IoU and greedy non-max suppression in one file, with the same results as boxlap.

Coordinates are continuous: the width is `xmax - xmin`, with no +1 and no epsilon.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, isnan

MAX_COORDINATE = 1e100  # Within this limit, areas cannot overflow.


@dataclass(frozen=True)
class Box:
    """An axis-aligned box: (`xmin`, `ymin`) is its top left, (`xmax`, `ymax`) its bottom right."""

    xmin: float
    ymin: float
    xmax: float
    ymax: float

    def __post_init__(self) -> None:
        for name in ("xmin", "ymin", "xmax", "ymax"):
            value = float(getattr(self, name))  # NumPy integers can overflow.
            if isnan(value) or abs(value) > MAX_COORDINATE:
                raise ValueError(f"{name} = {value}: expected a number within ±{MAX_COORDINATE}.")
            object.__setattr__(self, name, value)
        if self.xmax < self.xmin or self.ymax < self.ymin:
            raise ValueError(f"{self}: max is below min. For (x, y, width, height), use from_coco.")

    @classmethod
    def from_voc(cls, xmin: float, ymin: float, xmax: float, ymax: float) -> "Box":
        """Create a box from Pascal VOC coordinates: the top left and bottom right corners."""
        return cls(xmin, ymin, xmax, ymax)

    def to_voc(self) -> tuple[float, float, float, float]:
        """Return (xmin, ymin, xmax, ymax)."""
        return self.xmin, self.ymin, self.xmax, self.ymax

    @classmethod
    def from_coco(cls, x: float, y: float, width: float, height: float) -> "Box":
        """Create a box from COCO coordinates: the top left corner (`x`, `y`) and the size."""
        if width < 0 or height < 0:
            raise ValueError(f"width = {width}, height = {height}: expected at least 0.")
        return cls(x, y, float(x) + float(width), float(y) + float(height))

    def to_coco(self) -> tuple[float, float, float, float]:
        """Return (xmin, ymin, width, height)."""
        return self.xmin, self.ymin, self.xmax - self.xmin, self.ymax - self.ymin

    @property
    def area(self) -> float:
        """Width times height."""
        return (self.xmax - self.xmin) * (self.ymax - self.ymin)


def intersection_area(a: Box, b: Box) -> float:
    """Return the area inside both `a` and `b`. It is 0 if they only share an edge."""
    width = min(a.xmax, b.xmax) - max(a.xmin, b.xmin)
    height = min(a.ymax, b.ymax) - max(a.ymin, b.ymin)
    return max(0.0, width) * max(0.0, height)


def union_area(a: Box, b: Box) -> float:
    """Return the area inside `a` or `b`. The sum of their areas counts the intersection twice."""
    return a.area + b.area - intersection_area(a, b)


def box_iou(a: Box, b: Box) -> float:
    """Return the intersection over union (IoU) of `a` and `b`, from 0 to 1."""
    intersection = intersection_area(a, b)
    return intersection / (a.area + b.area - intersection) if intersection > 0 else 0.0


def is_match(a: Box, b: Box, iou_threshold: float) -> bool:
    """Return whether `a` and `b` intersect with an IoU of at least `iou_threshold`."""
    if not 0 <= iou_threshold <= 1:
        raise ValueError(f"iou_threshold = {iou_threshold}: expected a number from 0 to 1.")
    if iou_threshold == 0:
        return intersection_area(a, b) > 0
    return box_iou(a, b) >= float(iou_threshold)


def parse_scores(scores: Iterable[float], box_count: int) -> list[float]:
    """Return `scores` as `box_count` floats. Raise ValueError for another length, or for NaN."""
    values = [float(score) for score in scores]
    if len(values) != box_count:
        raise ValueError(f"scores has length {len(values)}: expected {box_count}, one per box.")
    for index, value in enumerate(values):
        if isnan(value):
            raise ValueError(f"scores[{index}] = nan: expected a number.")
    return values


def sort_by_score(scores: list[float]) -> list[int]:
    """Return the indices of `scores` in descending order. Equal scores stay in input order."""
    return sorted(range(len(scores)), key=lambda index: scores[index], reverse=True)


def non_max_suppression(
    boxes: Iterable[Box],
    scores: Iterable[float],
    iou_threshold: float = 0.5,
    score_threshold: float | None = None,
) -> list[int]:
    """Return the indices of the `boxes` to keep, in descending order of score."""
    boxes = list(boxes)
    scores = parse_scores(scores, len(boxes))
    min_score = -inf if score_threshold is None else float(score_threshold)
    if isnan(min_score):
        raise ValueError("score_threshold = nan: expected a number.")

    order = [index for index in sort_by_score(scores) if scores[index] >= min_score]
    kept_indices: list[int] = []
    suppressed_indices: set[int] = set()
    for rank, index in enumerate(order):
        if index in suppressed_indices:
            continue
        kept_indices.append(index)
        for candidate in order[rank + 1 :]:
            if is_match(boxes[index], boxes[candidate], iou_threshold):
                suppressed_indices.add(candidate)
    return kept_indices
