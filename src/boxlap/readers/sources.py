"""What the readers share: file discovery, text decoding, image sizes and the parsing of cells.

The cell parsers raise errors with no location and no final period, because the caller adds those.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from math import isnan
from typing import Any

from .._parsing.column_aliases import is_open_images_flag
from .._utils.files import MAX_FILE_MIB, read_bytes
from .._utils.values import FilePath, ImageSize, format_value, parse_image_size, parse_sequence

Record = dict[str, Any]
Source = FilePath | Iterable[FilePath]
ImageSizes = ImageSize | Mapping[str, ImageSize] | Callable[[str], ImageSize]
SizeGetter = Callable[[str], tuple[float, float]]

_FLAGS = dict.fromkeys(("0", "0.0", "false", "unspecified", ""), False)
_FLAGS |= dict.fromkeys(("1", "1.0", "true"), True)
_ENCODING_HINT = 'pass its encoding=, such as "cp1252", "gb2312" or "utf-16"'


def find_files(
    source: Source, extension: str, is_excluded: Callable[[str], bool] | None = None
) -> dict[str, str]:
    """Map each image id, which is a file's stem, to its path. `is_excluded` filters a directory."""
    if not isinstance(source, str | os.PathLike):
        paths = list(map(os.fspath, parse_sequence(source, "source", "paths")))
    elif os.path.isdir(source):
        paths = [
            os.path.join(source, name)
            for name in sorted(os.listdir(source))
            if name.lower().endswith(extension)
            and not name.startswith(".")
            and not (is_excluded and is_excluded(os.path.join(source, name)))
        ]
    else:
        paths = [os.fspath(source)]
    if not paths:
        location = os.fspath(source) if isinstance(source, str | os.PathLike) else "source"
        raise ValueError(f"{location} has no {extension} file. Subdirectories are not searched.")

    paths_by_stem: dict[str, str] = {}
    for path in paths:
        stem, _ = os.path.splitext(os.path.basename(path))
        if stem in paths_by_stem:
            raise ValueError(
                f"{paths_by_stem[stem]} and {path} both have the image id {stem!r}: pass only one."
            )
        paths_by_stem[stem] = path
    return paths_by_stem


def read_text(
    path: FilePath, encoding: str | None, hint: str = _ENCODING_HINT, max_mib: int = MAX_FILE_MIB
) -> str:
    """Return the text of `path`, with its line endings unchanged. `encoding` defaults to UTF-8."""
    try:
        text = read_bytes(path, max_mib).decode(encoding or "utf-8")
        if "\0" in text[:2]:  # UTF-16 without a BOM is valid UTF-8.
            raise UnicodeError
    except UnicodeError:
        raise ValueError(f"{os.fspath(path)} is not {encoding or 'UTF-8'} text: {hint}.") from None
    return text.removeprefix("\ufeff")


def parse_image_sizes(image_size: ImageSizes) -> SizeGetter:
    """Return `image_size` as a function from an image id to (width, height)."""
    sizes: Any = image_size
    if not callable(sizes) and not hasattr(sizes, "keys"):
        size = parse_image_size(sizes)
        return lambda _: size

    def get_size(image_id: str) -> tuple[float, float]:
        try:
            size = sizes(image_id) if callable(sizes) else sizes[image_id]
        except KeyError:
            raise ValueError(
                f"image_size has no entry for the image {image_id!r}: add it."
            ) from None
        return parse_image_size(size, f"image_size[{image_id!r}]")

    return get_size


def parse_number_cell(text: str, name: str) -> float:
    """Return the number in `text`, which is the value of the field `name`."""
    try:
        if "_" not in text and not isnan(number := float(text)):
            return number
    except ValueError:
        pass
    hint = "; replace its decimal comma with a point" if "," in text else ""
    raise ValueError(f"{name} is {format_value(text.strip())}; expected a number{hint}")


def parse_flag_cell(text: str, name: str) -> bool:
    """Return the flag in `text`, which is the value of the field `name`."""
    flag = _FLAGS.get(text.strip().lower())
    if flag is None and not (text.strip() in ("-1", "-1.0") and is_open_images_flag(name)):
        raise ValueError(f"{name} is {format_value(text.strip())}; expected 0, 1, true or false")
    return bool(flag)


def normalize_class_name(text: str) -> str:
    """Replace no-break spaces, which occur in pasted text and would create a second class."""
    return text.replace("\N{NO-BREAK SPACE}", " ")
