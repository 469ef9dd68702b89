"""File names, and the limit on the size of a file."""

import os

from .values import FilePath

IMAGE_EXTENSIONS = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff"),
    *(".avif", ".heic", ".jp2", ".pgm", ".ppm", ".dcm", ".dng"),
)
MAX_FILE_MIB = 256


def read_bytes(path: FilePath, max_mib: int = MAX_FILE_MIB) -> bytes:
    """Return the contents of `path`. Raise ValueError, before reading, if it exceeds `max_mib`."""
    with open(path, "rb", buffering=0) as file:
        if (size := os.fstat(file.fileno()).st_size) > max_mib * 2**20:
            raise ValueError(
                f"{os.fspath(path)} has {size / 2**20:,.1f} MiB: expected at most {max_mib:,} MiB. "
                "Check the path, or split the file or reduce its size."
            )
        return file.readall()
