"""Images match by id, by file stem, or for per-image dicts by alias or by position."""

from math import nan
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest
from assertions import assert_raises, make_cases
from records import make_coco_file, make_prediction, make_truth
from strategies import DISJOINT, A

from boxlap import evaluate, mean_iou

EMPTY_IMAGE = {"boxes": [], "labels": [], "scores": []}


def make_records(*image_ids):
    return [make_prediction(A, 1, image_id) for image_id in image_ids]


def make_file(file_names, *image_ids):
    images = [{"id": image_id, "file_name": name} for image_id, name in file_names.items()]
    return make_coco_file(make_records(*image_ids), images=images)


def make_named_predictions(file_names):
    return [
        make_prediction(A, 1, image_id, file_name=name) for image_id, name in file_names.items()
    ]


def list_outcomes(truths, predictions, **options):
    """Return the image id of each prediction in the results, and whether it is a true positive."""
    records = evaluate(truths, predictions, **options).to_records(0)
    return [(r["image_id"], r["outcome"] == "true_positive") for r in records if r["score"]]


@pytest.mark.parametrize(
    ("truth_id", "prediction_id"),
    [
        ("a", "a.jpg"),
        ("val/A.JPG", "a"),
        ("a.rf.3f", "D:\\x\\a.rf.3f.png"),
        ("x/a", "X\\a.png"),
        ("a", Path("val/a.jpg")),
    ],
    ids=str,
)
def test_evaluate_matches_images_by_stem(truth_id, prediction_id):
    truths, predictions = make_records(truth_id), make_records(prediction_id, "background.jpg")
    assert list_outcomes(truths, predictions) == [(truth_id, True), ("background.jpg", False)]
    assert evaluate(truths, predictions, image_ids=[truth_id]).counts(0).f1 == 1
    assert mean_iou(truths, predictions[:1]) == mean_iou({truth_id: A}, {prediction_id: A}) == 1


@pytest.mark.parametrize(
    ("truths", "predictions", "expected"),
    make_cases(
        directories=(
            make_records("day/1.jpg", "night/1.jpg"),
            make_records("night/1"),
            [("night/1.jpg", True)],
        ),
        truth_file_names=(
            make_file({7: "val/a.jpg", 8: "val/8.jpg"}, 7, 8),
            make_records("8", "a"),
            [(8, True), (7, True)],
        ),
        prediction_file_names=(
            make_records("a"),
            make_file({7: "val/a.jpg", 8: "val/8.jpg"}, 7, 8),
            [("a", True), ("val/8.jpg", False)],
        ),
        exact_and_stem=(
            make_records("a.jpg", "b.jpg"),
            make_records("a.jpg", "b"),
            [("a.jpg", True), ("b.jpg", True)],
        ),
        stem_already_matched=(
            make_records("a.jpg"),
            make_records("a.jpg", "a.png"),
            [("a.jpg", True), ("a.png", False)],
        ),
        other_directory=(
            make_records("a", "b"),
            make_records("a", "x/b"),
            [("a", True), ("x/b", False)],
        ),
        same_name_in_other_directory=(
            make_records("x/1.jpg"),
            make_records("x/1.jpg", "y/1.jpg"),
            [("x/1.jpg", True), ("y/1.jpg", False)],
        ),
        not_an_extension=(
            make_records("a", "clip.1"),
            make_records("a", "clip.2"),
            [("a", True), ("clip.2", False)],
        ),
        repeated_entry=(
            make_coco_file(make_records(1), images=[{"id": 1}] * 2),
            make_records(1),
            [(1, True)],
        ),
        record_file_names=(
            make_records("001", "a"),
            make_named_predictions({1: "val/001.jpg", "a": "a.jpg", 2: "002.jpg"}),
            [("001", True), ("a", True), ("002.jpg", False)],
        ),
        consistent_file_name=(
            make_file({1: "2.jpg", 2: "1.jpg"}, 1),
            make_named_predictions({1: Path("val/2.jpg")}),
            [(1, True)],
        ),
        file_name_of_several_ids=(
            make_records("a", "b"),
            make_named_predictions({"a": "b.jpg", "c": "b.jpg"}),
            [("a", True), ("c", False)],
        ),
        null_file_name=(
            make_records("a", "b"),
            make_named_predictions({"a": None, "c": "b.jpg"}),
            [("a", True), ("c", False)],
        ),
        listed_background=(make_file({1: "a.jpg", 2: "b.jpg"}, 1), make_records(2), [(2, False)]),
    ),
)
def test_evaluate_assigns_predictions_to_expected_images(truths, predictions, expected):
    assert list_outcomes(truths, predictions) == expected


