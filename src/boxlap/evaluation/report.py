"""The result of `evaluate`."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import InitVar, asdict, dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, NamedTuple, SupportsFloat

from .._parsing.labels import parse_label
from .._utils.values import ImageSize, format_value, parse_float
from ..drawing import Drawing
from ..drawing.background import ImageLike, load_background
from .dataset import Dataset
from .notes import format_count, iter_notes
from .outcomes import ClassOutcomes, DatasetOutcomes, Outcome
from .precision import compute_mean
from .protocols import EvaluationProtocol
from .records import Column, parse_ids
from .rendering import Table, draw_records, format_metric, render_html, render_markdown
from .single_image import compute_precision_recall_f1, compute_ratio


class Hit(NamedTuple):
    """One true positive. `truth` and `prediction` are indices into the input."""

    image_id: Any
    truth: int
    prediction: int
    iou: float


class Mistake(NamedTuple):
    """One error. `truth` and `prediction` are indices into the input, or None."""

    image_id: Any
    kind: Literal["missed", "false_positive", "wrong_label"]
    truth: int | None
    prediction: int | None


@dataclass(frozen=True, slots=True)
class Counts:
    """The counts at one score threshold. A precision, recall or F1 whose denominator is 0 is 1.

    Attributes:
        missed: The number of false negatives.
        mean_iou: The mean IoU of the true positives, or None if there are none.
    """

    true_positives: int
    false_positives: int
    missed: int
    precision: float
    recall: float
    f1: float
    mean_iou: float | None


@dataclass(frozen=True, eq=False)
class ClassReport:
    """The metrics and the precision-recall curve of one class.

    The curve has one point for each true or false positive, by descending score.

    Attributes:
        ap: AP averaged over the IoU thresholds, or None if `truths` is 0.
        ap50: AP at IoU 0.5, or None if `truths` is 0 or 0.5 is not among the thresholds.
        truths: The number of ground-truth boxes that count towards recall.
    """

    name: str
    ap: float | None
    ap50: float | None
    truths: int
    outcomes: InitVar[ClassOutcomes]

    def __post_init__(self, outcomes: ClassOutcomes) -> None:
        self._outcomes: ClassOutcomes  # It is not a field, so `asdict` and pandas omit it.
        object.__setattr__(self, "_outcomes", outcomes)

    @cached_property
    def scores(self) -> list[float]:
        """The score at each point of the curve."""
        return self._outcomes.get_scores(self._outcomes.prediction_indices)

    @cached_property
    def precision(self) -> list[float]:
        """The precision at each point of the curve, without interpolation."""
        return [count / rank for rank, count in enumerate(self._count_true_positives(), start=1)]

    @cached_property
    def recall(self) -> list[float]:
        """The recall at each point of the curve."""
        return [compute_ratio(count, self.truths) for count in self._count_true_positives()]

    def _count_true_positives(self) -> list[int]:
        """Return the cumulative number of true positives at each point."""
        return list(
            accumulate(
                map(self._outcomes.true_positives.__contains__, self._outcomes.prediction_indices)
            )
        )


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A detector's results. `str` gives Markdown, and a notebook shows tables.

    The curves and all methods use one matching, at the lowest IoU threshold, so they agree.
    A score equal to `score_threshold` is included.

    Attributes:
        mean_ap: The mean average precision, or None if there is no ground truth.
        stats: COCO's twelve metrics, each None if undefined. It is empty for VOC.
        classes: The `ClassReport` of each category id.
    """

    mean_ap: float | None
    stats: dict[str, float | None]
    classes: dict[Any, ClassReport]
    _dataset: Dataset
    _protocol: EvaluationProtocol

    @cached_property
    def notes(self) -> list[str]:
        """A sentence on each property of the input that may have lowered the metrics unnoticed."""
        return list(iter_notes(self._dataset, self._protocol, self._select_classes(None)))

    def counts(self, score_threshold: SupportsFloat, category_id: Hashable = None) -> Counts:
        """Return the counts at or above `score_threshold`, for one `category_id` or for all."""
        min_score = parse_float(score_threshold, "score_threshold")
        classes = self._select_classes(category_id)
        ious = [match.iou for c in classes for match in c.filter_true_positives(min_score).values()]
        prediction_count = sum(outcomes.count_predictions(min_score) for outcomes in classes)
        truth_count = sum(len(outcomes.truth_indices) for outcomes in classes)
        return Counts(
            len(ious),
            prediction_count - len(ious),
            truth_count - len(ious),
            *compute_precision_recall_f1(len(ious), prediction_count, truth_count),
            compute_mean(ious),
        )

    def best_threshold(self, category_id: Hashable = None) -> float | None:
        """Return the score threshold with the highest F1, for one `category_id` or for all.

        Ties go to the highest score. The result is None if there is no prediction, or if the class
        `category_id` has no true positive.
        """
        classes = self._select_classes(category_id)
        scores = sorted(score for c in classes for score in c.get_scores(c.prediction_indices))
        true_positive_scores = sorted(
            score for c in classes for score in c.get_scores(c.true_positives)
        )
        truth_count = sum(len(outcomes.truth_indices) for outcomes in classes)

        def compute_f1(min_score: float) -> float:
            return compute_precision_recall_f1(
                len(true_positive_scores) - bisect_left(true_positive_scores, min_score),
                len(scores) - bisect_left(scores, min_score),
                truth_count,
            )[2]

        # F1 rises only at a true positive. Without one it is always 0, and the top score wins.
        candidates = true_positive_scores or (scores[-1:] if category_id is None else [])
        return max(reversed(candidates), key=compute_f1, default=None)

    def hits(self, score_threshold: SupportsFloat) -> list[Hit]:
        """Return each true positive at or above `score_threshold`, in input order."""
        min_score = parse_float(score_threshold, "score_threshold")
        truths, predictions = self._dataset.truths, self._dataset.predictions
        matches = [
            item
            for c in self._select_classes(None)
            for item in c.filter_true_positives(min_score).items()
        ]
        return [
            Hit(
                predictions.image_ids[index],
                truths.input_indices[match.truth_index],
                predictions.input_indices[index],
                match.iou,
            )
            for index, match in sorted(matches)
        ]

    def errors(self, score_threshold: SupportsFloat) -> list[Mistake]:
        """Return each false positive at or above `score_threshold`, and then each false negative.

        Both are in input order. If `match_boxes` would pair a false positive with a false negative
        of another class, the two are reported as one "wrong_label".
        """
        errors = []
        for outcome in self._iter_outcomes(score_threshold):
            if outcome.kind != "true_positive" and outcome.kind != "ignored":
                image_id, truth_index, prediction_index = self._outcomes.locate_outcome(outcome)
                errors.append(Mistake(image_id, outcome.kind, truth_index, prediction_index))
        return errors

    def confusion(self, score_threshold: SupportsFloat) -> dict[tuple[Any, Any], int]:
        """Count each (true class, predicted class) at `score_threshold`. None means no box."""
        outcomes = (o for o in self._iter_outcomes(score_threshold) if o.kind != "ignored")
        return dict(Counter(map(self._outcomes.get_category_ids, outcomes)))

    def to_records(self, score_threshold: SupportsFloat) -> list[dict[str, Any]]:
        """Return a dict for each prediction from `score_threshold` up, then each unmatched truth.

        The keys are `image_id`, `outcome`, `true_class`, `predicted_class`, `score`, `iou`,
        `true_box`, `predicted_box`, and `truth` and `prediction` (indices into the input). A value
        that does not apply is None. The outcome is "true_positive", "false_positive",
        "wrong_label", "missed" or "ignored". `pd.DataFrame` accepts the result.
        """
        return list(map(self._outcomes.to_record, self._iter_outcomes(score_threshold)))

    def to_dict(self) -> dict[str, Any]:
        """Return `protocol`, `iou_thresholds`, `mean_ap`, `stats`, `notes` and `classes`."""
        return {
            "protocol": self._protocol.name,
            "iou_thresholds": list(self._protocol.iou_thresholds),
            "mean_ap": self.mean_ap,
            "stats": dict(self.stats),
            "notes": list(self.notes),
            "classes": [
                {"category_id": key, **asdict(report), "predictions": len(report.scores)}
                for key, report in self.classes.items()
            ],
        }

    def draw(
        self,
        image_id: Hashable,
        score_threshold: SupportsFloat,
        *,
        image: ImageLike | None = None,
        image_size: ImageSize | None = None,
    ) -> Drawing:
        """Return an SVG drawing of the true positives and the errors on one image.

        Args:
            image_id: The image to draw, by its id in the ground truth.
            score_threshold: The minimum score of a prediction.
            image: The background: a Pillow image, or the path of a PNG, JPEG or WebP file.
            image_size: The image's (width, height), which a path requires.
        """
        [image_id] = parse_ids(Column([image_id], lambda _: "image_id"))
        outcomes = self._iter_outcomes(score_threshold, image_id)
        if image_id not in self._dataset.image_ids:
            raise ValueError(
                f"image_id = {format_value(image_id)}: expected one of "
                f"{format_value(sorted(self._dataset.image_ids))}."
            )
        return draw_records(
            list(map(self._outcomes.to_record, outcomes)),
            load_background(image, image_size),
            self._dataset.has_normalized_format,
        )

    @cached_property
    def _outcomes(self) -> DatasetOutcomes:
        return DatasetOutcomes(
            self._dataset, self._select_classes(None), self._protocol.iou_thresholds[0]
        )

    def _iter_outcomes(
        self, score_threshold: SupportsFloat, image_id: Hashable = None
    ) -> Iterator[Outcome]:
        return self._outcomes.iter_outcomes(
            parse_float(score_threshold, "score_threshold"), image_id
        )

    def _select_classes(self, category_id: Hashable) -> list[ClassOutcomes]:
        """Return the outcomes of the class `category_id`, or of all classes if it is None."""
        if category_id is None:
            return [report._outcomes for report in self.classes.values()]
        category_id = parse_label(category_id, "category_id")
        if category_id not in self.classes:
            raise ValueError(
                f"category_id = {format_value(category_id)}: expected one of "
                f"{format_value(list(self.classes))}."
            )
        return [self.classes[category_id]._outcomes]

    def __repr__(self) -> str:
        classes = f"{len(self.classes)} {'class' if len(self.classes) == 1 else 'classes'}"
        notes = f", {format_count(len(self.notes), 'note')}" if self.notes else ""
        return f"<Report: {self._format_headline()}, {classes}{notes}>"

    def __str__(self) -> str:
        return render_markdown([self._format_headline(), *self.notes], self._build_tables())

    def _repr_html_(self) -> str:
        return render_html([self._format_headline(), *self.notes], self._build_tables())

    def _build_tables(self) -> list[Table]:
        stats_table = [list(self.stats), list(map(format_metric, self.stats.values()))]
        class_table = [["class", "truths", "predictions", "AP", "AP50"]]
        for report in sorted(self.classes.values(), key=_get_sort_key):
            if report.truths or report.scores:
                counts, aps = (report.truths, len(report.scores)), (report.ap, report.ap50)
                class_table.append([report.name, *map(str, counts), *map(format_metric, aps)])
        return [stats_table, class_table] if self.stats else [class_table]

    def _format_headline(self) -> str:
        protocol = self._protocol
        metric = "class-agnostic AP" if protocol.is_class_agnostic else "mAP"
        return (
            f"{protocol.title} {metric} {format_metric(self.mean_ap)} "
            f"at IoU {protocol.format_thresholds()}"
        )


def _get_sort_key(report: ClassReport) -> str:
    # A class without a name is displayed by its id, and 2 must precede 10.
    return report.name.zfill(20) if report.name.isdigit() else report.name.casefold()
