"""The reader of YOLO labels, which have one file for each image and one line for each object."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from .._geometry.formats import parse_scaled_format
from .._geometry.validation import NotNormalizedError
from .._parsing.constructors import make_shape_factory
from .._parsing.labels import ClassNames, describe_missing_class_name, parse_class_names
from .._utils.files import read_bytes
from .._utils.values import parse_choice
from ..quads import Shape
from .sources import (
    ImageSizes,
    Record,
    Source,
    find_files,
    parse_image_sizes,
    parse_number_cell,
    read_text,
)

_EXPECTED_VALUES = {
    "box": "4 numbers",
    "pose": "4 numbers and then keypoints",
    "polygon": "4 numbers or at least 3 points",
    "quad": "4 points",
}
_CLASS_LIST_NAMES = ("classes.txt", "labels.txt")
_LABEL_LINE = re.compile(rb"(?m)^\W*\d[\d.e+]*([ \t]+[-\d.][-+\d.e]*){4}")


def read_yolo(
    source: Source,
    image_size: ImageSizes,
    *,
    names: ClassNames | None = None,
    score: Literal["last", "second"] | str | None = None,
    shape: Literal["box", "pose", "polygon", "quad"] | str = "box",
) -> list[Record]:
    """Return a record for each line of YOLO labels: a class, and a normalized center and size.

    A record has `image_id` (the file's stem), `category_id` and `bbox` (a `Box`, in pixels).

    Args:
        source: A text file, a directory of them, or a list of them.
        image_size: (width, height), or a mapping or function that returns it for an image id. Pass
            (1, 1) to keep the coordinates normalized.
        names: The name of each class number, as a list or a mapping.
        score: The field that holds the score, if there is one: "last" (Ultralytics) or "second".
        shape: "box"; "pose" to ignore the fields after the box; "polygon" for the bounding box of
            three or more points; or "quad" for four points, as a `Quad`.

    Raises:
        ValueError: If a line is malformed or a file exceeds 256 MiB. The message names the line.
    """
    get_size, class_names = parse_image_sizes(image_size), parse_class_names(names)
    score_index = None if score is None else parse_choice(score, "score", {"last": -1, "second": 0})
    parse_choice(shape, "shape", _EXPECTED_VALUES)
    shape, records = shape.lower(), []
    for image_id, path in find_files(source, ".txt", _is_class_list).items():
        lines = read_text(path, None, "save it in that encoding").splitlines()
        rows = [(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()]
        # An image without objects needs no size.
        parse_shape = _make_shape_parser(shape, get_size(image_id) if rows else (1, 1))
        for line_number, (class_cell, *cells) in rows:
            try:
                record = {
                    "image_id": image_id,
                    "category_id": _parse_class(class_cell, class_names),
                }
                score_cell = cells.pop(score_index) if cells and score_index is not None else None
                record["bbox"] = parse_shape(cells)
                if score_cell is not None:
                    record["score"] = _parse_score(score_cell, shape)
                records.append(record)
            except ValueError as error:
                raise _make_line_error(path, line_number, lines[line_number - 1], error) from None
    return records


def _is_class_list(path: str) -> bool:
    """Return whether `path` lists class names, unlike the labels of an image named "labels"."""
    return os.path.basename(path).lower() in _CLASS_LIST_NAMES and not _LABEL_LINE.search(
        read_bytes(path)
    )


@lru_cache(maxsize=16)  # The images of a data set rarely have many different sizes.
def _make_shape_parser(shape: str, image_size: tuple[float, float]) -> Callable[[list[str]], Shape]:
    """Return the function that converts the normalized cells of a line to a shape in pixels."""
    decode_yolo, decode_corners, decode_quad = (
        make_shape_factory(parse_scaled_format(name, image_size))
        for name in ("yolo", "voc_normalized", "quad_normalized")
    )
    hint = 'for a score, pass score="last" or "second"; ' + (
        "for a track id, remove that field from the file"
        if shape in ("quad", "polygon")  # "pose" would read the first two points as a box.
        else 'for keypoints after a box, shape="pose"; for points only, shape="polygon" or "quad"'
    )

    def parse_shape(cells: list[str]) -> Shape:
        row = [
            parse_number_cell(cell, "a value") for cell in (cells[:4] if shape == "pose" else cells)
        ]
        if shape == "quad" and len(row) == 8:
            return decode_quad(*row)
        if shape != "quad" and len(row) == 4:
            return decode_yolo(*row)
        if shape == "polygon" and len(row) >= 6 and len(row) % 2 == 0:
            xs, ys = row[::2], row[1::2]
            box = decode_corners(min(xs), min(ys), max(xs), max(ys))
            if 2.0 in row:
                is_pose = 2.0 in row[:-1] or len(row) % 3 == 1  # Otherwise it is a track id.
                raise ValueError(
                    "expected normalized coordinates, not 2; "
                    + ('for keypoints, pass shape="pose"' if is_pose else hint)
                )
            return box
        raise ValueError(
            f"expected {_EXPECTED_VALUES[shape]} besides the class and any score, not {len(row)} "
            f"numbers; {hint}"
        )

    return parse_shape


def _parse_score(text: str, shape: str) -> float:
    score = parse_number_cell(text, "the score")
    if not 0.0 <= score <= 1.0:
        hint = (
            "remove that field from the file"
            if shape in ("quad", "polygon")
            else 'pass shape="pose" and no score= to ignore all fields after the box'
        )
        raise ValueError(f"the score is {text}; expected 0 to 1. If it is a track id, {hint}")
    return score


def _parse_class(text: str, class_names: dict[Any, Any] | None) -> Any:
    number = parse_number_cell(text, "the class")
    if number < 0 or not number.is_integer():
        raise ValueError(f"the class is {text}; expected a non-negative integer")
    if class_names is None:
        return int(number)
    if number not in class_names:
        raise ValueError(f"the class is {text}; {describe_missing_class_name(number, class_names)}")
    return class_names[number]


def _make_line_error(path: str, line_number: int, line: str, error: ValueError) -> ValueError:
    line, problem = " ".join(line.split()), str(error)
    if "," in line:
        problem = "it contains commas; separate the numbers with spaces, and use decimal points"
    elif isinstance(error, NotNormalizedError):
        problem = (
            "expected normalized coordinates; divide pixels by the image's width and height, and "
            "remove any track id"
        )
    excerpt = line if len(line) <= 60 else line[:57] + "..."
    return ValueError(f"{path}, line {line_number} ({excerpt!r}): {problem}.")
