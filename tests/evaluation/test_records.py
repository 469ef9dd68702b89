"""Records, tables and per-image dicts as the columns of an evaluation."""

import io
from collections import defaultdict
from math import nan
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from assertions import assert_raises, make_cases
from fakes import Tensor
from hypothesis import given
from records import (
    IMAGE_IDS,
    datasets,
    make_coco_file,
    make_options,
    make_prediction,
    make_truth,
    protocols,
)
from strategies import DISJOINT, A

from boxlap import Quad, evaluate, mean_iou

ALIASES = {"image_id": "Image_ID", "category_id": "class", "score": "conf", "iscrowd": "IsGroupOf"}
TABLE_FACTORIES = (pd.DataFrame, lambda columns: pl.DataFrame(columns, strict=False), pa.table)
EMPTY_IMAGE = {"boxes": [], "labels": [], "scores": []}
CORNERS = {"xmin": 0, "ymin": 0, "xmax": 10, "ymax": 10}
DIAMOND = Quad([(5, 0), (10, 5), (5, 10), (0, 5)])
TRUTH_FRAME, PREDICTION_FRAME = (
    pd.read_csv(io.StringIO(text))
    for text in (
        "image,class,xmin,ymin,xmax,ymax\nempty,,,,,\n,,,,,\na,1,0,0,10,10\nb,1,0,0,9,9",
        "image,class,confidence,ymin,xmin,ymax,xmax\nb,,0,,,,\na,1,0.9,0,0,5,10",
    )
)


def to_columns(records):
    keys = records[0] if records else ["x"]
    return {
        key: [list(map(float, r[key])) if key == "bbox" else r[key] for r in records]
        for key in keys
    }


def to_flat_record(record):
    coordinates = dict(zip("hwyx", map(float, reversed(record["bbox"])), strict=True))
    return coordinates | {ALIASES.get(key, key): record[key] for key in record if key != "bbox"}


def to_per_image_dicts(records, with_ids=True, **keys):
    keys |= {"boxes": "bbox", "labels": "category_id"}
    return [
        {
            name: Tensor([r[key] for r in records if r["image_id"] == image_id])
            for name, key in keys.items()
        }
        | ({"image_id": Tensor([image_id])} if with_ids else {})
        for image_id in IMAGE_IDS
    ]


def summarize_report(truths, predictions, options):
    report = evaluate(truths, predictions, **options)
    return report.stats, report.mean_ap, report.hits(0), report.to_records(0)


@given(datasets)
def test_evaluate_of_flat_table_matches_records(dataset):
    options = make_options(dataset)
    expected = summarize_report(*dataset, options)
    flat_records = [list(map(to_flat_record, records)) for records in dataset]
    assert summarize_report(*flat_records, options) == expected
    for make_table in TABLE_FACTORIES:
        assert (
            summarize_report(*map(make_table, map(to_columns, flat_records)), options) == expected
        )


@given(datasets, protocols)
def test_evaluate_gives_same_report_for_every_input_form(dataset, protocol):
    truths, predictions = (sorted(records, key=lambda r: r["image_id"]) for records in dataset)
    options = make_options(dataset, protocol=protocol)
    expected = summarize_report(truths, predictions, options)
    targets = to_per_image_dicts(truths, area="area", iscrowd="iscrowd", difficult="difficult")
    for arguments in (
        *((make(to_columns(truths)), make(to_columns(predictions))) for make in TABLE_FACTORIES),
        (truths, make_coco_file(predictions)),
        (targets, predictions),
        (targets, to_per_image_dicts(predictions, with_ids=False, scores="score")),
        (truths, to_per_image_dicts(predictions, scores="score")),
    ):
        assert summarize_report(*arguments, options) == expected


def test_row_without_coordinates_keeps_input_indices():
    report = evaluate(TRUTH_FRAME, PREDICTION_FRAME, format="voc")
    assert (report.hits(0), report.errors(0)) == ([("a", 2, 1, 0.5)], [("b", "missed", 3, None)])


def test_row_without_coordinates_is_background_image():
    assert (
        evaluate(TRUTH_FRAME, PREDICTION_FRAME, format="voc", image_ids=["empty"]).mean_ap is None
    )
    predictions = pd.concat([PREDICTION_FRAME, PREDICTION_FRAME[1:].assign(image="empty")])
    assert "image_ids=" not in str(evaluate(TRUTH_FRAME, predictions, format="voc"))
    assert mean_iou(TRUTH_FRAME, predictions, format="voc") == 0.25


