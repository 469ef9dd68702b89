"""Named coordinates are read by name, and other columns must not contradict them."""

from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from assertions import assert_raises, make_cases
from records import make_prediction, make_truth

from boxlap import Box, box_iou, evaluate, mean_iou, non_max_suppression, to_boxes, to_quads

BOX = Box(1, 2, 5, 10)
VOC_ROW, COCO_ROW, CENTER_ROW = (1, 2, 5, 10), (1, 2, 4, 8), (3, 6, 4, 8)
CORNERS = {"xmin": 1, "xmax": 5, "ymin": 2, "ymax": 10}


def make_structured_array(columns):
    rows = list(zip(*columns.values(), strict=True))
    return np.array(rows, dtype=[(name, "u1") for name in columns])


TABLE_FACTORIES = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
    "structured array": make_structured_array,
    "structured rows": lambda columns: list(make_structured_array(columns)),
    "record array rows": lambda columns: list(make_structured_array(columns).view(np.recarray)),
    "dicts": lambda columns: pd.DataFrame(columns).to_dict("records"),
    "namedtuples": lambda columns: pd.DataFrame(columns).itertuples(),
    "series": lambda columns: (row for _, row in pd.DataFrame(columns).iterrows()),
}
CORNER_FORMATS = ["voc", "yxyx", "two_points"]
CONVENTIONS = {
    "XMin YMin XMax YMax width height": ((*VOC_ROW, 64, 48), CORNER_FORMATS),
    "minx miny maxx maxy": (VOC_ROW, CORNER_FORMATS),
    "bbox_x1 bbox_y1 bbox_x2 bbox_y2 x0 y0": ((*VOC_ROW, 0, 0), CORNER_FORMATS),
    "x0 y0 x1 y1": (VOC_ROW, CORNER_FORMATS),
    "x0 top x1 bottom y0 y1": ((*VOC_ROW, 38, 46), CORNER_FORMATS),  # As in pdfplumber.
    "pred_xmin pred_ymin pred_xmax pred_ymax": (VOC_ROW, CORNER_FORMATS),
    "xmin_px ymin_px xmax_px ymax_px": (VOC_ROW, CORNER_FORMATS),
    "xmin ymin xmax ymax angle_deg": ((*VOC_ROW, 0), CORNER_FORMATS),
    "xmin ymin xmax ymax rotation_y": ((*VOC_ROW, 2), CORNER_FORMATS),  # As in KITTI.
    "left top bw bh width height": ((*COCO_ROW, 64, 48), ["coco"]),
    "bbox_left bbox_top bbox_width bbox_height w h": ((*COCO_ROW, 64, 48), ["coco"]),
    "BoxLeft BoxTop BoxRight BoxBottom": (VOC_ROW, CORNER_FORMATS),
    "x_min y_min w h width height": ((*COCO_ROW, 64, 48), ["coco"]),
    "x1 y1 width height": (COCO_ROW, ["coco"]),
    "left top w h x y": ((*COCO_ROW, 0, 0), ["coco"]),
    "cx cy w h": (CENTER_ROW, ["cxcywh"]),
    "pred_x_center pred_y_center pred_w pred_h": (CENTER_ROW, ["cxcywh"]),
    "xc yc width height": (CENTER_ROW, ["cxcywh"]),
    "x_center y_center w h": (CENTER_ROW, ["cxcywh"]),
    "CenterX CenterY Width Height": (CENTER_ROW, ["cxcywh"]),
}
parametrize_container = pytest.mark.parametrize(
    "container", [list, pd.DataFrame], ids=["dicts", "frame"]
)


@pytest.mark.parametrize("table_type", TABLE_FACTORIES)
@pytest.mark.parametrize("names", CONVENTIONS)
def test_names_determine_order_and_must_fit_format(table_type, names):
    values, matching_formats = CONVENTIONS[names]

    def make_table():
        pairs = [("score", 9), *zip(names.split(), values, strict=True)]
        return TABLE_FACTORIES[table_type]({name: [value] * 2 for name, value in reversed(pairs)})

    for format in (*CORNER_FORMATS, "coco", "cxcywh"):
        if format in matching_formats:
            assert to_boxes(make_table(), format=format) == [BOX, BOX]
            assert non_max_suppression(make_table(), [0, 1], format=format, score_threshold=1) == [
                1
            ]
        else:
            with assert_raises(ValueError, f"{names.split()[0]}, ", f'format "{format}"'):
                to_boxes(make_table(), format=format)
    with assert_raises(TypeError, "format="):
        to_boxes(make_table())


