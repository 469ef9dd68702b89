"""An argument of `evaluate` or `mean_iou` as columns, whether it has records, a table or images."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from itertools import accumulate, chain, repeat
from numbers import Number
from os import PathLike, fspath
from typing import Any, NamedTuple

from .._geometry.formats import Format
from .._parsing.column_aliases import COLUMN_ALIASES, is_open_images_flag, resolve_column
from .._parsing.containers import materialize_rows, open_column, open_rows, validate_pandas_indexes
from .._parsing.coordinate_columns import (
    describe_rotation_conflict,
    has_coordinate_names,
    is_empty_bbox_cell,
    is_rotated_bbox,
    iter_column_conflicts,
    parse_bbox_string,
    resolve_box_columns,
)
from .._parsing.labels import parse_labels
from .._utils.lists import select_items
from .._utils.tables import format_names, get_column_names, get_table_column
from .._utils.values import (
    LocationFormatter,
    add_error_location,
    format_value,
    is_null,
    parse_float,
    parse_sequence,
    to_builtin,
)
from ..boxes import Box
from ..quads import Quad

Id = int | float | str
Entries = dict[Id, Mapping[str, Any]]
"""The "images" or "categories" of a COCO file, by id."""

_ID_TYPES = (int, str, Number)
_PER_IMAGE_KEYS = {"bbox": "boxes", "category_id": "labels", "score": "scores"}
_MISSING_COLUMN_HINTS = {
    "bbox": 'Put the boxes in "{key}", or name their columns xmin, ymin, xmax and ymax or similar.',
    "image_id": 'Rename the column that identifies the image to "{key}".',
    "category_id": 'Rename the class column to "{key}", or to ignore classes pass '
    "class_agnostic=True.",
    "score": 'Add each prediction\'s confidence as "{key}": AP depends on the ranking.',
}
"""The hint for each required column. All other columns are optional."""


class Column(NamedTuple):
    """Unparsed values, with the location of each in the caller's input."""

    values: list[Any]
    locate: LocationFormatter

    def select_rows(self, indices: Sequence[int]) -> "Column":
        """Return the values at `indices`, with their original locations."""
        return Column(select_items(self.values, indices), lambda i: self.locate(indices[i]))


class BoxRecords(NamedTuple):
    """The boxes of one argument. Each of `columns` has one item for each box."""

    columns: dict[str, Column]
    """By canonical name. The values of an absent optional column are None."""
    input_indices: Sequence[int]
    background_image_ids: list[Id]
    """The ids of images that the argument names, but that may have no box."""

    def remove_rows(self, indices: Collection[int]) -> "BoxRecords":
        """Return the records without the rows at `indices`, whose images become backgrounds."""
        if not indices:
            return self
        kept_indices = sorted(set(range(len(self.input_indices))).difference(indices))
        image_column = self.columns["image_id"]
        named_indices = [index for index in indices if not is_null(image_column.values[index])]
        return BoxRecords(
            {key: column.select_rows(kept_indices) for key, column in self.columns.items()},
            select_items(self.input_indices, kept_indices),
            self.background_image_ids + parse_ids(image_column.select_rows(named_indices)),
        )


