"""The task graph that fills a Dask array.

Chunks are coloured 2 x 2, so that no two of a colour touch. Each sees its eight neighbours: those of an
earlier colour filled, the others as they were. A hole that crosses a border is therefore continued from the
fill on the other side, and has no seam.
"""

from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise, product
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from .._input import USUAL_CHANNELS, as_image, own_mask
from .._options import Options
from . import Filler
from .neighbourhood import LEAST_MARGIN, Layout, fill_chunk


def fill_lazily(
    fill: Filler, image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options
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
    if mask is None:
        missing: Any = own_mask(pixels, hidden)
    else:
        missing = channels_last(_flags("mask", mask, {plane, image.shape}))
    if channel_axis == -1 and missing.shape[2] > USUAL_CHANNELS >= min(plane):
        raise ValueError(f"image {image.shape} would have {channels} channels; pass channel_axis")
    allowed = None if source is None else _flags("source", source, {plane})[..., None]
    if hidden is not None and mask is not None:
        shown = ~hidden.any(axis=2, keepdims=True)
        allowed = shown if allowed is None else allowed & shown

    filled, *error = _graph(fill, pixels, missing, allowed, options)
    if hidden is not None:
        filled = da.ma.masked_array(filled, hidden & ~missing, fill_value=image._meta.fill_value)
    filled = filled[..., 0] if image.ndim == 2 else da.moveaxis(filled, -1, channel_axis)
    filled = filled.rechunk(image.chunks)
    return (filled, error[0][..., 0].rechunk(pixels.chunks[:2])) if error else filled


def _flags(name: str, flags: Any, shapes: set[tuple[int, ...]]) -> Any:
    array = da.asarray(flags)
    if array.shape not in shapes:
        wanted = " or ".join(map(str, sorted(shapes, key=len)))
        raise ValueError(f"{name} must have shape {wanted}, got {array.shape}; is channel_axis right?")
    return array if array.dtype == bool else array != 0


def _graph(fill: Filler, pixels: Any, missing: Any, allowed: Any, options: Options) -> list[Any]:
    """The filled array, and the error map if it is asked for. Every array has its channels last."""
    sizes = [
        ensure_minimum_chunksize(min(LEAST_MARGIN, sum(sides)), tuple(filter(None, sides)))
        for sides in pixels.chunks[:2]
    ]
    inputs = [array.rechunk((*sizes, -1)) for array in (pixels, missing, allowed) if array is not None]
    rows, columns = ([slice(*ends) for ends in pairwise(accumulate(sides, initial=0))] for sides in sizes)
    token = tokenize(fill, options, *inputs)
    name, pair_name, error_name = (f"inpaint{part}-{token}" for part in ("", "-pair", "-error"))

    tasks: dict[Any, Any] = {}
    errors: dict[Any, Any] = {}
    for row, column in product(range(len(rows)), range(len(columns))):
        near = list(product(_beside(row, len(rows)), _beside(column, len(columns))))
        done = [(i % 2, j % 2) < (row % 2, column % 2) for i, j in near]
        layout = Layout(
            pixels.shape[:2], (rows[row], columns[column]), [(rows[i], columns[j]) for i, j in near], done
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
    return [filled, da.Array(graph, error_name, (*sizes, (1,)), meta=np.empty((0, 0, 0), np.float32))]


def _beside(index: int, count: int) -> range:
    return range(max(index - 1, 0), min(index + 2, count))
