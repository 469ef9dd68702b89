"""The edge cases of each recipe in the docs."""

import csv
import io
import json
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from assertions import assert_raises, make_cases
from fakes import Tensor
from pages import CODE_BLOCK_PATTERN, read_page
from strategies import DISJOINT, A

import boxlap
from boxlap import Box, Quad


@pytest.fixture(scope="module")
def recipes():
    namespace = {name: getattr(boxlap, name) for name in boxlap.__all__}
    for page_name in ("formats", "overlap", "suppression", "reading-files"):
        for language, code in CODE_BLOCK_PATTERN.findall(read_page(f"docs/{page_name}.md")):
            if language == "python":
                exec(code, namespace)
    return SimpleNamespace(**namespace)


def test_crop_image_clips_and_rounds(recipes):
    image = np.arange(6 * 9).reshape(6, 9)
    assert recipes.crop_image(image, Box(6.9999999, -3, 99, 1.0000001)).tolist() == [[7, 8]]
    assert recipes.crop_image(image, Box(-1, 4.6, 1, 99)).tolist() == [[45]]


@pytest.mark.parametrize(
    ("shape", "box", "expected"),
    make_cases(
        outside=((6, 9), DISJOINT, "no pixel"),
        zero_width=((6, 9), Box(1, 1, 1.2, 3), "no pixel"),
        zero_height=((6, 9), Box(1, 1, 3, 1.2), "no pixel"),
        channels_first=((3, 60, 90), A, "channels last"),
        batch_axis=((1, 60, 3, 3), A, "channels last"),
    ),
)
def test_crop_image_raises_on_invalid_input(recipes, shape, box, expected):
    with assert_raises(ValueError, expected):
        recipes.crop_image(np.zeros(shape), box)


@pytest.mark.parametrize(
    ("previous_xs", "current_xs", "expected"),
    make_cases(
        both_empty=([], [], []),
        current_empty=([0], [], []),
        previous_empty=([], [0], []),
        distant=([0], [900], []),
        greedy_would_fail=([0, 7], [4, 20], [(0, 0), (1, 1)]),
        distant_pair_has_no_weight=([0, 25], [8, -19], [(0, 0)]),
    ),
)
def test_match_frames_maximizes_total_giou(recipes, previous_xs, current_xs, expected):
    frames = [[A.translate(x, 0) for x in xs] for xs in (previous_xs, current_xs)]
    assert recipes.match_frames(*frames) == expected
    assert recipes.compute_giou_array(*frames).shape == (len(previous_xs), len(current_xs))


def test_match_frames_requires_format_for_rows(recipes):
    with assert_raises(TypeError, "format"):
        recipes.match_frames([tuple(A)], [tuple(A)])


def test_find_duplicate_annotations_separates_images_and_classes(recipes):
    annotations = [
        {"id": index, "image_id": image_id, "category_id": category_id, "bbox": [50, 50, 10, 10]}
        for index, (image_id, category_id) in enumerate([(1, 1), (1, 2), (2, 1), (1, 1)])
    ]
    assert list(recipes.find_duplicate_annotations(annotations)) == [(0, 3)]


@pytest.mark.parametrize(
    "convert",
    [list, np.array, Tensor, partial(pd.Series, index=[2, 0, 1])],
    ids=["list", "array", "tensor", "series"],
)
def test_fuse_models_of_identical_models_equals_nms(recipes, convert):
    rows = [[1, 0, 11, 10], [0, 0, 10, 10], [0, 0, 10, 10]]
    model = convert(rows), convert([1, 8, 4]), convert([1, 1, 2])
    fused_boxes = recipes.fuse_models([model, model], "voc", weights=[3, 1])
    assert [fused[:3] for fused in fused_boxes] == [(A, 8, 1), (A, 4, 2)]


def test_fuse_models_accepts_empty_model(recipes):
    assert recipes.fuse_models([([], [], [])]) == []


def make_yolo_output(row, cell_count):
    """Return an output for two classes, in which only `row` has a score and a valid width."""
    output = np.zeros((1, 6, cell_count), "float32")
    output[0, 2], output[0, :, 7] = -1, (*row, 0.1, 0.5)
    return output


@pytest.mark.parametrize(
    ("image_size", "input_size", "cell_count", "unpadded_region"),
    make_cases(
        rectangular_input=((1280, 720), (640, 384), 5040, Box(0, 12, 640, 372)),
        square_input=((1280, 720), (640, 640), 8400, Box(0, 140, 640, 500)),
        portrait=((333, 500), (640, 640), 8400, Box(107, 0, 533, 640)),
        rounded_height=((500, 334), (320, 256), 1680, Box(0, 21, 320, 235)),
        odd_padding=((640, 427), (640, 448), 5880, Box(0, 10, 640, 437)),
    ),
)
def test_decode_yolo_output_inverts_letterbox(
    recipes, image_size, input_size, cell_count, unpadded_region
):
    row = unpadded_region.pad(-unpadded_region.width / 4, -unpadded_region.height / 4).to("cxcywh")
    output = make_yolo_output(row, cell_count)
    [(box, score, label)] = recipes.decode_yolo_output(output, image_size, input_size, 2)
    assert box.to_voc() == pytest.approx(Box(0.25, 0.25, 0.75, 0.75).scale(*image_size).to_voc())
    assert (score, label) == (0.5, 1)


