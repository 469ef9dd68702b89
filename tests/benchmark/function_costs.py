"""boxlap alone: the time of every function for every container, its scaling, and its memory.

A workload is a function that takes a scene and returns the call to time.
"""

import tracemalloc
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import scenes
import torch
from timing import format_number, measure_min_times, print_table

import boxlap

VOC = {"format": "voc"}
COLUMNS = ("xmin", "ymin", "xmax", "ymax")


def _make_scored_workload(function, **options):
    return lambda rows, scores: partial(function, rows, scores, **VOC, **options)


def _make_unscored_workload(function, **options):
    return lambda rows, _: partial(function, rows, **VOC, **options)


_make_nms_workload = partial(_make_scored_workload, boxlap.non_max_suppression)


def _make_labeled_nms_workload(label_count):
    def make_call(rows, scores):
        return _make_nms_workload(labels=[i % label_count for i in range(len(rows))])(rows, scores)

    return make_call


def _make_pair_workload(function):
    return lambda rows, _: lambda: [function(a, b, **VOC) for a, b in pairwise(rows)]


def _make_fusion_workload(**options):
    def make_call(rows, scores):
        models = [(rows[model::3], scores[model::3]) for model in range(3)]
        return partial(boxlap.fuse_boxes, models, **VOC, **options)

    return make_call


def _make_matching_call(rows, scores):
    return partial(boxlap.match_boxes, rows[::2], rows[1::2], scores=scores[1::2], **VOC)


def _make_evaluation_workload(boxes_per_image, **options):
    def make_call(rows, scores):
        records = scenes.make_records(rows, scores, boxes_per_image)
        return partial(boxlap.evaluate, *records, **VOC, **options)

    return make_call


# The time of these depends on the distribution of the boxes.
SPATIAL_WORKLOADS = {
    "`non_max_suppression`": _make_nms_workload(),
    "... threshold 0.05": _make_nms_workload(iou_threshold=0.05),
    "... threshold 0.2": _make_nms_workload(iou_threshold=0.2),
    "... threshold 0.95": _make_nms_workload(iou_threshold=0.95),
    "... DIoU": _make_nms_workload(measure="diou"),
    "... 1,000 labels": _make_labeled_nms_workload(1000),
    "... `max_boxes=5`": _make_nms_workload(max_boxes=5),
    "... `score_threshold=0.95`": _make_nms_workload(score_threshold=0.95),
    "`suppression_groups`, IoS": _make_scored_workload(boxlap.suppression_groups, measure="ios"),
    "`soft_nms`": _make_scored_workload(boxlap.soft_nms),
    "... linear": _make_scored_workload(boxlap.soft_nms, method="linear"),
    "`overlapping_pairs`": _make_unscored_workload(boxlap.overlapping_pairs),
    "... threshold 0.7": _make_unscored_workload(boxlap.overlapping_pairs, threshold=0.7),
    "`connected_groups`": _make_unscored_workload(boxlap.connected_groups),
    "`fuse_boxes`": _make_fusion_workload(),
    "... threshold 0": _make_fusion_workload(iou_threshold=0),
    "`match_boxes`": _make_matching_call,
    "... without scores": lambda rows, _: partial(boxlap.match_boxes, rows[::2], rows[1::2], **VOC),
    "`evaluate`": _make_evaluation_workload(100),
    "... VOC, one image": _make_evaluation_workload(10**9, protocol="voc"),
}
PAIR_FUNCTIONS = [name for name in boxlap.__all__ if name.startswith(("box_", "inter", "union"))]
LINEAR_WORKLOADS = {
    "`to_boxes`": _make_unscored_workload(boxlap.to_boxes),
    "`convert_boxes`": lambda rows, _: partial(boxlap.convert_boxes, rows, "voc", "coco"),
    "`enclosing_box`": _make_unscored_workload(boxlap.enclosing_box),
    "`draw_boxes`": lambda rows, scores: partial(boxlap.draw_boxes, rows, scores=scores, **VOC),
    "`to_quads`": _make_unscored_workload(boxlap.to_quads),
    "`mean_iou`": lambda rows, _: partial(boxlap.mean_iou, rows, rows, **VOC),
    "`iou_matrix`, 10 columns": lambda rows, _: partial(boxlap.iou_matrix, rows, rows[:10], **VOC),
    "... GIoU": lambda rows, _: partial(boxlap.iou_matrix, rows, rows[:10], measure="giou", **VOC),
    **{f"`{name}`": _make_pair_workload(getattr(boxlap, name)) for name in PAIR_FUNCTIONS},
}
ROW_WISE_WORKLOADS = {"`evaluate`", "... VOC, one image", *(f"`{name}`" for name in PAIR_FUNCTIONS)}
"""These iterate over the rows, so they do not apply to a data frame."""
CONTAINERS = {
    "lists": lambda rows, scores: (rows, scores),
    "`Box`": lambda rows, scores: (boxlap.to_boxes(rows, **VOC), scores),
    "NumPy": lambda rows, scores: (np.array(rows), np.array(scores)),
    "torch": lambda rows, scores: (torch.tensor(rows), torch.tensor(scores)),
    "dicts": lambda rows, scores: ([dict(zip(COLUMNS, r, strict=True)) for r in rows], scores),
    "pandas": lambda rows, scores: (pd.DataFrame(rows, columns=COLUMNS), pd.Series(scores)),
    "polars": lambda rows, scores: (pl.DataFrame(rows, COLUMNS, orient="row"), pl.Series(scores)),
}


