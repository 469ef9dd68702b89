"""Average precision (AP) of one class: the mean, over recall, of the interpolated precision.

>>> compute_average_precision([True, False, False, True], truth_count=2)
0.75
"""

from collections.abc import Iterable
from itertools import accumulate

# Both lists equal the official tools' values to the last bit, which decides ties.
COCO_RECALLS = [i * 0.01 for i in range(101)]
VOC07_RECALLS = [0.0, 0.1, 0.2, 0.30000000000000004, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]


def compute_average_precision(
    is_true_positive: Iterable[bool], truth_count: int, recalls: Iterable[float] | None = None
) -> float:
    """Return the AP, sampled at `recalls`, or by default at every recall (VOC 2010 and later).

    `is_true_positive` has a flag for each prediction of all images, by descending score.
    `truth_count` is the number of ground-truth boxes.
    """
    flags = list(is_true_positive)
    if invalid_flags := [flag for flag in flags if flag not in (True, False)]:
        raise ValueError(f"is_true_positive contains {invalid_flags[0]}: expected True or False.")
    if truth_count < (min_count := max(1, flags.count(True))):
        raise ValueError(f"truth_count = {truth_count}: expected at least {min_count}.")

    true_positive_counts = enumerate(accumulate(map(int, flags)), start=1)
    curve = [(count / truth_count, count / rank) for rank, count in true_positive_counts]
    if recalls is None:
        recalls = [count / truth_count for count in range(1, truth_count + 1)]
    # The interpolated precision is the maximum precision at that recall or any higher one.
    precisions = [
        max((precision for recall, precision in curve if recall >= min_recall), default=0.0)
        for min_recall in recalls
    ]
    return sum(precisions) / len(precisions)