@pytest.mark.parametrize(
    "truths",
    make_cases(
        box_alias=([{"image": 1, "label": 1, "Box": A}],),
        series=(pd.Series([make_truth(A)]),),
        bbox_string=([make_truth("[0, 0, 10, 10]"), make_truth("[]", 2), make_truth("NA", 3)],),
        null_bbox=([make_truth(A), make_truth(None, 2, None), make_truth(nan, 3, nan)],),
        array_bbox=([make_truth(np.array(A))],),
        flag_types=(
            [
                make_truth(A, iscrowd=np.False_, difficult=0.0),
                make_truth(DISJOINT, iscrowd=Tensor(1)),
            ],
        ),
        null_flags=(
            [
                make_truth(A, iscrowd=nan, difficult=pd.NA),
                make_truth(DISJOINT, iscrowd=1, difficult=None),
            ],
        ),
        union_of_keys=([make_truth(A), make_truth(DISJOINT, IsGroupOf=1)],),
        agreeing_coordinates=([make_truth([0, 0, 10, 10], **{**CORNERS, "xmax": 10.5})],),
        null_coordinates_beside_bbox=([make_truth(A, **dict.fromkeys(CORNERS))],),
        coordinates_in_other_format=([make_truth(A, x=50, y=50, w=1, h=1)],),
        ambiguous_names_beside_bbox=([make_truth(A, **CORNERS, XMin=1)],),
        box_beside_coordinates=([{"image": 1, "label": 1, "box": [0, 0, 10, 11], **CORNERS}],),
        zero_rotation=([make_truth(A, attributes={"rotation": 0.0}, angle=-180, rotation_y=1.5)],),
        other_attributes=([make_truth(A, attributes={"occluded": True}, angle="front")],),
        per_image_flags=(
            [
                {"image_id": 1, "boxes": [A], "labels": [1]},
                {"image_id": 2, "boxes": [A], "labels": [1], "iscrowd": [1]},
            ],
        ),
        per_image_background=([{"image_id": 2}, {"image_id": 1, "boxes": [A], "labels": [1]}],),
        per_image_frame=(
            [
                {
                    "image_id": 1,
                    "boxes": pd.DataFrame([CORNERS]).iloc[:, [0, 2, 1, 3]],
                    "labels": [1],
                }
            ],
        ),
    ),
)
def test_evaluate_reads_one_object_from_truths(truths):
    report = evaluate(truths, [make_prediction(A)], format="voc")
    assert (report.mean_ap, report.counts(0).mean_iou, report.counts(0).missed) == (1, 1, 0)


@pytest.mark.parametrize(
    "predictions",
    make_cases(
        series=(pd.Series([make_prediction(A)]),),
        frame=(pd.DataFrame([make_prediction(A)]),),
        per_image_frame=(
            [
                {
                    "image_id": 1,
                    "boxes": pd.DataFrame([CORNERS]).iloc[:, [0, 2, 1, 3]],
                    "labels": [1],
                    "scores": [1],
                }
            ],
        ),
    ),
)
def test_evaluate_reads_one_prediction(predictions):
    assert evaluate([make_truth(A)], predictions, format="voc").mean_ap == 1


def test_evaluate_accepts_only_background_images():
    report = evaluate([{"image_id": 1}], [{"boxes": [A], "labels": [1], "scores": [1]}])
    assert (report.counts(0).false_positives, report.mean_ap) == (1, None)


@pytest.mark.parametrize(
    ("bbox", "format"), [(DIAMOND, None), (DIAMOND.corners, "quad")], ids=["object", "format"]
)
def test_evaluate_accepts_rotation_beside_quad(bbox, format):
    truths = [make_truth(bbox, attributes={"rotation": 45}, angle=45)]
    assert evaluate(truths, [make_prediction(DIAMOND)], format=format).mean_ap == 1


def test_evaluate_treats_unknown_open_images_flag_as_false():
    report = evaluate([make_truth(A, IsGroupOf=-1), make_truth(A, IsGroupOf=1.0)], [])
    assert [record["outcome"] for record in report.to_records(0)] == ["missed", "ignored"]


def test_evaluate_does_not_insert_into_defaultdict_records():
    truths = [defaultdict(int, make_truth(A)), make_truth(A, iscrowd=1)]
    evaluate(truths, [])
    assert truths[0] == make_truth(A)


def test_evaluate_names_class_from_either_coco_file():
    categories = pd.DataFrame({"id": [1], "name": ["cat"]})
    assert (
        evaluate(make_coco_file([make_truth(A)], categories=categories), []).classes[1].name
        == "cat"
    )
    assert (
        evaluate([make_truth(A)], make_coco_file([], categories=categories)).classes[1].name
        == "cat"
    )


