"""EXIF blocks, through Pillow."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import Image
from PIL.ExifTags import IFD, Base

from kcfa_fast._cli.report import print_message

_PREFIX = b"Exif\0\0"

# Cameras and editors keep previews in the first four. The last is an offset into the old block.
_DROPPED = (IFD.MakerNote, Base.XMLPacket, Base.ImageResources, Base.DNGPrivateData, IFD.Interop)
_CREDITS = {Base.Artist: ("creator", b"\x50"), Base.Copyright: ("rights", b"\x74")}  # in XMP, and in IPTC
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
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


def rebuilt(path: Path, block: bytes | None, credits: dict[int, bytes]) -> bytes | None:
    """Rebuild a block from its tags. libvips would pass on the thumbnail, and the maker note's."""
    with going_on_if_damaged(path):
        exif = parse(block)
        own = {tag: value for tag, value in exif.items() if tag not in credits or str(value).strip()}
        rebuilt = serialise(credits | own | directories(exif))
        directories(parse(rebuilt))  # The writers parse it again.
        return rebuilt
    return serialise(dict(credits))


def _own_bytes(value: Any) -> Any:
    """Pillow decodes text as Latin-1 whatever its encoding, and would write question marks for it."""
    return value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value


def credits(xmp: bytes | None = None, iptc: bytes | None = None) -> dict[int, bytes]:
    """The author and the copyright as EXIF tags, from blocks that are dropped for their previews."""
    found: dict[int, bytes] = {}
    for tag, (element, dataset) in _CREDITS.items():
        if record := re.search(b"\x1c\x02" + dataset + b"(..)", iptc or b"", re.DOTALL):
            found[tag] = record.string[record.end() :][: int.from_bytes(record[1], "big")]
        with suppress(ElementTree.ParseError):
            items = ElementTree.fromstring((xmp or b"").strip(b"\0 \n")).iterfind(
                f".//{_DUBLIN_CORE}{element}//{{*}}li"
            )
            if text := "; ".join(item.text for item in items if item.text):
                found[tag] = text.encode()
    return found


@contextmanager
def going_on_if_damaged(path: Path) -> Iterator[None]:
    """Turn bad EXIF data into a note: viewers show such a file, so it is filled."""
    try:
        with _FILTER_LOCK, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of each tag that it skips.
            yield
    except Exception:  # Pillow raises every kind on a bad tag.
        print_message(f"{path}: its EXIF data cannot be read, and only the orientation is kept")


def _kept(entries: dict[int, Any]) -> dict[int, Any]:
    return {tag: _own_bytes(value) for tag, value in entries.items() if tag not in _DROPPED}
