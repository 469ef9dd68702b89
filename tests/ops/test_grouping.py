import math

import numpy as np
import pytest
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from strategies import DISJOINT, A, detections, make_large_scene

from boxlap import connected_groups

WORD_BOXES = [(0, 0, 30, 10), (0, 14, 20, 24), (70, 0, 90, 10), (35, 0, 65, 10), (24, 14, 24, 24)]


def compute_groups_by_brute_force(boxes, gap, labels):
    rows, labels = np.array(boxes).reshape(-1, 4), np.array(labels)
    distances = np.maximum(rows[:, None, :2], rows[:, :2]) - np.minimum(
        rows[:, None, 2:], rows[:, 2:]
    )
    count, components = connected_components(
        (distances <= gap).all(axis=2) & (labels[:, None] == labels)
    )
    return sorted(np.flatnonzero(components == k).tolist() for k in range(count))


@given(detections(), st.data())
def test_connected_groups_matches_definition(deep_index, case, data):
    boxes, _, labels, _ = case
    gaps = {0, math.inf, *(abs(a.xmin - b.xmax) for a in boxes for b in boxes[:3])}
    gap = data.draw(st.tuples(*[st.sampled_from(sorted(gaps))] * 2))
    assert connected_groups(boxes, gap, labels=labels) == compute_groups_by_brute_force(
        boxes, gap, labels
    )


def test_connected_groups_matches_definition_across_tiles():
    boxes = [box.pad(-box.width * 0.48, -box.height * 0.48) for box in make_large_scene(2500)[0]]
    assert connected_groups(boxes, 3) == compute_groups_by_brute_force(boxes, 3, [0] * len(boxes))


@pytest.mark.parametrize(
    ("boxes", "gap", "expected"),
    make_cases(
        no_gap=(WORD_BOXES, 0, [[0], [1], [2], [3], [4]]),
        lines=(WORD_BOXES, np.array([5, 0]), [[0, 2, 3], [1, 4]]),
        block=(WORD_BOXES, np.float32(5), [[0, 1, 2, 3, 4]]),
        touching_corner=([A, DISJOINT, A.translate(10, 10)], 0, [[0, 2], [1]]),
    ),
)
def test_connected_groups_matches_known_groups(boxes, gap, expected):
    assert connected_groups(boxes, gap, format="voc") == expected


@pytest.mark.parametrize(
    ("gap", "format", "prefix", "expectation"),
    make_cases(
        negative=(-1, None, "gap = -1", "from 0"),
        nan=((1, math.nan), None, "gap = nan", "from 0"),
        triple=((1, 2, 3), None, "gap = [1, 2, 3]", "(x, y)"),
        pixels=(5, "yolo", "gap = 5", "less than 1"),
    ),
)
def test_connected_groups_raises_on_invalid_gap(gap, format, prefix, expectation):
    with assert_raises(ValueError, expectation, prefix=prefix):
        connected_groups([], gap, format=format)
