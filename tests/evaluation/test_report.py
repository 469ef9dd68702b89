import json
import pickle
from collections import Counter
from math import nan

import numpy as np
import pandas as pd
import pytest
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from records import (
    COCO_FILE,
    RESULTS,
    datasets,
    make_options,
    make_prediction,
    make_truth,
    protocols,
)
from strategies import DISJOINT, HALF_OF_A, A, scores

from boxlap import Box, Counts, Hit, Quad, evaluate

UNPAIRED = ["false_positive", "missed"]
THIRD_OF_A = make_prediction(Box(0, 0, 10, 3), category_id=2)


@pytest.mark.parametrize(
    ("threshold", "category_id", "expected"),
    make_cases(
        all_classes=(0.8, None, Counts(1, 1, 2, 1 / 2, 1 / 3, 2 / 5, mean_iou=0.5)),
        one_class=(0.1, np.int64(1), Counts(2, 1, 1, 2 / 3, 2 / 3, 2 / 3, mean_iou=0.75)),
        no_predictions=(1, None, Counts(0, 0, 3, 1, 0, 0, None)),
        empty_class=(0, 3, Counts(0, 0, 0, 1, 1, 1, None)),
    ),
)
def test_counts_match_known_values(threshold, category_id, expected):
    assert evaluate(COCO_FILE, RESULTS).counts(threshold, category_id) == expected


def test_class_report_has_ap50_and_truth_count():
    dog, cat, _ = evaluate(COCO_FILE, RESULTS).classes.values()
    assert (dog.ap50, dog.truths, cat.ap50, cat.truths) == (pytest.approx(56 / 101), 3, None, 0)


@pytest.mark.parametrize(
    ("options", "ap50"), [({"iou_threshold": 0.3}, None), ({"protocol": "voc"}, 1)], ids=str
)
def test_class_report_has_ap50_only_if_0_5_is_evaluated(options, ap50):
    truths = [make_truth(A), make_truth(DISJOINT, iscrowd=1)]
    [result] = evaluate(truths, [make_prediction(A)], **options).classes.values()
    assert (result.ap, result.ap50, result.truths) == (1, ap50, 1)


def test_class_report_has_precision_recall_curve():
    dog, cat, unused = evaluate(COCO_FILE, RESULTS).classes.values()
    assert (dog.name, dog.scores) == ("Dog", [0.9, 0.7, 0.1])
    assert (dog.precision, dog.recall) == ([1, 1 / 2, 2 / 3], [1 / 3, 1 / 3, 2 / 3])
    assert (cat.ap, cat.scores, cat.precision, cat.recall, unused.scores) == (
        None,
        [0.8],
        [0],
        [1],
        [],
    )


def test_class_report_has_four_fields():
    classes = evaluate(COCO_FILE, RESULTS).classes
    assert repr(classes[3]) == "ClassReport(name='unused', ap=None, ap50=None, truths=0)"
    assert list(pd.DataFrame(classes.values())) == ["name", "ap", "ap50", "truths"]


def test_hits_are_in_input_order():
    report = evaluate(COCO_FILE, RESULTS[::-1])
    assert report.hits(0.1) == [Hit(2, truth=2, prediction=0, iou=1), Hit(1, 0, 2, 0.5)]
    assert report.hits(0.2) == [(1, 0, 2, 0.5)]


def test_confusion_matches_known_values():
    report = evaluate(COCO_FILE, RESULTS[::-1])
    assert report.confusion(0.7) == {(1, 1): 1, (1, 2): 1, (None, 1): 1, (1, None): 1}
    assert report.confusion(1) == {(1, None): 3}


def test_errors_match_known_values():
    expected = [(1, "false_positive", None, 0), (1, "wrong_label", 1, 2), (2, "missed", 2, None)]
    assert evaluate(COCO_FILE, RESULTS).errors(0.7) == expected


