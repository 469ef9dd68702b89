from functools import partial

import numpy as np
import pytest
from assertions import assert_raises, make_cases
from hypothesis import given
from strategies import DISJOINT, A, lattice_boxes

from boxlap import Box, box_iou, convert_boxes, evaluate, to_boxes

IMAGE_SIZE = (128, 256)
BOX = Box(16, 32, 48, 160)
ROW_BY_FORMAT = {
    "voc": (16, 32, 48, 160),
    "PASCAL_voc": (16, 32, 48, 160),
    "xyxy": (16, 32, 48, 160),
    "Coco": (16, 32, 32, 128),
    "cxcywh": (32, 96, 32, 128),
    "yxyx": (32, 16, 160, 48),
    "voc_devkit": (17, 33, 48, 160),
    "two_points": (16, 32, 48, 160),
    "YOLO": (0.25, 0.375, 0.25, 0.5),
    "cxcywh_normalized": (0.25, 0.375, 0.25, 0.5),
    "coco_normalized": (0.125, 0.125, 0.25, 0.5),
    "voc_normalized": (0.125, 0.125, 0.375, 0.625),
    "XYXY_Normalized": (0.125, 0.125, 0.375, 0.625),
    "pascal_voc_normalized": (0.125, 0.125, 0.375, 0.625),
    "yxyx_normalized": (0.125, 0.125, 0.625, 0.375),
}


@pytest.mark.parametrize("source", ROW_BY_FORMAT)
def test_convert_boxes_converts_between_all_formats(source):
    rows = [ROW_BY_FORMAT[source]]
    assert to_boxes(rows, format=source, image_size=IMAGE_SIZE) == [BOX]
    for target, row in ROW_BY_FORMAT.items():
        assert convert_boxes(rows, source, target, image_size=iter(IMAGE_SIZE)) == [row]
        assert BOX.to(target, IMAGE_SIZE) == row


@given(lattice_boxes)
def test_formats_round_trip(box):
    for format in ROW_BY_FORMAT:
        rows = convert_boxes([box], "voc", format, image_size=IMAGE_SIZE)
        is_normalized = format == "YOLO" or format.lower().endswith("normalized")
        assert to_boxes(rows, format=format, image_size=IMAGE_SIZE if is_normalized else None) == [
            box
        ]


def test_yxyx_normalized_scales_each_axis_by_its_dimension():
    row, box = (0.125, 0.25, 0.5, 0.75), Box(200, 2, 600, 8)
    assert to_boxes([row], format="yxyx_normalized", image_size=(800, 16)) == [box]
    assert box.to("yxyx_normalized", (800, 16)) == row


def test_two_points_accepts_any_opposite_corners():
    rows = [(60, 50, 50, 60), [[60, 60], [50, 50]], np.array([[50, 60], [60, 50]])]
    assert to_boxes(rows, format="two_points") == [DISJOINT] * 3
    assert to_boxes(np.array(rows[1:]), format="two_points") == [DISJOINT] * 2


@pytest.mark.parametrize(
    ("call", "prefix", "substrings"),
    make_cases(
        unknown=(partial(box_iou, A, A, format="cocoa"), "format = 'cocoa'", ['"xyxy"', '"quad"']),
        number=(partial(convert_boxes, [], 4, "voc"), "source = 4", ['"coco"', '"quad"']),
        list=(partial(convert_boxes, [], "voc", ["voc"]), "target = ['voc']", ['"two_points".']),
        rotated_target=(partial(A.to, "quad"), "format = 'quad'", ['"two_points".']),
        empty=(partial(evaluate, [], [], truth_format=""), "truth_format = ''", ['"coco"']),
        xywh=(partial(to_boxes, [], format="XYWH"), 'format = "xywh"', ['"coco"', '"cxcywh"']),
        obb=(
            partial(box_iou, A, A, format="OBB"),
            'format = "obb" is ambiguous',
            ['"cxcywh_rad_cw"'],
        ),
        no_image_size=(
            partial(to_boxes, [], format="yolo"),
            'format = "yolo"',
            ["image_size=(1, 1)"],
        ),
    ),
)
def test_invalid_format_raises(call, prefix, substrings):
    with assert_raises(ValueError, *substrings, prefix=prefix):
        call()
