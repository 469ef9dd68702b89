from math import nan
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from assertions import assert_raises, make_cases
from records import make_prediction, make_truth
from strategies import DISJOINT, HALF_OF_A, A

from boxlap import mean_iou

TRUTHS = [make_truth(A, "a"), make_truth(DISJOINT, "b"), make_truth([0, 0, 10, 10], "c")]
PREDICTIONS = [make_prediction(HALF_OF_A, 1, "c", category_id=9), make_prediction(A, 1, "a")]
CORNERS = {"xmin": 0, "ymin": 0, "xmax": 10, "ymax": 10}


@pytest.mark.parametrize(
    ("truths", "predictions", "expected"),
    make_cases(
        sequences=([A, DISJOINT, A, A], [None, DISJOINT, HALF_OF_A, DISJOINT], 0.375),
        arrays=(np.array([A, A]), np.array([A, HALF_OF_A]), 0.75),
        mappings=(
            {"a": A, "b": DISJOINT, "c": A, "d": A},
            {"d": None, "b": DISJOINT, "a": HALF_OF_A},
            0.375,
        ),
        empty_mapping=({1: A}, {}, 0),
        path_keys=({"a": A}, {Path("val/a.jpg"): A}, 1),
        named_rows=({"a": {"file": "a", **CORNERS}}, {"a": A}, 1),
        records=(TRUTHS, PREDICTIONS, 0.5),
        record_iterators=(iter(TRUTHS), iter(PREDICTIONS), 0.5),
        frames=(pd.DataFrame(TRUTHS), pd.DataFrame(PREDICTIONS), 0.5),
        no_records=(TRUTHS, [], 0),
        null_bbox=(TRUTHS[:1], [{"image_id": "a", "bbox": None}], 0),
    ),
)
def test_mean_iou_matches_known_value(truths, predictions, expected):
    assert mean_iou(truths, predictions, format="voc") == expected


@pytest.mark.parametrize("container", [list, pd.DataFrame], ids=["dicts", "frame"])
def test_mean_iou_hint_for_unrecognized_id_column_pairs_rows_by_id(container):
    rows = [{"ID": "a", **CORNERS}, {"ID": "b", **CORNERS, "ymax": 5}]
    for arguments in (container(rows), [A, A]), ([A, A], container(rows)):
        with assert_raises(
            ValueError, "['ID', ", 'rename the column that identifies the image to "image_id"'
        ):
            mean_iou(*arguments, format="voc")
    frame = pd.DataFrame(rows).rename(columns={"ID": "image_id"})
    assert mean_iou(frame, frame[::-1].reset_index(drop=True), format="voc") == 1


@pytest.mark.parametrize(
    ("truths", "predictions", "error_type", "prefix", "hint"),
    make_cases(
        empty=([], [], ValueError, "truths is empty", ""),
        length=([A], [], ValueError, "predictions has length 0 but truths has length 1", ""),
        two_truths=(
            [make_truth(A)] * 2,
            [],
            ValueError,
            "truths has 2 boxes for the image 1",
            "evaluate",
        ),
        two_predictions=(
            TRUTHS,
            [*PREDICTIONS, PREDICTIONS[1]],
            ValueError,
            "predictions has 2 boxes for the image 'a'",
            "",
        ),
        unknown_ids=(
            {"a": A},
            {"z": A, "a": A, "y": A},
            ValueError,
            "predictions has image ids",
            "['z', 'y']",
        ),
        id_types=(
            {1: A},
            {"1": A},
            ValueError,
            "image_id is 1 in truths but '1' in predictions",
            "",
        ),
        other_id_types=(
            {(1,): A},
            {b"1": A},
            ValueError,
            "image_id is (1,) in truths but b'1'",
            "",
        ),
        nan_truth_key=({nan: A}, {}, ValueError, "truths key 0 = nan", ""),
        nan_prediction_key=({}, {nan: A}, ValueError, "predictions key 0 = nan", ""),
        pandas_index=(
            pd.Series([A, A], (7, 3)),
            pd.Series([A, A], (3, 7)),
            ValueError,
            "truths and predictions have different",
            ".loc[truths.index]",
        ),
        cvat_rotation=(
            [make_truth(A, attributes={"rotation": 90})],
            [],
            ValueError,
            'truths[0]["attributes"]',
            "rotation is 90",
        ),
        rotation_column=(
            [make_truth(A)],
            [make_truth(A, angle="30")],
            ValueError,
            "predictions[0]: angle is '30'",
            "",
        ),
        boxes_against_records=([A], PREDICTIONS, TypeError, "truths[0] = ", "dict"),
        none_truths=(None, [], TypeError, "truths = None", ""),
        none_predictions=([], None, TypeError, "predictions = None", ""),
        only_truths_mapping=({0: A}, [A], TypeError, "truths and predictions", "mappings"),
        only_predictions_mapping=([A], {0: A}, TypeError, "truths and predictions", "mappings"),
        path=("a.csv", [], TypeError, "truths = 'a.csv'", "json.load, read_csv"),
    ),
)
def test_mean_iou_raises_on_invalid_argument(truths, predictions, error_type, prefix, hint):
    with assert_raises(error_type, hint, prefix=prefix):
        mean_iou(truths, predictions, format="voc")
