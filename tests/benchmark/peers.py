"""boxlap against other libraries. Each `_make_*_calls` gives all of them the same Python data."""

import contextlib
import io
import json
import warnings
from functools import partial

import cv2
import ensemble_boxes
import faster_coco_eval
import hotcoco
import lsnms
import numpy as np
import powerboxes
import pycocotools.coco
import pycocotools.cocoeval
import scenes
import shapely
import supervision
import torch
import torchvision
import ultrafast_pycocotools
import vernier.instance
from timing import format_number, measure_min_times, print_table

import boxlap


def _run_numpy_nms(rows, scores):
    """Run NMS as the common snippet does, with one vectorized step for each kept box."""
    order = np.argsort(scores)[::-1]
    xmin, ymin, xmax, ymax = np.array(rows).T
    areas = (xmax - xmin) * (ymax - ymin)
    kept_indices = []
    while len(order):
        index, order = order[0], order[1:]
        kept_indices.append(index)
        widths = np.minimum(xmax[order], xmax[index]) - np.maximum(xmin[order], xmin[index])
        heights = np.minimum(ymax[order], ymax[index]) - np.maximum(ymin[order], ymin[index])
        intersections = np.maximum(widths, 0) * np.maximum(heights, 0)
        order = order[intersections < 0.5 * (areas[order] + areas[index] - intersections)]
    return kept_indices


def _make_nms_calls(rows, scores):
    def run_supervision():
        detections = supervision.Detections(np.array(rows), confidence=np.array(scores))
        return detections.with_nms(0.5, class_agnostic=True)

    coco_rows = boxlap.convert_boxes(rows, "voc", "coco")
    return {
        "boxlap": lambda: boxlap.non_max_suppression(rows, scores, format="voc"),
        "NumPy loop": lambda: _run_numpy_nms(rows, scores),
        "supervision": run_supervision,
        "torchvision": lambda: torchvision.ops.nms(torch.tensor(rows), torch.tensor(scores), 0.5),
        "OpenCV": lambda: cv2.dnn.NMSBoxes(coco_rows, scores, 0, 0.5),
        "lsnms": lambda: lsnms.nms(np.array(rows) - np.min(rows), np.array(scores), 0.5),
        "powerboxes": lambda: powerboxes.rtree_nms(np.array(rows), np.array(scores), 0.5, 0.0),
    }


def _make_tensor_nms_calls(rows, scores):
    tensors = torch.tensor(rows), torch.tensor(scores)
    return {
        "boxlap": lambda: boxlap.non_max_suppression(*tensors, format="voc"),
        "torchvision": lambda: torchvision.ops.nms(*tensors, 0.5),
    }


def _make_labeled_nms_calls(rows, scores, labels, min_score=0.25):
    def run_torchvision():
        boxes, values, classes = map(torch.as_tensor, (rows, scores, labels))
        mask = values >= min_score
        return torchvision.ops.batched_nms(boxes[mask], values[mask], classes[mask], 0.5)

    def run_supervision():
        detections = supervision.Detections(
            np.asarray(rows), confidence=np.asarray(scores), class_id=np.asarray(labels)
        )
        return detections[detections.confidence >= min_score].with_nms(0.5)

    coco_rows = boxlap.convert_boxes(rows, "voc", "coco")
    coco_rows = coco_rows if isinstance(rows, list) else np.array(coco_rows)
    options = {"format": "voc", "labels": labels, "score_threshold": min_score}
    return {
        "boxlap": lambda: boxlap.non_max_suppression(rows, scores, **options),
        "supervision": run_supervision,
        "torchvision": run_torchvision,
        "OpenCV": lambda: cv2.dnn.NMSBoxesBatched(coco_rows, scores, labels, min_score, 0.5),
    }


