import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from assertions import assert_raises, make_cases
from fakes import EagerTensor, Tensor
from hypothesis import given
from hypothesis import strategies as st
from strategies import DISJOINT, A, make_large_scene

from boxlap import fuse_boxes, match_boxes, non_max_suppression, soft_nms, suppression_groups

INVALID_ROWS = [(9, 9, 1, 1), (math.nan,) * 4, (0, 0, math.inf, 5)]
SCORE_FACTORIES = {
    "list": list,
    "float16": lambda values: np.array(values, "f2"),
    "float32": lambda values: np.array(values, "f4"),
    "float64": np.array,
    "objects": lambda values: np.array(values, object),
    "tensor": lambda values: Tensor(np.array(values, "f4")),
    "series": lambda values: pd.Series(values, range(len(values), 0, -1), "f4"),
    "extension array": lambda values: pd.array(values, "Float64"),
}
parametrize_score_type = pytest.mark.parametrize("score_type", SCORE_FACTORIES)
boundary_scores = st.builds(
    lambda threshold, error: threshold * (1 + error),
    st.sampled_from([0, 1e-50, 0.1, 0.25, 0.7]),
    st.sampled_from([0, -1e-4, 1e-8, -1e-8, 1e-16]),
)


def to_list(scores):
    return scores if isinstance(scores, list) else scores.tolist()


@pytest.mark.parametrize("wrap", [list, iter, np.array, Tensor, EagerTensor, pd.Series])
def test_rows_below_score_threshold_are_not_parsed(wrap):
    def make_columns():
        rows = [*INVALID_ROWS, A.to_voc(), DISJOINT.to_voc()]
        return wrap(rows), wrap([0.1, 0, 0.2, 0.5, 0.75]), wrap([math.nan, 0, 0, 1, 1])

    def call_function(function):
        rows, scores, labels = make_columns()
        return function(rows, scores, labels=labels, **options)

    options = {"format": "voc", "score_threshold": 0.5}
    assert call_function(non_max_suppression) == [4, 3]
    assert call_function(suppression_groups) == {4: [4], 3: [3]}
    assert call_function(soft_nms) == [(4, 0.75), (3, 0.5)]
    assert [fused.members for fused in fuse_boxes([make_columns()], **options)] == [
        [(0, 4)],
        [(0, 3)],
    ]


def test_rows_below_score_threshold_may_have_any_type():
    rows, options = [(None, "a", None, None), None, A], {"format": "voc", "score_threshold": 0}
    assert non_max_suppression(rows, [-1, -1, 1], labels=[[], {}, 1], **options) == [2]
    assert len(fuse_boxes([(rows, [-1, -1, 1])], **options)) == 1


def test_negative_score_raises_anywhere_in_soft_nms_but_only_above_threshold_in_fusion():
    with assert_raises(ValueError, prefix="scores[0] = -1"):
        soft_nms([None, None, A], [-1, -1, 1], score_threshold=0)
    with assert_raises(ValueError, prefix="models[0] scores[2] = -1"):
        fuse_boxes([([None, None, A], [-9, -9, -1])], score_threshold=-2)


@pytest.mark.parametrize(
    ("boxes", "scores", "options", "error_type", "problem"),
    make_cases(
        score_count=([A, A], [0], {}, ValueError, "scores has length 1 but boxes has length 2"),
        label_count=([A], [0], {"labels": np.zeros(2)}, ValueError, "labels has length 2 but"),
        nan_score=([A, A], [1.0, math.nan], {}, ValueError, "scores[1] = nan"),
        nan_label=([A, A], [0, 1], {"labels": [1, math.nan]}, ValueError, "labels[1] = nan"),
        no_format=([(0, 0, 1, 1)], [0], {"format": None}, TypeError, 'format="xyxy"'),
        row_length=([(0, 0, 1)], [0], {}, ValueError, "boxes[0] = (0, 0, 1)"),
        batch=(np.zeros((1, 4, 4)), [0], {}, ValueError, "boxes has shape (1, 4, 4)"),
        transposed=(np.zeros((4, 9)), [0] * 9, {}, ValueError, "transpose"),
        transposed_list=([[0] * 9] * 4, [0] * 9, {}, ValueError, "transpose"),
        none=(None, [], {}, TypeError, "boxes = None"),
        scalar_score=([A], np.float64(0.9), {}, TypeError, "scores = 0.9"),
        string_score=([A], ["0.9"], {}, TypeError, "scores[0] = '0.9'"),
        masked_score=([A], np.ma.masked_all(1), {}, TypeError, "scores[0] = None"),
    ),
)
def test_nms_validates_arguments_despite_score_threshold(
    boxes, scores, options, error_type, problem
):
    with assert_raises(error_type, problem):
        non_max_suppression(boxes, scores, score_threshold=0.5, **{"format": "voc", **options})


@pytest.mark.parametrize(
    ("scores", "shape", "hint"),
    make_cases(
        column=(np.zeros((3, 1)), "(3, 1)", "axis of length 1"),
        batch=(np.zeros((1, 3)), "(1, 3)", "axis of length 1"),
        nested_list=([[0.9]] * 3, "(3, 1)", "axis of length 1"),
        frame=(pd.DataFrame({0: [0.9] * 3}), "(3, 1)", "axis of length 1"),
        swapped_arguments=([A] * 3, "(3, 4)", "order of the arguments"),
    ),
)
def test_scores_with_two_axes_raise(scores, shape, hint):
    with assert_raises(ValueError, hint, prefix=f"scores has shape {shape}"):
        non_max_suppression([A] * 3, scores)
    with assert_raises(ValueError, hint, prefix=f"scores has shape {shape}"):
        match_boxes([], [A] * 3, scores=scores)


