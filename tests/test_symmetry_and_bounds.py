"""The core's properties, for any boxes that hypothesis finds. Requires pytest and hypothesis."""

from itertools import combinations

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from strategies import MEASURES, box_lists, box_pairs, detections, lattice_boxes, nonempty_boxes

from boxlap import (
    Box,
    box_ciou,
    box_diou,
    box_giou,
    box_ioa,
    box_ios,
    box_iou,
    enclosing_box,
    intersection,
    intersection_area,
    non_max_suppression,
    suppression_groups,
    union_area,
)


def given_box_pairs(test):
    """Run `test` on random pairs, and on pairs whose areas underflow or differ by 400 decades."""
    test = example(pair=[Box(0, 0, 5e-324, 5e-324), Box(0, 0, 1e-200, 1e-200)])(test)
    test = example(pair=[Box(-1e100, -1e100, 1e100, 1e100), Box(0, 0, 1e-100, 1e-100)])(test)
    return given(pair=box_pairs)(test)


# IoU


@given_box_pairs
def test_iou_is_symmetric(pair):
    a, b = pair
    assert box_iou(a, b) == box_iou(b, a)


@given_box_pairs
def test_iou_is_between_0_and_1(pair):
    assert 0 <= box_iou(*pair) <= 1


@given(lattice_boxes, lattice_boxes, lattice_boxes)
def test_iou_distance_satisfies_triangle_inequality(a, b, c):
    assert 1 - box_iou(a, c) <= (1 - box_iou(a, b)) + (1 - box_iou(b, c)) + 1e-15


# Intersection and union


@pytest.mark.parametrize("function", [intersection, intersection_area, union_area])
@given_box_pairs
def test_intersection_and_union_are_symmetric(function, pair):
    a, b = pair
    assert function(a, b) == function(b, a)


@given_box_pairs
def test_intersection_area_is_between_0_and_smaller_area(pair):
    a, b = pair
    assert 0 <= intersection_area(a, b) <= min(a.area, b.area)


@given_box_pairs
def test_union_area_is_between_intersection_and_sum_of_areas(pair):
    a, b = pair
    assert intersection_area(a, b) <= union_area(a, b) <= a.area + b.area


@given_box_pairs
def test_intersection_is_inside_both_boxes(pair):
    assert intersection_area(*pair) == 0 or all(intersection(*pair) in box for box in pair)


# Variants of IoU


@pytest.mark.parametrize("measure", [box_ios, box_giou, box_diou, box_ciou])
@given_box_pairs
def test_iou_variant_is_symmetric(measure, pair):
    a, b = pair
    assert measure(a, b) == measure(b, a)


@given_box_pairs
def test_ioa_and_ios_are_ordered_between_0_and_1(pair):
    assert 0 <= box_ioa(*pair) <= box_ios(*pair) <= 1


@pytest.mark.parametrize("measure", [box_giou, box_diou])
@given_box_pairs
def test_giou_and_diou_are_between_minus_1_and_iou(measure, pair):
    assert -1 <= measure(*pair) <= box_iou(*pair)


@given_box_pairs
def test_ciou_is_between_minus_1_5_and_diou(pair):
    assert -1.5 <= box_ciou(*pair) <= box_diou(*pair)


@given(nonempty_boxes)
def test_measures_are_1_for_identical_boxes(box):
    assert [measure(box, box) for measure in MEASURES.values()] == [1] * 6


@given(lattice_boxes, lattice_boxes, st.integers(-(2**50), 2**50), st.integers(-200, 200))
def test_measures_are_invariant_under_exact_translation_and_scaling(a, b, offset, exponent):
    transformed = [box.translate(offset, -offset).scale(2.0**exponent) for box in (a, b)]
    for measure in MEASURES.values():
        assert measure(*transformed) == measure(a, b)


# Formats and transforms


@given_box_pairs
def test_voc_round_trip_is_exact(pair):
    assert [Box.from_voc(*box.to_voc()) for box in pair] == pair


@given(st.tuples(*[st.integers(-(2**40), 2**40)] * 2, *[st.integers(0, 2**40)] * 2))
def test_coco_round_trip_is_exact_for_integers(row):
    assert Box.from_coco(*row).to_coco() == row


@given(box_lists(1, 1))
def test_coco_round_trip_is_within_rounding_error(boxes):
    [box] = boxes
    expected = pytest.approx(box.to_voc(), rel=0, abs=1e-15 * max(map(abs, box)))
    assert Box.from_coco(*box.to_coco()).to_voc() == expected


@given(lattice_boxes, lattice_boxes)
def test_iou_is_equal_in_coco_and_voc(a, b):
    coco_iou = box_iou(a.to_coco(), b.to_coco(), format="coco")
    assert coco_iou == box_iou(a.to_voc(), b.to_voc(), format="voc")


@given(lattice_boxes, lattice_boxes)
def test_contains_agrees_with_enclosing_box(inner, outer):
    assert (inner in outer) == (enclosing_box([inner, outer]) == outer)


@given(box_lists(min_size=1))
def test_enclosing_box_is_minimal(boxes):
    xmins, ymins, xmaxs, ymaxs = zip(*boxes, strict=True)
    expected = Box(min(xmins), min(ymins), max(xmaxs), max(ymaxs))
    assert enclosing_box(map(tuple, boxes), format="voc") == expected


@given(lattice_boxes, st.integers(1, 99))
def test_flip_is_its_own_inverse(box, size):
    assert box.flip_x(size).flip_x(size) == box == box.flip_y(size).flip_y(size)


@given(lattice_boxes, st.integers(1, 99))
def test_clip_is_intersection_with_image(box, size):
    clipped, image = box.clip((size, size)), Box(0, 0, size, size)
    assert clipped in image
    assert clipped.area == intersection_area(box, image)


# Non-max suppression


def is_match(a, b, threshold):
    return intersection_area(a, b) > 0 and box_iou(a, b) >= threshold


@given(detections())
def test_nms_keeps_no_matching_pair(case):
    boxes, scores, _, threshold = case
    kept = non_max_suppression(boxes, scores, threshold)
    assert not any(is_match(boxes[i], boxes[j], threshold) for i, j in combinations(kept, 2))


@given(detections())
def test_nms_suppresses_only_matches_of_higher_scoring_kept_boxes(case):
    boxes, scores, _, threshold = case
    kept = non_max_suppression(boxes, scores, threshold)
    for j in set(range(len(boxes))).difference(kept):
        assert any(is_match(boxes[i], boxes[j], threshold) and scores[i] >= scores[j] for i in kept)


@given(detections())
def test_nms_is_idempotent(case):
    boxes, scores, _, threshold = case
    kept = non_max_suppression(boxes, scores, threshold)
    kept_boxes, kept_scores = [boxes[i] for i in kept], [scores[i] for i in kept]
    assert non_max_suppression(kept_boxes, kept_scores, threshold) == list(range(len(kept)))


@given(detections(), st.randoms())
def test_nms_is_independent_of_input_order_without_ties(case, rng):
    boxes, _, _, threshold = case
    order = rng.sample(range(len(boxes)), len(boxes))
    kept = non_max_suppression([boxes[i] for i in order], order, threshold)
    assert [order[i] for i in kept] == non_max_suppression(boxes, range(len(boxes)), threshold)


@given(detections())
def test_suppression_groups_partition_input(case):
    boxes, scores, _, threshold = case
    groups = suppression_groups(boxes, scores, threshold).values()
    assert sorted(index for group in groups for index in group) == list(range(len(boxes)))
