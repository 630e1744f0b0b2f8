"""PIL's palette images, whose values are indices into a table of colours."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._pipeline.validation import as_flags, as_image, check_out, checked_mask

from .protocol import InpaintFunction

INDICES = 256


def fill_palette(fill: InpaintFunction, inputs: Inputs, options: Options) -> Any:
    """Fill the colours, and give each hole the index of the nearest one among the known pixels'."""
    image, mask, source, out = inputs.image, inputs.mask, inputs.source, inputs.out
    if image.mode != "P":
        raise ValueError("image has a palette and a separate alpha channel; use image.convert('RGBA')")
    if mask is None:
        raise ValueError("a palette image needs a mask")
    indices = as_image(image, -1)
    if out is not None:
        check_out(out, indices)
    holes = checked_mask(as_flags("mask", mask), indices.shape, -1) != 0

    swatch = image.crop((0, 0, INDICES, 1))
    swatch.putdata(range(INDICES))
    colours = np.asarray(swatch.convert("RGBA" if image.has_transparency_data else "RGB"))[0]
    # The index goes into the low byte, so that two classes of one colour stay apart.
    table = colours * np.uint16(INDICES) + np.arange(INDICES, dtype=np.uint16)[:, None]
    pixels = table[indices]
    plain = inputs._replace(image=pixels, mask=holes, channel_axis=-1, out=pixels)
    filled = fill(plain, replace(options, return_error=bool(options.return_error)), None)

    used = np.zeros(INDICES, bool)
    used[indices[~holes if source is None else ~holes & (np.asarray(source) != 0)]] = True
    result = indices.copy()
    if holes.any():
        nearest = import_lazily("scipy.spatial").KDTree(table[used]).query(pixels[holes])[1]
        result[holes] = np.flatnonzero(used)[nearest]
    error = filled[1] / INDICES if options.return_error else None
    if out is not None:
        out[...], result = result, out
    return result if error is None else (result, error)
