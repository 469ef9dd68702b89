"""The reader of delimited text: any common separator, any column order, optional title lines."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from io import StringIO
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from .._geometry.formats import PIXEL_FORMATS, Format, FormatName, parse_scaled_format
from .._parsing.column_aliases import has_image_id_column
from .._parsing.constructors import ShapeFactory, make_shape_factory
from .._parsing.coordinate_columns import (
    BoxColumns,
    are_null_strings,
    iter_column_conflicts,
    split_bbox_cell,
    to_float_or_nan,
)
from .._parsing.rows import make_format_hint
from .._parsing.units import is_pixel_size, reject_normalized_rows
from .._utils.lists import select_items
from .._utils.tables import find_named_columns, format_names
from .._utils.values import add_error_location, format_value, parse_sequence
from .csv_header import (
    find_header,
    find_separator,
    has_box_numbers,
    select_box_columns,
    select_key_columns,
    split_line,
)
from .csv_rows import NumberParser, Row, count_metadata_lines, split_rows
from .sources import (
    ImageSizes,
    Record,
    SizeGetter,
    Source,
    find_files,
    normalize_class_name,
    parse_flag_cell,
    parse_image_sizes,
    read_text,
)

_MAX_CSV_MIB = 4096


def read_csv(
    path: Source,
    *,
    format: FormatName,
    image_size: ImageSizes | None = None,
    image_id: str | None = None,
    category_id: str | Literal[False] | None = None,
    score: str | Literal[False] | None = None,
    bbox: str | Iterable[str] | None = None,
    header: Iterable[str] | None = None,
    encoding: str | None = None,
) -> list[Record]:
    """Return a record for each row with a box, from a CSV or TSV file or from one file per image.

    A record has `image_id` and `bbox` (a `Box`, or in a rotated format a `Quad`) and, if there are
    such columns, `category_id`, `score`, `difficult` and `iscrowd`. Ids remain strings.

    Args:
        path: A file whose cells are separated by commas, semicolons or tabs. With `header`, it may
            be a directory of .txt files, or a list of files. Each file's stem is then its image id,
            and whitespace may separate the cells.
        format: The coordinate format, such as "voc" (xyxy) or "coco". Names determine the order.
        image_size: For a normalized format: (width, height), or a mapping or function that returns
            it for an image id.
        image_id: The name of the column of image ids, if it is not a recognized alias.
        category_id: The name of the column of classes, or False to read no classes.
        score: The name of the column of confidence scores, or False to read no scores.
        bbox: The names of the box's columns in the format's order, or of one that holds a box.
        header: The names of all columns, for a file without a header line.
        encoding: The text encoding, as for `open`. The default is UTF-8.

    Raises:
        ValueError: If the columns are ambiguous, a row is invalid or a file exceeds 4 GiB. The
            message names the file and the line.
    """
    get_size = None if image_size is None else parse_image_sizes(image_size)
    box_format = parse_scaled_format(format, get_size and (1, 1))
    bbox_names = _parse_names([bbox] if isinstance(bbox, str) else bbox, "bbox")
    if bbox_names is not None and len(bbox_names) not in (1, len(box_format.fields)):
        raise ValueError(
            f"bbox = {format_value(bbox_names)}: expected one column, or one for each of "
            f"{box_format.fields}."
        )
    names = _parse_names(header, "header")
    paths = _find_paths(path, names, image_id)
    files = [
        _read_file(file_path, stem, names, box_format, bbox_names, image_id, encoding)
        for stem, file_path in paths.items()
    ]

    names, rows = files[0].names, [cells for file in files for _, cells in file.rows]
    with add_error_location(files[0].path):
        key_indices = select_key_columns(
            names,
            cache(lambda index: [cells[index].strip() or None for cells in rows]),
            {"image_id": image_id, "category_id": category_id, "score": score},
            requires_id=None in paths,
        )
    parser = _RecordParser(names, key_indices, box_format, get_size or (lambda _: (1, 1)))
    records = [record for file in files for record in parser.parse_file(file)]
    reject_normalized_rows(parser.unscaled_rows, box_format, files[0].path)
    return records


class _File(NamedTuple):
    """One file, split into rows."""

    path: str
    image_id: str | None
    """The file's stem if there is one file per image, and otherwise None."""
    names: list[str]
    separator: str | None
    columns: BoxColumns
    rows: list[Row]


def _parse_names(names: Iterable[str] | None, parameter: str) -> list[str] | None:
    return (
        None if names is None else list(map(str, parse_sequence(names, parameter, "column names")))
    )


def _find_paths(
    source: Source, names: list[str] | None, image_id: str | None
) -> dict[str | None, str]:
    """Map each image id to its file, or None to the only file if `source` is a single table."""
    if isinstance(source, str | os.PathLike) and not os.path.isdir(source):
        return {None: os.fspath(source)}
    if names is None:
        raise ValueError(
            f"path = {format_value(source)}: a directory or list has one file per image, and "
            "requires header=, the names of the columns. Read files with headers one at a time."
        )
    if image_id or has_image_id_column(names) or find_named_columns(names, "frame"):
        raise ValueError(
            f"header = {format_names(names)}, image_id = {image_id!r}: with one file per image, "
            "the stem is the image id, so expected no image_id= and no id or frame column. If a "
            "file has several images, pass that file alone, with image_id=."
        )
    return dict(find_files(source, ".txt").items())


