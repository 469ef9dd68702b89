"""Matching of the predictions' image ids with the ground truth's. An ambiguous id raises."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Set
from contextlib import suppress
from functools import partial
from itertools import product
from os import PathLike, fspath
from typing import Any
from unicodedata import normalize

from .._parsing.column_aliases import find_candidate_columns
from .._parsing.labels import require_listed, validate_label_types
from .._utils.files import IMAGE_EXTENSIONS
from .._utils.values import format_value, parse_sequence, to_builtin
from .records import (
    Column,
    Entries,
    Id,
    Records,
    find_near_duplicate,
    get_entry_names,
    parse_ids,
    validate_entry_names,
)

_NamedImages = list[tuple[Id, str]]
"""Image ids, each with a string that names it: the id itself, or a file name."""

_UNLISTED_PROBLEM = '{} has values of image_id that truths["images"] lacks'


def assign_per_image_ids(truths: Records, predictions: Records) -> list[list[Id]]:
    """Return the id of each per-image dict in `truths` and in `predictions`; [] for other forms.

    Without `image_id`, an argument is paired with the other by an alias, or else by position.
    """
    arguments = truths, predictions
    ids = [
        _parse_unique_ids(records, "image_id")
        if records.is_per_image and "image_id" in records.names
        else []
        for records in arguments
    ]
    unnamed_indices = [i for i in (0, 1) if arguments[i].is_per_image and not ids[i]]
    if not unnamed_indices:
        return ids
    if truths.is_per_image and predictions.is_per_image:
        options = ([ids[i]] if ids[i] else _list_alias_ids(arguments[i]) for i in (0, 1))
        for truth_ids, prediction_ids in product(*options):
            if set(truth_ids) == set(prediction_ids):
                return [truth_ids, prediction_ids]
    elif truths.row_count and predictions.row_count:  # Records cannot be paired by position.
        [index] = unnamed_indices
        ids[index] = _parse_unique_ids(
            arguments[index], arguments[index].resolve_name("image_id", arguments[1 - index].names)
        )
        return ids
    if truths.row_count != predictions.row_count:
        raise ValueError(
            f"truths has {truths.row_count} images but predictions has {predictions.row_count}: "
            'expected the same number, to pair them by position, or an "image_id" in each.'
        )
    return [ids[0] or ids[1] or list(range(truths.row_count))] * 2


def _parse_unique_ids(records: Records, name: Hashable) -> list[Id]:
    column = records.require_column(name, "Add it to every image.")
    # torchvision's tutorial stores an id as a tensor of shape (1,).
    values = [
        v[0] if isinstance(v, list) and len(v) == 1 else v for v in map(to_builtin, column.values)
    ]
    ids = parse_ids(column._replace(values=values))
    for image_id, count in Counter(ids).most_common(1):
        if count > 1:
            raise ValueError(
                f"{records.name} has {count} images with the image_id {format_value(image_id)}: "
                "expected unique ids."
            )
    return ids


def _list_alias_ids(records: Records) -> list[list[Id]]:
    """Return the values of each alias of `image_id` in `records` that identifies every image."""
    id_lists = []
    for index in find_candidate_columns(records.names, records.get_values, "image_id"):
        with suppress(TypeError, ValueError):
            id_lists.append(_parse_unique_ids(records, records.names[index]))
    return id_lists


def match_image_ids(
    truth_ids: Iterable[Id],
    prediction_ids: Iterable[Id],
    truth_entries: Entries | None = None,
    prediction_entries: Entries | None = None,
    record_file_names: Mapping[Id, str] | None = None,
) -> dict[Id, Id]:
    """Map each of `prediction_ids` to its id in the results: that of the ground truth, if any.

    Args:
        truth_ids: The image ids in the ground truth's records.
        prediction_ids: The image ids in the predictions' records.
        truth_entries: The "images" of the ground truth's COCO file.
        prediction_entries: The "images" of the predictions' COCO file.
        record_file_names: The `file_name` that the predictions' records give each image id.
    """
    truth_ids = dict.fromkeys(truth_ids)
    known_ids = dict.fromkeys(truth_entries or ()) | truth_ids
    id_map = {image_id: image_id for image_id in dict.fromkeys(prediction_ids)}
    truth_files = get_entry_names(truth_entries, "file_name")
    prediction_files = get_entry_names(prediction_entries, "file_name")
    validate_entry_names(truth_files, prediction_files, "images")

    matches = {image_id: image_id for image_id in id_map if image_id in known_ids}
    has_exact_match = bool(matches)

    def list_unmatched_ids() -> tuple[list[Id], list[Id]]:
        unmatched_truths = known_ids.keys() - matches.values()
        return [i for i in known_ids if i in unmatched_truths], [
            i for i in id_map if i not in matches
        ]

    if has_exact_match:
        truth_names, prediction_names = (_list_image_names(ids, {}) for ids in list_unmatched_ids())
        matches |= _match_names(truth_names, prediction_names, _remove_extension)
    else:
        truth_names = _list_image_names(known_ids, truth_files)
        prediction_names = _list_image_names(id_map, prediction_files)
        with_directory = all(
            any("/" in name or "\\" in name for _, name in images)
            for images in (truth_names, prediction_names)
        )
        matches = _match_names(
            truth_names, prediction_names, partial(_to_stem, with_directory=with_directory)
        )
        _reject_numeric_collision(matches, known_ids)
    if record_file_names:
        _validate_file_names(record_file_names, matches, _list_image_names(known_ids, truth_files))
        unmatched_truths, unmatched_predictions = list_unmatched_ids()
        file_names = [
            (i, record_file_names[i]) for i in unmatched_predictions if i in record_file_names
        ]
        matches |= _match_names(
            _list_image_names(unmatched_truths, truth_files), file_names, _to_stem
        )

    unmatched_truths, unmatched_predictions = list_unmatched_ids()
    if pair := _find_similar_ids(unmatched_truths, unmatched_predictions, not has_exact_match):
        raise ValueError(
            f"image_id is {pair[0]!r} in truths but {pair[1]!r} in predictions, which may be one "
            "image: use identical ids for one image, and clearly different ids otherwise."
        )
    if matches and truth_entries is not None and not has_exact_match:
        require_listed(unmatched_predictions, (), _UNLISTED_PROBLEM.format("predictions"))
    # A background image takes its file name, if its own id is a number among strings.
    has_string_ids = matches and isinstance(next(iter(known_ids)), str)
    fallback_names = {**(record_file_names or {}), **prediction_files} if has_string_ids else {}
    id_map = {
        i: matches.get(i, i if isinstance(i, str) else fallback_names.get(i, i)) for i in id_map
    }
    arguments = {"truths": truth_ids, "predictions": id_map.values()}
    validate_label_types({'truths["images"]': truth_entries or {}, **arguments}, "image_id")
    for name, ids in arguments.items() if truth_entries is not None else ():
        require_listed(ids, truth_entries or (), _UNLISTED_PROBLEM.format(name))
    return id_map


def collect_file_names(image_ids: list[Id], file_names: list[Any]) -> dict[Id, str]:
    """Map each of `image_ids` to its item of `file_names` if they are one to one, or return {}."""
    if not all(issubclass(name_type, str | PathLike) for name_type in set(map(type, file_names))):
        return {}
    pairs = dict.fromkeys(zip(image_ids, file_names, strict=True))
    name_by_id = {image_id: fspath(file_name) for image_id, file_name in pairs}
    return name_by_id if len(pairs) == len(name_by_id) == len(set(name_by_id.values())) else {}


def parse_image_subset(image_ids: Iterable[Any], known_ids: set[Id], is_listed: bool) -> set[Id]:
    """Return the argument `image_ids`. Unless a COCO file lists the images, some may be unknown."""
    values = (
        image_ids if isinstance(image_ids, Set) else parse_sequence(image_ids, "image_ids", "ids")
    )
    ids = parse_ids(Column(list(values), "image_ids[{}]".format))
    validate_label_types({"the records": known_ids, "image_ids": ids}, "image_id")
    if pair := _find_similar_ids(
        known_ids.difference(ids),
        [image_id for image_id in ids if image_id not in known_ids],
        compare_stems=True,
    ):
        raise ValueError(
            f"image_ids contains {pair[1]!r}, but the records have {pair[0]!r}: use the id exactly "
            "as it is in the records."
        )
    if is_listed:
        require_listed(
            ids, known_ids, 'image_ids has ids that truths["images"] lacks', "Remove them"
        )
    if known_ids.isdisjoint(ids):
        raise ValueError(
            f"image_ids = {format_value(ids)}: expected at least one id from truths or predictions."
        )
    return set(ids)


def _list_image_names(ids: Iterable[Id], file_names: Mapping[Id, str]) -> _NamedImages:
    return [(i, name) for i in ids for name in (i, file_names.get(i)) if isinstance(name, str)]


def _group_by_name(images: _NamedImages, canonicalize: Callable[[str], str]) -> dict[str, list[Id]]:
    ids_by_name = defaultdict(list)
    for image_id, name in images:
        ids_by_name[canonicalize(name)].append(image_id)
    return ids_by_name


def _match_names(
    truths: _NamedImages, predictions: _NamedImages, canonicalize: Callable[[str], str]
) -> dict[Id, Id]:
    """Match the ids whose names are equal after `canonicalize`. Each match must be unique."""
    truth_ids_by_name = _group_by_name(truths if predictions else [], canonicalize)
    matches: dict[Id, Id] = {}
    inverse_matches: dict[Id, Id] = {}
    for prediction_id, name in predictions:
        for truth_id in truth_ids_by_name.get(canonicalize(name), ()):
            if matches.setdefault(prediction_id, truth_id) != truth_id:
                raise _make_ambiguity_error(name, "truths", matches[prediction_id], truth_id)
            if inverse_matches.setdefault(truth_id, prediction_id) != prediction_id:
                raise _make_ambiguity_error(
                    truth_id, "predictions", inverse_matches[truth_id], prediction_id
                )
    return matches


def _reject_numeric_collision(matches: Mapping[Id, Id], known_ids: Iterable[Id]) -> None:
    """The string "77" may mean the image whose id is 77, or the image in the file 77.jpg."""
    numeric_ids = {
        str(image_id): image_id for image_id in known_ids if not isinstance(image_id, str)
    }
    for prediction_id, truth_id in matches.items():
        if isinstance(prediction_id, str) and numeric_ids.get(prediction_id, truth_id) != truth_id:
            raise _make_ambiguity_error(
                prediction_id, "truths", numeric_ids[prediction_id], truth_id
            )


def _validate_file_names(
    file_names: Mapping[Id, str], matches: Mapping[Id, Id], truths: _NamedImages
) -> None:
    """Raise ValueError if a prediction's file name and its id select different images."""
    truth_ids_by_stem = _group_by_name(truths, _to_stem)
    for prediction_id, truth_id in matches.items():
        file_name = file_names.get(prediction_id)
        named_ids = truth_ids_by_stem.get(_to_stem(file_name)) if file_name else None
        if named_ids and truth_id not in named_ids:
            raise ValueError(
                f"predictions has image_id {prediction_id!r} with file_name {file_name!r}, but in "
                f"truths that id is {dict(truths).get(truth_id, truth_id)!r} and that file is "
                f"image {named_ids[0]!r}. If file_name is correct, use it as the image_id; "
                "otherwise remove it."
            )


