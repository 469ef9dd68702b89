"""Small annotation files for the tests of the readers, with the records that they contain."""

from boxlap import Box

IMAGE_SIZE = (128, 256)
CAT_BOX = Box(16, 32, 48.5, 160)

_CORNERS_XML = "<xmin>16</xmin><ymin>32</ymin><xmax>48.5</xmax><ymax>160</ymax>"
OBJECT_XML = f"<object><name>cat</name><bndbox>{_CORNERS_XML}</bndbox></object>"
XML = f"<annotation>{OBJECT_XML}</annotation>"
XML_RECORD = {"image_id": "a", "category_id": "cat", "bbox": CAT_BOX, "difficult": False}

YOLO_BOX = "0.25 0.375 0.25 0.5"
YOLO_RECORD = {"image_id": "a", "category_id": 2, "bbox": Box(16, 32, 48, 160)}

CSV = "image_id,category_id,xmin,ymin,xmax,ymax\n007,café,16,32,48.5,160\n007,1,0,0,1,1\n"


def insert_in_object(element):
    return XML.replace("<bndbox>", f"{element}<bndbox>")


def make_xml_with_size(width, height):
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return XML.replace("</annotation>", f"{size}</annotation>")
