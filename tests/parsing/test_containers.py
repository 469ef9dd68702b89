"""Every container gives the same result as lists, and is not modified."""

import copy
import itertools
from collections import deque
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from assertions import assert_raises, make_cases
from fakes import BoundingBoxes, EagerTensor, ResultBoxes, Tensor
from records import make_prediction
from strategies import DISJOINT, HALF_OF_A, A

import boxlap
from boxlap import Box, box_iou, mean_iou, non_max_suppression, to_quads
from boxlap._utils.values import to_builtin

ROWS = [[0, 0, 200, 200], [0, 0, 200, 100], [0, 0, 200, 200], [100, 150, 200, 200]]
SCORES = [1, 4, 2, 3]
LABELS = [1, 1, 2, 1]


def make_deep_converter(convert_number):
    """Return a function that applies `convert_number` to a list, or to a list of lists."""

    def convert_list(values):
        return [convert_list(v) if isinstance(v, list) else convert_number(v) for v in values]

    return convert_list


CONTAINERS = {
    "floats": make_deep_converter(float),
    "decimals": make_deep_converter(Decimal),
    "uint8 scalars": make_deep_converter(np.uint8),
    "float64 scalars": make_deep_converter(np.float64),
    "0-d tensors": make_deep_converter(Tensor),
    "tuples": lambda values: tuple(tuple(v) if isinstance(v, list) else v for v in values),
    "generators": lambda values: (iter(v) if isinstance(v, list) else v for v in values),
    "list of arrays": lambda values: list(np.array(values, dtype="uint8")),
    "memoryview": lambda values: memoryview(np.array(values)),
    "tensor": Tensor,
    "TensorFlow tensor": EagerTensor,
    "TensorFlow scalars": make_deep_converter(EagerTensor),
    "pyarrow scalars": make_deep_converter(pa.scalar),
    "pyarrow array": pa.array,
    "pyarrow chunked array": lambda values: pa.chunked_array([values]),
    "polars series": pl.Series,
    "deque": deque,
    "pandas series": lambda values: pd.Series(values, index=[7, 3, 9, 0, 5][: len(values)]),
    "pandas frame": lambda values: (pd.DataFrame if np.ndim(values) == 2 else pd.Series)(values),
    **{
        f"{dtype} array": lambda values, dtype=dtype: np.array(values, dtype=dtype)
        for dtype in ("uint8", "int64", "float16", "float32", "longdouble", "object")
    },
}


def evaluate_records(wrap):
    def make_records():
        columns = [wrap(values) for values in (ROWS, SCORES, LABELS, LABELS)]
        columns = [
            to_builtin(c) if isinstance(c, pd.DataFrame | memoryview) else c for c in columns
        ]
        return [make_prediction(*values) for values in zip(*columns, strict=True)]

    report = boxlap.evaluate(make_records()[:3], make_records(), format="coco")
    return report.stats, report.errors(2), list(report.classes)


def make_scored_call(function, **options):
    options["format"] = "coco"
    return lambda wrap: function(wrap(ROWS), wrap(SCORES), labels=wrap(LABELS), **options)


def make_paired_call(function):
    return lambda wrap: function(wrap(ROWS), wrap(ROWS[::-1]), format="coco")


CALLS = {
    "to_boxes": lambda wrap: boxlap.to_boxes(wrap(ROWS), format="coco"),
    "convert_boxes": lambda wrap: boxlap.convert_boxes(
        wrap(ROWS), "coco", "yolo", image_size=wrap([8, 16])
    ),
    "box_iou": lambda wrap: box_iou(wrap(ROWS[0]), wrap(ROWS[3]), format="coco"),
    "iou_matrix": make_paired_call(boxlap.iou_matrix),
    "overlapping_pairs": make_paired_call(boxlap.overlapping_pairs),
    "pairs within": lambda wrap: boxlap.overlapping_pairs(wrap(ROWS), format="coco"),
    "mean_iou": make_paired_call(mean_iou),
    "match_boxes": make_paired_call(boxlap.match_boxes),
    "non_max_suppression": make_scored_call(non_max_suppression),
    "score_threshold": make_scored_call(non_max_suppression, score_threshold=2),
    "draw_boxes": lambda wrap: boxlap.draw_boxes(
        wrap(ROWS), scores=wrap(SCORES), labels=wrap(LABELS), format="coco"
    ),
    "to_quads": lambda wrap: to_quads(wrap([[*row, 30] for row in ROWS]), format="cxcywh_deg_cw"),
    "evaluate per image": lambda wrap: boxlap.evaluate(
        [{"boxes": wrap(ROWS), "labels": wrap(LABELS), "iscrowd": wrap([0, 1, 0, 0])}],
        [{"boxes": wrap(ROWS[::-1]), "labels": wrap(LABELS), "scores": wrap(SCORES)}],
        format="coco",
    ).hits(0),
    "suppression_groups": make_scored_call(boxlap.suppression_groups),
    "soft_nms": make_scored_call(boxlap.soft_nms),
    "fuse_boxes": lambda wrap: boxlap.fuse_boxes(
        [map(wrap, (ROWS, SCORES, LABELS))], weights=wrap([2]), format="coco"
    ),
    "evaluate": evaluate_records,
}


