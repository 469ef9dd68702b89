import dataclasses
import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from assertions import assert_raises, make_cases
from hypothesis import example, given
from hypothesis import strategies as st
from quad_strategies import (
    compute_exact_area,
    compute_exact_intersection_area,
    is_concave,
    make_large_quad_scene,
    quad_pairs,
    quad_scenes,
)
from records import make_prediction, make_truth
from strategies import A, lattice_boxes
from textbook.rotated_iou import compute_rotated_iou

import boxlap
from boxlap import Box, Quad, box_ioa, box_ios, box_iou, intersection_area, to_quads, union_area

DIAMOND = Quad([(5, 0), (10, 5), (5, 10), (0, 5)])
CONCAVE = Quad([(0, 0), (10, 0), (2, 2), (0, 10)])
# A 10 by 5 rectangle, rotated by the angle of a 3-4-5 triangle.
ROTATED = ((16, 13), (24, 19), (21, 23), (13, 17))
DEGREES = math.degrees(math.atan2(3, 4))
DIAGONAL_BARS = to_quads([(0, 0, 100, 8, 45), (0, 0, 100, 8, -45)], format="cxcywh_deg_cw")


@pytest.mark.parametrize(
    ("row", "format"),
    make_cases(
        points=(ROTATED, "quad"),
        array=(np.uint8(ROTATED), "QUAD"),
        flat=(np.ravel(ROTATED).tolist(), "quad"),
        normalized=([(x / 32, y / 64) for x, y in ROTATED], "quad_normalized"),
        degrees=((18.5, 18, 10, 5, DEGREES), "cxcywh_deg_cw"),
        opencv=(((18.5, 18), (10, 5), DEGREES - 720), "cxcywh_deg_cw"),
        counterclockwise=((18.5, 18, 10, 5, -DEGREES), "cxcywh_deg_ccw"),
        radians=((18.5, 18, 10, 5, math.atan2(3, 4)), "cxcywh_rad_cw"),
    ),
)
def test_to_quads_decodes_each_rotated_format(row, format):
    for rows in ([row], iter([row]), np.array([row], dtype=object)):
        [quad] = to_quads(rows, format=format, image_size=(32, 64))
        np.testing.assert_allclose(quad, ROTATED, rtol=0, atol=1e-13)


@pytest.mark.parametrize("multiple", range(-8, 9))
def test_to_quads_is_exact_at_multiples_of_90_degrees(multiple):
    size = (4, 2) if multiple % 2 else (2, 4)
    for angle, format in (
        (90 * multiple, "cxcywh_deg_cw"),
        (math.pi / 2 * multiple, "cxcywh_rad_cw"),
    ):
        [quad] = to_quads([(1, 2, *size, angle)], format=format)
        assert (quad.bounds, quad.area) == (Box(0, 0, 2, 4), 8)


def test_to_quads_accepts_axis_aligned_format():
    assert to_quads([(0, 0, 2, 1)], format="coco") == [Quad([(0, 0), (2, 0), (2, 1), (0, 1)])]


def test_to_quads_accepts_small_and_degenerate_rectangles():
    rows = [(0, 0, 0.5, 0.25, 90), (0, 0, 0, 1, 30), (0, 0, 1, 0, 30)]
    assert [quad.area for quad in to_quads(rows, format="cxcywh_deg_cw")] == [0.125, 0, 0]


def test_quad_behaves_as_sequence_of_float_points():
    quad = Quad(np.uint8(ROTATED[::-1]))
    assert tuple(quad) == quad.corners == quad[:] == ROTATED[::-1]
    assert {type(value) for point in quad for value in point} == {float}
    assert (len(quad), quad[1], np.array([quad, DIAMOND]).shape) == (4, (21, 23), (2, 4, 2))


def test_quad_hashes_by_corner_order():
    quad = Quad(ROTATED[::-1])
    assert {quad, Quad(ROTATED[::-1]), *to_quads([quad])} == {quad} != {Quad(ROTATED)}


@pytest.mark.parametrize("name", ["corners", "area"])
def test_quad_is_frozen(name):
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(DIAMOND, name, ROTATED)


def test_quad_subclass_is_measured_like_quad():
    @dataclasses.dataclass(frozen=True)
    class Ship(Quad):
        name: str = ""

    ship = Ship(DIAMOND.corners, "ferry")
    assert (ship.area, box_iou(ship, DIAMOND), to_quads([ship])) == (50, 1, [DIAMOND])
    assert boxlap.non_max_suppression([DIAMOND, ship, ship], [1, 3, 2]) == [1]


