"""The flow that both backends share: check the input, cut regions, fill them, write back."""

from typing import Any, NamedTuple

import numpy as np

from ._input import Layer, as_image, channels_last, check_out, split_layers
from ._kernels import Kernels
from ._methods import METHODS, SEARCH_EVERYWHERE
from ._options import Options
from ._regions import Region, find_regions
from ._threads import Crew, Team
from ._transfer import Fill, Transfer
from ._types import Array

THREADED_PIXELS = 400  # with fewer missing pixels, starting a thread costs more than it saves
REGIONS_PER_THREAD = 2  # a region that is a smaller part of a thread's work than this runs on one thread


class Job(NamedTuple):
    layer: Layer
    region: Region
    missing: int


def run(
    kernels: Kernels, image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options
) -> Any:
    array = as_image(image, channel_axis)
    if out is not None:
        check_out(out, array)
    layers = split_layers(image, array, mask, source, channel_axis)
    jobs = [
        Job(layer, region, int(np.count_nonzero(layer.mask[region.core])))
        for layer in layers
        for region in _regions(layer.mask, options, kernels)
    ]
    # Nothing is written until every region is filled, so a failure leaves ``out`` as it was.
    fills = _fill_regions(jobs, options, kernels)
    result = _unfilled_result(image, array, out)
    for fill in fills:
        fill.write(channels_last(result, channel_axis))
    return (result, _error_map(fills, layers[0].mask.shape)) if options.return_error else result


def _regions(mask: Array, options: Options, kernels: Kernels) -> list[Region]:
    if options.method in SEARCH_EVERYWHERE and mask.any():
        return [Region((slice(0, mask.shape[0]), slice(0, mask.shape[1])), 0)]
    return find_regions(mask, kernels)


def _error_map(fills: list[Fill], shape: tuple[int, ...]) -> Array:
    """Where channels with different masks meet, the largest of their errors."""
    error = np.zeros(shape, np.float32)
    for fill in fills:
        assert fill.errors is not None
        place = fill.rows, fill.columns
        error[place] = np.maximum(error[place], np.minimum(fill.errors, np.finfo(np.float32).max))
    return error


def _fill_regions(jobs: list[Job], options: Options, kernels: Kernels) -> list[Fill]:
    total = sum(job.missing for job in jobs)
    threads = options.threads if total >= THREADED_PIXELS else 1
    fills: list[Fill] = []

    def fill_region(job: Job, threads: int = 1) -> None:
        transfer = Transfer(job.layer, job.region)
        error = METHODS[options.method](transfer.canvas, options, kernels, Crew(team, threads, job.missing))
        fills.append(transfer.result(error))

    with Team(threads, options.progress, total) as team:
        small = []
        for job in sorted(jobs, key=lambda job: -job.missing):
            if job.missing * threads * REGIONS_PER_THREAD > total:
                fill_region(job, threads)
            else:
                small.append(job)
        team.run(fill_region, small, 0, threads)
    return fills


def _unfilled_result(image: Any, array: Array, out: Array | None) -> Array:
    masked = np.ma.isMaskedArray(image)
    if out is None:
        return image.copy().soften_mask() if masked else array.copy()
    if out.__array_interface__ != array.__array_interface__ or (masked and out is not image):
        out[...] = image if masked else array
    return out
