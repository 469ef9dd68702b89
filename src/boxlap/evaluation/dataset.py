"""The ground truth and the predictions of an evaluation, parsed into parallel lists."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, count
from operator import not_
from struct import Struct
from typing import Any, NamedTuple

from .._geometry.formats import COCO, PIXEL_FORMATS, Format, is_normalized_format, parse_format
from .._parsing.constructors import ShapeFactory, create_box
from .._parsing.labels import ClassNames, parse_class_names
from .._parsing.rows import DEVKIT_SHAPE_ERROR, parse_rows
from .._parsing.units import are_boxes_normalized, validate_same_units
from .._utils.tables import format_names
from .._utils.values import format_value, parse_floats
from ..boxes import Box
from ..quads import Quad, Shape
from .classes import ClassMapping, match_classes
from .image_ids import assign_per_image_ids, collect_file_names, match_image_ids, parse_image_subset
from .protocols import EvaluationProtocol
from .records import (
    BoxRecords,
    Column,
    Id,
    Records,
    extract_box_records,
    flatten_per_image_records,
    parse_coco_entries,
    parse_flags,
    parse_ids,
)

RecordsLike = Mapping[str, Any] | Iterable[Mapping[str, Any]]

_AGNOSTIC_CLASS = "all"
_MAX_NORMALIZED_AREA = 4.0  # A normalized coordinate is at most 2.
_PACKED_BOX = Struct("5d")
# These two constants affect only speed and memory.
_MAX_UNPACKED_COUNT = 20_000
_CHUNK_SIZE = 500


class BoxSet(NamedTuple):
    """The ground truth or the predictions, with one item for each box, in input order."""

    image_ids: list[Id]
    category_ids: list[Id]
    shapes: Sequence[Shape]
    areas: Sequence[float]
    """The areas for the area ranges. A ground-truth record may state its own."""
    input_indices: Sequence[int]
    """Each box's index in the caller's input, which also counts the rows without a box."""
    evaluated_indices: Sequence[int]
    """The indices into these lists of the boxes on the images that are evaluated."""


class Dataset(NamedTuple):
    """The parsed arguments of `evaluate`. It shares no mutable state with the caller."""

    truths: BoxSet
    crowd_flags: list[bool]
    difficult_flags: list[bool]
    predictions: BoxSet
    scores: list[float]
    image_ids: set[Id]
    """The images that are evaluated."""
    truth_image_ids: set[Id]
    """The image ids in `truths`, or `image_ids` if that argument is given."""
    truth_category_ids: set[Id]
    class_names: dict[Id, str]
    """The name of every class, in ascending order of category id."""
    has_normalized_format: bool
    has_pixel_areas: bool
    """False if the ground truth's areas appear normalized, so COCO's area ranges do not apply."""
    placeholder_count: int


def parse_dataset(
    truths: RecordsLike,
    predictions: RecordsLike,
    format_names: tuple[str | None, str | None],
    image_ids: Iterable[Any] | None,
    names: ClassNames | None,
    protocol: EvaluationProtocol,
) -> Dataset:
    """Parse the arguments of `evaluate`. `format_names` is its (`truth_format`, `format`)."""
    if predictions is truths and isinstance(truths, Iterator):
        truths = predictions = list(truths)
    prediction_format = parse_format(format_names[1])
    truth_format = parse_format(format_names[0], "truth_format") or prediction_format
    formats = truth_format, prediction_format
    truth_records, prediction_records = _extract_records(truths, predictions, formats, protocol)
    coco_files = {
        name: source if isinstance(source, Mapping) else {}
        for name, source in (("truths", truths), ("predictions", predictions))
    }
    if coco_files["truths"] and truth_format and format_names[0] is None:
        _require_coco_format(truth_records.columns["bbox"], truth_format)
    if any(format and format.name == "voc_devkit" for format in formats) and all(
        records.input_indices and _are_shapes(records.columns["bbox"])
        for records in (truth_records, prediction_records)
    ):
        raise ValueError(f"truths and predictions contain only Box objects: {DEVKIT_SHAPE_ERROR}.")

    truth_factory, prediction_factory = (
        factory if protocol.is_coco and format is COCO else None
        for factory, format in zip(
            (_create_coco_truth, _create_coco_prediction), formats, strict=True
        )
    )
    prediction_shapes, prediction_areas = _parse_packed_shapes(
        prediction_records.columns["bbox"], prediction_format, prediction_factory
    )
    rows, locate = truth_records.columns["bbox"]
    truth_shapes = parse_rows(rows, truth_format, locate, "truth_format", truth_factory)
    is_placeholder = [not coco_files["truths"] and _is_placeholder(shape) for shape in truth_shapes]
    truth_records = truth_records.remove_rows(list(compress(count(), is_placeholder)))
    truth_shapes = list(compress(truth_shapes, map(not_, is_placeholder)))
    has_normalized_format = [
        bool(format and is_normalized_format(format.name)) for format in formats
    ]
    if not all(has_normalized_format):
        validate_same_units(truth_shapes, prediction_shapes, has_normalized_format)

    truth_images, prediction_images, known_images, all_images = _parse_image_ids(
        truth_records, prediction_records, coco_files, image_ids
    )
    truth_categories, prediction_categories, classes = _parse_classes(
        truth_records, prediction_records, coco_files, names, protocol.is_class_agnostic
    )

    def select_evaluated(images: list[Id]) -> Sequence[int]:
        indices = range(len(images))
        return indices if image_ids is None else [i for i in indices if images[i] in all_images]

    columns = truth_records.columns
    stated_areas = columns["area"].values
    areas = parse_floats(
        [
            shape.area if area is None else area
            for area, shape in zip(stated_areas, truth_shapes, strict=True)
        ],
        columns["area"].locate,
        minimum=0,
    )
    return Dataset(
        truths=BoxSet(
            truth_images,
            truth_categories,
            truth_shapes,
            areas,
            truth_records.input_indices,
            select_evaluated(truth_images),
        ),
        crowd_flags=parse_flags(columns["iscrowd"]),
        difficult_flags=parse_flags(columns["difficult"]),
        predictions=BoxSet(
            prediction_images,
            prediction_categories,
            prediction_shapes,
            prediction_areas,
            prediction_records.input_indices,
            select_evaluated(prediction_images),
        ),
        scores=parse_floats(*prediction_records.columns["score"]),
        image_ids=all_images,
        truth_image_ids=known_images,
        truth_category_ids=set(classes.truth_keys.values()),
        class_names=classes.names,
        has_normalized_format=any(has_normalized_format),
        has_pixel_areas=not are_boxes_normalized(truth_shapes)
        or any(
            stated is not None and area > _MAX_NORMALIZED_AREA
            for stated, area in zip(stated_areas, areas, strict=True)
        ),
        placeholder_count=sum(is_placeholder),
    )


def _extract_records(
    truths: RecordsLike,
    predictions: RecordsLike,
    formats: tuple[Format | None, Format | None],
    protocol: EvaluationProtocol,
) -> list[BoxRecords]:
    """Return the unparsed columns of `truths` and of `predictions`."""
    arguments = _open_records(truths, "truths"), _open_records(predictions, "predictions")
    class_keys = [] if protocol.is_class_agnostic else ["category_id"]
    per_image_ids = assign_per_image_ids(*arguments)

    def extract_argument(index: int, keys: list[str], is_coco_file: bool) -> BoxRecords:
        records, format, is_truth = arguments[index], formats[index], index == 0
        if records.is_per_image:
            return flatten_per_image_records(records, keys, format, per_image_ids[index], is_truth)
        return extract_box_records(
            records, keys, format, arguments[1 - index].names, is_truth, is_coco_file
        )

    has_file_names = "file_name" in arguments[1].names and not arguments[1].is_per_image
    return [
        extract_argument(
            0, [*class_keys, "area", "iscrowd", "difficult"], isinstance(truths, Mapping)
        ),
        extract_argument(
            1,
            [*class_keys, "score", "file_name"] if has_file_names else [*class_keys, "score"],
            isinstance(predictions, Mapping),
        ),
    ]


def _open_records(source: RecordsLike, name: str) -> Records:
    if not isinstance(source, Mapping):
        return Records(source, name)
    if "annotations" not in source:
        raise ValueError(
            f"{name} has the keys {format_names(list(source))}: expected a COCO file with "
            '"annotations", or a list of records or of images.'
        )
    return Records(source["annotations"], f'{name}["annotations"]')


def _require_coco_format(boxes: Column, format: Format) -> None:
    """Raise ValueError if the predictions' `format` would decode the numbers of a COCO file."""
    if (
        format.encode
        and format.name in PIXEL_FORMATS
        and format is not COCO
        and not _are_shapes(boxes)
    ):
        raise ValueError(
            f'truths is a COCO file, but format = "{format.name}": pass truth_format="coco" if its '
            f"boxes are (x, y, width, height), as is standard, or else "
            f'truth_format="{format.name}".'
        )


