"""Each call in the table of sources in formats.md, on a sample of that source's structure."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fakes import EagerTensor, Tensor
from pages import read_page

import boxlap

CORNERS = {"xmin": 20, "ymin": 80, "xmax": 100, "ymax": 320}
XYXY, XYWH = [[20.0, 80.0, 100.0, 320.0]], [[20, 80, 80, 240]]
PERCENTAGES = {"x": 10, "y": 20, "width": 40, "height": 60, "rotation": 0}
WORD = {"text": "a", "x0": 20, "x1": 100, "top": 80, "doctop": 480, "bottom": 320, "width": 80}
TESSERACT_NAMES = [
    "level",
    "page_num",
    "line_num",
    "left",
    "top",
    "width",
    "height",
    "conf",
    "text",
]
SAMPLES = {
    "torchvision": {"output": {"boxes": Tensor(XYXY)}},
    "Ultralytics": {"result": SimpleNamespace(boxes=SimpleNamespace(xyxy=Tensor(XYXY)))},
    "supervision": {"detections": SimpleNamespace(xyxy=np.float32(XYXY))},
    "Hugging Face pipeline": {"results": [{"score": 0.9, "label": "a", "box": CORNERS}]},
    "Hugging Face processor": {"result": {"boxes": Tensor(XYXY)}},
    "TensorFlow": {"output": {"detection_boxes": [EagerTensor([[0.2, 0.1, 0.8, 0.5]])]}},
    "OpenCV": {"rects": np.int32(XYWH)},
    "COCO JSON": {"file": {"annotations": [{"id": 1, "bbox": XYWH[0]}]}},
    "Pascal VOC XML": {"directory": "labels"},
    "YOLO text": {"directory": "labels"},
    "Label Studio": {"result": [{"type": "rectanglelabels", "value": PERCENTAGES}]},
    "Tesseract": {
        "frame": pd.DataFrame(
            [[1, 1, 0, 0, 0, 200, 400, -1, None], [5, 1, 1, *XYWH[0], 96, "a"]],
            columns=TESSERACT_NAMES,
        )
    },
    "pdfplumber": {"page": SimpleNamespace(extract_words=lambda: [WORD])},
    "Gemini": {"reply": [{"label": "a", "box_2d": [200, 100, 800, 500]}]},
}
CALLS = dict(re.findall(r"(?m)^\| ([\w ]+) \| .* \| `(.*)` \|$", read_page("docs/formats.md")))


def run_call(source, variables):
    namespace = {name: getattr(boxlap, name) for name in boxlap.__all__}
    return eval(CALLS[source], {**namespace, **variables, "width": 200, "height": 400})


@pytest.mark.parametrize("source", SAMPLES | CALLS)
def test_call_returns_box_in_pixels(source, write_file):
    corners_xml = "".join(f"<{name}>{value}</{name}>" for name, value in CORNERS.items())
    object_xml = f"<object><name>a</name><bndbox>{corners_xml}</bndbox></object>"
    write_file("labels/a.xml", f"<annotation>{object_xml}</annotation>")
    write_file("labels/a.txt", "0 0.3 0.5 0.4 0.6")
    [box] = run_call(source, SAMPLES[source])
    assert box.to_voc() == pytest.approx(XYXY[0])


def test_label_studio_call_reads_ocr_region_once():
    result = [{"type": name, "value": PERCENTAGES} for name in ("rectangle", "labels", "textarea")]
    result.append({"type": "choices", "value": {"choices": ["printed"]}})
    assert len(run_call("Label Studio", {"result": result})) == 1
