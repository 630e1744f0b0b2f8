"""EXIF data in and out of a TIFF file. tifffile writes no sub-directories, so Pillow serialises them."""

import os
from pathlib import Path
from typing import Any

import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from . import exif as blocks

# The tags of the main directory that describe the photograph, and not how its pixels are stored.
_TEXT_TAGS = (
    Base.ImageDescription,
    Base.Make,
    Base.Model,
    Base.Software,
    Base.DateTime,
    Base.Artist,
    Base.Copyright,
)
# tifffile takes these pointers by name only. `append_directories` gives them their values.
_DIRECTORIES: dict[int, str] = {IFD.Exif: "ExifTag", IFD.GPSInfo: "GPSTag"}
_PLACEHOLDER = 16  # an offset that tifffile accepts until the real one is known


def read(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> bytes | None:
    """Return a page's EXIF data as the block that the other formats embed."""
    texts = {code: page.tags.valueof(code) for code in _TEXT_TAGS}
    kept: dict[int, Any] = {code: text.encode() for code, text in texts.items() if isinstance(text, str)}
    others = (page.tags.get(code) for code in (Base.XMLPacket, Base.IPTCNAA))
    kept = blocks.credits(*(bytes(tag.astuple()[3]) if tag else None for tag in others)) | kept
    if page.is_shaped or page.is_imagej or page.is_ome:  # The description is of the old file's layout.
        kept.pop(Base.ImageDescription, None)
    path = Path(tiff.filehandle.path)
    with path.open("rb") as file, blocks.going_on_if_damaged(path):
        if any(code in page.tags for code in _DIRECTORIES):
            stored = Image.Exif()
            stored.bigtiff, stored.endian = tiff.is_bigtiff, tiff.byteorder
            stored.load_from_fp(file, page.offset)
            kept |= blocks.directories(stored)
        return blocks.serialise(kept)
    return None


def tags(exif: bytes | None) -> list[Any]:
    """Return the entries of the main directory, as tifffile's ``extratags``."""
    parsed = blocks.parse(exif)
    texts = [(code, "s", 0, text, True) for code, text in _texts(parsed).items()]
    return texts + [(_DIRECTORIES[code], "I", 1, _PLACEHOLDER, True) for code in blocks.directories(parsed)]


def append_directories(path: Path, pages: list[bytes | None]) -> None:
    """Add each page's EXIF and GPS directories to a little-endian TIFF that was written with `tags`."""
    with path.open("rb+") as file, tifffile.TiffFile(file) as tiff:
        file.seek(0)
        header = file.read(16 if tiff.is_bigtiff else 8)
        for number, exif in enumerate(pages):
            for code, entries in blocks.directories(blocks.parse(exif)).items():
                directory = ImageFileDirectory_v2(header, group=code)
                directory.update(entries)
                file.write(bytes(file.seek(0, os.SEEK_END) % 2))  # A directory starts on a word boundary.
                offset = file.tell()
                file.write(directory.tobytes(offset))
                # By default tifffile zeroes what the placeholder points to.
                tiff.pages[number].aspage().tags[code].overwrite(offset, erase=False)


def _texts(exif: Image.Exif) -> dict[int, bytes]:
    """Return each text's own bytes: Pillow decodes them as Latin-1 whatever their encoding."""
    return {code: text.encode("latin-1") for code in _TEXT_TAGS if isinstance(text := exif.get(code), str)}