def _make_limited_nms_calls(rows, scores, labels):
    """Use the settings of a validation run: scores from 0.001, and at most 300 results."""
    rows, scores, labels = np.float32(rows), np.float32(scores), np.array(labels)
    calls = _make_labeled_nms_calls(rows, scores, labels, 0.001)
    options = {"format": "voc", "labels": labels, "score_threshold": 0.001, "max_boxes": 300}
    return {
        "boxlap": lambda: boxlap.non_max_suppression(rows, scores, **options),
        "torchvision": lambda: calls["torchvision"]()[:300],
        "OpenCV": lambda: calls["OpenCV"]()[:300],
    }


def _make_rotated_nms_calls(rows, scores):
    rects = [(row[:2], row[2:4], row[4]) for row in rows]

    def run_shapely():
        shapes = shapely.polygons([cv2.boxPoints(rect) for rect in rects])
        tree, areas = shapely.STRtree(shapes), shapely.area(shapes)
        is_kept = np.full(len(rows), True)
        for index in np.argsort(scores)[::-1]:
            if is_kept[index]:
                indices = tree.query(shapes[index], predicate="intersects")
                indices = indices[is_kept[indices] & (indices != index)]
                overlaps = shapely.area(shapely.intersection(shapes[indices], shapes[index]))
                is_kept[indices] = overlaps < 0.5 * (areas[indices] + areas[index] - overlaps)
        return np.flatnonzero(is_kept)

    return {
        "boxlap": lambda: boxlap.non_max_suppression(rows, scores, format="cxcywh_deg_cw"),
        "shapely": run_shapely,
        "OpenCV": lambda: cv2.dnn.NMSBoxesRotated(rects, scores, 0, 0.5),
        "powerboxes": lambda: powerboxes.rtree_rotated_nms(
            np.array(rows), np.array(scores), 0.5, 0.0
        ),
    }


def _make_iou_matrix_calls(rows, _):
    a, b = rows[::2], rows[1::2]
    return {
        "boxlap": lambda: boxlap.iou_matrix(a, b, format="voc"),
        "supervision": lambda: supervision.box_iou_batch(np.array(a), np.array(b)).tolist(),
        "torchvision": lambda: torchvision.ops.box_iou(torch.tensor(a), torch.tensor(b)).tolist(),
    }


def _make_giou_matrix_calls(rows, _):
    a, b = rows[::2], rows[1::2]
    compute_giou = torchvision.ops.generalized_box_iou
    return {
        "boxlap": lambda: boxlap.iou_matrix(a, b, format="voc", measure="giou"),
        "torchvision": lambda: compute_giou(torch.tensor(a), torch.tensor(b)).tolist(),
    }


def _normalize_rows(rows):
    """ensemble-boxes requires coordinates from 0 to 1."""
    return ((np.array(rows) - np.min(rows)) / np.ptp(rows)).tolist()


def _make_soft_nms_calls(rows, scores):
    rows, labels = _normalize_rows(rows), [0] * len(rows)
    return {
        "boxlap": lambda: boxlap.soft_nms(rows, scores, format="voc"),
        "ensemble-boxes": lambda: ensemble_boxes.soft_nms([rows], [scores], [labels], method=2),
    }


def _make_fusion_calls(rows, scores):
    columns = _normalize_rows(rows), scores, [0] * len(rows)
    columns = [[column[model::3] for model in range(3)] for column in columns]
    return {
        "boxlap": lambda: boxlap.fuse_boxes(zip(*columns, strict=True), format="voc"),
        "ensemble-boxes": lambda: ensemble_boxes.weighted_boxes_fusion(*columns),
    }


def _load_dataset(coco_class, annotations):
    dataset = coco_class()
    dataset.dataset = annotations
    dataset.createIndex()
    return dataset


