"""TIFF and GeoTIFF, through tifffile."""

import io
import logging
import struct
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, FILETYPE, PHOTOMETRIC, PLANARCONFIG, RESUNIT

from . import _tiff_exif
from ._picture import Model, Picture, as_displayed, as_stored, check_size, known_orientation, level_step

_ORIENTATION = 274
_GDAL_METADATA = 42112  # scale, offset, units and names of the bands
_GDAL_NODATA = 42113
# Pixel scale, tie points, transformation, the three tags of GeoKeys, and rational polynomial coefficients.
_GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 50844)

# Any other compression is lossy or has no encoder, and becomes Deflate.
_PREDICTING = {COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.ZSTD, COMPRESSION.LZMA}
_LOSSLESS = {COMPRESSION.NONE, COMPRESSION.PACKBITS, *_PREDICTING}

_PHOTOMETRICS = {"grey": PHOTOMETRIC.MINISBLACK, "RGB": PHOTOMETRIC.RGB, "CMYK": PHOTOMETRIC.SEPARATED}
_MODELS: dict[tuple[int, int], Model] = {  # by photometric interpretation and channels other than alpha
    (PHOTOMETRIC.MINISBLACK, 1): "grey",
    (PHOTOMETRIC.MINISWHITE, 1): "grey",
    (PHOTOMETRIC.RGB, 3): "RGB",
    (PHOTOMETRIC.SEPARATED, 4): "CMYK",
}
_PACKED_BITS = (1, 2, 4, 10, 12, 14)
_UNITS_PER_INCH: dict[int, float] = {RESUNIT.INCH: 1.0, RESUNIT.CENTIMETER: 2.54}

# Offsets have 32 bits, and LZW can make noise half as large again.
_CLASSIC_TIFF_BYTES = 2**31

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # Errors are reported once, by us.


def read(path: Path, max_pixels: int) -> Picture:
    """Decode a file's one image. Overviews and thumbnails are left behind."""
    try:
        with tifffile.TiffFile(path) as tiff:
            return _read(tiff, max_pixels)
    except (tifffile.TiffFileError, RuntimeError, LookupError, ArithmeticError, struct.error) as error:
        raise _damaged(error) from error  # The codecs' errors are RuntimeErrors; bad tags raise the rest.


def _damaged(cause: object) -> ValueError:
    return ValueError(f"a truncated or damaged TIFF file ({cause})")


def _read(tiff: tifffile.TiffFile, max_pixels: int) -> Picture:
    full_size = [page.aspage() for page in tiff.pages if not page.aspage().is_reduced]
    images = [page for page in full_size if not page.is_mask]
    masks = [page for page in full_size if page.is_mask]
    if not images:
        raise _damaged("it has no image")
    page = images[0]
    if len(images) > 1 or page.imagedepth > 1:
        raise ValueError("a TIFF of several pages; save them in a folder and fill that")
    samples = _decode(page, max_pixels)

    nodata = page.tags.valueof(_GDAL_NODATA)
    photometric, bits = page.photometric, page.bitspersample
    # GDAL also honours a colour map on a grey image.
    if photometric == PHOTOMETRIC.PALETTE or (page.colormap is not None and samples.shape[2] == 1):
        if nodata is not None or page.colormap is None or samples.shape[2] > 1:
            raise ValueError(
                "a palette TIFF with no-data or extra bands: classes cannot be averaged; expand it to RGB"
            )
        samples = (page.colormap.T >> 8).astype(np.uint8)[samples[..., 0].astype(np.intp)]
        photometric, bits = PHOTOMETRIC.RGB, 8
    elif photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        photometric = PHOTOMETRIC.RGB  # The JPEG decoder converts it.
    elif photometric not in (*_PHOTOMETRICS.values(), PHOTOMETRIC.MINISWHITE):
        raise ValueError(f"a TIFF in {PHOTOMETRIC(photometric).name} colour; convert it to RGB first")
    step = level_step(bits) if bits in (1, 2, 4) else 1
    if step > 1:
        samples = samples.astype(np.uint8) * np.uint8(step)
    if _is_negative(photometric, samples, nodata):
        samples = np.invert(samples)

    channels = samples.shape[2]
    extras = enumerate(page.extrasamples, channels - len(page.extrasamples))
    alpha = next((channel for channel, kind in extras if kind != EXTRASAMPLE.UNSPECIFIED), None)
    model = _MODELS.get((photometric, channels - (alpha is not None)), "bands")
    orientation = known_orientation(page.tags.valueof(_ORIENTATION, 1))
    scale = _UNITS_PER_INCH.get(page.resolutionunit) if "XResolution" in page.tags else None
    return Picture(
        pixels=as_displayed(samples, orientation),
        model="bands" if EXTRASAMPLE.ASSOCALPHA in page.extrasamples else model,
        format="TIFF",
        alpha=alpha,
        bits=bits if samples.dtype.kind == "u" and bits in _PACKED_BITS else None,
        orientation=orientation,
        dpi=(page.resolution[0] * scale, page.resolution[1] * scale) if scale else None,
        icc=page.iccprofile,
        exif=_tiff_exif.read(tiff, page),
        nodata=None if nodata is None else float(nodata) * step,
        invalid=as_displayed(_decode(masks[0], max_pixels) == 0, orientation) if masks else None,
        geo_tags=_copy_tags(page, _GEO_TAGS),
        tiff_layout=_layout(page, photometric),
    )


