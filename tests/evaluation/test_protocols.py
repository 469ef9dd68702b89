"""Each rule of the protocols on a minimal case, and then all rules against brute force."""

import itertools
import json

import numpy as np
import pytest
import reference_evaluation
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from pycocotools_cases import CASES_PATH, to_coco
from records import datasets, make_options, make_prediction, make_truth, protocols
from strategies import DISJOINT, HALF_OF_A, A

from boxlap import Box, evaluate

LEFT, RIGHT = A.translate(-2, 0), A.translate(2, 0)
FALSE_POSITIVES = [make_prediction(DISJOINT)] * 100
NEGATIVE_SIZE_ROWS = [[0, 0, -1, 10], [0, 0, 10, -1], [10, 10, -10, -10]]
parametrize_protocol = pytest.mark.parametrize("protocol", ["coco", "voc"])


def count_outcomes(truths, predictions, **options):
    """Return the numbers of true positives, false positives and false negatives."""
    counts = evaluate(truths, predictions, **options).counts(0)
    return counts.true_positives, counts.false_positives, counts.missed


def make_disjoint_boxes(count):
    return [A.translate(20 * i, 0) for i in range(count)]


def evaluate_boxes(truth_boxes, predicted_boxes, **options):
    return evaluate(map(make_truth, truth_boxes), map(make_prediction, predicted_boxes), **options)


@pytest.mark.parametrize("height", range(10, 20))
def test_coco_counts_iou_exactly_on_each_threshold(height):
    assert evaluate_boxes([Box(0, 0, 20, 20)], [Box(0, 0, 20, height)]).mean_ap == (height - 9) / 10


def test_coco_ninth_threshold_is_just_below_0_9():
    assert evaluate_boxes([Box(0, 0, 1, 1)], [Box(0, 0, 1, 0.8999999999999999)]).mean_ap == 0.9


def test_coco_recall_points_are_multiples_of_0_01():
    boxes = make_disjoint_boxes(10)  # 70 * 0.01 exceeds 0.7, so a recall of 0.7 reaches 70 points.
    assert evaluate_boxes(boxes, boxes[:7]).mean_ap == pytest.approx(70 / 101)


def test_coco_uses_stated_area_for_area_ranges():
    stats = evaluate_boxes([[0.7, 0.7, 32, 32]], [[0.7, 0.7, 32, 32]], format="coco").stats
    assert (stats["APs"], stats["APm"], stats["APl"]) == (1, 1, None)


@pytest.mark.parametrize(
    ("truths", "predictions", "options", "coco_counts", "voc_counts"),
    make_cases(
        stated_area=(
            [make_truth([0.2, 0, 0.6, 1])],
            [make_prediction([0.2, 0, 0.3, 1])],
            {"format": "coco"},
            (1, 0, 0),
            (0, 1, 1),
        ),
        rounding_at_threshold_1=(
            [make_truth(A)],
            [make_prediction(Box(0, 0, 10, 10 - 1e-11))],
            {"iou_threshold": 1},
            (1, 0, 0),
            (0, 1, 1),
        ),
        second_best_truth=(
            [make_truth(A), make_truth(LEFT)],
            [make_prediction(A)] * 2,
            {},
            (2, 0, 0),
            (1, 1, 1),
        ),
        default_max_detections=(
            [make_truth(A)],
            [make_prediction(A, 0.1), *FALSE_POSITIVES],
            {},
            (0, 100, 1),
            (1, 100, 0),
        ),
        difficult=([make_truth(A, difficult=True, ignore=1)], [], {}, (0, 0, 1), (0, 0, 0)),
    ),
)
def test_coco_and_voc_differ(truths, predictions, options, coco_counts, voc_counts):
    assert count_outcomes(truths, predictions, **options) == coco_counts
    assert count_outcomes(truths, predictions, protocol="voc", **options) == voc_counts


