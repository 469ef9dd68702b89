import pytest
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from records import datasets, make_coco_file, make_options, make_prediction, make_truth, protocols
from strategies import DISJOINT, A

from boxlap import Box, Quad, evaluate, to_quads
from boxlap.evaluation import dataset as dataset_module
from boxlap.evaluation.records import Column

SMALL_BOX = Box(0, 0, 0.5, 0.5)


@given(datasets, protocols)
def test_image_ids_gives_same_report_as_filtered_input(dataset, protocol):
    truths, predictions = [*dataset[0], make_truth(A, 2)], dataset[1]
    report = evaluate(truths, predictions, format="coco", protocol=protocol, image_ids={2, 77})
    subsets = [[r for r in records if r["image_id"] == 2] for records in (truths, predictions)]
    expected = evaluate(*subsets, format="coco", protocol=protocol)
    assert (report.stats, report.mean_ap) == (expected.stats, expected.mean_ap)
    assert report.counts(0) == expected.counts(0)
    assert len(report.to_records(0)) == len(expected.to_records(0))
    assert [(truths[hit.truth], predictions[hit.prediction]) for hit in report.hits(0)] == [
        (subsets[0][hit.truth], subsets[1][hit.prediction]) for hit in expected.hits(0)
    ]


@pytest.mark.parametrize("fill_value", [0, -1])
def test_evaluate_ignores_padding_in_per_image_truths(fill_value):
    targets = [
        {
            "boxes": [[fill_value] * 4, list(A)],
            "labels": [fill_value, 1],
            "iscrowd": [fill_value, 0],
        }
    ]
    report = evaluate(targets, [{"boxes": [A], "labels": [1], "scores": [1]}], format="voc")
    assert (report.mean_ap, list(report.classes), report.hits(0)) == (1, [1], [(0, 1, 0, 1)])
    [note] = report.notes
    assert "1 placeholder row" in note


def test_evaluate_treats_placeholder_row_as_background_image():
    truths = [make_truth(A, "a", "cat"), make_truth(Box(0, 0, 0, 0), "b", None)]
    report = evaluate(truths, [make_prediction(A, 0.9, image_id, "cat") for image_id in "ab"])
    assert report.errors(0) == [("b", "false_positive", None, 1)]
    assert "image_ids=" not in str(report)


@pytest.mark.parametrize(
    "truths",
    make_cases(
        other_point=([make_truth(Box(5, 5, 5, 5))],),
        line=([make_truth(Box(0, 0, 0, 9))],),
        coco_file=(make_coco_file([make_truth([0, 0, 0, 0])]),),
    ),
)
def test_evaluate_counts_other_degenerate_truths(truths):
    assert evaluate(truths, [], format="coco").counts(0).missed == 1


def test_evaluate_accepts_separate_truth_format():
    arguments = [make_truth([50, 50, 10, 10])], [make_prediction([50, 50, 60, 60])]
    assert evaluate(*arguments, format="voc", truth_format="coco").mean_ap == 1


def test_evaluate_requires_truth_format_for_coco_file_in_other_format():
    arguments = make_coco_file([make_truth([5, 5, 10, 10])]), [make_prediction([5, 5, 15, 15])]
    with assert_raises(ValueError, 'format = "voc"', 'truth_format="coco"'):
        evaluate(*arguments, format="xyxy")
    assert evaluate(*arguments, format="xyxy", truth_format="coco").mean_ap == 1


@pytest.mark.parametrize(
    ("bbox", "format"),
    make_cases(
        box=(A, "voc"), normalized=([0.5] * 4, "yolo"), rotated=([5, 5, 4, 4, 30], "cxcywh_deg_cw")
    ),
)
def test_evaluate_needs_no_truth_format_if_coco_file_is_unambiguous(bbox, format):
    assert (
        evaluate(make_coco_file([make_truth(bbox)]), [make_prediction(bbox)], format=format).mean_ap
        == 1
    )


@pytest.mark.parametrize("parameter", ["format", "truth_format"])
def test_evaluate_raises_on_voc_devkit_for_box_objects(parameter):
    with assert_raises(ValueError, '"voc_devkit"', "reader"):
        evaluate([make_truth(A)], [make_prediction(A)], **{parameter: "voc_devkit"})