@pytest.mark.parametrize(
    ("truths", "predictions", "problem"),
    make_cases(
        two_truths=(
            make_records("x/1.jpg", "y/1.jpg"),
            make_records("1"),
            "'1' could be 'x/1.jpg' or 'y/1.jpg' in truths",
        ),
        two_predictions=(
            make_records("1"),
            make_records("1.png", "1.jpg"),
            "'1' could be '1.png' or '1.jpg' in predictions",
        ),
        id_or_stem=(
            make_file({77: "78.jpg", 78: "77.jpg"}),
            make_records("77"),
            "'77' could be 77 or 78 in truths",
        ),
        unlisted_stem=(
            make_file({7: "a.jpg"}),
            make_records("a", "b"),
            """truths["images"] lacks: ['b']""",
        ),
        unlisted_id=(
            make_file({1: "a.jpg"}, 1),
            make_records(77),
            """predictions has values of image_id that truths["images"] lacks: [77]""",
        ),
        string_against_file=(
            make_file({7: "a.jpg"}),
            make_records("7"),
            """7 in truths["images"] but '7'""",
        ),
        string_against_number=(
            make_records("1"),
            make_records(1),
            "'1' in truths but 1 in predictions",
        ),
        directory=(
            make_records("train/1.jpg"),
            make_records("val/1.jpg"),
            "'train/1.jpg' in truths but 'val/1.jpg'",
        ),
        directory_and_space=(
            make_records("a "),
            make_records("val/a"),
            "'a ' in truths but 'val/a'",
        ),
        float_suffix=(make_records("7", "a"), make_records("7.0", "a"), "'7' in truths but '7.0'"),
        leading_zeros=(
            make_records("008", "100"),
            make_records("8", "100"),
            "'008' in truths but '8'",
        ),
        whitespace=(make_records("a", "b"), make_records("a", "b "), "'b' in truths but 'b '"),
        unicode=(
            make_records("a", "é"),
            make_records("a", normalize("NFD", "é")),
            "'é' in truths but",
        ),
        disjoint=(make_records("a"), make_records("a.raw9"), "no image_id is in both"),
        inconsistent_file_name=(
            make_file({1: "2.jpg", 2: "1.jpg"}, 1),
            make_named_predictions({2: "2.jpg"}),
            "that id is '1.jpg' and that file is image 1",
        ),
    ),
)
def test_evaluate_raises_on_inconsistent_image_ids(truths, predictions, problem):
    with assert_raises(ValueError, "image_id", problem):
        evaluate(truths, predictions)


def test_evaluate_hint_for_disjoint_images_gives_zero_ap():
    with assert_raises(ValueError, "'a'", "'b'", "image_ids="):
        evaluate(make_records("a"), make_records("b"))
    assert evaluate(make_records("a"), make_records("b"), image_ids=["a", "b"]).mean_ap == 0


@pytest.mark.parametrize(
    ("truth_fields", "prediction_fields", "expected"),
    make_cases(
        no_ids=({}, {}, [0, 1]),
        truth_ids=({"image_id": "ab"}, {}, ["a", "b"]),
        prediction_ids=({}, {"image_id": "cd"}, ["c", "d"]),
        same_order=({"image_id": "ab"}, {"image_id": "ab"}, ["a", "b"]),
        other_order=({"image_id": "ab"}, {"image_id": "ba"}, []),
        alias=({"filename": "ab"}, {"filename": "ab"}, ["a", "b"]),
        alias_in_other_order=({"filename": "ab"}, {"filename": "ba"}, []),
        alias_against_id=({"image_id": "ab"}, {"image_path": "ba"}, []),
        second_alias=({"image": "xx", "filename": "ab"}, {"filename": "ba"}, []),
        alias_with_other_values=({"filename": "ab"}, {"filename": "cd"}, [0, 1]),
        repeated_alias=({"filename": "xx", "frame": [1, 2]}, {"filename": "xx"}, [0, 1]),
        pixel_arrays=({"image": np.zeros((2, 3))}, {"image": np.zeros((2, 3))}, [0, 1]),
    ),
)
def test_evaluate_pairs_per_image_dicts(truth_fields, prediction_fields, expected):
    truths, predictions = (
        [
            {"boxes": [box], "labels": [1], "scores": [1], **{k: v[i] for k, v in fields.items()}}
            for i, box in enumerate((A, DISJOINT))
        ]
        for fields in (truth_fields, prediction_fields)
    )
    assert [hit.image_id for hit in evaluate(truths, predictions).hits(0)] == expected