def _read_file(
    path: str,
    stem: str | None,
    names: list[str] | None,
    format: Format,
    bbox_names: list[str] | None,
    image_id_name: str | None,
    encoding: str | None,
) -> _File:
    lines = StringIO(read_text(path, encoding, max_mib=_MAX_CSV_MIB), newline="").readlines()
    separator: str | None
    with add_error_location(path):
        if names is None:
            start, separator, names = find_header(lines, bbox_names, image_id_name)
        elif stem is None:
            start, separator = 0, find_separator(lines, len(names)) or "\t"
        else:
            separator = find_separator(lines, len(names))
            start = count_metadata_lines(lines, separator)
        columns = select_box_columns(names, format, bbox_names)
        for line_number, line in enumerate(lines[:start][:-1], 1):
            cells = split_line(line, separator or " ")
            if len(cells) >= len(names) and has_box_numbers(cells, columns.source_indices):
                raise ValueError(
                    f"line {line_number}: it appears to be a row of data, but precedes the header "
                    f"on line {start}; move the header before it, or remove it"
                )
        rows = split_rows(lines, start, separator, len(names), columns.source_indices)
    return _File(path, stem, names, separator, columns, rows)


class _RecordParser:
    """Converts rows to records. `key_indices` maps each key of a record to its column."""

    def __init__(
        self, names: list[str], key_indices: dict[str, int], format: Format, get_size: SizeGetter
    ):
        self._names, self._key_indices, self._format = names, key_indices, format
        self.unscaled_rows: list[list[float]] = []
        """The rows in a pixel format whose image has a pixel size. They must not be normalized."""
        self._parse_class = cache(_parse_class)

        make_factory = cache(
            lambda size: make_shape_factory(parse_scaled_format(format.name, size))
        )

        @cache  # The rows of an image then also share one copy of its id.
        def parse_image(cell: str) -> tuple[str, ShapeFactory, bool]:
            if not (image_id := cell.strip()):
                raise ValueError(
                    "the image id is empty beside a box; fill it in, or remove the row"
                )
            size = get_size(image_id)
            return (
                image_id,
                make_factory(size),
                format.name in PIXEL_FORMATS and is_pixel_size(size),
            )

        self._parse_image = parse_image

    def parse_file(self, file: _File) -> list[Record]:
        """Return a record for each row of `file` that has a box."""
        names, box_indices = self._names, file.columns.source_indices
        numbers = NumberParser(select_items(names, box_indices), file.separator)
        get_box_cells = itemgetter(*box_indices)
        cell_parsers = {"category_id": self._parse_class, "score": numbers.parse_score}
        fields = [
            (key, index, cell_parsers.get(key, parse_flag_cell))
            for key, index in self._key_indices.items()
            if key != "image_id"
        ]
        id_index, records, empty_row_indices = self._key_indices.get("image_id"), [], []
        with add_error_location(file.path):
            for row_index, (line_number, cells) in enumerate(file.rows):
                try:
                    box_cells = get_box_cells(cells)
                    if file.columns.reads_bbox:
                        box_cells = self._split_bbox(box_cells, names[box_indices[0]])
                    if row := numbers.parse_coordinates(box_cells):
                        image_id = file.image_id or "" if id_index is None else cells[id_index]
                        records.append(self._parse_record(image_id, row, cells, fields))
                    else:
                        self._reject_score_without_box(cells, box_cells)
                        empty_row_indices.append(row_index)
                except ValueError as error:
                    raise ValueError(f"line {line_number}: {error}") from None
            numbers.reject_ambiguous_thousands()
            get_column = cache(lambda index: [cells[index] for _, cells in file.rows])
            for row_index, problem in iter_column_conflicts(
                names, get_column, file.columns, self._format, empty_row_indices
            ):
                raise ValueError(f"line {file.rows[row_index][0]}: {problem}")
        return records

    def _parse_record(
        self, id_cell: str, row: list[float], cells: list[str], fields: list[tuple[str, int, Any]]
    ) -> Record:
        image_id, create_shape, is_unscaled = self._parse_image(id_cell)
        record: Record = {"image_id": image_id}
        for key, index, parse_cell in fields:
            try:
                record[key] = parse_cell(cells[index], self._names[index])
            except ValueError as error:
                hint = (
                    f", or pass {key}=False to skip the column"
                    if key in ("category_id", "score")
                    else ""
                )
                raise ValueError(f"{error}. Correct or remove the row{hint}") from None
        if is_unscaled:
            self.unscaled_rows.append(row)
        try:
            record["bbox"] = create_shape(*row)
        except ValueError as error:
            hint = make_format_hint(error, self._format, "format")
            raise ValueError(f"the box is {tuple(row)}: {error}{hint}") from None
        return record

    def _split_bbox(self, cell: str, name: str) -> list[str]:
        values, field_count = split_bbox_cell(cell), len(self._format.fields)
        if len(values) != field_count and not are_null_strings(values):
            raise ValueError(f"{name} is {format_value(cell)}; expected {field_count} numbers")
        return values

    def _reject_score_without_box(self, cells: list[str], box_cells: Sequence[str]) -> None:
        """Raise ValueError for a truncated row, or a detector's NaN: neither is a background."""
        index = self._key_indices.get("score")
        if index is not None and to_float_or_nan(cells[index]) > 0.0:
            raise ValueError(
                f"the box is {format_value(box_cells)}, but the score is {cells[index].strip()}; "
                "add the coordinates, or remove the row"
            )


def _parse_class(cell: str, name: str) -> str:
    if not cell.strip():
        raise ValueError(f"{name} is empty beside a box")
    # In a column with nulls, pandas writes 2 as 2.0.
    return re.sub(r"^(\d+)\.0$", r"\1", normalize_class_name(cell.strip()))
