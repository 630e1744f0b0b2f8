"""The flow that both backends share: check the input, cut regions, fill them, write back."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from ._canvas import HOLE, PAD
from ._classes import Indicators, split_by_kind
from ._input import Layer, as_image, channels_last, check_out, split_layers
from ._kernels import Kernels
from ._methods import METHODS, SEARCH_EVERYWHERE
from ._nodata import step_off
from ._options import Options
from ._regions import OVERLAP, Region, find_regions, grow, whole_image
from ._threads import Crew, Team
from ._transfer import Transfer
from ._types import Array, Bools, Box, Floats, Pixels
from ._window import Fill, Reader

THREADED_PIXELS = 400  # with fewer missing pixels, starting a thread costs more than it saves
REGIONS_PER_THREAD = 2  # a region that is a smaller part of a thread's work than this runs on one thread


class Errors(NamedTuple):
    """The predicted errors of some pixels."""

    rows: Array
    columns: Array
    values: Floats  # (C, N) for a map of each channel, and otherwise (1, N)


@dataclass(eq=False)
class Job:
    """A region, and its results once it is filled."""

    reader: Reader
    channels: list[int]
    region: Region
    missing: int
    earlier: list["Job"]
    fill: Fill | None = None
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
    layers = split_layers(image, array, mask, source, channel_axis, options.nodata)
    options = options.for_image(array.dtype, layers[0].image.shape[2], has_mask=mask is not None)
    jobs = list(chain(*fill_layers(kernels, layers, options)))

    # Nothing is written until all the results are at hand, so a failure leaves ``out`` as it was.
    error = _error_map(jobs, array, channel_axis, options) if options.return_error else None
    masked = np.ma.isMaskedArray(image)
    writes: list[Callable[[], None]] = []
    if out is None:
        out = image.copy().soften_mask() if masked else array.copy()
    elif out.__array_interface__ != array.__array_interface__ or (masked and out is not image):
        writes.append(partial(out.__setitem__, ..., image if masked else array))
    target = channels_last(out, channel_axis)
    _write_all(writes + [partial(job.fill.write, target) for job in jobs if job.fill])
    return out if error is None else (out, error)


def fill_layers(kernels: Kernels, layers: list[Layer], options: Options) -> list[list[Job]]:
    """Each layer's filled regions. Images are only ever indexed for windows, so they may be read lazily."""
    plans = [_plan(layer, options, kernels) for layer in layers]
    _fill_regions(list(chain(*plans)), options, kernels)
    return plans


def _plan(layer: Layer, options: Options, kernels: Kernels) -> list[Job]:
    mask, periodic = layer.mask, options.periodic_axes
    if options.method in SEARCH_EVERYWHERE and mask.any():
        regions = [whole_image(mask.shape, periodic)]
    else:
        regions = find_regions(mask, periodic, kernels)
    reader = Reader(layer, periodic)
    jobs = [Job(reader, layer.channels, r, int(np.count_nonzero(mask[r.core])), []) for r in regions]
    for job in jobs:
        job.earlier += [jobs[number] for number in job.region.continues]
    return jobs


def _fill_regions(jobs: list[Job], options: Options, kernels: Kernels) -> None:
    total = sum(job.missing for job in jobs)
    threads = options.threads if total >= THREADED_PIXELS else 1
    jobs = sorted(jobs, key=lambda job: (job.region.round, -job.missing))
    with Team(threads, options.progress, total) as team:
        for _, of_round in groupby(jobs, lambda job: job.region.round):
            small = []
            for job in of_round:
                if job.missing * threads * REGIONS_PER_THREAD > total:
                    _fill_region(options, kernels, team, threads, job)
                else:
                    small.append(job)
            team.run(partial(_fill_region, options, kernels, team, 1), small, 0, threads)


def _fill_region(options: Options, kernels: Kernels, team: Team, threads: int, job: Job) -> None:
    region = job.region
    crop = job.reader.crop(region, [other.fill for other in job.earlier if other.fill])
    window, count = crop.window, (len(job.channels), np.count_nonzero(crop.state == HOLE))
    values, errors = np.empty(count, crop.values.dtype), np.empty(count if options.return_error else 0)
    for channels, is_class_map in split_by_kind(crop, options.categorical):
        transfer = (Indicators if is_class_map else Transfer)(crop.select(channels))
        canvas, crew = transfer.canvas, Crew(team, threads, job.missing * len(channels) / len(values))
        holes = canvas.holes
        variance = METHODS[options.method](
            canvas, options.for_measurements() if is_class_map else options, kernels, crew
        )
        filled = canvas.flat.take(holes, axis=1)
        values[channels] = transfer.values(filled)
        if variance is not None:
            errors[channels] = np.minimum(transfer.errors(filled, variance), np.finfo(np.float32).max)

    rows, columns = canvas.hole_places - PAD
    core = window.locate(region.core)
    pixels = (rows - core[0].start) * (core[1].stop - core[1].start) + (columns - core[1].start)
    pixels = pixels.astype(np.min_scalar_type(canvas.state.size))
    if len(holes) > job.missing:
        own = _inside(rows, columns, core)
        pixels, values = pixels[own], values.compress(own, axis=1)
    job.fill = Fill(region.core, job.channels, pixels, values)
    step_off(job.fill.values, options.nodata)
    if options.return_error:
        # A region that continues this fill takes it for known, and so would understate the error beside it.
        reach = grow(region.core, (region.overlap - OVERLAP) // 2, canvas.state.shape, (True, True))
        near = _inside(rows, columns, window.locate(reach))
        errors = errors[:, near]
        if options.return_error != "channels":
            errors = np.sqrt(np.square(errors).mean(axis=0, keepdims=True))
        places = (window.rows[rows[near]].astype(np.int32), window.columns[columns[near]].astype(np.int32))
        job.errors = Errors(*places, errors.astype(np.float32))


def _inside(rows: Pixels, columns: Pixels, box: Box) -> Bools:
    return (rows >= box[0].start) & (rows < box[0].stop) & (columns >= box[1].start) & (columns < box[1].stop)


def _error_map(jobs: list[Job], array: Array, channel_axis: Any, options: Options) -> Array:
    """Where several regions, or channels with different masks, predict a pixel's error: the largest."""
    each_channel = options.return_error == "channels"
    height, width = channels_last(array, channel_axis).shape[:2]
    error = np.zeros(array.shape if each_channel else (height, width), np.float32)
    planes = channels_last(error, channel_axis)
    for job in jobs:
        assert job.errors is not None
        places = job.errors.rows % height, job.errors.columns % width
        for channel, values in zip(job.channels if each_channel else [0], job.errors.values, strict=True):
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
