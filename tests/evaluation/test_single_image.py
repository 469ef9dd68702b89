import tracemalloc

import pytest
import reference
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from strategies import DISJOINT, HALF_OF_A, A, detections
from textbook import greedy_matching

from boxlap import Box, Matches, box_iou, intersection_area, match_boxes


@given(detections())
def test_match_boxes_matches_textbook(any_units, case):
    boxes, scores, _, threshold = case
    copies = [reference.Box(*box) for box in boxes]
    expected = greedy_matching.match_boxes(copies[::2], copies[1::2], scores[1::2], threshold)
    actual = match_boxes(boxes[::2], boxes[1::2], scores=scores[1::2], iou_threshold=threshold)
    assert actual.pairs == expected


@pytest.mark.parametrize(
    ("truths", "predictions", "scores", "expected"),
    make_cases(
        by_score=(
            [DISJOINT, A],
            [A, HALF_OF_A, A, A],
            [1, 2, 1, 1],
            Matches([(1, 1, 0.5)], [0, 2, 3], [0], 1 / 4, 1 / 2, 1 / 3),
        ),
        empty=([], [], None, Matches([], [], [], 1, 1, 1)),
        no_predictions=([A], [], None, Matches([], [], [0], precision=1, recall=0, f1=0)),
        no_truths=([], [A], None, Matches([], [0], [], precision=0, recall=1, f1=0)),
    ),
)
def test_match_boxes_returns_expected_matches(truths, predictions, scores, expected):
    assert match_boxes(truths, predictions, scores=scores) == expected


@pytest.mark.parametrize(
    ("truths", "predictions", "threshold", "expected"),
    make_cases(
        highest_iou=([A], [HALF_OF_A, A], 0.5, [(0, 1, 1)]),
        ties_in_input_order=([A, A], [A, A], 0.5, [(0, 0, 1), (1, 1, 1)]),
        below_threshold=([A], [Box(0, 0, 10, 4.99)], 0.5, []),
        touching=([A], [Box(10, 0, 20, 10)], 0, []),
    ),
)
def test_match_boxes_without_scores_returns_expected_pairs(
    truths, predictions, threshold, expected
):
    assert match_boxes(truths, predictions, iou_threshold=threshold).pairs == expected


@given(detections(), st.booleans())
def test_match_boxes_matches_definition(deep_index, any_units, case, has_scores):
    *columns, threshold = case
    truths, _, truth_labels = (column[::2] for column in columns)
    predictions, scores, labels = (column[1::2] for column in columns)
    candidates = [
        (i, j, box_iou(truth, prediction))
        for i, truth in enumerate(truths)
        for j, prediction in enumerate(predictions)
        if truth_labels[i] == labels[j] and intersection_area(truth, prediction) > 0
    ]
    candidates.sort(key=lambda pair: -pair[2])
    if has_scores:
        candidates.sort(key=lambda pair: (-scores[pair[1]], pair[1]))
    expected = []
    for i, j, iou in candidates:
        if iou >= threshold and all(i != pair[0] and j != pair[1] for pair in expected):
            expected.append((i, j, iou))

    options = {
        "truth_labels": truth_labels,
        "prediction_labels": labels,
        "iou_threshold": threshold,
    }
    matches = match_boxes(truths, predictions, scores=scores if has_scores else None, **options)
    assert matches.pairs == expected
    assert sorted(matches.missed + [i for i, _, _ in expected]) == list(range(len(truths)))
    assert sorted(matches.false_positives + [j for _, j, _ in expected]) == list(
        range(len(predictions))
    )


def test_match_boxes_with_scores_uses_linear_memory_on_dense_cluster():
    boxes = [A.translate(i / 1000, 0) for i in range(200)]
    tracemalloc.start()
    matches = match_boxes(boxes, boxes, scores=[1] * 200)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matches.f1 == 1
    assert peak_bytes < 200 * 2000  # Storing every pair would take 200 * 200 * 90 bytes.


@pytest.mark.parametrize(
    ("options", "prefix"),
    make_cases(
        label_types=(
            {"truth_labels": [b"x"], "prediction_labels": ["x"]},
            "a label is b'x' in truth_labels but 'x' in prediction_labels",
        ),
        only_truth_labels=({"truth_labels": [1]}, "truth_labels and prediction_labels"),
        only_prediction_labels=({"prediction_labels": [1]}, "truth_labels and prediction_labels"),
        score_count=({"scores": [1, 1]}, "scores has length 2 but predictions has length 1"),
        truth_label_count=(
            {"truth_labels": [], "prediction_labels": [1]},
            "truth_labels has length 0 but truths",
        ),
        prediction_label_count=(
            {"truth_labels": [1], "prediction_labels": []},
            "prediction_labels has length 0 but predictions",
        ),
    ),
)
def test_match_boxes_raises_on_invalid_argument(options, prefix):
    with assert_raises(ValueError, prefix=prefix):
        match_boxes([A], [A], **options)
