"""Builders and strategies for the records that `evaluate` takes."""

from hypothesis import strategies as st
from strategies import DISJOINT, HALF_OF_A, A

IMAGE_IDS = (2, 9)
"""The images in `datasets`. Pass them as `image_ids`, because the two lists may share none."""


def make_truth(box, image_id=1, category_id=1, **fields):
    return {"image_id": image_id, "category_id": category_id, "bbox": box, **fields}


def make_prediction(box, score=0.9, image_id=1, category_id=1, **fields):
    return make_truth(box, image_id, category_id, score=score, **fields)


def make_coco_file(annotations, **sections):
    return {"annotations": annotations, **sections}


def make_options(dataset, **options):
    """Return the keyword arguments with which to evaluate a draw from `datasets`."""
    return {"format": "coco", "image_ids": IMAGE_IDS if any(dataset) else None, **options}


COCO_FILE = make_coco_file(
    [make_truth(A), make_truth(DISJOINT), make_truth(A, 2)],
    images=[{"id": 1}, {"id": 2}],
    categories=[
        {"id": i, "name": name} for i, name in enumerate(["Dog", "cat|kitten", "unused"], 1)
    ],
)
RESULTS = [
    make_prediction(A, 0.7),
    make_prediction(HALF_OF_A, 0.9),
    make_prediction(DISJOINT, 0.8, 1, 2),
    make_prediction(A, 0.1, 2),
]

_objects = st.tuples(
    st.sampled_from([0, 4, 8, 0.7, 16.13]),
    st.sampled_from([0, 8, 0.1]),
    st.sampled_from([(32, 32), (96, 96), (20, 20), (40, 50), (100, 110), (0, 9)]),
    st.sampled_from([2, *IMAGE_IDS]),
    st.sampled_from([1, 1, 1, 2]),
)
_scores = st.sampled_from([1, 0.8, 0.6, 0.4, 0.2])
_rare_flags = st.sampled_from([False] * 5 + [True])
_perturbations = st.tuples(st.sampled_from([0, 0, 2]), st.sampled_from(range(20, 8, -1)), _scores)


@st.composite
def _datasets(draw):
    """Draw COCO rows with ties: on area limits, on thresholds, in IoU and in score."""
    truths, predictions = [], []
    for x, y, (width, height), *ids in draw(st.lists(_objects, max_size=7)):
        area = draw(st.sampled_from([width * height, width * height, 1024, 9216]))
        flags = {"iscrowd": draw(_rare_flags), "difficult": draw(_rare_flags)}
        truths.append(make_truth([x, y, width, height], *ids, area=area, **flags))
        for offset, twentieths, score in draw(st.lists(_perturbations, max_size=7)):
            box = [x + offset, y, width * twentieths / 20, height]
            predictions.append(make_prediction(box, score, *ids))
    for x, y, size, *ids in draw(st.lists(_objects, max_size=4)):
        predictions.append(make_prediction([x, y, *size], draw(_scores), *ids))
    return truths, draw(st.permutations(predictions))


datasets = _datasets()
protocols = st.sampled_from(["coco", "voc", "voc07"])
