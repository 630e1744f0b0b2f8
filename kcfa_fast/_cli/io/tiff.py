"""TIFF pictures and stacks, through tifffile. Pages that need turning into plain pixels go to libvips."""

import logging
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, RESUNIT

from kcfa_fast._core.types import Array

from . import tiff_exif
from .picture import (
    ColourModel,
    Picture,
    Refusal,
    as_displayed,
    check_size,
    damaged,
    known_orientation,
    level_step,
)

_ORIENTATION = 274
# The document's and the page's names, position and number, the computer, and the white point and primaries.
_COPIED_TAGS: tuple[int, ...] = (269, 285, 286, 287, 297, 316, 318, 319, 42112)
_COPIED_TAGS += (34118, 34680, 34682)  # Zeiss's and FEI's microscopes keep their pixel sizes here.
_FAX = {COMPRESSION.CCITTRLE, COMPRESSION.CCITT_T4, COMPRESSION.CCITT_T6}
# Any other compression is lossy or has no encoder, and becomes Deflate.
_PREDICTING = {COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.ZSTD, COMPRESSION.LZMA}
_LOSSLESS = {COMPRESSION.NONE, COMPRESSION.PACKBITS, *_PREDICTING}
# The most bytes that one stored byte can decode to.
_EXPANSION: dict[int, float] = {
    COMPRESSION.PACKBITS: 64,
    COMPRESSION.ADOBE_DEFLATE: 1032,
    COMPRESSION.LZW: 4096,
}
_BUFFER = 1 << 23  # bytes decoded or encoded at once
_USUAL_TILE = 4096**2  # pixels; a larger tile must be no larger than twice its image on each side

_PHOTOMETRICS = {"grey": PHOTOMETRIC.MINISBLACK, "RGB": PHOTOMETRIC.RGB, "CMYK": PHOTOMETRIC.SEPARATED}
_MODELS: dict[tuple[int, int], ColourModel] = {  # by photometric interpretation and channels other than alpha
    (PHOTOMETRIC.MINISBLACK, 1): "grey",
    (PHOTOMETRIC.MINISWHITE, 1): "grey",
    (PHOTOMETRIC.PALETTE, 1): "grey",
    (PHOTOMETRIC.RGB, 3): "RGB",
    (PHOTOMETRIC.SEPARATED, 4): "CMYK",
}
_UNITS_PER_INCH: dict[int, float] = {RESUNIT.INCH: 1.0, RESUNIT.CENTIMETER: 2.54}
_CLASSIC_TIFF_BYTES = 2**31  # Offsets have 32 bits, and LZW can make noise half as large again.

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # Errors are reported once, by us.


def check(path: Path, max_pixels: int) -> None:
    """Refuse a file that declares more than the limit, or than it holds. Decoders allocate first."""
    with damaged("TIFF"), tifffile.TiffFile(path) as tiff:
        pages = _full_size_pages(tiff)
        count = max(len(pages), (tiff.imagej_metadata or {}).get("images", 1))
        for page in pages:
            sides = page.imagewidth, page.imagelength
            check_size(*sides, max_pixels, page.samplesperpixel, count * page.imagedepth)
            tile = page.tilewidth * page.tilelength * page.tiledepth
            if tile > max(_USUAL_TILE, 4 * math.prod(sides) * page.imagedepth):
                raise OSError(f"tiles of {page.tilewidth} x {page.tilelength} are far larger than the image")
            if page.compression == COMPRESSION.OJPEG:  # Its offsets and counts are often wrong, and unused.
                continue
            counts = page.databytecounts
            stored = sum(counts) * _EXPANSION.get(page.compression, math.inf) if all(counts) else math.inf
            is_short = (
                len(counts) < math.prod(page.chunked) or stored < page.size * np.min(page.bitspersample) / 8
            )
            if is_short or max(map(sum, zip(page.dataoffsets, counts, strict=False))) > tiff.filehandle.size:
                raise OSError("it is shorter than it declares")