@parametrize_score_type
@given(
    st.lists(boundary_scores, max_size=8), boundary_scores | st.sampled_from([1e9, -1e9, -math.inf])
)
def test_array_score_filter_matches_float_comparison(score_type, values, threshold):
    scores = SCORE_FACTORIES[score_type](values)
    boxes = [A.translate(20 * i, 0) for i in range(len(values))]
    expected = [i for i, score in enumerate(to_list(scores)) if score >= threshold]
    assert sorted(non_max_suppression(boxes, scores, score_threshold=threshold)) == expected
    assert sorted(i for i, _ in soft_nms(boxes, scores, score_threshold=threshold)) == expected


@parametrize_score_type
@given(st.integers(1, 40), st.sampled_from([None, 0, 0.1, 0.7]), st.integers(0, 6))
def test_max_boxes_gives_prefix_of_full_result(score_type, location_count, threshold, max_boxes):
    rng = np.random.default_rng([location_count, max_boxes])
    boxes = [A.translate(4 * x, 0) for x in rng.integers(location_count, size=150)]
    scores = SCORE_FACTORIES[score_type](rng.random(150).round(location_count % 3).tolist())
    options = {
        "labels": rng.integers(location_count % 2 + 1, size=150),
        "score_threshold": threshold,
    }
    expected = non_max_suppression(boxes, to_list(scores), **options)[:max_boxes]
    assert non_max_suppression(boxes, scores, max_boxes=max_boxes, **options) == expected


@parametrize_score_type
def test_invalid_score_raises_even_if_its_row_is_not_parsed(score_type):
    boxes, scores = make_large_scene(500)
    scores[123] = math.nan
    with assert_raises(
        (TypeError, ValueError) if score_type == "extension array" else ValueError,
        prefix="scores[123] = ",
    ):
        non_max_suppression(
            boxes, SCORE_FACTORIES[score_type](scores), score_threshold=0.5, max_boxes=1
        )
    scores[123] = -1
    with assert_raises(ValueError, prefix="scores[123] = -1"):
        soft_nms(boxes, SCORE_FACTORIES[score_type](scores), score_threshold=0.5)


def test_max_boxes_skips_parsing_of_low_scoring_rows():
    rows = [None, *[A.to_voc()] * 99]
    assert non_max_suppression(rows, range(100), format="voc", max_boxes=1) == [99]
    with assert_raises(TypeError, prefix="boxes[0]"):
        non_max_suppression(rows, range(100), format="voc", max_boxes=2)


def test_max_boxes_parses_iterator_rows_only_once():
    rows = [iter(A) for _ in range(100)]
    assert non_max_suppression(rows, range(100), format="voc", max_boxes=2) == [99]


@pytest.mark.parametrize(
    "make_table", [pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "pyarrow"]
)
@given(st.lists(boundary_scores.map(float), min_size=1, max_size=8), boundary_scores)
def test_table_rows_below_score_threshold_are_not_parsed(make_table, scores, threshold):
    rows = [(0, 5 * i, 10, 5 * i + 20) for i in range(len(scores))]
    expected = non_max_suppression(rows, scores, format="voc", score_threshold=threshold)
    ymin = [row[1] if score >= threshold else None for row, score in zip(rows, scores, strict=True)]
    xmin, _, xmax, ymax = zip(*rows, strict=True)
    table = make_table({"xmin": xmin, "xmax": xmax, "ymin": ymin, "ymax": ymax, "score": scores})
    assert (
        non_max_suppression(table, table["score"], format="voc", score_threshold=threshold)
        == expected
    )


@pytest.mark.parametrize("dtype", ["string[pyarrow]", "string[python]", "category"])
@pytest.mark.parametrize("options", [{"score_threshold": 0.5}, {"max_boxes": 2}], ids=str)
def test_nms_accepts_pandas_extension_arrays(dtype, options):
    labels = pd.Series(["a", "b"] + ["a"] * 98, dtype=dtype).values
    scores = [0.9, 0.8] + [i / 1000 for i in range(98)]
    assert non_max_suppression([A] * 100, scores, labels=labels, **options) == [0, 1]


@pytest.mark.parametrize("row_count", [3, 3000], ids=["short", "long"])
@pytest.mark.parametrize("make_table", [pa.table, pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("score_threshold", [0.5, 2], ids=["some pass", "none pass"])
def test_nms_of_table_columns_equals_nms_of_lists(row_count, make_table, score_threshold):
    rows, scores = make_large_scene(row_count)
    labels = [f"class{index % 3}" for index in range(row_count)]
    columns = dict(zip(("xmin", "ymin", "xmax", "ymax"), zip(*rows, strict=True), strict=True))
    table = make_table(columns | {"score": scores, "label": labels})
    options = {"format": "voc", "score_threshold": score_threshold}
    expected = non_max_suppression(rows, scores, labels=labels, **options)
    assert non_max_suppression(table, table["score"], labels=table["label"], **options) == expected


@pytest.mark.parametrize("padding_count", [0, 3000], ids=["short", "long"])
def test_nms_accepts_pyarrow_string_view_columns(padding_count):
    labels, scores = list("abc" + "d" * padding_count), [0.9, 0.2, 0.8] + [0] * padding_count
    corners = {"xmin": 0, "ymin": 0, "xmax": 9, "ymax": 9}
    table = pa.Table.from_pylist([corners] * len(labels))
    table = table.append_column("label", pa.array(labels, pa.string_view()))
    options = {"format": "voc", "labels": table["label"], "score_threshold": 0.5}
    assert non_max_suppression(table, scores, **options) == [0, 2]
