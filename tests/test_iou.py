import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
import reference
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from strategies import MEASURES, A, box_pairs, lattice_boxes
from textbook import giou_diou_ciou

import boxlap
from boxlap import (
    Box,
    box_ciou,
    box_diou,
    box_giou,
    box_ioa,
    box_ios,
    box_iou,
    intersection,
    intersection_area,
    union_area,
)

POINT = Box(5, 5, 5, 5)
COCO_ROWS = (21, 11, 14, 13), (23, 12, 13, 14)
# For the boxes below, the intersection is 2, the union 24 and the enclosing box 5 by 7.
KNOWN_PAIR = (1, 2, 5, 4), (3, 3, 6, 9)
KNOWN_DIOU = 2 / 24 - (1.5**2 + 3**2) / (5**2 + 7**2)
KNOWN_V = 4 / math.pi**2 * (math.atan(4 / 2) - math.atan(3 / 6)) ** 2


def test_iou_matches_known_voc_example():
    a, b = (511, 41, 577, 76), (544, 59, 610, 94)
    assert intersection(a, b, format="voc") == Box(544, 59, 577, 76)
    assert (intersection_area(a, b, format="voc"), union_area(a, b, format="voc")) == (561, 4059)
    assert box_iou(a, b, format="voc") == 17 / 123


def test_iou_matches_known_coco_example():
    assert box_iou(*COCO_ROWS, format="coco") == 36 / 55
    assert reference.box_iou(*(reference.Box.from_coco(*row) for row in COCO_ROWS)) == 36 / 55


def test_iou_suggests_coco_for_inverted_voc_row():
    with assert_raises(ValueError, "coco"):
        box_iou(*COCO_ROWS, format="voc")
    with assert_raises(ValueError, "coco"):
        reference.Box.from_voc(*COCO_ROWS[0])


@pytest.mark.parametrize(
    ("measure", "pair", "expected"),
    make_cases(
        iou=(box_iou, KNOWN_PAIR, 2 / 24),
        giou=(box_giou, KNOWN_PAIR, 2 / 24 - 11 / 35),
        diou=(box_diou, KNOWN_PAIR, KNOWN_DIOU),
        ciou=(box_ciou, KNOWN_PAIR, KNOWN_DIOU - KNOWN_V**2 / (1 - 2 / 24 + KNOWN_V)),
        ios=(box_ios, KNOWN_PAIR, 2 / 8),
        ioa=(box_ioa, KNOWN_PAIR, 2 / 8),
        ioa_reversed=(box_ioa, KNOWN_PAIR[::-1], 2 / 18),
        giou_below_unit_area=(box_giou, [(0, 0, 0.25, 0.25), (0.75, 0, 1, 0.25)], -0.5),
    ),
)
def test_measure_matches_known_value(measure, pair, expected):
    assert measure(*pair, format="voc") == pytest.approx(expected, rel=1e-14)


def test_touching_boxes_do_not_intersect():
    assert intersection(A, Box(10, 0, 20, 10)) is None
    assert box_iou(A, Box(10, 0, 20, 10)) == 0


def test_voc_devkit_boxes_intersect_in_common_pixel_column():
    assert box_iou((1, 1, 10, 10), (10, 1, 19, 10), format="voc_devkit") == 1 / 19


def test_degenerate_box_has_zero_overlap():
    assert intersection(A, POINT) is None
    assert box_ios(A, POINT) == box_ioa(POINT, A) == 0
    assert [measure(POINT, POINT) for measure in MEASURES.values()] == [0] * 6


def test_ciou_ignores_sign_of_zero():
    assert box_ciou(Box(0, 0, 0, 0), Box(0, 0, -0.0, -0.0)) == 0


@pytest.mark.parametrize("function", [intersection_area, union_area, box_iou])
@given(pair=box_pairs)
def test_pair_function_matches_reference(function, pair):
    reference_pair = [reference.Box.from_voc(*box) for box in pair]
    assert function(*pair) == getattr(reference, function.__name__)(*reference_pair)


@pytest.mark.parametrize("function", [box_giou, box_diou, box_ciou])
@given(pair=box_pairs)
def test_iou_variant_matches_textbook(function, pair):
    expected = getattr(giou_diou_ciou, function.__name__)(*(reference.Box(*box) for box in pair))
    assert function(*pair) == pytest.approx(expected, rel=0, abs=1e-15)


@given(box_pairs)
def test_intersection_has_intersection_area(pair):
    box = intersection(*pair)
    assert (box.area if box else 0) == intersection_area(*pair)


@given(lattice_boxes, lattice_boxes)
def test_iou_matches_pixel_count(a, b):
    pixels_a, pixels_b = (
        set(product(range(int(box.xmin), int(box.xmax)), range(int(box.ymin), int(box.ymax))))
        for box in (a, b)
    )
    assert box_iou(a, b) == len(pixels_a & pixels_b) / (len(pixels_a | pixels_b) or 1)


@given(box_pairs, st.sampled_from(list(MEASURES)))
def test_formula_matches_entry_point(pair, name):
    value = getattr(boxlap.iou, name)(*pair)
    assert (type(value), value) == (float, MEASURES[name](*pair))


@pytest.mark.parametrize("function", [box_iou, box_giou, intersection])
@pytest.mark.parametrize(("format", "error_type"), [(None, TypeError), ("xyxy", ValueError)])
@pytest.mark.parametrize(
    ("boxes", "shape"),
    make_cases(
        array=(np.array([A] * 3), "(3, 4)"),
        square_array=(np.array([A] * 4), "(4, 4)"),
        box_list=([A] * 3, "(3, 4)"),
        batch=(np.zeros((1, 3, 4)), "(1, 3, 4)"),
        frame=(pd.DataFrame(np.array([A] * 2)), "(2, 4)"),
    ),
)
def test_pair_function_suggests_iou_matrix_for_collections(
    function, format, error_type, boxes, shape
):
    with pytest.raises((error_type, TypeError), match="iou_matrix") as error_info:
        function(A, boxes, format=format)
    assert str(error_info.value).startswith(f"b has shape {shape}")
