"""The formats that libvips's wheel lacks: HEIC, PNM, BMP, JPEG 2000, and old-style JPEG in a TIFF."""

from pathlib import Path

import numpy as np
from PIL import Image

from kcfa_fast._core.tiles import tiles
from kcfa_fast._core.types import Array

from . import exif
from .picture import Picture, as_stored, check_size, damaged

Image.MAX_IMAGE_PIXELS = None  # --max-pixels is the limit
_PRECISION_OFFSET = 42  # of the first component's depth, from the start of a JPEG 2000 codestream
_SRGB = ((1, 2), (1, 2, 6, 13))  # H.273's primaries and transfer functions that viewers show as sRGB


def read(path: Path, format: str, max_pixels: int) -> list[Picture]:
    reader = {"HEIC": _heic, "PNM": _pnm}.get(format, _by_pillow)
    return [reader(path, format, max_pixels)]


def read_tiff_page(path: Path, page: int, orientation: int) -> Array:
    with Image.open(path, formats=["TIFF"]) as image:
        image.seek(page)
        return as_stored(np.atleast_3d(np.array(image)), orientation)  # Pillow turns a TIFF as it loads it.


def _heic(path: Path, format: str, max_pixels: int) -> Picture:
    import pillow_heif

    with damaged(format):
        file = pillow_heif.open_heif(path.read_bytes(), convert_hdr_to_8bit=False)
    check_size(file.size[0], file.size[1], max_pixels)
    if len(file) > 1:
        raise ValueError("holds several pictures; save them in a folder and fill that")
    with damaged(format):
        pixels = np.array(file)  # already turned as displayed
    info, chunks = file.info, []
    colours = [
        info.get("nclx_profile", {}).get(key, 2) for key in ("color_primaries", "transfer_characteristics")
    ]
    if any(code not in usual for code, usual in zip(colours, _SRGB, strict=True)):
        chunks = [(b"cICP", bytes([*colours, 0, 1]))]
    block = exif.rebuilt(path, info.get("exif"), exif.credits(xmp=info.get("xmp")))
    return Picture.of(pixels, format, icc=info.get("icc_profile"), exif=block, png_chunks=chunks)


def _pnm(path: Path, format: str, max_pixels: int) -> Picture:
    import netpbmfile

    with path.open("rb") as stream:
        with damaged(format):
            file = netpbmfile.NetpbmFile(stream)
        check_size(file.width, file.height, max_pixels, file.depth, file.frames)
        with damaged(format):
            pixels = file.asarray()
    if file.frames > 1:
        raise ValueError("holds several pictures; save them in a folder and fill that")
    pixels = np.require(pixels, pixels.dtype.newbyteorder("="), "W")
    if pixels.dtype.kind == "f":
        return Picture.of(pixels[::-1].copy(), format)  # PFM's rows run upwards.
    if file.magicnumber in ("P1", "P4"):
        return Picture.of(~pixels * np.uint8(255), format, bits=1)  # Ink is 1.
    pixels = pixels.astype(np.uint8 if file.maxval < 256 else np.uint16, copy=False)
    if file.maxval != (white := np.iinfo(pixels.dtype).max):
        pixels = (
            np.rint(np.arange(file.maxval + 1) * white / file.maxval)
            .astype(pixels.dtype)
            .take(pixels, mode="clip")
        )
    return Picture.of(pixels, format)


def _by_pillow(path: Path, format: str, max_pixels: int) -> Picture:
    with damaged(format):
        image = Image.open(path, formats=["BMP", "JPEG2000"])
    with image, damaged(format):
        check_size(*image.size, max_pixels)
        mode = "RGBA" if image.has_transparency_data else "RGB"
        mode = {"1": "L", "P": mode, "PA": mode}.get(image.mode, image.mode)
        if format == "JPEG 2000" and image.mode != "I;16" and (bits := _precision(path)) > 8:
            import imagecodecs  # Pillow would cut colours to 8 bits.

            pixels = imagecodecs.jpeg2k_decode(path.read_bytes()) << (16 - bits)
        else:
            corner = np.asarray(image.crop((0, 0, 1, 1)).convert(mode))
            pixels = np.empty((image.height, image.width, *corner.shape[2:]), corner.dtype)
            for rows, columns in tiles(pixels.shape):  # A whole conversion would make two more copies.
                pixels[rows, columns] = image.crop(
                    (columns.start, rows.start, columns.stop, rows.stop)
                ).convert(mode)
        dpi = image.info.get("dpi")
        return Picture.of(
            pixels,
            format,
            is_cmyk=mode == "CMYK",
            bits=1 if image.mode == "1" else None,
            dpi=dpi if dpi and all(dpi) else None,
            icc=image.info.get("icc_profile"),
        )


def _precision(path: Path) -> int:
    data = path.read_bytes()
    return (data[data.index(b"\xff\x4f\xff\x51") + _PRECISION_OFFSET] & 0x7F) + 1