class Records:
    """Column access to a table or an iterable of dicts, which errors call `name`."""

    def __init__(self, source: Any, name: str):
        reject_path(source, name)
        self.name, self._table, self._columns = name, source, dict[int, list[Any]]()
        self._rows: list[Mapping[Any, Any]] = []
        names = get_column_names(source)
        if names is None:
            self._rows = rows = list(parse_sequence(source, name, "records"))
            if not all(issubclass(row_type, Mapping) for row_type in set(map(type, rows))):
                index = next(i for i, row in enumerate(rows) if not isinstance(row, Mapping))
                raise TypeError(f"{name}[{index}] = {format_value(rows[index])}: expected a dict.")
        self.row_count = len(self._rows if names is None else source)
        # The first row's keys in order, then all others. A set union is faster than iteration.
        self.names = names or tuple(
            dict.fromkeys(chain(*self._rows[:1], sorted(set().union(*self._rows), key=repr)))
        )
        self._is_complete = sum(map(len, self._rows)) == len(self._rows) * len(self.names)
        self.is_per_image = "bbox" not in self.names and (
            "boxes" in self.names or (self.names == ("image_id",) and bool(self._rows))
        )
        """Whether each row is an image, as in torchvision and torchmetrics, rather than a box."""

    def get_values(self, index: int) -> list[Any]:
        """Return column `index`, with None for each dict that lacks its key."""
        if index not in self._columns:
            key = self.names[index]
            if self.names.count(key) > 1:
                raise ValueError(f'{self.name} has two columns "{key}": remove or rename one.')
            self._columns[index] = (
                get_table_column(self._table, self.names, index)
                if not self._rows
                else [row[key] for row in self._rows]
                if self._is_complete
                else [row.get(key) for row in self._rows]
            )
        return self._columns[index]

    def get_column(self, key: Hashable) -> Column:
        """Return the column `key`, with None for each record that lacks it."""
        values = (
            self.get_values(self.names.index(key)) if key in self.names else [None] * self.row_count
        )
        return Column(values, lambda index: f'{self.name}[{index}]["{key}"]')

    def require_column(
        self, key: Hashable, hint: str = "", allow_background: bool = False
    ) -> Column:
        """Return the column `key`. With `allow_background`, a dict may have only "image_id"."""
        if key not in self.names and self.row_count and not self._rows:
            raise _make_missing_key_error(self.name, key, self.names, hint)
        for index, row in enumerate(() if self._is_complete and key in self.names else self._rows):
            if key not in row and not (allow_background and row.keys() <= {"image_id"}):
                raise _make_missing_key_error(f"{self.name}[{index}]", key, list(row), hint)
        return self.get_column(key)

    def select_column(self, key: str, name: Hashable, allow_background: bool = False) -> Column:
        """Return the column `name`, which is required or optional according to its role `key`."""
        if key not in _MISSING_COLUMN_HINTS:
            return self.get_column(name)
        return self.require_column(
            name, _MISSING_COLUMN_HINTS[key].format(key=name), allow_background
        )

    def resolve_name(
        self, key: str, other_names: Collection[Hashable] = (), prefer_canonical: bool = True
    ) -> Hashable:
        """Return the name of the column for the canonical name `key`, or `key` if there is none."""
        if key not in COLUMN_ALIASES:
            return key
        with add_error_location(self.name):
            index = resolve_column(self.names, self.get_values, key, other_names, prefer_canonical)
        return key if index is None else self.names[index]


def reject_path(source: object, name: str) -> None:
    """Raise TypeError if the argument `name` is the path of a file rather than its contents."""
    if isinstance(source, str | PathLike):
        raise TypeError(
            f"{name} = {format_value(source)}: expected records, not a path. Load the file with "
            "json.load, read_csv, read_voc or read_yolo."
        )


def extract_box_records(
    records: Records,
    keys: Iterable[str],
    format: Format | None,
    other_names: Collection[Hashable],
    is_truth: bool,
    is_coco_file: bool = False,
) -> BoxRecords:
    """Return `bbox`, `image_id` and the columns `keys` of `records`, which has a row for each box.

    `other_names` are the columns of the other argument. A row without a box is an image without
    objects, except in a COCO file.
    """
    boxes, empty_indices = _extract_boxes(records, format, is_coco_file)
    columns = {"bbox": boxes}
    for key in ("image_id", *keys):
        name = records.resolve_name(key, other_names, prefer_canonical=not is_truth)
        columns[key] = (
            records.get_column(name)  # Without any box, only the image id is required.
            if key != "image_id" and len(empty_indices) == records.row_count
            else records.select_column(key, name)
        )
        if is_open_images_flag(name):
            columns[key] = columns[key]._replace(
                values=[
                    None if is_null(flag) or flag == -1 else flag for flag in columns[key].values
                ]
            )
    if empty_indices:
        scores = records.get_column(records.resolve_name("score"))
        for index in empty_indices:
            score = scores.values[index]
            if not is_null(score) and parse_float(score, scores.locate(index)) > 0:
                raise ValueError(
                    f"{records.name}[{index}] has the score {score} but no box: add the "
                    "coordinates, or remove the row."
                )
    return BoxRecords(columns, range(records.row_count), []).remove_rows(empty_indices)


