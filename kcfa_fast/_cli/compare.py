"""The before-and-after picture."""

import numpy as np

from kcfa_fast._core.types import Array, Bools

from .io.picture import Picture

_GUTTER = 8  # white pixels between the halves
_STRETCH = (1, 99)  # percentiles shown as black and white, so that a few hot pixels do not hide the rest

View = tuple[Picture, Bools]  # a picture and its gaps


def side_by_side(before: View, after: View) -> Picture:
    """Return both pictures in 8 bits, over white, with gaps in black."""
    picture, gaps = after
    colours = picture.colours()
    if colours.dtype == np.uint8 or (
        colours.dtype == np.uint16 and picture.is_rgb and picture.format != "raster"
    ):
        black, white = 0.0, float(np.iinfo(colours.dtype).max)
    else:
        data = colours[~gaps & np.isfinite(colours).all(axis=2)]
        black, white = np.percentile(data, _STRETCH) if data.size else (0.0, 1.0)
    left, right = (_render(*view, black, white) for view in (before, after))
    gutter = np.full((len(left), _GUTTER, left.shape[2]), 255, np.uint8)
    icc = picture.icc if picture.model in ("grey", "RGB") else None
    return Picture.of(np.hstack([left, gutter, right]), icc=icc)


def _render(picture: Picture, gaps: Bools, black: float, white: float) -> Array:
    shade = np.nan_to_num((np.clip(picture.colours(), black, white) - black) / ((white - black) or 1.0))
    shade[gaps] = 0
    if picture.alpha is not None:
        alpha = picture.pixels[..., picture.alpha, None]
        opacity = alpha / (1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max)
        shade = 1 + (shade - 1) * np.nan_to_num(opacity).clip(0, 1)
    return np.asarray((255 * shade).round(), np.uint8)
