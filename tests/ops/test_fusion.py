import math
from fractions import Fraction

import pytest
import reference
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from strategies import DISJOINT, HALF_OF_A, A, detections, make_large_scene
from textbook import weighted_boxes_fusion

from boxlap import Box, enclosing_box, fuse_boxes


def test_fuse_boxes_matches_known_values():
    models = [([A], [0.5]), ([DISJOINT, Box(0, 0, 10, 14)], [0.75, 0.5])]
    assert fuse_boxes(models, weights=[3, 1]) == [
        (Box(0, 0, 10, 11), 0.5, None, [(0, 0), (1, 1)]),
        (DISJOINT, 0.1875, None, [(1, 0)]),
    ]


def test_fuse_boxes_score_is_at_most_mean_of_members():
    assert fuse_boxes([([A, A, A], [1, 0.5, 0.75]), ([], [])])[0].score == 0.75
    assert fuse_boxes([([A], [0.1])] * 3)[0].score == 0.1


def test_fuse_boxes_averages_zero_scores_equally():
    assert fuse_boxes([([A], [0]), ([A.pad(1)], [0])])[0].box == A.pad(0.5)


def test_fuse_boxes_accepts_empty_input():
    assert fuse_boxes([]) == fuse_boxes([([], [])]) == []


def test_fuse_boxes_returns_box_for_subclass():
    class Detection(Box):
        pass

    assert fuse_boxes([([Detection(*A)], [1])])[0].box == A


@pytest.mark.parametrize(
    ("models", "options", "expected"),
    make_cases(
        equal_iou_joins=([([A, HALF_OF_A], [2, 1])], {"iou_threshold": 0.5}, [[(0, 0), (0, 1)]]),
        default_threshold=([([A, Box(0, 0, 10, 5.5)], [2, 1])], {}, [[(0, 0), (0, 1)]]),
        below_threshold=([([A, Box(0, 0, 10, 5.49)], [2, 1])], {}, [[(0, 0)], [(0, 1)]]),
        labels=([([A, A], [1, 2], ["a", "b"])], {}, [[(0, 1)], [(0, 0)]]),
        score_threshold=([([DISJOINT, A], [0.4, 0.5])], {"score_threshold": 0.5}, [[(0, 1)]]),
        weighted_order=([([A], [2]), ([A], [1])], {"weights": [1, 3]}, [[(1, 0), (0, 0)]]),
        tie_joins_first=(
            [([A.translate(x, 0) for x in (6, 0, 3)], [1] * 3)],
            {"iou_threshold": 0.5},
            [[(0, 0), (0, 2)], [(0, 1)]],
        ),
        moving_mean=(
            [([A.translate(x, 0) for x in (0, 3, 4.5, 5.5)], [1] * 4)],
            {"iou_threshold": 0.5},
            [[(0, i) for i in range(4)]],
        ),
    ),
)
def test_fuse_boxes_assigns_expected_members(models, options, expected):
    assert [fused.members for fused in fuse_boxes(models, **options)] == expected


def run_textbook_fusion(models, weights, threshold):
    """Return (box, score, label, members) for each object, fusing one label at a time."""
    results = []
    for label in {label for _, _, labels in models for label in labels}:
        indices = [[i for i, name in enumerate(labels) if name == label] for _, _, labels in models]
        outputs = [
            ([reference.Box(*boxes[i]) for i in model_indices], [scores[i] for i in model_indices])
            for (boxes, scores, _), model_indices in zip(models, indices, strict=True)
        ]
        for box, score, members in weighted_boxes_fusion.fuse_boxes(outputs, weights, threshold):
            results.append(
                (Box(*box.to_voc()), score, label, [(m, indices[m][i]) for m, i in members])
            )

    def get_sort_key(result):
        _, score, _, [(model_index, index), *_] = result
        return -score, -models[model_index][1][index] * weights[model_index], model_index, index

    return sorted(results, key=get_sort_key)


def split_into_models(case):
    return [[column[start::2] for column in case[:3]] for start in (0, 1)]


@given(detections(), st.sampled_from([(1, 1), (3, 0.5)]))
def test_fuse_boxes_matches_textbook(deep_index, case, weights):
    models, threshold = split_into_models(case), case[3]
    actual = fuse_boxes(models, weights=weights, iou_threshold=threshold)
    assert actual == run_textbook_fusion(models, weights, threshold)


@given(detections(), st.sampled_from([(1, 1), (3, 0.5)]))
def test_fused_box_is_inside_bounds_of_members(case, weights):
    models = split_into_models(case)
    for fused in fuse_boxes(models, weights=weights, iou_threshold=case[3]):
        assert fused.box in enclosing_box(models[m][0][i] for m, i in fused.members)


def test_fused_box_is_weighted_mean_on_large_scene():
    boxes, scores = make_large_scene(400)
    model = boxes, [score + 0.1 for score in scores], [7] * 400
    results = fuse_boxes([model])
    assert results == run_textbook_fusion([model], [1], 0.55)
    for fused in results:
        members = [(boxes[i], Fraction(model[1][i])) for _, i in fused.members]
        total = sum(score for _, score in members)
        mean = [sum(Fraction(box[k]) * score for box, score in members) / total for k in range(4)]
        assert list(fused.box) == pytest.approx(mean, rel=1e-14)


@pytest.mark.parametrize(
    ("models", "weights", "error_type", "prefix"),
    make_cases(
        infinite_score=([([A, A], [1, math.inf])], None, ValueError, "models[0] scores[1] = inf"),
        negative_score=([([A], [-0.5])], None, ValueError, "models[0] scores[0] = -0.5"),
        negative_weight=([([], [])], [-1], ValueError, "weights[0] = -1.0"),
        weight_count=([], [1], ValueError, "weights has length 1 but models has length 0"),
        no_scores=([[[A]]], None, ValueError, "models[0] has length 1"),
        partial_labels=([([A], [1]), ([A], [1], [7])], None, ValueError, "models[1] has labels"),
        mixed_labels=(
            [([A, A], [1, 1], ["7", 7])],
            None,
            ValueError,
            "a label is '7' in models[0] but 7",
        ),
        mixed_models=(
            [([A], [1], [7]), ([A], [1], ["7"])],
            None,
            ValueError,
            "a label is 7 in models[0] but '7' in models[1]",
        ),
        none=(None, None, TypeError, "models = None"),
        mapping=([{}], None, TypeError, "models[0] = {}"),
        scalar_weight=([], 1, TypeError, "weights = 1"),
    ),
)
def test_fuse_boxes_raises_on_invalid_argument(models, weights, error_type, prefix):
    with assert_raises(error_type, prefix=prefix):
        fuse_boxes(models, weights=weights)
