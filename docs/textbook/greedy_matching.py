"""Greedy one-to-one matching of an image's predictions with its ground truth.

>>> match_boxes([Box(0, 0, 10, 10)], [Box(0, 0, 10, 8), Box(0, 0, 10, 9)], scores=[0.9, 0.8])
[(0, 0, 0.8)]
"""

from collections.abc import Iterable

from reference import Box, box_iou, is_match, parse_scores, sort_by_score


def match_boxes(
    truths: Iterable[Box],
    predictions: Iterable[Box],
    scores: Iterable[float],
    iou_threshold: float = 0.5,
) -> list[tuple[int, int, float]]:
    """Return (truth index, prediction index, IoU) for each true positive.

    By descending score, each prediction matches the unmatched ground-truth box with the highest
    IoU. Ties go to the lower index. Unmatched predictions are false positives, and unmatched
    ground-truth boxes are false negatives.
    """
    unmatched_truths, predictions = dict(enumerate(truths)), list(predictions)
    pairs = []
    for prediction_index in sort_by_score(parse_scores(scores, len(predictions))):
        prediction = predictions[prediction_index]
        ious = {
            index: box_iou(truth, prediction)
            for index, truth in unmatched_truths.items()
            if is_match(truth, prediction, iou_threshold)
        }
        if ious:
            truth_index = max(ious, key=lambda index: ious[index])
            pairs.append((truth_index, prediction_index, ious[truth_index]))
            del unmatched_truths[truth_index]
    return pairs
