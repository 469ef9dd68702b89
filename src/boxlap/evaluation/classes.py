"""Matching of the predictions' classes with the ground truth's: by id, or else by name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple
from unicodedata import normalize

from .._parsing.labels import describe_missing_class_name, require_listed, validate_label_types
from .._utils.values import format_value
from .records import Entries, Id, find_near_duplicate, get_entry_names, validate_entry_names

_UNLISTED_PROBLEM = '{0} has values of category_id that {1}["categories"] lacks'
_NAMES_HINT = "pass names=, the name of each class number, or use numbers in both"


class ClassMapping(NamedTuple):
    """The key that each category id has in the results."""

    truth_keys: dict[Id, Id]
    """For each category id that the ground truth uses or lists."""
    prediction_keys: dict[Id, Id]
    names: dict[Id, str]
    """The display name of each key, in ascending order of key."""


def match_classes(
    truth_ids: Iterable[Id],
    prediction_ids: Iterable[Id],
    truth_entries: Entries | None,
    prediction_entries: Entries | None,
    names: Mapping[Id, Id] | None,
) -> ClassMapping:
    """Match the category ids. Raise ValueError if the two arguments appear to use different ones.

    `truth_entries` and `prediction_entries` are the "categories" of COCO files, and `names` is the
    parsed argument of `evaluate`.
    """
    truth_keys, prediction_keys = (
        {value: value for value in dict.fromkeys(ids)} for ids in (truth_ids, prediction_ids)
    )
    truth_names = get_entry_names(truth_entries, "name")
    prediction_names = get_entry_names(prediction_entries, "name")
    if truth_entries is not None:
        validate_label_types(
            {'truths["categories"]': truth_entries, "truths": truth_keys}, "category_id"
        )
        require_listed(truth_keys, truth_entries, _UNLISTED_PROBLEM.format("truths", "truths"))

    matches_by_name = (
        names is not None
        or _has_class_names(prediction_keys, truth_names)
        or _has_class_names(truth_keys, prediction_names)
    )
    truth_keys |= {value: value for value in truth_entries or ()}
    if matches_by_name:
        if names and not prediction_names:
            _reject_ambiguous_digits(prediction_keys, names)
        truth_keys = _map_to_names(truth_keys, truth_names, names, "truths")
        prediction_keys = _map_to_names(prediction_keys, prediction_names, names, "predictions")
    else:
        validate_entry_names(truth_names, prediction_names, "categories")
    truth_classes = dict.fromkeys(truth_keys.values())
    predicted_classes = dict.fromkeys(prediction_keys.values())
    _validate_classes(truth_classes, predicted_classes, is_listed=bool(truth_entries))
    if truth_entries is not None and not matches_by_name:
        hint = "If the model has its own class numbers, pass their names as names="
        require_listed(
            predicted_classes,
            truth_entries,
            _UNLISTED_PROBLEM.format("predictions", "truths"),
            hint,
        )
    display_names = {} if matches_by_name else prediction_names | truth_names
    return ClassMapping(
        truth_keys,
        prediction_keys,
        {k: display_names.get(k, str(k)) for k in sorted(truth_classes | predicted_classes)},
    )


def _validate_classes(
    truth_classes: Collection[Id], predicted_classes: Collection[Id], is_listed: bool
) -> None:
    """Raise ValueError if one class appears to have two representations."""
    validate_label_types(
        {"truths": truth_classes, "predictions": predicted_classes}, "category_id", _NAMES_HINT
    )
    candidates = [key for key in truth_classes if is_listed or key not in predicted_classes]
    unknown_classes = [key for key in predicted_classes if key not in truth_classes]
    if pair := find_near_duplicate(candidates, unknown_classes, _canonicalize_class_name):
        raise ValueError(
            f"category_id is {format_value(pair[0])} in truths but {format_value(pair[1])} in "
            "predictions: use identical names."
        )
    variants: dict[str, str] = {}
    for name in (*truth_classes, *unknown_classes):
        stripped_name = normalize("NFC", name.strip()) if isinstance(name, str) else ""
        if stripped_name and variants.setdefault(stripped_name, str(name)) != name:
            raise ValueError(
                f"category_id is both {variants[stripped_name]!a} and {name!a}: apply str.strip "
                'and unicodedata.normalize("NFC", name) to each class name.'
            )
    for numbers, names in (truth_classes, predicted_classes), (predicted_classes, truth_classes):
        are_digits = numbers and all(isinstance(key, str) and key.isdecimal() for key in numbers)
        if (
            are_digits
            and names
            and all(len(name) > 1 and not name.isdecimal() for name in map(str, names))
        ):
            raise ValueError(
                f"category_id is {format_value(list(truth_classes))} in truths but "
                f"{format_value(list(predicted_classes))} in predictions: {_NAMES_HINT}."
            )


def _canonicalize_class_name(name: str) -> str:
    """Remove letter case and separators, except from one character: in OCR, "C" is not "c"."""
    if len(name.strip()) < 2:
        return name.strip() or name
    return re.sub(r"[\s_\ufeff]|(?<!^)-", "", name.strip().casefold()).removesuffix(".0")


def _has_class_names(ids: Iterable[Id], entry_names: Mapping[Id, str]) -> bool:
    """Return whether any of `ids` is a name, while the other argument's COCO file has numbers."""
    names = {name for entry_id, name in entry_names.items() if not isinstance(entry_id, str)}
    return bool(names) and any(_to_class_number(value, names) is None for value in ids)