def _decode(page: tifffile.TiffPage, max_pixels: int) -> NDArray[Any]:
    check_size(page.imagewidth, page.imagelength, max_pixels)
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends) > page.parent.filehandle.size:
        raise _damaged("it ends before its pixels do")
    planes = page.asarray(squeeze=False)[:, 0]  # (separate samples, rows, columns, interleaved samples)
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)


def _is_negative(photometric: int, samples: NDArray[Any], nodata: object) -> bool:
    """Whether zero is white in a plain grey picture, as scanners write it. Data rasters stay as stored."""
    plain = samples.dtype.kind == "u" and samples.shape[2] == 1 and nodata is None
    return plain and photometric == PHOTOMETRIC.MINISWHITE


def _copy_tags(page: tifffile.TiffPage, codes: tuple[int, ...]) -> tuple[Any, ...]:
    tags = (page.tags[code] for code in codes if code in page.tags)
    return tuple(
        (
            tag.code,
            tag.dtype,
            tag.count,
            tag.value.encode() if isinstance(tag.value, str) else tag.value,
            True,
        )
        for tag in tags
    )


def _layout(page: tifffile.TiffPage, photometric: int) -> dict[str, Any]:
    layout: dict[str, Any] = {
        "photometric": photometric,
        "compression": page.compression if page.compression in _LOSSLESS else COMPRESSION.ADOBE_DEFLATE,
        "predictor": page.predictor != 1 and page.compression in _PREDICTING,
        "extrasamples": page.extrasamples or None,
        "extratags": _copy_tags(page, (_GDAL_METADATA, _GDAL_NODATA)),
        "bigtiff": page.parent.is_bigtiff,
    }
    if page.samplesperpixel > 1:
        layout["planarconfig"] = page.planarconfig
    if page.is_tiled:
        layout["tile"] = (page.tilelength, page.tilewidth)
    if "XResolution" in page.tags:
        layout |= {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
    return layout


def encode(picture: Picture) -> bytes:
    """Encode a picture, in the layout that it came in if that was a TIFF."""
    samples = picture.stored_samples()
    options = dict(picture.tiff_layout or _default_layout(picture))
    if _is_negative(options["photometric"], samples, picture.nodata):
        samples = np.invert(samples)
    if picture.bits == 1 and samples.shape[2] == 1:
        samples = samples != 0
    elif picture.bits is not None:  # tifffile packs other depths only without compression.
        samples = samples // level_step(picture.bits) if picture.bits < 8 else samples
        options |= {"bitspersample": picture.bits, "compression": None, "predictor": None}
    if samples.shape[2] == 1:
        samples = samples[..., 0]
    elif options.get("planarconfig") == PLANARCONFIG.SEPARATE:
        samples = np.moveaxis(samples, -1, 0)

    tags = [*options.pop("extratags", ()), *picture.geo_tags, *_tiff_exif.tags(picture.exif)]
    if picture.orientation != 1:
        tags.append((_ORIENTATION, "H", 1, picture.orientation, True))
    bigtiff = options.pop("bigtiff", False) or samples.nbytes > _CLASSIC_TIFF_BYTES
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=bigtiff, byteorder="<") as tiff:
        tiff.write(samples, extratags=tags, iccprofile=picture.icc, metadata=None, software=False, **options)
        if picture.invalid is not None and picture.invalid.any():
            tiff.write(
                ~as_stored(picture.invalid, picture.orientation)[..., 0],
                photometric=PHOTOMETRIC.MASK,
                subfiletype=FILETYPE.MASK,
                compression=COMPRESSION.ADOBE_DEFLATE,
                tile=options.get("tile"),
                metadata=None,
            )
    _tiff_exif.append_directories(file, picture.exif)
    return file.getvalue()


def _default_layout(picture: Picture) -> dict[str, Any]:
    return {
        "photometric": _PHOTOMETRICS[picture.model],
        "compression": COMPRESSION.ADOBE_DEFLATE,
        "extrasamples": None if picture.alpha is None else (EXTRASAMPLE.UNASSALPHA,),
        "resolution": picture.dpi,
    }