def test_evaluate_accepts_coco_file_without_images_or_names():
    file = make_coco_file([make_truth(A)], categories=[{"id": 1}])
    assert (
        evaluate(file, [make_prediction(A), make_prediction(A, image_id=5)]).classes[1].name == "1"
    )


@pytest.mark.parametrize(
    ("predictions", "error_type", "prefix"),
    make_cases(
        score_without_box=(
            PREDICTION_FRAME.assign(confidence=0.5),
            ValueError,
            "predictions[0] has the score 0.5 but no box",
        ),
        score_with_null_bbox=(
            [make_prediction(None)],
            ValueError,
            "predictions[0] has the score 0.9 but no box",
        ),
        partial_box=(
            PREDICTION_FRAME.assign(xmin=1),
            ValueError,
            "predictions[0] = (1, nan, nan, nan)",
        ),
        null_score=(
            PREDICTION_FRAME.assign(confidence=[0, nan]),
            ValueError,
            'predictions[1]["confidence"] = nan',
        ),
        only_null_scores=(
            PREDICTION_FRAME.assign(confidence=None),
            ValueError,
            'predictions lacks the key "score"',
        ),
        inverted=(
            PREDICTION_FRAME.assign(xmax=[None, -1]),
            ValueError,
            "predictions[1] = (0.0, 0.0, -1.0, 5.0)",
        ),
        contradicting_names=(
            PREDICTION_FRAME.rename(columns={"xmax": "w", "ymax": "h"}),
            ValueError,
            "predictions: the names xmin, ymin, w, h",
        ),
        invalid_bbox_string=(
            [make_prediction("1 2 three 4", 1, "a")],
            TypeError,
            """predictions[0]["bbox"] = '1 2 three 4'""",
        ),
        nan_score=([make_prediction(A, nan, "a")], ValueError, 'predictions[0]["score"] = nan'),
        per_image_score_count=(
            [{**EMPTY_IMAGE, "image_id": "a", "scores": [1]}],
            ValueError,
            'predictions[0]["scores"] has length 1 but boxes has length 0',
        ),
        per_image_background=(
            [{"image_id": "a"}],
            ValueError,
            'predictions[0] lacks the key "boxes"',
        ),
    ),
)
def test_evaluate_error_names_prediction_row_and_column(predictions, error_type, prefix):
    with assert_raises(error_type, prefix=prefix):
        evaluate(TRUTH_FRAME, predictions, format="voc")


@pytest.mark.parametrize(
    ("truths", "error_type", "prefix"),
    make_cases(
        not_a_dict=([make_truth(A), [1, 1]], TypeError, "truths[1] = [1, 1]"),
        not_a_coco_file=({"images": []}, ValueError, "truths has the keys ['images']"),
        nan_id=([make_truth(A, nan)], ValueError, 'truths[0]["image_id"] = nan'),
        none_id=([make_truth(A), make_truth(A, None)], TypeError, 'truths[1]["image_id"] = None'),
        tuple_id=([make_truth(A, (1, 2))], TypeError, 'truths[0]["image_id"] = (1, 2)'),
        array_id=(
            [make_truth(A, np.zeros(2), filename="a")],
            TypeError,
            'truths[0]["image_id"] = [0.0, 0.0]',
        ),
        string_flag=(
            [make_truth(A), make_truth(A, difficult="0")],
            ValueError,
            """truths[1]["difficult"] = '0'""",
        ),
        flag_2=([make_truth(A, iscrowd=2)], ValueError, 'truths[0]["iscrowd"] = 2'),
        negative_area=([make_truth(A, area=-1)], ValueError, 'truths[0]["area"] = -1'),
        repeated_bbox=(
            pd.DataFrame([[A, A]], columns=["bbox"] * 2),
            ValueError,
            'truths has two columns "bbox"',
        ),
        missing_bbox=(
            [make_truth(A), {"image_id": 1, "category_id": 1}],
            ValueError,
            'truths[1] lacks the key "bbox"',
        ),
        cvat_rotation=(
            [make_truth(A, attributes={"rotation": 30})],
            ValueError,
            'truths[0]["attributes"]: rotation is 30',
        ),
        rotation_column=(
            [make_truth([0, 0, 1, 1], theta="90")],
            ValueError,
            "truths[0]: theta is '90'",
        ),
        contradicting_bbox=(
            [make_truth(DISJOINT, **CORNERS)],
            ValueError,
            "truths[0]: the named coordinates",
        ),
        bbox_in_other_format=(
            [make_truth([5, 5, 5, 5], xmin=5, ymin=5, xmax=10, ymax=10)],
            ValueError,
            "truths[0]: the named coordinates",
        ),
        null_bbox_beside_coordinates=(
            [make_truth(A, **CORNERS)] * 301 + [make_truth(None, **CORNERS)],
            ValueError,
            "truths[301]: the named coordinates",
        ),
        per_image_flag=(
            [
                {"image_id": 0, "boxes": [A], "labels": [1]},
                {"image_id": 1, "boxes": [A, A], "labels": [1, 1], "iscrowd": [0, 2]},
            ],
            ValueError,
            'truths[1]["iscrowd"][1] = 2',
        ),
        per_image_area_count=(
            [{**EMPTY_IMAGE, "image_id": 1, "area": [1]}],
            ValueError,
            'truths[0]["area"] has length 1',
        ),
        per_image_other_key=(
            [{**EMPTY_IMAGE, "image_id": 1}, {"image_id": 2, "bboxes": [A]}],
            ValueError,
            'truths[1] lacks the key "boxes"',
        ),
    ),
)
def test_evaluate_error_names_truth_row_and_column(truths, error_type, prefix):
    with assert_raises(error_type, prefix=prefix):
        evaluate(truths, [], format="voc")


