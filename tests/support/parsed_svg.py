"""A parser for the SVG of a `Drawing`."""

from xml.etree import ElementTree

from boxlap import Box


def parse_rectangle(element):
    return Box.from_coco(*(float(element.get(name)) for name in ("x", "y", "width", "height")))


class ParsedSvg:
    """The elements of a drawing in screen pixels, from top to bottom in stacking order."""

    def __init__(self, drawing):
        self.root = root = ElementTree.fromstring(drawing.svg)
        self.view = Box(*map(float, root.get("viewBox").split()))
        lines = [line for line in root.iterfind(".//{*}polygon") if line.get("stroke")][::-1]
        paths = [line.get("points").split() for line in lines]
        self.polygons = [[tuple(map(float, point.split(","))) for point in path] for path in paths]
        self.strokes = [(line.get("stroke"), line.get("stroke-dasharray")) for line in lines]
        self.tooltips = [title.text for title in root.iterfind(".//{*}title")][::-1]
        self.captions = [text.text for text in root.iterfind("{*}text")][::-1]
        rectangles = [element for element in root.iterfind("{*}rect") if element.get("rx")]
        self.caption_boxes = list(map(parse_rectangle, rectangles))[::-1]
        self.legend = [text.text for text in root.iterfind("{*}g//{*}text")]
