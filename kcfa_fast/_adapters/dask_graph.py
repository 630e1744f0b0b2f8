"""The task graph that fills a Dask array.

Chunks are coloured 2 x 2, so that no two of a colour touch. Each sees its eight neighbours: those of an
earlier colour filled, the others as they were. A hole that crosses a border is therefore continued from the
fill on the other side, and has no seam. On a periodic axis the first and last chunks are neighbours too.
"""

from dataclasses import replace
from functools import partial
from itertools import accumulate, product
from operator import getitem
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.types import Array
from kcfa_fast._pipeline.validation import (
    USUAL_CHANNELS,
    as_image,
    check_dtype,
    checked_mask,
    guide_axis,
    own_mask,
)

from .dask_halo import LEAST_MARGIN, FillWindow, Layout, fill_chunk
from .protocol import InpaintFunction


def check_lazy(inputs: Inputs, options: Options) -> Options:
    """Refuse what a lazy result cannot do, and return the options for its chunks."""
    if inputs.out is not None:
        raise ValueError("out cannot receive a lazy result; use dask.array.store or to_zarr")
    if options.progress is not None:
        raise ValueError("progress cannot follow a lazy result; use Dask's own progress bar or dashboard")
    if options.texture_from:
        raise ValueError("texture_from may lie anywhere, which a chunk cannot see; compute the image first")
    if np.isnan(inputs.image.shape).any():
        raise ValueError("image has chunks of unknown size; call image.compute_chunk_sizes() first")
    return replace(options, workers=options.workers or 1)  # Dask already runs one task on each core.


def with_nan(guide: Any) -> Any:
    """A guide as a plain Dask array, with NaN where it was masked."""
    if guide is None:
        return None
    guide = da.asanyarray(guide)
    check_dtype("guide", guide, np.empty(0, guide.dtype))
    if np.ma.isMaskedArray(guide._meta):
        return da.where(da.ma.getmaskarray(guide), np.nan, da.ma.getdata(guide))
    return guide


def fill_lazily(fill: InpaintFunction, inputs: Inputs, options: Options) -> Any:
    image, mask, source, guide, channel_axis, *_ = inputs
    options = check_lazy(inputs, options)
    as_image(np.broadcast_to(np.zeros((), image.dtype), image.shape), channel_axis)

    def channels_last(array: Any) -> Any:
        return array[..., None] if array.ndim == 2 else da.moveaxis(array, channel_axis, -1)

    masked = np.ma.isMaskedArray(image._meta)
    hidden = channels_last(da.ma.getmaskarray(image)) if masked else None
    pixels = channels_last(da.ma.getdata(image) if masked else image)
    plane, channels = pixels.shape[:2], pixels.shape[2]
    options = options.for_image(image.dtype, channels, has_mask=mask is not None)
    if mask is None:
        missing: Any = own_mask(pixels, hidden, options.nodata)
    else:
        missing = channels_last(_flags(checked_mask(da.asarray(mask), image.shape, channel_axis)))
    if channel_axis == -1 and missing.shape[2] > USUAL_CHANNELS >= min(plane):
        raise ValueError(f"image {image.shape} would have {channels} channels; pass channel_axis")
    allowed = None if source is None else _flags(da.asarray(source))[..., None]
    if allowed is not None and allowed.shape[:-1] != plane:
        raise ValueError(f"source must have shape {plane}, got {allowed.shape[:-1]}")
    if hidden is not None and mask is not None:
        shown = ~hidden.any(axis=2, keepdims=True)
        allowed = shown if allowed is None else allowed & shown

    extras = {}
    if (guide := with_nan(guide)) is not None:
        axis = guide_axis(guide.shape, plane, channel_axis)
        extras["guide"] = guide[..., None] if guide.ndim == 2 else da.moveaxis(guide, axis, -1)

    planes = channels if options.return_error == "channels" else 1
    filled, *error = fill_graph(
        partial(_fill_window, fill), Inputs(pixels, missing, allowed), extras, options, planes
    )
    if hidden is not None:
        filled = da.ma.masked_array(filled, hidden & ~missing, fill_value=image._meta.fill_value)

    def like_image(array: Any) -> Any:
        return (array[..., 0] if image.ndim == 2 else da.moveaxis(array, -1, channel_axis)).rechunk(
            image.chunks
        )

    if options.return_error == "channels":
        return like_image(filled), like_image(error[0])
    return (like_image(filled), error[0][..., 0].rechunk(pixels.chunks[:2])) if error else like_image(filled)