@pytest.mark.parametrize("call_name", CALLS)
def test_function_gives_same_result_for_every_container(call_name):
    expected = CALLS[call_name](list)
    for container_name, wrap in CONTAINERS.items():
        assert CALLS[call_name](wrap) == expected, container_name


@pytest.mark.parametrize("call_name", CALLS)
def test_function_does_not_modify_arguments(call_name):
    snapshots = []

    def record_argument(values):
        floats = make_deep_converter(float)(values)
        snapshots.append((floats, copy.deepcopy(floats)))
        return floats

    CALLS[call_name](record_argument)
    assert all(argument == snapshot for argument, snapshot in snapshots)


def test_results_contain_builtin_types():
    [fused] = boxlap.fuse_boxes(
        [(np.float32([ROWS[0]]), np.float32([1]), np.int8([3]))], format="voc"
    )
    assert list(map(type, (*fused.box, fused.score, fused.label))) == [float] * 5 + [int]


def test_convert_boxes_accepts_mixed_number_types():
    for types in itertools.product([float, np.float32], repeat=4):
        row = [number_type(value) for number_type, value in zip(types, ROWS[3], strict=True)]
        [converted] = boxlap.convert_boxes([row], "voc", "voc")
        assert [(type(value), value) for value in converted] == [(float, v) for v in ROWS[3]]


@pytest.mark.parametrize(
    "rows",
    make_cases(
        fortran=(np.asfortranarray(ROWS),),
        strided=(np.repeat(ROWS, 2, axis=1)[:, ::2],),
        matrix=(np.array(ROWS).view(np.matrix),),
    ),
)
def test_array_layout_does_not_affect_result(rows):
    assert boxlap.to_boxes(rows, format="voc") == boxlap.to_boxes(ROWS, format="voc")
    for score_threshold, expected in (2, [1, 3]), (9, []):
        assert (
            non_max_suppression(rows, SCORES, format="voc", score_threshold=score_threshold)
            == expected
        )


def test_nms_accepts_empty_arrays():
    assert non_max_suppression(np.empty((0, 4)), np.empty(0), labels=np.empty(0)) == []
    assert boxlap.soft_nms(np.empty(0), np.empty(0)) == []


@pytest.mark.parametrize(
    ("function", "values", "expected"),
    make_cases(
        box_iou=(box_iou, A, 1),
        iou_matrix=(boxlap.iou_matrix, [A, HALF_OF_A], [[1, 0.5], [0.5, 1]]),
        overlapping_pairs=(boxlap.overlapping_pairs, [A], [(0, 0, 1)]),
        match_boxes=(boxlap.match_boxes, [A], boxlap.Matches([(0, 0, 1)], [], [], 1, 1, 1)),
        mean_iou=(mean_iou, [A], 1),
        evaluate=(lambda a, b, format: boxlap.evaluate(a, b).mean_ap, [make_prediction(A)], 1),
    ),
)
def test_function_accepts_same_iterator_as_both_arguments(function, values, expected):
    iterator = iter(values)
    assert function(iterator, iterator, format="voc") == expected


def test_generator_may_reuse_its_row_buffer():
    def iter_rows():
        row = [0.0] * 4
        for box in (A, DISJOINT):
            row[:] = box
            yield row

    assert boxlap.to_boxes(iter_rows(), format="voc") == [A, DISJOINT]
    assert non_max_suppression(iter_rows(), [2, 1], format="voc", score_threshold=0) == [0, 1]


def test_nms_accepts_array_scalars_as_options():
    options = {"score_threshold": np.float32(1), "max_boxes": Tensor(1), "format": np.str_("VOC")}
    assert non_max_suppression([A, DISJOINT], [1, 2], Tensor(0.5), **options) == [1]


def test_nms_converts_huge_integer_scores_to_infinity():
    assert non_max_suppression([A, DISJOINT, A], [-(10**400), 0, 10**400]) == [2, 1]


