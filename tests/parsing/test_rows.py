"""An invalid row raises an error with its location, its value and a hint that works."""

import itertools
from functools import partial
from math import inf, nan

import numpy as np
import pytest
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from records import make_coco_file, make_prediction, make_truth
from strategies import A

import boxlap
from boxlap import Box, box_iou, convert_boxes, evaluate, non_max_suppression, to_boxes, to_quads

INVERTED = (9, 0, 3, 5)
FINITE = "finite and within ±1e+100"
NOT_A_ROW = "a Box, or a list, tuple or array of numbers"


@pytest.mark.parametrize(
    ("row", "format", "substrings"),
    make_cases(
        inverted_x=(INVERTED, "voc", ["xmax is less", 'format="coco"', '"two_points"']),
        inverted_y=((0, 9, 0, 0), "voc", ["ymax is less", 'format="coco"', '"two_points"']),
        absorbed_coco_width=((1e100, 0, -1, 0), "coco", ["negative", 'format="voc"']),
        coco_height=((0, 0, 1, -0.5), "coco", ["negative", 'format="voc"']),
        absorbed_width=((1e100, 0, -1, 0), "cxcywh", ["negative", 'format="voc"']),
        absorbed_height=((0, 1e100, 0, -1), "cxcywh", ["negative", 'format="voc"']),
        first_nan=((nan, 0, 5, 5), "two_points", [FINITE]),
        last_nan=((0, 0, 5, nan), "two_points", [FINITE]),
        infinite_xmin=((inf, 0, 5, 5), "voc", [FINITE]),
        infinite_ymax=((0, 0, 5, -inf), "voc", [FINITE]),
        nan_xmax=((0, 0, nan, 5), "voc", [FINITE]),
        infinite_height=((0, 0, 5, inf), "coco", [FINITE]),
        huge_xmin=((-2e100, 0, 5, 5), "voc", [FINITE]),
        huge_ymin=((0, -2e100, 5, 5), "voc", [FINITE]),
        huge_xmax=((0, 0, 2e100, 5), "voc", [FINITE]),
        number=(7, "voc", ["one number", "(N, 4)"]),
        empty=((), "voc", ["(N, 0)", "expected shape (N, 4)"]),
        three_values=((0, 0, 5), "voc", ["(N, 3)", "transpose"]),
        five_values=((0,) * 5, "voc", ["(N, 5)", "[:, :4]", '"cxcywh_deg_cw"']),
        six_values=((0,) * 6, "two_points", ["(N, 6)", "[:, :4]"]),
        nested=(([0],) * 4, "voc", ["(N, 4, 1)", "batch"]),
        two_points=(([0, 0], [1, 1]), "voc", ["(N, 2, 2)", '"two_points"']),
        four_points=(([0, 0],) * 4, "voc", ["(N, 4, 2)", '"quad"']),
        ragged_points=(([0, 0, 1], [2]), "two_points", ["(N, 2, 3)"]),
    ),
)
def test_to_boxes_raises_value_error_on_invalid_row(row, format, substrings):
    with assert_raises(ValueError, *substrings, prefix=f"rows[1] = {row}"):
        to_boxes([A, row], format=format)


@pytest.mark.parametrize(
    ("row", "format", "expectation"),
    make_cases(
        none_value=((0, 0, None, 5), "voc", "not NoneType"),
        complex_value=((0, 0, 5, 1j), "voc", "not complex"),
        string=("0055", "voc", NOT_A_ROW),
        bytes=(b"0055", "voc", NOT_A_ROW),
        set=({0, 1, 2, 3}, "voc", NOT_A_ROW),
        none=(None, "voc", NOT_A_ROW),
        unknown_keys=({0: 1}, "voc", "(xmin, ymin, xmax, ymax)"),
        no_format=((0, 0, 5, 5), None, 'format="xyxy"'),
    ),
)
def test_to_boxes_raises_type_error_on_invalid_row(row, format, expectation):
    with assert_raises(TypeError, expectation, prefix=f"rows[1] = {row!r}"):
        to_boxes([A, row], format=format)


