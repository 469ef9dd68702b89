import base64
import io
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from assertions import assert_raises, make_cases
from hypothesis import given
from hypothesis import strategies as st
from parsed_svg import ParsedSvg, parse_rectangle
from PIL import Image
from records import make_truth
from strategies import DISJOINT, HALF_OF_A, A, extreme_boxes, scenes

from boxlap import Box, Quad, box_ioa, box_iou, draw_boxes, evaluate

NORMALIZED_BOX = Box(0.25, 0.25, 0.5, 0.5)


def draw_and_parse(boxes, **options):
    return ParsedSvg(draw_boxes(boxes, **options))


def get_colors(*labels):
    return [color for color, _ in draw_and_parse([A] * len(labels), labels=labels).strokes]


def load_embedded_image(drawing):
    _, data = ParsedSvg(drawing).root.find("{*}image").get("href").split(",")
    return Image.open(io.BytesIO(base64.b64decode(data)))


def test_draw_boxes_maps_coordinates_to_screen():
    diamond = Quad([(50, 0), (100, 25), (50, 50), (0, 25)])
    svg = draw_and_parse([(10, 20, 5, 10), diamond], format="coco", image_size=(100, 50))
    assert svg.view == Box(0, 0, 646, 326)
    assert svg.polygons == [
        [(67, 131), (99, 131), (99, 195), (67, 195)],
        [(323, 3), (643, 163), (323, 323), (3, 163)],
    ]
    assert svg.captions == svg.legend == []


def test_draw_boxes_scales_normalized_format():
    expected = draw_boxes([HALF_OF_A], image_size=(10, 5))
    assert draw_boxes([(0.5, 0.5, 1, 1)], format="yolo", image_size=(10, 5)) == expected


@given(scenes | st.lists(extreme_boxes, max_size=4), st.text(max_size=150), st.booleans())
def test_draw_boxes_keeps_all_elements_inside_view(boxes, label, has_size):
    image_size = (0.006, 2) if has_size else None
    svg = draw_and_parse(
        boxes, labels=[label] * len(boxes), scores=[1] * len(boxes), image_size=image_size
    )
    assert svg.view.height < 700
    assert len(svg.polygons) == len(svg.tooltips) == len(boxes)
    assert has_size or all(point in svg.view for polygon in svg.polygons for point in polygon)
    assert all(box in svg.view.pad(0.02) for box in svg.caption_boxes)
    assert all(caption.endswith("1.00") for caption in svg.captions)


@pytest.mark.parametrize("unit", [1e-90, 1e90])
def test_draw_boxes_is_independent_of_units(unit):
    boxes = [A.translate(-20, 0), DISJOINT]
    assert draw_boxes([box.scale(unit) for box in boxes]) == draw_boxes(boxes)


def test_captions_are_escaped_and_sorted_by_score():
    labels = ['<script>&"]]>', "猫\0\n\ud800", None]
    svg = draw_and_parse([A, DISJOINT, A.translate(0, 30)], labels=labels, scores=[0.256, 7, 0.5])
    assert svg.tooltips == svg.captions == ["猫\\x00\\n\\ud800 7.00", "0.50", '<script>&"]]> 0.26']


def test_caption_shows_float_label_as_integer():
    assert draw_and_parse([A], labels=np.float32([3])).captions == ["3"]


def test_caption_counts_wide_character_as_two_columns():
    wide_box, narrow_box = draw_and_parse([A, DISJOINT], labels=["猫", "ab"]).caption_boxes
    assert wide_box.width == pytest.approx(narrow_box.width)


def test_label_color_is_stable_across_drawings():
    assert get_colors("cat", "dog", "cat") == get_colors("dog", "cat")[::-1] + get_colors("cat")
    assert get_colors("cat", 1, None) == ["#0b8a2e", "#d92d20", "#1565d8"]


def test_label_colors_are_distinct_up_to_17_labels():
    assert len(set(get_colors(*range(17)))) == len(set(get_colors(*range(0, 340, 17)))) == 17


def test_label_color_collision_does_not_affect_other_labels():
    # 0 and 17 have the same default color, and the next color is that of 1.
    assert get_colors(0, 17, 1)[::2] == get_colors(0, 1)
    assert get_colors(17, 0) == get_colors(0, 17)[::-1]


@pytest.mark.parametrize(
    ("shape", "expected"),
    make_cases(
        top_left=(Box(200, 200, 400, 400), (202, 185)),
        full_image=(Box(0, 0, 640, 640), (2, 0)),
        below_small_box=(Box(300, 0, 310, 10), (302, 14)),
        right_edge=(Box(640, 300, 640, 300), (604, 285)),
        quad=(Quad([(300, 200), (400, 300), (300, 400), (200, 300)]), (302, 185)),
    ),
)
def test_caption_is_at_expected_location(shape, expected):
    [box] = draw_and_parse([shape], labels=["a cat"], image_size=(640, 640)).caption_boxes
    assert box[:2] == expected


