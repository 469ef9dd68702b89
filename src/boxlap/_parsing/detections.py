"""Parsing of a detector's boxes, scores and labels. Rows with low scores are never parsed."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Sized
from math import inf
from typing import Any, NamedTuple, SupportsFloat, cast

from .._geometry.formats import parse_format
from .._utils.lists import filter_by_score, select_items
from .._utils.tables import get_column_names, infer_shape, is_array
from .._utils.values import LocationFormatter, parse_float, parse_floats, to_builtin
from ..quads import Shape
from .containers import materialize_rows, open_column, open_rows, validate_pandas_indexes
from .labels import Labels, parse_labels
from .rows import BoxesLike, parse_rows, require_boxes, validate_row_length

Scores = Iterable[SupportsFloat]

_MAX_FLOAT16 = 65504.0
# These two constants affect only speed.
_SUBSET_GROWTH_FACTOR = 4
_SCORE_SAMPLE_SIZE = 512


def parse_scores(scores: Scores, rows: Sized, rows_name: str) -> list[float]:
    """Return the argument `scores` as a new list with one float for each of `rows`."""
    _validate_scores_shape(scores, "scores")
    return parse_floats(
        list(to_builtin(open_column(scores, "scores", "numbers", rows, rows_name))),
        "scores[{}]".format,
    )


def _validate_scores_shape(scores: Scores, name: str) -> None:
    if len(shape := infer_shape(scores)) > 1 and shape[0]:
        hint = "Remove the axis of length 1" if 1 in shape else "Check the order of the arguments"
        raise ValueError(
            f"{name} has shape {shape}: expected shape (N,), one score per box. {hint}."
        )


class Detections(NamedTuple):
    """Parallel lists of the detections that pass the score threshold, in input order."""

    input_indices: Sequence[int]
    shapes: list[Shape]
    scores: list[float]
    labels: list[Hashable]
    """All None if the caller passed no labels."""

    def to_input_indices(self, indices: list[int]) -> list[int]:
        """Convert `indices` into these lists to indices into the caller's input."""
        return (
            indices
            if isinstance(self.input_indices, range)
            else select_items(self.input_indices, indices)
        )


class DetectionParser:
    """A detector's output. The constructor validates the lengths, but parses no row.

    Args:
        axis_aligned_operation: If given, a rotated box raises TypeError that names this operation.
        prefix: The text before each argument's name in an error, such as "models[0] ".
        score_range: The minimum and maximum valid score.
    """

    def __init__(
        self,
        boxes: BoxesLike,
        scores: Scores,
        labels: Labels | None,
        format_name: str | None,
        score_threshold: SupportsFloat | None,
        axis_aligned_operation: str | None = None,
        prefix: str = "",
        score_range: tuple[float, float] = (-inf, inf),
    ):
        self._format = parse_format(format_name)
        self._axis_aligned_operation = axis_aligned_operation
        self._boxes_name, self._labels_name = f"{prefix}boxes", f"{prefix}labels"
        self._min_score = (
            -inf if score_threshold is None else parse_float(score_threshold, "score_threshold")
        )
        validate_pandas_indexes({"boxes": boxes, "scores": scores, "labels": labels}, prefix)
        self._rows: Any = (
            materialize_rows(open_rows(boxes, self._format, self._boxes_name))
            if get_column_names(boxes) is None
            else cast(Sized, boxes)  # A table is converted only after its rows are selected.
        )
        _validate_scores_shape(scores, f"{prefix}scores")
        try:
            scores = open_column(scores, f"{prefix}scores", "numbers", self._rows, "boxes")
        except ValueError:
            self._validate_first_row()  # A transposed array also has the wrong length.
            raise
        self._scores = _ScoreColumn(scores, f"{prefix}scores", score_range)
        self._labels = (
            None
            if labels is None
            else open_column(labels, self._labels_name, "labels", self._rows, "boxes")
        )

    def parse_detections(self, cutoff: float = -inf) -> Detections:
        """Return the detections whose scores reach both the score threshold and `cutoff`."""
        indices, scores = self._scores.filter_scores(max(self._min_score, cutoff))
        row_indices = (
            indices if isinstance(indices, list) and len(indices) < len(self._rows) else None
        )
        if not indices:
            self._validate_first_row()
        locate = make_location_formatter(self._boxes_name, indices)
        shapes = parse_rows(
            open_rows(self._rows, self._format, self._boxes_name, row_indices), self._format, locate
        )
        if self._axis_aligned_operation:
            require_boxes(shapes, locate, self._axis_aligned_operation)
        if self._labels is None:
            return Detections(indices, shapes, scores, [None] * len(shapes))
        locate = make_location_formatter(self._labels_name, indices)
        return Detections(indices, shapes, scores, parse_labels(self._labels, locate, row_indices))

    def iter_top_scoring_subsets(self, max_boxes: int | None) -> Iterator[Detections]:
        """Yield growing top-scoring subsets if rows far outnumber `max_boxes`, then all rows."""
        rows = self._rows
        if max_boxes is not None and len(rows) > _SUBSET_GROWTH_FACTOR**2 * max_boxes:
            # A row that is an iterator can be parsed only once.
            is_repeatable = not (isinstance(rows, list | tuple) and isinstance(rows[0], Iterator))
            cutoffs = self._scores.estimate_cutoffs(
                self._min_score, _SUBSET_GROWTH_FACTOR * max_boxes
            )
            yield from map(self.parse_detections, cutoffs if is_repeatable else ())
        yield self.parse_detections()

    def _validate_first_row(self) -> None:
        for row in to_builtin(
            open_rows(self._rows, self._format, self._boxes_name, [0] if len(self._rows) else [])
        ):
            validate_row_length(row, self._format, f"{self._boxes_name}[0]")


