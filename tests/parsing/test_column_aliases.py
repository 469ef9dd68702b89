"""One table resolves to the same columns through `read_csv`, pandas and a list of dicts."""

import io

import numpy as np
import pandas as pd
import pytest
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from records import datasets, make_options, protocols

from boxlap import evaluate, read_csv

CORNERS = {"xmin": 10, "ymin": 20, "xmax": 50, "ymax": 100}
IMAGES, CLASSES = ["a", "b"], ["cat", "dog"]
ROUTES = ["read_csv", "pandas", "dicts"]
parametrize_route = pytest.mark.parametrize("route", ROUTES)


@pytest.fixture
def load_table(write_file):
    def load_table(route, frame, format="voc"):
        text = frame.to_csv(index=False)
        if route == "read_csv":
            return read_csv(write_file("table.csv", text), format=format)
        frame = pd.read_csv(io.StringIO(text))
        return frame if route == "pandas" else frame.to_dict("records")

    return load_table


@pytest.fixture
def evaluate_columns(load_table):
    def evaluate_columns(route, truth_columns, prediction_columns):
        frames = (
            pd.DataFrame({**columns, **CORNERS}) for columns in (truth_columns, prediction_columns)
        )
        return evaluate(*(load_table(route, frame) for frame in frames), format="voc")

    return evaluate_columns


@given(
    datasets,
    protocols,
    st.sampled_from(["image_id", "filename", "Image", "img_id"]),
    st.sampled_from(["category_id", "label", "Class Name"]),
    st.sampled_from(["score", "conf"]),
    st.booleans(),
)
def test_table_gives_same_map_through_every_route(
    load_table, dataset, protocol, image_name, class_name, score_name, has_bbox_column
):
    def make_frame(records, extra_keys):
        rows = [
            {image_name: f"image{r['image_id']}", class_name: f"class{r['category_id']}"}
            | (
                {"bbox": str(list(box))}
                if has_bbox_column
                else dict(zip(CORNERS, box, strict=True))
            )
            | {
                name: r[key] or None if key == "iscrowd" else r[key]
                for key, name in extra_keys.items()
            }
            for r, box in ((r, r["bbox"]) for r in records)
        ]
        backgrounds = [{image_name: f"image{image_id}"} for image_id in (2, 9)]
        box_names = ["bbox"] if has_bbox_column else list(CORNERS)
        return pd.DataFrame(
            rows + backgrounds, columns=[image_name, class_name, *box_names, *extra_keys.values()]
        )

    # The default CSV parser of pandas 2 is exact only for short decimals.
    truths, predictions = (
        [
            {**r, "bbox": tuple(round(value, 4) for value in (x, y, x + w, y + h)), "area": None}
            for r in records
            for x, y, w, h in [r["bbox"]]
        ]
        for records in dataset
    )
    expected = evaluate(
        truths, predictions, **make_options(dataset, format="voc", protocol=protocol)
    )
    frames = (
        make_frame(truths, {"iscrowd": "IsGroupOf", "difficult": "difficult"}),
        make_frame(predictions, {"score": score_name}),
    )
    for route in ROUTES:
        tables = [load_table(route, frame) for frame in frames]
        image_ids = ["image2", "image9"] if any(dataset) else None
        report = evaluate(*tables, format="voc", protocol=protocol, image_ids=image_ids)
        assert (report.mean_ap, report.stats) == (expected.mean_ap, expected.stats), route


@parametrize_route
def test_table_without_boxes_needs_no_class_or_score(load_table, route):
    truths = pd.DataFrame({"image": IMAGES, "label": CLASSES, **CORNERS})
    predictions = pd.DataFrame({"image": IMAGES}, columns=[*truths, "conf"])
    report = evaluate(truths, load_table(route, predictions), format="voc")
    assert report.counts(0).missed == 2


@parametrize_route
def test_canonical_prediction_column_overrides_common_alias(evaluate_columns, route):
    truths = {"image_id": IMAGES, "label": CLASSES}
    assert (
        evaluate_columns(
            route, truths, {**truths, "category_id": CLASSES[::-1], "score": 1}
        ).mean_ap
        == 0
    )


