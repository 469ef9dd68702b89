"""Soft-NMS: decay the scores of the boxes that overlap a kept box, instead of suppressing them."""

from __future__ import annotations

from heapq import heapify, heappop, heapreplace
from math import exp
from typing import Literal, SupportsFloat

from .._geometry.formats import FormatName
from .._parsing.detections import DetectionParser, Scores
from .._parsing.labels import Labels
from .._parsing.rows import BoxesLike
from .._spatial_index import SpatialIndex
from .._utils.values import (
    MAX_MAGNITUDE,
    parse_choice,
    parse_count,
    parse_float,
    parse_positive_float,
)
from ..iou import iou


def soft_nms(
    boxes: BoxesLike,
    scores: Scores,
    *,
    format: FormatName | None = None,
    labels: Labels | None = None,
    method: Literal["gaussian", "linear"] | str = "gaussian",
    sigma: float = 0.5,
    iou_threshold: float = 0.3,
    score_threshold: SupportsFloat | None = 0.001,
    max_boxes: int | None = None,
) -> list[tuple[int, float]]:
    """Return (index, decayed score) for each kept box, by descending score (Bodla et al. 2017).

    It keeps the highest-scoring box, decays the score of each box that overlaps it, and repeats.
    The time is near-linear in the boxes and overlapping pairs, so quadratic on one dense cluster.

    Args:
        boxes: `Box` or `Quad` objects, or rows of coordinates in a list, array, tensor or table.
        scores: The non-negative confidence score of each box.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        labels: The class of each box. Boxes with different labels never affect each other.
        method: "gaussian" multiplies a score by exp(-IoU² / sigma), and "linear" by 1 - IoU.
        sigma: The width of the "gaussian" decay. A smaller value decays scores faster.
        iou_threshold: The minimum IoU at which "linear" decays a score.
        score_threshold: The minimum score. A box is discarded once its score is below it.
        max_boxes: The maximum number of boxes to keep.

    >>> soft_nms([(0, 0, 10, 10), (0, 0, 10, 5)], [0.9, 0.8], format="voc", method="linear")
    [(0, 0.9), (1, 0.4)]
    """
    is_gaussian = parse_choice(method, "method", {"gaussian": True, "linear": False})
    negative_sigma = -parse_positive_float(sigma, "sigma")
    threshold = parse_float(iou_threshold, "iou_threshold", minimum=0, maximum=1)
    max_boxes = parse_count(max_boxes, "max_boxes")
    min_score = 0.0 if score_threshold is None else parse_float(score_threshold, "score_threshold")
    parser = DetectionParser(
        boxes, scores, labels, format, min_score, score_range=(0, MAX_MAGNITUDE)
    )
    input_indices, shapes, decayed_scores, shape_labels = parser.parse_detections()

    remaining_shapes = SpatialIndex(shapes, shape_labels, 0.0 if is_gaussian else threshold)
    heap = [(-score, index) for index, score in enumerate(decayed_scores)]
    heapify(heap)
    results: list[tuple[int, float]] = []
    while heap and len(results) != max_boxes:
        negated_score, index = heap[0]
        if decayed_scores[index] < min_score:
            heappop(heap)
        elif decayed_scores[index] < -negated_score:
            # Scores only decrease, so a stale entry needs an update only when it reaches the top.
            heapreplace(heap, (-decayed_scores[index], index))
        else:
            heappop(heap)
            results.append((input_indices[index], decayed_scores[index]))
            shape = shapes[index]
            for candidate in remaining_shapes.remove_and_query(index):
                overlap = iou(shape, shapes[candidate])
                if is_gaussian:
                    decayed_scores[candidate] *= exp(overlap * overlap / negative_sigma)
                elif overlap >= threshold:
                    decayed_scores[candidate] *= 1.0 - overlap
                if decayed_scores[candidate] < min_score:
                    remaining_shapes.remove_index(candidate)
    return results