def _measure_microseconds_per_box(call, box_count, budget=0.05):
    return format_number(measure_min_times([call], budget)[0] / box_count * 1e6)


def measure_containers():
    """Print the time of every function for each of `CONTAINERS`."""
    list_scenes = [scenes.make_typical_scene(count) for count in (10, 1000, 30_000)]
    inputs = [[convert(*scene) for scene in list_scenes] for convert in CONTAINERS.values()]

    def measure_cell(name, make_call, container_scenes):
        if hasattr(container_scenes[0][0], "columns") and name in ROW_WISE_WORKLOADS:
            return "-"
        return " / ".join(
            _measure_microseconds_per_box(make_call(rows, scores), len(rows))
            for rows, scores in container_scenes
        )

    print_table(
        "Microseconds per box, for 10 / 1,000 / 30,000 boxes",
        ("function", *CONTAINERS),
        (
            (name, *(measure_cell(name, make_call, column) for column in inputs))
            for name, make_call in (SPATIAL_WORKLOADS | LINEAR_WORKLOADS).items()
        ),
    )


def measure_other_inputs():
    """Print the time for quads, tables, per-image dicts and files, and of drawing."""
    with TemporaryDirectory() as directory:
        calls = {n: _make_other_calls(n, Path(directory, str(n))) for n in (100, 30_000)}
        print_table(
            "Microseconds per box",
            ("operation", "100 boxes", "30,000 boxes"),
            (
                (name, *(_measure_microseconds_per_box(calls[n][name], n, 0.1) for n in calls))
                for name in calls[100]
            ),
        )