@pytest.mark.parametrize(
    ("truths", "predictions", "options", "expected"),
    make_cases(
        crowd_ignores_nested_predictions=(
            [make_truth(A, iscrowd=1)],
            [*[make_prediction(Box(0, 0, 2, 2))] * 2, make_prediction(Box(8, 0, 14, 2))],
            {},
            (0, 1, 0),
        ),
        higher_max_detections=(
            [make_truth(A)],
            [make_prediction(A, 0.1), *FALSE_POSITIVES],
            {"max_detections": 101},
            (1, 100, 0),
        ),
        voc_max_detections=(
            [make_truth(A)],
            [make_prediction(A)] * 2,
            {"protocol": "voc", "max_detections": 1},
            (1, 0, 0),
        ),
        max_detections_per_image_and_class=(
            [make_truth(A, 2), make_truth(A, 1, 2)],
            [make_prediction(A, 0, 2), make_prediction(A, 0, 1, 2), *FALSE_POSITIVES],
            {},
            (2, 100, 0),
        ),
        ignored_predictions_use_max_detections=(
            [make_truth(A), make_truth(DISJOINT, iscrowd=1)],
            [*FALSE_POSITIVES, make_prediction(A, 0.1)],
            {},
            (0, 0, 1),
        ),
        counted_truth_before_ignored=(
            [make_truth(A, iscrowd=1), make_truth(HALF_OF_A)],
            [make_prediction(A)],
            {},
            (1, 0, 0),
        ),
        stated_areas_without_union=(
            [make_truth([2.0**52, 2.0**52, 0.625, 0.8])],
            [make_prediction([2.0**52, 2.0**52, 0.625, 0.8])],
            {"format": "coco"},
            (0, 1, 1),
        ),
        devkit_includes_both_ends=(
            [make_truth([1, 1, 2, 2])],
            [make_prediction([1, 1, 2, 1])],
            {"protocol": "voc", "format": "voc_devkit"},
            (1, 0, 0),
        ),
        voc_format_excludes_end=(
            [make_truth([1, 1, 2, 2])],
            [make_prediction([1, 1, 2, 1])],
            {"protocol": "voc", "format": "voc"},
            (0, 1, 1),
        ),
        iou_that_underflows=(
            [make_truth(Box(0, 0, 1e-100, 1e-100)), make_truth(A, 2)],
            [make_prediction(Box(0, 0, 1e100, 1e100))],
            {"iou_threshold": 0},
            (1, 0, 1),
        ),
    ),
)
def test_evaluate_counts_expected_outcomes(truths, predictions, options, expected):
    assert count_outcomes(truths, predictions, **options) == expected


@parametrize_protocol
@pytest.mark.parametrize("row", [[0.7, 0.7, 0.1, 0.1], [0.1, 0.1, 0.2, 0.2]], ids=str)
def test_box_matches_itself_at_threshold_1(protocol, row):
    report = evaluate_boxes([row], [row], format="coco", protocol=protocol, iou_threshold=1)
    assert 1 - 1e-12 < report.counts(0).mean_iou <= 1


def test_area_range_uses_area_field_and_includes_both_ends():
    stats = evaluate([make_truth(A, area=96**2)], [make_prediction(A)]).stats
    assert (stats["APs"], stats["APm"], stats["APl"]) == (None, 1, 1)


def test_false_positive_counts_only_in_its_area_range():
    report = evaluate(
        [make_truth(A)], [make_prediction(Box(50, 50, 99, 99)), make_prediction(A, 0.1)]
    )
    assert (report.mean_ap, report.classes[1].ap, report.stats["APs"]) == (0.5, 0.5, 1)


@parametrize_protocol
def test_evaluate_has_no_maximum_area(protocol):
    box = Box(0, 0, 1e5, 1.1e5)  # pycocotools ignores an area above 1e10.
    assert count_outcomes(
        [make_truth(box)], [make_prediction(box.translate(2e5, 0))], protocol=protocol
    ) == (0, 1, 1)
    assert evaluate_boxes([box], [box]).stats["APl"] == 1


@parametrize_protocol
@pytest.mark.parametrize("boxes", [(A, LEFT), (LEFT, A)], ids=["first", "last"])
def test_prediction_matches_truth_with_highest_iou(protocol, boxes):
    [hit] = evaluate_boxes(boxes, [A], protocol=protocol).hits(0)
    assert boxes[hit.truth] == A