@pytest.mark.parametrize(
    ("truth_columns", "prediction_columns", "expected"),
    make_cases(
        truth_follows_predictions=(
            {"category_id": [1, 2], "class_id": [0, 1]},
            {"class_id": [0, 1]},
            [0, 1],
        ),
        common_alias=({"class_name": CLASSES, "class": [0, 1]}, {"class": [0, 1]}, [0, 1]),
        first_common_alias=(
            {"class_name": CLASSES, "class": [0, 1]},
            {"class": [0, 1], "ClassName": CLASSES},
            CLASSES,
        ),
    ),
)
def test_evaluate_prefers_column_that_both_tables_have(
    evaluate_columns, truth_columns, prediction_columns, expected
):
    report = evaluate_columns(
        "pandas",
        {"image": IMAGES, **truth_columns},
        {"image": IMAGES, "score": 1, **prediction_columns},
    )
    assert (report.mean_ap, list(report.classes)) == (1, expected)


@parametrize_route
@pytest.mark.parametrize(
    "columns",
    make_cases(
        consistent_aliases=(
            {
                "image_path": ["val/a.jpg", "val/b.jpg"],
                "filename": IMAGES,
                "class_name": CLASSES,
                "category": "animal",
            },
        ),
        img_id=({"img_id": IMAGES, "label": CLASSES},),
        img_id_beside_alias=({"img_id": 1, "image": IMAGES, "label": CLASSES},),
        consistent_frame=({"filename": IMAGES, "frame": [1, 2], "label": CLASSES},),
        canonical_beside_frame=(
            {
                "image_id": IMAGES,
                "Image ID": "x",
                "frame": 1,
                "category_id": CLASSES,
                "label": "object",
            },
        ),
        empty_alias=({"image": IMAGES, "class_name": None, "label": CLASSES},),
        empty_canonical=({"image": IMAGES, "category_id": None, "label": CLASSES},),
        partly_null_alias=({"image": IMAGES, "class_name": CLASSES, "class_id": [None, 1]},),
    ),
)
def test_unambiguous_aliases_resolve(evaluate_columns, route, columns):
    report = evaluate_columns(route, columns, {**columns, "conf": 0.9})
    assert (
        report.mean_ap,
        list(report.classes),
        len({hit.image_id for hit in report.hits(0)}),
    ) == (1, CLASSES, 2)


@pytest.mark.parametrize(
    "pixels",
    [np.zeros((2, 2)), Image.new("L", (2, 2)), {"bytes": b""}],
    ids=["array", "Pillow", "dict"],
)
def test_image_column_is_not_an_id(pixels):
    records = [
        {"image": pixels, "frame": pixels, "filename": "a", "label": 1, "score": 1, **CORNERS}
    ]
    assert evaluate(records, records, format="voc").hits(0)[0].image_id == "a"


@parametrize_route
@pytest.mark.parametrize(
    ("columns", "names", "key"),
    make_cases(
        constant_label=(
            {"image_id": IMAGES, "label": "object", "class_id": [0, 1]},
            ["label", "class_id"],
            "category_id",
        ),
        constant_image=(
            {"filename": IMAGES, "image": "rgb", "label": "cat"},
            ["image", "filename"],
            "image_id",
        ),
        video_frames=(
            {"filename": "clip.mp4", "frame": [1, 2], "label": "cat"},
            ["filename", "frame"],
            "image_id",
        ),
        repeated_alias=(
            {"image_id": IMAGES, "class": CLASSES, "Class": CLASSES},
            ["class", "Class"],
            "category_id",
        ),
        two_scores=(
            {"image_id": IMAGES, "label": "cat", "confidence": 1},
            ["confidence", "conf"],
            "score",
        ),
        repeated_score_alias=(
            {"image_id": IMAGES, "label": "cat", "CONF": 1},
            ["CONF", "conf"],
            "score",
        ),
        repeated_canonical=(
            {"Image ID": IMAGES, "ImageID": IMAGES, "label": "cat"},
            ["Image ID", "ImageID"],
            "image_id",
        ),
    ),
)
def test_ambiguous_aliases_raise_until_canonical_column_is_added(
    evaluate_columns, route, columns, names, key
):
    with assert_raises(ValueError, *map(repr, names)):
        evaluate_columns(route, columns, {**columns, "conf": 0.9})
    columns = {**columns, key: [1, 2]}
    assert evaluate_columns(route, columns, {**columns, "conf": 0.9}).mean_ap == 1