def test_to_dict_is_json_serializable():
    report = evaluate(COCO_FILE, RESULTS[:2], protocol="VOC07")
    data, ap = json.loads(json.dumps(report.to_dict(), allow_nan=False)), pytest.approx(4 / 11)
    dog, *_ = data.pop("classes")
    assert data == {
        "protocol": "voc07",
        "iou_thresholds": [0.5],
        "mean_ap": ap,
        "stats": {},
        "notes": report.notes,
    }
    assert dog == {
        "category_id": 1,
        "name": "Dog",
        "ap": ap,
        "ap50": ap,
        "truths": 3,
        "predictions": 2,
    }


def test_to_records_matches_known_values():
    diamond = Quad([(5, 0), (10, 5), (5, 10), (0, 5)])
    annotations = [*COCO_FILE["annotations"], make_truth(diamond, 2, iscrowd=1)]
    records = evaluate({**COCO_FILE, "annotations": annotations}, RESULTS).to_records(0.7)
    assert " ".join(records[0]) == (
        "image_id outcome true_class predicted_class score iou true_box predicted_box truth "
        "prediction"
    )
    assert [tuple(record.values()) for record in records] == [
        (1, "false_positive", None, "Dog", 0.7, None, None, A, None, 0),
        (1, "true_positive", "Dog", "Dog", 0.9, 0.5, A, HALF_OF_A, 0, 1),
        (1, "wrong_label", "Dog", "cat|kitten", 0.8, 1, DISJOINT, DISJOINT, 1, 2),
        (2, "missed", "Dog", None, None, None, A, None, 2, None),
        (2, "ignored", "Dog", None, None, None, diamond, None, 3, None),
    ]


@given(datasets, protocols, scores)
def test_to_records_includes_each_box_once(dataset, protocol, threshold):
    truths, predictions = dataset
    records = evaluate(
        *dataset, **make_options(dataset, protocol=protocol, max_detections=3)
    ).to_records(threshold)
    assert sorted(r["truth"] for r in records if r["true_box"]) == list(range(len(truths)))
    expected = [i for i, prediction in enumerate(predictions) if prediction["score"] >= threshold]
    assert [r["prediction"] for r in records if r["predicted_box"]] == expected


@given(datasets)
def test_to_records_boxes_have_area_of_their_corners(dataset):
    records = evaluate(*dataset, **make_options(dataset)).to_records(0)
    boxes = [
        box for record in records for box in (record["true_box"], record["predicted_box"]) if box
    ]
    assert [box.area for box in boxes] == [Box(*box).area for box in boxes]


@given(datasets, protocols, scores, st.sampled_from([3, None]))
def test_counts_agree_with_records_errors_and_hits(dataset, protocol, threshold, max_detections):
    report = evaluate(
        *dataset, **make_options(dataset, protocol=protocol, max_detections=max_detections)
    )
    counts, outcomes = (
        report.counts(threshold),
        Counter(r["outcome"] for r in report.to_records(threshold)),
    )
    assert counts.true_positives == outcomes["true_positive"] == len(report.hits(threshold))
    for kinds in outcomes, Counter(error.kind for error in report.errors(threshold)):
        assert counts.false_positives == kinds["false_positive"] + kinds["wrong_label"]
        assert counts.missed == kinds["missed"] + kinds["wrong_label"]


@given(datasets, protocols, scores)
def test_confusion_agrees_with_class_counts(dataset, protocol, threshold):
    report = evaluate(*dataset, **make_options(dataset, protocol=protocol))
    confusion = report.confusion(threshold)
    for key, result in report.classes.items():
        counts = report.counts(threshold, key)
        assert confusion.get((key, key), 0) == counts.true_positives
        assert sum(n for pair, n in confusion.items() if pair[0] == key) == result.truths
        assert (
            sum(n for pair, n in confusion.items() if pair[1] == key)
            == counts.true_positives + counts.false_positives
        )


