"""The latency from a new process to the first result, as in a script or a serverless function."""

import subprocess
import sys
from functools import partial

import scenes
from timing import measure_min_times, print_table

PROGRAMS = {
    "Python alone": "",
    "boxlap": "import boxlap; boxlap.non_max_suppression(rows, scores, format='voc')",
    "OpenCV": "import cv2; rects = [(x, y, r - x, b - y) for x, y, r, b in rows]\n"
    "cv2.dnn.NMSBoxes(rects, scores, 0, 0.5)",
    "supervision": "import numpy as np, supervision as sv\n"
    "sv.Detections(np.array(rows), confidence=np.array(scores)).with_nms(class_agnostic=True)",
    "torchvision": "import torch, torchvision\n"
    "torchvision.ops.nms(torch.tensor(rows), torch.tensor(scores), 0.5)",
}
# Linux only. ru_maxrss would include the parent process's memory.
PRINT_PEAK_KIB = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def measure_cold_start():
    """Print the time and the peak memory of a process that runs NMS on 300 boxes once."""

    def measure_row(name, program):
        source = f"rows, scores = {scenes.make_typical_scene(300)}\n{program}\n{PRINT_PEAK_KIB}"
        run = partial(subprocess.check_output, [sys.executable, "-c", source])
        return name, f"{measure_min_times([run], 5)[0] * 1e3:,.0f}", f"{int(run()) / 1024:.0f}"

    rows = (measure_row(*item) for item in PROGRAMS.items())
    print_table("Cold start", ("library", "ms", "MB"), rows)
