"""Normalized coordinates: where they stay in the unit square, and where they raise."""

from functools import partial

import pytest
from assertions import assert_raises, make_cases
from hypothesis import given
from records import make_prediction, make_truth
from strategies import A, lattice_boxes

import boxlap
from boxlap import Box, convert_boxes, evaluate, non_max_suppression, to_boxes, to_quads

IMAGE_SIZE = (16, 32)
ROWS = [(0.5, 0.5, 0.5, 0.5), (0.5, 0.5, 0.5, 0.25), (0.125, 0.125, 0.125, 0.125)]
SMALL_ROWS = [(-2, -2, 2, 2), A, (0, 0, 0.5, 1)]
parametrize_pixel_format = pytest.mark.parametrize("format", ["voc", "coco", "cxcywh", "yxyx"])


@pytest.mark.parametrize("format", ["yolo", "voc_normalized", "COCO_normalized", "yxyx_normalized"])
@given(lattice_boxes, lattice_boxes)
def test_overlap_of_normalized_rows_matches_pixels(format, a, b):
    rows = a.to(format, IMAGE_SIZE), b.to(format, IMAGE_SIZE)
    for measure in (boxlap.box_iou, boxlap.box_ioa, boxlap.box_ios, boxlap.box_giou):
        assert measure(*rows, format=format) == measure(a, b)
    assert boxlap.union_area(*rows, format=format) == boxlap.union_area(a, b) / 512


def test_functions_without_image_size_stay_normalized():
    assert non_max_suppression(ROWS, [3, 2, 1], format="yolo") == [0, 2]
    assert boxlap.enclosing_box(ROWS[:2], format="yolo") == Box(0.25, 0.25, 0.75, 0.75)
    assert boxlap.connected_groups(ROWS, 0.0625, format="yolo") == [[0, 1, 2]]


def test_evaluate_omits_area_metrics_in_normalized_format():
    arguments = [make_truth(ROWS[0], area=9999)], [make_prediction(ROWS[0])]
    stats = evaluate(*arguments, format="yolo", area_limits=(0.1, 0.2)).stats
    assert (stats["AP"], stats["APl"]) == (1, None)


def test_report_draw_scales_normalized_format_to_image_size():
    report = evaluate([make_truth(ROWS[0])], [make_prediction(ROWS[0])], format="yolo")
    box = Box.from_yolo(*ROWS[0], IMAGE_SIZE)
    expected = evaluate([make_truth(box)], [make_prediction(box)]).draw(1, 0, image_size=IMAGE_SIZE)
    assert report.draw(1, 0, image_size=IMAGE_SIZE) == expected


def test_evaluate_raises_on_normalized_format_against_pixel_format():
    with assert_raises(ValueError, prefix="predictions appear normalized"):
        evaluate([make_truth(A)], [make_prediction(ROWS[0])], format="yolo", truth_format="voc")


@pytest.mark.parametrize(
    "compute_metric",
    make_cases(
        evaluate=(lambda a, b: evaluate([make_truth(a)], [make_prediction(b)]).mean_ap,),
        mean_iou=(lambda a, b: boxlap.mean_iou([a], [b]),),
        match_boxes=(lambda a, b: boxlap.match_boxes([a], [b]).f1,),
    ),
)
def test_metric_raises_on_normalized_boxes_against_pixels(compute_metric):
    normalized, pixels = Box(0.25, 0.25, 0.5, 0.5), Box(25, 25, 50, 50)
    with assert_raises(ValueError, "Box.scale", prefix="truths appear normalized"):
        compute_metric(normalized, pixels)
    with assert_raises(ValueError, prefix="predictions appear normalized"):
        compute_metric(pixels, normalized)
    assert (
        compute_metric(normalized, normalized) == compute_metric(normalized.scale(100), pixels) == 1
    )


@pytest.mark.parametrize(
    ("call", "problem"),
    make_cases(
        diou=(partial(boxlap.box_diou, *ROWS[:2]), "DIoU depends on the aspect ratio"),
        ciou=(partial(boxlap.box_ciou, *ROWS[:2]), "CIoU depends on the aspect ratio"),
        matrix=(partial(boxlap.iou_matrix, [], [], measure="ciou"), "aspect ratio"),
        nms=(partial(non_max_suppression, [], [], measure="diou"), "aspect ratio"),
        box_object=(partial(boxlap.box_iou, A, ROWS[0]), "units are unknown"),
        pixels=(partial(boxlap.box_iou, (5, 5, 9, 9), ROWS[0]), 'for pixels, use "cxcywh"'),
        to_boxes=(partial(to_boxes, ROWS), "requires image_size"),
        draw_boxes=(partial(boxlap.draw_boxes, ROWS), "requires image_size"),
    ),
)
def test_normalized_format_raises_where_pixels_are_required(call, problem):
    with assert_raises(ValueError, problem):
        call(format="YOLO")


@parametrize_pixel_format
def test_conversion_raises_on_normalized_rows_in_pixel_format(format):
    with assert_raises(ValueError, f'pass "{format}_normalized"'):
        convert_boxes(SMALL_ROWS, format, "yolo", image_size=(640, 480))


@parametrize_pixel_format
@pytest.mark.parametrize(
    ("rows", "image_size"),
    make_cases(
        unit_size=(SMALL_ROWS, (1, 1)),
        integers=(SMALL_ROWS[:2], IMAGE_SIZE),
        beyond_2=([*SMALL_ROWS, (-2.1, 0, 1, 1)], IMAGE_SIZE),
    ),
)
def test_conversion_accepts_small_rows_that_may_be_pixels(format, rows, image_size):
    assert to_boxes(rows, format=format, image_size=image_size) == to_boxes(rows, format=format)


@pytest.mark.parametrize(
    ("format", "row"),
    make_cases(
        two_points=("two_points", (0, 0, 0.5, 1)),
        voc_devkit=("voc_devkit", (0.1, 0.1, 0.5, 1)),
        angle=("cxcywh_deg_cw", (0.5, 0.5, 0.2, 0.1, 30)),
    ),
)
def test_format_without_normalized_variant_suggests_scaling(format, row):
    with assert_raises(ValueError, "appear normalized", "multiply"):
        to_quads([row], format=format, image_size=IMAGE_SIZE)
    assert to_quads([row], format=format, image_size=(1, 1)) == to_quads([row], format=format)