def test_truth_outside_area_range_matches_only_once():
    truths = [make_truth(A, area=5000), make_truth(DISJOINT)]
    predictions = [make_prediction(A), make_prediction(A), make_prediction(DISJOINT, 0.1)]
    assert evaluate(truths, predictions).stats["APs"] == 0.5


@pytest.mark.parametrize(("protocol", "unmatched_index"), [("coco", 0), ("voc", 1)])
@pytest.mark.parametrize("boxes", [(LEFT, RIGHT), (RIGHT, LEFT)], ids=["left", "right"])
def test_iou_tie_matches_last_truth_in_coco_and_first_in_voc(protocol, unmatched_index, boxes):
    errors = evaluate_boxes(boxes, [A], protocol=protocol).errors(0)
    assert [error.truth for error in errors] == [unmatched_index]


@pytest.mark.parametrize(("protocol", "expected"), [("coco", 1), ("voc", 0.5)])
def test_score_tie_goes_by_image_id_in_coco_and_input_order_in_voc(protocol, expected):
    predictions = [make_prediction(A, image_id=2), make_prediction(A)]
    assert evaluate([make_truth(A)], predictions, protocol=protocol).mean_ap == expected


@pytest.mark.parametrize("protocol", ["coco", "voc", "VOC07"])
def test_mean_ap_includes_only_classes_with_truths(protocol):
    truths = [make_truth(A, id=0), make_truth(A, 1, 2)]
    predictions = [make_prediction(A), make_prediction(A, 1, 1, 3)]
    report = evaluate(truths, predictions, protocol=protocol)
    assert {key: result.ap for key, result in report.classes.items()} == {1: 1, 2: 0, 3: None}
    assert report.mean_ap == 0.5
    assert evaluate(truths, [], protocol=protocol).mean_ap == 0
    assert evaluate([], predictions, protocol=protocol).mean_ap is None


@pytest.mark.parametrize(
    ("protocol", "weight"), [("coco", 67 / 101), ("voc", 2 / 3), ("voc07", 7 / 11)]
)
def test_ap_interpolates_precision(protocol, weight):
    a, b, c = make_disjoint_boxes(3)  # Precision is 0, 1/2, 2/3, so it is 2/3 up to recall 2/3.
    report = evaluate_boxes((a, b, c), (DISJOINT, a, b), protocol=protocol)
    assert report.mean_ap == pytest.approx(weight * 2 / 3)


def test_stats_are_named_after_max_detections():
    stats = evaluate_boxes(*[make_disjoint_boxes(20)] * 2, max_detections=15).stats
    assert " ".join(stats) == "AP AP50 AP75 APs APm APl AR1 AR10 AR15 ARs ARm ARl"
    assert (stats["AR1"], stats["AR10"], stats["AR15"], stats["ARs"]) == (0.05, 0.5, 0.75, 0.75)


@pytest.mark.parametrize(
    ("max_detections", "limits"), [(1, [1]), (5, [1, 5]), (10, [1, 10])], ids=str
)
def test_stats_omit_recalls_above_max_detections(max_detections, limits):
    stats = evaluate_boxes(*[make_disjoint_boxes(20)] * 2, max_detections=max_detections).stats
    recalls = {key: value for key, value in stats.items() if key[2:].isdigit() and key[1] == "R"}
    assert recalls == {f"AR{limit}": limit / 20 for limit in limits}


def test_iou_threshold_replaces_default_thresholds():
    stats = evaluate_boxes([A], [Box(0, 0, 10, 8)], iou_threshold=0.75).stats
    assert (stats["AP"], stats["AP50"], stats["AP75"]) == (1, None, 1)


def test_single_iou_threshold_is_not_rounded():
    assert evaluate_boxes([A], [HALF_OF_A], iou_threshold=np.nextafter(0.5, 1)).mean_ap == 0


