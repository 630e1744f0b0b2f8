"""Which pixels a picture marks: by brightness, by colour, or as having no data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._nodata import is_nodata
from ._picture import Picture

_PHOTOGRAPH_LEVELS = 32  # a drawn mask has most of its pixels on fewer


def marked(mask: Picture) -> NDArray[np.bool_]:
    """Return what a mask file marks: bright pixels, strokes on a transparent layer, or erased parts."""
    brightness = _brightest(mask.colours())
    if mask.alpha is None:
        return _over_half(brightness)
    alpha = mask.pixels[..., mask.alpha]
    opaque = _over_half(alpha)
    if opaque.all():
        return _over_half(brightness)
    if opaque.mean() > 0.5 and _is_photograph(brightness[opaque]):  # with its holes erased
        return ~opaque
    bright = _over_half(np.where(opaque, brightness, 0))
    # A black and white mask may have a transparent margin. Anything else is strokes, of whatever colour.
    return bright if bright.any() and opaque.mean() > 0.5 else opaque


def coloured(picture: Picture, colour: tuple[int, ...], tolerance: int | None) -> NDArray[np.bool_]:
    """Return the visible pixels within ``tolerance`` of an 8-bit RGB colour, in every channel."""
    if picture.pixels.dtype not in (np.uint8, np.uint16):
        raise ValueError(f"--mask-color needs 8 or 16 bits, not {picture.pixels.dtype}; use --nodata")
    if tolerance is None and picture.format == "JPEG":
        raise ValueError("JPEG does not keep colours exact; give --tolerance, such as 60")
    level = np.iinfo(picture.pixels.dtype).max // 255
    colours, reach = picture.colours(), (tolerance or 0) * level
    wanted = np.array(colour) * level
    matches: NDArray[np.bool_] = np.all((colours >= wanted - reach) & (colours <= wanted + reach), axis=2)
    if picture.alpha is not None:
        matches &= picture.pixels[..., picture.alpha] > 0
    return matches


def blank(picture: Picture, nodata: float | None) -> NDArray[np.bool_] | None:
    """Return the samples without data as (rows, columns, 1 or channels); None if the file can have none."""
    pixels, found = picture.pixels, []
    if picture.invalid is not None:
        found.append(picture.invalid)
    if pixels.dtype.kind == "f":
        found.append(np.isnan(pixels))
    for value in {given for given in (nodata, picture.nodata) if given is not None}:
        equal = is_nodata(pixels, value)
        # In a photograph one channel at 0 or 255 is just a colour. Elsewhere each band has its own gaps.
        found.append(
            np.asarray(equal[..., :3].all(axis=2, keepdims=True)) if picture.model == "RGB" else equal
        )
    if not found:
        return None
    union: NDArray[np.bool_] = found[0]
    for other in found[1:]:
        union = union | other
    return union


def _brightest(colours: NDArray[Any]) -> NDArray[Any]:
    """Take the largest channel, so that a red or blue stroke counts as much as a white one."""
    brightest: NDArray[Any] = np.maximum.reduce([colours[..., i] for i in range(colours.shape[2])])
    return np.nan_to_num(brightest, copy=False)


def _is_photograph(brightness: NDArray[Any]) -> bool:
    counts = np.sort(np.histogram(brightness, 256)[0])
    return bool(counts[-_PHOTOGRAPH_LEVELS:].sum() < 0.9 * len(brightness))


def _over_half(values: NDArray[Any]) -> NDArray[np.bool_]:
    return values > max(float(values.max()), 0.0) / 2
