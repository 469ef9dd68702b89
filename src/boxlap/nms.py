"""Greedy non-max suppression (NMS): reduce a detector's overlapping boxes to one per object.

Visit the boxes in descending order of score. Skip a box if it is already suppressed. Otherwise keep
it, and suppress every remaining box whose IoU with it is at least the threshold.

Only kept boxes suppress others. Equal scores are visited in input order. A box never suppresses
one that has a different label or that it does not intersect.

Rows with low scores are discarded before the loop, so there are two kinds of index. An *input
index* refers to the caller's `boxes`, and is what the public functions return. Every other index
refers to `Detections`, the parsed rows that remain.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import inf, nextafter
from typing import Literal, NamedTuple, SupportsFloat

from ._geometry.formats import FormatName, reject_normalized_format
from ._parsing.detections import DetectionParser, Detections, Scores
from ._parsing.labels import Labels
from ._parsing.rows import BoxesLike
from ._spatial_index import SpatialIndex
from ._utils.lists import sort_by_score
from ._utils.values import parse_choice, parse_count, parse_float
from .boxes import Box
from .iou import diou, intersection_area, ios, iou

__all__ = ["non_max_suppression", "suppression_groups"]

# Editors suggest the literals; `str` also admits a name that is chosen at run time.
MeasureName = Literal["iou", "ios", "diou"] | str
_FORMULAS = {"iou": iou, "ios": ios, "diou": diou}


def non_max_suppression(
    boxes: Iterable[Box] | BoxesLike,
    scores: Scores,
    iou_threshold: float = 0.5,
    *,
    format: FormatName | None = None,
    labels: Labels | None = None,
    score_threshold: SupportsFloat | None = None,
    max_boxes: int | None = None,
    measure: MeasureName = "iou",
    suppress_equal: bool = True,
) -> list[int]:
    """Return the indices in `boxes` of the boxes to keep, in descending order of score.

    The time complexity is O(n log n) if each box overlaps a bounded number of kept boxes.

    Args:
        boxes: `Box` or `Quad` objects, or rows of coordinates in a list, array, tensor or table.
        scores: The confidence score of each box.
        iou_threshold: The minimum IoU, from 0 to 1, at which a kept box suppresses another.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        labels: The class of each box, for per-class NMS. By default, NMS is class-agnostic.
        score_threshold: The minimum score. Boxes below it are discarded without validation.
        max_boxes: The maximum number of boxes to keep, across all labels.
        measure: The overlap metric to compare with `iou_threshold`: "iou", "ios" (also suppresses
            nested boxes) or "diou" (keeps more boxes whose centers are far apart).
        suppress_equal: If False, the IoU must exceed `iou_threshold`, as in torchvision and OpenCV.

    Raises:
        TypeError: If `boxes` contains coordinates and `format` is None.
        ValueError: If a box is invalid, a score is NaN, or the lengths of the arguments differ.

    >>> boxes = [(0, 0, 10, 10), (1, 1, 11, 11), (50, 50, 60, 60)]
    >>> non_max_suppression(boxes, [0.8, 0.9, 0.7], format="voc")
    [1, 2]
    """
    options = _parse_options(iou_threshold, format, max_boxes, measure, suppress_equal)
    parser = DetectionParser(
        boxes, scores, labels, format, score_threshold, options.axis_aligned_operation
    )
    # A box cannot suppress a higher-scoring box, so stop once a top-scoring subset yields
    # `max_boxes` results. The last subset, and without `max_boxes` the only one, has every box.
    for detections in parser.iter_top_scoring_subsets(options.max_boxes):
        kept_indices, _ = _suppress_greedily(detections, options)
        if len(kept_indices) == options.max_boxes:
            break
    return detections.to_input_indices(kept_indices)


def _suppress_greedily(
    detections: Detections, options: _Options
) -> tuple[list[int], list[int | None]]:
    """Return the kept indices, and for each detection the index that suppresses it, or None."""
    boxes, compute_overlap, threshold = detections.shapes, options.measure, options.threshold
    remaining_boxes = SpatialIndex(boxes, detections.labels, options.min_iou)
    kept_indices: list[int] = []
    suppressed_by: list[int | None] = [None] * len(boxes)

    for index in sort_by_score(range(len(boxes)), detections.scores):
        if suppressed_by[index] is not None:
            continue
        if len(kept_indices) == options.max_boxes:
            break
        kept_indices.append(index)
        box = boxes[index]
        # The candidates are the remaining boxes that have the same label and may overlap `box`.
        for candidate in remaining_boxes.remove_and_query(index):
            overlap = compute_overlap(box, boxes[candidate])
            # The second test excludes disjoint boxes, whose IoU of 0 reaches a threshold of 0.
            if overlap >= threshold and (overlap > 0.0 or intersection_area(box, boxes[candidate])):
                suppressed_by[candidate] = index
                remaining_boxes.remove_index(candidate)
    return kept_indices, suppressed_by


def suppression_groups(
    boxes: Iterable[Box] | BoxesLike,
    scores: Scores,
    iou_threshold: float = 0.5,
    *,
    format: FormatName | None = None,
    labels: Labels | None = None,
    score_threshold: SupportsFloat | None = None,
    max_boxes: int | None = None,
    measure: MeasureName = "iou",
    suppress_equal: bool = True,
) -> dict[int, list[int]]:
    """Return a dict from each kept index to its group: that index, then those that it suppresses.

    The keys and each group are in descending order of score. `boxes`, `scores`, `iou_threshold`,
    `format` (such as "voc"), `labels`, `score_threshold`, `max_boxes`, `measure` and
    `suppress_equal` are the same as in `non_max_suppression`.

    >>> boxes = [(0, 0, 10, 10), (1, 1, 11, 11), (50, 50, 60, 60)]
    >>> suppression_groups(boxes, [0.8, 0.9, 0.7], format="voc")
    {1: [1, 0], 2: [2]}
    """
    options = _parse_options(iou_threshold, format, max_boxes, measure, suppress_equal)
    parser = DetectionParser(
        boxes, scores, labels, format, score_threshold, options.axis_aligned_operation
    )
    detections = parser.parse_detections()
    kept_indices, suppressed_by = _suppress_greedily(detections, options)
    groups = {index: [index] for index in kept_indices}
    for index in sort_by_score(range(len(suppressed_by)), detections.scores):
        if (kept_index := suppressed_by[index]) is not None:
            groups[kept_index].append(index)
    return {group[0]: group for group in map(detections.to_input_indices, groups.values())}


class _Options(NamedTuple):
    """The validated options of the greedy loop."""

    measure: Callable[..., float]
    threshold: float
    max_boxes: int | None
    min_iou: float
    """No pair with a lower IoU reaches `threshold`, so the spatial index may skip such pairs."""
    axis_aligned_operation: str | None = None
    """The name of `measure`, for the error message, if it is undefined for rotated boxes."""


def _parse_options(
    iou_threshold: float,
    format: FormatName | None,
    max_boxes: int | None,
    measure: MeasureName,
    suppress_equal: bool,
) -> _Options:
    """Validate the options of `non_max_suppression`. Raise TypeError or ValueError if invalid."""
    threshold = parse_float(iou_threshold, "iou_threshold", minimum=0, maximum=1)
    if not suppress_equal:
        threshold = nextafter(threshold, inf)  # `x > t` is equivalent to `x >= nextafter(t, inf)`.
    max_boxes = parse_count(max_boxes, "max_boxes")
    formula = parse_choice(measure, "measure", _FORMULAS)
    if formula is iou:
        return _Options(iou, threshold, max_boxes, min_iou=threshold)
    if formula is ios:  # A small box inside a large one has IoS 1, however low its IoU.
        return _Options(ios, threshold, max_boxes, min_iou=0.0)
    reject_normalized_format(format, operation="DIoU")
    # DIoU <= IoU, so a pair whose DIoU reaches the threshold has an IoU that does too.
    return _Options(diou, threshold, max_boxes, min_iou=threshold, axis_aligned_operation="DIoU")