def test_x_and_y_may_be_corner_or_center():
    row = {"H": 8, "W": 4, " y ": 6, "box-x": 3}
    assert to_boxes([row], format="cxcywh") == [BOX]
    assert to_boxes([row], format="coco") == [BOX.translate(2, 4)]
    with assert_raises(ValueError, 'they fit "coco" or "cxcywh"'):
        to_boxes([row], format="voc")


def test_corner_names_fit_normalized_and_devkit_formats():
    row = {"ymax": 1, "xmax": 1, "ymin": 0.5, "xmin": 0.25}
    assert to_boxes([row], format="yxyx_normalized", image_size=(8, 2)) == [Box(2, 1, 8, 2)]
    assert to_boxes([row], format="voc_devkit") == [Box(-0.75, -0.5, 1, 1)]


def test_to_boxes_reads_nested_column_names():
    assert to_boxes(pd.json_normalize([{"box": CORNERS}]), format="voc") == [BOX]
    assert to_boxes(pd.concat({"bbox": pd.DataFrame([CORNERS])}, axis=1), format="voc") == [BOX]


@pytest.mark.parametrize(
    "names",
    make_cases(
        letters=("abcd",),
        repeated=("aabb",),
        numbers=(range(4),),
        attributes=(["format", "numpy", "keys", "iloc"],),
        matching_axes=(["x_start", "y_start", "x_end", "y_end"],),
        both_axes=(["x_y", "y_x_a", "b", "c"],),
    ),
)
def test_unrecognized_names_are_read_by_position(names):
    frame = pd.DataFrame([VOC_ROW], columns=list(names))
    assert to_boxes(frame, format="voc") == to_boxes([frame.iloc[0]], format="voc") == [BOX]


def test_unrecognized_namedtuple_is_read_by_position():
    assert box_iou(namedtuple("Row", "a b c d")(*VOC_ROW), BOX, format="voc") == 1


@pytest.mark.parametrize(
    ("format", "name"), [("voc", "x_end"), ("coco", "x_end"), ("yxyx", "x_start")]
)
def test_positional_names_raise_on_wrong_axis(format, name):
    frame = pd.DataFrame([(1, 5, 2, 10)], columns=["x_start", "x_end", "y_start", "y_end"])
    with assert_raises(ValueError, f"'{name}' would be read as ymin", "reorder"):
        to_boxes(frame, format=format)
    assert to_boxes(frame[["x_start", "y_start", "x_end", "y_end"]], format="voc") == [BOX]


@parametrize_container
@pytest.mark.parametrize("angle_name", ["angle", "Rotation (deg)", "theta", "r"])
def test_angle_format_is_read_by_name(container, angle_name):
    row = {"image_id": 7, angle_name: 90, "h": 4, "w": 8, "cy": 6, "cx": 3, "conf": 0.5, "track": 1}
    assert to_quads(container([row]), format="cxcywh_deg_cw")[0].bounds == BOX


def test_quad_format_is_read_by_name():
    row = {"x1": 1, "x2": 5, "x3": 5, "x4": 1, "y1": 2, "y2": 2, "y3": 10, "y4": 10}
    assert to_quads(pd.DataFrame([row]), format="quad") == to_quads([BOX])


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        ("xmin ymin xmax ymax angle", 'they fit "voc"'),
        ("left top w h angle", 'they fit "coco"'),
        ("cx cy w h", 'one column named "angle"'),
        ("cx cy w h track", "'track'"),
        ("cx cy w h angle theta", 'one column named "angle"'),
        ("cx cy w h p q", 'one column named "angle"'),
        ("cx cy w h angle_rad", "the unit in angle_rad contradicts"),
    ],
)
def test_angle_format_raises_on_unsuitable_names(names, problem):
    with assert_raises(ValueError, problem):
        to_quads([dict.fromkeys(names.split(), 1)], format="cxcywh_deg_cw")


@parametrize_container
@pytest.mark.parametrize("angle", [90, 180, "90", "90°"])
def test_rotation_beside_axis_aligned_coordinates_raises(container, angle):
    row = {"cx": 3, "cy": 6, "w": 8, "h": 4, "rotation": angle}
    with assert_raises(ValueError, f"rotation is {angle!r}", '"cxcywh_deg_cw"', prefix="rows[0]"):
        to_quads(container([row]), format="cxcywh")


@pytest.mark.parametrize("angle", [np.nan, None, 0.0, "0", "NA"])
def test_null_or_zero_rotation_is_accepted(angle):
    assert to_boxes([{**CORNERS, "rotation": angle}], format="voc") == [BOX]


