"""The files to copy run alone and validate their input. Other tests compare them with boxlap."""

import math
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from assertions import assert_raises, make_cases
from reference import Box, box_iou, non_max_suppression
from textbook.average_precision import compute_average_precision
from textbook.greedy_matching import match_boxes
from textbook.rotated_iou import compute_rotated_iou
from textbook.soft_nms import soft_nms
from textbook.weighted_boxes_fusion import fuse_boxes

A = Box(0, 0, 10, 10)
SQUARE = [(0, 0), (200, 0), (200, 200), (0, 200)]
REFERENCE_PATH = Path(reference.__file__)
TEXTBOOK_PATHS = sorted(REFERENCE_PATH.parent.glob("textbook/*.py"))


def test_textbook_files_do_not_overflow_small_integer_dtypes():
    box, half, disjoint = np.uint16([[0, 0, 300, 300], [0, 0, 300, 150], [400, 400, 700, 700]])
    assert (box_iou(Box(*box), Box(*half)), box_iou(Box(*box), Box(*disjoint))) == (0.5, 0)
    assert Box.from_coco(*np.uint8([200] * 4)) == Box.from_voc(200, 200, 400, 400)
    assert compute_rotated_iou(np.uint8(SQUARE), np.uint8(SQUARE)[::-1] // 2) == 0.25
    assert compute_average_precision(np.ones(300, "uint8"), 300) == 1


def test_textbook_files_index_pandas_scores_by_position():
    scores = pd.Series([0.9, 0.1], index=[1, 0])
    assert non_max_suppression([A, A], scores) == [0]
    assert soft_nms([A, A], scores)[0] == (0, 0.9)
    assert match_boxes([A], [A, A], scores) == [(0, 0, 1)]
    assert fuse_boxes([([A, A], scores)], pd.Series([1], index=[5])) == [(A, 0.5, [(0, 0), (0, 1)])]


def test_reference_box_converts_to_voc_and_coco():
    box = Box.from_coco(1, 2, 3, 4)
    assert (box.to_voc(), box.to_coco()) == ((1, 2, 4, 6), (1, 2, 3, 4))


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    make_cases(
        infinite=(Box, (0, 0, math.inf, 1), "xmax = inf"),
        nan=(Box, (0, math.nan, 1, 1), "ymin = nan"),
        inverted=(Box, (0, 2, 1, 1), "max is below min"),
        negative_width=(Box.from_coco, (1e100, 0, -1, 1), "width = -1"),
        nan_score=(non_max_suppression, ([A, A], [1, math.nan]), "scores[1] = nan"),
        score_count=(non_max_suppression, ([A, A], [1]), "scores has length 1"),
        iou_threshold=(non_max_suppression, ([A, A], [1, 1], 50), "iou_threshold = 50"),
        filtered_nan_score=(non_max_suppression, ([A], [math.nan], 0.5, 1), "scores[0] = nan"),
        score_threshold=(non_max_suppression, ([A], [1], 0.5, math.nan), "score_threshold = nan"),
        logit=(soft_nms, ([A], [-1]), "scores contains -1"),
        method=(soft_nms, ([A], [1], "hard"), "method = 'hard'"),
        sigma=(partial(soft_nms, sigma=0), ([A], [1]), "sigma = 0"),
        fusion_score=(fuse_boxes, ([([A], [-1])], [1]), "score = -1"),
        weight=(fuse_boxes, ([([A], [1])], [0]), "weight = 0"),
        weight_count=(fuse_boxes, ([([A], [1])], [1, 1]), "longer"),
        flag=(compute_average_precision, ([0.9], 1), "is_true_positive contains 0.9"),
        low_truth_count=(compute_average_precision, ([True, True], 1), "truth_count = 1"),
        zero_truth_count=(compute_average_precision, ([], 0), "truth_count = 0"),
        crossing=(compute_rotated_iou, (SQUARE, [(0, 0), (9, 9), (9, 0), (0, 9)]), "convex"),
        concave=(compute_rotated_iou, ([(0, 0), (9, 0), (2, 2), (0, 9)], SQUARE), "convex"),
        nan_vertex=(compute_rotated_iou, (SQUARE, [(0, 0), (9, 0), (math.nan, 9)]), "finite"),
        two_vertices=(compute_rotated_iou, (SQUARE, SQUARE[:2]), "three or more"),
    ),
)
def test_textbook_files_raise_on_invalid_input(function, arguments, expected):
    with assert_raises(ValueError, expected):
        function(*arguments)


@pytest.mark.parametrize("path", TEXTBOOK_PATHS, ids=lambda path: path.name)
def test_textbook_file_runs_with_only_reference_beside_it(path, tmp_path):
    shutil.copy(path, tmp_path)
    shutil.copy(REFERENCE_PATH, tmp_path)
    command = [sys.executable, "-E", "-S", "-m", "doctest", "-v", path.name]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert re.search(r"^[1-9] passed", output, re.MULTILINE)


def test_copyable_files_are_short_self_contained_and_listed():
    docs_directory = REFERENCE_PATH.parent
    copying_page = (docs_directory / "copying.md").read_text("utf-8")
    assert len(TEXTBOOK_PATHS) == 6
    for path in [REFERENCE_PATH, *TEXTBOOK_PATHS]:
        source = path.read_text(encoding="utf-8")
        imported_names = set(re.findall(r"^(?:from|import) (\w+)", source, re.MULTILINE))
        assert imported_names <= {*sys.stdlib_module_names, "reference"}
        assert len(source.splitlines()) < 130
        assert f"({path.relative_to(docs_directory).as_posix()})" in copying_page
