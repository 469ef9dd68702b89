"""Weighted boxes fusion (Solovyev et al. 2021) for one class: average several models' boxes.

>>> models = [([Box(0, 0, 10, 10)], [0.8]), ([Box(0, 0, 10, 14)], [0.8])]
>>> fuse_boxes(models, weights=[1, 1])
[(Box(xmin=0.0, ymin=0.0, xmax=10.0, ymax=12.0), 0.8, [(0, 0), (1, 0)])]
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import inf

from reference import Box, box_iou, is_match, parse_scores


@dataclass
class Cluster:
    """The boxes of one object. `members` are (model index, box index) pairs."""

    box: Box
    members: list[tuple[int, int]] = field(default_factory=list)
    total_weighted_score: float = 0.0
    total_weight: float = 0.0
    max_score: float = 0.0

    def add_box(self, member: tuple[int, int], box: Box, score: float, weight: float) -> None:
        """Add `box`, and move `self.box` to the mean of the members, by `score * weight`."""
        self.members.append(member)
        self.total_weighted_score += score * weight
        self.total_weight += weight
        self.max_score = max(self.max_score, score)
        total = self.total_weighted_score
        ratio = score * weight / total if total else 1 / len(self.members)
        coordinates = zip(self.box.to_voc(), box.to_voc(), strict=True)
        self.box = Box(*(mean + (value - mean) * ratio for mean, value in coordinates))

    def compute_score(self, model_weight_sum: float) -> float:
        """Return the fused score, which is lower if only some models contribute."""
        divisor = max(self.total_weight, model_weight_sum)
        return min(self.total_weighted_score / divisor, self.max_score)


def fuse_boxes(
    models: Sequence[tuple[Iterable[Box], Iterable[float]]],
    weights: Iterable[float],
    iou_threshold: float = 0.55,
) -> list[tuple[Box, float, list[tuple[int, int]]]]:
    """Return (box, score, members) by descending score. Each of `models` is (boxes, scores)."""
    weights = [float(weight) for weight in weights]
    detections = []
    for model_index, ((boxes, scores), weight) in enumerate(zip(models, weights, strict=True)):
        boxes = list(boxes)
        for index, score in enumerate(parse_scores(scores, len(boxes))):
            if not (0 <= score < inf and 0 < weight < inf):
                raise ValueError(f"{score = }, {weight = }: expected score >= 0 and weight > 0.")
            detections.append(((model_index, index), boxes[index], score, weight))
    detections.sort(key=lambda detection: detection[2] * detection[3], reverse=True)

    clusters: list[Cluster] = []
    for member, box, score, weight in detections:
        if matches := [other for other in clusters if is_match(other.box, box, iou_threshold)]:
            cluster = max(matches, key=lambda match: box_iou(match.box, box))
        else:
            clusters.append(cluster := Cluster(box))
        cluster.add_box(member, box, score, weight)

    results = [(c.box, c.compute_score(sum(weights)), c.members) for c in clusters]
    return sorted(results, key=lambda result: result[1], reverse=True)