def test_evaluate_uses_alias_of_per_image_dicts_against_records():
    images = [{"filename": "a.jpg", "boxes": [A], "labels": [1], "scores": [1]}]
    assert evaluate(make_records("a"), images).mean_ap == 1


@pytest.mark.parametrize(
    ("truths", "predictions", "prefix"),
    make_cases(
        image_count=(
            [EMPTY_IMAGE] * 3,
            [EMPTY_IMAGE] * 2,
            "truths has 3 images but predictions has 2",
        ),
        no_predictions=([EMPTY_IMAGE], [], "truths has 1 images but predictions has 0"),
        unnamed_predictions=(
            [make_truth(A)],
            [EMPTY_IMAGE],
            'predictions[0] lacks the key "image_id"',
        ),
        unnamed_truths=([EMPTY_IMAGE], make_records(1), 'truths[0] lacks the key "image_id"'),
        repeated_id=(
            [{**EMPTY_IMAGE, "image_id": 4}] * 2,
            [],
            "truths has 2 images with the image_id 4",
        ),
        partial_ids=(
            [{**EMPTY_IMAGE, "image_id": 4}, EMPTY_IMAGE],
            [],
            'truths[1] lacks the key "image_id"',
        ),
        nan_id=([{**EMPTY_IMAGE, "image_id": nan}], [], 'truths[0]["image_id"] = nan'),
    ),
)
def test_evaluate_raises_on_unpairable_per_image_dicts(truths, predictions, prefix):
    with assert_raises(ValueError, prefix=prefix):
        evaluate(truths, predictions)


@pytest.mark.parametrize(
    ("truths", "predictions"),
    make_cases(
        listed=(make_coco_file([], images=[{"id": 5}]), []),
        truth_image=([{**EMPTY_IMAGE, "image_id": 5}], []),
        predicted_image=([], [{**EMPTY_IMAGE, "image_id": 5}]),
    ),
)
def test_image_ids_may_select_image_without_boxes(truths, predictions):
    assert evaluate(truths, predictions, image_ids=np.array([5])).mean_ap is None


@pytest.mark.parametrize(
    ("truths", "image_ids", "error_type", "problem"),
    make_cases(
        unlisted=(make_file({1: "a.jpg"}), [1, 7], ValueError, 'truths["images"] lacks: [7]'),
        unknown=(make_records(1), [7], ValueError, "image_ids = [7]"),
        nan=(make_records(1), [1, nan], ValueError, "image_ids[1] = nan"),
        empty=(make_records(1), [], ValueError, "image_ids = []"),
        other_type=(make_records(1), ["1"], ValueError, "1 in the records but '1' in image_ids"),
        string=(make_records("a"), "a", TypeError, "image_ids = 'a'"),
        newline=(
            make_records("a", "b"),
            ["a\n", "b"],
            ValueError,
            "'a\\n', but the records have 'a'",
        ),
        bom=(make_records("a", "b"), ["\ufeffa", "b"], ValueError, "but the records have 'a'"),
        path=(make_records("a", "b"), ["val/a.jpg", "b"], ValueError, "but the records have 'a'"),
        leading_zeros=(
            make_records("008", "b"),
            ["8", "b"],
            ValueError,
            "but the records have '008'",
        ),
    ),
)
def test_evaluate_raises_on_invalid_image_ids(truths, image_ids, error_type, problem):
    with assert_raises(error_type, problem):
        evaluate(truths, [], image_ids=image_ids)
