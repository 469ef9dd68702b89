"""Reduce a real detector's raw output for one image to one box per object, and draw the result."""

import csv
from collections.abc import Sequence
from pathlib import Path

from boxlap import Drawing, draw_boxes, non_max_suppression, to_boxes

SAMPLES_DIRECTORY = Path(__file__).parent / "samples"

with (SAMPLES_DIRECTORY / "coffee.csv").open(newline="", encoding="utf-8") as file:
    rows = list(csv.DictReader(file))
corners = [[float(row[name]) for name in ("xmin", "ymin", "xmax", "ymax")] for row in rows]
boxes = to_boxes(corners, format="xyxy")
scores = [float(row["score"]) for row in rows]
labels = [row["label"] for row in rows]

kept_indices = non_max_suppression(boxes, scores, labels=labels, score_threshold=0.5)


def draw_detections(indices: Sequence[int]) -> Drawing:
    """Return a drawing of the detections at `indices`."""
    return draw_boxes(
        [boxes[i] for i in indices],
        labels=[labels[i] for i in indices],
        scores=[scores[i] for i in indices],
        image=SAMPLES_DIRECTORY / "coffee.jpg",
        image_size=(600, 400),
    )


if __name__ == "__main__":
    print(f"Kept {len(kept_indices)} of {len(boxes)} boxes:")
    for index in kept_indices:
        print(f"  {labels[index]:12} {scores[index]:.3f} {boxes[index].to_voc()}")
    draw_detections(kept_indices).save("coffee.svg")
    print("Saved the drawing as coffee.svg.")