def _make_other_calls(box_count, directory):
    rotated_rows, scores = scenes.make_rotated_scene(box_count)
    quads = boxlap.to_quads(rotated_rows, format="cxcywh_deg_cw")
    rows, _ = scenes.make_typical_scene(box_count)
    frame = pd.DataFrame(rows, columns=COLUMNS)
    coco_file, results = scenes.make_coco_dataset(box_count // 100)
    per_image_dicts = [
        {"image_id": start // 100}
        | {
            plural: torch.tensor([result[key] for result in results[start : start + 100]])
            for plural, key in (("boxes", "bbox"), ("labels", "category_id"), ("scores", "score"))
        }
        for start in range(0, box_count, 100)
    ]

    directory.mkdir()
    frame.assign(image_id=frame.index // 5).round(2).to_csv(directory / "boxes.csv")
    corners_xml = "".join(f"<{name}>{100 * k}</{name}>" for k, name in enumerate(COLUMNS))
    object_xml = f"<object><name>cat</name><pose>Left</pose><bndbox>{corners_xml}</bndbox></object>"
    for image_id in range(box_count // 5):
        (directory / f"{image_id}.xml").write_text(f"<annotation>{object_xml * 5}</annotation>")
        (directory / f"{image_id}.txt").write_text("3 0.512 0.48 0.25 0.125\n" * 5)

    boxes = boxlap.to_boxes(rows, **VOC)
    pairs = list(pairwise(boxlap.convert_boxes(rows, "voc", "yolo", image_size=(1e5, 1e5))))
    flat_records = [
        dict(zip("xywh", result["bbox"], strict=True))
        | {"image": result["image_id"], "label": result["category_id"], "conf": result["score"]}
        for result in results
    ]

    def draw_images(report):
        return [report.draw(image["id"], 0) for image in coco_file["images"]]

    evaluate = partial(boxlap.evaluate, coco_file, format="coco")
    return {
        "`Box(*row)`": lambda: [boxlap.Box(*row) for row in rows],
        "`Quad(corners)`": lambda: [boxlap.Quad(quad.corners) for quad in quads],
        "`box_iou` of quads": lambda: [boxlap.box_iou(a, b) for a, b in pairwise(quads)],
        "`non_max_suppression` of quads": partial(boxlap.non_max_suppression, quads, scores),
        "`soft_nms` of quads": partial(boxlap.soft_nms, quads, scores),
        "`match_boxes` of quads": partial(boxlap.match_boxes, quads[::2], quads[1::2]),
        "`evaluate` of records": partial(evaluate, results),
        "... of a pandas frame with `bbox`": partial(evaluate, pd.DataFrame(results)),
        "... of a flat pandas frame": partial(evaluate, pd.DataFrame(flat_records)),
        "... of a flat polars frame": partial(evaluate, pl.DataFrame(flat_records)),
        "... of flat records": partial(evaluate, flat_records),
        "... of per-image dicts": partial(evaluate, per_image_dicts),
        "`read_voc`": partial(boxlap.read_voc, directory),
        "`read_yolo`": partial(boxlap.read_yolo, directory, (640, 480)),
        "`read_csv`": partial(boxlap.read_csv, directory / "boxes.csv", **VOC),
        "... of per-image files": partial(
            boxlap.read_csv, directory, format="coco", header=["class", *"xywh"]
        ),
        "`Box.from_points` of four": lambda: [boxlap.Box.from_points(q.corners) for q in quads],
        "... per point of a contour": partial(boxlap.Box.from_points, np.int32(rows)[:, None, :2]),
        "`unletterbox`": lambda: [box.unletterbox((640, 384), (1280, 720)) for box in boxes],
        "`box_iou` of normalized rows": lambda: [boxlap.box_iou(*p, format="yolo") for p in pairs],
        "`evaluate` and `to_records`": lambda: evaluate(results).to_records(0),
        "... and `to_dict`": lambda: evaluate(results).to_dict(),
        "... and `draw` of each image": lambda: draw_images(evaluate(results)),
    }


def measure_scaling():
    """Print each function's highest growth factor and highest time, among the sparse scenes."""
    inputs = {name: (make(3000), make(30_000)) for name, make in scenes.SPARSE_SCENES.items()}

    def measure_row(name, make_call):
        times = {
            scene: measure_min_times([make_call(*small), make_call(*large)], 0.1)
            for scene, (small, large) in inputs.items()
        }
        factors = {scene: large / small for scene, (small, large) in times.items()}
        costs = {scene: large / 30_000 * 1e6 for scene, (_, large) in times.items()}
        maxima = (max(values.items(), key=lambda item: item[1]) for values in (factors, costs))
        return name, *(f"{format_number(value)} ({scene})" for scene, value in maxima)

    print_table(
        "From 3,000 to 30,000 boxes, on the slowest of ten scenes",
        ("function", "growth in time", "microseconds per box"),
        (measure_row(*item) for item in SPATIAL_WORKLOADS.items()),
    )


def measure_dense_clusters():
    """Print the time on scenes in which every box overlaps most others."""
    inputs = {
        f"{name}, {count:,}": make_scene(count)
        for name, make_scene in scenes.DENSE_SCENES.items()
        for count in (300, 3000)
    }

    def measure_row(name, make_call):
        return name, *(
            _measure_microseconds_per_box(make_call(rows, scores), len(rows))
            for rows, scores in inputs.values()
        )

    rows = (measure_row(*item) for item in SPATIAL_WORKLOADS.items())
    print_table("Microseconds per box, on dense clusters", ("function", *inputs), rows)


def _measure_peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure_memory():
    """Print the peak memory of NMS, and the time and memory for a data set of COCO's size."""
    rows = []
    inputs = [tuple(map(np.array, make(30_000))) for make in scenes.SPARSE_SCENES.values()]
    for threshold in (0.5, 0.05):
        make_call = _make_nms_workload(iou_threshold=threshold)
        peak = max(_measure_peak_bytes(make_call(*scene)) for scene in inputs)
        name = f"`non_max_suppression` at {threshold}, from arrays, maximum of ten scenes"
        rows.append((name, f"{peak / 30_000:.0f} bytes per box"))

    evaluate = partial(boxlap.evaluate, *scenes.make_coco_dataset(5000), format="coco")
    cost = f"{measure_min_times([evaluate])[0]:.2f} s, {_measure_peak_bytes(evaluate) / 1e6:.0f} MB"
    rows.append(("`evaluate`, 5,000 images and 500,000 predictions", cost))
    method_arguments = {"best_threshold": (), "hits": (0,), "confusion": (0,), "draw": (1, 0)}
    for name, arguments in method_arguments.items():
        # A report caches intermediate results, so each run needs a new one.
        calls = [partial(getattr(evaluate(), name), *arguments) for _ in range(2)]
        [seconds] = measure_min_times([lambda calls=calls: calls.pop()()], 1e-9)
        rows.append((f"... then `{name}({', '.join(map(str, arguments))})`", f"{seconds:.2f} s"))
    print_table("Memory", ("operation", "cost"), rows)
