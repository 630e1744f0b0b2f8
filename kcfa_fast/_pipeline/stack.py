"""The flow of `inpaint_stack`: check the input, hand its frames to the kind's fill, write back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.stack import Stack
from kcfa_fast._core.types import Array
from kcfa_fast._kernels.protocol import Kernels

from .batch import fill_apart
from .observation import Filled, Observation
from .run import buffers_freed, observe, write_errors, write_out
from .sequence import VIDEO_REACH, fill_in_order
from .stack_layout import as_frames, as_stack, frames_last
from .validation import check_out
from .volume import fill_volume


def run_stack(kernels: Kernels, inputs: Inputs, options: Options, stack: Stack) -> Any:
    with buffers_freed():
        return _run(kernels, inputs, options, stack)


def _run(kernels: Kernels, inputs: Inputs, options: Options, stack: Stack) -> Any:
    array, axis = as_stack(inputs.image), inputs.channel_axis
    if inputs.out is not None:
        check_out(inputs.out, array)
    frames = as_frames(inputs._replace(image=inputs.image if np.ma.isMaskedArray(inputs.image) else array))
    shape = frames.image.shape
    options = stack.options_for(options, array.dtype, shape[3], has_mask=inputs.mask is not None)
    results = fill_frames(kernels, frames, options, stack)

    error = None
    if options.return_error:
        error = np.zeros(array.shape if options.return_error == "channels" else shape[:3], np.float32)
        for own, planes in zip(results, frames_last(error, axis), strict=True):
            write_errors(own, planes)

    def writes(out: Array) -> list[Callable[[], None]]:
        pairs = zip(results, frames_last(out, axis), strict=True)
        return [partial(result.fill.write, frame) for own, frame in pairs for result in own]

    out = write_out(inputs, array, writes)
    return out if error is None else (out, error)


def fill_frames(kernels: Kernels, frames: Inputs, options: Options, stack: Stack) -> list[list[Filled]]:
    """The results for each frame of the arrays that `as_frames` gives."""
    length = len(frames.image)
    if stack.kind == "volume":
        return fill_volume(kernels, partial(_slices, frames, options), frames.image.shape, options)
    if stack.kind == "batch":
        batch = fill_apart(kernels, _known(frames, options, stack.first), length, options)
        return [image.filled for image in batch]

    times = stack.moments(length)
    order, wanted = np.argsort(times, kind="stable").tolist(), range(length)[stack.wanted or slice(None)]

    def dated(number: int) -> Observation:
        image = _slice(frames, options, 0, number)
        image.time, image.is_wanted = times[number], number in wanted
        return image

    images: Iterable[Observation] = map(dated, order)
    before = [replace(image, is_wanted=False) for image in stack.history or ()]
    after: list[Observation] = []
    if stack.beyond is not None:
        images = list(images)
        before, after = _ends_of_lost_runs(before, images, stack.beyond, options)
    filled = fill_in_order(kernels, chain(before, images, after), length, stack.kind == "video", options)
    results = {}
    for number, image in zip(order, islice(filled, len(before), None), strict=False):
        results[number] = [result._replace(kept=None) for result in image.filled]
        if stack.history is not None and number in wanted and not image.is_lost:
            stack.history[:] = [*stack.history, image][-VIDEO_REACH:]
    return [results[number] for number in range(length)]


def _ends_of_lost_runs(
    before: list[Observation],
    images: list[Observation],
    beyond: Callable[[int], Iterator[tuple[float, Inputs]]],
    options: Options,
) -> tuple[list[Observation], list[Observation]]:
    """The frames before and after a part of a stack from which its lost ones are interpolated."""
    for image in images:
        image.find_lost()
    lost = [
        image for image in images if image.is_wanted and any(image.groups[n].mask.any() for n in image.lost)
    ]
    if not lost:
        return before, []
    for image in images:  # Any that shows something may be an end, and must then be whole.
        image.is_wanted |= not image.is_lost
    ends: dict[int, list[Observation]] = {-1: [], 1: []}
    for step, found in ends.items():
        needed: set[int] = set()
        for image in (before + images)[::step]:
            needed = (needed & set(image.lost_channels)) | set(image.lost_channels if image in lost else ())
        for time, frame in beyond(step) if needed else ():
            image = observe(frame, frame.image, options)
            image.time = time
            image.find_lost()
            if needed - set(image.lost_channels):
                found.append(image)
            if not (needed := needed & set(image.lost_channels)):
                break
    return ends[-1][::-1] + before, ends[1]


def _known(frames: Inputs, options: Options, first: int) -> Iterator[Observation]:
    for number, image in enumerate(_slices(frames, options, 0), first):
        image.find_lost()
        if any(image.groups[lost].mask.any() for lost in image.lost):
            raise ValueError(
                f"nothing is known to fill from in image {number} (in a mask, non-zero means missing)"
            )
        yield image


def _slices(frames: Inputs, options: Options, axis: int) -> Iterator[Observation]:
    return (_slice(frames, options, axis, place) for place in range(frames.image.shape[axis]))


def _slice(frames: Inputs, options: Options, axis: int, place: int) -> Observation:
    index = (slice(None),) * axis + (place,)
    frame = Inputs._make(array[index] if isinstance(array, np.ndarray) else None for array in frames)
    return observe(frame._replace(channel_axis=2), np.asarray(frame.image), options)
