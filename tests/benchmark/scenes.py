"""Seeded inputs of any size. A scene is VOC rows and their scores, at a constant density."""

import math
import random


def _sample_detection(rng, x, y, width, height, noise=0.1):
    """Return noisy corners of the object that is centered on (`x`, `y`)."""
    x1, x2 = (x + width * rng.gauss(offset, noise) for offset in (-0.5, 0.5))
    y1, y2 = (y + height * rng.gauss(offset, noise) for offset in (-0.5, 0.5))
    return [min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)]


def _make_scene_factory(sample_object, boxes_per_object=8):
    """Return a function from a box count to a scene.

    `sample_object(rng, extent)` returns (cx, cy, width, height), where `extent` is the square root
    of the number of objects.
    """

    def make_scene(box_count):
        rng = random.Random(box_count)
        object_count = math.ceil(box_count / boxes_per_object)
        objects = [sample_object(rng, math.sqrt(object_count)) for _ in range(object_count)]
        rows = [_sample_detection(rng, *rng.choice(objects)) for _ in range(box_count)]
        return rows, [rng.random() for _ in rows]

    return make_scene


def _sample_center(rng, extent, spacing):
    return rng.uniform(0, extent * spacing), rng.uniform(0, extent * spacing)


def _sample_typical_object(rng, extent, spacing=110):
    width = rng.lognormvariate(4, 0.5)
    return *_sample_center(rng, extent, spacing), width, width * rng.lognormvariate(0, 0.4)


def _sample_perspective_object(rng, extent):
    size = 3 * 100 ** rng.random()
    return rng.uniform(0, extent * extent * size / 2), 10 * size, size, 2.5 * size


def _sample_small_or_large_object(rng, extent):
    x, y = _sample_center(rng, extent, 1)
    return (x * 900, y * 900, 600, 600) if rng.random() < 0.6 else (-x * 5, y * 5, 3, 3)


def _sample_wide_or_tall_object(rng, extent):
    offset = rng.uniform(0, 4 * extent * extent)
    return (-1000, offset, 900, 2) if rng.random() < 0.5 else (offset, 0, 2, 900)


def _sample_clustered_or_small_object(rng, extent):
    if rng.random() < 0.8:
        return 0, 0, 50 * extent, 50 * extent
    return *_sample_center(rng, extent, 9), 4, 4


def _make_sliding_window_scene(box_count):
    """Return boxes of one size with equal scores, in row-major order."""
    cells = (divmod(i, math.isqrt(box_count)) for i in range(box_count))
    return [[8.0 * x, 8.0 * y, 8.0 * x + 16, 8.0 * y + 16] for y, x in cells], [0.5] * box_count


