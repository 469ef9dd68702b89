"""The strategies generate the edge cases on which the property tests depend."""

from collections import Counter
from itertools import combinations

from hypothesis import given, settings
from quad_strategies import (
    compute_exact_area,
    compute_exact_intersection_area,
    is_concave,
    quad_pairs,
)
from records import datasets, make_options
from strategies import detections

from boxlap import box_ios, box_iou, evaluate, intersection_area


def test_detections_strategy_generates_edge_cases():
    counts = Counter()

    @given(detections())
    def count_cases(case):
        boxes, scores, _, threshold = case
        for (a, score_a), (b, score_b) in combinations(zip(boxes, scores, strict=True), 2):
            is_adjacent = a.xmax == b.xmin and a.ymin == b.ymin
            counts["touching"] += is_adjacent and a.area > 0 and b.area > 0
            counts["nested"] += a != b and box_ios(a, b) == 1
            counts["identical"] += a == b and a.area > 0
            counts["degenerate"] += a.area == 0
            counts["tied"] += score_a == score_b and intersection_area(a, b) > 0
            counts["on the threshold"] += 0 < box_iou(a, b) == threshold < 1

    count_cases()
    assert len(counts) == 6
    assert min(counts.values()) >= 20, counts


def test_datasets_strategy_generates_edge_cases():
    counts = Counter()

    @given(datasets)
    def count_cases(dataset):
        report = evaluate(*dataset, **make_options(dataset, max_detections=11))
        totals = report.counts(0)
        counts["on a threshold"] += any(hit.iou in (0.5, 0.75) for hit in report.hits(0))
        counts["over max_detections"] += "max_detections" in "".join(report.notes)
        counts["crowd"] += any(record["iscrowd"] for record in dataset[0])
        counts["all outcomes"] += (
            min(totals.true_positives, totals.false_positives, totals.missed) > 0
        )

    count_cases()
    assert min(counts.values()) >= 3, counts


def test_quad_pairs_strategy_generates_edge_cases():
    counts = Counter()

    @settings(max_examples=400)
    @given(quad_pairs())
    def count_cases(pair):
        a, b = pair
        intersection = compute_exact_intersection_area(a, b)
        areas = compute_exact_area(a), compute_exact_area(b)
        counts["common edge"] += len(set(a) & set(b)) == 2 and min(areas) > 0 and not intersection
        counts["nearly parallel"] += 1 - 1e-6 < box_iou(a, b) < 1
        counts["nested"] += 0 < intersection == min(areas) < max(areas)
        counts["concave"] += is_concave(a) and intersection > 0
        counts["triangle"] += len(set(a)) == 3 and intersection > 0
        counts["degenerate"] += a.area == 0
        counts["distant"] += a.bounds.xmin > 1e6 * a.bounds.width and intersection > 0

    count_cases()
    assert min(counts.values()) >= 2, counts
