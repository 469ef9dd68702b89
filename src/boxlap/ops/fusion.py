"""Weighted boxes fusion: average the boxes that several models predict for one object."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, SupportsFloat, cast

from .._geometry.formats import FormatName
from .._parsing.constructors import copy_shape, create_box
from .._parsing.containers import open_column
from .._parsing.detections import DetectionParser, Scores, make_location_formatter
from .._parsing.labels import validate_label_types
from .._spatial_index import DynamicSpatialIndex
from .._utils.lists import find_best_match
from .._utils.values import (
    MAX_MAGNITUDE,
    parse_float,
    parse_floats,
    parse_positive_float,
    parse_sequence,
    to_builtin,
)
from ..boxes import Box
from ..iou import iou
from ..quads import Shape
from .pairwise import find_matches


class FusedBox(NamedTuple):
    """One fused object. `members` are (model index, box index) pairs, in joining order."""

    box: Box
    score: float
    label: Any
    members: list[tuple[int, int]]


def fuse_boxes(
    models: Iterable[Iterable[Any]],
    *,
    format: FormatName | None = None,
    weights: Scores | None = None,
    iou_threshold: float = 0.55,
    score_threshold: SupportsFloat | None = None,
) -> list[FusedBox]:
    """Return one averaged box for each object, by descending score (Solovyev et al. 2021).

    Boxes are visited by descending weighted score: score times model weight. Each joins the fused
    box of its label that it overlaps most, and coordinates are averaged by weighted score. An
    object that only some models predict gets a lower score.

    Args:
        models: For each model, (boxes, scores) or (boxes, scores, labels), in any units.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        weights: The positive weight of each model. By default, all weights are equal.
        iou_threshold: The minimum IoU at which a box joins a fused box.
        score_threshold: The minimum score. Boxes below it are discarded without validation.

    >>> models = ([Box(0, 0, 10, 10)], [0.8]), ([Box(0, 0, 10, 14)], [0.8])
    >>> [fused] = fuse_boxes(models)
    >>> fused.box.to_voc(), fused.score, fused.members
    ((0.0, 0.0, 10.0, 12.0), 0.8, [(0, 0), (1, 0)])
    """
    threshold = parse_float(iou_threshold, "iou_threshold", minimum=0, maximum=1)
    outputs = list(parse_sequence(models, "models", "(boxes, scores) pairs"))
    model_weights = _parse_weights(weights, outputs)
    members = _parse_members(outputs, model_weights, format, score_threshold)
    members.sort(key=attrgetter("weighted_score"), reverse=True)

    # A cluster's fused box replaces the box of its first member in this list.
    boxes = [member.box for member in members]
    spatial_index = DynamicSpatialIndex(boxes, [member.label for member in members], threshold)
    clusters: dict[int, _Cluster] = {}
    for index, member in enumerate(members):
        if overlaps := find_matches(
            member.box,
            boxes,
            spatial_index.query_candidates(member.box, member.label),
            iou,
            threshold,
        ):
            index = find_best_match(overlaps)
            boxes[index] = clusters[index].add_member(member)
        else:
            clusters[index] = _Cluster(member)
        spatial_index.upsert_box(index, boxes[index], member.label)

    total_weight = sum(model_weights)
    return sorted(
        [cluster.to_fused_box(total_weight) for cluster in clusters.values()],
        key=attrgetter("score"),
        reverse=True,
    )


@dataclass(slots=True)
class _Member:
    """One box of one model. `origin` is (model index, box index)."""

    origin: tuple[int, int]
    box: Shape
    label: Hashable
    score: float
    weight: float
    weighted_score: float


class _Cluster:
    """The members of one object: their running weighted mean, and their totals."""

    __slots__ = ("box", "label", "max_score", "origins", "weight", "weighted_score")

    def __init__(self, member: _Member):
        self.origins, self.box, self.label = [member.origin], member.box, member.label
        self.weighted_score, self.weight = member.weighted_score, member.weight
        self.max_score = member.score

    def add_member(self, member: _Member) -> Shape:
        """Update the mean with `member`, and return the new fused box."""
        self.origins.append(member.origin)
        self.weighted_score += member.weighted_score
        self.weight += member.weight
        self.max_score = max(self.max_score, member.score)
        total = self.weighted_score
        ratio = member.weighted_score / total if total else 1 / len(self.origins)
        # Unlike a quotient of sums, an incremental mean never rounds outside the members' range.
        mean, box = self.box, member.box
        self.box = create_box(
            mean.xmin + (box.xmin - mean.xmin) * ratio,
            mean.ymin + (box.ymin - mean.ymin) * ratio,
            mean.xmax + (box.xmax - mean.xmax) * ratio,
            mean.ymax + (box.ymax - mean.ymax) * ratio,
        )
        return self.box

    def to_fused_box(self, total_weight: float) -> FusedBox:
        score = min(self.weighted_score / max(self.weight, total_weight), self.max_score)
        # A cluster of one may hold the caller's instance of a subclass.
        box = self.box if type(self.box) is Box else cast(Box, copy_shape(self.box))
        return FusedBox(box, score, self.label, self.origins)


def _parse_weights(weights: Scores | None, outputs: list[Any]) -> list[float]:
    if weights is None:
        return [1.0] * len(outputs)
    values = to_builtin(open_column(weights, "weights", "numbers", outputs, "models"))
    return [parse_positive_float(value, f"weights[{index}]") for index, value in enumerate(values)]


def _parse_members(
    outputs: list[Any],
    weights: list[float],
    format: FormatName | None,
    score_threshold: SupportsFloat | None,
) -> list[_Member]:
    """Return each box in `outputs` that reaches `score_threshold`, in order of `origin`."""
    members = []
    labels_by_model: dict[str, list[Hashable]] = {}
    for model_index, (output, weight) in enumerate(zip(outputs, weights, strict=True)):
        name = f"models[{model_index}]"
        columns = list(parse_sequence(output, name, "boxes, scores and optional labels"))
        if len(columns) not in (2, 3):
            raise ValueError(
                f"{name} has length {len(columns)}: expected (boxes, scores), or "
                "(boxes, scores, labels)."
            )
        labels = columns[2] if len(columns) == 3 else None
        parser = DetectionParser(
            columns[0], columns[1], labels, format, score_threshold, "fuse_boxes", prefix=f"{name} "
        )
        detections = parser.parse_detections()
        parse_floats(
            detections.scores,
            make_location_formatter(f"{name} scores", detections.input_indices),
            0,
            MAX_MAGNITUDE,
        )
        if labels is not None:
            labels_by_model[name] = detections.labels
        for index, box, score, label in zip(*detections, strict=True):
            members.append(_Member((model_index, index), box, label, score, weight, score * weight))

    if 0 < len(labels_by_model) < len(outputs):
        raise ValueError(
            f"{next(iter(labels_by_model))} has labels, but only {len(labels_by_model)} of "
            f"{len(outputs)} models do: pass labels for all models or for none."
        )
    validate_label_types(labels_by_model, "a label")
    return members
