"""Brute-force COCO and VOC evaluation of COCO rows, with one matching for each setting."""

from math import inf
from statistics import fmean

from textbook.average_precision import COCO_RECALLS, VOC07_RECALLS, compute_average_precision

from boxlap import box_iou, intersection_area

THRESHOLDS = [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95]
AREA_RANGES = {"": (0, inf), "s": (0, 1024), "m": (1024, 9216), "l": (9216, inf)}


def _compute_area(record):
    return record["bbox"][2] * record["bbox"][3]


def _compute_coco_overlap(prediction, truth):
    intersection = intersection_area(prediction["bbox"], truth["bbox"], format="coco")
    union = _compute_area(prediction) + _compute_area(truth) - intersection
    return intersection and intersection / (
        _compute_area(prediction) if truth["iscrowd"] else union
    )


def _match_coco(truths, predictions, threshold, min_area, max_area, max_detections):
    """Return whether each counted prediction is a true positive, and the counted truth count."""
    is_counted = [
        not truth["iscrowd"] and min_area <= truth["area"] <= max_area for truth in truths
    ]
    matched_indices, flags, image_ids = set(), [], []
    for prediction in sorted(predictions, key=lambda p: (-p["score"], p["image_id"])):
        image_ids.append(prediction["image_id"])
        if image_ids.count(prediction["image_id"]) > max_detections:
            continue
        candidates = [
            (is_counted[index], overlap, index)
            for index, truth in enumerate(truths)
            if truth["image_id"] == prediction["image_id"]
            and (truth["iscrowd"] or index not in matched_indices)
            and (overlap := _compute_coco_overlap(prediction, truth)) >= threshold
        ]
        if candidates:
            is_true_positive, _, index = max(candidates)
            matched_indices.add(index)
            flags += [True] * is_true_positive
        elif min_area <= _compute_area(prediction) <= max_area:
            flags.append(False)
    return flags, sum(is_counted)


def _match_voc(truths, predictions, threshold):
    is_counted = [not (truth["iscrowd"] or truth["difficult"]) for truth in truths]
    matched_indices, flags = set(), []
    for prediction in sorted(predictions, key=lambda p: -p["score"]):
        overlaps = {
            index: box_iou(truth["bbox"], prediction["bbox"], format="coco")
            for index, truth in enumerate(truths)
            if truth["image_id"] == prediction["image_id"]
        }
        best_index = max(overlaps, key=overlaps.get, default=None)
        if best_index is None or overlaps[best_index] < threshold:
            flags.append(False)
        elif is_counted[best_index]:
            flags.append(best_index not in matched_indices)
            matched_indices.add(best_index)
    return flags, sum(is_counted)


def _split_by_class(truths, predictions):
    return [
        [
            [r for r in records if r["category_id"] == category_id]
            for records in (truths, predictions)
        ]
        for category_id in {truth["category_id"] for truth in truths}
    ]


def _compute_mean(values):
    return fmean(values) if values else None


def compute_coco_stats(truths, predictions, max_detections):
    def match_classes(size="", thresholds=THRESHOLDS, limit=max_detections):
        results = (
            _match_coco(*class_records, threshold, *AREA_RANGES[size], limit)
            for class_records in _split_by_class(truths, predictions)
            for threshold in thresholds
        )
        return [(flags, truth_count) for flags, truth_count in results if truth_count]

    def compute_ap(results):
        return _compute_mean([compute_average_precision(*r, COCO_RECALLS) for r in results])

    def compute_ar(results):
        return _compute_mean([sum(flags) / truth_count for flags, truth_count in results])

    by_size = {size: match_classes(size) for size in AREA_RANGES}
    return {
        **{f"AP{size}": compute_ap(results) for size, results in by_size.items()},
        **{f"AR{size or max_detections}": compute_ar(results) for size, results in by_size.items()},
        **{f"AP{n}": compute_ap(match_classes(thresholds=[n / 100])) for n in (50, 75)},
        **{f"AR{limit}": compute_ar(match_classes(limit=limit)) for limit in (1, 10)},
    }


def compute_voc_mean_ap(truths, predictions, threshold, is_voc07):
    results = [_match_voc(*records, threshold) for records in _split_by_class(truths, predictions)]
    recalls = VOC07_RECALLS if is_voc07 else None
    return _compute_mean([compute_average_precision(*r, recalls) for r in results if r[1]])
