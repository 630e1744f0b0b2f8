"""Channels of which a date or a frame shows nothing. They are interpolated in time."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kcfa_fast._core.nodata import step_off
from kcfa_fast._core.options import Options
from kcfa_fast._core.types import Array
from kcfa_fast._kernels.protocol import Kernels

from .classes import split_by_kind
from .normalisation import half_differences, weighted_mean
from .observation import Errors, Filled, Observation
from .regions import whole_image
from .tasks import Others, fill_images
from .validation import ChannelGroup
from .window import Crop, RegionResult, Window

CHANGE_SIGMA = 2.0  # the change between two dates says what to expect only as a local mean
LEAST_WEIGHT = 1e-30  # of a date that shows a pixel, in case the other does not

Ends = dict[int, Observation]  # for each channel, the nearest image on one side that shows it


def interpolate_lost(
    kernels: Kernels, images: Iterator[Observation], options: Options
) -> Iterator[Observation]:
    """Pass the images on, each once the next that shows its lost channels has come."""
    latest: Ends = {}
    waiting: deque[tuple[Observation, Ends, Ends]] = deque()
    for image in images:
        shown = {channel: image for channel, group in image.group_of.items() if group not in image.lost}
        for other, _, after in waiting:
            after.update({c: image for c in other.lost_channels if c in shown and c not in after})
        waiting.append((image, {c: latest[c] for c in image.lost_channels if c in latest}, {}))
        latest |= shown
        while waiting and len(waiting[0][2]) == len(waiting[0][0].lost_channels):
            yield _interpolated(kernels, *waiting.popleft(), options)
    for image, before, after in waiting:
        yield _interpolated(kernels, image, before, after, options)


def _interpolated(
    kernels: Kernels, image: Observation, before: Ends, after: Ends, options: Options
) -> Observation:
    for number in image.lost:
        group, alike = image.groups[number], defaultdict(list)
        for channel in group.channels:
            alike[tuple(ends[channel] for ends in (before, after) if channel in ends)].append(channel)
        if image.is_wanted and group.mask.any():
            if () in alike:
                raise ValueError(
                    f"nothing is known to fill from: no frame has a known pixel in channels {alike[()]} "
                    "(in a mask, non-zero means missing)"
                )
            results = [_between(kernels, image, group.mask != 0, *pair, options) for pair in alike.items()]
            image.finish(number, results)
    return image


def _between(
    kernels: Kernels,
    image: Observation,
    holes: Array,
    ends: tuple[Observation, ...],
    channels: list[int],
    options: Options,
) -> Filled:
    core = whole_image(image.shape, (False, False)).core
    window = Window.of(core)
    readings = [end.read(window, channels) for end in ends]
    span = ends[-1].time - ends[0].time
    share = (image.time - ends[0].time) / span if span else (len(ends) - 1) / 2
    weights = np.array([(1 - share) * readings[0].shown, share * readings[-1].shown])
    weights += np.array([readings[0].shown, readings[-1].shown]) * LEAST_WEIGHT
    shown = weights.max(axis=0) > 0
    weights[0] += ~shown
    weights /= weights.sum(axis=0)
    pair = np.array([readings[0].values, readings[-1].values])
    pair = np.where(weights[..., None] > 0, pair, pair[::-1])
    pair[:, ~shown] = pair[0][shown][0]

    nearest = readings[0 if share <= 0.5 else -1]
    crop = Crop(window, nearest.values, nearest.shown, (~nearest.shown).astype(np.uint8))
    classes = [
        c for kind, are_classes in split_by_kind(crop, options.categorical) if are_classes for c in kind
    ]
    values = weighted_mean(pair, weights[..., None], np.isin(range(len(channels)), classes))
    if (rest := holes & ~shown).any():  # No-data on those dates, such as a collar, is filled from round it.
        alone = Observation([ChannelGroup(values, list(range(len(channels))), rest, shown, None, ())])
        fill_images(kernels, [alone], replace(options, progress=None, return_error=False), Others())
        for result in alone.filled:
            result.fill.write(values)

    fill = RegionResult(core, channels, np.flatnonzero(holes), values[holes].T)
    step_off(fill.values, options.nodata)
    if not options.return_error:
        return Filled(fill, classes=classes)
    rms = _expected_error(pair, weights, shown, kernels)[:, holes]
    return Filled(fill, Errors.of(*fill.places, rms, options.return_error == "channels"), classes=classes)


def _expected_error(pair: Array, weights: Array, shown: Array, kernels: Kernels) -> Array:
    """That of a random walk between two values; with only one, the spread of the channel's values."""
    changes = np.moveaxis(half_differences(pair[1], pair[0]), 2, 0)
    deviations = np.moveaxis(half_differences(pair[0], pair[0][shown][0]), 2, 0)
    scale = np.maximum(np.abs(changes), np.abs(deviations)).max(axis=(1, 2), keepdims=True) + 1e-300
    walk = kernels.blur(np.square(changes / scale).astype(np.float32, "C"), CHANGE_SIGMA)
    spread = (deviations / scale)[:, shown].var(axis=1)[:, None, None]
    with np.errstate(over="ignore"):
        return (
            2
            * np.sqrt(
                np.where(weights.min(axis=0) > 2 * LEAST_WEIGHT, walk * weights[0] * weights[1], spread)
            )
            * scale
        )