@given(datasets, protocols)
def test_iou_threshold_list_averages_single_thresholds(dataset, protocol):
    options = make_options(dataset, protocol=protocol)
    report = evaluate(*dataset, iou_threshold=iter([0.75, 0.3, 0.5, 0.3]), **options)
    reports = [evaluate(*dataset, iou_threshold=value, **options) for value in (0.3, 0.5, 0.75)]
    expected = None if report.mean_ap is None else sum(r.mean_ap for r in reports) / 3
    assert report.mean_ap == pytest.approx(expected, abs=1e-12)
    assert report.to_records(0) == reports[0].to_records(0)
    assert report.to_dict()["iou_thresholds"] == [0.3, 0.5, 0.75]


def test_iou_threshold_list_is_rounded():
    report = evaluate_boxes([A], [Box(0, 0, 10, 7.5)], iou_threshold=np.arange(0.5, 1.01, 0.05))
    assert (report.stats["AP75"], report.mean_ap) == (1, pytest.approx(6 / 11))


def test_iou_threshold_list_is_in_headline():
    assert "at IoU 0.5, 0.95," in repr(evaluate_boxes([A], [A], iou_threshold=(0.95, 0.5)))


def test_threshold_0_requires_intersection(deep_index):
    boxes = make_disjoint_boxes(5)
    predictions = [make_prediction(box.translate(10, 0)) for box in boxes]
    assert count_outcomes(map(make_truth, boxes), predictions, iou_threshold=0) == (0, 5, 5)


@pytest.mark.parametrize("flag", ["difficult", "iscrowd"])
def test_voc_ignores_predictions_whose_best_match_is_difficult(flag):
    truths = [make_truth(A, **{flag: 1}), make_truth(LEFT)]
    predictions = [make_prediction(A), make_prediction(A), make_prediction(Box(8, 0, 10, 2))]
    assert count_outcomes(truths, predictions, protocol="voc") == (0, 1, 1)


@pytest.mark.parametrize(
    ("count", "point_count"), list(enumerate([0, 2, 3, 3, 5, 6, 7, 8, 9, 10, 11]))
)
def test_voc07_samples_precision_at_devkit_recalls(count, point_count):
    boxes = make_disjoint_boxes(10)  # The recalls are the tenths, except one just above 0.3.
    report = evaluate_boxes(boxes, boxes[:count], protocol="voc07")
    assert (report.mean_ap, report.stats) == (point_count / 11, {})


@pytest.mark.parametrize(
    ("row", "false_positive_count"), list(zip(NEGATIVE_SIZE_ROWS, [0, 0, 1], strict=True)), ids=str
)
def test_coco_prediction_with_negative_size_overlaps_nothing(row, false_positive_count):
    # It is a false positive unless its area is negative, and so in no area range.
    truths = [make_truth(A), make_truth(A, iscrowd=1)]
    actual = count_outcomes(truths, [make_prediction(row)], format="coco", iou_threshold=0)
    assert actual == (0, false_positive_count, 1)
    errors = evaluate(truths, [make_prediction(row, category_id=2)], format="coco").errors(0)
    assert [error.kind for error in errors] == ["false_positive"] * false_positive_count + [
        "missed"
    ]


@pytest.mark.parametrize("row", NEGATIVE_SIZE_ROWS, ids=str)
def test_negative_size_raises_except_in_finite_coco_predictions(row):
    with assert_raises(ValueError, "negative"):
        evaluate_boxes([row], [], format="coco")
    with assert_raises(ValueError, "negative"):
        evaluate_boxes([], [row], format="coco", protocol="voc")
    with assert_raises(ValueError, "finite"):
        evaluate_boxes([], [[*row[:2], -1, np.nan]], format="coco")


@given(datasets, st.sampled_from([11, 100]))
def test_coco_matches_brute_force(deep_index, dataset, max_detections):
    stats = evaluate(*dataset, **make_options(dataset, max_detections=max_detections)).stats
    assert stats == pytest.approx(
        reference_evaluation.compute_coco_stats(*dataset, max_detections), abs=1e-12
    )


@given(datasets, st.sampled_from([0.3, 0.5]), st.sampled_from(["voc", "voc07"]))
def test_voc_matches_brute_force(deep_index, dataset, threshold, protocol):
    report = evaluate(*dataset, **make_options(dataset, protocol=protocol, iou_threshold=threshold))
    expected = reference_evaluation.compute_voc_mean_ap(*dataset, threshold, protocol == "voc07")
    assert report.mean_ap == pytest.approx(expected, abs=1e-12)


