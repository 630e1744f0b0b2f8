"""Pyramids of plain (N, H, W) planes."""

import numpy as np

from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.protocol import Kernels

TINY = np.float32(1e-30)  # keeps a ratio of zeros at zero
SMALLEST = 2  # the side at which a pyramid ends


def uniform(weight: float) -> Floats:
    """One weight for all pixels, as `add_doubled` takes it."""
    return np.full((1, 1, 1), weight, np.float32)


def close_gaps(planes: Floats, weights: Floats, kernels: Kernels) -> None:
    """Pull-push, in place, on planes that are already multiplied by their weights, which broadcast."""
    coarse, mass = kernels.halve(planes), kernels.halve(weights)
    if max(mass.shape[1:]) == 1 or mass.min() >= 0.5:
        coarse /= mass + TINY
    else:
        boost = 1 / np.maximum(mass, 0.5)
        coarse *= boost
        mass *= boost
        close_gaps(coarse, mass, kernels)
    kernels.add_doubled(planes, coarse, 1 - weights)


def split_octaves(planes: Floats, levels: int, kernels: Kernels) -> list[Floats]:
    """The Laplacian pyramid without its base, from the finest octave, which takes the planes' place."""
    octaves = [planes]
    for _ in range(levels):
        octaves.append(kernels.halve(octaves[-1]))
        kernels.add_doubled(octaves[-2], octaves[-1], uniform(-1))
    return octaves[:-1]


def collapse(octaves: list[Floats], kernels: Kernels) -> Floats:
    """The sum of octaves, which are listed from the finest, and are overwritten."""
    total = octaves[-1]
    for octave in octaves[-2::-1]:
        kernels.add_doubled(octave, total, uniform(1))
        total = octave
    return total


def pooled(sums: Floats, sigma: float, tail: float, kernels: Kernels) -> Floats:
    """Sums over a Gaussian window, plus ever wider and lighter ones."""
    levels, weight = [kernels.blur(sums, sigma)], uniform(tail)
    while max(levels[-1].shape[1:]) > SMALLEST:
        levels.append(kernels.halve(levels[-1]))
    for fine, coarse in zip(levels[-2::-1], levels[::-1], strict=False):
        kernels.add_doubled(fine, coarse, weight)
    return levels[0]


def central_differences(planes: Floats, out: Floats) -> None:
    """Twice the slopes down and across. The edges of ``out``, which is (2, N, H, W), are left as they are."""
    np.subtract(planes[:, 2:], planes[:, :-2], out=out[0, :, 1:-1])
    np.subtract(planes[:, :, 2:], planes[:, :, :-2], out=out[1, :, :, 1:-1])
