"""Choosing the planes that guide a region's channels, and reading them."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.constants import HOLE, MAX_GUIDES
from kcfa_fast._core.types import Bools, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._methods.local.guided import Guides
from kcfa_fast._ops.guided.octaves import TINY, close_gaps

from .normalisation import normalised_plane
from .observation import Observation
from .window import Crop

MOST_TRIED = 3 * MAX_GUIDES  # planes, in search of those that show the holes
DATES_PER_BAND = 6  # on another date, the next band ranks as the same band this many dates further away
SAMPLE_ROWS = 16  # that rank the planes of a large ``guide``


class Candidate(NamedTuple):
    observation: Observation
    channel: int


class Plane(NamedTuple):
    values: Floats
    real: Bools
    shown: Bools


def read_guides(
    crop: Crop,
    channels: list[int],
    planes: Sequence[list[int]],
    own: Observation,
    dates: Sequence[Observation],
    with_bands: bool,
    kernels: Kernels,
) -> Iterator[Guides]:
    """The guides for the crop's channels, whose values are in those of the canvas's planes.

    ``channels`` are numbered as in the image, and ``dates`` are listed from the nearest.
    """
    holes = np.flatnonzero(crop.state == HOLE)
    group = own.group_of[channels[0]]
    given = [] if own.guide is None else _best_given(crop, Observation([own.guide]))
    bands = [Candidate(own, band) for band, number in own.group_of.items() if with_bands and number != group]
    away = np.abs(np.subtract.outer([band.channel for band in bands], channels)).min(axis=1).tolist()
    count = own.shape[2]

    def ranked(index: int) -> list[Candidate]:
        """The given planes, and then the others by their distance in the spectrum and in time."""
        channel = channels[index]
        ranks = dict(zip(bands, away, strict=True)) | {
            Candidate(date, band): place + 1 + DATES_PER_BAND * abs(band - channel)
            for place, date in enumerate(dates)
            for band in range(max(channel - MAX_GUIDES, 0), min(channel + MAX_GUIDES, count))
        }
        order = given + sorted(ranks, key=ranks.__getitem__)[:MOST_TRIED]
        return (
            order if len(order) > MAX_GUIDES else given + list(ranks)
        )  # If all are used, channels share them.

    for candidates, indices in groupby(range(len(channels)), ranked):
        found = ((candidate, _read(candidate, crop)) for candidate in candidates)
        chosen = list(islice((pair for pair in found if pair[1].real.take(holes).any()), MAX_GUIDES))
        if not chosen:
            continue
        values, real, shown = (
            np.array(parts, np.float32) for parts in zip(*(p for _, p in chosen), strict=True)
        )
        if not shown.all():
            close_gaps(values, shown, kernels)
        # The image's bands and the given planes can fail one by one. The bands of another date fail together.
        keys = [c.observation if c.observation in dates else c for c, _ in chosen]
        sources = np.array([keys.index(key) for key in keys])
        yield Guides(
            sorted({plane for index in indices for plane in planes[index]}), values[:, None], real, sources
        )


def _read(candidate: Candidate, crop: Crop) -> Plane:
    values, real, shown = candidate.observation.read(crop.window, [candidate.channel])
    return Plane(normalised_plane(values[..., 0], shown), real, shown)


def _best_given(crop: Crop, given: Observation) -> list[Candidate]:
    """The planes of ``guide``; of too many, those whose slopes along some rows are most like the crop's."""
    candidates = [Candidate(given, channel) for channel in range(given.shape[2])]
    if len(candidates) <= MAX_GUIDES:
        return candidates
    rows = np.s_[:: len(crop.usable) // SAMPLE_ROWS + 1]
    usable = crop.usable[rows]
    targets = np.diff([normalised_plane(plane, usable) for plane in np.moveaxis(crop.values[rows], 2, 0)])

    def likeness(candidate: Candidate) -> float:
        plane = _read(candidate, crop)
        both = usable & plane.real[rows]
        slopes = np.diff(plane.values[rows]).astype(np.float64) * (both[:, 1:] & both[:, :-1])
        return float(np.square((targets * slopes).sum(axis=(1, 2))).sum() / (np.square(slopes).sum() + TINY))

    return sorted(candidates, key=likeness, reverse=True)[:MAX_GUIDES]
