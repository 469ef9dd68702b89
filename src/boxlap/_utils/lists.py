"""Selection, sorting and grouping of indices into parallel lists."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from operator import length_hint
from typing import TypeVar

T = TypeVar("T")


def select_items(values: Sequence[T], indices: Iterable[int]) -> list[T]:
    """Return the items of `values` at `indices`."""
    return [values[index] for index in indices]


def filter_by_score(scores: list[float], min_score: float) -> list[int]:
    """Return `[index for index, score in enumerate(scores) if score >= min_score]`."""
    # Few scores pass, so `length_hint` on those is cheaper than `enumerate` on all.
    iterator, last_index = iter(scores), len(scores) - 1
    return [last_index - length_hint(iterator) for score in iterator if score >= min_score]


def sort_by_score(indices: Iterable[int], scores: Sequence[float]) -> list[int]:
    """Return `indices` by descending score. The sort is stable."""
    return sorted(indices, key=scores.__getitem__, reverse=True)


def find_best_match(overlaps: dict[int, float]) -> int:
    """Return the index in `overlaps` with the highest value. Ties go to the lowest index."""
    if len(overlaps) == 1:
        [index] = overlaps
        return index
    return max(sorted(overlaps), key=overlaps.__getitem__)


def group_indices(
    indices: Iterable[int], labels: Sequence[Hashable] | Mapping[int, Hashable]
) -> defaultdict[Hashable, list[int]]:
    """Group `indices` by `labels[index]`, preserving their order."""
    groups = defaultdict(list)
    for index in indices:
        groups[labels[index]].append(index)
    return groups