@given(datasets, protocols)
def test_curve_and_best_threshold_agree_with_counts(dataset, protocol):
    report = evaluate(*dataset, **make_options(dataset, protocol=protocol))
    for key, curve in report.classes.items():
        points = dict(
            zip(curve.scores, zip(curve.precision, curve.recall, strict=True), strict=True)
        )
        counts = {score: report.counts(score, key) for score in points}
        assert {score: (c.precision, c.recall) for score, c in counts.items()} == points
        f1_by_score = {score: c.f1 for score, c in counts.items() if c.true_positives}
        assert report.best_threshold(key) == max(f1_by_score, key=f1_by_score.get, default=None)


def test_best_threshold_is_none_for_class_without_true_positive():
    report = evaluate(COCO_FILE, RESULTS)
    assert [report.best_threshold(key) for key in (None, 1, 2, 3)] == [0.1, 0.1, None, None]


@pytest.mark.parametrize(
    ("truth_boxes", "scored_boxes", "expected"),
    make_cases(
        equal_f1=([A, DISJOINT], [(A, 4), (A, 3), (A, 2), (DISJOINT, 1)], 4),
        no_true_positive=([A], [(DISJOINT, 1), (DISJOINT, 3), (DISJOINT, 2)], 3),
    ),
)
def test_best_threshold_tie_goes_to_highest_score(truth_boxes, scored_boxes, expected):
    report = evaluate(
        map(make_truth, truth_boxes), [make_prediction(*pair) for pair in scored_boxes]
    )
    assert report.best_threshold() == expected


@pytest.mark.parametrize(
    ("truths", "predictions", "options", "expected"),
    make_cases(
        other_image=(
            [make_truth(A)],
            [make_prediction(A, 1, 2, 2)],
            {"image_ids": [1, 2]},
            UNPAIRED,
        ),
        low_iou=([make_truth(A)], [THIRD_OF_A], {}, UNPAIRED),
        low_threshold=([make_truth(A)], [THIRD_OF_A], {"iou_threshold": 0.3}, ["wrong_label"]),
        equal_iou=(
            [make_truth(A)],
            [make_prediction(HALF_OF_A, category_id=2)],
            {},
            ["wrong_label"],
        ),
        same_class=([make_truth(A)] * 2, [make_prediction(A)] * 2, {"protocol": "voc"}, UNPAIRED),
        by_score=(
            [make_truth(A)],
            [make_prediction(A, 0.1, 1, 2), make_prediction(HALF_OF_A, 0.2, 1, 3)],
            {},
            ["false_positive", "wrong_label"],
        ),
        # By its corners, which `match_boxes` uses, this IoU is just below 0.5.
        corner_area=(
            [make_truth([0.2, 0, 0.6, 1])],
            [make_prediction([0.2, 0, 0.3, 1], category_id=2)],
            {"format": "coco"},
            UNPAIRED,
        ),
    ),
)
def test_errors_pair_wrong_labels(truths, predictions, options, expected):
    assert [error.kind for error in evaluate(truths, predictions, **options).errors(0)] == expected


def test_report_is_independent_of_input_and_picklable():
    truths, predictions = [make_truth([0, 0, 9, 9])], [make_prediction([0, 0, 9, 9], category_id=2)]
    report = evaluate(truths, predictions, format="coco")
    predictions[0]["bbox"][0] = 99
    truths.clear()
    assert pickle.loads(pickle.dumps(report)).errors(0) == [(1, "wrong_label", 0, 0)]


@pytest.mark.parametrize(
    ("method_name", "arguments", "prefix"),
    make_cases(
        counts=("counts", [nan], "score_threshold = nan"),
        hits=("hits", [nan], "score_threshold = nan"),
        errors=("errors", [nan], "score_threshold = nan"),
        confusion=("confusion", [nan], "score_threshold = nan"),
        draw=("draw", [1, nan], "score_threshold = nan"),
        image_id=("draw", [nan, 0], "image_id = nan"),
        unknown_class=("best_threshold", ["1"], "category_id = '1': expected one of [1, 2, 3]"),
        nan_class=("counts", [0, nan], "category_id = nan"),
    ),
)
def test_report_method_raises_on_invalid_argument(method_name, arguments, prefix):
    with assert_raises(ValueError, prefix=prefix):
        getattr(evaluate(COCO_FILE, []), method_name)(*arguments)