@pytest.fixture
def decode_output(recipes):
    return partial(recipes.decode_yolo_output, image_size=(1280, 720), input_size=(640, 640))


def test_decode_yolo_output_without_detections_is_empty(decode_output):
    assert decode_output(np.zeros((1, 84, 8400)), class_count=80) == []


@pytest.mark.parametrize(
    "shape",
    [(1, 25200, 85), (1, 300, 6), (1, 116, 8400), (2, 84, 8400), (84, 8400), (1, 84, 5040)],
    ids=str,
)
def test_decode_yolo_output_raises_on_other_layout(decode_output, shape):
    with assert_raises(ValueError, str(shape), "(1, 84, 8400)"):
        decode_output(np.zeros(shape), class_count=80)


@pytest.mark.parametrize(
    ("output", "expected"),
    make_cases(
        normalized=(make_yolo_output((0.5, 0.5, 0.1, 0.1), 8400), "appear normalized"),
        nan=(np.full((1, 6, 8400), np.nan), "nan"),
    ),
)
def test_decode_yolo_output_raises_on_invalid_values(decode_output, output, expected):
    with assert_raises(ValueError, expected):
        decode_output(output, class_count=2)


def test_merge_tiles_keeps_largest_rotated_box(recipes):
    ship = Quad([(83, 31), (123, 61), (117, 69), (77, 39)])
    left_tile = (0, 0), [[(83, 31), (99, 43), (93, 51), (77, 39)]], [0.9], ["ship"]
    tiles = [left_tile, ((64, 0), [ship.translate(-64, 0)], [0.8], ["ship"])]
    assert recipes.merge_tiles(tiles, "quad", rotated=True) == [(ship, 0.9, "ship")]
    with assert_raises(TypeError, "is a rotated box"):
        recipes.merge_tiles(tiles, "quad")


@pytest.fixture(params=[False, True], ids=["axis-aligned", "rotated"])
def merge_tiles(recipes, request):
    return partial(recipes.merge_tiles, rotated=request.param)


def test_merge_tiles_accepts_empty_input(merge_tiles):
    assert merge_tiles([]) == merge_tiles([((0, 0), [], [], [])]) == []


def test_merge_tiles_merges_per_label(merge_tiles):
    first_tile = (0, 0), [(50, 50, 2, 10)], [0.9], ["bus"]
    second_tile = (40, 50), [(10, 0, 10, 10)] * 2, [0.8, 0.7], ["bus", "driver"]
    results = merge_tiles([first_tile, second_tile], "coco")
    assert [(boxlap.box_iou(box, DISJOINT), score, label) for box, score, label in results] == [
        (1, 0.9, "bus"),
        (1, 0.7, "driver"),
    ]


def test_merge_tiles_raises_on_length_mismatch(merge_tiles):
    with assert_raises(ValueError, "longer"):
        merge_tiles([((0, 0), [A], [1, 1], [1, 1]), ((0, 0), [A], [], [])])


@pytest.mark.parametrize("scale", [1, 0.001])
def test_group_text_blocks_joins_words_in_any_units(recipes, scale):
    words = {
        "touches": (0, 10, 60, 20),  # This line touches the previous one.
        "world": (36, 1, 70, 11),
        ".": (72, 8, 74, 10),
        "": (0, 0, 300, 300),
        "Hello": (0, 0, 30, 10),
        "2024": (0, 50, 30, 60),
        "column": (100, 1, 150, 11),
    }
    blocks = recipes.group_text_blocks(np.array(list(words.values())) * scale, iter(words), "voc")
    assert blocks == [["Hello world .", "touches"], ["2024"], ["column"]]


def test_group_text_blocks_does_not_interleave_columns(recipes):
    lines = {"heading": (0, 0, 220, 10), "footer": (0, 88, 220, 10)}
    for name, x in ("right", 120), ("left", 0):
        lines |= {f"{name}{k}": (x, y, 100, 10) for k, y in enumerate((14, 28, 60, 74))}
    assert recipes.group_text_blocks(list(lines.values()), lines, "coco") == [
        ["heading"],
        ["left0", "left1"],
        ["left2", "left3"],
        ["right0", "right1"],
        ["right2", "right3"],
        ["footer"],
    ]


def test_group_text_blocks_without_words_is_empty(recipes):
    assert recipes.group_text_blocks([], []) == recipes.group_text_blocks([A], [" "]) == []


def test_group_text_blocks_raises_on_length_mismatch(recipes):
    with assert_raises(ValueError, "shorter"):
        recipes.group_text_blocks([A], [])


