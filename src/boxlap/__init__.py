"""Bounding boxes in pure Python: formats, overlap, suppression, fusion and evaluation."""

from importlib import import_module
from typing import TYPE_CHECKING

from .boxes import Box
from .iou import (
    box_ciou,
    box_diou,
    box_giou,
    box_ioa,
    box_ios,
    box_iou,
    intersection,
    intersection_area,
    union_area,
)
from .nms import non_max_suppression, suppression_groups
from .ops.conversion import convert_boxes, enclosing_box, to_boxes, to_quads
from .ops.fusion import FusedBox, fuse_boxes
from .ops.grouping import connected_groups
from .ops.pairwise import iou_matrix, overlapping_pairs
from .ops.soft_nms import soft_nms
from .quads import Quad

if TYPE_CHECKING:
    from .drawing import Drawing, draw_boxes
    from .evaluation import (
        ClassReport,
        Counts,
        Hit,
        Matches,
        Mistake,
        Report,
        evaluate,
        match_boxes,
        mean_iou,
    )
    from .readers import read_csv, read_voc, read_yolo
else:
    _LAZY_PACKAGE_BY_NAME = {
        **dict.fromkeys(("Drawing", "draw_boxes"), ".drawing"),
        **dict.fromkeys(("read_csv", "read_voc", "read_yolo"), ".readers"),
    }

    def __getattr__(name: str) -> object:
        # These packages load on first use, so that a script that only runs NMS starts faster.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(
            name,
            getattr(import_module(_LAZY_PACKAGE_BY_NAME.get(name, ".evaluation"), __name__), name),
        )

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.4.0"
__all__ = [
    "Box",
    "ClassReport",
    "Counts",
    "Drawing",
    "FusedBox",
    "Hit",
    "Matches",
    "Mistake",
    "Quad",
    "Report",
    "box_ciou",
    "box_diou",
    "box_giou",
    "box_ioa",
    "box_ios",
    "box_iou",
    "connected_groups",
    "convert_boxes",
    "draw_boxes",
    "enclosing_box",
    "evaluate",
    "fuse_boxes",
    "intersection",
    "intersection_area",
    "iou_matrix",
    "match_boxes",
    "mean_iou",
    "non_max_suppression",
    "overlapping_pairs",
    "read_csv",
    "read_voc",
    "read_yolo",
    "soft_nms",
    "suppression_groups",
    "to_boxes",
    "to_quads",
    "union_area",
]
