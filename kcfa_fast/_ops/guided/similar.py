"""A joint bilateral filter: the known pixels near a missing one that look the same in the guides."""

import numpy as np

from kcfa_fast._core.constants import HALF, PAD, PITCH
from kcfa_fast._core.types import Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels

from .params import PARAMS

_Y, _X = np.mgrid[-HALF : HALF + 1, -HALF : PITCH - HALF]
WINDOW = ((_X <= HALF) / np.maximum(_Y**2 + _X**2, 1) ** 0.75).astype(np.float32)


def similar_pixels(
    guides: Floats, values: Floats, known: Floats, pixels: Pixels, kernels: Kernels
) -> tuple[Floats, Floats]:
    """The mean and the variance, as (C, N), of a canvas's planes; NaN where no known pixel is near.

    The guides and ``known`` lack the canvas's padding.
    """
    spread = guides[:, ::PAD, ::2].std(axis=(1, 2), keepdims=True) + np.float32(1e-6)
    planes = np.zeros((len(guides) + 1, *values.shape[1:]), np.float32)
    np.divide(guides, spread, out=planes[1:, PAD:-PAD, PAD:-PAD])
    planes[0, PAD:-PAD, PAD:-PAD] = known
    mean, square = kernels.similar_means(
        planes[1:], values, planes[0], WINDOW, len(guides) * PARAMS.similar_floor, pixels
    )
    return mean, np.maximum(square - mean**2, 0)
