"""GIoU, DIoU and CIoU: IoU minus a penalty, which also ranks boxes that do not intersect.

>>> box_giou(Box(0, 0, 10, 10), Box(30, 0, 40, 10))
-0.5
"""

from math import atan2, pi

from reference import Box, box_iou, union_area


def enclosing_box(a: Box, b: Box) -> Box:
    """Return the smallest box that contains `a` and `b`."""
    return Box(min(a.xmin, b.xmin), min(a.ymin, b.ymin), max(a.xmax, b.xmax), max(a.ymax, b.ymax))


def box_giou(a: Box, b: Box) -> float:
    """Return IoU minus the empty fraction of the enclosing box (Rezatofighi et al. 2019)."""
    enclosing_area = enclosing_box(a, b).area
    empty_area = enclosing_area - union_area(a, b)
    return box_iou(a, b) - (empty_area / enclosing_area if empty_area > 0 else 0.0)


def box_diou(a: Box, b: Box) -> float:
    """Return IoU minus (center distance / enclosing diagonal)² (Zheng et al. 2020)."""
    _, _, width, height = enclosing_box(a, b).to_coco()
    squared_diagonal = width * width + height * height
    dx = ((a.xmin - b.xmin) + (a.xmax - b.xmax)) / 2
    dy = ((a.ymin - b.ymin) + (a.ymax - b.ymax)) / 2
    return box_iou(a, b) - ((dx * dx + dy * dy) / squared_diagonal if squared_diagonal else 0.0)


def box_ciou(a: Box, b: Box) -> float:
    """Return DIoU minus `alpha * v`, where `v` compares the aspect ratios (Zheng et al. 2020)."""
    angle_a, angle_b = (atan2(box.xmax - box.xmin, abs(box.ymax - box.ymin)) for box in (a, b))
    v = 4 / pi**2 * (angle_a - angle_b) ** 2
    alpha = v / (1 - box_iou(a, b) + v) if v else 0.0
    return box_diou(a, b) - alpha * v