def test_dense_cluster_keeps_top_scoring_caption_and_all_tooltips():
    boxes = [Box(100 + i, 100, 200 + i, 200) for i in range(30)] + [Box(400, 300, 500, 400)]
    svg = draw_and_parse(boxes, scores=[*range(1, 31), 0], image_size=(640, 480))
    assert svg.captions == ["30.00", "0.00"]
    assert len(set(svg.tooltips)) == 31


@given(st.lists(st.tuples(*[st.integers(0, 120)] * 2, *[st.integers(4, 40)] * 2), max_size=30))
def test_caption_hides_no_caption_and_less_than_half_of_any_box(rows):
    svg = draw_and_parse(rows, format="coco", labels=["a"] * len(rows), image_size=(640, 640))
    assert all(box_iou(*pair) < 0.001 for pair in combinations(svg.caption_boxes, 2))
    for polygon, caption_box in product(svg.polygons, svg.caption_boxes):
        assert box_ioa(Box.from_points(polygon).pad(1), caption_box) < 0.501


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "1", "CMYK"])
def test_pillow_image_provides_image_size(mode):
    image = Image.new("RGB", (64, 48), "white").convert(mode)
    drawing = draw_boxes([(0.5, 0.5, 1, 1)], format="yolo", image=image)
    assert drawing == draw_boxes([Box(0, 0, 64, 48)], image=image, image_size=(64, 48))
    assert load_embedded_image(drawing).size == (64, 48)
    assert load_embedded_image(drawing).getpixel((0, 0))[:3] == (255, 255, 255)


def test_large_pillow_image_is_downscaled_as_copy():
    image = Image.new("RGB", (3840, 20))
    assert (load_embedded_image(draw_boxes([A], image=image)).size, image.size) == (
        (1920, 10),
        (3840, 20),
    )


@pytest.mark.parametrize(
    ("media_subtype", "data"),
    make_cases(
        png=("png", b"\x89PNG\r\n"), jpeg=("jpeg", b"\xff\xd8\xff"), webp=("webp", b"RIFF1234WEBP")
    ),
)
def test_image_file_is_embedded_by_signature(tmp_path, media_subtype, data):
    (tmp_path / "image.gif").write_bytes(data)
    element = draw_and_parse([A], image=tmp_path / "image.gif", image_size=(20, 10)).root.find(
        "{*}image"
    )
    assert (
        element.get("href")
        == f"data:image/{media_subtype};base64,{base64.b64encode(data).decode()}"
    )
    assert parse_rectangle(element) == Box(3, 3, 643, 323)


def test_drawing_saves_and_displays_its_svg(write_file):
    drawing = draw_boxes([A], labels=["café"])
    drawing.save("a.svg")
    assert Path("a.svg").read_bytes().decode() == drawing.svg == drawing._repr_svg_()
    assert repr(drawing) == f"<Drawing: {len(drawing.svg):,} characters of SVG>"


@pytest.mark.parametrize("name", ["a.PNG", "a.pdf"])
def test_save_raises_on_other_image_extension(write_file, name):
    with assert_raises(ValueError, ".svg", prefix=f"path = {name!r}"):
        draw_boxes([A]).save(Path(write_file(name, "original")))
    assert Path(name).read_text() == "original"


@pytest.mark.parametrize(
    ("image", "image_size", "error_type", "prefix", "hint"),
    make_cases(
        no_size=("a.png", None, ValueError, "image = 'a.png'", "image_size="),
        gif=("a.png", (9, 9), ValueError, "image = 'a.png'", "PNG, JPEG or WebP"),
        array=(np.zeros((2, 2)), (9, 9), TypeError, "image = array", "Image.fromarray"),
        file_descriptor=(0, (9, 9), TypeError, "image = 0", "Pillow image"),
        int32=(Image.new("I", (4, 4)), None, ValueError, 'image.mode = "I"', "8 bits"),
        uint16=(Image.new("I;16", (4, 4)), None, ValueError, 'image.mode = "I;16"', "8 bits"),
        float32=(Image.new("F", (4, 4)), None, ValueError, 'image.mode = "F"', "8 bits"),
    ),
)
def test_draw_boxes_raises_on_invalid_image(
    write_file, image, image_size, error_type, prefix, hint
):
    write_file("a.png", "GIF89a")
    with assert_raises(error_type, hint, prefix=prefix):
        draw_boxes([A], image=image, image_size=image_size)


@pytest.mark.parametrize(
    "draw",
    make_cases(
        draw_boxes=(partial(draw_boxes, [NORMALIZED_BOX]),),
        report=(partial(evaluate([make_truth(NORMALIZED_BOX)], []).draw, 1, 0),),
    ),
)
def test_drawing_raises_on_normalized_boxes_with_pixel_size(draw):
    with assert_raises(ValueError, "appear normalized", "image_size=(1, 1)"):
        draw(image_size=(640, 480))
    assert draw(image_size=(1, 1)).svg.startswith("<svg")