def make_location_formatter(name: str, input_indices: Sequence[int]) -> LocationFormatter:
    """Return the formatter for the items of the argument `name` at `input_indices`."""
    return lambda index: f"{name}[{input_indices[index]}]"


class _ScoreColumn:
    """Scores, filtered by an array's own operators if possible. Any invalid score raises."""

    def __init__(self, scores: Any, name: str, score_range: tuple[float, float]):
        self._name, self._range = name, score_range
        self._scores = scores.to_numpy() if hasattr(scores, "iloc") else scores
        self._is_array = _is_float_array(self._scores)
        if not self._is_array:
            self._scores = self._parse_scores(self._scores, range(len(scores)))

    def filter_scores(self, min_score: float) -> tuple[Sequence[int], list[float]]:
        """Return the indices and the values of the scores that are at least `min_score`."""
        if self._is_array and abs(min_score) <= _MAX_FLOAT16:
            return self._filter_array(min_score)
        scores, all_indices = self._scores, range(len(self._scores))
        if self._is_array:
            scores = self._parse_scores(scores, all_indices)
        if min_score == -inf:
            return all_indices, scores
        indices = filter_by_score(scores, min_score)
        return indices, select_items(scores, indices)

    def estimate_cutoffs(self, min_score: float, row_count: int) -> list[float]:
        """Return descending scores that pass about `row_count` rows, 4 times as many, and so on.

        They come from a sample, and affect only speed. None passes more than a third of the rows.
        """
        step = len(self._scores) // _SCORE_SAMPLE_SIZE + 1
        sample = [score for score in to_builtin(self._scores[::step]) if score >= min_score]
        sample.sort(reverse=True)
        cutoffs, rank, max_rank = set(), row_count // step + 1, len(sample) // 3
        while rank < max_rank:
            if sample[rank] > sample[max_rank]:
                cutoffs.add(sample[rank])
            rank *= _SUBSET_GROWTH_FACTOR
        return sorted(cutoffs, reverse=True)

    def _filter_array(self, min_score: float) -> tuple[list[int], list[float]]:
        # The mask includes NaN and scores below the valid range, so that parsing rejects them.
        array, (min_valid_score, _) = self._scores, self._range
        mask = ~(array < min_score)
        nonzero = (mask | (array < min_valid_score) if min_valid_score > -inf else mask).nonzero()
        index_array = nonzero[0] if isinstance(nonzero, tuple) else nonzero.ravel()  # NumPy, torch.
        indices = index_array.tolist()
        scores = self._parse_scores(array[index_array], indices)
        # The array rounds `min_score` to its dtype, which can admit slightly lower scores.
        if scores and min(scores) < min_score:
            exact_indices = filter_by_score(scores, min_score)
            return select_items(indices, exact_indices), select_items(scores, exact_indices)
        return indices, scores

    def _parse_scores(self, scores: Any, input_indices: Sequence[int]) -> list[float]:
        return parse_floats(
            list(to_builtin(scores)),
            make_location_formatter(self._name, input_indices),
            *self._range,
        )


def _is_float_array(scores: Any) -> bool:
    """Return whether `scores` is a one-dimensional, unmasked array of floats."""
    if not is_array(scores) or hasattr(scores, "mask") or not hasattr(scores, "nonzero"):
        return False
    dtype = scores.dtype
    is_float = getattr(dtype, "kind", None) == "f" or getattr(dtype, "is_floating_point", False)
    return bool(is_float and scores.ndim == 1 and getattr(dtype, "itemsize", 0) in (2, 4, 8))