def test_evaluate_applies_voc_devkit_to_coordinates_beside_box_objects():
    assert (
        evaluate([make_truth(A)], [make_prediction((1, 1, 10, 10))], format="voc_devkit").mean_ap
        == 1
    )


@pytest.mark.parametrize("fields", [{}, {"area": 0.25}], ids=["no area", "normalized area"])
def test_evaluate_omits_area_metrics_for_normalized_truths(fields):
    stats = evaluate([make_truth(SMALL_BOX, **fields)], [make_prediction(SMALL_BOX)]).stats
    assert [name for name in stats if stats[name] is None] == [
        "APs",
        "APm",
        "APl",
        "ARs",
        "ARm",
        "ARl",
    ]


@pytest.mark.parametrize(
    ("truths", "expected"),
    make_cases(
        pixel_area=([make_truth(SMALL_BOX, area=25)], 1),
        pixel_box=([make_truth(SMALL_BOX), make_truth(DISJOINT)], 51 / 101),
    ),
)
def test_evaluate_computes_area_metrics_given_any_pixel_size(truths, expected):
    assert evaluate(truths, [make_prediction(SMALL_BOX)]).stats["APs"] == pytest.approx(expected)


@given(datasets, protocols)
def test_class_agnostic_matches_single_class(dataset, protocol):
    options = make_options(dataset, protocol=protocol)
    report = evaluate(*dataset, class_agnostic=True, **options)
    expected = evaluate(
        *([{**r, "category_id": "all"} for r in records] for records in dataset), **options
    )
    assert (report.mean_ap, report.stats) == (expected.mean_ap, expected.stats)
    assert report.to_records(0) == expected.to_records(0)


@pytest.mark.parametrize(
    "records",
    make_cases(
        records=([{"image_id": 1, "bbox": A, "score": 1}],),
        per_image=([{"boxes": [A], "scores": [1]}],),
        ambiguous_classes=([{"image_id": 1, "bbox": A, "score": 1, "class": 1, "Class": 2}],),
    ),
)
def test_class_agnostic_needs_no_class_column(records):
    report = evaluate(records, records, class_agnostic=True)
    assert repr(report) == "<Report: COCO class-agnostic AP 1.000 at IoU 0.5 to 0.95, 1 class>"
    assert list(report.classes) == ["all"]


@given(datasets, protocols, st.sampled_from([3, 1000]))
def test_packing_does_not_affect_report(dataset, protocol, quad_step):
    truths, predictions = dataset
    for record in predictions[1::quad_step]:
        [record["bbox"]] = to_quads([record["bbox"]], format="coco")

    def summarize_report():
        report = evaluate(truths, predictions, **make_options(dataset, protocol=protocol))
        drawings = [report.draw(record["image_id"], 0).svg for record in predictions[:1]]
        return report.mean_ap, dict(report.stats), report.hits(0), report.errors(0), drawings

    expected = summarize_report()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dataset_module, "_MAX_UNPACKED_COUNT", 0)
        patch.setattr(dataset_module, "_CHUNK_SIZE", 4)
        assert summarize_report() == expected


def test_packed_prediction_error_names_input_index():
    predictions = [make_prediction([0, 0, 5, 5])] * 20_777 + [make_prediction([0, 0, 5, -5])]
    with assert_raises(ValueError, prefix='predictions[20777]["bbox"] = (0, 0, 5, -5)'):
        evaluate([make_truth(A)], predictions, format="voc")


def test_packed_shapes_equal_their_input():
    diamond = Quad([(5, 0), (10, 5), (5, 10), (0, 5)])
    rows = [diamond, *(A.translate(20 * i, 0) for i in range(20_001)), diamond]
    shapes, areas = dataset_module._parse_packed_shapes(Column(rows, str), None, None)
    assert (len(shapes), [shapes[index] for index in range(len(rows))]) == (len(rows), rows)
    assert (
        [shapes[index].area for index in range(len(rows))]
        == list(areas)
        == [row.area for row in rows]
    )
