"""The background image of a drawing, from a file or from a Pillow image."""

from binascii import b2a_base64
from io import BytesIO
from os import PathLike, fspath
from typing import Any, NamedTuple, Protocol

from .._utils.files import read_bytes
from .._utils.values import FilePath, ImageSize, format_value, parse_image_size

_FILE_SIGNATURES = {"png": (b"PNG", 1), "jpeg": (b"\xff\xd8", 0), "webp": (b"WEBP", 8)}
_MAX_EMBEDDED_SIZE = (1920, 1920)  # Three times the size of a drawing. More would slow a notebook.


class PillowImage(Protocol):
    """The part of `PIL.Image.Image` that is used, so that Pillow is never imported."""

    @property
    def mode(self) -> str:
        """The pixel format, such as "RGB"."""

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) in pixels."""

    def convert(self, mode: str, /) -> Any:
        """Return a copy in the pixel format `mode`."""


ImageLike = FilePath | PillowImage


class Background(NamedTuple):
    """An optional image as a data URL, and its optional size in the units of the boxes."""

    url: str | None
    size: tuple[float, float] | None


def load_background(image: ImageLike | None, image_size: ImageSize | None) -> Background:
    """Return the background for the arguments `image` and `image_size`."""
    size = None if image_size is None else parse_image_size(image_size)
    if image is None:
        return Background(None, size)
    if isinstance(image, str | PathLike):
        if size is None:
            raise ValueError(
                f"image = {fspath(image)!r}: a file is not decoded, so it requires "
                "image_size=(width, height)."
            )
        return Background(_embed_file(image), size)
    if not hasattr(image, "convert"):
        raise TypeError(
            f"image = {format_value(image)}: expected the path of a PNG, JPEG or WebP file, or a "
            "Pillow image, such as Image.fromarray(rgb)."
        )
    return Background(
        _embed_pillow_image(image), size or parse_image_size(image.size, "image.size")
    )


def _embed_file(path: FilePath) -> str:
    data = read_bytes(path)
    for media_subtype, (signature, offset) in _FILE_SIGNATURES.items():
        if data.startswith(signature, offset):
            return _to_data_url(media_subtype, data)
    raise ValueError(f"image = {fspath(path)!r}: expected a PNG, JPEG or WebP file.")


def _embed_pillow_image(image: PillowImage) -> str:
    if image.mode.startswith(("I", "F")):  # Pillow would clip the values to 255.
        raise ValueError(
            f'image.mode = "{image.mode}": expected 8 bits per channel. Scale the values to the '
            "range from 0 to 255, as uint8."
        )
    copy, buffer = image.convert("RGB" if image.mode == "RGB" else "RGBA"), BytesIO()
    copy.thumbnail(_MAX_EMBEDDED_SIZE)
    copy.save(buffer, "PNG")
    return _to_data_url("png", buffer.getvalue())


def _to_data_url(media_subtype: str, data: bytes) -> str:
    return f"data:image/{media_subtype};base64,{b2a_base64(data, newline=False).decode()}"
