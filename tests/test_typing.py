"""The annotations, as a type checker, an editor and `help()` show them."""

import inspect
import re
import typing
from pathlib import Path

import pytest
from mypy import api

import boxlap
from boxlap._geometry.formats import NORMALIZED_FORMATS, PIXEL_FORMATS, FormatName

PROGRAM = """
from dataclasses import dataclass
from fractions import Fraction

from boxlap import Box, box_iou, non_max_suppression
from boxlap.iou import iou

@dataclass(frozen=True)
class Word(Box):
    text: str = ""

def use_boxlap(name: str) -> tuple[Word, Word, Word, float, list[int]]:
    box = Box(0, 0, Fraction(1, 2), 1.5)
    box.area = 1.0  # error: misc
    box.xmin = 1.0  # error: misc
    intersection, union, value = iou(box, box)  # error: misc
    word: Word = Box.from_voc(0, 0, 1, 1)  # error: assignment
    box_iou(box, box, format=4)  # error: arg-type
    return (
        Word.from_voc(0, 0, 1, 1),
        Word.from_coco(0, 0, 1, 1),
        Word.from_yolo(0, 0, 1, 1, (9, 9)),
        iou(box, word) * box.area,
        non_max_suppression([box, (0, 0, 1, 1)], [1, 0.5], format=name, measure=name),
    )
"""
FUNCTIONS = [f for name in boxlap.__all__ if inspect.isfunction(f := getattr(boxlap, name))]


def test_mypy_reports_exactly_the_marked_errors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", str(Path(boxlap.__file__).parent.parent))
    output, _, _ = api.run(["--strict", "--follow-imports=silent", "-c", PROGRAM])
    errors = re.findall(r"^<string>:(\d+): error: .*\[([\w-]+)\]$", output, re.MULTILINE)
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert errors == [(str(n), line.split()[-1]) for n, line in lines if "# error" in line], output


def get_literal_values(annotation):
    """Return the names in an annotation's Literal types."""
    parts = typing.get_args(annotation)
    return (
        set(parts)
        if typing.get_origin(annotation) is typing.Literal
        else set().union(*map(get_literal_values, parts))
    )


@pytest.mark.parametrize("function", FUNCTIONS)
def test_signature_is_short_and_lists_choices(function):
    assert max(map(len, map(str, inspect.signature(function).parameters.values()))) <= 80
    for name, annotation in typing.get_type_hints(function).items():
        if name in ("format", "truth_format", "target", "measure", "method", "protocol", "shape"):
            assert len(get_literal_values(annotation)) > 1, name
            assert str in typing.get_args(annotation), name


def test_format_name_lists_all_formats_except_normalized_aliases():
    aliases = {"xyxy_normalized", "pascal_voc_normalized"}
    assert get_literal_values(FormatName) == {*PIXEL_FORMATS, *NORMALIZED_FORMATS} - aliases
