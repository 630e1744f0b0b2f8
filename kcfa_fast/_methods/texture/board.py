"""One level of the texture pass: a grid of patches over the holes, and the source of each."""

from functools import partial

import numpy as np

from ..._canvas import CELL, PAD
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Array, Floats
from .guide import Guide
from .style import STYLE

FAR_LINK = 3  # odd, so that it joins nodes of opposite colours; also the grid's frame of empty nodes
STEPS = np.array([(0, -1), (0, 1), (-1, 0), (1, 0)])
NODES_PER_TASK = 384  # about half a millisecond
REUSE_SIGMA = 0.75  # in cells; sources this near each other count as the same stamp
LEAST_VARIANCE = np.float32(1e-6)  # the rounding of planes whose contrast is near 1


def _dullness(guide: Guide, kernels: Kernels) -> Floats:
    """A factor for each cell that falls with its contrast. Distance alone would favour dull patches."""
    samples = guide.features[0, ::2, ::2]
    mean, square = kernels.blur(np.array([samples, samples**2]), STYLE.contrast_sigma / 2)[
        :, :: CELL // 2, :: CELL // 2
    ]
    variance = np.maximum(square - mean**2, 0)
    variance += STYLE.contrast_floor * np.median(variance) + LEAST_VARIANCE
    return np.ascontiguousarray(variance ** np.float32(-STYLE.boldness / 2))


class Board:
    """Nodes are the grid's patches that touch the zone. They are numbered by their place in the grid."""

    def __init__(self, guide: Guide, level: int, sweeps: int, kernels: Kernels) -> None:
        self._kernels, self.sweeps, self.coherence = kernels, sweeps, STYLE.coherence
        self.side, self.stride, self.rounds = STYLE.levels[min(level, len(STYLE.levels) - 1)]
        zone, usable, stride = guide.zone, guide.usable, self.stride
        self.features = guide.features.copy()
        self.pixels = zone.ravel().nonzero()[0]
        self.weights = usable.astype(np.float32)
        depth = np.minimum(guide.depth.take(self.pixels) / 2**level, STYLE.peel_depth)
        self.weights.put(self.pixels, STYLE.hole_weight * STYLE.peel**depth)
        touching, self.barred = kernels.maximum(np.array([zone, ~usable], np.float32), self.side // 2) > 0
        self.sources = (~self.barred).ravel().nonzero()[0]
        self.penalty = self._dullness = _dullness(guide, kernels)  # for each cell

        self.width = zone.shape[1]
        active = np.pad(touching[PAD:-PAD:stride, PAD:-PAD:stride], FAR_LINK)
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
        colours = (pairs[(rows + columns) % 2 == colour] for colour in (0, 1))
        self._tasks = [np.array_split(nodes, len(nodes) // NODES_PER_TASK + 1) for nodes in colours]

    @property
    def found(self) -> Array:
        return self.matches[self.nodes]

    def inherit(self, coarse: "Board") -> None:
        """Start from the offsets of the level at half the size, or else from the next source after them."""
        stride = coarse.stride
        row, column = (((side - PAD) // 2 + stride // 2) // stride for side in (self._y, self._x))
        y, x = np.divmod(coarse.matches[(row + FAR_LINK) * coarse.grid[1] + column + FAR_LINK], coarse.width)
        wanted = self.centres + 2 * ((y - PAD - row * stride) * self.width + x - PAD - column * stride)
        barred = self.barred.take(wanted, mode="clip")
        wanted[barred] = self.sources.take(self.sources.searchsorted(wanted[barred]), mode="clip")
        self.matches[self.nodes] = wanted

    def search(self, turn: int, crew: Crew) -> None:
        """Sweep the nodes as a chequerboard, so that those searched together never read each other."""
        found = self.found
        if found[0] >= 0:
            y, x = np.divmod(found, self.width)
            uses = np.bincount(y // CELL * self.penalty.shape[1] + x // CELL, minlength=self.penalty.size)
            cover = uses.reshape(1, *self.penalty.shape).astype(np.float32) * (self.stride / CELL) ** 2
            cover = self._kernels.blur(cover, REUSE_SIGMA)[0]
            self.penalty = self._dullness * (1 + STYLE.reuse_penalty * np.maximum(cover - STYLE.free_uses, 0))
        for sweep in range(self.sweeps):
            match = partial(self._kernels.match, self, turn * self.sweeps + sweep, STYLE.radius)
            for tasks in self._tasks:
                crew.share(0.5 / self.sweeps).run(match, tasks)

    def vote(self, planes: Floats, shifts: Floats, sigma: float) -> Floats:
        """The zone's values, as (C, N): the average of the source patches over each, with their shifts."""
        profile = np.exp(-0.5 * ((np.arange(self.side) - (self.side - 1) / 2) / sigma) ** 2, dtype=np.float32)
        window, found = np.outer(profile, profile), self.found

        def total(plane: Floats, shift: Floats) -> Floats:
            return self._kernels.vote(plane, self.centres, found, shift, window, self.pixels)

        weights = total(np.zeros(planes.shape[1:], np.float32), np.ones_like(shifts[0]))
        return np.array([total(plane, shift) / weights for plane, shift in zip(planes, shifts, strict=True)])
