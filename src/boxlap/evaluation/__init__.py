"""Evaluation of a detector against ground truth."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Literal, SupportsFloat

from .._geometry.formats import FormatName
from .._parsing.labels import ClassNames
from .dataset import RecordsLike, parse_dataset
from .localization import mean_iou
from .matching import match_dataset
from .outcomes import ClassOutcomes
from .precision import (
    compute_ap_at_threshold,
    compute_class_metrics,
    compute_coco_stats,
    compute_mean_ap,
)
from .protocols import COCO_AREA_LIMITS, parse_protocol
from .report import ClassReport, Counts, Hit, Mistake, Report
from .single_image import Matches, match_boxes

__all__ = [
    "ClassReport",
    "Counts",
    "Hit",
    "Matches",
    "Mistake",
    "Report",
    "evaluate",
    "match_boxes",
    "mean_iou",
]


def evaluate(
    truths: RecordsLike,
    predictions: RecordsLike,
    *,
    format: FormatName | None = None,
    truth_format: FormatName | None = None,
    protocol: Literal["coco", "voc", "voc07"] | str = "coco",
    iou_threshold: float | Iterable[float] | None = None,
    max_detections: int | None = None,
    image_ids: Iterable[Hashable] | None = None,
    names: ClassNames | None = None,
    area_limits: Iterable[SupportsFloat] = COCO_AREA_LIMITS,
    class_agnostic: bool = False,
) -> Report:
    """Return a `Report` with a detector's mean average precision (mAP) and its errors.

    Args:
        truths: The ground truth: a loaded COCO file; a list or table of records with `image_id`,
            `category_id`, and `bbox` or a column for each coordinate; or a dict for each image with
            `boxes` and `labels`. It may also have `area`, `iscrowd` and `difficult`.
        predictions: Any of the same forms, with `score` or `scores` in addition.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        truth_format: The format of `truths`, if it differs from `format`.
        protocol: "coco", "voc" (all recall points) or "voc07" (11 recall points).
        iou_threshold: The minimum IoU of a match, or a list of such thresholds to average over. The
            default is COCO's ten thresholds, or VOC's 0.5.
        max_detections: The maximum number of predictions per image and class. For COCO, it is 100.
        image_ids: The images to evaluate. The default is all.
        names: The name of each class number, as a list or a mapping, to match classes by name.
        area_limits: The two areas that separate small, medium and large objects.
        class_agnostic: If True, classes are ignored, and every box has the class "all".

    Raises:
        ValueError: If a record is invalid, or if the columns, image ids or classes are ambiguous.

    >>> truth = {"image_id": 1, "category_id": "cat", "bbox": (0, 0, 10, 10)}
    >>> prediction = {**truth, "bbox": (0, 0, 10, 7), "score": 0.9}
    >>> report = evaluate([truth], [prediction], format="coco")
    >>> report.mean_ap, report.stats["AP50"], report.stats["AP75"]
    (0.5, 1.0, 0.0)
    """
    rules = parse_protocol(protocol, iou_threshold, max_detections, area_limits, class_agnostic)
    dataset = parse_dataset(truths, predictions, (truth_format, format), image_ids, names, rules)
    has_area_metrics = not dataset.has_normalized_format and (
        dataset.has_pixel_areas or not rules.requires_pixels
    )
    class_reports, metrics_by_class = {}, []
    for category_id, class_matches in match_dataset(dataset, rules).items():
        metrics, *area_metrics = compute_class_metrics(
            class_matches, dataset.predictions.areas, rules
        )
        metrics_by_class.append([metrics, *(m if has_area_metrics else None for m in area_metrics)])
        class_reports[category_id] = ClassReport(
            dataset.class_names[category_id],
            compute_mean_ap([metrics]),
            compute_ap_at_threshold(0.5, [metrics], rules),
            metrics.truth_count if metrics else 0,
            ClassOutcomes(dataset, class_matches, rules.area_ranges[0]),
        )
    mean_ap = compute_mean_ap(metrics for metrics, *_ in metrics_by_class)
    return Report(
        mean_ap,
        compute_coco_stats(metrics_by_class, rules) if rules.is_coco else {},
        class_reports,
        dataset,
        rules,
    )
