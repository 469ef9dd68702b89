"""The rows of a CSV file: lines split into cells, and cells parsed as numbers.

A malformed line must never make a row disappear. Errors have no file name and no final period.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import cycle
from math import isnan

from .._parsing.coordinate_columns import are_null_strings
from .._utils.tables import format_names
from .._utils.values import format_value
from .csv_header import describe_csv_error, has_box_numbers
from .sources import parse_number_cell

Row = tuple[int, list[str]]
"""A line number, and one cell for each column of the header."""

_THOUSANDS_PATTERN = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_DELIMITED_NUMBERS = re.compile(r"([,;\t|] *-?[\d.]+ *){4}")
_SPACED_NUMBERS = re.compile(r"(?:^|\s)-?[\d.]+(\s+-?[\d.]+){3}")


def split_rows(
    lines: list[str],
    start: int,
    separator: str | None,
    field_count: int,
    box_indices: Sequence[int],
) -> list[Row]:
    """Return the rows in `lines[start:]`. A `separator` of None means whitespace."""
    if separator is None:
        return _split_on_whitespace(lines, start, field_count)
    try:
        return list(_iter_quoted_rows(lines, start, separator, field_count, box_indices))
    except ValueError:
        # OCR engines write a word's own quotes between tabs, without escaping them.
        if separator == "\t" and any('"' in line for line in lines):
            return list(_iter_unquoted_tab_rows(lines, start, field_count))
        raise


def count_metadata_lines(lines: list[str], separator: str | None) -> int:
    """Return the number of leading `lines` with at most one field, such as DOTA's "gsd:0.25"."""
    for index, line in enumerate(lines):
        if len(line.split(separator)) > 1:
            return index
        _reject_other_separator([line], index + 1)
    for line_number, line in enumerate(lines, 1):  # No line has several fields.
        _reject_other_separator([" ".join(re.findall(r"\d+\.?\d*", line))], line_number)
    return len(lines)


def _split_on_whitespace(lines: list[str], start: int, field_count: int) -> list[Row]:
    rows = [(n, line.split()) for n, line in enumerate(lines[start:], start + 1) if line.strip()]
    for line_number, cells in rows:
        if len(cells) != field_count:
            raise ValueError(
                f"line {line_number}: it has the {len(cells)} fields {format_names(cells)}; "
                f"expected the {field_count} of header=. If a name contains spaces, separate the "
                "fields with tabs or commas"
            )
    return rows


def _iter_quoted_rows(
    lines: list[str], start: int, separator: str, field_count: int, box_indices: Sequence[int]
) -> Iterator[Row]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    line_number = start + 1
    try:
        for cells in reader:
            is_multiline = start + reader.line_num != line_number
            if len(cells) != field_count or is_multiline or not (cells[-1] or any(cells[1:])):
                cells = _fit_to_header(cells, field_count, line_number)
                raw_rows = [line.split(separator) for line in separator.join(cells).splitlines()]
                if sum(has_box_numbers(row, box_indices) for row in raw_rows) > has_box_numbers(
                    cells, box_indices
                ):
                    raise csv.Error("a quoted cell appears to contain a row")
            yield line_number, cells
            line_number = start + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line_number}: {describe_csv_error(error)}") from None


def _iter_unquoted_tab_rows(lines: list[str], start: int, field_count: int) -> Iterator[Row]:
    for line_number, line in enumerate(lines[start:], start + 1):
        cells = line.rstrip("\r\n").split("\t")
        if '"' in line:
            if len(cells) < field_count:
                raise ValueError(
                    f"line {line_number}: a quote is not closed on its line; remove it"
                )
            cells = [
                re.sub(r'^"((?:[^"]|"")*)"$', lambda match: match[1].replace('""', '"'), cell)
                for cell in cells
            ]
        yield line_number, _fit_to_header(cells, field_count, line_number)