def test_quad_has_area_and_bounds():
    assert (Quad(ROTATED).area, Quad(ROTATED).bounds) == (50, Box(13, 13, 24, 23))
    assert (box_iou(DIAMOND.bounds, A), DIAMOND.bounds.area, CONCAVE.area) == (1, 100, 20)
    assert boxlap.enclosing_box([Quad(ROTATED), A]) == Box(0, 0, 24, 23)


def test_quad_translates_and_scales():
    assert Quad(ROTATED).translate(-13, 1).scale(2, 3).bounds == Box(0, 42, 22, 72)
    assert Quad(ROTATED).scale(2).area == 200


@given(st.floats(-180, 180), st.floats(0.1, 3), st.floats(0.1, 3))
def test_ioa_is_1_for_nested_quad(angle, width, height):
    [inner] = to_quads([(5, 5.1, width, height, angle)], format="cxcywh_deg_cw")
    assert box_ioa(inner, DIAMOND) == box_ioa(inner, A) == 1


@pytest.mark.parametrize(
    ("function", "a", "b", "expected"),
    make_cases(
        intersection=(intersection_area, DIAMOND, A, 50),
        union=(union_area, A, DIAMOND, 100),
        iou=(box_iou, A, DIAMOND, 0.5),
        ioa=(box_ioa, DIAMOND, A, 1),
        ioa_reversed=(box_ioa, A, DIAMOND, 0.5),
        ios=(box_ios, A, DIAMOND, 1),
        inside_bounds_only=(box_iou, DIAMOND, Box(0, 0, 2.5, 2.5), 0),
        inside_concavity=(box_iou, CONCAVE, Box(3, 3, 9, 9), 0),
        concave_nested=(box_ioa, CONCAVE, A, 1),
        triangle=(box_iou, Quad([(0, 0), (10, 0), (10, 0), (0, 10)]), A, 0.5),
        mean_iou=(boxlap.mean_iou, [A, DIAMOND], [DIAMOND, None], 0.25),
    ),
)
def test_measure_of_quad_matches_known_value(function, a, b, expected):
    assert function(a, b) == expected


@pytest.mark.parametrize("steps", [(0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 0, 1), (1, 1, 1, 1)], ids=str)
def test_collinear_quad_has_zero_area_despite_rounding(steps):
    quad = Quad([(0.7 + 0.1 * step, 0.3 * step) for step in steps])
    assert quad.area == box_iou(quad, quad) == box_ioa(quad, A) == 0


def list_corner_orders(quad):
    directions = quad.corners, quad.corners[::-1]
    return [Quad(corners[k:] + corners[:k]) for corners in directions for k in range(4)]


@given(quad_pairs())
def test_quad_iou_is_between_0_and_ios(pair):
    assert 0 <= box_iou(*pair) <= box_ios(*pair) <= 1


@given(quad_pairs())
def test_quad_iou_is_symmetric_and_independent_of_corner_order(pair):
    a, b = pair
    assert {box_iou(b, other) for other in list_corner_orders(a)} == {box_iou(a, b)}
    assert {box_iou(a, other) for other in list_corner_orders(a)} == {1 if a.area else 0}


@given(quad_pairs())
def test_quad_iou_matches_exact_arithmetic(pair):
    a, b = pair
    intersection = compute_exact_intersection_area(a, b)
    union = compute_exact_area(a) + compute_exact_area(b) - intersection
    bounds = boxlap.enclosing_box(pair)
    rounding_area = 1e-15 * max(map(abs, bounds)) * (bounds.width + bounds.height)
    if box_iou(a, b) or intersection > 2 * rounding_area:
        assert abs(Fraction(box_iou(a, b)) - (intersection and intersection / union)) < 1e-12
    assert intersection or not box_iou(a, b)


@given(
    quad_pairs(include_distant=False).filter(
        lambda pair: all(q.area and not is_concave(q) for q in pair)
    )
)
def test_quad_iou_matches_textbook_for_convex_quads(pair):
    assert box_iou(*pair) == pytest.approx(compute_rotated_iou(*pair), rel=0, abs=1e-12)


@given(lattice_boxes, lattice_boxes, st.sampled_from([1, 0.1, 1e-90, 1e90]))
def test_quad_iou_matches_box_iou_when_axis_aligned(a, b, unit):
    a, b = a.scale(unit), b.scale(unit)
    p, q = to_quads([a, b])
    assert box_iou(p, q) == box_iou(a, q) == pytest.approx(box_iou(a, b), rel=0, abs=1e-14)


