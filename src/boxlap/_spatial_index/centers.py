"""Search by center, for queries whose matches must have a high IoU.

If two boxes have IoU >= t, their areas are within a factor t, and the center of either is within
(1 - t) / 2t widths and heights of the other's. At t = 0.5, that window is the box itself. So boxes
are stored as points, in horizontal strips that are sorted by x:

    strip 0    a        b            c
             -----------------------------     The query window crosses strips 1 and 2. Bisection
    strip 1    d   +--e-------f--+   g         finds those strips, and then e, f, h and i in them.
             ------|-------------|--------     A test of each excludes i, which is below the window,
    strip 2        +----h--------+     j       and any that is removed, too small or too large.
                             i                 Units, empty space and outliers do not matter.
             -----------------------------

No single strip height suits both tall and flat boxes, so very different sizes go in separate
layers, each with its own strips.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import inf
from operator import attrgetter

from .._parsing.constructors import create_box
from .._utils.lists import group_indices
from ..quads import Shape

MIN_HIGH_IOU = 0.2
"""Below this IoU, the centers of a match can be so far apart that a search by edges is faster."""
_ROUNDING_MARGIN = 0.001  # It ensures that an IoU exactly on the threshold is never omitted.

# The remaining constants affect only speed.
_MAX_SINGLE_STRIP_COUNT = 192
_MIN_COUNT_PER_STRIP = 24
_MIN_STRIP_HEIGHT_IN_BOXES = 1.5
_MAX_SINGLE_LAYER_COUNT = 32
_MAX_DYNAMIC_LAYER_COUNT = 16_384
# The sampling step, and the maximum ratio of a size to its layer's median. At a high IoU, outliers
# slow only their own queries. At a low IoU, one large box widens every query.
_HIGH_IOU_SAMPLING = 61, 32
_LOW_IOU_SAMPLING = 1, 6
_get_width, _get_height = attrgetter("width"), attrgetter("height")


class Centers:
    """The center of each of `boxes`, doubled to save a division, and the bounds from `min_iou`."""

    def __init__(
        self, boxes: Sequence[Shape], areas: list[float], min_iou: float, is_dynamic: bool = False
    ):
        self.boxes, self.areas, self.is_dynamic = boxes, areas, is_dynamic
        self.xs = [box.xmin + box.xmax for box in boxes]
        self.ys = [box.ymin + box.ymax for box in boxes]
        self.is_high_iou = min_iou >= MIN_HIGH_IOU
        self.min_size_ratio = min_iou * (1 - _ROUNDING_MARGIN)
        self.max_size_ratio = 1 / self.min_size_ratio if min_iou else inf
        # How far a match's center can be outside the query box, in half widths. At a low IoU,
        # `_LayerExtent.expand_query` widens the query instead.
        self.margin = self.max_size_ratio - 2 if self.is_high_iou else 0.0


def build_center_search(indices: Sequence[int], centers: Centers) -> "Strips | Layers":
    """Return strips for the boxes at `indices`, in layers if their sizes or the IoU require it."""
    parts = _partition_by_size(indices, centers)
    is_single_layer = len(parts) == 1 and centers.is_high_iou
    return Strips(indices, centers) if is_single_layer else Layers(parts, centers)


class Strips:
    """The boxes at `indices`, sorted into strips by center. Dynamic strips start empty."""

    def __init__(self, indices: Sequence[int], centers: Centers):
        self._centers, xs = centers, centers.xs
        self._borders, parts = _partition_into_strips(indices, centers)
        self._strips: list[tuple[list[float], list[int]]] = []
        for part in parts:
            sorted_indices = [] if centers.is_dynamic else sorted(part, key=xs.__getitem__)
            self._strips.append(([xs[index] for index in sorted_indices], sorted_indices))

    def query_candidates(self, box: Shape) -> list[int]:
        """Return the indices whose centers and areas allow a match with `box`."""
        centers, borders, strips = self._centers, self._borders, self._strips
        dx, dy = (box.xmax - box.xmin) * centers.margin, (box.ymax - box.ymin) * centers.margin
        left, right = box.xmin * 2.0 - dx, box.xmax * 2.0 + dx
        top, bottom = box.ymin * 2.0 - dy, box.ymax * 2.0 + dy
        min_area, max_area = box.area * centers.min_size_ratio, box.area * centers.max_size_ratio
        if borders:
            strips = strips[bisect_left(borders, top) : bisect_left(borders, bottom) + 1]
        areas, ys = centers.areas, centers.ys
        candidates = []
        for xs, indices in strips:
            for index in indices[bisect_left(xs, left) : bisect_right(xs, right)]:
                if areas[index] < min_area or areas[index] > max_area:
                    continue
                if ys[index] >= top and ys[index] <= bottom:
                    candidates.append(index)
        return candidates

    def upsert_box(self, index: int, box: Shape) -> None:
        """Store `box` at `index`, replacing any previous box."""
        centers = self._centers
        if centers.areas[index] > 0.0:
            xs, indices = self._strips[bisect_left(self._borders, centers.ys[index])]
            offset = indices.index(index, bisect_left(xs, centers.xs[index]))
            del xs[offset], indices[offset]

        centers.areas[index] = box.area
        x = centers.xs[index] = box.xmin + box.xmax
        y = centers.ys[index] = box.ymin + box.ymax
        xs, indices = self._strips[bisect_left(self._borders, y)]
        offset = bisect_left(xs, x)
        xs.insert(offset, x)
        indices.insert(offset, index)


def _partition_into_strips(
    indices: Sequence[int], centers: Centers
) -> tuple[list[float], Sequence[Sequence[int]]]:
    """Return the y between strips, and the `indices` in each. A strip includes its lower border."""
    if len(indices) <= _MAX_SINGLE_STRIP_COUNT:
        return [], [indices]
    boxes, ys = centers.boxes, centers.ys
    heights = sorted([_get_height(boxes[index]) for index in indices[:: len(indices) // 15 + 1]])
    min_height = 2 * _MIN_STRIP_HEIGHT_IN_BOXES * heights[len(heights) // 2]
    sorted_indices = sorted(indices, key=ys.__getitem__)
    borders, parts = [], []
    start = 0
    while start < len(indices):
        first_indices = sorted_indices[start : start + _MIN_COUNT_PER_STRIP]
        borders.append(max(ys[first_indices[0]] + min_height, ys[first_indices[-1]]))
        end = bisect_right(sorted_indices, borders[-1], start, key=ys.__getitem__)
        parts.append(sorted_indices[start:end])
        start = end
    return borders[:-1], parts


class Layers:
    """`Strips` for each of `parts`. A query skips layers whose x range or heights cannot match."""

    def __init__(self, parts: Sequence[Sequence[int]], centers: Centers):
        self._centers = centers
        self._layers = [(Strips(part, centers), _LayerExtent(part, centers)) for part in parts]
        dynamic_layers = zip(parts, self._layers, strict=True) if centers.is_dynamic else ()
        self._layer_by_index = {index: layer for part, layer in dynamic_layers for index in part}

    def query_candidates(self, box: Shape) -> list[int]:
        """Return the candidates for `box` from all layers."""
        centers, height = self._centers, box.ymax - box.ymin
        min_height, max_height = height * centers.min_size_ratio, height * centers.max_size_ratio
        candidates = []
        for strips, extent in self._layers:
            is_disjoint = extent.xmin >= box.xmax or extent.xmax <= box.xmin
            if (
                not is_disjoint
                and extent.min_height <= max_height
                and extent.max_height >= min_height
            ):
                candidates += strips.query_candidates(
                    box if centers.is_high_iou else extent.expand_query(box)
                )
        return candidates

    def upsert_box(self, index: int, box: Shape) -> None:
        """Store `box` at `index`, replacing any previous box."""
        strips, extent = self._layer_by_index[index]
        strips.upsert_box(index, box)
        extent.include_box(box)


class _LayerExtent:
    """The range of x coordinates and of sizes in a layer."""

    def __init__(self, indices: Sequence[int], centers: Centers):
        self.xmin, self.xmax = inf, -inf
        self.min_height, self.max_height, self.max_width = inf, 0.0, 0.0
        for index in () if centers.is_dynamic else indices:
            self.include_box(centers.boxes[index])

    def include_box(self, box: Shape) -> None:
        width, height = box.xmax - box.xmin, box.ymax - box.ymin
        self.xmin = box.xmin if box.xmin < self.xmin else self.xmin
        self.xmax = box.xmax if box.xmax > self.xmax else self.xmax
        self.min_height = height if height < self.min_height else self.min_height
        self.max_height = height if height > self.max_height else self.max_height
        self.max_width = width if width > self.max_width else self.max_width

    def expand_query(self, box: Shape) -> Shape:
        """Return `box`, expanded to contain the center of any box in the layer that overlaps it."""
        dx, dy = self.max_width * 0.501, self.max_height * 0.501
        xmin, ymin, xmax, ymax = box.xmin - dx, box.ymin - dy, box.xmax + dx, box.ymax + dy
        return create_box(xmin, ymin, xmax, ymax, box.area, validate=False)


def _partition_by_size(indices: Sequence[int], centers: Centers) -> Sequence[Sequence[int]]:
    """Partition `indices` so that the sizes in each part are within a factor of its median."""
    step, factor = _HIGH_IOU_SAMPLING if centers.is_high_iou else _LOW_IOU_SAMPLING
    if len(indices) <= _MAX_SINGLE_LAYER_COUNT * step:
        return [indices]
    for get_size in (_get_height,) if centers.is_high_iou else (_get_height, _get_width):
        sizes = sorted([get_size(centers.boxes[index]) for index in indices[::step]])
        limits = sizes[len(sizes) // 2] / factor, sizes[len(sizes) // 2] * factor
        if sizes[0] < limits[0] or sizes[-1] > limits[1]:
            bins = {index: bisect_left(limits, get_size(centers.boxes[index])) for index in indices}
            return [
                part
                for group in group_indices(indices, bins).values()
                for part in _partition_by_size(group, centers)
            ]
    if not centers.is_dynamic or len(indices) <= _MAX_DYNAMIC_LAYER_COUNT:
        return [indices]
    # An insertion shifts the rest of its strip, so the length of a strip must be bounded.
    indices, count = sorted(indices, key=centers.xs.__getitem__), _MAX_DYNAMIC_LAYER_COUNT
    return [indices[start : start + count] for start in range(0, len(indices), count)]
