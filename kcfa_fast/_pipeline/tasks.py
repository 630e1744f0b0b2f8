"""Filling the regions of some images, on threads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.boxes import grow
from kcfa_fast._core.constants import HOLE, PAD
from kcfa_fast._core.nodata import step_off
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope, WorkerPool
from kcfa_fast._core.types import Array, Bools, Box, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._methods.local.dates import blend_with_time
from kcfa_fast._methods.local.guided import fill_guided
from kcfa_fast._methods.local.video import fill_frame
from kcfa_fast._methods.registry import METHODS

from .classes import Indicators, split_by_kind
from .frames import read_between, read_neighbours, to_keep
from .guides import read_guides
from .normalisation import RegionNormaliser
from .observation import Errors, Filled, Observation
from .regions import OVERLAP, Region, find_regions, whole_image
from .specks import pack_specks
from .window import Crop, Reader, RegionResult

THREADED_PIXELS = 400  # with fewer missing pixels, starting a thread costs more than it saves
REGIONS_PER_THREAD = 2  # a region that is a smaller part of a thread's work than this runs on one thread


class Others(NamedTuple):
    """Other images of the same place, from the nearest in time."""

    images: Sequence[Observation] = ()
    are_video: bool = False


@dataclass(eq=False)
class RegionTask:
    """A region, and its results once it is filled."""

    image: Observation
    group: int
    reader: Reader
    region: Region
    missing: int
    earlier: list[RegionTask]
    result: Filled | None = None


def fill_images(kernels: Kernels, images: Sequence[Observation], options: Options, others: Others) -> None:
    """Give each image its results. Arrays are only ever indexed for windows, so they may be read lazily."""
    alone = not (others.images or others.are_video)
    packed = {image: found for image in images if alone and (found := pack_specks(image, options))}
    _fill_regions(kernels, [packed[i][0] if i in packed else i for i in images], options, others)
    for image, (small, packing) in packed.items():
        image.finish(0, [packing.unpacked(result, image.shape) for result in small.filled])


def _fill_regions(kernels: Kernels, images: Sequence[Observation], options: Options, others: Others) -> None:
    plans = [
        (image, number, _plan(image, number, options, kernels))
        for image in images
        for number in range(len(image.groups))
        if number not in image.lost
    ]
    total = sum(task.missing for *_, tasks in plans for task in tasks)
    threads = options.threads if total >= THREADED_PIXELS else 1

    def turn(plan: tuple[Observation, int, list[RegionTask]]) -> int:
        """Groups that guide each other are filled in order, so that each can read the earlier ones' fills."""
        return plan[1] if options.is_guided else 0

    with WorkerPool(threads, options.progress, total) as pool:
        fill = partial(_fill_region, options, others, kernels, pool)
        for _, of_turn in groupby(sorted(plans, key=turn), turn):
            together = list(of_turn)
            tasks = sorted(
                (t for *_, tasks in together for t in tasks), key=lambda t: (t.region.round, -t.missing)
            )
            work = sum(task.missing for task in tasks)
            for _, of_round in groupby(tasks, lambda task: task.region.round):
                small = []
                for task in of_round:
                    if task.missing * threads * REGIONS_PER_THREAD > work:
                        fill(threads, task)
                    else:
                        small.append(task)
                pool.run(partial(fill, 1), small, 0, threads)
            for image, number, tasks in together:
                image.finish(number, [task.result for task in tasks if task.result])


def _plan(image: Observation, number: int, options: Options, kernels: Kernels) -> list[RegionTask]:
    mask, periodic = image.groups[number].mask, options.periodic_axes
    if METHODS[options.method].searches_everywhere and mask.any():
        regions = [whole_image(mask.shape, periodic)]
    else:
        regions = find_regions(mask, periodic, kernels)
    reader = Reader(image.groups[number], periodic)
    tasks = [RegionTask(image, number, reader, r, int(np.count_nonzero(mask[r.core])), []) for r in regions]
    for task in tasks:
        task.earlier += [tasks[other] for other in task.region.continues]
    return tasks