@given(
    st.floats(-180, 180),
    st.floats(1, 300),
    st.floats(0.001, 50),
    st.sampled_from([(0, 0), (7, 7), (1e7, 0), (0, 1e7), (-1e7, 0), (0, -1e7)]),
)
@example(159.375, 257.34375, 1.3515625, (0, 0))
@example(168.0, 676.4722709047821, 383.1920474488717, (-338.23613545239107, 0))
def test_quad_iou_is_0_for_touching_rectangles(angle, width, height, center):
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    row = *center, width, height, angle
    for u, v in (0, 1), (0.3, 1), (1, 1), (1, 0.4), (1, 0), (-1, 0):
        dx, dy = u * width * cos - v * height * sin, u * width * sin + v * height * cos
        assert box_iou(row, (center[0] + dx, center[1] + dy, *row[2:]), format="cxcywh_deg_cw") == 0


@pytest.mark.parametrize(("origin", "overlap", "max_area"), [(0, 1e-12, 1e-10), (1e6, 1e-7, 1e-5)])
def test_intersection_area_counts_thin_overlap(origin, overlap, max_area):
    quad = DIAMOND.translate(origin, origin)
    assert 0 < intersection_area(quad, quad.translate(5 - overlap, 5 - overlap)) < max_area


def test_ioa_counts_very_small_quad():
    assert box_ioa(DIAMOND.scale(1e-30), DIAMOND.translate(-5, -5)) == 1


@given(quad_scenes, st.sampled_from([0, 0.1, 0.25, 0.5, 0.8, 1]), st.sampled_from(["iou", "ios"]))
def test_bulk_functions_match_pair_function(deep_index, shapes, threshold, measure):
    function = getattr(boxlap, f"box_{measure}")
    matrix = [[function(a, b) for b in shapes] for a in shapes]
    assert boxlap.iou_matrix(shapes, shapes, measure=measure) == matrix
    pairs = [
        (i, j, v) for i, row in enumerate(matrix) for j, v in enumerate(row) if 0 < v >= threshold
    ]
    assert boxlap.overlapping_pairs(shapes, shapes, measure=measure, threshold=threshold) == pairs
    kept = []
    for i in range(len(shapes)):
        if not any(0 < matrix[i][k] >= threshold for k in kept):
            kept.append(i)
    assert boxlap.non_max_suppression(shapes, [1] * len(shapes), threshold, measure=measure) == kept


@pytest.mark.parametrize("threshold", [0, 0.3, 0.9])
def test_overlapping_pairs_matches_definition_on_large_quad_scene(threshold):
    quads = make_large_quad_scene(200)
    pairs = [(i, j, box_iou(a, b)) for i, a in enumerate(quads[::4]) for j, b in enumerate(quads)]
    expected = [pair for pair in pairs if 0 < pair[2] >= threshold]
    assert boxlap.overlapping_pairs(quads[::4], quads, threshold=threshold) == expected


@pytest.mark.parametrize("step", [1, -1])
def test_quad_matches_box_with_different_bounds(deep_index, step):
    a, b = [A, Quad([(0, 0), (10, 0), (10, 10), (-1, 10)])][::step]
    assert len(boxlap.overlapping_pairs([a] * 2, [b] * 2, threshold=0.95)) == 4
    for scores in (None, [1, 1]):
        assert boxlap.match_boxes([a] * 2, [b] * 2, scores=scores, iou_threshold=0.95).f1 == 1


def test_query_finds_match_of_quad_with_zero_area_spike():
    spiked = Quad([(0, 0), (8, 0), (8, 99), (8, 2)])
    triangle = Quad([(0, 0), (8, 0), (8, 2), (8, 2)])
    assert boxlap.non_max_suppression([spiked, triangle], [2, 1], 0.9) == [0]
    assert boxlap.overlapping_pairs([spiked], [triangle], threshold=0.9) == [(0, 0, 1)]


WEDGE = Quad([(0, 0), (99, 5), (99, 5), (0, 10)])


@pytest.mark.parametrize(
    "pair",
    make_cases(
        wedge=([WEDGE, Box(0, 0, 30, 10)],),
        concave=([Quad([(0, 0), (99, 0), (5, 0.1), (0, 10)]), Box(0, 0, 3, 10)],),
        trapezoid=([WEDGE, Quad([(0, 0), (29.7, 1.5), (29.7, 8.5), (0, 10)])],),
    ),
)
def test_query_finds_match_at_wide_end_of_quad(pair):
    assert boxlap.non_max_suppression(pair, [2, 1], box_iou(*pair)) == [0]


def test_soft_nms_keeps_scores_of_crossing_quads():
    assert boxlap.soft_nms(DIAGONAL_BARS, [1, 1], method="linear") == [(0, 1), (1, 1)]


@pytest.mark.parametrize("protocol", ["coco", "voc07"])
def test_evaluate_distinguishes_crossing_quads(protocol):
    a, b = DIAGONAL_BARS
    predictions = [
        make_prediction(b),
        make_prediction(a, 0.5),
        make_prediction(b, 0.5, 2, 2),
        make_prediction(a, 0.1, 2, 2),
    ]
    report = boxlap.evaluate([make_truth(a), make_truth(a, 2)], predictions, protocol=protocol)
    assert report.hits(0) == [(1, 0, 1, 1)]
    assert [error.kind for error in report.errors(0)] == ["false_positive"] * 2 + ["wrong_label"]
    assert report.stats.get("APm") is None  # Its area is 800, although that of its bounds is 5,832.