@given(datasets, protocols)
def test_perfect_predictions_have_map_1(dataset, protocol):
    objects = {(tuple(r["bbox"]), r["image_id"], r["category_id"]) for r in dataset[0]}
    records = [make_prediction(box, 1, *ids) for box, *ids in sorted(objects) if box[2]]
    assert evaluate(records, records, format="coco", protocol=protocol).mean_ap == (
        1 if records else None
    )


@given(datasets, protocols)
def test_lowest_scoring_false_positive_does_not_affect_map(dataset, protocol):
    truths, predictions = dataset
    expected = evaluate(*dataset, **make_options(dataset, protocol=protocol)).mean_ap
    options = {"format": "coco", "protocol": protocol, "image_ids": [2, 9, 77]}
    assert (
        evaluate(truths, [*predictions, make_prediction(DISJOINT, 0, 77)], **options).mean_ap
        == expected
    )


@given(datasets, protocols, st.randoms(use_true_random=True))
def test_evaluate_is_independent_of_input_order_without_ties(dataset, protocol, rng):
    truths = [
        {**r, "bbox": [value + rng.random() for value in r["bbox"]], "iscrowd": 0}
        for r in dataset[0]
    ]
    predictions = [{**record, "score": rng.random()} for record in dataset[1]]
    expected = evaluate(truths, predictions, **make_options(dataset, protocol=protocol))
    rng.shuffle(truths)
    rng.shuffle(predictions)
    report = evaluate(truths, predictions, **make_options(dataset, protocol=protocol))
    assert (report.mean_ap, report.stats) == (expected.mean_ap, expected.stats)


@pytest.mark.parametrize("case", json.loads(CASES_PATH.read_bytes()), ids=lambda case: case["name"])
def test_stats_match_pycocotools(case):
    stats = evaluate(*to_coco(case), format="coco").stats
    actual = [-1 if value is None else value for value in stats.values()]
    assert actual == pytest.approx(case["stats"], rel=0, abs=1e-12)


@pytest.mark.parametrize("unit", [1, 0.01])
@pytest.mark.parametrize(
    ("limits", "expected"), [((200, 300), "s"), ((50, 200), "m"), ((20, 50), "l")], ids=str
)
def test_area_limits_are_in_units_of_boxes(unit, limits, expected):
    box = A.scale(unit)
    stats = evaluate_boxes([box], [box], area_limits=[limit * unit**2 for limit in limits]).stats
    assert [size for size in "sml" if stats[f"AP{size}"]] == [expected]


@pytest.mark.parametrize(
    ("options", "error_type", "prefix"),
    make_cases(
        descending_limits=({"area_limits": (2, 1)}, ValueError, "area_limits = [2.0, 1.0]"),
        one_limit=({"area_limits": (1,)}, ValueError, "area_limits = [1.0]"),
        three_limits=({"area_limits": (1, 2, 3)}, ValueError, "area_limits = [1.0, 2.0, 3.0]"),
        negative_limit=({"area_limits": (-1, 2)}, ValueError, "area_limits = -1"),
        protocol=(
            {"protocol": "lvis"},
            ValueError,
            "protocol = 'lvis': expected one of 'coco', 'voc'",
        ),
        max_detections=({"max_detections": 0}, ValueError, "max_detections = 0"),
        no_thresholds=({"iou_threshold": []}, ValueError, "iou_threshold = []"),
        percentage=({"iou_threshold": [0.5, 50]}, ValueError, "iou_threshold[1] = 50"),
        infinite_thresholds=(
            {"iou_threshold": itertools.repeat(0.5)},
            ValueError,
            "iou_threshold = [0.5, ",
        ),
        string_threshold=({"iou_threshold": "0.5"}, TypeError, "iou_threshold = '0.5'"),
    ),
)
def test_evaluate_raises_on_invalid_option(options, error_type, prefix):
    with assert_raises(error_type, prefix=prefix):
        evaluate([], [], **options)
