"""The fill front and its priorities: Eq. 42 to 44 of the KCFA paper, which are Criminisi's."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from kcfa_fast._core.constants import HOLE, ISOPHOTE_REACH, KNOWN
from kcfa_fast._core.types import Array, Floats, Pixels
from kcfa_fast._kernels.arguments import FillFrontState

SOBEL = np.outer([-1, 0, 1], [1, 2, 1])


def square(half: int, width: int) -> Array:
    """The flat offsets of a patch's pixels from its centre, row by row."""
    steps = np.arange(-half, half + 1)
    return (steps[:, None] * width + steps).ravel()


class Front(ABC):
    def __init__(self, front: FillFrontState) -> None:
        self.front, self.width = front, front.state.shape[1]
        self.state, self.confidence = front.state.ravel(), front.confidence.ravel()
        self.patch = square(front.half, self.width)

    @abstractmethod
    def fill_target(self, target: int) -> int:
        """Write the missing pixels of the patch at a target, and return their confidence."""

    def fill_by_priority(self, pixels: Pixels, pause: int, report: Callable[[int], object]) -> None:
        """Fill whole groups of pixels, highest priority first, reporting how many each target filled."""
        pixels = np.sort(pixels)
        rows, columns = np.divmod(pixels, self.width)
        priorities = self.priorities(pixels)
        reach = self.front.half + max(self.front.half, ISOPHOTE_REACH + 1)
        while priorities[first := priorities.argmax()] >= 0:
            patch = pixels[first] + self.patch
            missing = patch[self.state[patch] == HOLE]
            self.confidence[missing] = self.fill_target(int(pixels[first]))
            self.state[missing] = KNOWN
            near = (abs(rows - rows[first]) <= reach) & (abs(columns - columns[first]) <= reach)
            priorities[near] = self.priorities(pixels[near])
            report(len(missing))

    def priorities(self, pixels: Pixels) -> Floats:
        """Eq. 42 for the missing pixels that touch a known one, and -1 for the rest."""
        known = self.state[pixels[:, None] + square(1, self.width)] == KNOWN
        on_front = (self.state[pixels] == HOLE) & known.any(axis=1)
        data = self.data_term(
            pixels[on_front], known[on_front] @ SOBEL.ravel(), known[on_front] @ SOBEL.T.ravel()
        )
        result = np.full(len(pixels), -1, np.float32)
        result[on_front] = self.mean_confidence(pixels[on_front]) * (data + self.front.least_data)
        return result

    def mean_confidence(self, pixels: Pixels) -> Array:
        """Eq. 43."""
        return self.confidence[pixels[:, None] + self.patch].sum(axis=1) // len(self.patch)

    def data_term(self, pixels: Pixels, normal_y: Array, normal_x: Array) -> Array:
        """Eq. 44, with the mean of the central differences that are known near each pixel."""
        beside = (pixels[:, None] + square(ISOPHOTE_REACH, self.width))[..., None]
        beside = beside + np.array([-self.width, self.width, -1, 1])
        usable = (self.state[beside] == KNOWN).all(axis=2)
        values = self.front.components[0].take(beside)
        down, across = ((values[..., 1::2] - values[..., ::2]) * usable[..., None]).sum(axis=1, dtype=float).T
        scale = 2 * usable.sum(axis=1) * np.sqrt(normal_y**2 + normal_x**2)
        return abs(across * normal_y - down * normal_x) / np.maximum(scale, 1)
