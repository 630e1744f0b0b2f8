"""Which codec reads a file, and which can write a picture. Each is imported when first needed."""

import re
from pathlib import Path

from ._picture import Format, Picture
from ._report import blaming

SUFFIXES: dict[str, Format] = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jfif": "JPEG",
    ".webp": "WebP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}

# Files are read by content, since downloads often carry the wrong suffix.
_SIGNATURES: dict[Format, bytes] = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "WebP": rb"(?s)RIFF....WEBP",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
}
_SIGNATURE_SIZE = 12

# The sample types and colour models of each format. TIFF holds everything.
_HOLDS = {
    "PNG": ({"uint8", "uint16"}, {"grey", "RGB"}),
    "JPEG": ({"uint8"}, {"grey", "RGB", "CMYK"}),
    "WebP": ({"uint8"}, {"grey", "RGB"}),
}


def read(path: Path, max_pixels: int) -> Picture:
    """Decode an image file of any supported format."""
    with blaming(path):
        with path.open("rb") as file:
            start = file.read(_SIGNATURE_SIZE)
        format = next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), None)
        if format is None:
            raise ValueError("not a PNG, JPEG, WebP or TIFF file" if start else "an empty file")
        if format == "TIFF":
            from . import _tiff

            return _tiff.read(path, max_pixels)
        from . import _vips

        return _vips.read(path, format, max_pixels)


def output_format(path: Path) -> Format:
    """Return the format that an output's suffix asks for."""
    with blaming(path):
        if path.suffix.lower() not in SUFFIXES:
            raise ValueError("the name must end in .png, .tif, .webp or .jpg")
    return SUFFIXES[path.suffix.lower()]


def check_holds(path: Path, picture: Picture) -> None:
    """Refuse an output whose format would lose depth, channels or the place on the map."""
    format = output_format(path)
    if format == "TIFF":
        return
    dtypes, models = _HOLDS[format]
    losses = {
        f"{picture.pixels.dtype.name} samples": picture.pixels.dtype.name not in dtypes,
        "CMYK" if picture.model == "CMYK" else "these bands": picture.model not in models,
        "transparency": format == "JPEG" and picture.alpha is not None,
        "geo tags": bool(picture.geo_tags),
    }
    with blaming(path):
        if lost := [what for what, is_lost in losses.items() if is_lost]:
            raise ValueError(f"{format} cannot hold {' or '.join(lost)}; write a .tif (see -o and --format)")


def encode(path: Path, picture: Picture) -> bytes:
    """Return the content of the file ``path`` that shows ``picture``."""
    format = output_format(path)
    with blaming(path):
        if format == "TIFF":
            from . import _tiff

            return _tiff.encode(picture)
        from . import _vips

        return _vips.encode(picture, format)