def _make_padded_scene(box_count):
    rows, scores = make_typical_scene(box_count // 4)
    padding_count = box_count - len(rows)
    return rows + [[0.0] * 4] * padding_count, scores + [0.0] * padding_count


make_typical_scene = _make_scene_factory(_sample_typical_object)
make_crowded_scene = _make_scene_factory(
    lambda rng, extent: _sample_typical_object(rng, extent, spacing=30), boxes_per_object=4
)
make_few_object_scene = _make_scene_factory(_sample_typical_object, boxes_per_object=500)

# Each box overlaps a bounded number of others, so every function can be near-linear.
SPARSE_SCENES = {
    "typical": make_typical_scene,
    "crowded": make_crowded_scene,
    "no duplicates": _make_scene_factory(_sample_typical_object, boxes_per_object=1),
    "perspective": _make_scene_factory(_sample_perspective_object),
    "small and large": _make_scene_factory(_sample_small_or_large_object),
    "wide and tall": _make_scene_factory(_sample_wide_or_tall_object),
    "one row": _make_scene_factory(lambda rng, extent: (rng.uniform(0, 60 * extent**2), 0, 40, 40)),
    "one column": _make_scene_factory(
        lambda rng, extent: (0, rng.uniform(0, 30 * extent**2), 300, 15)
    ),
    "sliding window": _make_sliding_window_scene,
    "padded": _make_padded_scene,
}
# The number of overlapping pairs is quadratic in the number of boxes.
DENSE_SCENES = {
    "cluster": _make_scene_factory(lambda rng, extent: (0, 0, 100, 100)),
    "cluster and small boxes": _make_scene_factory(_sample_clustered_or_small_object),
}


def make_raw_output(box_count):
    """Return a one-stage detector's rows, scores and labels. One score in 40 is at least 0.25."""
    rng = random.Random(box_count)
    rows, scores = make_typical_scene(box_count // 40)
    detections = [(row, 0.25 + score / 2) for row, score in zip(rows, scores, strict=True)]
    background_rows, _ = make_crowded_scene(box_count - len(detections))
    detections += [(row, rng.random() / 50) for row in background_rows]
    rng.shuffle(detections)
    rows, scores = map(list, zip(*detections, strict=True))
    return rows, scores, [int(ymin // 100) % 80 for _, ymin, _, _ in rows]


def make_multi_label_output(box_count, label_count=45):
    """Return rows, scores and labels in which each box occurs once for every label."""
    rng = random.Random(box_count)
    unique_rows, _ = make_crowded_scene(box_count // label_count)
    rows = [list(row) for row in unique_rows for _ in range(label_count)]
    return rows, [rng.random() for _ in rows], [i % label_count for i in range(len(rows))]


def make_rotated_scene(box_count):
    """Return six (cx, cy, w, h, degrees) for each of many adjacent objects, and their scores."""
    rng = random.Random(box_count)
    rows = []
    for index in range(box_count):
        grid_y, grid_x = divmod(index // 6, 2 * math.isqrt(box_count // 6 + 1))
        truth = 30 * grid_x, 60 * grid_y, 46, 19, 55 if grid_y % 2 else -55
        rows.append([rng.gauss(value, 1.5) for value in truth])
    return rows, [rng.random() for _ in rows]


def _get_xmin(row):
    return row["xmin"] if isinstance(row, dict) else float(row[0])


def make_records(rows, scores, boxes_per_image=100, class_count=20):
    """Return a scene as ground truth and predictions. Every tenth box is in both."""
    rng = random.Random(len(rows))
    truths, predictions = [], []
    for rank, index in enumerate(sorted(range(len(rows)), key=lambda i: _get_xmin(rows[i]))):
        record = {
            "image_id": rank // boxes_per_image,
            "category_id": int(rng.paretovariate(1)) % class_count,
            "bbox": rows[index],
        }
        predictions.append({**record, "score": scores[index]})
        if rank % 10 == 0:
            truths.append(record)
    return truths, predictions


def make_coco_dataset(image_count):
    """Return a COCO file and results: 80 classes, about 7 objects and 100 predictions per image."""
    rng = random.Random(image_count)
    annotations, results = [], []

    def sample_object():
        width = min(rng.lognormvariate(4, 1), 600)
        geometry = *_sample_center(rng, 1, 600), width, width * rng.lognormvariate(0, 0.4)
        return int(80 ** rng.random()), geometry

    def make_record(image_id, category_id, geometry, noise):
        xmin, ymin, xmax, ymax = _sample_detection(rng, *geometry, noise)
        bbox = [round(value, 1) for value in (xmin, ymin, xmax - xmin, ymax - ymin)]
        return {"image_id": image_id, "category_id": category_id, "bbox": bbox}

    for image_id in range(image_count):
        objects = [sample_object() for _ in range(rng.randint(1, 13))]
        for instance in objects:
            truth = make_record(image_id, *instance, 0)
            truth["id"], truth["area"] = len(annotations) + 1, math.prod(truth["bbox"][2:])
            annotations.append({**truth, "iscrowd": int(rng.random() < 0.01)})
            result = make_record(image_id, *instance, 0.06)
            results.append({**result, "score": rng.betavariate(4, 2)})
        for _ in range(100 - len(objects)):
            instance = rng.choice(objects) if rng.random() < 0.5 else sample_object()
            result = make_record(image_id, *instance, 0.25)
            results.append({**result, "score": rng.betavariate(1, 8)})
    return {
        "info": {},
        "images": [{"id": i, "width": 640, "height": 640} for i in range(image_count)],
        "categories": [{"id": i, "name": str(i)} for i in range(1, 81)],
        "annotations": annotations,
    }, results
