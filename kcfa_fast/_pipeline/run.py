"""The flow that both backends share: check the input, cut regions, fill them, write back."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from kcfa_fast._core.boxes import grow
from kcfa_fast._core.constants import HOLE, PAD
from kcfa_fast._core.nodata import step_off
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope, WorkerPool
from kcfa_fast._core.types import Array, Bools, Box, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._methods.registry import METHODS

from .classes import Indicators, split_by_kind
from .normalisation import RegionNormaliser
from .regions import OVERLAP, Region, find_regions, whole_image
from .validation import ChannelGroup, as_image, channels_last, check_out, group_by_mask
from .window import Reader, RegionResult

THREADED_PIXELS = 400  # with fewer missing pixels, starting a thread costs more than it saves
REGIONS_PER_THREAD = 2  # a region that is a smaller part of a thread's work than this runs on one thread


class Errors(NamedTuple):
    """The predicted errors of some pixels."""

    rows: Array
    columns: Array
    values: Floats  # (C, N) for a map of each channel, and otherwise (1, N)


@dataclass(eq=False)
class RegionTask:
    """A region, and its results once it is filled."""

    reader: Reader
    channels: list[int]
    region: Region
    missing: int
    earlier: list["RegionTask"]
    fill: RegionResult | None = None
    errors: Errors | None = None


def run(
    kernels: Kernels, image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options
) -> Any:
    try:
        return _run(kernels, image, mask, source, channel_axis, out, options)
    except BaseException as failure:
        # A prompt or a notebook keeps the last traceback, whose frames would keep every buffer.
        # This cannot empty a closure, so tasks are partials.
        traceback.clear_frames(failure.__traceback__)
        raise


def _run(
    kernels: Kernels, image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options
) -> Any:
    array = as_image(image, channel_axis)
    if out is not None:
        check_out(out, array)
    groups = group_by_mask(image, array, mask, source, channel_axis, options.nodata)
    options = options.for_image(array.dtype, groups[0].image.shape[2], has_mask=mask is not None)
    tasks = list(chain(*fill_groups(kernels, groups, options)))

    # Nothing is written until all the results are at hand, so a failure leaves ``out`` as it was.
    error = _error_map(tasks, array, channel_axis, options) if options.return_error else None
    masked = np.ma.isMaskedArray(image)
    writes: list[Callable[[], None]] = []
    if out is None:
        out = image.copy().soften_mask() if masked else array.copy()
    elif out.__array_interface__ != array.__array_interface__ or (masked and out is not image):
        writes.append(partial(out.__setitem__, ..., image if masked else array))
    target = channels_last(out, channel_axis)
    _write_all(writes + [partial(task.fill.write, target) for task in tasks if task.fill])
    return out if error is None else (out, error)


def fill_groups(kernels: Kernels, groups: list[ChannelGroup], options: Options) -> list[list[RegionTask]]:
    """Each layer's filled regions. Images are only ever indexed for windows, so they may be read lazily."""
    plans = [_plan(group, options, kernels) for group in groups]
    _fill_regions(list(chain(*plans)), options, kernels)
    return plans


def _plan(group: ChannelGroup, options: Options, kernels: Kernels) -> list[RegionTask]:
    mask, periodic = group.mask, options.periodic_axes
    if METHODS[options.method].searches_everywhere and mask.any():
        regions = [whole_image(mask.shape, periodic)]
    else:
        regions = find_regions(mask, periodic, kernels)
    reader = Reader(group, periodic)
    tasks = [RegionTask(reader, group.channels, r, int(np.count_nonzero(mask[r.core])), []) for r in regions]
    for task in tasks:
        task.earlier += [tasks[number] for number in task.region.continues]
    return tasks


def _fill_regions(tasks: list[RegionTask], options: Options, kernels: Kernels) -> None:
    total = sum(task.missing for task in tasks)
    threads = options.threads if total >= THREADED_PIXELS else 1
    tasks = sorted(tasks, key=lambda task: (task.region.round, -task.missing))
    with WorkerPool(threads, options.progress, total) as pool:
        for _, of_round in groupby(tasks, lambda task: task.region.round):
            small = []
            for task in of_round:
                if task.missing * threads * REGIONS_PER_THREAD > total:
                    _fill_region(options, kernels, pool, threads, task)
                else:
                    small.append(task)
            pool.run(partial(_fill_region, options, kernels, pool, 1), small, 0, threads)


def _fill_region(
    options: Options, kernels: Kernels, pool: WorkerPool, threads: int, task: RegionTask
) -> None:
    region = task.region
    crop = task.reader.crop(region, [other.fill for other in task.earlier if other.fill])
    window, count = crop.window, (len(task.channels), np.count_nonzero(crop.state == HOLE))
    values, errors = np.empty(count, crop.values.dtype), np.empty(count if options.return_error else 0)
    for channels, is_class_map in split_by_kind(crop, options.categorical):
        coding = (Indicators if is_class_map else RegionNormaliser)(crop.select(channels))
        canvas, scope = coding.canvas, TaskScope(pool, threads, task.missing * len(channels) / len(values))
        holes = canvas.holes
        own_options = replace(options.for_measurements(), categorical=True) if is_class_map else options
        variance = METHODS[options.method].fill(canvas, own_options, kernels, scope)
        filled = canvas.flat.take(holes, axis=1)
        values[channels] = coding.values(filled)
        if variance is not None:
            errors[channels] = np.minimum(coding.errors(filled, variance), np.finfo(np.float32).max)

    rows, columns = canvas.hole_coordinates - PAD
    core = window.locate(region.core)
    pixels = (rows - core[0].start) * (core[1].stop - core[1].start) + (columns - core[1].start)
    pixels = pixels.astype(np.min_scalar_type(canvas.state.size))
    if len(holes) > task.missing:
        own = _inside(rows, columns, core)
        pixels, values = pixels[own], values.compress(own, axis=1)
    task.fill = RegionResult(region.core, task.channels, pixels, values)
    step_off(task.fill.values, options.nodata)
    if options.return_error:
        # A region that continues this fill takes it for known, and so would understate the error beside it.
        reach = grow(region.core, (region.overlap - OVERLAP) // 2, canvas.state.shape, (True, True))
        near = _inside(rows, columns, window.locate(reach))
        errors = errors[:, near]
        if options.return_error != "channels":
            errors = np.sqrt(np.square(errors).mean(axis=0, keepdims=True))
        places = (window.rows[rows[near]].astype(np.int32), window.columns[columns[near]].astype(np.int32))
        task.errors = Errors(*places, errors.astype(np.float32))


def _inside(rows: Pixels, columns: Pixels, box: Box) -> Bools:
    return (rows >= box[0].start) & (rows < box[0].stop) & (columns >= box[1].start) & (columns < box[1].stop)


def _error_map(tasks: list[RegionTask], array: Array, channel_axis: Any, options: Options) -> Array:
    """Where several regions, or channels with different masks, predict a pixel's error: the largest."""
    each_channel = options.return_error == "channels"
    height, width = channels_last(array, channel_axis).shape[:2]
    error = np.zeros(array.shape if each_channel else (height, width), np.float32)
    planes = channels_last(error, channel_axis)
    for task in tasks:
        assert task.errors is not None
        places = task.errors.rows % height, task.errors.columns % width
        for channel, values in zip(task.channels if each_channel else [0], task.errors.values, strict=True):
            planes[..., channel][places] = np.maximum(planes[..., channel][places], values)
    return error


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
