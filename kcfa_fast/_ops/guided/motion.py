"""Optical flow between frames that all have gaps, after Lucas and Kanade, from coarse to fine."""

import numpy as np

from kcfa_fast._core.constants import CELL
from kcfa_fast._core.types import Array, Floats
from kcfa_fast._kernels.protocol import Kernels

from .octaves import central_differences, pooled, uniform
from .params import PARAMS

COARSEST = 16  # the pyramid ends at this many pixels a side
LEAST = np.float32(1e-12)  # squared slope or misfit, for flat frames


def optical_flows(frames: Floats, kernels: Kernels) -> tuple[Floats, Array]:
    """For each frame after the first, the way from each cell of the first to its place there.

    Frames are (K + 1, 2, H, W): a brightness with its gaps closed, and a weight. The flows are
    (K, 2, rows, columns), and the tails of the windows carry them into the gaps. Also returns how unlike
    the first each frame stays: 0 if it is the same, and 1 if it is unrelated.
    """
    levels = [frames]
    while min(levels[-1].shape[2:]) > COARSEST:
        coarse = kernels.halve(_stacked(levels[-1]))
        levels.append(coarse.reshape(-1, 2, *coarse.shape[1:]))
    flows = np.zeros((len(frames) - 1, 2, 0, 0), np.float32)
    for level in reversed(levels):
        coarse, flows = (
            flows,
            np.zeros((*flows.shape[:2], *(-(-n // CELL) for n in level.shape[2:])), np.float32),
        )
        if coarse.size:
            kernels.add_doubled(_stacked(flows), _stacked(coarse), uniform(2))
        for _ in range(PARAMS.flow_iterations if level is frames else 1):
            moved = np.array(
                [kernels.warp(source, flow) for source, flow in zip(level[1:], flows, strict=True)]
            )
            flows = _refined(flows, _completed(level[0], moved), moved, kernels)
    first, moved, still = frames[0, :, ::2, ::2], moved[:, :, ::2, ::2], frames[1:, :, ::2, ::2]
    weight = np.abs(first[1] * moved[:, 1] * still[:, 1])
    weight /= weight.sum(axis=(1, 2), keepdims=True) + LEAST
    misfit, unmoved = (_variance(own[:, 0] - first[0], weight) for own in (moved, still))
    flows[misfit > PARAMS.noise_fit * unmoved] = 0
    return flows, misfit / (_variance(first[0], weight) + _variance(moved[:, 0], weight) + LEAST)


def _variance(planes: Floats, weight: Floats) -> Floats:
    return (weight * np.square(planes - (weight * planes).sum(axis=(1, 2), keepdims=True))).sum(axis=(1, 2))


def _stacked(planes: Floats) -> Floats:
    return planes.reshape(-1, *planes.shape[-2:])


def _completed(target: Floats, moved: Floats) -> Floats:
    """The target with a mean of the other frames in its gaps, which aligns them with each other there."""
    sample, samples = target[:, ::2, ::2], moved[:, :, ::2, ::2]
    both = np.abs(sample[1] * samples[:, 1])
    misfit = (both * np.square(samples[:, 0] - sample[0])).sum(axis=(1, 2)) / (
        both.sum(axis=(1, 2)) + 1
    ) + LEAST
    gaps, completed = np.flatnonzero(target[1] < 1), target.copy()
    (own, known), others = (
        target.reshape(2, -1).take(gaps, axis=1),
        moved.reshape(len(moved), 2, -1).take(gaps, axis=2),
    )
    weights = np.maximum(others[:, 1], 0) * (misfit.min() / misfit)[:, None]
    total = weights.sum(axis=0) + LEAST
    share = PARAMS.mutual_weight * (1 - known) * np.minimum(total, 1)
    mean = (weights * others[:, 0]).sum(axis=0) / total
    completed[0].put(gaps, own + (mean - own) * share / (known + share + LEAST))
    completed[1].put(gaps, known + share)
    return completed


def _refined(flows: Floats, target: Floats, moved: Floats, kernels: Kernels) -> Floats:
    """One step of Gauss and Newton. The frames' cells are solved as one image, each frame below the last."""
    terms, products = np.zeros((3, 1, *target.shape[1:]), np.float32), []
    for grey, weight in moved:
        central_differences((target[0] + grey)[None], terms[:2])  # four times the mean slopes
        np.subtract(target[0], grey, out=terms[2, 0])
        products.append(kernels.cell_products(terms, np.square(target[1] * weight), 2))
    sums, (down, across) = np.stack(products, axis=1), flows.swapaxes(0, 1)
    # Each cell's change is what its own flow has left. With that added, cells can be pooled.
    sums[3] = 4 * sums[3] + sums[0] * down + sums[1] * across
    sums[4] = 4 * sums[4] + sums[1] * down + sums[2] * across
    sums[:5] = pooled(_stacked(sums[:5]), PARAMS.flow_window, PARAMS.tail, kernels).reshape(5, *down.shape)
    damping = PARAMS.flow_damping * (sums[0] + sums[2]).mean(axis=(1, 2), keepdims=True) + LEAST
    sums[3:5] += damping * kernels.blur(_stacked(flows), 1).reshape(flows.shape).swapaxes(0, 1)
    ridge = np.ascontiguousarray(np.broadcast_to(damping, (2, *down.shape)))
    solved = kernels.solve_cells(sums.reshape(6, -1, down.shape[2]), ridge.reshape(2, -1, down.shape[2]))[0]
    return np.ascontiguousarray(solved.reshape(2, *down.shape).swapaxes(0, 1))
