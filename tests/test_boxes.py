import copy
import dataclasses
import pickle
from fractions import Fraction
from math import nan

import numpy as np
import pandas as pd
import pytest
from assertions import assert_raises, make_cases
from fakes import Tensor
from hypothesis import given
from hypothesis import strategies as st
from strategies import DISJOINT, HALF_OF_A, A, box_lists

from boxlap import Box, Quad, convert_boxes, to_boxes

BOX = Box(-10, 20, 30, 60)
POINTS = [(50, 20), (10, 100), (30, 30)]
NAMED_POINTS = [{"z": 0, "Y": y, "x": x} for x, y in POINTS]


def test_box_converts_coordinates_to_float():
    box = Box(np.uint8(1), Fraction(5, 2), np.float32(3), 4)
    assert [(type(value), value) for value in box] == [(float, v) for v in (1, 2.5, 3, 4)]


def test_box_behaves_as_sequence():
    assert (len(BOX), BOX[-1], BOX[1:3]) == (4, 60, (20, 30))
    assert np.array([BOX, A]).tolist() == [[-10, 20, 30, 60], [0, 0, 10, 10]]


def test_box_hashes_by_value():
    assert {BOX, copy.deepcopy(BOX), pickle.loads(pickle.dumps(BOX))} == {BOX}


@pytest.mark.parametrize("name", ["xmin", "area"])
@pytest.mark.parametrize(
    "box", [A, *to_boxes([(0, 0, 10, 10)], format="voc")], ids=["constructor", "to_boxes"]
)
def test_box_is_frozen(box, name):
    assert (type(box), hash(box), repr(box), hasattr(box, "__dict__")) == (
        Box,
        hash(A),
        repr(A),
        False,
    )
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(box, name, 1)


def test_dataclasses_replace_validates():
    with assert_raises(ValueError, "xmax is less than xmin"):
        dataclasses.replace(A, xmax=-1)


@dataclasses.dataclass(frozen=True)
class Detection(Box):
    score: float = 1.0


def test_dataclass_subclass_converts_and_validates_coordinates():
    assert Detection(*np.uint8([0, 0, 200, 200]), score=0.5).area == 40_000
    assert copy.deepcopy(Detection(*A, score=0.5)) == Detection(*A, score=0.5)
    with assert_raises(ValueError, "xmax is less than xmin"):
        Detection(9, 0, 3, 5)


def test_to_boxes_converts_subclass_to_box():
    assert to_boxes([Detection.from_coco(50, 50, 10, 10)]) == [DISJOINT]


def test_box_accepts_coordinate_limit():
    assert Box(-1e100, -1e100, 1e100, 1e100).area == pytest.approx(4e200)


def test_box_properties_match_coordinates():
    box = Box(16, 32, 48, 160)
    assert (box.width, box.height, box.area, box.center) == (32, 128, 4096, (32, 96))


def test_named_constructors_match_their_inverses():
    voc, coco, yolo = (16, 32, 48, 160), (16, 32, 32, 128), (0.25, 0.375, 0.25, 0.5)
    box = Box.from_voc(*voc)
    assert box == Box.from_coco(*coco) == Box.from_yolo(*yolo, (128, 256))
    assert (box.to_voc(), box.to_coco(), box.to_yolo((128, 256))) == (voc, coco, yolo)


@given(st.tuples(*[st.floats(-2, 2)] * 2, *[st.floats(0, 2)] * 2))
def test_named_constructors_match_format_table(row):
    assert [Box.from_coco(*row)] == to_boxes([row], format="coco")
    assert [Box.from_yolo(*row, (641, 479))] == to_boxes(
        [row], format="yolo", image_size=(641, 479)
    )


@given(box_lists(1, 1))
def test_to_coco_and_center_match_format_table(boxes):
    assert [boxes[0].to_coco()] == convert_boxes(boxes, "voc", "coco")
    assert boxes[0].center == boxes[0].to("cxcywh")[:2]


def test_from_yolo_accepts_box_beyond_image():
    assert Box.from_yolo(2, 2, 2, 2, (10, 100)) == Box(10, 100, 30, 300)


