"""`match_boxes`: one-to-one matching of the ground truth and the predictions of one image."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from .._geometry.formats import FormatName
from .._parsing.containers import validate_pandas_indexes
from .._parsing.detections import Scores, parse_scores
from .._parsing.labels import Labels, parse_label_column, validate_label_types
from .._parsing.rows import BoxesLike, parse_two_shape_lists
from .._parsing.units import validate_same_units
from .._spatial_index import SpatialIndex
from .._utils.lists import find_best_match, sort_by_score
from .._utils.values import parse_float
from ..iou import iou
from ..ops.pairwise import Pair, collect_pairs, find_matches
from ..quads import Shape


@dataclass(frozen=True, slots=True)
class Matches:
    """The result of `match_boxes`. A precision, recall or F1 whose denominator is 0 is 1.

    Attributes:
        pairs: (truth index, prediction index, IoU) for each true positive, in matching order.
        false_positives: The indices of the unmatched predictions, in input order.
        missed: The indices of the unmatched ground-truth boxes (false negatives), in input order.
    """

    pairs: list[Pair]
    false_positives: list[int]
    missed: list[int]
    precision: float
    recall: float
    f1: float


def match_boxes(
    truths: BoxesLike,
    predictions: BoxesLike,
    *,
    scores: Scores | None = None,
    iou_threshold: float = 0.5,
    format: FormatName | None = None,
    truth_labels: Labels | None = None,
    prediction_labels: Labels | None = None,
) -> Matches:
    """Return a greedy one-to-one matching of the boxes of one image, or of two video frames.

    Args:
        truths: `Box` or `Quad` objects, or rows of coordinates in a list, array, tensor or table.
        predictions: The boxes to match with `truths`, in any of the same forms.
        scores: The confidence score of each prediction. With scores, predictions are matched by
            descending score; without, pairs are matched by descending IoU. Ties go by input order.
        iou_threshold: The minimum IoU of a match.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        truth_labels: The class of each ground-truth box. A match then requires equal labels.
        prediction_labels: The class of each prediction. Pass both lists of labels, or neither.

    >>> truths = [(0, 0, 10, 10), (50, 50, 60, 60)]
    >>> matches = match_boxes(truths, [(0, 0, 10, 8)], format="voc")
    >>> matches.pairs, matches.missed, matches.recall
    ([(0, 0, 0.8)], [1], 0.5)
    """
    threshold = parse_float(iou_threshold, "iou_threshold", minimum=0, maximum=1)
    validate_pandas_indexes({"truths": truths, "truth_labels": truth_labels})
    validate_pandas_indexes(
        {"predictions": predictions, "scores": scores, "prediction_labels": prediction_labels}
    )
    truth_shapes, shapes = parse_two_shape_lists(
        truths, predictions, format, ("truths", "predictions")
    )
    validate_same_units(truth_shapes, shapes)
    if truth_labels is not None and prediction_labels is not None:
        truth_labels = parse_label_column(truth_labels, "truth_labels", truth_shapes, "truths")
        labels = parse_label_column(prediction_labels, "prediction_labels", shapes, "predictions")
        validate_label_types({"truth_labels": truth_labels, "prediction_labels": labels}, "a label")
    elif truth_labels is None and prediction_labels is None:
        truth_labels, labels = [None] * len(truth_shapes), [None] * len(shapes)
    else:
        raise ValueError("truth_labels and prediction_labels must both be given or both be None.")

    if scores is None:
        pairs = _match_by_iou(truth_shapes, truth_labels, shapes, labels, threshold)
    else:
        order = sort_by_score(range(len(shapes)), parse_scores(scores, shapes, "predictions"))
        pairs = match_greedily(truth_shapes, truth_labels, shapes, labels, threshold, order)

    matched_truths, matched_predictions = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    false_positives = [index for index in range(len(shapes)) if index not in matched_predictions]
    false_negatives = [index for index in range(len(truth_shapes)) if index not in matched_truths]
    return Matches(
        pairs,
        false_positives,
        false_negatives,
        *compute_precision_recall_f1(len(pairs), len(shapes), len(truth_shapes)),
    )


def compute_precision_recall_f1(
    true_positive_count: int, prediction_count: int, truth_count: int
) -> tuple[float, float, float]:
    """Return precision, recall and F1. Each is 1 if its denominator is 0."""
    return (
        compute_ratio(true_positive_count, prediction_count),
        compute_ratio(true_positive_count, truth_count),
        compute_ratio(2 * true_positive_count, prediction_count + truth_count),
    )


def compute_ratio(numerator: int, denominator: int) -> float:
    """Return `numerator / denominator`, or 1 if `denominator` is 0."""
    return numerator / denominator if denominator else 1.0


def match_greedily(
    truths: list[Shape],
    truth_labels: Sequence[Hashable],
    predictions: list[Shape],
    prediction_labels: Sequence[Hashable],
    threshold: float,
    order: Iterable[int],
    is_allowed: Callable[[int, int], bool] | None = None,
) -> list[Pair]:
    """Match each prediction, in `order`, with the unmatched truth that has the highest IoU.

    `is_allowed(truth index, prediction index)` can exclude pairs.
    """
    unmatched_truths = SpatialIndex(truths, truth_labels, threshold, predictions)
    pairs = []
    for index in order:
        if candidates := unmatched_truths.query_candidates(
            predictions[index], prediction_labels[index]
        ):
            if is_allowed:
                candidates = [candidate for candidate in candidates if is_allowed(candidate, index)]
            if overlaps := find_matches(predictions[index], truths, candidates, iou, threshold):
                truth_index = find_best_match(overlaps)
                unmatched_truths.remove_index(truth_index)
                pairs.append((truth_index, index, overlaps[truth_index]))
    return pairs


def _match_by_iou(
    truths: list[Shape],
    truth_labels: Sequence[Hashable],
    predictions: list[Shape],
    prediction_labels: Sequence[Hashable],
    threshold: float,
) -> list[Pair]:
    candidate_lists = map(
        SpatialIndex(predictions, prediction_labels, threshold, truths).query_candidates,
        truths,
        truth_labels,
    )
    candidate_pairs = collect_pairs(
        truths, predictions, candidate_lists, iou, threshold, len(truths) + len(predictions)
    )
    candidate_pairs.sort(key=itemgetter(2), reverse=True)  # Equal IoUs stay in input order.
    matched_truths, matched_predictions, pairs = set(), set(), []
    for truth_index, prediction_index, overlap in candidate_pairs:
        if truth_index not in matched_truths and prediction_index not in matched_predictions:
            matched_truths.add(truth_index)
            matched_predictions.add(prediction_index)
            pairs.append((truth_index, prediction_index, overlap))
    return pairs
