"""One level of the texture pass: a grid of patches over the holes, and the source of each."""

import numpy as np

from ..._canvas import PAD
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Array, Bools, Floats
from .style import Style

FAR_LINK = 3  # odd, so that it joins nodes of opposite colours; also the grid's frame of empty nodes
NODES_PER_TASK = 512
REUSE_SIGMA = 3.0  # sources this near each other count as the same stamp
FREE_USES = 1.5  # of a place as a source, before it is penalised


class Board:
    def __init__(self, features: Floats, zone: Bools, usable: Bools, style: Style, kernels: Kernels) -> None:
        self.features, self.zone = features, zone
        self.side, self.coherence = style.side, style.coherence
        self._style, self._kernels = style, kernels
        self.weights = usable + np.float32(style.hole_weight) * zone
        touching, spoiled = kernels.maximum(np.array([zone, ~usable], np.float32), style.side // 2)
        self.sources = np.flatnonzero(spoiled == 0)
        self._barred = np.where(spoiled > 0, np.float32(np.inf), np.float32(1))
        self.penalty = self._barred

        width, stride = zone.shape[1], style.stride
        active = np.pad(touching[PAD:-PAD:stride, PAD:-PAD:stride] > 0, FAR_LINK)
        self._columns = active.shape[1]
        rows, columns = np.nonzero(active)
        self._y, self._x = (PAD + (side - FAR_LINK) * stride for side in (rows, columns))
        self._nodes = rows * self._columns + columns
        self._centres = (self._y * width + self._x).astype(np.intc)
        self.matches = np.full(active.size, -1, np.intc)
        steps = np.array([(0, -1), (0, 1), (-1, 0), (1, 0)])
        self.links = (np.vstack([steps, FAR_LINK * steps]) @ [(self._columns, stride * width), (1, stride)]).astype(np.intc)
        pairs = np.stack([self._nodes, self._centres], axis=1).astype(np.intc)
        colours = (pairs[(rows + columns) % 2 == colour] for colour in (0, 1))
        self._tasks = [np.array_split(nodes, len(nodes) // NODES_PER_TASK + 1) for nodes in colours]

    def inherit(self, coarse: "Board") -> None:
        """Start from the offsets of the level at half the size, where they lead to a source."""
        stride = self._style.stride
        row, column = (((side - PAD) // 2 + stride // 2) // stride for side in (self._y, self._x))
        found = coarse.matches[(row + FAR_LINK) * coarse._columns + column + FAR_LINK]
        y, x = np.divmod(found, coarse.zone.shape[1])
        sources = self._centres + 2 * ((y - PAD - row * stride) * self.zone.shape[1] + x - PAD - column * stride)
        valid = (found >= 0) & (self._barred.take(sources, mode="clip") == 1)
        self.matches[self._nodes] = np.where(valid, sources, -1)

    def search(self, seed: int, crew: Crew) -> None:
        """Sweep the nodes as a chequerboard, so that those searched together never read each other."""
        style = self._style
        found = self.matches[self._nodes]
        uses = np.bincount(found[found >= 0], minlength=self.zone.size).astype(np.float32)
        uses = self._kernels.blur(uses.reshape(1, *self.zone.shape), REUSE_SIGMA)[0] * style.stride**2
        self.penalty = self._barred + style.reuse_penalty * np.maximum(uses - FREE_USES, 0)
        for sweep in range(style.sweeps):
            for tasks in self._tasks:
                crew.share(0.5 / style.sweeps).run(
                    lambda nodes, key=seed * style.sweeps + sweep: self._kernels.match(self, nodes, key, style.radius), tasks
                )

    def vote(self, planes: Floats, sigma: float, crew: Crew) -> Floats:
        """The planes, with the average of the overlapping source patches wherever there are any."""
        found = self.matches[self._nodes]
        centres, sources = self._centres[found >= 0], found[found >= 0]
        profile = np.exp(-0.5 * ((np.arange(self.side) - (self.side - 1) / 2) / sigma) ** 2)
        window = np.outer(profile, profile).astype(np.float32)
        layers: list[Array] = [np.ones_like(planes[0]), *planes]
        sums = np.zeros((len(layers), *self.zone.shape), np.float32)
        crew.share(0).run(lambda i: self._kernels.vote(layers[i], centres, sources, window, sums[i]), range(len(layers)))
        return np.divide(sums[1:], sums[0], out=planes.copy(), where=sums[0] > 0)
