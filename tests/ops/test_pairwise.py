import pytest
from assertions import assert_raises
from hypothesis import example, given
from hypothesis import strategies as st
from strategies import DISJOINT, HALF_OF_A, MEASURES, A, detections, make_large_scene, scenes

from boxlap import Box, intersection_area, iou_matrix, match_boxes, overlapping_pairs
from boxlap.ops import pairwise


@given(scenes, st.sampled_from(list(MEASURES)))
def test_iou_matrix_matches_pair_function(deep_index, boxes, name):
    expected = [[MEASURES[name](a, b) for b in boxes] for a in boxes[::2]]
    assert iou_matrix(boxes[::2], boxes, measure=name.upper()) == expected


def test_iou_matrix_accepts_empty_input():
    assert (iou_matrix([], [A]), iou_matrix([A, A], [])) == ([], [[], []])


def test_iou_matrix_rows_are_distinct_lists():
    first_row, second_row = iou_matrix([DISJOINT, DISJOINT], [A])
    assert first_row == second_row == [0]
    assert first_row is not second_row


def test_iou_matrix_accepts_cell_limit(monkeypatch):
    monkeypatch.setattr(pairwise, "_MAX_CELL_COUNT", 2)
    assert iou_matrix([A], [HALF_OF_A, A]) == [[0.5, 1]]


def test_iou_matrix_raises_above_cell_limit():
    with assert_raises(ValueError, "10,001", "10,000", "100,000,000", "overlapping_pairs"):
        iou_matrix([A] * 10_001, [A] * 10_000)


def list_pairs_by_brute_force(a, b, name, threshold):
    return [
        (i, j, MEASURES[name](p, q))
        for i, p in enumerate(a)
        for j, q in enumerate(b)
        if intersection_area(p, q) > 0 and MEASURES[name](p, q) >= threshold
    ]


@given(detections(), st.sampled_from(["iou", "iou", "ios", "ioa"]))
@example(([Box(-1e100, -1e100, 1e100, 1e100), Box(0, 0, 1e-100, 1e-100)], [], [], 0), "iou")
def test_overlapping_pairs_matches_definition(deep_index, case, name):
    boxes, _, _, threshold = case
    options = {"measure": name, "threshold": threshold}
    expected = list_pairs_by_brute_force(boxes[1:], boxes, name, threshold)
    assert overlapping_pairs(boxes[1:], boxes, **options) == expected
    if name != "ioa":
        pairs = list_pairs_by_brute_force(boxes, boxes, name, threshold)
        assert overlapping_pairs(boxes, **options) == [pair for pair in pairs if pair[0] < pair[1]]


@pytest.mark.parametrize("threshold", [0, 0.3])
@pytest.mark.parametrize("box_count", [100, 300, 2500])
def test_overlapping_pairs_matches_definition_on_large_scene(box_count, threshold):
    boxes, _ = make_large_scene(box_count)
    sample = boxes[:: box_count // 20]
    expected = list_pairs_by_brute_force(sample, boxes, "iou", threshold)
    assert overlapping_pairs(sample, boxes, threshold=threshold) == expected


@pytest.fixture(params=[(6, 0), (0, 1.5), (6, 1.5)], ids=["total", "per box", "both"])
def low_pair_limits(monkeypatch, request):
    monkeypatch.setattr(pairwise, "_MAX_PAIR_COUNT", request.param[0])
    monkeypatch.setattr(pairwise, "_MAX_PAIRS_PER_BOX", request.param[1])


def test_overlapping_pairs_accepts_count_within_either_limit(low_pair_limits):
    assert len(overlapping_pairs([A] * 4)) == len(overlapping_pairs([A] * 2, [A] * 3)) == 6
    assert len(match_boxes([A] * 2, [A] * 3).pairs) == 2


def test_overlapping_pairs_raises_above_both_limits(low_pair_limits):
    with assert_raises(ValueError, "5 boxes", "threshold"):
        overlapping_pairs([A] * 5)
    for function in (overlapping_pairs, match_boxes):
        with assert_raises(ValueError, "7 boxes", "threshold"):
            function([A] * 3, [A] * 4)


def test_iou_matrix_raises_on_unknown_measure():
    with assert_raises(ValueError, "'giou', 'diou', 'ciou'", prefix="measure = 'dice'"):
        iou_matrix([], [], measure="dice")


@pytest.mark.parametrize(("measure", "hint"), [("giou", "'iou', 'ios', 'ioa'"), ("ioa", "pass b")])
def test_overlapping_pairs_raises_on_unsupported_measure(measure, hint):
    with assert_raises(ValueError, measure, hint, prefix="measure = "):
        overlapping_pairs([], measure=measure)
