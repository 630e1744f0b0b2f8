"""Volumes: each voxel is the mean of its fills in the three slices through it, weighted by their errors."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kcfa_fast._core.nodata import step_off
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import part_of
from kcfa_fast._core.types import Array, Bools
from kcfa_fast._kernels.protocol import Kernels

from .batch import fill_apart
from .lost import interpolate_lost
from .normalisation import weighted_mean
from .observation import Errors, Filled, Observation
from .regions import whole_image
from .window import RegionResult

LAST_RESORT = 1e300  # the error given to an empty slice's interpolation, so that any other fill outweighs it


def fill_volume(
    kernels: Kernels, slices: Callable[[int], Iterable[Observation]], shape: tuple[int, ...], options: Options
) -> list[list[Filled]]:
    """The results of each slice of a (T, H, W, C) volume. ``slices`` gives those across one of its axes."""
    rows, columns = options.periodic_axes
    fills = []
    for axis, periodic in enumerate([(rows, columns), (False, columns), (False, rows)]):
        own = replace(
            options, return_error="channels", periodic=periodic, progress=part_of(options.progress, axis, 3)
        )
        images = fill_apart(kernels, _with_lost(slices(axis)), shape[axis], own)
        if axis == 0:  # The other two slices through a voxel may be empty too.
            images = interpolate_lost(kernels, images, replace(own, return_error=False))
        found = ((place, result) for place, image in enumerate(images) for result in image.filled)
        fills.append([(_voxels(r, axis, place, shape), r._replace(errors=None)) for place, r in found])
        if axis == 0 and options.categorical is None and _is_class_volume([result for _, result in fills[0]]):
            options = replace(options, categorical=True)  # The other slices may be too thin to tell.
    if not fills[0]:
        return [[] for _ in range(shape[0])]

    voxels = np.unique(np.concatenate([own for own, _ in fills[0]]))
    values = np.zeros((3, shape[3], len(voxels)), fills[0][0][1].fill.values.dtype)
    rms, are_classes = np.full(values.shape, np.inf), np.zeros(values.shape, bool)
    for axis, results in enumerate(fills):
        for own_voxels, result in results:
            places = np.array(result.fill.channels)[:, None], voxels.searchsorted(own_voxels)
            values[axis][places] = result.fill.values
            rms[axis][places] = LAST_RESORT if result.rms is None else np.minimum(result.rms, LAST_RESORT / 2)
            are_classes[axis][places[0][list(result.classes)], places[1]] = True
    missing = np.isfinite(rms[0])
    rms[0][~missing] = 0
    mean, error = _combined(values, rms, are_classes)
    step_off(mean, options.nodata)

    area, core = shape[1] * shape[2], whole_image(shape[1:], (False, False)).core
    slice_results: list[list[Filled]] = []
    for start, stop in pairwise(voxels.searchsorted(area * np.arange(shape[0] + 1))):
        slice_results.append([])
        for channels in _alike(missing[:, start:stop]):
            own_places = start + np.flatnonzero(missing[channels[0], start:stop])
            fill = RegionResult(core, channels, voxels[own_places] % area, mean[np.ix_(channels, own_places)])
            errors = Errors.of(
                *fill.places, error[np.ix_(channels, own_places)], options.return_error == "channels"
            )
            slice_results[-1].append(Filled(fill, errors))
    return slice_results


def _is_class_volume(results: list[Filled]) -> bool:
    """Whether most of the fills that have more than one value are of classes."""
    varied = [result for result in results if (result.fill.values != result.fill.values[:, :1]).any()]
    return 2 * sum(len(result.classes) == len(result.fill.channels) for result in varied) > len(varied)


def _with_lost(images: Iterable[Observation]) -> Iterator[Observation]:
    for image in images:
        image.find_lost()
        yield image


def _voxels(result: Filled, axis: int, place: int, shape: tuple[int, ...]) -> Array:
    """The flat indices, in the volume, of the pixels of a result in a slice."""
    lines = [own + side.start for own, side in zip(result.fill.places, result.fill.core, strict=True)]
    lines.insert(axis, np.array(place))
    return (lines[0] * shape[1] + lines[1]) * shape[2] + lines[2]


def _combined(values: Array, rms: Array, as_classes: Bools) -> tuple[Array, Array]:
    """The weighted mean of (3, C, N) fills, or the class with the most weight; and the error of that."""
    are_classes = np.asarray(as_classes.any(axis=0))
    rms = np.where(as_classes | ~are_classes, rms, np.inf)
    # A class may be several channels, which must all choose the same fill.
    rms = np.where(are_classes, np.where(are_classes, rms, 0).max(axis=1, keepdims=True), rms)
    tiny = np.finfo(np.float64).tiny
    weights = ((rms.min(axis=0) + tiny) / (rms + tiny)) ** 2
    weights /= weights.sum(axis=0)
    error = (weights * np.minimum(rms, LAST_RESORT)).sum(axis=0)
    if are_classes.any():
        same = ((values[:, None] == values) | ~are_classes).all(axis=2, keepdims=True)
        weights = np.where(are_classes, (same * weights).sum(axis=1) / 3, weights)
    return weighted_mean(values, weights, are_classes), error


def _alike(missing: Bools) -> list[list[int]]:
    """The channels that have missing pixels, grouped by which."""
    groups: dict[bytes, list[int]] = {}
    for channel in np.flatnonzero(missing.any(axis=1)).tolist():
        groups.setdefault(missing[channel].tobytes(), []).append(channel)
    return list(groups.values())
