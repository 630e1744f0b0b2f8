"""The flow that both backends share: check the input, cut regions, fill them, write back."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.types import Array
from kcfa_fast._kernels.protocol import Kernels

from .observation import Filled, Observation
from .tasks import Others, fill_images
from .validation import as_guide, as_image, as_plane, channels_last, check_out, group_by_mask


def run(kernels: Kernels, inputs: Inputs, options: Options) -> Any:
    with buffers_freed():
        return _run(kernels, inputs, options)


@contextmanager
def buffers_freed() -> Iterator[None]:
    """A prompt or a notebook keeps the last traceback, whose frames would keep every buffer.

    This cannot empty a closure, so tasks are partials.
    """
    try:
        yield
    except BaseException as failure:
        traceback.clear_frames(failure.__traceback__)
        raise


def _run(kernels: Kernels, inputs: Inputs, options: Options) -> Any:
    array, axis = as_image(inputs.image, inputs.channel_axis), inputs.channel_axis
    if inputs.out is not None:
        check_out(inputs.out, array)
    image = observe(inputs, array, options)
    options = options.for_image(array.dtype, image.shape[2], has_mask=inputs.mask is not None)
    fill_images(kernels, [image], options, Others())

    error = None
    if options.return_error:
        error = np.zeros(array.shape if options.return_error == "channels" else image.shape[:2], np.float32)
        write_errors(image.filled, channels_last(error, axis))
    out = write_out(
        inputs, array, lambda out: [partial(r.fill.write, channels_last(out, axis)) for r in image.filled]
    )
    return out if error is None else (out, error)


def observe(inputs: Inputs, array: Array, options: Options) -> Observation:
    """The checked inputs of one image, whose values are ``array``."""
    groups = group_by_mask(
        inputs.image, array, inputs.mask, inputs.source, inputs.channel_axis, options.nodata
    )
    if inputs.texture_from is not None:
        chosen = as_plane("texture_from", inputs.texture_from, groups[0].mask.shape)
        groups = [replace(group, texture_from=chosen) for group in groups]
    if inputs.guide is None:
        return Observation(groups)
    return Observation(groups, as_guide(inputs.guide, groups[0].mask.shape, inputs.channel_axis))


def write_errors(results: Iterable[Filled], planes: Array) -> None:
    """Where several regions, or channels with different masks, predict a pixel's error: the largest."""
    for result in results:
        assert result.errors is not None
        places = result.errors.rows % planes.shape[0], result.errors.columns % planes.shape[1]
        channels = result.fill.channels if planes.shape[2] > 1 else [0]
        for channel, values in zip(channels, result.errors.values, strict=True):
            planes[..., channel][places] = np.maximum(planes[..., channel][places], values)


def write_out(inputs: Inputs, array: Array, fills: Callable[[Array], list[Callable[[], None]]]) -> Array:
    """Copy the input to the output, and make the writes that ``fills`` gives for that.

    Nothing is written until all the results are at hand, so a failure leaves ``out`` as it was.
    """
    image, out = inputs.image, inputs.out
    masked = np.ma.isMaskedArray(image)
    writes: list[Callable[[], None]] = []
    if out is None:
        out = image.copy().soften_mask() if masked else array.copy()
    elif out.__array_interface__ != array.__array_interface__ or (masked and out is not image):
        writes.append(partial(out.__setitem__, ..., image if masked else array))
    _write_all(writes + fills(out))
    return out


def _write_all(writes: list[Callable[[], None]]) -> None:
    """Once begun, make every write: an interrupt takes effect after the last. Each can be repeated."""
    done = 0
    try:
        for write in writes:
            write()
            done += 1
    finally:
        for write in writes[done:]:
            write()
