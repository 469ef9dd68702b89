"""Average precision (AP) and average recall (AR), computed from the matches of each class."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import fsum, inf
from typing import NamedTuple

from .._utils.lists import select_items
from .matching import ClassMatches
from .protocols import EvaluationProtocol


class ClassMetrics(NamedTuple):
    """The metrics of one class in one area range."""

    ap_by_threshold: list[float]
    true_positives: list[tuple[int, int]]
    """For each, its rank in its image and the number of thresholds at which it is one."""
    truth_count: int

    def compute_recall(self, max_detections: float = inf) -> float:
        """Return the mean recall over the thresholds, with `max_detections` for each image."""
        return sum(count for rank, count in self.true_positives if rank < max_detections) / (
            self.truth_count * len(self.ap_by_threshold)
        )


def compute_class_metrics(
    class_matches: ClassMatches, prediction_areas: Sequence[float], protocol: EvaluationProtocol
) -> list[ClassMetrics | None]:
    """Return the metrics for each area range, or None for one without counted ground truth."""
    threshold_count = len(protocol.iou_thresholds)
    range_mask = (1 << threshold_count) - 1
    # Predictions that rank below the last match affect no metric.
    last_rank = class_matches.matches[-1].rank if class_matches.matches else -1
    areas = select_items(prediction_areas, class_matches.ranked_indices[: last_rank + 1])
    metrics: list[ClassMetrics | None] = []
    for range_index, (min_area, max_area) in enumerate(protocol.area_ranges):
        shift = range_index * threshold_count
        truth_count = sum((mask >> shift) & 1 for mask in class_matches.counted_masks.values())
        if not truth_count:
            metrics.append(None)
            continue
        ranks_in_range = [
            rank for rank, area in enumerate(areas) if area <= max_area and area >= min_area
        ]
        steps, true_positives = [], []
        for rank, rank_in_image, true_positive_mask, matched_mask, _, _ in class_matches.matches:
            true_positive_mask = (true_positive_mask >> shift) & range_mask
            matched_mask = (
                (matched_mask >> shift) & range_mask if min_area <= areas[rank] <= max_area else 0
            )
            if true_positive_mask or matched_mask:
                steps.append((bisect_right(ranks_in_range, rank), true_positive_mask, matched_mask))
                true_positives.append((rank_in_image, true_positive_mask.bit_count()))
        weights = _compute_recall_weights(truth_count, protocol.recall_points)
        curves = (_compute_precisions(steps, 1 << bit) for bit in range(threshold_count))
        metrics.append(
            ClassMetrics(
                [_average_precisions(curve, weights) if curve else 0.0 for curve in curves],
                true_positives,
                truth_count,
            )
        )
    return metrics


def _compute_precisions(steps: list[tuple[int, int, int]], threshold_bit: int) -> list[float]:
    """Return the precision at each true positive. Between them it only falls.

    Each of `steps` is a match: the number of predictions in the area range up to it, its true
    positive mask, and its matched mask, which is 0 outside the area range.
    """
    precisions = []
    true_positive_count = matched_count = 0
    for in_range_count, true_positive_mask, matched_mask in steps:
        if matched_mask & threshold_bit:
            matched_count += 1
        if true_positive_mask & threshold_bit:
            true_positive_count += 1
            # A false positive is in the area range and matches nothing.
            precisions.append(
                true_positive_count / (true_positive_count + in_range_count - matched_count)
            )
    return precisions


def _compute_recall_weights(truth_count: int, recall_points: tuple[float, ...] | None) -> list[int]:
    """Return, for each successive true positive, how many `recall_points` it is first to reach."""
    if recall_points is None:
        return [1] * truth_count
    totals = [
        bisect_right(recall_points, count / truth_count) for count in range(1, truth_count + 1)
    ]
    return [total - previous_total for previous_total, total in pairwise([0, *totals])]


def _average_precisions(precisions: list[float], weights: list[int]) -> float:
    """Return the weighted mean of the interpolated `precisions`, which are 0 after the last."""
    max_precision = total = 0.0
    for index in range(len(precisions) - 1, -1, -1):
        if precisions[index] > max_precision:
            max_precision = precisions[index]
        total += max_precision * weights[index]
    return total / sum(weights)


def compute_mean(values: Iterable[float]) -> float | None:
    """Return the mean of `values`, or None if there are none."""
    values = list(values)
    return fsum(values) / len(values) if values else None


def compute_coco_stats(
    metrics_by_class: list[list[ClassMetrics | None]], protocol: EvaluationProtocol
) -> dict[str, float | None]:
    """Return COCO's twelve metrics, each a mean over the classes for which it is defined."""
    all_areas, *area_ranges = (
        [metrics for class_metrics in metrics_by_class if (metrics := class_metrics[range_index])]
        for range_index in range(len(protocol.area_ranges))
    )
    max_detections = protocol.max_detections or 0
    limits = [limit for limit in (1, 10, max_detections) if limit <= max_detections]
    by_size = dict(zip("sml", area_ranges, strict=True))
    return {
        "AP": compute_mean_ap(all_areas),
        "AP50": compute_ap_at_threshold(0.5, all_areas, protocol),
        "AP75": compute_ap_at_threshold(0.75, all_areas, protocol),
        **{f"AP{size}": compute_mean_ap(group) for size, group in by_size.items()},
        **{f"AR{n}": compute_mean(m.compute_recall(n) for m in all_areas) for n in limits},
        **{
            f"AR{size}": compute_mean(m.compute_recall() for m in group)
            for size, group in by_size.items()
        },
    }


def compute_mean_ap(class_metrics: Iterable[ClassMetrics | None]) -> float | None:
    """Return AP averaged over the thresholds, and over the classes that have ground truth."""
    return compute_mean(
        ap for metrics in class_metrics if metrics for ap in metrics.ap_by_threshold
    )


def compute_ap_at_threshold(
    threshold: float, class_metrics: Iterable[ClassMetrics | None], protocol: EvaluationProtocol
) -> float | None:
    """Return the mean AP at one IoU `threshold`, or None if `protocol` does not include it."""
    indices = [i for i, value in enumerate(protocol.iou_thresholds) if value == threshold]
    return compute_mean(m.ap_by_threshold[i] for m in class_metrics if m for i in indices)
