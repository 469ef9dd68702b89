import math

import numpy as np
import pytest
from assertions import assert_raises, make_cases
from strategies import A

import boxlap
from boxlap._utils.values import format_value


@pytest.mark.parametrize(
    "value",
    make_cases(
        integer=(10**400,),
        string=("9" * 9999,),
        array=(np.zeros((99, 99)),),
        nested=([["x" * 99] * 9] * 9,),
    ),
)
def test_error_for_huge_value_is_one_short_line(value):
    with assert_raises((TypeError, ValueError), prefix="rows[0] = ", max_length=280):
        boxlap.to_boxes([(0, 0, value, value)], format="voc")


def test_format_value_truncates_to_100_characters():
    value, longer_value = ["x" * 21] * 4, [*["x" * 21] * 3, "x" * 22]
    assert (format_value(value), len(repr(value))) == (repr(value), 100)
    assert format_value(longer_value) == repr(longer_value)[:97] + "..."


def test_format_value_joins_lines():
    with assert_raises(TypeError, prefix="x = [array([[1],        [2]])]:"):
        A.translate([np.array([[1], [2]])], 0)


@pytest.mark.parametrize("value", [-0.1, 1.1, math.nan])
@pytest.mark.parametrize(
    ("function_name", "argument_count", "parameter"),
    [
        ("overlapping_pairs", 1, "threshold"),
        ("fuse_boxes", 1, "iou_threshold"),
        ("non_max_suppression", 2, "iou_threshold"),
        ("soft_nms", 2, "iou_threshold"),
        ("match_boxes", 2, "iou_threshold"),
        ("evaluate", 2, "iou_threshold"),
    ],
)
def test_overlap_threshold_raises_outside_0_to_1(function_name, argument_count, parameter, value):
    with assert_raises(ValueError, "from 0 to 1", prefix=f"{parameter} = {value}"):
        getattr(boxlap, function_name)(*[[]] * argument_count, **{parameter: value})
