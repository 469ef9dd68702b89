from math import nan

import pandas as pd
import pytest
from assertions import assert_raises, make_cases
from sample_files import IMAGE_SIZE, YOLO_BOX, YOLO_RECORD

from boxlap import Box, Quad, read_yolo

LINE = f"2 {YOLO_BOX}"
QUAD_LINE = "2 .5 0 1 .5 .5 1 0 .5"
LAYOUT_HINTS = ['score="last"', 'shape="pose"', 'shape="polygon"']


@pytest.mark.parametrize(
    ("text", "options", "differences"),
    make_cases(
        minimal=(LINE, {}, {}),
        whitespace=(f"\ufeff\r\n 2.0e0\t{YOLO_BOX} \r\n \r\n", {}, {}),
        name_list=(LINE, {"names": ["a", "b", " cat\n"]}, {"category_id": "cat"}),
        name_mapping=(LINE, {"names": {2: "cat"}}, {"category_id": "cat"}),
        name_series=(LINE, {"names": pd.Series([7.0], index=[2])}, {"category_id": 7}),
        score_last=(f"{LINE} 0.9", {"score": "last"}, {"score": 0.9}),
        score_second=(f"2 0.9 {YOLO_BOX}", {"score": "Second"}, {"score": 0.9}),
        box_among_polygons=(LINE, {"shape": "polygon"}, {}),
        keypoints=(f"{LINE} 0 0 2 1 1 2", {"shape": "pose"}, {}),
        track_id=(f"{LINE} 7", {"shape": "pose"}, {}),
        keypoints_and_score=(
            f"{LINE} 0 0 2 0.9",
            {"shape": "pose", "score": "last"},
            {"score": 0.9},
        ),
        polygon=(
            "2 .125 .2 .375 .125 .2 .625 1",
            {"shape": "Polygon", "score": "last"},
            {"score": 1},
        ),
        quad=(
            QUAD_LINE,
            {"shape": "quad"},
            {"bbox": Quad([(64, 0), (128, 128), (64, 256), (0, 128)])},
        ),
    ),
)
def test_read_yolo_accepts_variant(write_file, text, options, differences):
    [record] = read_yolo(write_file("a.txt", text), IMAGE_SIZE, **options)
    assert record == YOLO_RECORD | differences
    assert type(record["category_id"]) in (int, str)


@pytest.mark.parametrize(
    "image_size",
    make_cases(
        mapping=({"a": IMAGE_SIZE},),
        series=(pd.Series({"a": IMAGE_SIZE}),),
        function=({"a": IMAGE_SIZE}.__getitem__,),
        iterator=(iter(IMAGE_SIZE),),
    ),
)
def test_read_yolo_needs_size_only_for_images_with_objects(write_file, image_size):
    paths = [write_file("a.txt", LINE), write_file("background.txt", "\n")]
    assert read_yolo(paths, image_size) == [YOLO_RECORD]


def test_read_yolo_keeps_coordinates_normalized_for_unit_size(write_file):
    assert read_yolo(write_file("a.txt", LINE), (1, 1))[0]["bbox"] == Box(
        0.125, 0.125, 0.375, 0.625
    )


@pytest.mark.parametrize("prefix", ["", "\ufeff", "\r\n"], ids=repr)
def test_read_yolo_distinguishes_labels_from_class_list_by_content(write_file, prefix):
    write_file("set/classes.txt", "café\n2 euro coin\n1\n2\n3\n4\n5\n", "cp1252")
    write_file("set/labels.txt", prefix + LINE)
    assert read_yolo("set", IMAGE_SIZE) == [YOLO_RECORD | {"image_id": "labels"}]


