"""Filling a file's content, with what only a file knows: alpha, no-data and colour tables."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import kcfa_fast
from kcfa_fast._core.nodata import step_off
from kcfa_fast._core.options import Options
from kcfa_fast._core.tiles import flags_by_tiles
from kcfa_fast._core.types import Array, Bools, Box, Floats
from kcfa_fast._kernels.loader import compiled, instruction_set
from kcfa_fast._pipeline.run import fill_groups
from kcfa_fast._pipeline.validation import ChannelGroup

from .gaps import Windowed
from .holes import Holes
from .io.picture import Picture

if TYPE_CHECKING:
    from .io.raster import Patch, Raster


def fill_picture(picture: Picture, holes: Holes, options: dict[str, Any]) -> Floats | None:
    """Fill a picture in place, and return the predicted error if ``options`` ask for it."""
    pixels, source = picture.pixels, holes.source
    mask = holes.groups[0][1]
    if any(own is not mask for _, own in holes.groups):
        mask = np.empty(pixels.shape, bool)
        for bands, own in holes.groups:
            mask[..., bands] = own[..., None]
    marks = np.broadcast_to(np.atleast_3d(mask), pixels.shape)
    if holes.gaps_left:
        every = range(pixels.shape[2])
        source = _without(
            source, pixels.shape, lambda box: (holes.gaps.read(box, every) & ~marks[box]).any(axis=2)
        )
    if options.get("method", "local") == "local" and "texture" not in options:
        if picture.is_measured or holes.are_gaps:
            options = options | {"texture": False}
        elif pixels.dtype == np.uint8 and picture.model == "grey" and picture.alpha is not None:
            options = options | {"texture": "deep"}  # Two channels would count as measurements.

    if picture.alpha is not None:
        alpha, alpha_holes = pixels[..., picture.alpha], marks[..., picture.alpha]
        hidden = flags_by_tiles(alpha.shape, 0, lambda box: (alpha[box] == 0) & ~alpha_holes[box])
        if hidden.any() and alpha.any():  # An alpha that is zero all over is unused, as in many BMPs.
            # Hidden colour is no source for colour, but transparency is a source for alpha.
            opacity = _inpaint(alpha.copy(), alpha_holes, source, options)[0]
            error = _inpaint(pixels, mask, _without(source, alpha.shape, hidden.__getitem__), options)[1]
            alpha[...] = opacity
            return error
    return _inpaint(pixels, mask, source, options)[1]


def _without(source: Bools | None, shape: tuple[int, ...], barred: Any) -> Bools:
    return flags_by_tiles(
        shape, 0, lambda box: ~barred(box) if source is None else source[box] & ~barred(box)
    )


def _inpaint(pixels: Array, mask: Bools, source: Bools | None, options: dict[str, Any]) -> tuple[Array, Any]:
    result = kcfa_fast.inpaint(pixels, mask, source=source, channel_axis=2, out=pixels, **options)
    return result if options.get("return_error") else (result, None)


def fill_raster(raster: "Raster", holes: Holes, given: dict[str, Any]) -> tuple[list["Patch"], list["Patch"]]:
    """Return the fills and their predicted errors. Only the windows round the holes are read."""
    options = Options(**given).for_measurements()
    if raster.has_colour_table and options.categorical is None:
        options = replace(options, categorical=True)
    groups = []
    for bands, mask in holes.groups:
        shape = *raster.shape[:2], len(bands)
        image: Any = Windowed(shape, raster.dtype, partial(raster.read, bands=bands))
        hidden: Any = (
            Windowed(shape, bool, partial(holes.gaps.read, bands=bands)) if holes.gaps_left else None
        )
        groups.append(ChannelGroup(image, list(range(len(bands))), mask, holes.source, hidden, ()))

    fills: list[Patch] = []
    errors: list[Patch] = []
    for (bands, _), tasks in zip(
        holes.groups, fill_groups(compiled(instruction_set()), groups, options), strict=True
    ):
        for task in tasks:
            assert task.fill is not None
            step_off(task.fill.values, () if raster.nodata is None else (raster.nodata,))
            fills.append((task.fill.core, bands, task.fill.places, task.fill.values))
            if task.errors is not None:
                rows, columns, values = task.errors
                box: Box = slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
                errors.append((box, [0], (rows - box[0].start, columns - box[1].start), values))
    return fills, errors
