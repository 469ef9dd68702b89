import re

import pytest
from assertions import assert_raises, make_cases
from sample_files import OBJECT_XML, XML, XML_RECORD, insert_in_object, make_xml_with_size

from boxlap import Box, read_voc, to_quads

DECLARATION = '<?xml version="1.0" encoding="{}"?>'


@pytest.mark.parametrize(
    ("text", "differences"),
    make_cases(
        minimal=(XML, {}),
        bom_and_indentation=("\ufeff" + XML.replace(">", ">\r\n  "), {}),
        uppercase_tags=(re.sub(r"<\S+?>", lambda tag: tag[0].upper(), XML), {}),
        namespace=(XML.replace("<annotation>", '<annotation xmlns="urn:voc"><!-- note -->'), {}),
        nested_objects=(XML.replace(OBJECT_XML, f"<objects>{OBJECT_XML}</objects>"), {}),
        reordered=(
            XML.replace("<xmin>16</xmin>", "").replace("</ymax>", "</ymax><xmin>1.6e1</xmin>"),
            {},
        ),
        parts=(insert_in_object(OBJECT_XML.replace("object", "part").replace("16", "0") * 2), {}),
        size=(make_xml_with_size(640, "480.0"), {"image_size": (640, 480)}),
        zero_size=(make_xml_with_size(0, 480), {}),
        empty_size=(make_xml_with_size("", ""), {}),
    ),
)
def test_read_voc_accepts_variant(write_file, text, differences):
    assert read_voc(write_file("a.xml", text)) == [XML_RECORD | differences]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", False),
        ("0", False),
        ("FALSE", False),
        ("Unspecified", False),
        ("1", True),
        (" True ", True),
    ],
)
def test_read_voc_parses_difficult_flag(write_file, text, expected):
    path = write_file("a.xml", insert_in_object(f"<difficult>{text}</difficult>"))
    assert read_voc(path) == [XML_RECORD | {"difficult": expected}]


def test_read_voc_uses_declared_encoding(write_file):
    path = write_file("a.xml", DECLARATION.format("latin1") + XML.replace("cat", "café"), "latin1")
    assert read_voc(path)[0]["category_id"] == "café"


def test_read_voc_requires_encoding_argument_for_multibyte_encoding(write_file):
    path = write_file("a.xml", DECLARATION.format("gb2312") + XML.replace("cat", "猫"), "gb2312")
    with assert_raises(ValueError, "encoding=", prefix="a.xml"):
        read_voc(path)
    assert read_voc(path, encoding="gb2312") == [XML_RECORD | {"category_id": "猫"}]


def test_read_voc_applies_devkit_format(write_file):
    assert read_voc(write_file("a.xml", XML), format="VOC_devkit")[0]["bbox"] == Box(
        15, 31, 48.5, 160
    )


def test_read_voc_raises_on_unsupported_format():
    with assert_raises(ValueError, "'voc', 'voc_devkit'", prefix="format = 'coco'"):
        read_voc("a.xml", format="coco")


def test_read_voc_requires_two_points_for_inverted_corners(write_file):
    text = XML.replace("xmin", "left").replace("xmax", "xmin").replace("left", "xmax")
    with assert_raises(ValueError, 'format="two_points"'):
        read_voc(write_file("a.xml", text))
    assert read_voc("a.xml", format="two_points") == [XML_RECORD]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    make_cases(
        no_rotation=({"track": 3}, XML_RECORD["bbox"]),
        zero_rotation=({"rotation": "0.0"}, XML_RECORD["bbox"]),
        rotation=(
            {"track": 3, "rotation": 30},
            *to_quads([(32.25, 96, 32.5, 128, 30)], format="cxcywh_deg_cw"),
        ),
    ),
)
def test_read_voc_applies_cvat_rotation(write_file, attributes, expected):
    template = "<attribute><name>{}</name><value>{}</value></attribute>"
    elements = "".join(template.format(*item) for item in attributes.items())
    [record] = read_voc(
        write_file("a.xml", insert_in_object(f"<attributes>{elements}</attributes>"))
    )
    assert record["bbox"] == expected


@pytest.mark.parametrize(
    ("text", "location", "problem"),
    make_cases(
        truncated=(XML[:-3], "", "unclosed token: line 1"),
        undeclared_encoding=(XML.replace("cat", "café"), "", "line 1, column 29"),
        multibyte_encoding=(DECLARATION.format("GBK") + XML, "", "multi-byte encodings"),
        unknown_encoding=(DECLARATION.format("x9") + XML, "", "unknown encoding"),
        other_root=("<annotations/>", "", "<annotations>"),
        empty_name=(
            XML.replace(OBJECT_XML, OBJECT_XML + OBJECT_XML.replace("cat", " ")),
            ", object 2",
            "name is empty",
        ),
        no_bndbox=(XML.replace("bndbox", "polygon"), ", object 1", "['name', 'polygon']"),
        two_bndboxes=(insert_in_object("<bndbox/>"), ", object 1", "['name', 'bndbox', 'bndbox']"),
        repeated_tag=(XML.replace("<xmin>", "<ymax>1</ymax><xmin>"), ", object 1", "2 ymax"),
        missing_tag=(XML.replace("ymax", "bottom"), ", object 1", "ymax is ''"),
        decimal_comma=(
            XML.replace("48.5", "48,5"),
            ", object 1",
            "xmax is '48,5'; expected a number; replace",
        ),
        underscore=(XML.replace("48.5", "4_8"), ", object 1", "xmax is '4_8'"),
        inverted=(XML.replace("48.5", "9"), ", object 1", "(16.0, 32.0, 9.0, 160.0): xmax is less"),
        flag=(insert_in_object("<difficult>2</difficult>"), ", object 1", "difficult is '2'"),
        string_size=(make_xml_with_size("wide", 1), ", size", "width is 'wide'"),
        negative_size=(make_xml_with_size(1, -1), ", size", "(1.0, -1.0)"),
        infinite_size=(make_xml_with_size("inf", 1), ", size", "(inf, 1.0)"),
    ),
)
def test_read_voc_error_names_file_and_location(write_file, text, location, problem):
    with assert_raises(ValueError, problem, prefix=f"a.xml{location}: "):
        read_voc(write_file("a.xml", text, "latin1"))