def _flags(array: Any) -> Any:
    return array if array.dtype == bool else array != 0


def _fill_window(fill: InpaintFunction, inputs: Inputs, extras: dict[str, Array], options: Options) -> Any:
    result = fill(inputs._replace(guide=extras.get("guide"), out=inputs.image), options, None)
    return np.atleast_3d(result[1]) if options.return_error else None


def fill_graph(
    fill: FillWindow,
    arrays: Inputs,
    extras: dict[str, Any],
    options: Options,
    error_planes: int,
    deepest: int | None = None,
) -> list[Any]:
    """The filled array, and the error map if it is asked for. Every array has its channels last.

    ``fill`` also gets its window of the ``extras``. With ``deepest``, any deeper hole counts as that deep.
    """
    pixels = arrays.image
    sizes = [
        ensure_minimum_chunksize(min(LEAST_MARGIN, sum(sides)), tuple(filter(None, sides)))
        for sides in pixels.chunks[:2]
    ]
    given = pixels, arrays.mask, arrays.source, *extras.values()
    inputs = [array.rechunk((*sizes, -1)) for array in given if array is not None]
    # The fill itself wraps round an axis of one chunk.
    wraps = [flag and len(sides) > 1 for flag, sides in zip(options.periodic_axes, sizes, strict=True)]
    rows, columns = (_lines(sides, flag) for sides, flag in zip(sizes, wraps, strict=True))
    inner = [flag and len(sides) == 1 for flag, sides in zip(options.periodic_axes, sizes, strict=True)]
    options = replace(options, periodic=(inner[0], inner[1]))
    token = tokenize(fill, options, wraps, list(extras), *inputs)
    name, pair_name, error_name = (f"inpaint{part}-{token}" for part in ("", "-pair", "-error"))

    tasks: dict[Any, Any] = {}
    errors: dict[Any, Any] = {}
    for row, column in product(range(len(sizes[0])), range(len(sizes[1]))):
        own = rows[row], columns[column]
        lines = list(product(_beside(rows, row), _beside(columns, column)))
        near = [(i.number, j.number) for i, j in lines]
        done = [(i.colour, j.colour) < (own[0].colour, own[1].colour) for i, j in lines]
        layout = Layout(
            pixels.shape[:2], (own[0].span, own[1].span), [(i.span, j.span) for i, j in lines], done, deepest
        )
        task = (
            partial(fill_chunk, fill, options, layout, list(extras), error_planes),
            [
                (name if is_done else inputs[0].name, *index, 0)
                for index, is_done in zip(near, done, strict=True)
            ],
            *([(array.name, *index, 0) for index in near] for array in inputs[1:]),
        )
        if options.return_error:
            pair = (pair_name, row, column)
            tasks[pair] = task
            tasks[name, row, column, 0] = (getitem, pair, 0)
            errors[error_name, row, column, 0] = (getitem, pair, 1)
        else:
            tasks[name, row, column, 0] = task

    graph = HighLevelGraph.from_collections(name, tasks, dependencies=inputs)
    filled: Any = da.Array(graph, name, inputs[0].chunks, meta=np.empty((0, 0, 0), pixels.dtype))
    if not options.return_error:
        return [filled]
    graph = HighLevelGraph.from_collections(error_name, errors, dependencies=[filled])
    chunks = *sizes, (error_planes,)
    return [filled, da.Array(graph, error_name, chunks, meta=np.empty((0, 0, 0), np.float32))]


class Line(NamedTuple):
    """A row or a column of chunks."""

    number: int
    span: slice
    colour: int


def _lines(sides: tuple[int, ...], wraps: bool) -> dict[int, Line]:
    """The lines by their places. On a periodic axis, each end's line is also beyond the other end."""
    ends, count = list(accumulate(sides, initial=0)), len(sides)
    lines = {}
    for place in range(-1, count + 1) if wraps else range(count):
        turns, number = divmod(place, count)
        start = ends[number] + turns * ends[-1]
        colour = 2 if wraps and number == count - 1 and count % 2 else number % 2
        lines[place] = Line(number, slice(start, start + sides[number]), colour)
    return lines


def _beside(lines: dict[int, Line], place: int) -> list[Line]:
    return [lines[other] for other in (place - 1, place, place + 1) if other in lines]
