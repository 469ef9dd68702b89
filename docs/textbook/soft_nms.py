"""Soft-NMS (Bodla et al. 2017): decay the scores of overlapping boxes instead of suppressing them.

>>> soft_nms([Box(0, 0, 10, 10), Box(0, 0, 10, 5)], [0.9, 0.8], method="linear")
[(0, 0.9), (1, 0.4)]
"""

from collections.abc import Iterable
from math import exp, inf

from reference import Box, box_iou, is_match, parse_scores


def soft_nms(
    boxes: Iterable[Box],
    scores: Iterable[float],
    method: str = "gaussian",
    sigma: float = 0.5,
    iou_threshold: float = 0.3,
    score_threshold: float = 0.001,
) -> list[tuple[int, float]]:
    """Return (index, decayed score) by descending score. Ties go to the lower index."""
    if method not in ("gaussian", "linear") or not sigma > 0:
        raise ValueError(
            f'{method = }, {sigma = }: expected "gaussian" or "linear", and sigma > 0.'
        )
    boxes = list(boxes)
    remaining = dict(enumerate(parse_scores(scores, len(boxes))))
    if invalid_scores := [score for score in remaining.values() if not 0 <= score < inf]:
        raise ValueError(f"scores contains {invalid_scores[0]}: expected at least 0, not logits.")

    def compute_decay(kept_box: Box, box: Box) -> float:
        iou = box_iou(kept_box, box)
        if method == "gaussian":
            return exp(-iou * iou / sigma)
        return 1 - iou if is_match(kept_box, box, iou_threshold) else 1.0

    results = []
    while remaining := {i: s for i, s in remaining.items() if s >= float(score_threshold)}:
        kept_index = max(remaining, key=lambda index: remaining[index])
        results.append((kept_index, remaining.pop(kept_index)))
        for index in remaining:
            remaining[index] *= compute_decay(boxes[kept_index], boxes[index])
    return results