@pytest.mark.parametrize(
    ("options", "error_type", "prefix"),
    make_cases(
        missing_size=(
            {"image_size": {"a.jpg": IMAGE_SIZE}},
            ValueError,
            "image_size has no entry for the image 'a'",
        ),
        three_dimensions=(
            {"image_size": {"a": (4, 5, 3)}},
            ValueError,
            "image_size['a'] = [4, 5, 3]",
        ),
        names_path=({"names": "classes.txt"}, TypeError, "names = 'classes.txt'"),
        nan_name=({"names": [nan]}, ValueError, "names[0] = nan"),
        score=({"score": 5}, ValueError, "score = 5: expected one of 'last', 'second'"),
        shape=({"shape": "obb"}, ValueError, "shape = 'obb': expected one of 'box', 'pose'"),
    ),
)
def test_read_yolo_raises_on_invalid_argument(write_file, options, error_type, prefix):
    with assert_raises(error_type, prefix=prefix):
        read_yolo(write_file("a.txt", LINE), **{"image_size": IMAGE_SIZE, **options})


@pytest.mark.parametrize(
    ("line", "options", "substrings"),
    make_cases(
        unexpected_score=(f"{LINE} 0.9", {}, ["expected 4 numbers", "not 5", *LAYOUT_HINTS]),
        missing_score=(LINE, {"score": "last"}, ["not 3", *LAYOUT_HINTS]),
        only_class=("2", {"score": "second"}, ["not 0", *LAYOUT_HINTS]),
        eight_numbers=(f"{LINE} {YOLO_BOX}", {}, ["not 8", *LAYOUT_HINTS]),
        six_numbers=(f"{LINE} 0 0", {}, ["not 6", *LAYOUT_HINTS]),
        odd_polygon=(f"{LINE} 0 0 0", {"shape": "polygon"}, ["not 7", 'score="last"']),
        one_point=("2 0 0", {"shape": "polygon"}, ["not 2"]),
        box_as_quad=(LINE, {"shape": "quad"}, ["expected 4 points"]),
        crossing_quad=("2 0 0 1 1 1 0 0 1", {"shape": "quad"}, ["edges cross"]),
        pixels=("2 32 96 32 128", {}, ["expected normalized", "divide"]),
        pixel_polygon=("2 0 0 0 9 1 1", {"shape": "polygon"}, ["expected normalized"]),
        nan=("2 0 0 nan 0 1 1", {"shape": "polygon"}, ["a value is 'nan'"]),
        commas=("2 0,5 0,5 1 1", {}, ["commas", "spaces"]),
        track_id_as_score=(f"{LINE} 7", {"score": "last"}, ["the score is 7", 'shape="pose"']),
        keypoints_as_polygon=(f"{LINE} 0 0 2 1 1 2", {"shape": "polygon"}, ['shape="pose"']),
        class_name=(f"cat {YOLO_BOX}", {}, ["the class is 'cat'"]),
        fractional_class=(f"2.5 {YOLO_BOX}", {}, ["the class is 2.5", "integer"]),
        negative_class=(f"-1 {YOLO_BOX}", {"names": ["a"]}, ["the class is -1", "integer"]),
        one_based_class=(f"1 {YOLO_BOX}", {"names": ["a"]}, ["the class is 1", "[0]", "1-based"]),
    ),
)
def test_read_yolo_error_names_file_and_line(write_file, line, options, substrings):
    with assert_raises(ValueError, *substrings, prefix=f"a.txt, line 3 ({line!r}): "):
        read_yolo(write_file("a.txt", f"\n\n{line}"), IMAGE_SIZE, **options)


@pytest.mark.parametrize("shape", ["quad", "polygon"])
@pytest.mark.parametrize(
    ("suffix", "score"),
    [("7", None), ("7", "last"), ("0.9 7", None), ("0.9 7", "last"), ("0.9 0.8 0.7 2", None)],
)
def test_read_yolo_does_not_suggest_pose_for_track_id_after_points(
    write_file, shape, suffix, score
):
    with assert_raises(ValueError, "track id") as error_info:
        read_yolo(
            write_file("a.txt", f"{QUAD_LINE} {suffix}"), IMAGE_SIZE, shape=shape, score=score
        )
    assert "pose" not in str(error_info.value)


def test_read_yolo_truncates_long_line_in_error(write_file):
    with assert_raises(ValueError, prefix=f"a.txt, line 1 ('{('0 ' * 99)[:57]}...')"):
        read_yolo(write_file("a.txt", "0 " * 99), IMAGE_SIZE)
