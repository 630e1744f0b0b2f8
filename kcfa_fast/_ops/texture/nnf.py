"""One level of the texture pass: a grid of patches over the holes, and the source of each."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.constants import CELL, PAD
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Array, Bools, Floats, Pixels
from kcfa_fast._kernels.arguments import MatchArguments
from kcfa_fast._kernels.protocol import Kernels

from .features import FeatureLevel
from .params import PARAMS

FAR_LINK = 3  # odd, so that it joins nodes of opposite colours; also the grid's frame of empty nodes
STEPS = np.array([(0, -1), (0, 1), (-1, 0), (1, 0)])
SEED_STEP = 1009  # odd, and more than the sweeps of a level, so that seeds share no numbers
NODES_PER_TASK = 512  # at most; about half a millisecond
THREADED_NODES = 200  # fewer are searched faster than a thread can be woken
LEAST_VARIANCE = np.float32(1e-6)  # the rounding of planes whose contrast is near 1


def _contrast_penalty(level: FeatureLevel, kernels: Kernels) -> Floats:
    """A factor for each cell that falls with its contrast. Distance alone would favour dull patches."""
    samples = level.features[0, ::2, ::2]
    moments = kernels.blur(np.array([samples, samples**2]), PARAMS.energy_sigma / 2)
    mean, square = moments[:, :: CELL // 2, :: CELL // 2]
    variance = np.maximum(square - mean**2, 0)
    usual = np.median(variance[::2, ::2])
    variance = (
        np.minimum(variance, PARAMS.contrast_cap * usual) + PARAMS.contrast_floor * usual + LEAST_VARIANCE
    )
    exponent = PARAMS.contrast_exponent * (1 - level.openness)  # In the open, a bold patch starts an object.
    return np.ascontiguousarray(variance ** np.float32(-exponent / 2))


def _widened(flags: Bools, reach: int) -> Bools:
    """The flags within a square. Rows run on into each other, which the padding makes harmless."""
    wide, done = flags.ravel().copy(), 0
    while done < reach:
        step = min(done + 1, reach - done)
        for shift in step, step * flags.shape[1]:
            before = wide.copy()
            wide[shift:] |= before[:-shift]
            wide[:-shift] |= before[shift:]
        done += step
    return wide.reshape(flags.shape)


class Search(NamedTuple):
    sweeps: int  # in each round
    seed: int  # of the random numbers


class NearestNeighbourField:
    """Nodes are the grid's patches that touch the target region, numbered by their place in the grid."""

    def __init__(self, level: FeatureLevel, number: int, settings: Search, kernels: Kernels) -> None:
        self._kernels, self.settings = kernels, settings
        self.side, self.stride, self.rounds = PARAMS.levels[min(number, len(PARAMS.levels) - 1)]
        target_region, usable, stride = level.target_region, level.usable, self.stride
        self.features = level.features.copy()
        self.pixels = target_region.ravel().nonzero()[0]
        self.weights = usable.astype(np.float32)
        self.weights.put(
            self.pixels, np.exp(level.depth.take(self.pixels) * (math.log(PARAMS.depth_decay) / 2**number))
        )
        self.barred = _widened(~level.copyable, self.side // 2)
        self.sources = (~self.barred).ravel().nonzero()[0]
        self.penalty = _contrast_penalty(level, kernels)  # for each cell
        reach = max(float(level.depth.max()), PARAMS.least_reach) / 2**number
        self.spatial_penalty = level.openness / reach**2

        self.width = target_region.shape[1]
        active = np.pad(_widened(target_region, self.side // 2)[PAD:-PAD:stride, PAD:-PAD:stride], FAR_LINK)
        self.grid = active.shape
        rows, columns = np.nonzero(active)
        self._y, self._x = (PAD + (side - FAR_LINK) * stride for side in (rows, columns))
        self.nodes = rows * self.grid[1] + columns
        self.centres = (self._y * self.width + self._x).astype(np.intc)
        self.matches = np.full(active.size, -1, np.intc)  # each node's source's centre
        # From a node to its neighbours: the step in the grid, and in the planes.
        moves = np.array([(self.grid[1], stride * self.width), (1, stride)])
        self.links = (np.vstack([STEPS, FAR_LINK * STEPS]) @ moves).astype(np.intc)
        pairs = np.stack([self.nodes, self.centres], axis=1).astype(np.intc)
        self._colours = [pairs[(rows + columns) % 2 == colour] for colour in (0, 1)]

    @property
    def found(self) -> Array:
        return self.matches[self.nodes]

    def offsets(self, pixels: Pixels) -> Array:
        """From each target pixel to its nearest node's source: columns, plus i times rows."""
        down, across = np.divmod(self.found, self.width)
        grid = np.zeros(self.matches.size, np.complex64)
        grid[self.nodes] = across - self._x + 1j * (down - self._y)
        rows = pixels // self.width
        row, column = (
            np.minimum((lines - PAD + self.stride // 2) // self.stride, count - 2 * FAR_LINK - 1) + FAR_LINK
            for lines, count in zip((rows, pixels - rows * self.width), self.grid, strict=True)
        )
        return grid.take(row * self.grid[1] + column)

    def start_from(self, sources: Pixels) -> None:
        """Give each node the shift of its centre, from a source for each target pixel, or -1."""
        numbers = np.minimum(self.pixels.searchsorted(self.centres), len(self.pixels) - 1)
        shifted = (self.pixels[numbers] == self.centres) & (sources[numbers] >= 0)
        self.matches[self.nodes] = np.where(shifted, sources[numbers], -1)

    def inherit(self, coarse: NearestNeighbourField) -> None:
        """Start from the offsets of the level at half the size, or else from the next source after them."""
        stride = coarse.stride
        row, column = (((side - PAD) // 2 + stride // 2) // stride for side in (self._y, self._x))
        y, x = np.divmod(coarse.matches[(row + FAR_LINK) * coarse.grid[1] + column + FAR_LINK], coarse.width)
        wanted = self.centres + 2 * ((y - PAD - row * stride) * self.width + x - PAD - column * stride)
        barred = self.barred.take(wanted, mode="clip")
        wanted[barred] = self.sources.take(self.sources.searchsorted(wanted[barred]), mode="clip")
        self.matches[self.nodes] = wanted

    def search(self, turn: int, scope: TaskScope) -> None:
        """Sweep the nodes as a chequerboard, so that those searched together never read each other."""
        arguments = MatchArguments(
            self.features,
            self.weights,
            self.penalty,
            self.barred,
            self.sources,
            self.links,
            self.matches,
            self.side,
            PARAMS.coherence,
            self.spatial_penalty,
        )
        sweeps, seed = self.settings
        parts = scope.threads if len(self.nodes) > 2 * THREADED_NODES else 1
        parts *= len(self.nodes) // (2 * NODES_PER_TASK * parts) + 1
        colours = [
            [own[len(own) * n // parts : len(own) * (n + 1) // parts] for n in range(parts)]
            for own in self._colours
        ]
        for sweep in range(sweeps):
            own_seed = (SEED_STEP * seed + turn * sweeps + sweep) % 2**32
            match = partial(self._kernels.match, arguments, own_seed, PARAMS.radius)
            for tasks in colours:
                scope.share(0.5 / sweeps).run(match, tasks)

    def vote(self, planes: Floats, sigma: float, shifts: Floats | None = None) -> Floats:
        """The target region's values, as (C, N): the average of the shifted source patches over each."""
        if shifts is None:
            shifts = np.zeros((len(planes), len(self.nodes)), np.float32)
        profile = np.exp(-0.5 * ((np.arange(self.side) - (self.side - 1) / 2) / sigma) ** 2, dtype=np.float32)
        return self._kernels.vote(
            planes, self.centres, self.found, shifts, np.outer(profile, profile), self.pixels
        )