def _find_similar_ids(
    ids: Collection[Id], other_ids: Collection[Id], compare_stems: bool
) -> tuple[str, str] | None:
    """Return two ids that differ only in formatting, or with `compare_stems` only in directory."""
    return find_near_duplicate(
        ids, other_ids, lambda name: _strip_formatting(name).lstrip("0")
    ) or (
        find_near_duplicate(ids, other_ids, lambda name: _to_stem(_strip_formatting(name)))
        if compare_stems
        else None
    )


def _strip_formatting(name: str) -> str:
    """Remove whitespace, a BOM, an extension, and the ".0" that pandas adds to an integer."""
    name = "".join(normalize("NFC", name).replace("\ufeff", "").split())
    return _remove_extension(name.removesuffix(".0"))


def _remove_extension(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(IMAGE_EXTENSIONS) else name


def _to_stem(path: str, with_directory: bool = False) -> str:
    """Return `path` without letter case, an image extension or, by default, its directory."""
    name = path.casefold().replace("\\", "/")
    return _remove_extension(name if with_directory else name.rpartition("/")[2])


def _make_ambiguity_error(image_id: Id, name: str, first_id: Id, second_id: Id) -> ValueError:
    return ValueError(
        f"image_id {image_id!r} could be {first_id!r} or {second_id!r} in {name}: use the same ids "
        "in truths and predictions."
    )
