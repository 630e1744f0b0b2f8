"""The before-and-after picture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _masks
from ._picture import Picture

_GUTTER = 8  # white pixels between the halves
_STRETCH = (1, 99)  # percentiles shown as black and white, so that a few hot pixels do not hide the rest


def side_by_side(before: Picture, after: Picture, nodata: float | None) -> Picture:
    """Return both pictures in 8 bits, over white, with gaps in black."""
    colours = after.colours()
    if colours.dtype == np.uint8 or (colours.dtype == np.uint16 and after.model == "RGB"):
        black, white = 0.0, float(np.iinfo(colours.dtype).max)
    else:
        data = colours[~_gaps(after, nodata) & np.isfinite(colours).all(axis=2)]
        black, white = np.percentile(data, _STRETCH) if data.size else (0.0, 1.0)
    left, right = (_render(picture, black, white, nodata) for picture in (before, after))
    gutter = np.full((len(left), _GUTTER, left.shape[2]), 255, np.uint8)
    return Picture(
        np.hstack([left, gutter, right]),
        model="grey" if left.shape[2] == 1 else "RGB",
        icc=after.icc if after.model in ("grey", "RGB") else None,
    )


def _gaps(picture: Picture, nodata: float | None) -> NDArray[np.bool_]:
    blank = _masks.blank(picture, nodata)
    return np.zeros(picture.pixels.shape[:2], bool) if blank is None else np.asarray(blank.any(axis=2))


def _render(picture: Picture, black: float, white: float, nodata: float | None) -> NDArray[Any]:
    shade = (np.clip(picture.colours(), black, white) - black) / ((white - black) or 1.0)
    shade[_gaps(picture, nodata)] = 0
    if picture.alpha is not None:
        alpha = picture.pixels[..., picture.alpha, None]
        opacity = alpha / (1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max)
        shade = 1 + (shade - 1) * np.nan_to_num(opacity).clip(0, 1)
    return np.asarray((255 * shade).round(), np.uint8)
