"""Regressing an image's detail on its guides' detail, locally and octave by octave."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.protocol import Kernels

from .octaves import TINY, central_differences, close_gaps, collapse, pooled, split_octaves
from .params import PARAMS

LEAST_RIDGE = np.float32(1e-20)  # for a flat guide; far under any real contrast
MISSED_POWER = 4  # interpolation misses an octave as this power of the share of its pixels that are missing


class Prediction(NamedTuple):
    detail: Floats  # as the targets
    gain: Floats  # (targets, rows, columns) of cells: the explained share of what interpolation would miss
    smoothness: float  # of the targets, from 0 to 1


def predict_detail(
    targets: Floats,
    known: Floats,
    guides: Floats,
    real: Floats,
    levels: int,
    are_classes: bool,
    kernels: Kernels,
) -> Prediction:
    """Targets and guides are (planes, samples, H, W), and the samples of a plane share their slopes.

    ``known`` is the targets' (1, H, W) weight. ``real`` says where each guide was observed, not filled.
    The guides are overwritten.
    """
    count, samples = guides.shape[:2]
    # The regression learns from a copy of the guides that has the targets' holes, and so the same blur.
    training = np.concatenate([guides, targets]).reshape(-1, *known.shape[1:])
    training *= known
    close_gaps(training, known, kernels)
    taught = split_octaves(training, levels, kernels)
    used = split_octaves(guides.reshape(-1, *known.shape[1:]), levels, kernels)
    flags = [np.concatenate([known, real])]
    for _ in range(levels + 1):
        flags.append(kernels.halve(flags[-1]))
    smoothness = 0.0 if are_classes else _smoothness([own[count * samples :] for own in taught], flags)
    window = PARAMS.window + smoothness * (PARAMS.smooth_window - PARAMS.window)
    tail = PARAMS.tail * (PARAMS.smooth_tail / PARAMS.tail) ** smoothness

    details, energies = [], []
    for level in range(levels):
        shape, cells = (-1, samples, *taught[level].shape[1:]), flags[level + 2]
        training = taught[level].reshape(shape)
        weight = flags[level][0] * flags[level][1:].mean(axis=0) ** PARAMS.gap_exponent
        sums = pooled(kernels.cell_products(training, weight, count), window, tail, kernels)
        slopes, energy = _solve(sums, cells[1:], kernels)
        detail = kernels.apply_slopes(slopes, used[level].reshape(shape))
        if samples == 1:  # The frames of a video are aligned already.
            _register(
                detail, kernels.apply_slopes(slopes, training[:count]), training[count:], weight, kernels
            )
        details.append(detail.reshape(-1, *shape[2:]))
        energies.append(energy * (1 - cells[0]) ** MISSED_POWER)
    energy, explained = np.split(collapse(energies, kernels), 2)
    return Prediction(
        collapse(details, kernels).reshape(targets.shape), explained / (energy + TINY), smoothness
    )


def _smoothness(octaves: list[Floats], flags: list[Floats]) -> float:
    """From how fast the energy grows over the finest octaves. In photographs it hardly does."""
    fine, coarse = (
        (np.square(octaves[level]) * flags[level][0]).sum() / flags[level][0].sum() + TINY for level in (0, 2)
    )
    return float(np.interp(np.sqrt(coarse) / np.sqrt(fine), PARAMS.smooth_range, (0, 1)))


def _solve(sums: Floats, real: Floats, kernels: Kernels) -> tuple[Floats, Floats]:
    """Each cell's slopes; and the targets' energies, followed by their explained parts."""
    count = len(real)
    squares = np.arange(1, count + 1).cumsum() - 1  # the places of the guides' own sums
    ridge = PARAMS.ridge + (real.max(axis=0) - real) / (real + PARAMS.gap_ridge)
    slopes, explained = kernels.solve_cells(sums, ridge * sums[squares] + LEAST_RIDGE)
    energy = sums[squares[-1] + count + 1 :: count + 1]
    return slopes, np.concatenate([energy, explained])


def _register(detail: Floats, fitted: Floats, targets: Floats, weight: Floats, kernels: Kernels) -> None:
    """Move the predicted detail, to first order, by the shift that best fits ``fitted`` to the targets."""
    terms = np.zeros((3, len(fitted), *weight.shape), np.float32)
    central_differences(fitted[:, 0], terms[:2])
    np.subtract(targets[:, 0], fitted[:, 0], out=terms[2])
    sums = kernels.cell_products(terms, weight, 2).sum(axis=(1, 2), keepdims=True)
    down, across = (
        PARAMS.shift_share * kernels.solve_cells(sums, PARAMS.ridge * sums[[0, 2]] + LEAST_RIDGE)[0].ravel()
    )
    central_differences(detail[:, 0], terms[:2])
    detail[:, 0] += down * terms[0] + across * terms[1]