@pytest.mark.parametrize(
    ("rows", "error_type", "prefix", "hint"),
    make_cases(
        string_array=([np.array(list("0055"))], TypeError, "rows[0] = ('0', '0', '5', '5')", "str"),
        eight_values=([[0] * 8], ValueError, "rows[0] = (0, 0, 0, 0, 0, 0, ...)", '"quad"'),
        long_row=([np.zeros(8400, int)], ValueError, "rows[0] = (0, 0, 0, 0, 0, 0, ...)", "8400"),
        nan_in_array=(
            np.array([A, (0, 0, 5, nan)]),
            ValueError,
            "rows[1] = (0.0, 0.0, 5.0, nan)",
            FINITE,
        ),
        transposed=(np.zeros((4, 3)), ValueError, "rows has shape (4, 3)", "transpose"),
        batch=(np.zeros((1, 1, 4)), ValueError, "rows has shape (1, 1, 4)", "batch"),
        score_column=(np.zeros((3, 5)), ValueError, "rows has shape (3, 5)", "[:, :4]; if"),
        two_extra_columns=(np.zeros((3, 6)), ValueError, "rows has shape (3, 6)", "[:, :4]"),
    ),
)
def test_to_boxes_raises_on_invalid_array(rows, error_type, prefix, hint):
    with assert_raises(error_type, hint, prefix=prefix):
        to_boxes(rows, format="voc")


@pytest.mark.parametrize(
    ("row", "format", "hinted_format", "expected"),
    make_cases(
        coco=((9, 0, 3, 5), "voc", "coco", Box(9, 0, 12, 5)),
        two_points=((9, 0, 3, 5), "voc", "two_points", Box(3, 0, 9, 5)),
        voc=((-9, 0, -3, 5), "coco", "voc", Box(-9, 0, -3, 5)),
        coco_normalized=((0.5, 0, 0.25, 1), "voc_normalized", "coco_normalized", Box(4, 0, 6, 8)),
        voc_normalized=((-0.5, 0, -0.25, 1), "yolo", "voc_normalized", Box(-4, 0, -2, 8)),
        pixels=((4, 4, 4, 4), "yolo", "cxcywh", Box(2, 2, 6, 6)),
        angle=((4, 4, 4, 2, 90), "cxcywh", "cxcywh_deg_cw", Box(3, 2, 5, 6)),
    ),
)
def test_hinted_format_gives_expected_box(row, format, hinted_format, expected):
    with assert_raises(ValueError, f'"{hinted_format}"'):
        to_quads([row], format=format, image_size=(8, 8))
    assert to_quads([row], format=hinted_format, image_size=(8, 8))[0].bounds == expected


@pytest.mark.parametrize("format", ["yxyx", "yxyx_normalized"])
def test_inverted_yxyx_row_suggests_no_format(format):
    with assert_raises(ValueError, "sort") as error_info:
        to_boxes([(1, 0, 0, 1)], format=format, image_size=(1, 1))
    assert '"' not in str(error_info.value)


