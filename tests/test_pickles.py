"""Pickles of every release load. Those below name this module and its classes."""

import copy
import dataclasses
import pickle
from functools import partial

import pytest
from assertions import make_cases
from strategies import A

from boxlap import Box, Quad, box_iou


@pytest.mark.parametrize(
    "pickled",
    [
        b"ccopy_reg\n_reconstructor\np0\n(cboxlap.boxes\nBox\np1\nc__builtin__\nobject\np2\nNtp3\n"
        b"Rp4\n(lp5\nF1.0\naF2.0\naF3.5\naF4.0\nab.",
        bytes.fromhex(
            "80059544000000000000008c0c626f786c61702e626f786573948c03426f789493942981945d9428473ff0"
            "000000000000474000000000000000 47400c000000000000 474010000000000000 65622e"
        ),
    ],
    ids=["protocol 0", "protocol 5"],
)
def test_pickle_of_box_has_stable_bytes(pickled):
    box = pickle.loads(pickled)
    assert (box, box.area, box_iou(box, box)) == (Box(1, 2, 3.5, 4), 5, 1)
    assert pickled in (pickle.dumps(box, 0), pickle.dumps(box, 5))


class Named(Box):
    def __init__(self, *corners):
        super().__init__(*corners)
        object.__setattr__(self, "label", "cat")


class SlotAttributeBox(Box):
    __slots__ = ("label", "unset")

    def __init__(self, *corners):
        super().__init__(*corners)
        object.__setattr__(self, "label", "cat")


@dataclasses.dataclass(frozen=True)
class Labeled(Box):
    label: object = "cat"


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted(Box):
    label: object = "cat"


def copy_by_pickle(box, protocol):
    return pickle.loads(pickle.dumps(box, protocol))


DEEP_COPIES = make_cases(
    deepcopy=(copy.deepcopy,),
    protocol_0=(partial(copy_by_pickle, protocol=0),),
    protocol_5=(partial(copy_by_pickle, protocol=5),),
)


@pytest.mark.parametrize("subclass", [Named, SlotAttributeBox, Labeled, Slotted])
@pytest.mark.parametrize("copy_box", [copy.copy, *DEEP_COPIES])
def test_copy_of_subclass_keeps_attributes_and_area(subclass, copy_box):
    box = copy_box(subclass.from_coco(0, 0, 10, 5))
    assert (type(box), box.label, box.area, box_iou(box, A)) == (subclass, "cat", 50, 0.5)


@pytest.mark.parametrize("subclass", [Labeled, Slotted])
@pytest.mark.parametrize("copy_box", DEEP_COPIES)
def test_copy_of_subclass_supports_reference_cycle(subclass, copy_box):
    line = []
    line.append(subclass(*A, label=line))
    word = copy_box(line[0])
    assert word.label[0] is word


@pytest.mark.parametrize(
    ("pickled", "subclass"),
    [
        (b"ctest_pickles\nLabeled\n)\x81(F0.0\nF0.0\nF2.0\nF3.0\nVcat\nlb.", Labeled),
        (b"ctest_pickles\nNamed\n)\x81(F0.0\nF0.0\nF2.0\nF3.0\n(Vlabel\nVcat\ntlb.", Named),
        (
            b"cboxlap.boxes\n_restore\n(ctest_pickles\nSlotted\n(F0.0\nF0.0\nF2.0\nF3.0\nttR"
            b"(F0.0\nF0.0\nF2.0\nF3.0\nVcat\nlb.",
            Slotted,
        ),
    ],
    ids=["dataclass", "dict attribute", "slots dataclass"],
)
def test_pickle_of_subclass_loads(pickled, subclass):
    box = pickle.loads(pickled)
    assert (type(box), box.to_voc(), box.area, box.label) == (subclass, (0, 0, 2, 3), 6, "cat")


def test_pickle_of_quad_loads():
    pickled = (
        b"cboxlap.quads\nQuad\n)\x81(Vcorners\n((F5.0\nF0.0\nt(F10.0\nF5.0\nt(F5.0\nF10.0\nt(F0.0\n"
        b"F5.0\nttdb."
    )
    quad = pickle.loads(pickled)
    assert (quad, quad.area, box_iou(quad, A)) == (
        Quad([(5, 0), (10, 5), (5, 10), (0, 5)]),
        50,
        0.5,
    )


def test_pickle_of_quad_contains_only_corners():
    quad = Quad([(5, 0), (10, 5), (5, 10), (0, 5)])
    assert quad.__reduce_ex__(5)[2] == {"corners": quad.corners}
    assert b"_" not in pickle.dumps(quad, 5)
    assert copy_by_pickle(quad, 5) == quad
