"""The outcome of each box in setting 0: the source of curves, counts, errors and drawings.

Indices refer to the `BoxSet` objects of the data set. Everything is computed on first use.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from .._parsing.constructors import copy_shape
from .._utils.lists import group_indices, select_items, sort_by_score
from .dataset import Dataset
from .matching import ClassMatches, Match
from .single_image import match_greedily


class ClassOutcomes:
    """The counted ground-truth boxes and predictions of one class."""

    def __init__(
        self, dataset: Dataset, class_matches: ClassMatches, area_range: tuple[float, float]
    ):
        self._dataset, self._class_matches, self._area_range = dataset, class_matches, area_range
        self.ranked_indices = class_matches.ranked_indices
        """The predictions within `max_detections`, including ignored ones."""

    @cached_property
    def truth_indices(self) -> list[int]:
        """The ground-truth boxes that count towards recall."""
        return [index for index, mask in self._class_matches.counted_masks.items() if mask & 1]

    @cached_property
    def true_positives(self) -> dict[int, Match]:
        """The match of each true positive, by descending score."""
        return {
            self.ranked_indices[m.rank]: m
            for m in self._class_matches.matches
            if m.true_positive_mask & 1
        }

    @cached_property
    def prediction_indices(self) -> list[int]:
        """The true and false positives, by descending score."""
        matches, true_positives = self._class_matches.matches, self.true_positives
        matched_indices = {self.ranked_indices[m.rank] for m in matches if m.matched_mask & 1}
        areas, (min_area, max_area) = self._dataset.predictions.areas, self._area_range
        return [
            index
            for index in self.ranked_indices
            if (
                index in true_positives
                if index in matched_indices
                else min_area <= areas[index] <= max_area
            )
        ]

    def get_scores(self, indices: Iterable[int]) -> list[float]:
        """Return the scores of the predictions at `indices`."""
        return select_items(self._dataset.scores, indices)

    def count_predictions(self, min_score: float) -> int:
        """Return the number of true and false positives whose score is at least `min_score`."""
        return bisect_right(
            self.prediction_indices, -min_score, key=lambda i: -self._dataset.scores[i]
        )

    def filter_true_positives(self, min_score: float) -> dict[int, Match]:
        """Return the `true_positives` whose score is at least `min_score`."""
        return {
            i: m for i, m in self.true_positives.items() if self._dataset.scores[i] >= min_score
        }


class Outcome(NamedTuple):
    """A prediction, a ground-truth box, or a matched pair of them."""

    kind: Literal["true_positive", "false_positive", "wrong_label", "missed", "ignored"]
    truth_index: int | None
    prediction_index: int | None
    iou: float | None = None


class DatasetOutcomes:
    """The outcomes of all `classes` together."""

    def __init__(self, dataset: Dataset, classes: list[ClassOutcomes], iou_threshold: float):
        self._dataset, self._iou_threshold = dataset, iou_threshold
        self._true_positives = {
            i: m for outcomes in classes for i, m in outcomes.true_positives.items()
        }
        self._counted_truths = {i for outcomes in classes for i in outcomes.truth_indices}
        self._counted_predictions = {i for outcomes in classes for i in outcomes.prediction_indices}

    def iter_outcomes(self, min_score: float, image_id: Hashable = None) -> Iterator[Outcome]:
        """Yield each prediction that reaches `min_score`, and then each unmatched truth."""
        dataset, true_positives = self._dataset, self._true_positives
        truths, predictions = (
            dataset.truths.evaluated_indices,
            dataset.predictions.evaluated_indices,
        )
        if image_id is not None:
            truths, predictions = (groups.get(image_id, []) for groups in self._indices_by_image)
        predictions = [i for i in predictions if dataset.scores[i] >= min_score]

        pairs = {
            i: Outcome("true_positive", true_positives[i].truth_index, i, true_positives[i].iou)
            for i in predictions
            if i in true_positives
        }
        matched_truths = {outcome.truth_index for outcome in pairs.values()}
        false_negatives = [
            i for i in truths if i in self._counted_truths and i not in matched_truths
        ]
        false_positives = [
            i for i in predictions if i in self._counted_predictions and i not in pairs
        ]
        pairs |= self._find_wrong_labels(false_negatives, false_positives)
        matched_truths = {outcome.truth_index for outcome in pairs.values()}
        for index in predictions:
            yield pairs.get(index) or Outcome(
                "false_positive" if index in self._counted_predictions else "ignored", None, index
            )
        for index in truths:
            if index not in matched_truths:
                yield Outcome("missed" if index in self._counted_truths else "ignored", index, None)

    def locate_outcome(self, outcome: Outcome) -> tuple[Any, int | None, int | None]:
        """Return the image id of `outcome`, and its truth and prediction indices in the input."""
        truths, predictions = self._dataset.truths, self._dataset.predictions
        _, truth_index, index, _ = outcome
        image_id = (
            _get_item(truths.image_ids, truth_index)
            if index is None
            else predictions.image_ids[index]
        )
        return (
            image_id,
            _get_item(truths.input_indices, truth_index),
            _get_item(predictions.input_indices, index),
        )

    def get_category_ids(self, outcome: Outcome) -> tuple[Any, Any]:
        """Return the true and the predicted category id of `outcome`."""
        return (
            _get_item(self._dataset.truths.category_ids, outcome.truth_index),
            _get_item(self._dataset.predictions.category_ids, outcome.prediction_index),
        )

    def to_record(self, outcome: Outcome) -> dict[str, Any]:
        """Return `outcome` as a row of `Report.to_records`."""
        dataset = self._dataset
        image_id, truth_index, prediction_index = self.locate_outcome(outcome)
        true_class, predicted_class = map(dataset.class_names.get, self.get_category_ids(outcome))
        true_box = _get_item(dataset.truths.shapes, outcome.truth_index)
        predicted_box = _get_item(dataset.predictions.shapes, outcome.prediction_index)
        return {
            "image_id": image_id,
            "outcome": outcome.kind,
            "true_class": true_class,
            "predicted_class": predicted_class,
            "score": _get_item(dataset.scores, outcome.prediction_index),
            "iou": outcome.iou,
            # A box with COCO's stated area must not reach the caller.
            "true_box": true_box and copy_shape(true_box),
            "predicted_box": predicted_box and copy_shape(predicted_box),
            "truth": truth_index,
            "prediction": prediction_index,
        }

    @cached_property
    def _indices_by_image(self) -> list[defaultdict[Hashable, list[int]]]:
        return [
            group_indices(boxes.evaluated_indices, boxes.image_ids)
            for boxes in (self._dataset.truths, self._dataset.predictions)
        ]

    def _find_wrong_labels(
        self, false_negatives: list[int], false_positives: list[int]
    ) -> dict[int, Outcome]:
        """Pair `false_positives` with `false_negatives` of other classes, as in `match_boxes`."""
        truths, predictions = self._dataset.truths, self._dataset.predictions
        image_ids = select_items(truths.image_ids, false_negatives)
        image_id_set = set(image_ids)
        candidates = [i for i in false_positives if predictions.image_ids[i] in image_id_set]
        candidates = sort_by_score(candidates, self._dataset.scores)
        true_classes = select_items(truths.category_ids, false_negatives)
        predicted_classes = select_items(predictions.category_ids, candidates)
        pairs = match_greedily(
            [copy_shape(truths.shapes[i]) for i in false_negatives],
            image_ids,
            [copy_shape(predictions.shapes[i]) for i in candidates],
            select_items(predictions.image_ids, candidates),
            self._iou_threshold,
            order=range(len(candidates)),
            is_allowed=lambda i, j: true_classes[i] != predicted_classes[j],
        )
        return {
            candidates[j]: Outcome("wrong_label", false_negatives[i], candidates[j], iou)
            for i, j, iou in pairs
        }


def _get_item(values: Sequence[Any], index: int | None) -> Any:
    return None if index is None else values[index]
