import os
from functools import partial

import pytest
from assertions import assert_raises, make_cases

from boxlap import draw_boxes, read_csv, read_voc, read_yolo
from boxlap._utils.files import read_bytes


@pytest.mark.parametrize(
    ("name", "max_mib", "read_file"),
    make_cases(
        csv=("a.csv", 4096, partial(read_csv, "a.csv", format="voc")),
        yolo=("a.txt", 256, partial(read_yolo, "a.txt", (9, 9))),
        xml=("a.xml", 256, partial(read_voc, "a.xml")),
        encoded_xml=("a.xml", 256, partial(read_voc, "a.xml", encoding="utf-8")),
        image=("a.jpg", 256, partial(draw_boxes, [], image="a.jpg", image_size=(9, 9))),
    ),
)
def test_reader_raises_on_oversized_file(write_file, name, max_mib, read_file):
    os.truncate(write_file(name, ""), max_mib * 2**20 + 1)  # A sparse file uses no disk space.
    with assert_raises(ValueError, f"at most {max_mib:,} MiB", prefix=name):
        read_file()


def test_read_bytes_accepts_size_limit(write_file):
    assert len(read_bytes(write_file("a.txt", "0" * 2**20), max_mib=1)) == 2**20
