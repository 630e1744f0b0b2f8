"""PNG, JPEG and WebP, through libvips."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyvips

from ._picture import Format, Model, Picture, as_displayed, check_size, known_orientation

_MM_PER_INCH = 25.4  # libvips counts pixels per millimetre
_PNG_HEADER_SIZE = 33  # the signature and the IHDR chunk

_LOADERS = {"PNG": "pngload_buffer", "JPEG": "jpegload_buffer", "WebP": "webpload_buffer"}
_SAVERS: dict[str, tuple[str, dict[str, Any]]] = {
    # Row filters make photographs about a third smaller, and libvips uses none unless asked.
    "PNG": ("pngsave_buffer", {"filter": pyvips.ForeignPngFilter.PAETH}),
    # From a quality of 90 up, libvips keeps colour at full resolution.
    "JPEG": ("jpegsave_buffer", {"Q": 95}),
    # Without `exact`, lossless WebP still rewrites the colour of transparent pixels.
    "WebP": ("webpsave_buffer", {"lossless": True, "exact": True}),
}
_INTERPRETATIONS: dict[tuple[Model, int], str] = {  # by model and bytes a sample
    ("grey", 1): "b-w",
    ("grey", 2): "grey16",
    ("RGB", 1): "srgb",
    ("RGB", 2): "rgb16",
    ("CMYK", 1): "cmyk",
}
_MODELS = {interpretation: model for (model, _), interpretation in _INTERPRETATIONS.items()}

pyvips.cache_set_max(0)  # No operation is repeated, so the cache would only hold on to memory.


@contextmanager
def _failing_as(cause: str) -> Iterator[None]:
    try:
        yield
    except pyvips.Error as error:
        detail = error.detail.strip().partition("\n")[0]
        raise ValueError(f"{cause} ({detail})" if detail else cause) from error


def read(path: Path, format: Format, max_pixels: int) -> Picture:
    """Decode a file."""
    data = path.read_bytes()  # By name, libvips would take "a[1].png" for a name with options.
    with _failing_as(f"a truncated or damaged {format} file"):
        image = pyvips.Operation.call(_LOADERS[format], data, access="sequential", fail_on="error")
        check_size(image.width, image.height, max_pixels)
        if _field(image, "n-pages", 1) > 1 or (format == "PNG" and b"acTL" in _png_chunks(data)):
            raise ValueError("an animation; save its frames in a folder and fill that")
        pixels = image.numpy().reshape(image.height, image.width, image.bands)
    orientation = known_orientation(_field(image, "orientation", 1))
    bits = _field(image, "bits-per-sample", 8)
    if (exif := _field(image, "exif-data", None)) is not None:
        from ._exif import without_previews

        exif = without_previews(exif, path)
    return Picture(
        pixels=as_displayed(pixels, orientation),
        model=_MODELS[image.interpretation],
        format=format,
        alpha=image.bands - 1 if image.hasalpha() else None,
        bits=bits if bits < 8 and image.bands == 1 else None,
        orientation=orientation,
        dpi=(image.xres * _MM_PER_INCH, image.yres * _MM_PER_INCH),
        icc=_field(image, "icc-profile-data", None),
        exif=exif,
    )


def encode(picture: Picture, format: Format) -> bytes:
    """Encode a picture that the format can hold."""
    samples = picture.stored_samples()
    header: dict[str, Any] = {"interpretation": _INTERPRETATIONS[picture.model, samples.itemsize]}
    if picture.dpi is not None:
        header["xres"], header["yres"] = (dpi / _MM_PER_INCH for dpi in picture.dpi)
    saver, options = _SAVERS[format]
    if format == "PNG" and picture.bits in (1, 2, 4):
        options = {"bitdepth": picture.bits}

    with _failing_as(f"cannot be written as {format}"):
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
        return bytes(pyvips.Operation.call(saver, image, keep=keep, **options))


def _field(image: pyvips.Image, name: str, default: Any) -> Any:
    return image.get(name) if image.get_typeof(name) else default


def _png_chunks(data: bytes) -> Iterator[bytes]:
    """Yield the names of the chunks before the pixels. libvips does not tell an APNG from a PNG."""
    start = _PNG_HEADER_SIZE
    while (name := data[start + 4 : start + 8]) not in (b"IDAT", b""):
        yield name
        start += 12 + int.from_bytes(data[start : start + 4], "big")


def _set_exif(image: pyvips.Image, exif: bytes) -> None:
    """Attach an EXIF block.

    libvips writes only the tags that also have a field of their own, and makes those fields only
    while loading a file. So the data rides in on a PNG of one pixel.
    """
    png = pyvips.Image.black(1, 1).pngsave_buffer(keep=pyvips.ForeignKeep.NONE)
    chunk = b"eXIf" + exif
    framed = struct.pack(">I", len(exif)) + chunk + struct.pack(">I", zlib.crc32(chunk))
    carrier = pyvips.Image.pngload_buffer(png[:_PNG_HEADER_SIZE] + framed + png[_PNG_HEADER_SIZE:])
    for name in carrier.get_fields():
        if name.startswith(("exif-", "resolution-unit")):
            image.set_type(carrier.get_typeof(name), name, carrier.get(name))