@pytest.mark.parametrize(
    ("function_name", "arguments", "location"),
    make_cases(
        pair_a=("box_iou", (INVERTED, A), "a"),
        pair_b=("box_iou", (A, INVERTED), "b"),
        same_pair=("box_iou", (INVERTED, INVERTED), "a"),
        matrix_a=("iou_matrix", ([INVERTED], [A]), "a[0]"),
        matrix_b=("iou_matrix", ([A], [INVERTED]), "b[0]"),
        pairs=("overlapping_pairs", ([INVERTED],), "a[0]"),
        enclosing=("enclosing_box", ([INVERTED],), "boxes[0]"),
        nms=("non_max_suppression", ([INVERTED], [0]), "boxes[0]"),
        filtered_rows=("soft_nms", ([A, INVERTED], [0, 1]), "boxes[1]"),
        fusion=("fuse_boxes", ([([], []), ([INVERTED], [1])],), "models[1] boxes[0]"),
        match_truths=("match_boxes", ([INVERTED], []), "truths[0]"),
        match_predictions=("match_boxes", ([], [INVERTED]), "predictions[0]"),
        mean_iou=("mean_iou", ([A, A], [None, INVERTED]), "predictions[1]"),
        mean_iou_mapping=("mean_iou", ({"x": INVERTED}, {}), "truths['x']"),
        truths=("evaluate", ([make_truth(INVERTED)], []), 'truths[0]["bbox"]'),
        predictions=("evaluate", ([], [make_prediction(INVERTED)]), 'predictions[0]["bbox"]'),
        per_image=(
            "evaluate",
            (
                [{"boxes": [], "labels": []}, {"boxes": [A, INVERTED], "labels": [1, 1]}],
                [{"boxes": [], "labels": [], "scores": []}] * 2,
            ),
            'truths[1]["boxes"][1]',
        ),
    ),
)
def test_row_error_names_location(function_name, arguments, location):
    with assert_raises(ValueError, prefix=f"{location} = {INVERTED}: xmax is less"):
        getattr(boxlap, function_name)(*arguments, format="voc")


@pytest.mark.parametrize(
    ("call", "location", "parameter"),
    make_cases(
        source=(partial(convert_boxes, [INVERTED], "voc", "coco"), "rows[0]", "source"),
        truth_format=(
            partial(evaluate, make_coco_file([make_truth(INVERTED)]), [], truth_format="voc"),
            'truths["annotations"][0]["bbox"]',
            "truth_format",
        ),
        format=(
            partial(evaluate, [], [make_prediction(INVERTED)], format="voc"),
            "predictions",
            "format",
        ),
        score_threshold=(
            partial(non_max_suppression, [A, INVERTED], [0, 1], format="voc", score_threshold=1),
            "boxes[1]",
            "format",
        ),
    ),
)
def test_row_error_names_parameter_to_change(call, location, parameter):
    with assert_raises(ValueError, f'pass {parameter}="coco"', prefix=location):
        call()


def test_infinite_row_raises():
    with assert_raises(ValueError, "1000000"):
        box_iou(itertools.repeat(0.0), A, format="voc")
    with assert_raises(ValueError, "four points"):
        boxlap.Quad(itertools.repeat((0, 0)))


CORNERS = {"xmin": 1, "ymin": 2.5, "xmax": 30, "ymax": 40}


@given(st.data(), st.sampled_from(["voc", "yxyx", "two_points"]))
def test_list_of_dicts_equals_row_by_row_parsing(data, format):
    # With few key orders, a list often has only one, which is the condition for bulk parsing.
    orders = data.draw(st.lists(st.permutations([*CORNERS, "conf"]), min_size=1, max_size=2))
    rows = [
        {key: CORNERS.get(key, 0) + index for key in order}
        for index, order in enumerate(data.draw(st.lists(st.sampled_from(orders), max_size=4)))
    ]
    assert to_boxes(rows, format=format) == to_boxes(tuple(rows), format=format)


@pytest.mark.parametrize(
    ("first_row", "second_row", "error_type"),
    make_cases(
        inverted=(CORNERS, CORNERS | {"xmax": 0}, ValueError),
        string=(CORNERS, CORNERS | {"xmax": "30"}, TypeError),
        rotation_in_one_row=(CORNERS, CORNERS | {"angle": 30}, ValueError),
        rotation_column=(CORNERS | {"angle": 0}, CORNERS | {"angle": 30}, ValueError),
        list_of_keys=(CORNERS, list(CORNERS), TypeError),
    ),
)
def test_list_of_dicts_locates_invalid_row(first_row, second_row, error_type):
    with assert_raises(error_type, prefix="rows[1] = "):
        to_boxes([first_row, second_row], format="voc")
