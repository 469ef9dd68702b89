"""Pairwise overlap of many boxes: as a dense matrix, or as a list of the overlapping pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Literal

from .._geometry.formats import FormatName, reject_normalized_format
from .._parsing.rows import BoxesLike, parse_shapes, parse_two_shape_lists, require_boxes
from .._spatial_index import SpatialIndex
from .._utils.values import parse_choice, parse_float
from ..iou import ciou, diou, giou, intersection_area, ioa, ios, iou
from ..quads import Shape

MeasureName = Literal["iou", "ios", "ioa", "giou", "diou", "ciou"] | str
Formula = Callable[..., float]
Pair = tuple[int, int, float]

_MAX_CELL_COUNT = 100_000_000
_MAX_PAIR_COUNT = 5_000_000
_MAX_PAIRS_PER_BOX = 100
# These formulas are 0 for disjoint boxes, so a spatial index can skip most pairs.
_SPARSE_FORMULAS: dict[str, Formula] = {"iou": iou, "ios": ios, "ioa": ioa}
_FORMULAS: dict[str, Formula] = _SPARSE_FORMULAS | {"giou": giou, "diou": diou, "ciou": ciou}


def iou_matrix(
    a: BoxesLike, b: BoxesLike, *, format: FormatName | None = None, measure: MeasureName = "iou"
) -> list[list[float]]:
    """Return the pairwise IoU, `[[box_iou(p, q) for q in b] for p in a]`, bit for bit.

    Args:
        a: `Box` or `Quad` objects, or rows of coordinates in a list, array, tensor or table.
        b: The boxes of the matrix's columns, in any of the same forms.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        measure: "iou", "giou", "diou", "ciou", "ios" or "ioa".

    Raises:
        ValueError: If the matrix has more than 100 million cells. Use `overlapping_pairs` then.

    >>> iou_matrix([(0, 0, 10, 10)], [(0, 0, 10, 5), (50, 50, 60, 60)], format="voc")
    [[0.5, 0.0]]
    """
    formula = parse_choice(measure, "measure", _FORMULAS)
    if formula is diou or formula is ciou:
        reject_normalized_format(format, f'measure="{measure}"')
    rows, columns = parse_two_shape_lists(a, b, format)
    if len(rows) * len(columns) > _MAX_CELL_COUNT:
        raise ValueError(
            f"a has {len(rows):,} boxes and b has {len(columns):,}: expected a matrix of at most "
            f"{_MAX_CELL_COUNT:,} cells. Use overlapping_pairs, which omits disjoint pairs."
        )
    if formula not in _SPARSE_FORMULAS.values():
        require_boxes(rows, "a[{}]".format, f'measure="{measure}"')
        require_boxes(columns, "b[{}]".format, f'measure="{measure}"')
        return [[formula(row, column) for column in columns] for row in rows]
    spatial_index = SpatialIndex(columns)
    # Allocate each row just before filling it, or the garbage collector would traverse every cell.
    matrix = [[0.0] for _ in rows]
    for row, values in zip(rows, matrix, strict=True):
        values *= len(columns)
        for j in spatial_index.query_candidates(row):
            values[j] = formula(row, columns[j])
    return matrix


def overlapping_pairs(
    a: BoxesLike,
    b: BoxesLike | None = None,
    *,
    format: FormatName | None = None,
    measure: Literal["iou", "ios", "ioa"] | str = "iou",
    threshold: float = 0.0,
) -> list[Pair]:
    """Return the sorted (i, j, overlap) of each pair `a[i]`, `b[j]` that intersects.

    Args:
        a: `Box` or `Quad` objects, or rows of coordinates in a list, array, tensor or table.
        b: The other boxes. By default, the pairs are those within `a`, with i < j.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.
        measure: "iou", "ios" or, only with `b`, "ioa".
        threshold: The minimum overlap of a pair.

    Raises:
        ValueError: If there are more than 5 million pairs, and more than 100 for each box.

    >>> overlapping_pairs([(0, 0, 10, 10), (50, 50, 60, 60), (0, 0, 10, 5)], format="voc")
    [(0, 2, 0.5)]
    """
    formula = parse_choice(measure, "measure", _SPARSE_FORMULAS)
    threshold = parse_float(threshold, "threshold", minimum=0, maximum=1)
    min_iou = threshold if formula is iou else 0.0  # IoS and IoA can be high at any IoU.
    if b is not None:
        shapes, other_shapes = parse_two_shape_lists(a, b, format)
        candidates = map(SpatialIndex(other_shapes, None, min_iou, shapes).query_candidates, shapes)
    elif formula is ioa:
        raise ValueError('measure = "ioa" depends on the order of a pair: pass b, or use "ios".')
    else:
        shapes = other_shapes = parse_shapes(a, format, "a")
        candidates = map(SpatialIndex(shapes, None, min_iou).remove_and_query, range(len(shapes)))
    box_count = len(shapes) + (0 if b is None else len(other_shapes))
    return collect_pairs(shapes, other_shapes, candidates, formula, threshold, box_count)


def collect_pairs(
    shapes: list[Shape],
    other_shapes: list[Shape],
    candidate_lists: Iterable[list[int]],
    formula: Formula,
    threshold: float,
    box_count: int,
) -> list[Pair]:
    """Return (i, j, overlap) for each match of `shapes[i]` among its candidates `other_shapes[j]`.

    Raises ValueError if the number of pairs exceeds the memory limit for `box_count` boxes.
    """
    max_pair_count = max(_MAX_PAIR_COUNT, _MAX_PAIRS_PER_BOX * box_count)
    pairs: list[Pair] = []
    for i, candidates in enumerate(candidate_lists):
        if candidates:
            matches = find_matches(shapes[i], other_shapes, sorted(candidates), formula, threshold)
            pairs += zip(repeat(i), matches, matches.values())
        if len(pairs) > max_pair_count:
            raise ValueError(
                f"more than {max_pair_count:,} pairs of these {box_count:,} boxes overlap: "
                "increase the threshold, or apply non_max_suppression first."
            )
    return pairs


def find_matches(
    shape: Shape,
    other_shapes: Sequence[Shape],
    candidates: Iterable[int],
    formula: Formula,
    threshold: float,
) -> dict[int, float]:
    """Return the overlap of each candidate that intersects `shape` and reaches `threshold`.

    `candidates` and the keys of the result are indices into `other_shapes`.
    """
    overlaps = {}
    for index in candidates:
        overlap = formula(shape, other_shapes[index])
        # The second test excludes disjoint boxes, whose overlap of 0 reaches a threshold of 0.
        if overlap >= threshold and (overlap or intersection_area(shape, other_shapes[index])):
            overlaps[index] = overlap
    return overlaps
