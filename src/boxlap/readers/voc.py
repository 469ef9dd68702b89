"""The reader of Pascal VOC XML, which has one file for each image."""

from __future__ import annotations

from typing import Literal
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .._geometry.formats import PIXEL_FORMATS, Format
from .._geometry.validation import InvertedBoxError
from .._parsing.constructors import create_box
from .._utils.files import read_bytes
from .._utils.values import MAX_MAGNITUDE, format_value, parse_choice
from ..quads import Shape, create_quad
from .sources import (
    Record,
    Source,
    find_files,
    normalize_class_name,
    parse_flag_cell,
    parse_number_cell,
    read_text,
)

_FORMATS = {name: PIXEL_FORMATS[name] for name in ("voc", "voc_devkit", "two_points")}


def read_voc(
    source: Source,
    *,
    format: Literal["voc", "voc_devkit", "two_points"] | str = "voc",
    encoding: str | None = None,
) -> list[Record]:
    """Return a record for each object in Pascal VOC XML files.

    A record has `image_id` (the file's stem), `category_id` (the class name), `bbox` (a `Box`, or a
    `Quad` if CVAT rotated it), `difficult`, and `image_size` if the file has one.

    Args:
        source: An XML file, a directory of them, or a list of them.
        format: "voc"; "voc_devkit" for 1-based pixels; or "two_points" for corners in any order.
        encoding: Required for an encoding that the XML parser lacks, such as "gb2312".

    Raises:
        ValueError: If a file is malformed or exceeds 256 MiB. The message names the object.
    """
    box_format = parse_choice(format, "format", _FORMATS)
    records = []
    for image_id, path in find_files(source, ".xml").items():
        document = read_text(path, encoding) if encoding else read_bytes(path)
        try:
            root = ElementTree.fromstring(document)
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise ValueError(
                f"{path}: {error}. Expected well-formed XML; if it is not UTF-8, pass encoding=."
            ) from None
        records += _parse_annotation(root, image_id, path, box_format)
    return records


def _parse_annotation(root: Element, image_id: str, path: str, format: Format) -> list[Record]:
    tags = "".join({element.tag for element in root.iter()})
    if "}" in tags or not tags.islower():
        for element in root.iter():  # Ignore namespaces and letter case.
            element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise ValueError(f"{path}: the root element is <{root.tag}>; expected <annotation>.")

    records: list[Record] = []
    size_fields = None
    try:
        size_fields = _parse_size(root.find("size"))
        for element in root.iter("object"):
            records.append(_parse_object(element, image_id, format) | size_fields)
    except ValueError as error:
        location = "size" if size_fields is None else f"object {len(records) + 1}"
        raise ValueError(f"{path}, {location}: {error}.") from None
    return records


def _parse_size(element: Element | None) -> Record:
    """Return the record's `image_size` field, or no field if the size is absent or 0."""
    if element is None:
        return {}
    size = tuple(
        parse_number_cell(_get_text(element, tag) or "0", tag) for tag in ("width", "height")
    )
    if min(size) < 0 or max(size) > MAX_MAGNITUDE:
        raise ValueError(f"the size is {size}; expected a finite, non-negative number of pixels")
    return {"image_size": size} if all(size) else {}


def _parse_object(element: Element, image_id: str, format: Format) -> Record:
    if not (class_name := normalize_class_name(_get_text(element, "name"))):
        raise ValueError("name is empty; expected a class name")
    if len(box_elements := element.findall("bndbox")) != 1:
        raise ValueError(
            f"expected one bndbox, among {format_value([child.tag for child in element])}"
        )
    row = [parse_number_cell(_get_text(box_elements[0], tag), tag) for tag in format.fields]
    try:
        box = create_box(*format.decode(*row))  # type: ignore[arg-type]
    except ValueError as error:
        hint = (
            '; for corners in any order, pass format="two_points"'
            if isinstance(error, InvertedBoxError)
            else ""
        )
        raise ValueError(f"bndbox is {tuple(row)}: {error}{hint}") from None
    shape: Shape = box
    if degrees := _parse_cvat_rotation(element):
        shape = create_quad(PIXEL_FORMATS["cxcywh_deg_cw"].decode(*box.to("cxcywh"), degrees))
    difficult = parse_flag_cell(_get_text(element, "difficult"), "difficult")
    return {"image_id": image_id, "category_id": class_name, "bbox": shape, "difficult": difficult}


def _parse_cvat_rotation(element: Element) -> float:
    """Return the object's rotation attribute: degrees clockwise about the center of its box."""
    for attributes in element.findall("attributes"):
        for attribute in attributes:
            if _get_text(attribute, "name").lower() == "rotation":
                return parse_number_cell(_get_text(attribute, "value") or "0", "rotation")
    return 0.0


def _get_text(element: Element, tag: str) -> str:
    """Return the text of the only child of `element` with `tag`, or "" if there is none."""
    children = element.findall(tag)
    if len(children) > 1:
        raise ValueError(f"there are {len(children)} {tag} elements; expected one")
    return (children[0].text or "").strip() if children else ""