@pytest.mark.parametrize("index", range(4))
def test_from_yolo_raises_on_pixels(index):
    row = [2.5 if i == index else 0.5 for i in range(4)]
    with assert_raises(ValueError, "2.5", '"cxcywh"', "percentages", prefix="box = "):
        Box.from_yolo(*row, (9, 9))


@pytest.mark.parametrize(
    ("actual", "expected"),
    make_cases(
        clip=(BOX.clip((25, 50)), Box(0, 20, 25, 50)),
        clip_keeps_fractions=(Box(0.5, -3, 9, 0.5).clip((10, 10)), Box(0.5, 0, 9, 0.5)),
        clip_to_point=(DISJOINT.clip((20, 30)), Box(20, 30, 20, 30)),
        scale=(BOX.scale(2), Box(-20, 40, 60, 120)),
        scale_each_axis=(BOX.scale(2, 0.5), Box(-20, 10, 60, 30)),
        scale_x_by_zero=(BOX.scale(0, 1), Box(0, 20, 0, 60)),
        scale_y_by_zero=(BOX.scale(1, 0), Box(-10, 0, 30, 0)),
        translate=(BOX.translate(1, -2), Box(-9, 18, 31, 58)),
        pad=(BOX.pad(1), Box(-11, 19, 31, 61)),
        pad_each_axis=(BOX.pad(1, -2), Box(-11, 22, 31, 58)),
        pad_to_point=(BOX.pad(-20), Box(10, 40, 10, 40)),
        flip_x=(BOX.flip_x(100), Box(70, 20, 110, 60)),
        flip_y=(BOX.flip_y(100), Box(-10, 40, 30, 80)),
    ),
)
def test_transform_returns_expected_box(actual, expected):
    assert actual == expected


@given(box_lists(1, 1))
def test_pad_accepts_exactly_minus_half_size(boxes):
    [box] = boxes
    point = box.pad(-box.width / 2, -box.height / 2)
    assert point.to_voc() == pytest.approx(box.center * 2, abs=1e-14 * max(map(abs, box)))


def test_contains_includes_points_on_edges():
    box = Box(1, 2, 3, 4)
    assert all(point in box for point in [(1, 2), [3, 4], np.uint8([2, 3]), box.center])
    assert not any(point in box for point in [(0.9, 3), (3.1, 3), (2, 1.9), (2, 4.1), (4, 2)])


@pytest.mark.parametrize("value", [10.0, (0, 0, 5, 5), "12"], ids=repr)
def test_contains_raises_on_non_point(value):
    with assert_raises(TypeError, prefix=f"{value!r} in box"):
        _ = value in A


@pytest.mark.parametrize(
    "points",
    make_cases(
        pairs=(POINTS,),
        iterator=(iter(POINTS),),
        uint8=(np.uint8(POINTS),),
        contour=(np.int32(POINTS)[:, None],),
        contour_list=(list(np.int32(POINTS)[:, None]),),
        tensor=(Tensor(POINTS),),
        dicts=(NAMED_POINTS,),
        frame=(pd.DataFrame(NAMED_POINTS),),
        namedtuples=(pd.DataFrame(NAMED_POINTS).itertuples(),),
        unnamed_frame=(pd.DataFrame(POINTS),),
        suffixed_names=(pd.DataFrame(NAMED_POINTS).add_suffix("_px").drop(columns="z_px"),),
        exact_name_priority=(pd.DataFrame(NAMED_POINTS).assign(x_error=1),),
        quad=(Quad([*POINTS, POINTS[-1]]),),
    ),
)
def test_from_points_returns_bounding_box(points):
    assert Box.from_points(points) == Box(10, 20, 50, 100)


@pytest.mark.parametrize(
    ("points", "error_type", "prefix", "problem"),
    make_cases(
        empty=([], ValueError, "points is empty", ""),
        nan=([(1, 2), (nan, 3), (4, 5)], ValueError, "points[1] = (nan, 3)", "finite"),
        triple=([(1, 2, 3)], ValueError, "points[0] = (1, 2, 3)", "pair"),
        flat=([1, 2, 3, 4], ValueError, "points[0] = 1", "pair"),
        missing_key=([{"x": 1, "z": 2}], ValueError, "points[0] = ", '"y"'),
        string=([("1", "2")], TypeError, "points[0] = ('1', '2')", "str"),
    ),
)
def test_from_points_raises_on_invalid_points(points, error_type, prefix, problem):
    with assert_raises(error_type, problem, prefix=prefix):
        Box.from_points(points)