def _extract_boxes(
    records: Records, format: Format | None, is_coco_file: bool
) -> tuple[Column, list[int]]:
    """Return the unparsed box of each row, and the indices of the rows that have none."""
    name, names = records.name, records.names
    with add_error_location(name):
        columns = resolve_box_columns(names, format, prefer_bbox=True)
    if columns is None:
        if has_coordinate_names(names):
            raise TypeError(
                f'{name} has a column for each coordinate, but format is None: pass format="xyxy" '
                '(or "voc") for two corners, or format="coco" for a corner and a size.'
            )
        return records.select_column("bbox", "bbox"), []

    values = [records.require_column(names[index]).values for index in columns.source_indices]
    empty_indices: list[int] = []
    if columns.reads_bbox:
        boxes = records.get_column(names[columns.source_indices[0]])
        if not is_coco_file and not set(map(type, boxes.values)) <= {list, tuple, Box, Quad}:
            empty_indices = [i for i, cell in enumerate(boxes.values) if is_empty_bbox_cell(cell)]
            boxes = boxes._replace(values=list(map(parse_bbox_string, boxes.values)))
    else:
        boxes = Column(list(zip(*values, strict=True)), lambda index: f"{name}[{index}]")
        empty_indices = [
            index
            for index, value in enumerate(values[0])
            if (type(value) is not float or value != value)
            and all(map(is_null, boxes.values[index]))
        ]
    for index, problem in iter_column_conflicts(
        names, records.get_values, columns, format, empty_indices
    ):
        raise ValueError(f"{name}[{index}]: {problem}.")
    if "attributes" in names:
        _reject_cvat_rotation(records.get_column("attributes"), boxes, format)
    return boxes, empty_indices


def _reject_cvat_rotation(attributes: Column, boxes: Column, format: Format | None) -> None:
    """CVAT exports a rotated box without its rotation, and stores the angle as an attribute."""
    for index, (values, box) in enumerate(zip(attributes.values, boxes.values, strict=True)):
        if isinstance(values, dict) and is_rotated_bbox(values.get("rotation") or 0, box, format):
            problem = describe_rotation_conflict("rotation", values["rotation"])
            raise ValueError(f"{attributes.locate(index)}: {problem}.")


def flatten_per_image_records(
    records: Records,
    keys: Iterable[str],
    format: Format | None,
    image_ids: list[Id],
    is_truth: bool,
) -> BoxRecords:
    """Return `bbox`, `image_id` and the columns `keys` of `records`, which has a row per image."""
    box_lists = records.require_column("boxes", allow_background=is_truth)
    rows_by_image: list[list[Any]] = [
        []
        if boxes is None and is_truth
        else to_builtin(materialize_rows(open_rows(boxes, format, box_lists.locate(index))))
        for index, boxes in enumerate(box_lists.values)
    ]
    parallel_columns = (records.get_column(name).values for name in _PER_IMAGE_KEYS.values())
    for index, values in enumerate(zip(*parallel_columns, strict=True)):
        validate_pandas_indexes(
            dict(zip(_PER_IMAGE_KEYS.values(), values, strict=True)), f"{records.name}[{index}] "
        )
    offsets = list(accumulate(map(len, rows_by_image), initial=0))

    def flatten_column(lists: Iterable[Iterable[Any]], locate_list: LocationFormatter) -> Column:
        def locate_item(index: int) -> str:
            image_index = bisect_right(offsets, index) - 1
            return f"{locate_list(image_index)}[{index - offsets[image_index]}]"

        return Column(list(chain.from_iterable(lists)), locate_item)

    columns = {
        "bbox": flatten_column(rows_by_image, box_lists.locate),
        "image_id": flatten_column(
            map(repeat, image_ids, map(len, rows_by_image)), box_lists.locate
        ),
    }
    for key in keys:
        column = records.select_column(
            key, _PER_IMAGE_KEYS.get(key, key), allow_background=is_truth
        )
        lists = [
            [None] * len(rows)
            if values is None
            else to_builtin(
                open_column(values, column.locate(index), "one value per box", rows, "boxes")
            )
            for index, (values, rows) in enumerate(zip(column.values, rows_by_image, strict=True))
        ]
        columns[key] = flatten_column(lists, column.locate)
    return BoxRecords(columns, range(offsets[-1]), image_ids)