def _fill_region(
    options: Options, others: Others, kernels: Kernels, pool: WorkerPool, threads: int, task: RegionTask
) -> None:
    image, numbers = task.image, task.image.groups[task.group].channels
    crop = task.reader.crop(task.region, [other.result.fill for other in task.earlier if other.result])
    if (texture_from := image.groups[task.group].texture_from) is not None:
        options = replace(options, copyable=np.pad(crop.window.read(texture_from) != 0, PAD))
    count = len(numbers), np.count_nonzero(crop.state == HOLE)
    values, errors = np.empty(count, crop.values.dtype), np.empty(count if options.return_error else 0)
    kept, classes = np.empty((2, *count)) if others.are_video else None, []
    for channels, is_class_map in split_by_kind(crop, options.categorical):
        part, named = crop.select(channels), [numbers[channel] for channel in channels]
        coding = Indicators(part) if is_class_map else RegionNormaliser(part, kernels)
        canvas, scope = coding.canvas, TaskScope(pool, threads, task.missing * len(channels) / len(values))
        holes = canvas.holes
        variance: Floats | None
        own_options = replace(options, categorical=True) if is_class_map else options
        if others.are_video:
            neighbours = partial(read_neighbours, crop.window, named, coding, image, others.images)
            variance, carried = fill_frame(
                canvas, neighbours, own_options.for_plain_classes(), kernels, scope
            )
        elif others.images or (options.is_guided and (len(image.groups) > 1 or image.guide)):
            every = list(range(len(canvas.planes)))
            planes = [every] * len(named) if is_class_map else [[plane] for plane in every]
            guides = read_guides(part, named, planes, image, others.images, options.is_guided, kernels)
            variance = fill_guided(canvas, guides, own_options.for_plain_classes(), kernels, scope)
            if others.images:
                between = partial(read_between, crop.window, named, coding, image, others.images)
                blend_with_time(canvas, crop.usable, variance, between, kernels)
        else:
            variance = METHODS[options.method].fill(canvas, own_options, kernels, scope)
        filled = canvas.flat.take(holes, axis=1)
        values[channels] = coding.values(filled)
        if kept is not None:
            kept[:, channels] = to_keep(coding, filled, values[channels], carried)
        classes += channels * is_class_map
        if options.return_error:
            assert variance is not None
            errors[channels] = coding.errors(filled, variance)

    rows, columns = canvas.hole_coordinates - PAD
    core = crop.window.locate(task.region.core)
    pixels = (rows - core[0].start) * (core[1].stop - core[1].start) + (columns - core[1].start)
    pixels = pixels.astype(np.min_scalar_type(canvas.state.size))
    inside = _inside(rows, columns, core) if len(holes) > task.missing else None

    def own(array: Array) -> Array:
        return array if inside is None else array.compress(inside, axis=-1)

    fill = RegionResult(task.region.core, numbers, own(pixels), own(values))
    step_off(fill.values, options.nodata)
    task.result = Filled(
        fill,
        _errors_near(task.region, crop, rows, columns, errors, options) if options.return_error else None,
        own(errors) if options.return_error == "channels" else None,
        classes,
        None if kept is None else own(kept),
    )


def _errors_near(
    region: Region, crop: Crop, rows: Pixels, columns: Pixels, errors: Array, options: Options
) -> Errors:
    # A region that continues this fill takes it for known, and so would understate the error beside it.
    reach = grow(region.core, (region.overlap - OVERLAP) // 2, crop.state.shape, (True, True))
    near = _inside(rows, columns, crop.window.locate(reach))
    places = (
        crop.window.rows[rows[near]].astype(np.int32),
        crop.window.columns[columns[near]].astype(np.int32),
    )
    return Errors.of(*places, errors[:, near], options.return_error == "channels")


def _inside(rows: Pixels, columns: Pixels, box: Box) -> Bools:
    return (rows >= box[0].start) & (rows < box[0].stop) & (columns >= box[1].start) & (columns < box[1].stop)
