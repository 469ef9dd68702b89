import math

import pytest
import reference
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from strategies import DISJOINT, HALF_OF_A, A, detections
from textbook.soft_nms import soft_nms as textbook_soft_nms

from boxlap import Box, soft_nms


@pytest.mark.parametrize(
    ("boxes", "scores", "options", "expected"),
    make_cases(
        gaussian=([A, HALF_OF_A], [0.9, 0.8], {}, [(0, 0.9), (1, 0.8 * math.exp(-0.5))]),
        sigma=([A, HALF_OF_A], [9, 8], {"sigma": 0.25}, [(0, 9), (1, 8 * math.exp(-1))]),
        default_score_threshold=([A, DISJOINT], [0.001, 0.00099], {}, [(0, 0.001)]),
        no_score_threshold=(
            [A, A],
            [1, 1],
            {"method": "linear", "score_threshold": None},
            [(0, 1), (1, 0)],
        ),
        equal_iou_decays=(
            [A, Box(0, 0, 10, 3), Box(0, 7.01, 10, 10)],
            [1, 1, 1],
            {"method": "Linear"},
            [(0, 1), (2, 1), (1, 0.7)],
        ),
        equal_score_stays=(
            [A, HALF_OF_A],
            [1, 1],
            {"method": "linear", "score_threshold": 0.5},
            [(0, 1), (1, 0.5)],
        ),
    ),
)
def test_soft_nms_matches_known_values(boxes, scores, options, expected):
    assert soft_nms(boxes, scores, **options) == expected


@given(detections(), st.sampled_from(["gaussian", "linear"]), st.none() | st.integers(0, 5))
def test_soft_nms_matches_textbook(deep_index, case, method, max_boxes):
    boxes, scores, labels, threshold = case
    expected = []
    for label in set(labels):
        indices = [i for i, name in enumerate(labels) if name == label]
        arguments = [reference.Box(*boxes[i]) for i in indices], [scores[i] for i in indices]
        results = textbook_soft_nms(*arguments, method, 0.7, threshold, 0.1)
        expected += [(indices[i], score) for i, score in results]
    expected.sort(key=lambda result: (-result[1], result[0]))

    options = {"method": method, "sigma": 0.7, "iou_threshold": threshold, "max_boxes": max_boxes}
    actual = soft_nms(boxes, scores, labels=labels, score_threshold=0.1, **options)
    assert actual == expected[:max_boxes]
    assert all(score <= scores[i] for i, score in actual)


@pytest.mark.parametrize(
    ("name", "value", "error_type", "expectation"),
    [
        ("method", "hard", ValueError, "'gaussian', 'linear'"),
        ("score_threshold", math.nan, ValueError, "NaN"),
        ("max_boxes", -1, ValueError, "at least 0"),
        ("max_boxes", 0.5, ValueError, "integer"),
        ("max_boxes", "5", TypeError, "number"),
        ("sigma", 0.0, ValueError, "above 0"),
        ("sigma", math.nan, ValueError, "NaN"),
    ],
)
def test_soft_nms_raises_on_invalid_option(name, value, error_type, expectation):
    with assert_raises(error_type, expectation, prefix=f"{name} = {value!r}"):
        soft_nms([], [], **{name: value})


def test_soft_nms_raises_on_negative_score():
    with assert_raises(ValueError, "from 0 to 1e+100", prefix="scores[1] = -1"):
        soft_nms([A, A], [0, -1])
