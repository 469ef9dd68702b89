"""The index returns few candidates. The tests of its callers show that it omits no match."""

import random

import pytest
from strategies import make_large_scene

from boxlap import Box, box_iou, enclosing_box, to_quads
from boxlap._spatial_index import DynamicSpatialIndex, SpatialIndex, centers, edges

HUGE_BOX = Box(-1e6, -1e6, 1e6, 1e6)


def make_grid(column_count):
    """Return a square grid of 8 by 8 boxes with a pitch of 10."""
    offsets = range(0, 10 * column_count, 10)
    return [Box.from_coco(x, y, 8, 8) for y in offsets for x in offsets]


def compute_part_areas(boxes, parts):
    return [enclosing_box(boxes[index] for index in part).area for part in parts]


@pytest.fixture
def visit_counter(monkeypatch):
    """Count the strips that queries cross, and the entries that they test."""

    class CountingList(list):
        visit_count = 0

        def __getitem__(self, index):
            items = super().__getitem__(index)
            CountingList.visit_count += len(items) if isinstance(index, slice) else 0
            return items

    def initialize_strips(strips, *arguments, original=centers.Strips.__init__):
        original(strips, *arguments)
        strips._strips = CountingList((xs, CountingList(ids)) for xs, ids in strips._strips)

    monkeypatch.setattr(centers.Strips, "__init__", initialize_strips)
    return CountingList


@pytest.mark.parametrize("column_count", [5, 15, 60])
def test_query_at_high_iou_excludes_other_locations_and_sizes(column_count):
    boxes = make_grid(column_count)
    index = SpatialIndex([*boxes, *(box.pad(-3) for box in boxes), HUGE_BOX], None, 0.5)
    assert [index.query_candidates(box) for box in boxes] == [[i] for i in range(len(boxes))]
    assert index.query_candidates(HUGE_BOX) == [2 * len(boxes)]


@pytest.mark.parametrize("column_count", [5, 15, 60])
def test_query_at_zero_iou_is_selective_despite_huge_and_degenerate_boxes(column_count):
    boxes, point = make_grid(column_count), Box(4, 4, 4, 4)
    index = SpatialIndex([*boxes, HUGE_BOX, *[point] * 99])
    assert max(len(index.query_candidates(box)) for box in boxes) <= 9
    assert index.query_candidates(point) == []


@pytest.mark.parametrize("min_iou", [0, 0.5])
@pytest.mark.parametrize("column_count", [2, 15, 40])
def test_query_excludes_removed_boxes(column_count, min_iou):
    boxes = make_grid(column_count)
    index = SpatialIndex(boxes * 2, None, min_iou)
    for i in range(len(boxes)):
        index.remove_index(i)
    assert all(i in index.query_candidates(box) for i, box in enumerate(boxes, len(boxes)))
    assert min(min(index.query_candidates(box)) for box in boxes * 2) == len(boxes)


@pytest.mark.parametrize(
    ("tall_tenths", "flat_origin"), [(2, (-900, 0)), (5, (-900, 0)), (8, (0, 9000))], ids=str
)
@pytest.mark.parametrize("index_type", [SpatialIndex, DynamicSpatialIndex])
def test_query_visits_few_entries_among_tall_and_flat_boxes(
    visit_counter, tall_tenths, flat_origin, index_type
):
    x, y = flat_origin
    boxes = [
        Box.from_coco(i, i, 0.5, 4000)
        if i % 10 < tall_tenths
        else Box.from_coco(x, y + i, 800, 0.5)
        for i in range(4000)
    ]
    index = index_type(boxes, [None] * 4000, 0.5)
    for i, box in enumerate(boxes if index_type is DynamicSpatialIndex else ()):
        index.upsert_box(i, box, None)
    assert [index.query_candidates(box, None) for box in boxes] == [[i] for i in range(4000)]
    assert 4000 < visit_counter.visit_count < 4000 * 60


def test_partition_by_size_limits_length_of_dynamic_strips(monkeypatch):
    monkeypatch.setattr(centers, "_MAX_DYNAMIC_LAYER_COUNT", 1000)
    boxes = [Box.from_coco(-10 * i, 0, 8, 8) for i in range(3000)]
    parts = centers._partition_by_size(range(3000), centers.Centers(boxes, [], 0.5, True))
    assert compute_part_areas(boxes, parts) == [9998 * 8] * 3


@pytest.mark.parametrize(("column_count", "row_count"), [(64, 64), (4096, 1), (1, 4096)])
def test_partition_into_tiles_groups_adjacent_boxes(column_count, row_count):
    boxes = [Box.from_coco(x, y, 1, 1) for x in range(column_count) for y in range(row_count)]
    random.Random(0).shuffle(boxes)
    assert compute_part_areas(boxes, edges._partition_into_tiles(range(4096), boxes)) == [1024] * 4


def test_dynamic_query_is_not_widened_by_distant_huge_box():
    boxes = [*make_grid(20), Box.from_coco(-5e4, 5e4, 1e5, 1e4)]
    index = DynamicSpatialIndex(boxes, [None] * 401, 0.0)
    assert index.query_candidates(boxes[0], None) == []
    for i, box in enumerate(boxes):
        index.upsert_box(i, box, None)
    assert max(len(index.query_candidates(box, None)) for box in boxes) == 1


def test_upsert_box_moves_box():
    boxes = make_grid(20)
    index = DynamicSpatialIndex(boxes, [None] * 400, 0.0)
    for i, box in [*enumerate(boxes), (0, boxes[-1])]:
        index.upsert_box(i, box, None)
    assert index.query_candidates(boxes[0], None) == []
    assert sorted(index.query_candidates(boxes[-1], None)) == [0, 399]


@pytest.mark.parametrize(("offset", "min_iou"), [(8, 0), (5.5, 0.5)])
@pytest.mark.parametrize("size_and_angle", [(100, 10, 45), (10, 100, -45)], ids=str)
def test_query_excludes_adjacent_rotated_boxes(offset, min_iou, size_and_angle):
    rows = [(offset * i, -offset * i, *size_and_angle) for i in range(40)]
    quads = to_quads(rows, format="cxcywh_deg_cw")
    index = SpatialIndex(quads, None, min_iou)
    assert [index.query_candidates(quad) for quad in quads] == [[i] for i in range(40)]


@pytest.mark.parametrize("min_iou", [0, 0.1, 0.7])
def test_dynamic_query_includes_all_matches_among_mixed_sizes(deep_index, min_iou):
    boxes, _ = make_large_scene(120)
    index = DynamicSpatialIndex(boxes, [None] * 120, min_iou)
    for i, box in enumerate(boxes):
        index.upsert_box(i, box, None)
    for box in boxes:
        matches = {i for i, other in enumerate(boxes) if 0 < box_iou(box, other) >= min_iou}
        assert matches <= set(index.query_candidates(box, None))


def test_layer_extent_covers_its_boxes():
    boxes = [Box(5, 0, 7, 0.5), Box(-3, 0, -2.75, 9), Box(1, 0, 2, 3)]
    extent = centers._LayerExtent(range(3), centers.Centers(boxes, [], 0.5))
    expected = {"xmin": -3, "xmax": 7, "min_height": 0.5, "max_height": 9, "max_width": 2}
    assert vars(extent) == expected