def _are_shapes(boxes: Column) -> bool:
    return all(isinstance(box, Box | Quad) for box in boxes.values)


def _is_placeholder(shape: Shape) -> bool:
    """Return whether `shape` pads a batch, or marks an image without objects."""
    return shape.xmin == shape.ymin == shape.xmax == shape.ymax and shape.xmin in (0.0, -1.0)


def _parse_image_ids(
    truths: BoxRecords,
    predictions: BoxRecords,
    coco_files: Mapping[str, Mapping[str, Any]],
    subset: Iterable[Any] | None,
) -> tuple[list[Id], list[Id], set[Id], set[Id]]:
    """Return each truth's and prediction's image, the ground truth's images, and all evaluated."""
    truth_ids, prediction_ids = (
        parse_ids(records.columns["image_id"]) for records in (truths, predictions)
    )
    truth_entries, prediction_entries = (
        parse_coco_entries(file, name, "images") for name, file in coco_files.items()
    )
    file_names = predictions.columns.get("file_name")
    named_truth_ids = [*truth_ids, *truths.background_image_ids]
    id_map = match_image_ids(
        named_truth_ids,
        chain(prediction_ids, predictions.background_image_ids),
        truth_entries,
        prediction_entries,
        file_names and collect_file_names(prediction_ids, file_names.values),
    )
    known_ids = {*named_truth_ids, *(truth_entries or ())}
    all_ids = known_ids.union(id_map.values())
    if subset is not None:
        known_ids = all_ids = parse_image_subset(subset, all_ids, truth_entries is not None)
    elif (
        known_ids
        and id_map
        and known_ids.isdisjoint(id_map.values())
        and not (truth_entries or prediction_entries)
    ):
        raise ValueError(
            f"no image_id is in both truths, which has {format_value(named_truth_ids[0])}, and "
            f"predictions, which has {format_value(next(iter(id_map)))}: use the same ids in both. "
            "If every prediction is on a background image, list all images in image_ids=."
        )
    return truth_ids, _map_ids(prediction_ids, id_map), known_ids, all_ids