@pytest.mark.parametrize("bbox", [None, "0 0 10 10"])
def test_evaluate_raises_on_null_or_string_bbox_in_coco_file(bbox):
    with assert_raises(TypeError, prefix=f'truths["annotations"][0]["bbox"] = {bbox!r}'):
        evaluate(make_coco_file([make_truth(bbox)]), [], format="coco")


def test_evaluate_requires_format_for_coordinate_columns():
    with assert_raises(
        TypeError, 'format="xyxy"', prefix="truths has a column for each coordinate"
    ):
        evaluate(TRUTH_FRAME, [])


@pytest.mark.parametrize("path", ["results.json", Path("results.json")], ids=repr)
def test_evaluate_suggests_loader_for_path(path):
    with assert_raises(TypeError, "json.load", "read_csv", prefix=f"predictions = {path!r}"):
        evaluate([], path)


@pytest.mark.parametrize(
    ("container", "location"),
    [(list, "predictions[0]"), (pd.DataFrame, "predictions")],
    ids=["dicts", "frame"],
)
@pytest.mark.parametrize(
    ("key", "hint"),
    [
        ("image_id", "Rename"),
        ("category_id", "class_agnostic=True"),
        ("score", "Add"),
        ("bbox", "xmin"),
    ],
)
def test_evaluate_lists_columns_if_required_one_is_missing(container, location, key, hint):
    record = {name: value for name, value in make_prediction(A).items() if name != key}
    with assert_raises(
        ValueError, str(list(record)), hint, prefix=f'{location} lacks the key "{key}"'
    ):
        evaluate([], container([record]))


def test_evaluate_raises_if_one_record_lacks_score():
    with assert_raises(ValueError, prefix='predictions[1] lacks the key "score"'):
        evaluate([], [make_prediction(A), make_truth(A)])
    with assert_raises(ValueError, prefix='predictions[0] lacks the key "scores"'):
        evaluate([EMPTY_IMAGE], [{"boxes": [], "labels": []}])


def make_entries(field, *pairs):
    return [{"id": entry_id, field: value} for entry_id, value in pairs]


@pytest.mark.parametrize(
    ("truth_sections", "prediction_sections", "problem"),
    make_cases(
        repeated_image=(
            {"images": make_entries("file_name", (7, "a"), (7, "b"))},
            {},
            'truths["images"] has two different entries with the id 7',
        ),
        repeated_category=(
            {},
            {"categories": make_entries("name", (7, "a"), (7, "b"))},
            'predictions["categories"] has two different entries with the id 7',
        ),
        category_names=(
            {"categories": make_entries("name", (1, "cat"), (2, "dog"))},
            {"categories": make_entries("name", (3, "emu"), (2, "cat"))},
            "id 2 in \"categories\" is 'dog' in truths but 'cat'",
        ),
        file_names=(
            {"images": make_entries("file_name", (1, "a.jpg"))},
            {"images": make_entries("file_name", (1, "b.jpg"))},
            "id 1 in \"images\" is 'a.jpg' in truths but 'b.jpg'",
        ),
        lvis=({"images": [{"id": 1, "neg_category_ids": []}]}, {}, "LVIS"),
    ),
)
def test_evaluate_raises_on_inconsistent_coco_sections(
    truth_sections, prediction_sections, problem
):
    with assert_raises(ValueError, problem):
        evaluate(make_coco_file([], **truth_sections), make_coco_file([], **prediction_sections))
