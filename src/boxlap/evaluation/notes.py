"""Notes on properties of the input that may have lowered the metrics unnoticed."""

from collections import Counter
from collections.abc import Iterator

from .._spatial_index import SpatialIndex
from .._utils.lists import select_items, sort_by_score
from ..iou import iou
from ..ops.pairwise import find_matches
from .dataset import Dataset
from .outcomes import ClassOutcomes
from .protocols import EvaluationProtocol

_MIN_PREDICTION_COUNT = 10  # With fewer predictions, a pattern may be a coincidence.
_MAX_SAMPLE_SIZE = 200  # It bounds the cost on a dense cluster.


def iter_notes(
    dataset: Dataset, protocol: EvaluationProtocol, classes: list[ClassOutcomes]
) -> Iterator[str]:
    """Yield a sentence, with a count, for each condition that occurs."""
    truths, predictions = dataset.truths, dataset.predictions
    indices = predictions.evaluated_indices
    if count := dataset.placeholder_count:
        yield (
            f"The ground truth has {format_count(count, 'placeholder row')} with all coordinates 0 "
            "or all -1, which do not count as objects."
        )
    if count := len(indices) - sum(len(outcomes.ranked_indices) for outcomes in classes):
        yield (
            f"The limit of max_detections={protocol.max_detections} for each image and class "
            f"discarded {format_count(count, 'prediction')}."
        )
    truth_counts = Counter(select_items(truths.image_ids, truths.evaluated_indices))
    if unpredicted_images := truth_counts.keys() - predictions.image_ids:
        yield (
            f"There is no prediction for {format_count(len(unpredicted_images), 'image')} "
            "with objects."
        )
    if protocol.is_coco and (
        count := sum(
            dataset.difficult_flags[i] and not dataset.crowd_flags[i]
            for i in truths.evaluated_indices
        )
    ):
        yield (
            f"The COCO protocol counts {format_count(count, 'difficult object')}, which "
            'protocol="voc" would ignore.'
        )
    if count := sum(predictions.image_ids[i] not in dataset.truth_image_ids for i in indices):
        yield (
            f"The ground truth lacks the images of {format_count(count, 'prediction')}. Unless "
            "those are backgrounds, select the images to evaluate with image_ids=."
        )
    if count := sum(predictions.category_ids[i] not in dataset.truth_category_ids for i in indices):
        yield f"The ground truth lacks the classes of {format_count(count, 'prediction')}."
    if (
        len(indices) >= _MIN_PREDICTION_COUNT
        and len(set(select_items(dataset.scores, indices))) == 1
        and any(0 < len(c.true_positives) < len(c.prediction_indices) for c in classes)
    ):
        yield (
            f"All {len(indices)} predictions have the same score, so AP depends on their row "
            "order. Pass the detector's confidence scores."
        )
    if protocol.iou_thresholds[0] <= 0.5:
        truth_count = sum(n for image, n in truth_counts.items() if image not in unpredicted_images)
        yield from _diagnose_mismatch(dataset, classes, truth_count, protocol.iou_thresholds[0])


def _diagnose_mismatch(
    dataset: Dataset, classes: list[ClassOutcomes], truth_count: int, threshold: float
) -> Iterator[str]:
    """Yield a note if the `truth_count` top-scoring predictions are mostly wrong.

    With consistent formats and class numbers, many of them are correct even for a weak detector.
    """
    predictions = dataset.predictions
    indices = sorted(
        i
        for c in classes
        for i in c.ranked_indices
        if predictions.image_ids[i] in dataset.truth_image_ids
    )
    indices = sort_by_score(indices, dataset.scores)
    known_indices = [
        i for i in indices if predictions.category_ids[i] in dataset.truth_category_ids
    ]
    # A class that the ground truth lacks may be misnumbered. But it may also be unannotated, so it
    # is no evidence of a wrong format.
    for population in [indices] if indices == known_indices else [indices, known_indices]:
        if (count := min(len(population), truth_count)) < _MIN_PREDICTION_COUNT:
            return
        sample = population[: count : (count - 1) // _MAX_SAMPLE_SIZE + 1]
        subject = (
            f"{'the' if len(sample) == count else 'a sample of'} {len(sample)} "
            "top-scoring predictions"
        )
        has_class = list(_iter_class_agreements(dataset, sample, threshold))
        if len(has_class) >= len(sample) / 3 and has_class.count(False) > len(has_class) / 2:
            yield (
                f"{has_class.count(False)} of {subject} match only a box of another class. If "
                "truths and predictions number their classes differently, pass names=, or "
                "renumber one of them if both have only numbers."
            )
            return
    if len(has_class) < len(sample) / 3:
        yield (
            f"Only {len(has_class)} of {subject} match a ground-truth box of any class. Check "
            "format=, and that truths and predictions have the same scale."
        )


def _iter_class_agreements(
    dataset: Dataset, indices: list[int], threshold: float
) -> Iterator[bool]:
    """For each prediction at `indices` that matches any box, yield whether one has its class."""
    truths, predictions = dataset.truths, dataset.predictions
    image_ids = set(select_items(predictions.image_ids, indices))
    truth_indices = [i for i, image_id in enumerate(truths.image_ids) if image_id in image_ids]
    shapes = select_items(truths.shapes, truth_indices)
    category_ids = select_items(truths.category_ids, truth_indices)
    spatial_index = SpatialIndex(shapes, select_items(truths.image_ids, truth_indices))
    for index in indices:
        shape, category_id = predictions.shapes[index], predictions.category_ids[index]
        # Test its own class first, and stop at the first match.
        for candidate in sorted(
            spatial_index.query_candidates(shape, predictions.image_ids[index]),
            key=lambda i: category_ids[i] != category_id,
        ):
            if find_matches(shape, shapes, [candidate], iou, threshold):
                yield category_ids[candidate] == category_id
                break


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, in the plural unless `count` is 1."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
