"""Small edge cases, with the twelve metrics that pycocotools computes for them.

To regenerate the metrics, with pycocotools installed: `python tests/support/pycocotools_cases.py`.
A truth is [image, category, x, y, width, height, area, iscrowd], and a result is
[image, category, x, y, width, height, score], optionally followed by a repeat count.
"""

import json
from pathlib import Path

CASES_PATH = Path(__file__).with_suffix(".json")


def to_coco(case):
    """Return a case's annotation file and its results."""

    def make_record(image, category, *rest):
        return {"image_id": image, "category_id": category, "bbox": list(rest[:4])}

    rows = case["truths"] + case["results"]
    return {
        "info": {},
        "images": [{"id": image} for image in {row[0] for row in rows}],
        "categories": [{"id": category} for category in {row[1] for row in rows}],
        "annotations": [
            {**make_record(*row), "id": number, "area": row[6], "iscrowd": row[7]}
            for number, row in enumerate(case["truths"], start=1)
        ],
    }, [
        {**make_record(*row), "score": row[6]}
        for row in case["results"]
        for _ in range(*row[7:] or [1])
    ]


if __name__ == "__main__":
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    cases = json.loads(CASES_PATH.read_bytes())
    for case in cases:
        file = COCO()
        file.dataset, results = to_coco(case)
        file.createIndex()
        evaluator = COCOeval(file, file.loadRes(results), "bbox")
        for step in (evaluator.evaluate, evaluator.accumulate, evaluator.summarize):
            step()
        case["stats"] = evaluator.stats.tolist()
    lines = (",\n  ".join(f'"{key}": {json.dumps(case[key])}' for key in case) for case in cases)
    CASES_PATH.write_text("[\n {" + "},\n {".join(lines) + "}\n]\n")