def _parse_classes(
    truths: BoxRecords,
    predictions: BoxRecords,
    coco_files: Mapping[str, Mapping[str, Any]],
    names: ClassNames | None,
    is_class_agnostic: bool,
) -> tuple[list[Id], list[Id], ClassMapping]:
    """Return the key of each truth's and each prediction's class, and the mapping to those keys."""
    if is_class_agnostic:
        keys: list[Id] = [_AGNOSTIC_CLASS]
        classes = match_classes(keys, keys, None, None, None)
        return keys * len(truths.input_indices), keys * len(predictions.input_indices), classes
    truth_ids, prediction_ids = (
        parse_ids(records.columns["category_id"]) for records in (truths, predictions)
    )
    truth_entries, prediction_entries = (
        parse_coco_entries(file, name, "categories") for name, file in coco_files.items()
    )
    classes = match_classes(
        truth_ids, prediction_ids, truth_entries, prediction_entries, parse_class_names(names)
    )
    return (
        _map_ids(truth_ids, classes.truth_keys),
        _map_ids(prediction_ids, classes.prediction_keys),
        classes,
    )


def _map_ids(ids: list[Id], id_map: dict[Id, Id]) -> list[Id]:
    return (
        ids
        if all(source == target for source, target in id_map.items())
        else list(map(id_map.__getitem__, ids))
    )


def _create_coco_truth(x: float, y: float, width: float, height: float) -> Box:
    """Create a box with COCO's stated area, which can differ from its corners' in the last bit."""
    xmin, ymin, xmax, ymax = COCO.decode(x, y, width, height)
    return create_box(xmin, ymin, xmax, ymax, width * height)


def _create_coco_prediction(x: float, y: float, width: float, height: float) -> Box:
    """Like `_create_coco_truth`, but a negative size overlaps nothing, as in pycocotools."""
    if width < 0.0 or height < 0.0:
        _create_coco_truth(x, y, abs(width), abs(height))  # NaN and infinity still raise.
        return create_box(x, y, x, y, width * height)
    return create_box(x, y, x + width, y + height, width * height)


def _parse_packed_shapes(
    boxes: Column, format: Format | None, shape_factory: ShapeFactory | None
) -> tuple[Sequence[Shape], Sequence[float]]:
    """Return the shape and the area of each of `boxes`. A large set is packed into one array.

    As objects, the boxes take three times the memory, and trigger full garbage collections. With
    torch loaded, those take as long as the evaluation.
    """
    rows, locate = boxes
    if len(rows) <= _MAX_UNPACKED_COUNT:
        shapes = parse_rows(rows, format, locate, "format", shape_factory)
        return shapes, [shape.area for shape in shapes]
    values, pack = array("d"), _PACKED_BOX.pack
    quads: list[Shape | None] = []
    while chunk := rows[len(quads) : len(quads) + _CHUNK_SIZE]:
        shapes = parse_rows(
            chunk, format, lambda i: locate(len(quads) + i), "format", shape_factory
        )
        values.frombytes(b"".join([pack(s.xmin, s.ymin, s.xmax, s.ymax, s.area) for s in shapes]))
        quads.extend([None if isinstance(shape, Box) else shape for shape in shapes])
    return _PackedShapes(values, quads), values[4::5]


class _PackedShapes(Sequence[Shape]):
    """A sequence of shapes that creates each `Box` on access. `quads` has None for each `Box`."""

    def __init__(self, values: "array[float]", quads: list[Shape | None]):
        self._values, self._quads = values, quads

    def __len__(self) -> int:
        return len(self._quads)

    def __getitem__(self, index: int) -> Shape:  # type: ignore[override]
        xmin, ymin, xmax, ymax, area = _PACKED_BOX.unpack_from(
            self._values, index * _PACKED_BOX.size
        )
        return self._quads[index] or create_box(xmin, ymin, xmax, ymax, area, False)
