from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from assertions import assert_raises, make_cases
from sample_files import CSV, IMAGE_SIZE, XML, YOLO_BOX, make_xml_with_size

from boxlap import evaluate, read_csv, read_voc, read_yolo

parametrize_reader = pytest.mark.parametrize(
    ("read_source", "extension", "text"),
    make_cases(
        voc=(read_voc, "xml", XML),
        yolo=(partial(read_yolo, image_size=IMAGE_SIZE), "txt", f"2 {YOLO_BOX}"),
    ),
)


@parametrize_reader
def test_reader_accepts_file_directory_or_list(write_file, read_source, extension, text):
    def read_ids(source):
        return [record["image_id"] for record in read_source(source)]

    second, first = (
        write_file(f"set/b.1.{extension}", text),
        write_file(f"set/a.{extension.upper()}", text),
    )
    for name in (f"._a.{extension}", "Classes.txt", "labels.txt", "a.jpg"):
        write_file(f"set/{name}", "\0")
    assert read_ids("set") == read_ids(Path("set")) == ["a", "b.1"]
    assert read_ids(iter([Path(second), first])) == ["b.1", "a"]
    assert read_ids(first) == read_ids(Path(first)) == ["a"]


@parametrize_reader
def test_reader_raises_on_duplicate_stem(write_file, read_source, extension, text):
    paths = [write_file(f"set/a.{extension}", text), write_file(f"a.{extension}", text)]
    with assert_raises(ValueError, "'a'", prefix=" and ".join(paths)):
        read_source(paths)


@parametrize_reader
def test_reader_raises_on_missing_or_empty_source(write_file, read_source, extension, text):
    with pytest.raises(FileNotFoundError, match="typo"):
        read_source("typo")
    with assert_raises(ValueError, prefix=f"source has no .{extension} file"):
        read_source([])
    with assert_raises(ValueError, "Subdirectories", prefix=f"images has no .{extension} file"):
        read_source(Path(write_file("images/a.jpg", "")).parent)


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1252", "café"), ("utf-16", "cafe"), ("utf-16-le", "cafe")]
)
def test_read_csv_requires_encoding_other_than_utf8(write_file, encoding, name):
    path = write_file("a.csv", CSV.replace("café", name), encoding)
    with assert_raises(ValueError, "encoding=", prefix="a.csv is not UTF-8"):
        read_csv(path, format="voc")
    assert read_csv(path, format="voc", encoding=encoding)[0]["category_id"] == name


@pytest.mark.parametrize(
    ("encoding", "suffix"), [("cp1252", "\xa0"), ("utf-16", ""), ("utf-16-le", "")]
)
def test_read_yolo_raises_on_encoding_other_than_utf8(write_file, encoding, suffix):
    with assert_raises(ValueError, "save it", prefix="a.txt is not UTF-8"):
        read_yolo(write_file("a.txt", f"2 {YOLO_BOX}{suffix}", encoding), IMAGE_SIZE)


@pytest.mark.parametrize("container", [list, pd.DataFrame])
def test_records_are_valid_input_to_evaluate(write_file, container):
    truths = read_voc(write_file("a.xml", make_xml_with_size(*IMAGE_SIZE)))
    sizes = {record["image_id"]: record["image_size"] for record in truths}
    predictions = read_yolo(
        write_file("a.txt", f"0 {YOLO_BOX} 1"), sizes, names=["cat"], score="last"
    )
    assert evaluate(container(truths), container(predictions)).mean_ap == 1


def test_readers_normalize_no_break_space_only_in_class_name(write_file):
    name = "dining\N{NO-BREAK SPACE}table"
    [xml_record] = read_voc(write_file("a.xml", XML.replace("cat", name)))
    text = f"image_id,category_id,xmin,ymin,xmax,ymax\n{name},{name},1,2,3,4"
    [csv_record] = read_csv(write_file("a.csv", text), format="voc")
    assert xml_record["category_id"] == csv_record["category_id"] == "dining table"
    assert csv_record["image_id"] == name  # A file name may contain one.
