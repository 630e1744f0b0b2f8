"""Filling a file's pages, or a folder's images, as one stack."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from kcfa_fast._core.options import Inputs, Options
from kcfa_fast._core.stack import Stack
from kcfa_fast._core.types import Array
from kcfa_fast._kernels.loader import in_use
from kcfa_fast._pipeline.observation import Filled, Observation
from kcfa_fast._pipeline.sequence import fill_in_order
from kcfa_fast._pipeline.stack import fill_frames
from kcfa_fast._pipeline.window import Window, read_group

from .fill import observed, options_for
from .holes import Holes
from .io.picture import Picture
lazy from .io.raster import Raster


def fill_stack(
    contents: Iterable[tuple[Raster | Picture, Holes, Any]],
    times: Array,
    arguments: Namespace,
    given: dict[str, Any],
) -> Iterator[list[Filled]]:
    """The results for each image, which comes with its holes and guide. Only a volume is read whole."""
    remaining, stack = iter(contents), Stack(arguments.stack)
    first = next(remaining)
    options = options_for(*first[:2], given)
    options = stack.options_for(options, first[0].dtype, first[0].shape[2], has_mask=True)
    timed = zip(times, chain([first], remaining), strict=True)
    images = (replace(observed(*content), time=time) for time, content in timed)
    if stack.is_in_time:
        for image in fill_in_order(in_use(), images, len(times), stack.kind == "video", options):
            yield image.filled
    else:
        yield from _fill_volume(images, len(times), options)


def _fill_volume(images: Iterator[Observation], length: int, options: Options) -> list[list[Filled]]:
    for number, image in enumerate(images):
        if not number:
            values = np.ma.masked_all((length, *image.shape), image.groups[0].image.dtype)
            mask, source = np.zeros(values.shape, bool), np.ones(values.shape[:3], bool)
        window = Window.of((slice(0, image.shape[0]), slice(0, image.shape[1])))
        for group in image.groups:
            own, missing, usable = read_group(replace(group, source=None), window)
            values[number][..., group.channels] = np.ma.MaskedArray(
                own, np.broadcast_to(~usable[..., None], own.shape)
            )
            mask[number][..., group.channels] = missing[..., None]
            source[number] &= True if group.source is None else group.source
    return fill_frames(in_use(), Inputs(values, mask, source), options, Stack("volume"))
