"""PNG, JPEG, WebP, GIF and AVIF, through libvips."""

import signal
import struct
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyvips

from kcfa_fast._core.types import Array

from .picture import ColourModel, Picture, Refusal, as_displayed, check_size, damaged, known_orientation

_MM_PER_INCH = 25.4  # libvips counts pixels per millimetre
_PNG_HEADER_SIZE = 33  # the signature and the IHDR chunk

_COLOUR_CHUNKS = {b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI"}
_TEXT_CHUNKS = {b"tEXt", b"zTXt", b"iTXt"}
_CREDITS = {"Author": 315, "Copyright": 33432}  # PNG's keywords, and EXIF's tags
_LONGEST_CREDIT = 1 << 14  # bytes; a JPEG's whole EXIF block has room for four times as many

_LOADERS = {"PNG": "png", "JPEG": "jpeg", "WebP": "webp", "GIF": "gif", "AVIF": "heif", "TIFF": "tiff"}
_SAVERS: dict[str, tuple[str, dict[str, Any]]] = {
    # Row filters make photographs about a third smaller, and libvips uses none unless asked.
    "PNG": ("pngsave_target", {"filter": pyvips.ForeignPngFilter.PAETH}),
    # From a quality of 90 up, libvips keeps colour at full resolution.
    "JPEG": ("jpegsave_target", {"Q": 95}),
    # Without `exact`, lossless WebP still rewrites the colour of transparent pixels.
    "WebP": ("webpsave_target", {"lossless": True, "exact": True}),
}
_INTERPRETATIONS: dict[tuple[ColourModel, int], str] = {  # by model and bytes a sample
    ("grey", 1): "b-w",
    ("grey", 2): "grey16",
    ("RGB", 1): "srgb",
    ("RGB", 2): "rgb16",
    ("CMYK", 1): "cmyk",
}

pyvips.cache_set_max(0)  # No operation is repeated, so the cache would only hold on to memory.


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """libvips calls back into Python to log, and a KeyboardInterrupt raised in there would be lost."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if caught:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def _loaded(path: Path, format: str, **options: Any) -> Iterator[pyvips.Image]:
    # By name, libvips would take "a[1].png" for a name with options.
    with path.open("rb") as file, _ctrl_c_deferred(), damaged(format):
        source = pyvips.Source.new_from_descriptor(file.fileno())
        loader = f"{_LOADERS[format]}load_source"
        yield pyvips.Operation.call(loader, source, access="sequential", fail_on="error", **options)


def _pixels(image: pyvips.Image) -> Array:
    return image.numpy().reshape(image.height, image.width, image.bands)


def read_tiff_page(path: Path, page: int) -> Array:
    with _loaded(path, "TIFF", page=page) as image:
        return _pixels(image)


def read(path: Path, format: str, max_pixels: int) -> list[Picture]:
    with _loaded(path, format) as image:
        check_size(image.width, image.height, max_pixels)
        chunks = list(_png_chunks(path)) if format == "PNG" else []
        if _field(image, "n-pages", 1) > 1 or b"acTL" in dict(chunks) or _is_sequence(path):
            raise Refusal("an animation; save its frames in a folder and fill that")
        pixels = _pixels(image)
        orientation = known_orientation(_field(image, "orientation", 1))
        bits = _field(image, "bits-per-sample", 8)
        picture = Picture.of(
            as_displayed(pixels, orientation),
            format,
            image.interpretation == "cmyk",
            bits=bits if bits < 8 and image.bands == 1 else None,
            orientation=orientation,
            dpi=(image.xres * _MM_PER_INCH, image.yres * _MM_PER_INCH),
            icc=_field(image, "icc-profile-data", None),
            exif=_exif(path, image, chunks),
            png_chunks=chunks,
        )
    return [picture]


def _is_sequence(path: Path) -> bool:
    """libvips takes an animated AVIF for its first frame."""
    with path.open("rb") as file:
        return file.read(12)[4:] == b"ftypavis"


def _exif(path: Path, image: pyvips.Image, chunks: list[tuple[bytes, bytes]]) -> bytes | None:
    block, xmp, iptc = (_field(image, f"{kind}-data", None) for kind in ("exif", "xmp", "iptc"))
    credits = dict(_credit(name, content) for name, content in chunks if name in _TEXT_CHUNKS)
    if not (block or xmp or iptc or credits):
        return None
    from . import exif

    return exif.rebuilt(path, block, exif.credits(xmp, iptc) | credits)


def write(pages: list[Picture], format: str, path: Path) -> None:
    """Write one picture that the format can hold."""
    (picture,) = pages
    samples = np.ascontiguousarray(picture.stored_samples())
    header: dict[str, Any] = {"interpretation": _INTERPRETATIONS[picture.model, samples.itemsize]}
    if picture.dpi is not None:
        header["xres"], header["yres"] = (dpi / _MM_PER_INCH for dpi in picture.dpi)
    saver, options = _SAVERS[format]
    if format == "PNG" and picture.bits in (1, 2, 4):
        options = {"bitdepth": picture.bits}
    chunks = b"".join(_framed(*chunk) for chunk in picture.png_chunks) if format == "PNG" else b""

    with _ctrl_c_deferred(), path.open("rb+", buffering=0) as file:
        image = pyvips.Image.new_from_array(samples).copy(**header)
        keep = pyvips.ForeignKeep.ICC
        # WebP is never grey, and a grey profile would not describe it.
        if picture.icc is not None and (format, picture.model) != ("WebP", "grey"):
            image.set_type(pyvips.GValue.blob_type, "icc-profile-data", picture.icc)
        if picture.exif is not None:
            _set_exif(image, picture.exif)
        if picture.exif is not None or picture.orientation != 1:
            image.set_type(pyvips.GValue.gint_type, "orientation", picture.orientation)
            keep |= pyvips.ForeignKeep.EXIF
        file.seek(len(chunks))  # libvips cannot write them, so it leaves room for them.
        pyvips.Operation.call(
            saver, image, pyvips.Target.new_to_descriptor(file.fileno()), keep=keep, **options
        )
        if chunks:
            file.seek(len(chunks))
            start = file.read(_PNG_HEADER_SIZE)
            file.seek(0)
            file.write(start + chunks)


def _field(image: pyvips.Image, name: str, default: Any) -> Any:
    return image.get(name) if image.get_typeof(name) else default


def _png_chunks(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """Yield the chunks that are kept, and an animation's. libvips shows neither."""
    with path.open("rb") as file:
        file.seek(_PNG_HEADER_SIZE)
        while len(head := file.read(8)) == 8:
            name, length, start = head[4:], int.from_bytes(head[:4], "big"), file.tell()
            keyword = file.read(min(length, 16)).partition(b"\0")[0].decode("latin-1")
            if name in _COLOUR_CHUNKS or name == b"acTL" or (name in _TEXT_CHUNKS and keyword in _CREDITS):
                file.seek(start)
                yield name, file.read(length)
            file.seek(start + length + 4)


def _credit(name: bytes, content: bytes) -> tuple[int, bytes]:
    """A text chunk's EXIF tag, and its text in UTF-8. libvips loses the letters beyond ASCII."""
    keyword, _, text = content.partition(b"\0")
    is_packed = name == b"zTXt" or (name == b"iTXt" and text[:1] == b"\1")
    text = {b"tEXt": text, b"zTXt": text[1:], b"iTXt": text[2:].split(b"\0", 2)[-1]}[name]
    text = zlib.decompressobj().decompress(text, _LONGEST_CREDIT) if is_packed else text[:_LONGEST_CREDIT]
    return _CREDITS[keyword.decode()], text if name == b"iTXt" else text.decode("latin-1").encode()


def _framed(name: bytes, content: bytes) -> bytes:
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def _set_exif(image: pyvips.Image, exif: bytes) -> None:
    """Attach an EXIF block.

    libvips writes only the tags that also have a field of their own, and makes those fields only
    while loading a file. So the data rides in on a PNG of one pixel.
    """
    png = pyvips.Image.black(1, 1).pngsave_buffer(keep=pyvips.ForeignKeep.NONE)
    carrier = pyvips.Image.pngload_buffer(
        png[:_PNG_HEADER_SIZE] + _framed(b"eXIf", exif) + png[_PNG_HEADER_SIZE:]
    )
    for name in carrier.get_fields():
        if name.startswith(("exif-", "resolution-unit")):
            image.set_type(carrier.get_typeof(name), name, carrier.get(name))