@pytest.mark.parametrize(
    ("call", "location", "operation"),
    make_cases(
        intersection=(partial(boxlap.intersection, DIAMOND, A), "a", "intersection"),
        giou=(partial(boxlap.box_giou, A, DIAMOND), "b", "GIoU"),
        diou=(partial(boxlap.box_diou, ROTATED, ROTATED, format="quad"), "a", "DIoU"),
        ciou=(partial(boxlap.box_ciou, DIAMOND, DIAMOND), "a", "CIoU"),
        matrix_rows=(partial(boxlap.iou_matrix, [A, DIAMOND], [A], measure="giou"), "a[1]", "giou"),
        matrix_columns=(partial(boxlap.iou_matrix, [A], [DIAMOND], measure="ciou"), "b[0]", "ciou"),
        nms=(
            partial(
                boxlap.suppression_groups, [A, DIAMOND], [0, 1], measure="diou", score_threshold=1
            ),
            "boxes[1]",
            "DIoU",
        ),
        fusion=(
            partial(boxlap.fuse_boxes, [([A, DIAMOND], [1, 1])]),
            "models[0] boxes[1]",
            "fuse_boxes",
        ),
        to_boxes=(partial(boxlap.to_boxes, [DIAMOND]), "rows[0]", "to_boxes"),
        convert=(
            partial(boxlap.convert_boxes, [ROTATED], "quad", "voc"),
            "rows[0]",
            "convert_boxes",
        ),
        groups=(partial(boxlap.connected_groups, [DIAMOND]), "boxes[0]", "connected_groups"),
    ),
)
def test_axis_aligned_operation_raises_on_quad(call, location, operation):
    with assert_raises(TypeError, operation, ".bounds", prefix=f"{location} is a rotated box"):
        call()


@pytest.mark.parametrize(
    ("row", "format", "problem"),
    make_cases(
        crossing=([(0, 0), (9, 9), (9, 0), (0, 9)], "quad", "edges cross"),
        barely_crossing=([(0, 0), (9, 0), (0, 9), (0.001, 9)], "quad", "edges cross"),
        nan=([0, 0, 9, 0, 9, math.nan, 0, 9], "quad", "finite"),
        huge=([0, 0, 9, 0, 9, 2e100, 0, 9], "quad", "finite"),
        four_values=([0, 0, 9, 9], "quad", "expected shape (N, 8)"),
        pixels=([0, 0, 1, 0, 1, 3, 0, 1], "quad_normalized", 'use "quad"'),
        negative_width=((5, 5, -2, 2, 0), "cxcywh_deg_cw", "negative"),
        negative_height=((5, 5, 2, -2, 0), "cxcywh_deg_ccw", "negative"),
        infinite_angle=((5, 5, 2, 2, math.inf), "cxcywh_deg_cw", "angle must be finite"),
        nan_angle=((5, 5, 2, 2, math.nan), "cxcywh_rad_cw", "angle must be finite"),
        degrees_as_radians=((5, 5, 2, 2, -12.6), "cxcywh_rad_cw", "for degrees"),
    ),
)
@pytest.mark.parametrize("valid_rows", [[], [DIAMOND]], ids=["first", "second"])
def test_to_quads_raises_on_invalid_row(valid_rows, row, format, problem):
    with assert_raises(ValueError, problem, prefix=f"rows[{len(valid_rows)}] = "):
        to_quads([*valid_rows, row], format=format, image_size=(9, 9))


def test_to_quads_raises_on_normalized_rows_in_pixel_format():
    with assert_raises(ValueError, 'pass "quad_normalized"'):
        to_quads([DIAMOND.scale(0.1).corners], format="quad", image_size=(9, 9))


def test_to_quads_requires_image_size_for_normalized_format():
    with assert_raises(ValueError, "image_size", prefix='format = "quad_normalized"'):
        to_quads([], format="quad_normalized")


@pytest.mark.parametrize(
    ("corners", "error_type", "problem"),
    make_cases(
        box=(A, ValueError, "four points"),
        three_points=(ROTATED[:3], ValueError, "four points"),
        triples=([(0, 0, 0)] * 4, ValueError, "four points"),
        strings=([("0", "0")] * 4, TypeError, "not str"),
    ),
)
def test_quad_raises_on_invalid_corners(corners, error_type, problem):
    with assert_raises(error_type, problem, prefix="corners = "):
        Quad(corners)