def _reject_ambiguous_digits(ids: Collection[Id], names: Mapping[Id, Id]) -> None:
    """Raise ValueError if `ids` could all be values of `names`, or all keys with other values."""
    numbers: dict[Id, Any] = {value: _to_class_number(value, ()) for value in ids}
    if set(ids) <= set(map(str, names.values())) and set(numbers.values()) <= set(names):
        for value, number in numbers.items():
            if names[number] != value:
                raise ValueError(
                    f"category_id {value!r} in predictions could be the class named {value!r}, or "
                    f"class number {number}, which names calls {names[number]!r}: pass the class "
                    "numbers as int."
                )


def _map_to_names(
    ids: Collection[Id], entry_names: Mapping[Id, str], names: Mapping[Id, Id] | None, argument: str
) -> dict[Id, Id]:
    """Map `ids` to class names: from the COCO file of `argument` if any, else from `names`."""
    if entry_names:
        require_listed(
            ids,
            entry_names,
            _UNLISTED_PROBLEM.format(argument, argument) + ", or lists without a name",
        )
        [(name, count)] = Counter(entry_names.values()).most_common(1)
        if count > 1:
            raise ValueError(
                f'{argument}["categories"] has the name {format_value(name)} more than once: to '
                "match classes by name, rename or merge them."
            )
        return {value: entry_names[value] for value in ids}
    values = set((names or {}).values())
    numbers = {value: n for value in ids if (n := _to_class_number(value, values)) is not None}
    if names is None or not numbers:
        return {value: value for value in ids}
    if class_names := [value for value in ids if value not in numbers]:
        raise ValueError(
            f"{argument} has the class number {format_value(next(iter(numbers)))} and the class "
            f"name {format_value(class_names[0])}: pass only names, or only int."
        )
    if (number := max(set(numbers.values()).difference(names), default=None)) is not None:
        raise ValueError(
            f"{argument} has the class number {number}: "
            f"{describe_missing_class_name(number, names)}."
        )
    return {value: names[number] for value, number in numbers.items()}


def _to_class_number(value: Id, names: Collection[Id]) -> Id | None:
    """Return the number that `value` is or represents, or None if it is a name."""
    if not isinstance(value, str):
        return value
    return int(value) if value not in names and re.fullmatch(r"-?\d{1,18}", value) else None