@pytest.mark.parametrize(
    ("box", "input_size", "image_size", "centered", "expected"),
    make_cases(
        not_centered=((270, 155, 370, 205), (640, 640), (1280, 720), False, (540, 310, 740, 410)),
        centered=((270, 295, 370, 345), (640, 640), (1280, 720), True, (540, 310, 740, 410)),
        odd_padding=((106, 0, 533, 640), (640, 640), (333, 499), True, (0, 0, 333, 499)),
        thin_image=((0, 319, 320, 320), (640, 640), (5000, 3), True, (0, 0, 2500, 3)),
        inside_padding=((-9, 0, 700, 100), (640, 640), (320, 160), True, (0, 0, 320, 0)),
    ),
)
def test_unletterbox_maps_to_original_image(box, input_size, image_size, centered, expected):
    actual = Box(*box).unletterbox(iter(input_size), iter(image_size), centered=centered)
    assert actual.to_voc() == pytest.approx(expected)


def test_unletterbox_hint_for_normalized_input_size_gives_correct_box():
    box = Box(0.25, 0.25, 0.75, 0.75)
    with assert_raises(ValueError, "box.scale(*input_size)", prefix="input_size = (1, 1)"):
        box.unletterbox((1, 1), (1280, 720))
    assert box.scale(640, 640).unletterbox((640, 640), (1280, 720)) == Box(320, 40, 960, 680)


@pytest.mark.parametrize(
    ("method", "arguments", "error_type", "prefix", "problem"),
    make_cases(
        inverted=(Box, (9, 0, 3, 5), ValueError, "box = (9, 0, 3, 5)", "from_coco"),
        nan=(Box, (0, 0, nan, 0), ValueError, "box = (0, 0, nan, 0)", "finite"),
        string=(Box, (0, 0, "5", 5), TypeError, "box = (0, 0, '5', 5)", "str"),
        negative_width=(
            Box.from_coco,
            (0, 0, -1, 0),
            ValueError,
            "box = (0, 0, -1, 0)",
            "negative",
        ),
        flip_x=(A.flip_x, (0,), ValueError, "image_width = 0.0", "above 0"),
        flip_y=(A.flip_y, (-1,), ValueError, "image_height = -1.0", "above 0"),
        three_dimensions=(A.clip, ((4, 6, 3),), ValueError, "image_size = [4, 6, 3]", "width"),
        scalar_size=(A.clip, (640,), TypeError, "image_size = 640", "width and height"),
        zero_width=(A.to_yolo, ((0, 5),), ValueError, "image_size[0] = 0.0", "above 0"),
        infinite_height=(
            A.to_yolo,
            ((1e100, np.inf),),
            ValueError,
            "image_size[1] = inf",
            "1e+100",
        ),
        negative_x_scale=(A.scale, (-1, 1), ValueError, "x = -1", "from 0"),
        negative_y_scale=(A.scale, (1, -1), ValueError, "y = -1", "from 0"),
        none_scale=(A.scale, (None,), TypeError, "x = None", "number"),
        x_padding=(HALF_OF_A.pad, (-6, 0), ValueError, "x = -6", "from -5"),
        y_padding=(HALF_OF_A.pad, (-3,), ValueError, "y = -3.0", "from -2.5"),
        nan_x_offset=(A.translate, (nan, 0), ValueError, "x = nan", "NaN"),
        nan_y_offset=(A.translate, (0, nan), ValueError, "y = nan", "NaN"),
        none_offset=(A.translate, (0, None), TypeError, "y = None", "number"),
    ),
)
def test_box_method_raises_on_invalid_argument(method, arguments, error_type, prefix, problem):
    with assert_raises(error_type, problem, prefix=prefix):
        method(*arguments)
