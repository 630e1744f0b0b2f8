"""Dask stacks. They are filled in blocks of frames, each of which sees some frames beyond its ends."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from operator import getitem
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize
from dask.base import compute, tokenize
from dask.core import get_dependencies, istask
from dask.highlevelgraph import HighLevelGraph

from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.stack import Stack
from kcfa_fast._core.types import Array
from kcfa_fast._pipeline.sequence import VIDEO_REACH
from kcfa_fast._pipeline.stack_layout import as_frames, frames_last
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
READ_AT_ONCE = 4  # frames, in search of the end of a run of lost ones
READ_AHEAD = 2  # blocks of video


@dataclass(frozen=True, eq=False)
class Beyond:
    """Reads frames beyond a block from within its task. Only the data says when that is needed."""

    frames: Inputs
    times: Array
    block: slice

    def __dask_tokenize__(self) -> object:
        return [getattr(array, "name", None) for array in self.frames[:3]], tokenize(self.times, self.block)

    def read(self, window: tuple[Any, Any], step: int) -> Iterator[tuple[float, Inputs]]:
        numbers = range(self.block.stop, len(self.times)) if step > 0 else range(self.block.start - 1, -1, -1)
        for start in range(0, len(numbers), READ_AT_ONCE):
            chosen = list(numbers[start : start + READ_AT_ONCE])
            lazy = [
                array[chosen][:, window[0]][:, :, window[1]] for array in self.frames[:3] if array is not None
            ]
            image, mask, *source = compute(*lazy, scheduler="synchronous")
            for place, number in enumerate(chosen):
                allowed = source[0][place, ..., 0] if source else None
                yield self.times[number], Inputs(image[place], mask[place], allowed, channel_axis=2)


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
        results = _video_blocks(fill, frames, options, stack, spans)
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
    image, mask, source, guide, *_ = as_frames(
        Inputs._make([inputs.image, *lazy, inputs.channel_axis, None, None])
    )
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
    mask, source, guide = (_for_all_frames(array, image) for array in (mask, source, guide))
    return Inputs(image, mask, source, guide), hidden


def _for_all_frames(array: Any, image: Any) -> Any:
    """One frame's array repeated. Each copy waits for its frames, or Dask would make all at once."""
    if array is None or len(array) == len(image):
        return array
    meta = np.empty((0,) * 4, array.dtype)
    return da.blockwise(_repeated, "tyxk", array[0], "yxk", image, "tyxc", meta=meta)


def _repeated(array: Array, channels: list[Array]) -> Array:
    return np.broadcast_to(array, (len(channels[0]), *array.shape))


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
    count, beyond = span.stop - span.start, None
    if stack.is_in_time and wide != slice(0, length):
        beyond = Beyond(frames, stack.moments(length), wide)
        extras["place"] = da.moveaxis(da.indices(mask.shape[1:3], np.int32, mask.chunks[1:3]), 0, 2)
    results = fill_graph(
        partial(_fill_tile, fill, part, wide.stop - wide.start, beyond),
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
    beyond: Beyond | None,
    inputs: Inputs,
    extras: dict[str, Array],
    options: Options,
) -> Any:
    """Fill a window of a block in place, and return its errors."""
    assert stack.wanted is not None
    own, count = stack.wanted, stack.wanted.stop - stack.wanted.start

    def unfolded(array: Any, frames: int = length) -> Any:
        return np.moveaxis(array.reshape(*array.shape[:2], frames, -1), 2, 0)

    block, holes = unfolded(inputs.image, count), unfolded(np.atleast_3d(inputs.mask), count)
    image, mask = block, holes
    if "image" in extras:
        image, mask = np.ma.MaskedArray(unfolded(extras["image"])), unfolded(extras["mask"])
        # A lost frame stays lost. The fill of the chunk beside it would pass for something to go on.
        lost = mask[own].all(axis=(1, 2), keepdims=True)
        image[own], mask[own] = block, holes | lost
    source, guide = (unfolded(extras[name]) if name in extras else None for name in ("source", "guide"))
    if beyond is not None:
        stack = replace(
            stack, beyond=partial(beyond.read, (extras["place"][:, 0, 0], extras["place"][0, :, 1]))
        )
    result = fill(Inputs(image, mask, inputs.source if source is None else source, guide, 3), options, stack)
    filled, error = result if options.return_error else (result, None)
    np.ma.getdata(block)[...] = np.ma.getdata(filled[own])
    return None if error is None else np.moveaxis(error[own], 0, 2).reshape(*error.shape[1:3], -1)


def _video_blocks(
    fill: InpaintFunction, frames: Inputs, options: Options, stack: Stack, spans: list[slice]
) -> list[Any]:
    """The results, in blocks of whole frames. A block takes up the fill where the one before it left off."""
    length, *size, channels = frames.image.shape
    given = [array for array in frames[:3] if array is not None]
    token = tokenize(fill, options, stack, *given)
    block, history, *names = (f"inpaint-{part}-{token}" for part in ("block", "history", "frames", "error"))
    tasks: dict[Any, Any] = {(history, -1): []}
    wides = [slice(span.start, min(span.stop + VIDEO_REACH, length)) for span in spans]
    inputs = [[array[wide].rechunk(-1) for array in given] for wide in wides]
    graph = HighLevelGraph.merge(*(array.dask for arrays in inputs for array in arrays)).to_dict()
    for number, (span, wide, arrays) in enumerate(zip(spans, wides, inputs, strict=True)):
        # A block's frames are read only once an earlier block is done. Idle workers would read them all.
        waiting: list[Any] = [(array.name, 0, 0, 0, 0) for array in arrays]
        earlier = history, max(number - READ_AHEAD, -1)
        while waiting:
            if (key := waiting.pop()) not in tasks:
                tasks[key] = (_after, earlier, graph[key]) if istask(graph[key]) else graph[key]
                waiting.extend(get_dependencies(graph, key))
        part = stack.part(wide, length, slice(0, span.stop - span.start))
        beyond = Beyond(frames, stack.moments(length), wide)
        own = partial(_fill_video, fill, options, replace(part, beyond=partial(beyond.read, np.s_[:, :])))
        tasks[block, number] = (own, (history, number - 1), *((array.name, 0, 0, 0, 0) for array in arrays))
        for place, result in enumerate([(history, number), *((name, number, 0, 0, 0) for name in names)]):
            tasks[result] = (getitem, (block, number), place)

    chunks = tuple(span.stop - span.start for span in spans), *size
    filled = da.Array(
        tasks,
        names[0],
        (*chunks, channels),
        meta=np.empty((0,) * 4, frames.image.dtype),
        shape=frames.image.shape,
    )
    if not options.return_error:
        return [filled]
    planes = channels if options.return_error == "channels" else 1
    return [
        filled,
        da.Array(
            tasks,
            names[1],
            (*chunks, planes),
            meta=np.empty((0,) * 4, np.float32),
            shape=(length, *size, planes),
        ),
    ]


def _after(earlier: object, value: object) -> object:
    return value


def _fill_video(fill: InpaintFunction, options: Options, stack: Stack, before: Any, *arrays: Array) -> Any:
    """The history for the next block, the frames, and any errors."""
    history = list(before)
    result = fill(Inputs(*arrays)._replace(channel_axis=3), options, replace(stack, history=history))
    filled, error = result if options.return_error else (result, None)
    return history, filled[stack.wanted], None if error is None else frames_last(error, 3)[stack.wanted]