def _fit_to_header(cells: list[str], field_count: int, line_number: int) -> list[str]:
    """Pad or truncate `cells` to `field_count`. Raise ValueError if that would lose data."""
    if "".join(cells[field_count:]).strip():
        raise ValueError(
            f"line {line_number}: it has the cells {format_names(cells[field_count:])} beyond the "
            f"header's {field_count} columns; replace any decimal comma and quote any text that "
            "contains the separator, or else name the extra columns in the header"
        )
    if len(cells) < min(5, field_count) or not any(cells[1:]):
        _reject_other_separator(cells, line_number)
    return cells[:field_count] + [""] * (field_count - len(cells))


def _reject_other_separator(cells: list[str], line_number: int) -> None:
    """Raise ValueError if `cells` contain a box, but would be read as an image without objects."""
    text = ",".join(cells)
    if _DELIMITED_NUMBERS.search(text) or (len(cells) == 1 and _SPACED_NUMBERS.search(text)):
        raise ValueError(
            f"line {line_number}: it appears to contain a box with another separator, "
            f"{format_value(text.strip())}; use one of comma, semicolon and tab in every row, "
            "with a cell for each column"
        )


class NumberParser:
    """The parser of one file's numbers. The meaning of "." and "," depends on all its rows."""

    def __init__(self, coordinate_names: list[str], separator: str | None):
        self._coordinate_names, self._separator = coordinate_names, separator
        self._allows_decimal_comma = separator in (";", "\t") and len(coordinate_names) > 1
        self._may_have_thousands = self._allows_decimal_comma
        self._has_comma = self._has_integer = False
        self._ambiguous_number = ""
        self._other_characters: set[str] = set()

    def parse_coordinates(self, cells: Sequence[str]) -> list[float] | None:
        """Return the coordinates in `cells`, or None if all are null."""
        text = "".join(cells)
        if "." in text:
            self._allows_decimal_comma = False
        self._has_comma = self._has_comma or "," in text
        if self._has_comma and not self._allows_decimal_comma:
            raise ValueError(
                f"the coordinates are {format_value(cells)}, but a decimal comma is valid only "
                "between semicolons or tabs, in a file in which no coordinate has a decimal point"
            )
        if self._may_have_thousands and (not self._has_integer or not text.isdigit()):
            self._scan_for_thousands(cells)
        if self._has_comma:
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            numbers = list(map(float, cells))
            if numbers and "_" not in text and not isnan(sum(numbers)):
                return numbers
        except ValueError:
            pass
        # This slow path raises an error that names the invalid cell.
        return (
            None
            if are_null_strings(cells)
            else list(map(parse_number_cell, cells, cycle(self._coordinate_names)))
        )

    def parse_score(self, cell: str, name: str) -> float:
        """Return the score in `cell`. It has no thousands, so it can reveal the decimal mark."""
        if self._may_have_thousands and not _THOUSANDS_PATTERN.fullmatch(cell.strip()):
            self._other_characters.update(cell)
        return parse_number_cell(cell if self._separator == "," else cell.replace(",", "."), name)

    def reject_ambiguous_thousands(self) -> None:
        """Raise ValueError if the coordinates are only integers and numbers like 1.250 or 1,250."""
        number = self._ambiguous_number
        if (
            self._may_have_thousands
            and self._has_integer
            and number
            and number[-4] not in self._other_characters
        ):
            raise ValueError(
                f"{number!r} may have a thousands separator or three decimals; save the file "
                "without thousands separators, or with another number of decimals"
            )

    def _scan_for_thousands(self, cells: Sequence[str]) -> None:
        for cell in map(str.strip, cells):
            if "." not in cell and "," not in cell:
                self._has_integer = self._has_integer or not are_null_strings([cell])
            elif _THOUSANDS_PATTERN.fullmatch(cell):
                self._ambiguous_number = self._ambiguous_number or cell
            else:
                self._may_have_thousands = False
