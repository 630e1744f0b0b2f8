"""One image of a place, as its own fill and the fills of other images read it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.types import Array, Bools, Floats

from .thumbnail import Thumbnail
from .validation import ChannelGroup
from .window import Reader, RegionResult, Window, read_group


class Errors(NamedTuple):
    """The predicted errors of some pixels."""

    rows: Array
    columns: Array
    values: Floats  # (C, N) for a map of each channel, and otherwise (1, N)

    @classmethod
    def of(cls, rows: Array, columns: Array, rms: Array, each_channel: bool) -> Errors:
        rms = np.minimum(rms, np.finfo(np.float32).max)
        values = rms if each_channel else np.sqrt(np.square(rms).mean(axis=0, keepdims=True))
        return cls(rows, columns, values.astype(np.float32))


class Filled(NamedTuple):
    """The results of one region."""

    fill: RegionResult
    errors: Errors | None = None
    rms: Array | None = None  # (C, N), the errors of the fill's own pixels, with a map of each channel
    classes: Sequence[int] = ()  # the fill's rows that hold classes
    kept: Array | None = None  # for the next frame of a video; see `frames.to_keep`


class Reading(NamedTuple):
    """What a window shows of some channels."""

    values: Array  # (H, W, C)
    real: Bools  # where they were all observed
    shown: Bools  # or have been filled


@dataclass(eq=False)
class Observation:
    groups: list[ChannelGroup]
    guide: ChannelGroup | None = None  # further planes that are not to be filled
    time: float = 0
    thumbnail: Thumbnail | None = None  # of a frame of video
    is_wanted: bool = True  # if not, it only guides the others of its stack
    lost: Sequence[int] = ()  # the numbers of the groups that have no known pixel, in a stack
    results: dict[int, list[Filled]] = field(default_factory=dict)  # by the number of each finished group
    _cores: dict[int, Array] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.groups[0].image.shape

    @property
    def filled(self) -> list[Filled]:
        return [result for results in self.results.values() for result in results]

    @cached_property
    def group_of(self) -> dict[int, int]:
        return {channel: number for number, group in enumerate(self.groups) for channel in group.channels}

    @property
    def is_lost(self) -> bool:
        return len(self.lost) == len(self.groups)

    @property
    def lost_channels(self) -> list[int]:
        return [channel for number in self.lost for channel in self.groups[number].channels]

    def find_lost(self) -> None:
        self.lost = [
            n for n, group in enumerate(self.groups) if not Reader(group, (False, False)).has_known()
        ]

    def finish(self, number: int, results: list[Filled]) -> None:
        """Let later fills read a group's results."""
        cores = [[(side.start, side.stop) for side in result.fill.core] for result in results]
        self._cores[number], self.results[number] = np.array(cores).reshape(-1, 2, 2), results

    def results_in(self, window: Window, number: int) -> list[Filled]:
        """Those of a group whose cores meet the window."""
        if not self.results.get(number) or number in self.lost:
            return []
        meets = np.ones(len(self._cores[number]), bool)
        for axis, lines in enumerate(window.lines):
            starts, stops = np.sort(lines % self.shape[axis]).searchsorted(self._cores[number][:, axis].T)
            meets &= starts < stops
        return [self.results[number][index] for index in np.flatnonzero(meets)]

    def read(self, window: Window, channels: list[int]) -> Reading:
        parts = []
        for number in (numbers := dict.fromkeys(self.group_of[channel] for channel in channels)):
            own = [channel for channel in channels if self.group_of[channel] == number]
            values, _, real = read_group(replace(self.groups[number], channels=own, source=None), window)
            shown = real
            if results := self.results_in(window, number):
                values, shown = values.copy(), real.copy()
                for result in results:
                    result.fill.select(own).overlay(window, self.shape, values, shown)
            parts.append((own, Reading(values, real, shown)))
        if len(numbers) == 1:
            return parts[0][1]
        order = [channel for own, _ in parts for channel in own]
        pieces, reals, showns = zip(*(part for _, part in parts), strict=True)
        values = np.dstack(pieces)[..., [order.index(channel) for channel in channels]]
        return Reading(values, np.logical_and.reduce(reals), np.logical_and.reduce(showns))
