"""Search by edges, for queries in which any overlap may count, and for rotated boxes.

Two boxes overlap if each edge of one is past the opposite edge of the other. One bisection gives
the set of boxes that pass one such test, as a bit mask: if boxes 0, 1 and 2 have xmin = 5, 9 and 2,
those with xmin < 7 are 0b101. The bitwise AND of four such masks is the result, for any sizes and
aspect ratios. A large set is partitioned into tiles, whose bounding boxes are searched first.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from math import ceil, hypot, sqrt
from operator import or_

from .._parsing.constructors import compute_bounds, create_box
from .._utils.lists import select_items
from ..boxes import Box
from ..quads import Quad, Shape

Search = Callable[[Shape], list[int]]

# These constants affect only speed and memory.
_MAX_SCAN_COUNT = 16
_MAX_SWEEP_COUNT = 160
_MAX_COUNT_PER_TILE = 1024
_MAX_MASK_COUNT = 256
_BITS = tuple(1 << bit_index for bit_index in range(_MAX_COUNT_PER_TILE))


def build_edge_search(
    indices: Sequence[int], shapes: Sequence[Shape], areas: list[float]
) -> Search:
    """Return a search for a superset of the `indices` whose `shapes` overlap the query."""
    if len(indices) <= _MAX_SCAN_COUNT:
        return partial(_scan_shapes, indices, shapes, areas)
    if len(indices) <= _MAX_SWEEP_COUNT:
        # In order of `xmin`, a query can skip the shapes that end before it or start after it.
        sorted_indices = sorted(indices, key=lambda index: shapes[index].xmin)
        xmins = [shapes[index].xmin for index in sorted_indices]
        running_xmaxs = list(accumulate([shapes[index].xmax for index in sorted_indices], max))

        def query_sorted(query: Shape) -> list[int]:
            start, end = bisect_right(running_xmaxs, query.xmin), bisect_left(xmins, query.xmax)
            return _scan_shapes(sorted_indices[start:end], shapes, areas, query)

        return query_sorted
    if len(indices) <= _MAX_COUNT_PER_TILE:
        return _Tile(indices, shapes, areas).query_candidates
    parts = _partition_into_tiles(indices, shapes)
    tiles = [_Tile(part, shapes, areas) for part in parts]
    tile_bounds = [
        create_box(*compute_bounds(select_items(shapes, part)), validate=False) for part in parts
    ]
    tile_areas = [1.0] * len(tiles)
    search_tiles = build_edge_search(range(len(tiles)), tile_bounds, tile_areas)

    def query_tiles(query: Shape) -> list[int]:
        candidates = []
        for tile_index in search_tiles(query):
            candidates += tiles[tile_index].query_candidates(query)
            # Remove empty tiles, or each query in a dense cluster would visit all of them.
            if not tiles[tile_index].remaining_mask:
                tile_areas[tile_index] = 0.0
        return candidates

    return query_tiles


def _scan_shapes(
    indices: Sequence[int], shapes: Sequence[Shape], areas: list[float], query: Shape
) -> list[int]:
    candidates = []
    for index in indices:
        shape = shapes[index]
        if shape.ymin >= query.ymax or shape.ymax <= query.ymin:
            continue
        if shape.xmin < query.xmax and shape.xmax > query.xmin and areas[index] > 0.0:
            candidates.append(index)
    return candidates


class _Tile:
    """The bit masks for the shapes at `indices`."""

    def __init__(self, indices: Sequence[int], shapes: Sequence[Shape], areas: list[float]):
        # `_members[mask.bit_length()]` is the (index, bit) of the highest bit in `mask`.
        self._members = [(0, 0), *zip(indices, _BITS, strict=False)]
        self._areas, self.remaining_mask = areas, (1 << len(indices)) - 1
        tile_shapes = select_items(shapes, indices)
        # Negation turns "max is greater than" into the same test as "min is less than".
        self._prefix_masks = (
            *_build_prefix_masks([shape.xmin for shape in tile_shapes]),
            *_build_prefix_masks([shape.ymin for shape in tile_shapes]),
            *_build_prefix_masks([-shape.xmax for shape in tile_shapes]),
            *_build_prefix_masks([-shape.ymax for shape in tile_shapes]),
        )

    def query_candidates(self, query: Shape) -> list[int]:
        lefts, by_left, tops, by_top, rights, by_right, bottoms, by_bottom = self._prefix_masks
        mask = (
            self.remaining_mask
            & by_left[bisect_left(lefts, query.xmax)]
            & by_top[bisect_left(tops, query.ymax)]
            & by_right[bisect_left(rights, -query.xmin)]
            & by_bottom[bisect_left(bottoms, -query.ymin)]
        )
        members, areas = self._members, self._areas
        candidates = []
        while mask:
            index, bit = members[mask.bit_length()]
            mask ^= bit
            if areas[index] > 0.0:
                candidates.append(index)
            else:
                self.remaining_mask ^= bit
        return candidates


def _build_prefix_masks(edges: list[float]) -> tuple[list[float], list[int]]:
    """Return `(keys, masks)`: `masks[bisect_left(keys, x)]` includes each of `edges` below x."""
    order = sorted(range(len(edges)), key=edges.__getitem__)
    masks = list(accumulate(select_items(_BITS, order), or_, initial=0))
    step = len(edges) // _MAX_MASK_COUNT + 1  # A large tile keeps a sample, to save memory.
    return select_items(edges, order[::step]), [*masks[:-1:step], masks[-1]]


def _partition_into_tiles(indices: Sequence[int], shapes: Sequence[Shape]) -> list[Sequence[int]]:
    """Split `indices` recursively along their longer axis, into up to six parts at each level."""
    if len(indices) <= _MAX_COUNT_PER_TILE:
        return [indices]
    sample = select_items(shapes, indices[:: len(indices) // 16 + 1])
    xs, ys = [shape.xmin for shape in sample], [shape.ymin for shape in sample]
    is_wide = max(xs) - min(xs) > max(ys) - min(ys)
    indices = sorted(indices, key=lambda i: shapes[i].xmin if is_wide else shapes[i].ymin)
    size = ceil(len(indices) / min(6, ceil(len(indices) / _MAX_COUNT_PER_TILE)))
    return [
        tile
        for start in range(0, len(indices), size)
        for tile in _partition_into_tiles(indices[start : start + size], shapes)
    ]


def query_rotated(
    search: Search, shapes: Sequence[Shape], min_iou: float, query: Shape
) -> list[int]:
    """Return the results of `search`, except quads that one axis of `query` separates from it.

    The bounding box of a rotated box overlaps many neighbors that the rotated box does not.
    """
    if isinstance(query, Box):
        return search(query)
    # To cover a ratio t of a convex shape, a match must extend 1 - sqrt(1 - t) of the way into it.
    inset = 0.99 * (1.0 - sqrt(1.0 - min(min_iou, 0.75))) if query._is_convex else 0.0
    tolerance, xmin, ymin, xmax, ymax = (
        query._tolerance,
        query.xmin,
        query.ymin,
        query.xmax,
        query.ymax,
    )
    dx, dy = (xmax - xmin) * inset - tolerance, (ymax - ymin) * inset - tolerance
    indices = search(create_box(xmin + dx, ymin + dy, xmax - dx, ymax - dy, 1.0, validate=False))
    if not indices:
        return indices

    # (u, v) is the normal of the longer of two edges, which has a length because the area is not 0.
    (x1, y1), (x2, y2), (x3, y3), (x4, y4) = query.corners
    length, u, v = max((hypot(u, v), u, v) for u, v in ((y1 - y2, x2 - x1), (y2 - y3, x3 - x2)))
    u, v = u / length, v / length
    low, _, _, high = sorted((u * x1 + v * y1, u * x2 + v * y2, u * x3 + v * y3, u * x4 + v * y4))
    low, high = low + (high - low) * inset - tolerance, high - (high - low) * inset + tolerance

    candidates = []
    for index in indices:
        if type(shape := shapes[index]) is Quad:
            (x1, y1), (x2, y2), (x3, y3), (x4, y4) = shape.corners
            a, b = u * x1 + v * y1, u * x2 + v * y2
            if a > high:
                limit = high + shape._tolerance
                if a > limit and b > limit and u * x3 + v * y3 > limit and u * x4 + v * y4 > limit:
                    continue
            elif a < low:
                limit = low - shape._tolerance
                if a < limit and b < limit and u * x3 + v * y3 < limit and u * x4 + v * y4 < limit:
                    continue
        candidates.append(index)
    return candidates
