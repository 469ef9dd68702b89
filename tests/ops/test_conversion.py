import pytest
from assertions import assert_raises
from strategies import DISJOINT, A

from boxlap import box_iou, convert_boxes, draw_boxes, enclosing_box, to_boxes, to_quads


def test_to_boxes_ignores_format_for_box_objects():
    assert to_boxes([DISJOINT, (50, 50, 10, 10)], format="coco") == [DISJOINT, DISJOINT]


@pytest.mark.parametrize("function", [to_boxes, to_quads])
def test_conversion_raises_on_voc_devkit_for_box_objects(function):
    with assert_raises(ValueError, '"voc_devkit"', "to_voc()", prefix="rows[0] = Box("):
        function([A], format="voc_devkit")


def test_convert_boxes_hint_for_voc_devkit_gives_converted_row():
    with assert_raises(ValueError, "to_voc()"):
        convert_boxes([DISJOINT], "voc_devkit", "voc")
    assert convert_boxes([DISJOINT.to_voc()], "voc_devkit", "voc") == [(49, 49, 60, 60)]


def test_voc_devkit_accepts_box_objects_outside_conversions():
    assert box_iou(A, (1, 1, 10, 10), format="voc_devkit") == 1
    assert draw_boxes([A], format="voc_devkit") == draw_boxes([A])


def test_enclosing_box_raises_on_empty_input():
    with assert_raises(ValueError, prefix="boxes is empty"):
        enclosing_box([])


def test_convert_boxes_raises_on_mapping():
    with assert_raises(TypeError, "list", prefix="rows = {}"):
        convert_boxes({}, "voc", "voc")
