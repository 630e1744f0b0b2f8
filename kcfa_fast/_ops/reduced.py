"""A deep hole and its surroundings at a smaller size, for finding what the surroundings hold."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN, MAX_DISTANCE, OUTSIDE
from kcfa_fast._core.types import Bools, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels

from .pyramid import downsampled

WHOLE = 0.99  # a block's mean of flags is 1, to rounding, only if all are set


class Reduced(NamedTuple):
    canvas: Canvas  # of the flags of the hole and of known pixels, and then the colours; all of it is KNOWN
    scale: int

    @classmethod
    def of(cls, canvas: Canvas, pixels: Pixels, axes: Floats, kernels: Kernels) -> Reduced:
        planes = np.zeros((2 + len(axes), *canvas.state.shape), np.float32)
        planes[0].put(pixels, 1)
        planes[1] = canvas.state == KNOWN
        np.multiply(kernels.project(axes, canvas.planes), planes[1], out=planes[2:])
        return cls(Canvas(planes, (canvas.state == OUTSIDE) * np.uint8(OUTSIDE)), 1)

    def halved(self, kernels: Kernels) -> Reduced:
        return Reduced(downsampled(self.canvas, kernels), 2 * self.scale)

    def depth(self, kernels: Kernels) -> float:
        """Of the hole, as far as the distance kernel can measure."""
        return float(kernels.squared_distance(~self.hole, MAX_DISTANCE).max()) ** 0.5

    @property
    def hole(self) -> Bools:
        return self.canvas.planes[0] > 0

    @property
    def known(self) -> Bools:
        return self.canvas.planes[1] > WHOLE

    @property
    def colours(self) -> Floats:
        """Principal components, which mean something only where they are known."""
        return self.canvas.planes[2:]
