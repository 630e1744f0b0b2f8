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

from kcfa_fast._core.options import Options
from kcfa_fast._pipeline.validation import USUAL_CHANNELS, as_image, checked_mask, own_mask

from .dask_halo import LEAST_MARGIN, Layout, fill_chunk
from .protocol import InpaintFunction


def fill_lazily(
    fill: InpaintFunction, image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options
) -> Any:
    if out is not None:
        raise ValueError("out cannot receive a lazy result; use dask.array.store or to_zarr")
    if options.progress is not None:
        raise ValueError("progress cannot follow a lazy result; use Dask's own progress bar or dashboard")
    if np.isnan(image.shape).any():
        raise ValueError("image has chunks of unknown size; call image.compute_chunk_sizes() first")
    as_image(np.broadcast_to(np.zeros((), image.dtype), image.shape), channel_axis)
    # Dask already runs one task on each core.
    options = replace(options, workers=options.workers or 1)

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

    filled, *error = _graph(fill, pixels, missing, allowed, options)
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


def _graph(fill: InpaintFunction, pixels: Any, missing: Any, allowed: Any, options: Options) -> list[Any]:
    """The filled array, and the error map if it is asked for. Every array has its channels last."""
    sizes = [
        ensure_minimum_chunksize(min(LEAST_MARGIN, sum(sides)), tuple(filter(None, sides)))
        for sides in pixels.chunks[:2]
    ]
    inputs = [array.rechunk((*sizes, -1)) for array in (pixels, missing, allowed) if array is not None]
    # The fill itself wraps round an axis of one chunk.
    wraps = [flag and len(sides) > 1 for flag, sides in zip(options.periodic_axes, sizes, strict=True)]
    rows, columns = (_lines(sides, flag) for sides, flag in zip(sizes, wraps, strict=True))
    inner = [flag and len(sides) == 1 for flag, sides in zip(options.periodic_axes, sizes, strict=True)]
    options = replace(options, periodic=(inner[0], inner[1]))
    token = tokenize(fill, options, wraps, *inputs)
    name, pair_name, error_name = (f"inpaint{part}-{token}" for part in ("", "-pair", "-error"))

    tasks: dict[Any, Any] = {}
    errors: dict[Any, Any] = {}
    for row, column in product(range(len(sizes[0])), range(len(sizes[1]))):
        own = rows[row], columns[column]
        lines = list(product(_beside(rows, row), _beside(columns, column)))
        near = [(i.number, j.number) for i, j in lines]
        done = [(i.colour, j.colour) < (own[0].colour, own[1].colour) for i, j in lines]
        layout = Layout(
            pixels.shape[:2], (own[0].span, own[1].span), [(i.span, j.span) for i, j in lines], done
        )
        task = (
            partial(fill_chunk, fill, options, layout),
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
    chunks = inputs[0].chunks if options.return_error == "channels" else (*sizes, (1,))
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