def test_column_conflict_names_input_row_after_score_filter():
    frame = pd.DataFrame([{**CORNERS, "angle": angle} for angle in (30, 0, 45)])
    with assert_raises(ValueError, prefix="boxes[2]: angle is 45"):
        non_max_suppression(frame, [0, 1, 1], format="voc", score_threshold=1)


def test_prefixed_names_are_used_only_if_they_fit_format():
    row = {"bbox_x": 0, "bbox_y": 0, "bbox_w": 1, "bbox_h": 1, **CORNERS}
    assert to_boxes([row], format="voc") == [BOX]
    assert to_boxes([row], format="coco") == [Box(0, 0, 1, 1)]


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        ("xmin ymin xmax ymax X_MIN", "'xmin' and 'X_MIN'"),
        ("x1 y1 x2 y2 x3", "only a polygon"),
        ("x1 y1 x2 y2 Rotation", "Rotation is 1"),
        ("a_x0 a_y0 a_x1 a_y1 b_x0 b_y0 b_x1 b_y1", "more than one box"),
    ],
)
def test_ambiguous_names_raise(names, problem):
    frame = pd.DataFrame([dict.fromkeys(names.split(), 1)])
    with assert_raises(ValueError, problem, prefix="rows"):
        to_boxes(frame, format="voc")
    with assert_raises(ValueError, problem, prefix="rows[0] = {'"):
        to_boxes([frame.iloc[0]], format="voc")


@parametrize_container
@pytest.mark.parametrize(
    "sizes",
    make_cases(
        short_names=({"w": 640, "h": 480, "width": 4, "height": 8},),
        object_prefix=({"width": 640, "height": 480, "obj_width": 4, "obj_height": 8},),
        short_object_prefix=({"w": 640, "h": 480, "obj_w": 4, "obj_h": 8},),
    ),
)
def test_image_size_read_as_box_size_raises(container, sizes):
    with assert_raises(ValueError, *map(repr, sizes), "remove", max_length=400):
        to_boxes(container([{"x": 1, "y": 2, **sizes}]), format="coco")


@pytest.mark.parametrize(
    "other_size",
    make_cases(
        image=((640, 480),),
        unknown=((0, 0),),
        normalized=((0.1, 0.2),),
        exactly_half=((2.5, 4),),
        null=((None, None),),
    ),
)
def test_second_size_pair_is_accepted(other_size):
    row = {"x": 1, "y": 2, "w": 5, "h": 8, "width": other_size[0], "height": other_size[1]}
    assert to_boxes(pd.DataFrame([row]), format="coco") == [Box(1, 2, 6, 10)]


@parametrize_container
@pytest.mark.parametrize(
    "bbox",
    make_cases(
        same=(VOC_ROW,),
        rounded=([1.4, 1.6, 5.9, 10],),
        coco=("[1, 2, 4, 8]",),
        center=(np.array(CENTER_ROW),),
        box=(BOX,),
        null=(None,),
        not_a_box=("yes",),
        other_length=([7],),
    ),
)
def test_bbox_column_that_agrees_with_coordinates_is_accepted(container, bbox):
    assert to_boxes(container([{**CORNERS, "bbox": bbox}]), format="voc") == [BOX]


@parametrize_container
@pytest.mark.parametrize(
    ("coordinates", "bbox"),
    make_cases(
        pixels=(VOC_ROW, [1, 2, 5, 11.1]),
        box=(VOC_ROW, Box(1, 2, 4, 8)),
        normalized=((0.1, 0.1, 0.5, 0.5), [0.2, 0.2, 0.9, 0.9]),
        inverted=((5, 2, 1, 10), [1, 2, 5, 10]),
    ),
)
def test_bbox_column_that_contradicts_coordinates_raises(container, coordinates, bbox):
    row = dict(zip(("x1", "y1", "x2", "y2"), coordinates, strict=True), box=bbox)
    with assert_raises(ValueError, "disagree", str(bbox), prefix="rows[0]"):
        to_boxes(container([row]), format="voc")


def test_named_coordinates_are_read_in_every_argument():
    frame = pd.DataFrame([CORNERS])
    assert box_iou(CORNERS, frame.iloc[0], format="voc") == 1
    assert evaluate([make_truth(BOX)], [make_prediction(CORNERS)], format="voc").mean_ap == 1
    images = [{"boxes": frame, "labels": [1], "image_id": 1}]
    assert evaluate(images, [make_prediction(BOX)], format="voc").mean_ap == 1
    assert mean_iou(frame, [CORNERS], format="voc") == mean_iou(frame, [BOX], format="voc") == 1
