"""`mean_iou`: the metric of localization tasks, which have one box in each image."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import fsum
from os import PathLike, fspath
from typing import Any, NamedTuple

from .._geometry.formats import Format, FormatName, parse_format
from .._parsing.column_aliases import has_image_id_column
from .._parsing.containers import materialize_rows, open_rows, validate_length
from .._parsing.labels import parse_labels, require_listed
from .._parsing.rows import BoxLike, parse_rows
from .._parsing.units import validate_same_units
from .._utils.lists import select_items
from .._utils.tables import format_names, get_column_names, get_row_names, is_array
from .._utils.values import format_value, to_builtin
from ..iou import iou
from .image_ids import match_image_ids
from .records import Column, Id, Records, extract_box_records, parse_ids, reject_path


def mean_iou(
    truths: Iterable[BoxLike] | Mapping[Any, BoxLike],
    predictions: Iterable[BoxLike | None] | Mapping[Any, BoxLike | None],
    *,
    format: FormatName | None = None,
) -> float:
    """Return the mean IoU of each ground-truth box with its prediction, for one box per image.

    Args:
        truths: A sequence of boxes, a mapping from image id to box, or records as for `evaluate`.
        predictions: The same form as `truths`. Sequences are paired by index, and the other forms
            by image id. A prediction that is None or absent has IoU 0.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Required for coordinates.

    Raises:
        ValueError: If an image has two boxes, or a prediction's image is not in `truths`.

    >>> mean_iou({"a": (0, 0, 10, 10), "b": (0, 0, 4, 4)}, {"a": (0, 0, 10, 5)}, format="voc")
    0.25
    """
    box_format = parse_format(format)
    if isinstance(truths, Mapping) and isinstance(predictions, Mapping):
        arguments = _parse_mapping(truths, "truths"), _parse_mapping(predictions, "predictions")
    elif isinstance(truths, Mapping) or isinstance(predictions, Mapping):
        raise TypeError("truths and predictions must both be mappings by image id, or neither.")
    else:
        arguments = _parse_sequences(truths, predictions, box_format)
    (truth_ids, truth_rows, background_ids), (ids, rows, _) = arguments
    if not truth_ids:
        raise ValueError("truths is empty: expected at least one box.")
    if ids != truth_ids:
        ids = list(match_image_ids([*truth_ids, *background_ids], ids).values())
        require_listed(
            ids, {*truth_ids, *background_ids}, "predictions has image ids that truths lacks"
        )
    if not is_array(rows.values):
        indices = [index for index, row in enumerate(rows.values) if row is not None]
        ids, rows = select_items(ids, indices), rows.select_rows(indices)

    truth_shapes, shapes = (
        parse_rows(values, box_format, locate) for values, locate in (truth_rows, rows)
    )
    validate_same_units(truth_shapes, shapes)
    truth_by_id = dict(zip(truth_ids, truth_shapes, strict=True))
    ious = [
        iou(truth_by_id[i], shape) for i, shape in zip(ids, shapes, strict=True) if i in truth_by_id
    ]
    return fsum(ious) / len(truth_shapes)


class _ImageBoxes(NamedTuple):
    """One unparsed box for each of `image_ids`. For a sequence, the ids are its indices."""

    image_ids: Sequence[Any]
    boxes: Column
    background_image_ids: Sequence[Id] = ()


def _parse_mapping(boxes: Mapping[Any, Any], name: str) -> _ImageBoxes:
    ids = parse_labels(
        [fspath(key) if isinstance(key, PathLike) else key for key in boxes],
        f"{name} key {{}}".format,
    )
    return _ImageBoxes(
        ids, Column(list(boxes.values()), lambda i: f"{name}[{format_value(ids[i])}]")
    )


def _parse_sequences(
    truths: Any, predictions: Any, format: Format | None
) -> tuple[_ImageBoxes, _ImageBoxes]:
    """Parse two lists or tables, which contain either records or bare boxes."""
    truth_rows = _materialize_argument(truths, format, "truths")
    rows = (
        truth_rows
        if predictions is truths
        else _materialize_argument(predictions, format, "predictions")
    )
    if _are_records(truth_rows) or _are_records(rows):
        truth_records, records = Records(truth_rows, "truths"), Records(rows, "predictions")
        return (
            _parse_records(truth_records, format, records.names, is_truth=True),
            _parse_records(records, format, truth_records.names, is_truth=False),
        )

    truth_boxes, boxes = (
        _parse_bare_boxes(truth_rows, format, "truths"),
        _parse_bare_boxes(rows, format, "predictions"),
    )
    if (
        hasattr(truths, "iloc")
        and hasattr(predictions, "iloc")
        and not truths.index.equals(predictions.index)
    ):
        raise ValueError(
            "truths and predictions have different pandas indexes: if the index identifies the "
            'image, pass predictions.loc[truths.index]; otherwise add an "image_id" column.'
        )
    validate_length(boxes.image_ids, "predictions", truth_boxes.image_ids, "truths")
    return truth_boxes, boxes


def _materialize_argument(source: Any, format: Format | None, name: str) -> Any:
    """Return a table or a 2D array unchanged, and anything else as a list."""
    reject_path(source, name)
    if get_column_names(source):
        return source
    rows = materialize_rows(open_rows(source, format, name))
    # An array is parsed in bulk. A list for each of its rows would trigger garbage collections.
    return rows if is_array(rows) and rows.ndim > 1 else to_builtin(rows)


def _are_records(rows: Any) -> bool:
    names = get_column_names(rows) or (len(rows) and get_row_names(rows[0])) or ()
    return "bbox" in names or has_image_id_column(names)


def _parse_records(
    records: Records, format: Format | None, other_names: Sequence[Hashable], is_truth: bool
) -> _ImageBoxes:
    columns, _, background_image_ids = extract_box_records(
        records, (), format, other_names, is_truth
    )
    ids = parse_ids(columns["image_id"])
    if len(set(ids)) < len(ids):
        [(image_id, box_count)] = Counter(ids).most_common(1)
        raise ValueError(
            f"{records.name} has {box_count} boxes for the image {format_value(image_id)}: "
            "expected one. For several boxes per image, use evaluate."
        )
    return _ImageBoxes(ids, columns["bbox"], background_image_ids)


def _parse_bare_boxes(rows: Any, format: Format | None, name: str) -> _ImageBoxes:
    """Return `rows`, unless they have extra named columns, which may be ids in another order."""
    name_lists = (get_row_names(row) for row in rows if type(row) not in (list, tuple))
    for names in name_lists if isinstance(rows, list | tuple) else [get_column_names(rows)]:
        if format and names and len(names) > len(format.fields):
            raise ValueError(
                f"{name} has the columns {format_names(names)}, but none is a recognized image id: "
                'rename the column that identifies the image to "image_id", or add such a column.'
            )
    return _ImageBoxes(
        range(len(rows)), Column(open_rows(rows, format, name), f"{name}[{{}}]".format)
    )
