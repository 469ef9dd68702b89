"""Readers of annotation files. They return records for `evaluate`, `mean_iou` or a data frame."""

from .csv_reader import read_csv
from .voc import read_voc
from .yolo import read_yolo

__all__ = ["read_csv", "read_voc", "read_yolo"]
