"""Classes match by id, or by name with `names` or between a COCO file and strings."""

from unicodedata import normalize

import pytest
from assertions import assert_raises, make_cases
from records import make_coco_file, make_prediction, make_truth
from strategies import DISJOINT, A

from boxlap import evaluate

NAMES = ["cat", "dog"]
DIGIT_NAMES = ["0", "1", "10", "2"]


def make_records(*category_ids):
    return [make_prediction(A, 1, 1, category_id) for category_id in category_ids]


def make_named_file(*category_ids, names=("cat", "dog")):
    categories = [{"id": index, "name": name} for index, name in enumerate(names, 1)]
    return make_coco_file(make_records(*category_ids), categories=categories)


@pytest.mark.parametrize(
    ("truths", "predictions", "names", "expected"),
    make_cases(
        name_list=(make_named_file(2), make_records(1), NAMES, "dog"),
        numeric_string=(make_named_file(2), make_records("1"), {1: "dog"}, "dog"),
        json_keys=(make_named_file(2), make_records(1), {"0": "cat", "1": "dog"}, "dog"),
        file_and_names=(make_named_file(2), make_records("dog"), None, "dog"),
        names_and_file=(make_records("dog"), make_named_file(2), None, "dog"),
        two_files=(make_named_file(2), make_named_file(1, names=NAMES[::-1]), NAMES, "dog"),
        names_and_numbers=(make_records("dog"), make_records(1), NAMES, "dog"),
        float_number=(make_records("1"), make_records(1.0), iter(NAMES), "dog"),
        digit_name=(make_records("2"), make_records(3), DIGIT_NAMES, "2"),
        digit_name_in_file=(make_named_file(4, names=DIGIT_NAMES), make_records("2"), None, "2"),
        digit_with_one_meaning=(make_records(1), make_records("1"), DIGIT_NAMES, "1"),
        digit_that_is_no_number=(make_records(2), make_records("10"), DIGIT_NAMES, "10"),
        merged_numbers=(make_records(0), make_records(1), ["vehicle", "vehicle"], "vehicle"),
    ),
)
def test_evaluate_matches_classes_by_name(truths, predictions, names, expected):
    report = evaluate(truths, predictions, names=names)
    assert (report.classes[expected].ap, report.confusion(0)) == (1, {(expected, expected): 1})


def test_evaluate_notes_class_name_that_file_lacks():
    report = evaluate(make_named_file(1), make_records("cat", "yeti"))
    assert report.notes == ["The ground truth lacks the classes of 1 prediction."]
    assert (report.mean_ap, list(report.classes)) == (1, ["cat", "dog", "yeti"])


def test_evaluate_keeps_string_ids_of_coco_file():
    file = make_coco_file([make_truth(A, 1, "c")], categories=[{"id": "c", "name": "cat"}])
    assert evaluate(file, make_records("c")).classes["c"].name == "cat"


LETTERS = [make_prediction(A, 1, 1, "a"), make_prediction(DISJOINT, 1, 1, "A")]


@pytest.mark.parametrize(
    ("truths", "predictions", "expected"),
    make_cases(
        same_file=(make_named_file(1), make_named_file(1), 1),
        unnamed_category=(
            make_coco_file(make_records(1), categories=[{"id": 1}]),
            make_named_file(1),
            1,
        ),
        letter_case=(make_records("C"), make_records("c"), 0),
        extra_letter=(LETTERS[:1], LETTERS, 1),
        missing_letter=(LETTERS, LETTERS[:1], 0.5),
        listed_letters=(
            make_coco_file(LETTERS[:1], categories=[{"id": "a"}, {"id": "A"}]),
            LETTERS[1:],
            0,
        ),
        whitespace_classes=(make_records(" ", "\t"), make_records(" ", "\n"), 0.5),
        disjoint_names=(make_records("cat"), make_records("dog"), 0),
        digits_and_letters=(make_records("7"), make_records("T"), 0),
    ),
)
def test_evaluate_accepts_similar_but_distinct_classes(truths, predictions, expected):
    assert evaluate(truths, predictions, protocol="voc").mean_ap == expected


@pytest.mark.parametrize(
    ("truths", "predictions", "names", "substrings"),
    make_cases(
        unlisted_number=(make_named_file(1), make_records(0), None, ["lacks: [0]", "names="]),
        unlisted_truth=(
            make_coco_file(make_records(1), categories=[]),
            [],
            None,
            ['truths["categories"] lacks: [1]'],
        ),
        numeric_string=(
            make_named_file(1),
            make_records("1"),
            None,
            ["but '1' in predictions", "names="],
        ),
        name_and_number=(
            make_records("dog"),
            make_records(1),
            None,
            ["'dog' in truths but 1 in", "names="],
        ),
        unnamed_file=(
            make_coco_file([], categories=[{"id": 1}]),
            make_records("cat"),
            None,
            ["1 in truths but 'cat'", "names="],
        ),
        letter_case=(
            make_named_file(1),
            make_records("cat", "Dog"),
            None,
            ["'dog' in truths but 'Dog'"],
        ),
        camel_case=(
            make_records("hot dog", "cat"),
            make_records("cat", "HotDog"),
            None,
            ["'hot dog' in truths but 'HotDog'"],
        ),
        space=(
            make_records("hot_dog"),
            make_records("hot dog"),
            None,
            ["'hot_dog' in truths but 'hot dog'"],
        ),
        hyphen=(
            make_records("hot_dog"),
            make_records("hot-dog"),
            None,
            ["'hot_dog' in truths but 'hot-dog'"],
        ),
        whitespace_in_truths=(
            make_records("cat", "cat "),
            make_records("cat"),
            None,
            ["'cat' and 'cat '", "strip"],
        ),
        whitespace_in_predictions=(
            make_records("a"),
            make_records("a", " a"),
            None,
            ["'a' and ' a'"],
        ),
        unicode=(
            make_records("café"),
            make_records(normalize("NFD", "café")),
            None,
            ["\\xe9", "\\u0301", "NFC"],
        ),
        predicted_digits=(
            make_records("cat"),
            make_records("15"),
            None,
            ["['cat'] in truths but ['15']", "names="],
        ),
        true_digits=(
            make_records("15"),
            make_records("cat"),
            None,
            ["['15'] in truths but ['cat']", "names="],
        ),
        ambiguous_digits=(
            make_records("1"),
            make_records("0"),
            ["1", "0"],
            ["'0' in predictions", "int"],
        ),
        repeated_name=(
            make_named_file(1, names=["a", "a"]),
            make_records("a"),
            None,
            ["'a' more than once"],
        ),
        unlisted_in_own_file=(
            make_records("cat"),
            make_named_file(3),
            None,
            ['predictions["categories"] lacks'],
        ),
        missing_name=(
            make_records(0),
            make_records(77),
            NAMES,
            ["predictions has the class number 77", "Add"],
        ),
        mixed=(
            make_records("0", "1"),
            make_records(0),
            ["1", "2"],
            ["number '0' and the class name '1'"],
        ),
    ),
)
def test_evaluate_raises_on_inconsistent_classes(truths, predictions, names, substrings):
    with assert_raises(ValueError, *substrings):
        evaluate(truths, predictions, names=names)


def test_evaluate_hint_for_one_based_classes_gives_correct_result():
    arguments = make_records("cat", "dog"), make_records(1, 2)
    with assert_raises(ValueError, "class number 2", "1-based", "names=dict(enumerate(names, 1))"):
        evaluate(*arguments, names=NAMES)
    assert evaluate(*arguments, names=dict(enumerate(NAMES, 1))).mean_ap == 1