def _full_size_pages(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """Overviews and thumbnails are left behind."""
    pages = [page.aspage() for page in tiff.pages]
    if not pages:
        raise OSError("it has no image")
    return [page for page in pages if not page.is_reduced and not page.is_mask] or pages[:1]


def read(path: Path, format: str, max_pixels: int) -> list[Picture]:
    with damaged(format), tifffile.TiffFile(path) as tiff:
        pages = _full_size_pages(tiff)
        first = pages[0]
        if (
            tiff.is_imagej
            or first.imagedepth > 1
            or ((tiff.is_shaped or tiff.is_stk) and tiff.series[0].is_truncated)
        ):
            return _read_stack(tiff, first, max_pixels)
        return [_picture(tiff, page, *_decode(path, page)) for page in pages]


def stacks_of_pages(path: Path, count: int, axis: str) -> list[list[int]]:
    """The numbers of the pages in each stack. A microscope's file has one along the axis for each channel."""
    with damaged("TIFF"), tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        sizes = {
            name: size for name, size in zip(series.axes, series.shape, strict=True) if name not in "YXS"
        }
    if len(sizes) < 2 or math.prod(sizes.values()) != count:
        return [list(range(count))]
    along = next(name for name in (axis, *sizes) if name in sizes and name != "C")
    numbers = np.moveaxis(np.arange(count).reshape(*sizes.values()), list(sizes).index(along), -1)
    return numbers.reshape(-1, sizes[along]).tolist()


def _decode(path: Path, page: tifffile.TiffPage) -> tuple[Array, dict[str, Any]]:
    """The page as (rows, columns, channels), and the arguments with which tifffile writes it back."""
    layout, photometric = _layout(page), page.photometric
    if page.dtype is not None and page.dtype.kind == "c":
        raise Refusal("has complex samples, which cannot be filled")
    if photometric not in (
        *_PHOTOMETRICS.values(),
        PHOTOMETRIC.MINISWHITE,
        PHOTOMETRIC.PALETTE,
        PHOTOMETRIC.YCBCR,
    ):
        raise Refusal(f"a TIFF in {PHOTOMETRIC(photometric).name} colour; convert it to RGB first")
    has_palette = photometric == PHOTOMETRIC.PALETTE and not page.parent.is_ome  # OME's is for display only.
    if has_palette or photometric == PHOTOMETRIC.YCBCR or page.compression in (*_FAX, COMPRESSION.OJPEG):
        from . import others, vips

        if page.compression == COMPRESSION.OJPEG:
            samples = others.read_tiff_page(path, page.index, _orientation(page))
        else:
            samples = vips.read_tiff_page(path, page.index)
        if has_palette:
            layout |= {"colormap": None, "description": None}
        if samples.shape[2] >= 3 or photometric != PHOTOMETRIC.MINISWHITE:
            layout["photometric"] = PHOTOMETRIC.RGB if samples.shape[2] >= 3 else PHOTOMETRIC.MINISBLACK
        return samples, layout | {"bitspersample": 1 if page.compression in _FAX else None}
    # As (separate samples, rows, columns, interleaved samples)
    planes = page.asarray(squeeze=False, buffersize=_BUFFER)[:, 0]
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    bits = layout["bitspersample"]
    if bits in (1, 2, 4):
        samples = samples.view(np.uint8)
        samples *= np.uint8(level_step(bits))
    return (np.invert(samples, out=samples) if _is_negative(layout, samples) else samples), layout


def _read_stack(tiff: tifffile.TiffFile, page: tifffile.TiffPage, max_pixels: int) -> list[Picture]:
    """The planes of a stack that is stored as one block, and must be written back as one."""
    series = tiff.series[0]
    plane_size = page.imagewidth * page.imagelength * page.samplesperpixel
    check_size(page.imagewidth, page.imagelength, max_pixels, page.samplesperpixel, series.size // plane_size)
    if len(tiff.series) > 1 or series.size // plane_size < (tiff.imagej_metadata or {}).get("images", 1):
        raise OSError("its pages are not those of the stack that it declares")
    stack, axes = series.asarray(), series.axes
    metadata = dict(tiff.imagej_metadata or (tiff.shaped_metadata or [{}])[0], axes=axes)
    for counted in "shape", "truncated", "images", "channels", "slices", "frames", "ImageJ":
        metadata.pop(counted, None)
    layout = _layout(page) | {
        "data": stack,
        "metadata": metadata,
        "imagej": tiff.is_imagej,
        "description": None,
    }
    if layout["photometric"] == PHOTOMETRIC.PALETTE:  # ImageJ's display table for grey values
        layout["photometric"] = None
    planes = np.moveaxis(stack, axes.index("S"), -1) if "S" in axes else stack[..., None]
    return [_picture(tiff, page, planes[index], layout) for index in np.ndindex(planes.shape[:-3])]


def _picture(
    tiff: tifffile.TiffFile, page: tifffile.TiffPage, samples: Array, layout: dict[str, Any]
) -> Picture:
    channels = samples.shape[2]
    extras = enumerate(page.extrasamples, channels - len(page.extrasamples))
    alpha = next((channel for channel, kind in extras if kind != EXTRASAMPLE.UNSPECIFIED), None)
    model = _MODELS.get(
        (layout["photometric"] or PHOTOMETRIC.MINISBLACK, channels - (alpha is not None)), "bands"
    )
    orientation = _orientation(page)
    scale = _UNITS_PER_INCH.get(page.resolutionunit) if "resolution" in layout else None
    return Picture(
        pixels=as_displayed(samples, orientation),
        model="bands" if EXTRASAMPLE.ASSOCALPHA in page.extrasamples else model,
        format="TIFF",
        alpha=alpha,
        bits=layout["bitspersample"],
        orientation=orientation,
        dpi=(page.resolution[0] * scale, page.resolution[1] * scale) if scale else None,
        icc=page.iccprofile,
        exif=tiff_exif.read(tiff, page),
        is_measured=tiff.is_ome or "data" in layout,
        tiff_layout=layout,
    )


def _orientation(page: tifffile.TiffPage) -> int:
    return known_orientation(page.tags.valueof(_ORIENTATION, 1))


def _is_negative(layout: dict[str, Any], samples: Array) -> bool:
    """Whether zero is white in a plain grey picture, as scanners write it."""
    return (
        layout["photometric"] == PHOTOMETRIC.MINISWHITE
        and samples.dtype.kind == "u"
        and samples.shape[2] == 1
    )


def _layout(page: tifffile.TiffPage) -> dict[str, Any]:
    copied = [page.tags[code] for code in _COPIED_TAGS if code in page.tags]
    is_packed = (
        page.dtype is not None and page.dtype.kind in "ub" and page.bitspersample in (1, 2, 4, 10, 12, 14)
    )
    layout: dict[str, Any] = {
        "photometric": page.photometric,
        "bitspersample": page.bitspersample if is_packed else None,
        "compression": page.compression if page.compression in _LOSSLESS else COMPRESSION.ADOBE_DEFLATE,
        "predictor": page.predictor != 1 and page.compression in _PREDICTING,
        "extrasamples": page.extrasamples or None,
        "extratags": [
            tag.astuple() if tag.dtype in (1, 2, 7) else (tag.code, tag.dtype, tag.count, tag.value, True)
            for tag in copied
        ],
        "description": _about_any_name(page).encode() if page.is_shaped or page.is_ome else None,
        "bigtiff": page.parent.is_bigtiff,
    }
    if page.colormap is not None:
        layout["colormap"] = page.colormap
    if page.samplesperpixel > 1:
        layout["planarconfig"] = page.planarconfig
    if page.is_tiled:
        layout["tile"] = (page.tilelength, page.tilewidth)
    if "XResolution" in page.tags and all(page.resolution):
        layout |= {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
    return layout


def _about_any_name(page: tifffile.TiffPage) -> str:
    """The description, less OME's references to this file, which would lead readers back to the original."""
    own = re.findall(r'<(?:\w+:)?OME\b[^>]*\bUUID="([^"]+)"', page.description)
    name = f'FileName="{page.parent.filename}"'
    return re.sub(
        r"<((?:\w+:)?UUID)\b[^>]*>([^<]*)</\1>",
        lambda element: "" if element[2].strip() in own or name in element[0] else element[0],
        page.description,
    )


def write(pages: list[Picture], format: str, path: Path) -> None:
    """Write pages, in the layout that they came in if that was a TIFF."""
    first = pages[0].tiff_layout or {}
    bigtiff = first.get("bigtiff") or sum(page.pixels.nbytes for page in pages) > _CLASSIC_TIFF_BYTES
    imagej = first.get("imagej", False)  # It reads past 4 GB without BigTIFF.
    written = pages[:1] if "data" in first else pages  # A stack's pages are views of its data.
    with tifffile.TiffWriter(
        path, bigtiff=bigtiff and not imagej, byteorder="<", imagej=imagej, ome=False
    ) as tiff:
        for page in written:
            options: dict[str, Any] = {"metadata": None} | dict(page.tiff_layout or _default_layout(page))
            options.pop("bigtiff", None)
            options.pop("imagej", None)
            if "data" not in options:
                options |= _stored(page, options)
            tags = [*options.pop("extratags", ()), *tiff_exif.tags(page.exif)]
            if page.orientation != 1:
                tags.append((_ORIENTATION, "H", 1, page.orientation, True))
            tiff.write(extratags=tags, iccprofile=page.icc, software=False, buffersize=_BUFFER, **options)
    tiff_exif.append_directories(path, [page.exif for page in written])


def _stored(picture: Picture, layout: dict[str, Any]) -> dict[str, Any]:
    """The page's data as tifffile takes it, and how it is packed."""
    samples = picture.stored_samples()
    packing: dict[str, Any] = {"bitspersample": None}
    if _is_negative(layout, samples):
        samples = np.invert(samples)
    if picture.bits == 1 and samples.shape[2] == 1:
        samples = samples != 0
    elif picture.bits is not None:  # tifffile packs other depths only without compression.
        samples = samples // level_step(picture.bits) if picture.bits < 8 else samples
        packing = {"bitspersample": picture.bits, "compression": None, "predictor": None}
    if samples.shape[2] == 1:
        return packing | {"data": samples[..., 0]}
    is_planar = layout.get("planarconfig") == PLANARCONFIG.SEPARATE
    return packing | {"data": np.moveaxis(samples, -1, 0) if is_planar else samples}


def _default_layout(picture: Picture) -> dict[str, Any]:
    return {
        "photometric": _PHOTOMETRICS[picture.model],
        "compression": COMPRESSION.ADOBE_DEFLATE,
        "extrasamples": None if picture.alpha is None else (EXTRASAMPLE.UNASSALPHA,),
        "resolution": picture.dpi,
    }
