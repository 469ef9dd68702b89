import pytest
from assertions import make_cases
from records import make_prediction, make_truth
from strategies import DISJOINT, A

from boxlap import evaluate
from boxlap.evaluation import notes

BOXES = [A.translate(20 * i, 0) for i in range(12)]
TRUTHS = [make_truth(box, category_id=i % 3) for i, box in enumerate(BOXES)]
FLAGGED_TRUTHS = [
    make_truth(A, difficult=1),
    make_truth(A, 2),
    make_truth(A, 3),
    make_truth(A, 3, difficult=1, iscrowd=1),
]
DUPLICATES = [make_prediction(A, 1 - i / 100) for i in range(14)]


def make_predictions(class_offset=0, y_offset=0, class_count=3):
    return [
        make_prediction(
            box.translate(0, y_offset), 0.9 - i / 100, 1, (i + class_offset) % class_count
        )
        for i, box in enumerate(BOXES)
    ]


def test_notes_count_discarded_predictions_unpredicted_images_and_difficult_objects():
    report = evaluate(FLAGGED_TRUTHS, DUPLICATES, max_detections=11)
    assert report.notes == [
        "The limit of max_detections=11 for each image and class discarded 3 predictions.",
        "There is no prediction for 2 images with objects.",
        'The COCO protocol counts 1 difficult object, which protocol="voc" would ignore.',
    ]
    assert str(report).split("\n\n")[1:4] == report.notes
    assert repr(report).endswith(", 1 class, 3 notes>")


def test_notes_count_predictions_with_unknown_images_and_classes():
    predictions = [
        make_prediction(A),
        make_prediction(A, 1, 2),
        make_prediction(A, 1, 3),
        make_prediction(A, 1, 1, 7),
    ]
    image_note, class_note = evaluate(TRUTHS, predictions).notes
    assert "images of 2 predictions" in image_note
    assert "image_ids=" in image_note
    assert "classes of 1 prediction." in class_note


@pytest.mark.parametrize(
    ("truths", "predictions", "options"),
    make_cases(
        difficult_crowd=(FLAGGED_TRUTHS[3:], [make_prediction(A, 1, 3)], {}),
        voc_subset=(FLAGGED_TRUTHS, DUPLICATES, {"protocol": "voc", "image_ids": [1]}),
        limit_outside_subset=(
            FLAGGED_TRUTHS,
            [*DUPLICATES, make_prediction(A, 1, 2)],
            {"max_detections": 11, "image_ids": [2]},
        ),
        listed_background=(
            TRUTHS,
            [make_prediction(A, 1, i) for i in (1, 2, 3)],
            {"image_ids": [1, 2]},
        ),
        low_scoring_false_positives=(
            TRUTHS,
            make_predictions() + [make_prediction(DISJOINT, 0.1)] * 50,
            {},
        ),
        nine_predictions=(TRUTHS, make_predictions(y_offset=8)[:9], {}),
        high_iou_threshold=(TRUTHS, make_predictions(y_offset=8), {"iou_threshold": 0.6}),
        one_third_matches=(TRUTHS, make_predictions()[:4] + make_predictions(y_offset=8)[4:], {}),
        half_wrong_classes=(
            TRUTHS,
            make_predictions()[:6] + make_predictions(class_offset=1)[6:],
            {},
        ),
        constant_score_without_errors=(TRUTHS, [{**truth, "score": 1} for truth in TRUTHS], {}),
        nine_constant_scores=(TRUTHS, [make_prediction(A, 1, 1, 0)] * 9, {}),
    ),
)
def test_notes_are_empty_for_consistent_input(truths, predictions, options):
    assert evaluate(truths, predictions, **options).notes == []


@pytest.mark.parametrize(
    ("predictions", "prefix", "hint"),
    make_cases(
        wrong_format=(make_predictions(y_offset=8), "Only 0 of the 12 top-scoring", "format="),
        class_offset=(make_predictions(class_offset=1), "12 of the 12 top-scoring", "names="),
        unknown_classes=(
            [{**p, "category_id": 7} for p in make_predictions()],
            "12 of the 12 top-scoring",
            "names=",
        ),
        constant_score=([make_prediction(A, 1, 1, 0)] * 10, "All 10 predictions", "order"),
    ),
)
def test_notes_diagnose_mismatch(predictions, prefix, hint):
    note = evaluate(TRUTHS, predictions).notes[-1]
    assert note.startswith(prefix)
    assert hint in note


def test_format_note_ignores_unannotated_classes():
    others = [make_prediction(DISJOINT, 0.99, 1, 7)] * 50
    assert "format=" not in str(evaluate(TRUTHS, make_predictions() + others))


def test_format_note_ignores_images_without_predictions():
    truths = [make_truth(A, image_id) for image_id in range(100)]
    predictions = [make_prediction(A, 0.9, image_id) for image_id in range(4)]
    predictions += [make_prediction(DISJOINT, i / 1000, i % 4) for i in range(100)]
    assert "format=" not in str(evaluate(truths, predictions))


def test_notes_test_one_candidate_per_sampled_prediction_in_dense_cluster(monkeypatch):
    calls = []
    monkeypatch.setattr(notes, "iou", lambda a, b: calls.append(a) or 1.0)
    truths = [make_truth(A.translate(i / 1000, 0), category_id=i % 50) for i in range(600)]
    predictions = [{**truth, "category_id": 99, "score": i} for i, truth in enumerate(truths)]
    note = evaluate(truths, predictions, protocol="voc").notes[-1]
    assert note.startswith("200 of a sample of 200 top-scoring")
    assert len(calls) == 200
