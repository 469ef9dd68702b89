from itertools import chain
from xml.etree import ElementTree

import numpy as np
import pytest
from assertions import assert_raises, make_cases
from parsed_svg import ParsedSvg
from records import COCO_FILE, RESULTS, make_coco_file, make_prediction, make_truth
from strategies import DISJOINT, HALF_OF_A, A

from boxlap import Box, evaluate


def test_repr_has_headline_and_class_count():
    assert (
        repr(evaluate(COCO_FILE, RESULTS))
        == "<Report: COCO mAP 0.453 at IoU 0.5 to 0.95, 3 classes>"
    )
    assert (
        repr(evaluate([make_truth(A)], [], protocol="voc"))
        == "<Report: VOC mAP 0.000 at IoU 0.5, 1 class, 1 note>"
    )


def test_str_renders_coco_tables():
    assert str(evaluate(COCO_FILE, RESULTS)).splitlines() == [
        "COCO mAP 0.453 at IoU 0.5 to 0.95",
        "",
        "| AP    |  AP50 |  AP75 |   APs | APm | APl |   AR1 |  AR10 | AR100 |   ARs | ARm | ARl |",
        "| ----- | ----: | ----: | ----: | --: | --: | ----: | ----: | ----: | ----: | --: | --: |",
        "| 0.453 | 0.554 | 0.442 | 0.453 |   - |   - | 0.367 | 0.667 | 0.667 | 0.667 |   - |   - |",
        "",
        "| class       | truths | predictions |    AP |  AP50 |",
        "| ----------- | -----: | ----------: | ----: | ----: |",
        r"| cat\|kitten |      0 |           1 |     - |     - |",
        "| Dog         |      3 |           3 | 0.453 | 0.554 |",
    ]


def test_str_renders_voc_table_in_numeric_order():
    truths = [make_truth(A, 1, 10), make_truth(A, 1, 9)]
    assert str(evaluate(truths, [make_prediction(A, 1, 1, 9)], protocol="voc07")).splitlines() == [
        "VOC 2007 mAP 0.500 at IoU 0.5",
        "",
        "| class | truths | predictions |    AP |  AP50 |",
        "| ----- | -----: | ----------: | ----: | ----: |",
        "| 9     |      1 |           1 | 1.000 | 1.000 |",
        "| 10    |      1 |           0 | 0.000 | 0.000 |",
    ]


@pytest.mark.parametrize(
    ("name", "markdown"),
    make_cases(
        html=("<b>x</b> &amp;", r"\<b\>x\</b\> \&amp;"),
        markdown=("[a](b) *c* `d` $e$ ~f~", r"\[a\](b) \*c\* \`d\` \$e\$ \~f\~"),
        underscores=("_traffic_light_", r"\_traffic_light\_"),
        pipe=("a\\|b", r"a\\\|b"),
        control_characters=("two\nlines\u2028\x1b\u202e", r"two\nlines\u2028\x1b\u202e"),
        joiner=("no\xa0break\u200d", "no\xa0break\u200d"),
    ),
)
def test_report_escapes_class_name(name, markdown):
    report = evaluate([make_truth(A, 1, name)], [make_prediction(A, 1, 1, name)], protocol="voc")
    assert str(report).splitlines()[4].startswith(f"| {markdown} |")
    first_cell = ElementTree.fromstring(report._repr_html_()).find("table/tbody/tr/td")
    assert first_cell.text == (markdown if "\n" in name else name)


def test_str_aligns_wide_and_combining_characters():
    records = [make_prediction(A, 1, 1, name) for name in ("猫猫猫", "cafe\u0301")]
    rows = str(evaluate(records, records, protocol="voc")).splitlines()[2:]
    assert [row.split("|")[1] for row in rows] == [
        " class  ",
        " ------ ",
        " cafe\u0301   ",
        " 猫猫猫 ",
    ]