@pytest.mark.parametrize(
    ("declared_format", "row", "matching_format", "other_format"),
    make_cases(
        xyxy=("XYXY", (1, 2, 5, 10), "voc", "yxyx"),
        xywh=("XYWH", (1, 2, 4, 8), "coco", "voc"),
        cxcywh=("CXCYWH", (3, 6, 4, 8), "cxcywh", "coco"),
        cxcywhr=("CXCYWHR", (3, 6, 4, 8, 0), "cxcywh_deg_ccw", "cxcywh_deg_cw"),
        quad=("XYXYXYXY", (1, 2, 5, 2, 5, 10, 1, 10), "quad", "voc"),
    ),
)
def test_torchvision_format_must_match_format(declared_format, row, matching_format, other_format):
    boxes, problem = BoundingBoxes([row], declared_format), f".format is {declared_format}"
    assert to_quads(boxes, format=matching_format) == to_quads([Box(1, 2, 5, 10)])
    with assert_raises(
        ValueError, f'not "{other_format}"', f'pass "{matching_format}"', prefix=f"boxes{problem}"
    ):
        non_max_suppression(boxes, [1], format=other_format)
    for arguments in (boxes, [A]), ([A], boxes):
        with assert_raises(ValueError, problem):
            mean_iou(*arguments, format=other_format)
    with assert_raises(ValueError, prefix=f'truths[0]["boxes"]{problem}'):
        boxlap.evaluate([{"boxes": boxes, "image_id": 1}], [], format=other_format)


def test_torchvision_format_with_corner_pivot_raises():
    with assert_raises(ValueError, "convert it to CXCYWHR"):
        to_quads(BoundingBoxes([(1, 2, 4, 8, 0)], "XYWHR"), format="cxcywh_deg_ccw")


@pytest.mark.parametrize(
    "call",
    make_cases(
        scores=(non_max_suppression,),
        labels=(lambda boxes, column: boxlap.soft_nms(boxes, [1, 1], labels=column),),
        scores_and_labels=(
            lambda boxes, column: boxlap.soft_nms(
                list(boxes), pd.Series([1, 1], boxes.index), labels=column
            ),
        ),
        fusion=(lambda boxes, column: boxlap.fuse_boxes([(boxes, column)]),),
        predictions=(lambda boxes, column: boxlap.match_boxes([], boxes, scores=column),),
        truths=(
            lambda boxes, column: boxlap.match_boxes(
                boxes, [], truth_labels=column, prediction_labels=[]
            ),
        ),
        drawing=(lambda boxes, column: boxlap.draw_boxes(boxes, labels=column),),
        per_image=(
            lambda boxes, column: boxlap.evaluate(
                [{"boxes": boxes, "labels": column, "image_id": 1}], []
            ).errors(0),
        ),
    ),
)
def test_permuted_pandas_index_raises(call):
    boxes = pd.Series([A, DISJOINT], index=["p", "q"])
    with assert_raises(ValueError, "same index", ".loc", ".to_numpy()"):
        call(boxes, pd.Series([1, 2], index=["q", "p"]))
    for index in ["p", "q"], ["q", "r"], [1, 0]:
        assert call(boxes, pd.Series([1, 2], index=index)) == call(boxes, [1, 2])


@pytest.mark.parametrize(
    "call",
    make_cases(
        scores=(lambda values: non_max_suppression([A, A], values),),
        filtered=(lambda values: non_max_suppression(iter([A, A]), values, score_threshold=0),),
        labels=(lambda values: non_max_suppression([A, A], [1, 1], labels=values),),
        match_boxes=(lambda values: boxlap.match_boxes([], [A, A], scores=values),),
        weights=(lambda values: boxlap.fuse_boxes([([], [])] * 2, weights=values),),
    ),
)
def test_infinite_column_is_consumed_only_to_expected_length(call):
    counter = itertools.count(1)
    with assert_raises(ValueError, "has length above 2 but"):
        call(counter)
    assert next(counter) == 4


def test_sized_column_error_gives_its_length():
    with assert_raises(ValueError, prefix="labels has length 99 but"):
        non_max_suppression([A], [1], labels=range(99))


@pytest.mark.parametrize(
    "container", [ResultBoxes(), pl.LazyFrame({"x": [1, 2]})], ids=["wrapper", "lazy frame"]
)
def test_opaque_container_raises(container):
    with assert_raises(TypeError, type(container).__name__, "pass its array", prefix="boxes: "):
        non_max_suppression(container, [1, 1], format="voc")
    with assert_raises(TypeError, type(container).__name__, "pass its array"):
        box_iou(container, A, format="voc")
