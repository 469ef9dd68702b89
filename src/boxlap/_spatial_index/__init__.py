"""The spatial index: which shapes may overlap a query shape, without testing all of them.

The index only returns candidates. It never omits a shape that overlaps enough, and the caller
measures each candidate, so a change here can affect speed but never a result. At a high IoU
threshold the centers of a matching pair are close, and `centers` searches by them. If any overlap
may count, `edges` does the search.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial

from .._utils.lists import group_indices
from ..boxes import Box
from ..quads import Shape
from .centers import MIN_HIGH_IOU, Centers, build_center_search
from .edges import Search, build_edge_search, query_rotated

_REMOVED = -1.0
_MAX_LINEAR_SCAN_COUNT = 8  # For this many shapes of one label, a scan is faster than sorting.


class SpatialIndex:
    """A static index of `shapes`. A query returns indices into `shapes`, among those of one label.

    A query may omit shapes whose IoU with it is below `min_iou`. `query_shapes` are the shapes that
    will be queried, if they differ from `shapes`.
    """

    def __init__(
        self,
        shapes: Sequence[Shape],
        labels: Sequence[Hashable] | None = None,
        min_iou: float = 0.0,
        query_shapes: Sequence[Shape] = (),
    ):
        self._shapes, self._labels = shapes, labels or [None] * len(shapes)
        areas = [shape.area for shape in shapes if isinstance(shape, Box)]
        has_quads = len(areas) < len(shapes) or not {Box}.issuperset(map(type, query_shapes))
        if has_quads:
            areas = [shape.area for shape in shapes]
        self._areas = areas  # Shared with the searches. The area of a removed shape is `_REMOVED`.
        # The center of a quad's bounding box does not bound its IoU.
        centers = (
            Centers(shapes, areas, min_iou) if min_iou >= MIN_HIGH_IOU and not has_quads else None
        )
        self._searches: dict[Hashable, Search] = {}
        for label, indices in _group_by_label(areas, self._labels).items():
            if centers and len(indices) > _MAX_LINEAR_SCAN_COUNT:
                search: Search = build_center_search(indices, centers).query_candidates
            else:
                search = build_edge_search(indices, shapes, areas)
            self._searches[label] = (
                partial(query_rotated, search, shapes, min_iou) if has_quads else search
            )

    def query_candidates(self, shape: Shape, label: Hashable = None) -> list[int]:
        """Return a superset of the indices with `label` whose shapes overlap `shape` enough."""
        search = self._searches.get(label)
        return search(shape) if search and shape.area > 0.0 else []

    def remove_index(self, index: int) -> None:
        """Exclude `index` from all later queries."""
        self._areas[index] = _REMOVED

    def remove_and_query(self, index: int) -> list[int]:
        """Remove `index`, and return the candidates for its shape and label."""
        self._areas[index] = _REMOVED
        shape = self._shapes[index]
        return self._searches[self._labels[index]](shape) if shape.area > 0.0 else []


class DynamicSpatialIndex:
    """An initially empty index whose boxes can move. `boxes` and `labels` determine its layout."""

    def __init__(self, boxes: Sequence[Shape], labels: Sequence[Hashable], min_iou: float):
        centers = Centers(boxes, [_REMOVED] * len(boxes), min_iou, is_dynamic=True)
        self._searches = {
            label: build_center_search(indices, centers)
            for label, indices in _group_by_label([box.area for box in boxes], labels).items()
        }

    def query_candidates(self, box: Shape, label: Hashable) -> list[int]:
        """Return a superset of the indices with `label` whose boxes overlap `box` enough."""
        return self._searches[label].query_candidates(box) if box.area > 0.0 else []

    def upsert_box(self, index: int, box: Shape, label: Hashable) -> None:
        """Store `box` at `index`, replacing any previous box."""
        if box.area > 0.0:
            self._searches[label].upsert_box(index, box)


def _group_by_label(
    areas: list[float], labels: Sequence[Hashable]
) -> Mapping[Hashable, Sequence[int]]:
    indices: Sequence[int] = range(len(areas))
    # Degenerate boxes match nothing, and a padded tensor has thousands of them at one point.
    if not all(areas):
        indices = [index for index in indices if areas[index]]
    if indices and labels.count(labels[0]) == len(labels):
        return {labels[0]: indices}
    return group_indices(indices, labels)