def _make_evaluation_calls(annotations, results):
    def run_evaluator(load_dataset, evaluator_class):
        with contextlib.redirect_stdout(io.StringIO()):
            dataset = load_dataset(annotations)
            evaluator = evaluator_class(dataset, dataset.loadRes(list(map(dict, results))), "bbox")
            evaluator.evaluate()
            evaluator.accumulate()
            evaluator.summarize()

    def run_vernier():
        evaluator = vernier.instance.Evaluator(iou=vernier.instance.Bbox())
        return evaluator.evaluate(json.dumps(annotations).encode(), results)

    return {
        "boxlap": lambda: boxlap.evaluate(annotations, results, format="coco"),
        "pycocotools": partial(
            run_evaluator,
            partial(_load_dataset, pycocotools.coco.COCO),
            pycocotools.cocoeval.COCOeval,
        ),
        "faster-coco-eval": partial(
            run_evaluator, faster_coco_eval.COCO, faster_coco_eval.COCOeval_faster
        ),
        "hotcoco": partial(run_evaluator, hotcoco.COCO, hotcoco.COCOeval),
        "ultrafast-pycocotools": partial(
            run_evaluator,
            partial(_load_dataset, ultrafast_pycocotools.COCO),
            ultrafast_pycocotools.COCOeval,
        ),
        "vernier": run_vernier,
    }


def _print_comparison(title, make_calls, inputs):
    def measure_row(name, arguments):
        baseline, *peer_times = measure_min_times(list(make_calls(*arguments).values()))
        ratios = (f"{format_number(seconds / baseline)}x" for seconds in peer_times)
        return name, format_number(baseline * 1e3), *ratios

    _, *peer_names = make_calls(*next(iter(inputs.values())))
    rows = (measure_row(*item) for item in inputs.items())
    print_table(title, ("input", "boxlap, ms", *peer_names), rows)


def _make_scenes(*box_counts):
    return {
        f"{name}, {count:,}": scenes.SPARSE_SCENES[name](count)
        for name in ("typical", "crowded")
        for count in box_counts
    }


def compare_with_peers():
    """Print each peer's time divided by boxlap's. Above 1, boxlap is faster."""
    warnings.simplefilter("ignore")
    _print_comparison("NMS, from lists", _make_nms_calls, _make_scenes(30, 300, 3000, 10_000))
    _print_comparison("NMS, from tensors", _make_tensor_nms_calls, _make_scenes(300, 3000, 100_000))

    outputs = {f"raw output, {n:,}": scenes.make_raw_output(n) for n in (2100, 8400, 25_200)}
    labeled_outputs = outputs | {
        f"{name}, arrays": tuple(map(np.array, output)) for name, output in outputs.items()
    }
    labeled_outputs["45 labels per box, 9,000"] = (*scenes.make_multi_label_output(9000), 0.0)
    _print_comparison("NMS with score_threshold", _make_labeled_nms_calls, labeled_outputs)
    outputs["typical, 30,000"] = (*scenes.make_typical_scene(30_000), [0] * 30_000)
    outputs["60 objects, 30,000"] = (*scenes.make_few_object_scene(30_000), [0] * 30_000)
    _print_comparison("NMS with max_boxes=300, from arrays", _make_limited_nms_calls, outputs)

    rotated_scenes = {f"{n:,}": scenes.make_rotated_scene(n) for n in (300, 3000, 30_000)}
    _print_comparison("Rotated NMS", _make_rotated_nms_calls, rotated_scenes)
    matrix_scenes = _make_scenes(20, 200, 2000)
    _print_comparison(
        "IoU matrix, half by half of the boxes", _make_iou_matrix_calls, matrix_scenes
    )
    _print_comparison("GIoU matrix, likewise", _make_giou_matrix_calls, matrix_scenes)
    _print_comparison("Soft-NMS", _make_soft_nms_calls, _make_scenes(30, 300, 3000))
    _print_comparison("Fusion of three models", _make_fusion_calls, _make_scenes(30, 300, 3000))
    datasets = {f"{n:,} images": scenes.make_coco_dataset(n) for n in (50, 1000)}
    _print_comparison("COCO's twelve metrics", _make_evaluation_calls, datasets)
