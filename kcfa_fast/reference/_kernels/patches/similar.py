"""Means of the known pixels whose guides resemble a missing pixel's."""

import numpy as np

from kcfa_fast._core.constants import HALF
from kcfa_fast._core.types import Floats, Pixels


def similar_means(
    guides: Floats, values: Floats, known: Floats, window: Floats, floor: float, pixels: Pixels
) -> Floats:
    """Each pixel's weighted mean of the values in its patch, and their mean square, as (2, C, N).

    They are NaN if the patch has no known pixel. The planes are padded, as a canvas's are.
    """
    guides, values = guides.reshape(len(guides), -1), values.reshape(len(values), -1)
    sums, mass = np.zeros((2, len(values), len(pixels))), np.zeros(len(pixels))
    for (y, x), nearness in np.ndenumerate(window):
        others = pixels + (y - HALF) * known.shape[1] + x - HALF
        distance = floor + np.square(guides[:, others] - guides[:, pixels], dtype=np.float64).sum(axis=0)
        weight = nearness * known.take(others) / distance**2
        sums += weight * np.array([values[:, others], values[:, others] ** 2])
        mass += weight
    with np.errstate(invalid="ignore"):
        return (sums / mass).astype(np.float32)
