"""Matching of a class's predictions with its ground truth, in every setting at once.

A setting is one IoU threshold and one area range, and each is matched separately. COCO has forty.
A set of settings is a bit mask, so one pass over the predictions serves all of them. With two area
ranges and three thresholds, two predictions of one small object give these masks:

                                              all areas        large
    setting                                   0    1    2      3    4    5
    IoU threshold                             0.5  0.7  0.9    0.5  0.7  0.9
    the ground-truth box counts in            1    1    1      .    .    .
    the first prediction, IoU 0.6, matches in 1    .    .      1    .    .
    the second, IoU 0.8, reaches              1    1    .      1    1    .
      and finds the box unmatched in          .    1    .      .    1    .

So the second is a true positive in setting 1. In setting 4 it matches an ignored box, and is
ignored too. Curves, counts and errors use setting 0: all areas, at the lowest threshold.
"""

from bisect import bisect_right
from collections import Counter
from operator import itemgetter
from typing import NamedTuple

from .._spatial_index import SpatialIndex
from .._utils.lists import find_best_match, group_indices, select_items, sort_by_score
from ..iou import ioa, iou
from ..ops.pairwise import find_matches
from .dataset import Dataset
from .protocols import EvaluationProtocol
from .records import Id


class Match(NamedTuple):
    """A prediction that matches a ground-truth box in at least one setting. Most do not."""

    rank: int
    """Among the predictions of its class."""
    rank_in_image: int
    """Among the predictions of its class on its image."""
    true_positive_mask: int
    matched_mask: int
    """The settings in which it is a true positive, or matches an ignored box."""
    truth_index: int
    """The ground-truth box that it matches in setting 0, or -1."""
    iou: float
    """Its IoU with that box."""


class ClassMatches(NamedTuple):
    """The matches of one class. Indices refer to the `BoxSet` objects of the data set."""

    counted_masks: dict[int, int]
    """For each ground-truth box, the settings in which it counts towards recall."""
    ranked_indices: list[int]
    """The predictions within `max_detections`, by descending score."""
    matches: list[Match]


def match_dataset(dataset: Dataset, protocol: EvaluationProtocol) -> dict[Id, ClassMatches]:
    """Return the matches of each class of `dataset`."""
    truths_by_class = group_indices(dataset.truths.evaluated_indices, dataset.truths.category_ids)
    image_ids, indices = dataset.predictions.image_ids, dataset.predictions.evaluated_indices
    if protocol.is_coco:  # COCO breaks score ties by image id, and VOC by input order.
        indices = sorted(indices, key=image_ids.__getitem__)
    predictions_by_class = group_indices(indices, dataset.predictions.category_ids)

    limit = protocol.max_detections
    if limit is not None and max(Counter(image_ids).values(), default=0) <= limit:
        limit = None  # No image exceeds the limit, so no class on an image does.

    class_matches = {}
    for category_id in dataset.class_names:
        ranked_indices = sort_by_score(predictions_by_class[category_id], dataset.scores)
        if limit is not None:
            ranked_indices = _limit_per_image(ranked_indices, image_ids, limit)
        class_matches[category_id] = _ClassMatcher(
            dataset, truths_by_class[category_id], protocol
        ).match_predictions(ranked_indices)
    return class_matches


def _limit_per_image(ranked_indices: list[int], image_ids: list[Id], limit: int) -> list[int]:
    remaining_counts = dict.fromkeys(select_items(image_ids, ranked_indices), limit)
    kept_indices = []
    for index in ranked_indices:
        if remaining_counts[image_ids[index]]:
            remaining_counts[image_ids[index]] -= 1
            kept_indices.append(index)
    return kept_indices