def parse_ids(column: Column) -> list[Id]:
    """Return the values of `column` as numbers or strings. A path becomes its string."""
    ids = parse_labels(*column)
    if not all(issubclass(id_type, _ID_TYPES) for id_type in set(map(type, ids))):
        ids = [fspath(value) if isinstance(value, PathLike) else value for value in ids]
        for index, value in enumerate(ids):
            if not isinstance(value, _ID_TYPES):
                raise TypeError(
                    f"{column.locate(index)} = {format_value(value)}: "
                    "expected a number or a string."
                )
    return ids


def parse_flags(column: Column) -> list[bool]:
    """Return the values of `column` as bools. A null is False."""
    flags = [
        0 if flag is None or is_null(to_builtin(flag)) else to_builtin(flag)
        for flag in column.values
    ]
    for index, flag in enumerate(flags):
        if not isinstance(flag, (int, Number)) or flag not in (0, 1):
            raise ValueError(
                f"{column.locate(index)} = {format_value(flag)}: expected 0, 1 or a bool."
            )
    return list(map(bool, flags))


def parse_coco_entries(coco_file: Mapping[str, Any], name: str, section: str) -> Entries | None:
    """Return `coco_file[section]` by id, or None if the argument `name` has no such section."""
    if section not in coco_file:
        return None
    records = Records(coco_file[section], f'{name}["{section}"]')
    if "neg_category_ids" in records.names:
        raise ValueError(
            f'{records.name} has "neg_category_ids", so it is from an LVIS file, whose protocol '
            'differs. To apply the COCO protocol anyway, pass only its "annotations".'
        )
    entries: Entries = {}
    rows = zip(*map(records.get_values, range(len(records.names))), strict=True)
    for entry_id, values in zip(parse_ids(records.require_column("id")), rows, strict=True):
        entry = dict(zip(map(str, records.names), values, strict=True))
        if entries.setdefault(entry_id, entry) != entry:
            raise ValueError(
                f"{records.name} has two different entries with the id {format_value(entry_id)}: "
                "give each a unique id."
            )
    return entries


def get_entry_names(entries: Entries | None, field: str) -> dict[Id, str]:
    """Return `field`, "name" or "file_name", of each of `entries` that has it."""
    return {
        i: str(entry[field]) for i, entry in (entries or {}).items() if entry.get(field) is not None
    }


def validate_entry_names(
    truth_names: Mapping[Id, str], prediction_names: Mapping[Id, str], section: str
) -> None:
    """Raise ValueError if two COCO files give one id in `section` different names."""
    for entry_id, name in prediction_names.items():
        if truth_names.get(entry_id, name) != name:
            raise ValueError(
                f'id {format_value(entry_id)} in "{section}" is '
                f"{format_value(truth_names[entry_id])} "
                f"in truths but {format_value(name)} in predictions: use the same ids in both."
            )


def find_near_duplicate(
    ids: Iterable[Id], other_ids: Iterable[Id], canonicalize: Callable[[str], str]
) -> tuple[str, str] | None:
    """Return a string from `ids` and one from `other_ids` that are equal after `canonicalize`."""
    ids_by_canonical_form = {canonicalize(value): value for value in ids if isinstance(value, str)}
    for other_id in other_ids:
        if isinstance(other_id, str) and canonicalize(other_id) in ids_by_canonical_form:
            return ids_by_canonical_form[canonicalize(other_id)], other_id
    return None


def _make_missing_key_error(
    name: str, key: Hashable, names: Sequence[Hashable], hint: str
) -> ValueError:
    return ValueError(
        f'{name} lacks the key "{key}"; it has {format_names(names)}. {hint}'.rstrip()
    )
