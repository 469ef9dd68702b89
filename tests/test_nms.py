import math

import pytest
import reference
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from strategies import DISJOINT, HALF_OF_A, A, detections, make_large_scene

import boxlap
from boxlap import Box, box_iou, intersection_area, non_max_suppression, suppression_groups

parametrize_function = pytest.mark.parametrize(
    "function", [non_max_suppression, suppression_groups]
)


def run_reference_nms(boxes, scores, *thresholds):
    reference_boxes = [reference.Box(*box) for box in boxes]
    return reference.non_max_suppression(reference_boxes, scores, *thresholds)


@parametrize_function
@pytest.mark.parametrize(
    ("boxes", "scores", "options", "expected"),
    make_cases(
        empty=([], [], {}, []),
        tie_keeps_first=([A, A, A], [1, 1, 1], {}, [0]),
        equal_iou_suppresses=([A, HALF_OF_A, Box(0, 0, 10, 4.99)], [2, 1, 1], {}, [0, 2]),
        suppress_equal_false=([A, HALF_OF_A], [2, 1], {"suppress_equal": False}, [0, 1]),
        nothing_exceeds_1=([A, A], [2, 1], {"iou_threshold": 1, "suppress_equal": False}, [0, 1]),
        threshold_0=(
            [A, Box(10, 0, 20, 10), Box(9, 9, 10, 30)],
            [3, 2, 1],
            {"iou_threshold": 0},
            [0, 1],
        ),
        only_kept_suppress=([A, A.translate(3, 0), A.translate(6, 0)], [3, 2, 1], {}, [0, 2]),
        infinite_scores=([A, DISJOINT, A, DISJOINT], [-math.inf, -2, -1, math.inf], {}, [3, 2]),
        equal_score_passes=([A, A, DISJOINT], [0.1, 0.2, 0.3], {"score_threshold": 0.2}, [2, 1]),
        max_boxes_spans_labels=(
            [A, A, DISJOINT, HALF_OF_A],
            [4, 3, 2, 1],
            {"labels": list("xxxy"), "max_boxes": 2},
            [0, 2],
        ),
        huge_max_boxes=([A, DISJOINT], [1, 2], {"max_boxes": 10**30}, [1, 0]),
        ios=([A, Box(1, 1, 3, 3)], [2, 1], {"measure": "ios"}, [0]),
        diou=([A, HALF_OF_A], [2, 1], {"measure": "DIoU"}, [0, 1]),
    ),
)
def test_nms_keeps_expected_indices(function, boxes, scores, options, expected):
    assert list(function(boxes, scores, **options)) == expected


def test_nms_at_threshold_0_keeps_touching_candidates():
    boxes = [A.translate(10 * i, 0) for i in range(600)]
    assert non_max_suppression(boxes, [1] * 600, 0) == list(range(600))


@pytest.mark.parametrize(("scores", "expected"), [([2, 1], [0]), ([1, 2], [1])], ids=str)
def test_nms_suppresses_iou_that_rounds_to_threshold(scores, expected):
    boxes = Box(0, 0, 0.15, 0.9), Box(0, 0, 0.30000000000000004, 0.9)
    assert non_max_suppression(boxes, scores, box_iou(*boxes)) == expected


@given(detections(), st.sampled_from([None, 0.25, 0.5]))
def test_nms_matches_reference(deep_index, case, score_threshold):
    boxes, scores, _, threshold = case
    actual = non_max_suppression(boxes, scores, threshold, score_threshold=score_threshold)
    assert actual == run_reference_nms(boxes, scores, threshold, score_threshold)


@pytest.mark.parametrize("threshold", [0.05, 0.5])
def test_nms_matches_reference_on_large_scene(threshold):
    arguments = *make_large_scene(500), threshold
    assert non_max_suppression(*arguments) == run_reference_nms(*arguments)


@given(
    detections(),
    st.sampled_from(["iou", "ios", "diou"]),
    st.booleans(),
    st.none() | st.integers(0, 5),
)
def test_suppression_groups_matches_definition(
    deep_index, case, measure, suppress_equal, max_boxes
):
    boxes, scores, labels, threshold = case

    def can_suppress(i, j):
        overlap = getattr(boxlap, f"box_{measure}")(boxes[i], boxes[j])
        is_reached = overlap >= threshold if suppress_equal else overlap > threshold
        return is_reached and labels[i] == labels[j] and intersection_area(boxes[i], boxes[j]) > 0

    groups = {}
    for j in sorted(range(len(boxes)), key=lambda j: -scores[j]):
        if scores[j] >= 0.1:
            groups.setdefault(next((i for i in groups if can_suppress(i, j)), j), []).append(j)
    expected = list(groups.items())[:max_boxes]

    options = {"labels": labels, "measure": measure, "suppress_equal": suppress_equal}
    options |= {"max_boxes": max_boxes, "score_threshold": 0.1}
    assert list(suppression_groups(boxes, scores, threshold, **options).items()) == expected
    assert non_max_suppression(boxes, scores, threshold, **options) == [i for i, _ in expected]


@parametrize_function
@pytest.mark.parametrize(
    ("name", "value", "expectation"),
    [
        ("measure", "ioa", "'iou', 'ios', 'diou'"),
        ("score_threshold", math.nan, "NaN"),
        ("max_boxes", -1, "at least 0"),
        ("iou_threshold", 1.1, "from 0 to 1"),
    ],
)
def test_nms_validates_options_before_rows(function, name, value, expectation):
    with assert_raises(ValueError, expectation, prefix=f"{name} = {value!r}"):
        function([None], [1], **{name: value})
