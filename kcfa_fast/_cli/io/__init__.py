"""Which library reads a file, and which writes it. Each is imported when it is first needed."""

import mimetypes
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path

from kcfa_fast._cli.report import errors_for

from .picture import Picture
lazy from .raster import Raster

# Each format's first bytes and its module. Files are read by content, since downloads are often misnamed.
_FORMATS = {
    "PNG": (rb"\x89PNG", "vips"),
    "JPEG": (rb"\xff\xd8\xff", "vips"),
    "WebP": (rb"RIFF....WEBP", "vips"),
    "GIF": (rb"GIF8[79]a", "vips"),
    "AVIF": (rb"....ftyp(....){0,8}avi[fs]", "vips"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", "tiff"),
    "HEIC": (rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)", "others"),
    "BMP": (rb"BM.{12}[\x0c-\x7c]\0\0\0", "others"),
    "PNM": (rb"P[1-7Ff]\s", "others"),
    "JPEG 2000": (rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "others"),
}
# QuickTime and MP4, Matroska, AVI, FLV, MPEG's two kinds of stream, ASF, Ogg, MXF, NUT and YUV4MPEG
_VIDEO = (
    rb"....(ftyp|moov|mdat|wide|free)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01|(....)?G\x40[\0\x11]|\0\0\x01\xba"
)
_VIDEO += rb"|0&\xb2u|OggS|\x06\x0e\+4|nut/multi|YUV4MPEG2"
_GRIDS = {".img", ".asc", ".hgt", ".bil"}  # rasters of no picture format
_CAMERA_RAW = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"}
# Other pictures, besides those that the system's table of media types knows.
_UNREAD = {".dcm", ".dds", ".eps", ".exr", ".fits", ".hdr", ".icns", ".jxl", ".psd", ".qoi", ".sgi", ".tga"}

OUTPUTS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".jfif": "JPEG", ".webp": "WebP"}
OUTPUTS |= {".tif": "TIFF", ".tiff": "TIFF"}
VIDEO_OUTPUTS = {
    ".mkv": "matroska",
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mov": "mov",
    ".webm": "webm",
}
_READ_ONLY = [name for name in _FORMATS if name not in OUTPUTS.values()]
_SUFFIXES = {
    *OUTPUTS,
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".j2k",
    ".jp2",
    ".pbm",
    ".pgm",
    ".pnm",
    ".ppm",
}

# The sample types and colour models of each output format. TIFF holds everything.
_HOLDS = {
    "PNG": ({"uint8", "uint16"}, {"grey", "RGB"}),
    "JPEG": ({"uint8"}, {"grey", "RGB", "CMYK"}),
    "WebP": ({"uint8"}, {"grey", "RGB"}),
}


def is_image(path: Path) -> bool:
    """Whether a folder's entry is meant as an image, by its name or its content, readable or not."""
    suffix = path.suffix.lower()
    if suffix == ".hdr" and any(
        os.path.exists(path.with_suffix(grid)) for grid in _GRIDS
    ):  # a raster's header
        return False
    if suffix in _SUFFIXES | _GRIDS | _CAMERA_RAW | _UNREAD or (
        mimetypes.guess_type(f"a{suffix}")[0] or ""
    ).startswith("image/"):
        return True
    return suffix not in (".ovr", ".msk") and has_signature(path)


def has_signature(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK) and _format(path) is not None


def is_video(path: Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)) or path.suffix.lower() in _GRIDS | _CAMERA_RAW:
        return False
    return _format(path) is None and re.match(_VIDEO, _start(path), re.DOTALL) is not None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def _format(path: Path) -> str | None:
    start = _start(path)
    return next((name for name, (mark, _) in _FORMATS.items() if re.match(mark, start, re.DOTALL)), None)


@contextmanager
def opened(path: Path, max_pixels: int, close: bool = True) -> Iterator[Raster | list[Picture]]:
    """A file with a position or no-data as a raster, and any other as its decoded pages.

    Without ``close``, a raster stays open for as long as anything refers to it.
    """
    with errors_for(path):
        if not path.stat().st_size or not path.is_file():
            raise ValueError("an empty file" if path.is_file() else "not a regular file")
        format, suffix = _format(path), path.suffix.lower()
        if suffix in _CAMERA_RAW:
            raise ValueError("a camera's raw file; develop it to a TIFF first")
        if format is None and suffix not in _GRIDS:
            raise ValueError(f"not a PNG, JPEG, WebP or TIFF file, nor {', '.join(_READ_ONLY)} or a raster")
        if format == "TIFF":
            import_module(".tiff", __name__).check(path, max_pixels)
        worlds = [".wld", f"{suffix}w", f"{suffix[:2]}{suffix[-1:]}w"] if suffix else []  # as GDAL names them
        sidecars = [
            f"{path}.aux.xml",
            *(path.with_suffix(case(w)) for w in worlds for case in (str.lower, str.upper)),
        ]
        if format in (None, "TIFF", "JPEG 2000") or any(os.path.exists(str(name)) for name in sidecars):
            with import_module(".raster", __name__).opened(path, max_pixels, close) as raster:
                if raster is not None:
                    yield raster
                    return
        if format is None:
            raise ValueError("a damaged raster, or of a kind that is not read; GeoTIFF is")
        pages = import_module(f".{_FORMATS[format][1]}", __name__).read(path, format, max_pixels)
    yield pages


def raster_settings() -> AbstractContextManager[object]:
    """For rasters that are used after `opened` has ended."""
    return import_module(".raster", __name__).settings()


def output_format(path: Path) -> str:
    """Return the format that an output's suffix asks for."""
    with errors_for(path):
        if path.suffix.lower() not in OUTPUTS:
            raise ValueError("the name must end in .png, .tif, .webp or .jpg")
    return OUTPUTS[path.suffix.lower()]


def losses(format: str, content: Raster | list[Picture]) -> list[str]:
    """What of the content the format cannot hold."""
    if format == "TIFF":
        return []
    if not isinstance(content, list):
        return ["geo tags and no-data"]
    (dtypes, models), picture = _HOLDS[format], content[0]
    lost = {
        f"{picture.pixels.dtype.name} samples": picture.pixels.dtype.name not in dtypes,
        "CMYK" if picture.model == "CMYK" else "these bands": picture.model not in models,
        "transparency": format == "JPEG" and picture.alpha is not None,
        "several pages": len(content) > 1,
    }
    return [what for what, is_lost in lost.items() if is_lost]


def write(pages: list[Picture], name: Path, draft: Path) -> None:
    """Write pages into the draft of a file whose format can hold them."""
    format = output_format(name)
    with errors_for(name):
        import_module(f".{_FORMATS[format][1]}", __name__).write(pages, format, draft)
