"""Criminisi's step: copy the best match in the whole image into the target."""

import numpy as np

from kcfa_fast._core.constants import HOLE, KNOWN
from kcfa_fast._core.types import Array, Bools
from kcfa_fast._kernels.arguments import FillFrontState
from kcfa_fast.reference._kernels.fill_front.priority import Front


class CriminisiFiller(Front):
    """``whole`` marks the candidates' top left corners. ``origins`` receives each filled pixel's source.

    A ``radius`` other than 0 confines the search to a window, wherever that holds a candidate.
    """

    def __init__(self, front: FillFrontState, whole: Bools, origins: Array, radius: int) -> None:
        super().__init__(front)
        self.centres, self.radius = np.flatnonzero(whole) - self.patch[0], radius
        self.components, self.origins = front.components.reshape(len(front.components), -1), origins.ravel()

    def fill_target(self, target: int) -> int:
        state = self.state[target + self.patch]
        centres = self.centres
        if self.radius:
            rows, columns = np.divmod(centres - target + self.radius * (self.width + 1), self.width)
            inside = (rows >= 0) & (np.maximum(rows, columns) < 2 * self.radius)
            centres = centres[inside] if inside.any() else centres
        first, stop = centres[0], centres[-1] + 1
        distances = np.zeros(stop - first, np.float32)
        for plane in self.components:
            for offset in self.patch[state == KNOWN]:
                distances += np.square(plane[first + offset : stop + offset] - plane[target + offset])
        match = centres[distances[centres - first].argmin()]

        missing = self.patch[state == HOLE]
        self.components[:, target + missing] = self.components[:, match + missing]
        self.origins[target + missing] = match + missing
        return int(self.mean_confidence(np.array([target]))[0])
