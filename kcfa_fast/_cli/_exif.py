"""EXIF blocks, through Pillow."""

import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from ._report import say

_PREFIX = b"Exif\0\0"

# Cameras and editors keep previews in the first four. The last is an offset into the old block.
_DROPPED = (IFD.MakerNote, Base.XMLPacket, Base.ImageResources, Base.DNGPrivateData, IFD.Interop)
_FILTER_LOCK = threading.Lock()  # the warnings filter belongs to the whole process


def parse(block: bytes | None) -> Image.Exif:
    exif = Image.Exif()
    exif.load(block or b"")
    return exif


def directories(exif: Image.Exif) -> dict[int, dict[int, Any]]:
    """Return the EXIF and GPS directories by the tags that point to them, less any previews."""
    return {code: _kept(exif.get_ifd(code)) for code in (IFD.Exif, IFD.GPSInfo) if code in exif}


def serialise(main: dict[int, Any]) -> bytes | None:
    """Return a block of one main directory, and so without the second, which is the thumbnail's."""
    exif = Image.Exif()
    exif.update(_kept(main))
    return exif.tobytes().removeprefix(_PREFIX) if exif else None


def without_previews(block: bytes, path: Path) -> bytes | None:
    """Rebuild a block from its tags. libvips would pass on the thumbnail, and the maker note's."""
    with going_on_if_damaged(path):
        exif = parse(block)
        return serialise(dict(exif) | directories(exif))
    return None


@contextmanager
def going_on_if_damaged(path: Path) -> Iterator[None]:
    """Turn bad EXIF data into a note: viewers show such a file, so it is filled."""
    try:
        with _FILTER_LOCK, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of each tag that it skips.
            yield
    except (SyntaxError, struct.error, ValueError, TypeError, AttributeError):  # all raised by bad tags
        say(f"{path}: its EXIF data cannot be read, and only the orientation is kept")


def _kept(entries: dict[int, Any]) -> dict[int, Any]:
    return {tag: value for tag, value in entries.items() if tag not in _DROPPED}
