from decimal import Decimal
from enum import Enum
from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from assertions import assert_raises, make_cases
from fakes import Tensor
from strategies import A

from boxlap import match_boxes, mean_iou, non_max_suppression

Animal = Enum("Animal", "CAT DOG")


@pytest.mark.parametrize(
    "labels",
    make_cases(
        tuples=([(Tensor(1), "a"), (Tensor(1), "a"), (Tensor(2), "a")],),
        enums=([Animal.CAT, Animal.CAT, Animal.DOG],),
        string_array=(np.array(["cat", "cat", "dog"]),),
        none_in_list=([0.5, 0.5, None],),
        decimals=([Decimal("1e20"), 10**20, Decimal("100000000000000000000.5")],),
    ),
)
def test_labels_compare_by_value(labels):
    assert non_max_suppression([A] * 3, [3, 2, 1], labels=labels) == [0, 2]


def test_labels_compare_by_value_across_arguments():
    assert match_boxes([A], [A], truth_labels=[1], prediction_labels=[1.0]).f1 == 1
    assert mean_iou({Tensor(1): A}, {Tensor(1): A}) == 1


NULL_LABEL_COLUMNS = make_cases(
    polars=(pl.Series(["a", None]),),
    pyarrow=(pa.array(["a", None]),),
    string_view=(pa.array(["a", None], pa.string_view()),),
    pandas=(pd.Series(["a", None]),),
    extension_array=(pd.array([1, None]),),
    masked_array=(np.ma.array([1, 2], mask=[False, True]),),
)


@pytest.mark.parametrize("score_threshold", [None, 2])
@pytest.mark.parametrize("labels", NULL_LABEL_COLUMNS)
def test_null_label_in_column_raises(labels, score_threshold):
    with assert_raises(ValueError, "null", prefix="labels[1] = "):
        non_max_suppression([A, A], [1, 2], labels=labels, score_threshold=score_threshold)


@pytest.mark.parametrize("labels", NULL_LABEL_COLUMNS)
def test_null_label_is_ignored_below_score_threshold(labels):
    assert non_max_suppression([A, A], [1, 2], labels=labels, score_threshold=3) == []
    assert non_max_suppression([A, A], [2, 1], labels=labels, score_threshold=2) == [0]


@pytest.mark.parametrize(
    ("labels", "error_type", "prefix"),
    make_cases(
        nan=([1.0, nan], ValueError, "labels[1] = nan"),
        nan_in_tuple=([(1, nan), 1], ValueError, "labels[0] = nan"),
        list=([[1], [1]], TypeError, "labels[0] = [1]"),
        string=("c", TypeError, "labels = 'c'"),
        length=([], ValueError, "labels has length 0 but boxes has length 2"),
    ),
)
def test_invalid_labels_raise(labels, error_type, prefix):
    with assert_raises(error_type, prefix=prefix):
        non_max_suppression([A, A], [1, 1], labels=labels)