@pytest.mark.parametrize("words", [["None", "null", "NA", "x"], ["007", "1"]], ids=" ".join)
def test_group_text_blocks_preserves_words_that_pandas_would_convert(recipes, words):
    lines = ["left\ttop\twidth\theight\ttext", "0\t0\t999\t999\t"]
    lines += [f"{35 * index}\t0\t30\t10\t{word}" for index, word in enumerate(words)]

    def group_words(**pandas_config):
        # pytesseract parses Tesseract's output with this call.
        table = io.StringIO("\n".join(lines))
        frame = pd.read_csv(table, quoting=csv.QUOTE_NONE, sep="\t", **pandas_config)
        return recipes.group_text_blocks(frame, frame["text"], "coco")

    with assert_raises(TypeError, "texts[0] = nan", "pandas_config"):
        group_words()
    [config] = re.findall(r"`pandas_config=(.*?)`", read_page("docs/overlap.md"))
    assert group_words(**eval(config)) == [[" ".join(words)]]


IMAGE_SIZES = {"empty.png": (10, 10), "a.1.JPG": (np.int64(64), 128.0)}
CLASS_NAMES = ["cat", "dining table"]
RECORD = {"image_id": "a.1", "category_id": "dining table", "bbox": Box(8, 16, 24, 64)}


def test_to_coco_lists_every_image_with_its_own_extension(recipes):
    images = recipes.to_coco([RECORD], IMAGE_SIZES, CLASS_NAMES)["images"]
    assert [image["file_name"] for image in images] == ["empty.png", "a.1.JPG"]


def test_to_coco_preserves_records_through_json(recipes):
    records = [RECORD | {"score": 0.5}, RECORD | {"iscrowd": True, "difficult": True, "score": 1}]
    coco_file = json.loads(json.dumps(recipes.to_coco(iter(records), IMAGE_SIZES, CLASS_NAMES)))
    annotations = coco_file["annotations"]
    # The ids start at 1, because pycocotools never counts a match with the id 0.
    assert [(a["id"], a["area"], a["iscrowd"]) for a in annotations] == [(1, 768, 0), (2, 768, 1)]
    assert (annotations[0]["score"], annotations[1]["difficult"]) == (0.5, True)
    assert boxlap.evaluate(coco_file, records[:1], format="coco").classes["dining table"].ap == 1


@pytest.mark.parametrize(
    ("changes", "expected"),
    make_cases(
        stem=({}, [RECORD]),
        file_name=({"image_id": "a.1.JPG"}, [RECORD]),
        clipped=({"bbox": Box(-8, 16, 999, 64)}, [RECORD | {"bbox": Box(0, 16, 64, 64)}]),
        crowd=({"iscrowd": True}, []),
    ),
)
def test_write_yolo_round_trips_through_read_yolo(recipes, tmp_path, changes, expected):
    recipes.write_yolo([RECORD | changes], IMAGE_SIZES, CLASS_NAMES, tmp_path / "labels")
    assert (tmp_path / "labels/empty.txt").read_text() == ""
    assert boxlap.read_yolo(tmp_path / "labels", (64, 128), names=CLASS_NAMES) == expected


def test_write_yolo_raises_on_existing_directory(recipes, tmp_path):
    with pytest.raises(FileExistsError):
        recipes.write_yolo([], IMAGE_SIZES, CLASS_NAMES, tmp_path)


def test_write_yolo_writes_only_inside_output_directory(recipes, tmp_path):
    recipes.write_yolo([], {"../a.jpg": (1, 1)}, CLASS_NAMES, tmp_path / "labels")
    assert list(tmp_path.rglob("*.txt")) == [tmp_path / "labels/a.txt"]


def test_write_yolo_raises_on_box_outside_image(recipes, tmp_path):
    record = RECORD | {"bbox": Box(70, 0, 80, 10)}
    with assert_raises(ValueError, "outside a.1.JPG"):
        recipes.write_yolo([record], IMAGE_SIZES, CLASS_NAMES, tmp_path / "labels")


@pytest.mark.parametrize(
    ("changes", "extra_images", "error_type"),
    make_cases(
        unlisted_image=({"image_id": "b"}, {}, KeyError),
        unlisted_class=({"category_id": "Cat"}, {}, KeyError),
        quad=({"bbox": Quad([(5, 0), (10, 5), (5, 10), (0, 5)])}, {}, TypeError),
        coordinates=({"bbox": [8, 16, 24, 64]}, {}, TypeError),
        repeated_stem=({}, {"train/empty.jpg": (1, 1)}, ValueError),
        no_extension=({}, {"b.1": (1, 1)}, ValueError),
    ),
)
def test_writers_raise_before_writing(recipes, tmp_path, changes, extra_images, error_type):
    arguments = [RECORD | changes], IMAGE_SIZES | extra_images, CLASS_NAMES
    with pytest.raises(error_type):
        recipes.to_coco(*arguments)
    with pytest.raises(error_type):
        recipes.write_yolo(*arguments, tmp_path / "labels")
    assert list(tmp_path.iterdir()) == []