class _ClassMatcher:
    """The state of one class's ground truth. A local index refers to `truth_indices`."""

    def __init__(self, dataset: Dataset, truth_indices: list[int], protocol: EvaluationProtocol):
        self._dataset, self._truth_indices, self._protocol = dataset, truth_indices, protocol
        is_coco, threshold_count = protocol.is_coco, len(protocol.iou_thresholds)
        crowd_flags, difficult_flags = dataset.crowd_flags, dataset.difficult_flags
        self._crowds = {
            local for local, i in enumerate(truth_indices) if crowd_flags[i] and is_coco
        }
        # These boxes never count, and any number of predictions may match them.
        self._is_reusable = [
            crowd_flags[i] or (difficult_flags[i] and not is_coco) for i in truth_indices
        ]
        self._matched_masks = [0] * len(truth_indices)

        first_bits = [1 << (i * threshold_count) for i in range(len(protocol.area_ranges))]
        # `_reached_masks[n]` has the settings of the n lowest thresholds.
        self._reached_masks = [sum(first_bits) * ((1 << n) - 1) for n in range(threshold_count + 1)]
        self._counted_masks = [0] * len(truth_indices)
        areas = select_items(dataset.truths.areas, truth_indices)
        for first_bit, (min_area, max_area) in zip(first_bits, protocol.area_ranges, strict=True):
            for local_index, area in enumerate(areas):
                if min_area <= area <= max_area and not self._is_reusable[local_index]:
                    self._counted_masks[local_index] |= first_bit * ((1 << threshold_count) - 1)

    def match_predictions(self, ranked_indices: list[int]) -> ClassMatches:
        """Match the predictions at `ranked_indices`, in that order."""
        truths, predictions = self._dataset.truths, self._dataset.predictions
        shapes = select_items(truths.shapes, self._truth_indices)
        image_ids = select_items(truths.image_ids, self._truth_indices)
        # Query any overlap, because IoU bounds do not hold for crowds or stated areas.
        spatial_index = SpatialIndex(shapes, image_ids)
        crowds, threshold = self._crowds, self._protocol.iou_thresholds[0]
        ranks_in_image, prediction_image_ids = dict.fromkeys(image_ids, 0), predictions.image_ids
        matches = []
        for rank, index in enumerate(ranked_indices):
            image_id = prediction_image_ids[index]
            if image_id not in ranks_in_image:
                continue
            shape = predictions.shapes[index]
            if candidates := spatial_index.query_candidates(shape, image_id):
                if crowds.isdisjoint(candidates):
                    overlaps = find_matches(shape, shapes, candidates, iou, threshold)
                else:
                    overlaps = find_matches(shape, shapes, set(candidates) - crowds, iou, threshold)
                    overlaps |= find_matches(
                        shape, shapes, set(candidates) & crowds, ioa, threshold
                    )
                if overlaps and (assignment := self._assign_truths(overlaps)):
                    matches.append(Match(rank, ranks_in_image[image_id], *assignment))
            ranks_in_image[image_id] += 1
        return ClassMatches(
            dict(zip(self._truth_indices, self._counted_masks, strict=True)),
            ranked_indices,
            matches,
        )

    def _assign_truths(self, overlaps: dict[int, float]) -> tuple[int, int, int, float] | None:
        """Assign the best unmatched box in each setting.

        Return the last four fields of `Match`, or None if no box is available in any setting.
        """
        if self._protocol.is_coco and len(overlaps) > 1:
            # On equal IoU, COCO selects the last box in the file.
            candidates = sorted(overlaps.items(), key=itemgetter(1, 0), reverse=True)
        else:
            best_index = find_best_match(overlaps)
            candidates = [(best_index, overlaps[best_index])]

        true_positive_mask = matched_mask = 0
        truth_index, truth_iou = -1, 0.0
        for is_counted in (True, False):  # Any counted box takes priority over any ignored box.
            for local_index, overlap in candidates:
                counted_mask = self._counted_masks[local_index]
                mask = self._reached_masks[bisect_right(self._protocol.iou_thresholds, overlap)]
                mask &= counted_mask if is_counted else ~counted_mask
                mask &= ~(self._matched_masks[local_index] | matched_mask)
                matched_mask |= mask
                if not self._is_reusable[local_index]:
                    self._matched_masks[local_index] |= mask
                if is_counted:
                    true_positive_mask |= mask
                    if mask & 1:  # With stated areas, an IoU can be slightly above 1.
                        truth_index, truth_iou = self._truth_indices[local_index], min(overlap, 1.0)
        return (true_positive_mask, matched_mask, truth_index, truth_iou) if matched_mask else None
