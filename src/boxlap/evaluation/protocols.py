"""The parameters in which the COCO and Pascal VOC evaluation protocols differ."""

from collections.abc import Iterable
from itertools import islice
from math import inf
from typing import Any, NamedTuple, SupportsFloat

from .._utils.values import (
    format_value,
    parse_choice,
    parse_count,
    parse_float,
    parse_floats,
    parse_sequence,
    to_builtin,
)

COCO_AREA_LIMITS = (32**2, 96**2)
_MAX_THRESHOLD_COUNT = 1000


class EvaluationProtocol(NamedTuple):
    """The rules of one evaluation."""

    name: str
    title: str
    iou_thresholds: tuple[float, ...]
    """In ascending order. Each is matched separately."""
    area_ranges: tuple[tuple[float, float], ...]
    """Closed ranges, also matched separately. The first includes all boxes."""
    recall_points: tuple[float, ...] | None
    """The recalls at which precision is sampled, or None for the area under the whole curve."""
    max_detections: int | None
    """The maximum number of predictions for each image and class."""
    is_coco: bool
    """COCO tries the next best ground-truth box if the best is taken, measures crowds by IoA and
    uses stated areas. VOC does none of these, and treats crowds as difficult boxes."""
    is_class_agnostic: bool = False

    @property
    def requires_pixels(self) -> bool:
        """Whether `area_ranges` are COCO's defaults, which apply only to pixels."""
        return self.area_ranges == _COCO.area_ranges

    def format_thresholds(self) -> str:
        """Return `iou_thresholds` for a report's headline."""
        if self.iou_thresholds == _COCO.iou_thresholds:
            return "0.5 to 0.95"
        return ", ".join(f"{threshold:g}" for threshold in self.iou_thresholds)


def _make_area_ranges(small_limit: float, large_limit: float) -> tuple[tuple[float, float], ...]:
    return (0.0, inf), (0.0, small_limit), (small_limit, large_limit), (large_limit, inf)


_COCO = EvaluationProtocol(
    "coco",
    "COCO",
    # The official tools compute these by floating-point steps, and ties depend on the last bit.
    iou_thresholds=(0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95),
    area_ranges=_make_area_ranges(*COCO_AREA_LIMITS),
    recall_points=tuple(i * 0.01 for i in range(101)),
    max_detections=100,
    is_coco=True,
)
_VOC = EvaluationProtocol("voc", "VOC", (0.5,), ((0.0, inf),), None, None, is_coco=False)
# The devkit's 0:0.1:1 in MATLAB, which builds a range from both ends.
_VOC07_RECALL_POINTS = (0.0, 0.1, 0.2, 0.30000000000000004, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_VOC07 = _VOC._replace(name="voc07", title="VOC 2007", recall_points=_VOC07_RECALL_POINTS)


def parse_protocol(
    name: str,
    iou_threshold: SupportsFloat | Iterable[SupportsFloat] | None,
    max_detections: int | None,
    area_limits: Iterable[SupportsFloat],
    class_agnostic: bool,
) -> EvaluationProtocol:
    """Return the protocol `name`, with the other arguments of `evaluate` applied to it."""
    protocol = parse_choice(name, "protocol", {p.name: p for p in (_COCO, _VOC, _VOC07)})
    limits = [
        parse_float(value, "area_limits", minimum=0)
        for value in islice(parse_sequence(area_limits, "area_limits", "two areas"), 3)
    ]
    if len(limits) != 2 or limits[0] >= limits[1]:
        raise ValueError(f"area_limits = {format_value(limits)}: expected two ascending areas.")
    if protocol.is_coco:
        protocol = protocol._replace(area_ranges=_make_area_ranges(*limits))
    if iou_threshold is not None:
        # With COCO's stated areas, the IoU of a box with itself can be slightly below 1.
        max_threshold = 1 - 1e-10 if protocol.is_coco else 1.0
        protocol = protocol._replace(
            iou_thresholds=tuple(
                sorted({min(value, max_threshold) for value in _parse_thresholds(iou_threshold)})
            )
        )
    if max_detections is not None:
        protocol = protocol._replace(
            max_detections=parse_count(max_detections, "max_detections", 1)
        )
    return protocol._replace(is_class_agnostic=bool(class_agnostic))


def _parse_thresholds(iou_threshold: Any) -> list[float]:
    values = to_builtin(iou_threshold)
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [parse_float(values, "iou_threshold", minimum=0, maximum=1)]
    values = list(islice(values, _MAX_THRESHOLD_COUNT + 1))
    if not 0 < len(values) <= _MAX_THRESHOLD_COUNT:
        raise ValueError(
            f"iou_threshold = {format_value(values)}: expected a number, or a list of 1 to "
            f"{_MAX_THRESHOLD_COUNT} numbers."
        )
    # Rounding makes the 0.7500000000000002 from `np.arange` equal to 0.75.
    thresholds = [round(value, 10) for value in parse_floats(values, "iou_threshold[{}]".format)]
    return parse_floats(thresholds, "iou_threshold[{}]".format, minimum=0, maximum=1)