def test_html_has_same_content_as_str():
    report = evaluate(COCO_FILE, RESULTS[:2])
    root = ElementTree.fromstring(report._repr_html_())
    assert [p.text for p in root.iter("p")] == str(report).split("\n\n")[:2]
    stats, classes = (
        [[cell.text for cell in row] for row in t.iter("tr")] for t in root.iter("table")
    )
    assert stats[0] == list(report.stats)
    assert "".join(root.itertext()).endswith("".join(chain(*stats, *classes)))
    assert [cell.get("style") for cell in root.findall(".//th")[-5:-3]] == [
        "text-align:left",
        "text-align:right",
    ]
    assert classes == [
        ["class", "truths", "predictions", "AP", "AP50"],
        ["Dog", "3", "2", "0.185", "0.337"],
    ]


@pytest.fixture
def all_outcomes_svg():
    truths = [make_truth(A.translate(x, 0), 1, "cat", iscrowd=x == 60) for x in (0, 20, 40, 60)]
    predictions = [
        make_prediction(HALF_OF_A, 0.9, 1, "cat"),
        make_prediction(A.translate(20, 0), 0.8, 1, "dog"),
        *(
            make_prediction(A.translate(x, 0), score, 1, "cat")
            for x, score in ((60, 0.7), (80, 0.5), (40, 0.4))
        ),
        make_prediction(A, 0.9, 2, "emu"),
    ]
    report = evaluate([*truths, make_truth(DISJOINT, 2, "fox")], predictions)
    return ParsedSvg(report.draw(np.int8(1), 0.5, image_size=(160, 20)))


def test_draw_captions_each_outcome(all_outcomes_svg):
    assert all_outcomes_svg.tooltips == [
        "wrong: dog 0.80, is cat",
        "false: cat 0.50",
        "missed: cat",
        "cat 0.90",
        "ignored: cat 0.70",
        "ignored: cat",
    ]
    xs = [polygon[0][0] for polygon in all_outcomes_svg.polygons]
    assert [x - min(xs) for x in xs] == pytest.approx([80, 80, 320, 160, 0, 0, 240, 240])


def test_draw_gives_each_legend_entry_its_own_dash_pattern(all_outcomes_svg):
    svg = all_outcomes_svg
    assert svg.legend == [
        "true positive",
        "ground truth",
        "false positive",
        "wrong label",
        "false negative",
        "ignored",
    ]
    assert len({dashes for _, dashes in svg.strokes}) == len(svg.legend)
    legend_dashes = [path.get("stroke-dasharray") for path in svg.root.iterfind(".//{*}path")]
    assert legend_dashes == [svg.strokes[index][1] for index in (4, 5, 2, 0, 3, 6)]


def test_draw_embeds_image_and_uses_report_iou_threshold(write_file):
    report = evaluate([make_truth(A)], [make_prediction(HALF_OF_A, 1, 1, 2)])
    svg = ParsedSvg(
        report.draw(1, 0, image=write_file("a.webp", "RIFF1234WEBP"), image_size=(20, 20))
    )
    assert svg.root.find("{*}image").get("href").startswith("data:image/webp")
    assert svg.captions == ["wrong: 2 1.00, is 1"]


def test_draw_accepts_only_evaluated_images():
    file = make_coco_file([make_truth(A)], images=[{"id": 1}, {"id": 2}, {"id": 3}])
    report = evaluate(file, [], image_ids=[2, 3])
    assert ParsedSvg(report.draw(2, 0)).polygons == []
    with assert_raises(ValueError, "[2, 3]", prefix="image_id = 1"):
        report.draw(1, 0)


@pytest.fixture
def small_error_svg():
    truths = [
        make_truth(Box(100, 100, 200, 200)),
        make_truth(Box(104, 100, 110, 106), category_id=2),
    ]
    return ParsedSvg(
        evaluate(truths, [{**truths[0], "score": 1}]).draw(1, 0, image_size=(640, 480))
    )


def test_draw_prefers_caption_of_error(small_error_svg):
    assert small_error_svg.captions == ["missed: 2"]


def test_draw_uses_solid_line_for_small_box(small_error_svg):
    assert small_error_svg.strokes[0][1] == "none"
