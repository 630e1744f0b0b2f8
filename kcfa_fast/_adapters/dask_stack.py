"""Dask stacks. They are filled in blocks of frames, each of which sees some frames beyond its ends."""

from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize
from dask.base import optimize
from dask.delayed import delayed
from dask.graph_manipulation import bind

from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.stack import Stack
from kcfa_fast._core.types import Array
from kcfa_fast._pipeline.sequence import VIDEO_REACH
from kcfa_fast._pipeline.stack_layout import as_frames
from kcfa_fast._pipeline.validation import check_dtype, own_mask, painted

from .dask_graph import check_lazy, fill_graph, with_nan
from .protocol import InpaintFunction


class Blocks(NamedTuple):
    least: int  # frames in a block; smaller chunks are merged
    halo: int  # frames beyond each end that it reads


BLOCKS = {
    "batch": Blocks(1, 0),
    "dates": Blocks(4, 6),
    "video": Blocks(8, VIDEO_REACH),
    "volume": Blocks(32, 16),
}
GUIDED_DEPTH = 32  # where other frames can fill a hole, a chunk looks no further than one this deep needs
READ_AHEAD = 2  # blocks of video; idle workers would otherwise read the whole of it


def fill_stack_lazily(fill: InpaintFunction, inputs: Inputs, options: Options, stack: Stack) -> Any:
    image = inputs.image
    workers, options = options.workers, check_lazy(inputs, options)
    if stack.kind == "video":  # Its blocks run one after another, so each may use all the cores.
        options = replace(options, workers=workers)
    check_dtype("stack", image, np.empty(0, image.dtype))
    masked = np.ma.isMaskedArray(image._meta)
    frames, hidden = _frames(inputs, masked, options)
    length, channels = len(frames.image), frames.image.shape[3]
    options = stack.options_for(options, image.dtype, channels, has_mask=inputs.mask is not None)
    times = stack.moments(length)
    order = np.argsort(times, kind="stable")
    if is_shuffled := bool((np.diff(times) < 0).any()):
        frames = Inputs(*(None if array is None else array[order] for array in frames[:4]))
    stack = replace(stack, times=times[order]) if stack.is_in_time else stack

    least, halo = BLOCKS[stack.kind]
    sizes = ensure_minimum_chunksize(min(least, length), tuple(filter(None, frames.image.chunks[0])))
    spans = [slice(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]
    if stack.kind == "video":
        parts = _video_blocks(fill, frames, options, stack, spans)
    else:
        parts = [_tiled_block(fill, frames, options, stack, span, halo) for span in spans]
    results = [da.concatenate(arrays) for arrays in zip(*parts, strict=True)]
    filled, *error = [array[np.argsort(order)] for array in results] if is_shuffled else results
    if masked:
        filled = da.ma.masked_array(filled, hidden, fill_value=image._meta.fill_value)

    def like_image(array: Any) -> Any:
        return (array[..., 0] if image.ndim == 3 else da.moveaxis(array, -1, inputs.channel_axis)).rechunk(
            image.chunks
        )

    if options.return_error == "channels":
        return like_image(filled), like_image(error[0])
    return (
        (like_image(filled), error[0][..., 0].rechunk(frames.image.chunks[:3]))
        if error
        else like_image(filled)
    )


def _frames(inputs: Inputs, masked: bool, options: Options) -> tuple[Inputs, Any]:
    """Each array as (T, H, W, K), with boolean flags; and what stays masked in the result."""
    lazy = (None if array is None else da.asarray(array) for array in (*inputs[1:3], with_nan(inputs.guide)))
    image, mask, source, guide, *_ = as_frames(Inputs._make([inputs.image, *lazy, inputs.channel_axis, None]))
    hidden = da.ma.getmaskarray(image) if masked else None
    image = da.ma.getdata(image) if masked else image
    if mask is None:
        mask = own_mask(image, hidden, options.nodata)
    else:
        mask = (
            mask
            if mask.ndim == 4 and mask.dtype == bool
            else (painted(mask) if mask.ndim == 4 else mask != 0)[..., None]
        )
    source = None if source is None else source[..., None] != 0
    if hidden is not None:
        hidden = hidden & ~mask
        shown = ~hidden.any(axis=3, keepdims=True)
        source = shown if source is None else source & shown
    return Inputs(image, mask, source, guide), hidden


def _tiled_block(
    fill: InpaintFunction, frames: Inputs, options: Options, stack: Stack, span: slice, halo: int
) -> list[Any]:
    """A block's results. Its frames go through the graph of one image, as the channels of that."""
    length, channels = len(frames.image), frames.image.shape[3]
    wide = slice(max(span.start - halo, 0), min(span.stop + halo, length))
    mask = da.broadcast_to(frames.mask, frames.image.shape)

    def as_channels(array: Any) -> Any:
        return da.moveaxis(array.rechunk({0: -1, 3: -1}), 0, 2).reshape(*array.shape[1:3], -1)

    extras = {
        name: as_channels(array[wide])
        for name, array in zip(("source", "guide"), frames[2:4], strict=True)
        if array is not None
    }
    if wide != span:
        extras |= {"image": as_channels(frames.image[wide]), "mask": as_channels(mask[wide])}
    part = stack.part(wide, length, slice(span.start - wide.start, span.stop - wide.start))
    count = span.stop - span.start
    results = fill_graph(
        partial(_fill_tile, fill, part, wide.stop - wide.start),
        Inputs(as_channels(frames.image[span]), as_channels(mask[span])),
        extras,
        options,
        count * (channels if options.return_error == "channels" else 1),
        None if stack.kind == "batch" else GUIDED_DEPTH,
    )
    return [da.moveaxis(array.reshape(*array.shape[:2], count, -1), 2, 0) for array in results]


def _fill_tile(
    fill: InpaintFunction,
    stack: Stack,
    length: int,
    inputs: Inputs,
    extras: dict[str, Array],
    options: Options,
) -> Any:
    """Fill a window of a block in place, and return its errors."""
    assert stack.wanted is not None
    own, count = stack.wanted, stack.wanted.stop - stack.wanted.start

    def as_frames(array: Any, frames: int = length) -> Any:
        return np.moveaxis(array.reshape(*array.shape[:2], frames, -1), 2, 0)

    block, holes = as_frames(inputs.image, count), as_frames(np.atleast_3d(inputs.mask), count)
    image, mask = block, holes
    if "image" in extras:
        image, mask = np.ma.MaskedArray(as_frames(extras["image"])), as_frames(extras["mask"])
        image[own], mask[own] = block, holes
    source, guide = (as_frames(extras[name]) if name in extras else None for name in ("source", "guide"))
    result = fill(Inputs(image, mask, inputs.source if source is None else source, guide, 3), options, stack)
    filled, error = result if options.return_error else (result, None)
    np.ma.getdata(block)[...] = np.ma.getdata(filled[own])
    return None if error is None else np.moveaxis(error[own], 0, 2).reshape(*error.shape[1:3], -1)


def _video_blocks(
    fill: InpaintFunction, frames: Inputs, options: Options, stack: Stack, spans: list[slice]
) -> list[list[Any]]:
    """Each block's results. A block takes up the fill where the one before it left off."""
    length, *size, channels = frames.image.shape
    parts, histories = [], [delayed(())] * READ_AHEAD
    for span in spans:
        wide = slice(span.start, min(span.stop + VIDEO_REACH, length))
        arrays = optimize(*(array[wide].rechunk(-1) for array in frames[:3] if array is not None))
        arrays = bind(arrays, histories[-READ_AHEAD], assume_layers=False)
        count = span.stop - span.start
        block = delayed(_fill_video, pure=True)
        result = block(fill, options, stack.part(wide, length, slice(0, count)), histories[-1], *arrays)
        histories.append(result[2])
        parts.append([da.from_delayed(result[0], (count, *size, channels), frames.image.dtype)])
        if options.return_error:
            planes = channels if options.return_error == "channels" else 1
            parts[-1].append(da.from_delayed(result[1], (count, *size, planes), np.float32))
    return parts


def _fill_video(
    fill: InpaintFunction, options: Options, stack: Stack, before: Any, *arrays: Array
) -> tuple[Any, ...]:
    history = list(before)
    result = fill(Inputs(*arrays)._replace(channel_axis=3), options, replace(stack, history=history))
    filled, error = result if options.return_error else (result, None)
    return (
        filled[stack.wanted],
        None if error is None else error[stack.wanted].reshape(-1, *filled.shape[1:3], error[0, 0, 0].size),
        history,
    )
