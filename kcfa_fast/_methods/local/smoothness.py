"""Telling smooth data, where interpolation does better than copying from other patches."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import EXCLUDED, KNOWN
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Bools, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.biharmonic import ROUGH, StoppingRule, interpolate

from .holes import Holes
from .params import LocalParams

ENERGY_SIGMA = 2.0  # in cells
STENCIL = 3  # a third derivative needs the pixels nearer than this
FEWEST_COUNTED = 0.3  # pixels a cell, under which the energies are mostly chance
FLAT = np.float32(1e-30)  # makes data with no energy at all count as smooth
ROUGHEST = np.float32(1e-3)  # of each numerator, added to its denominator: no ratio then overflows
ROUNDING = np.float32(1e-4)  # curvature under this share of the slope's energy is rounding error
GENTLE = 0.3  # with less curvature against its slope, data is hidden by the ripple of a rough fill
MEASURABLE = StoppingRule(1e-3, 100)  # leaves no ripple that would pass for roughness


class Smoothness(NamedTuple):
    """For each missing pixel; the first two rise from 0 to 1."""

    smooth: Floats  # as curvature falls against slope: planes are removed, and biharmonic gives the start
    exact: Floats  # as the third derivative falls against curvature: biharmonic is the answer
    third: Floats  # the mean squared third derivative itself
    grid: Floats  # ``smooth`` for each cell
    interpolated: Bools  # the pixels that were given a biharmonic fill, to be measured


def measure_smoothness(
    canvas: Canvas, holes: Holes, axes: Floats, params: LocalParams, kernels: Kernels, scope: TaskScope
) -> Smoothness:
    def energies_where(counted: Bools) -> Floats:
        component = kernels.project(axes[:1], canvas.planes)[0]
        return kernels.blur(kernels.cell_energies(component, counted), ENERGY_SIGMA)

    def clear_of(marked: Bools) -> Bools:
        return kernels.squared_distance(marked, STENCIL) > (STENCIL - 1) ** 2

    energies = energies_where(clear_of(canvas.state != KNOWN))
    unsure = energies[0] < FEWEST_COUNTED
    crowded = holes.sample(unsure) & ~holes.seeded
    if np.count_nonzero(crowded):  # too few whole stencils among dense holes, so measure a first fill
        counted = (canvas.state == KNOWN) & clear_of(canvas.state >= EXCLUDED)
        interpolate(canvas.planes, canvas.state, holes.pixels[crowded], ROUGH, kernels, scope)
        filled = energies_where(counted)
        if len(gentle := holes.pixels[crowded & holes.sample(filled[2] < GENTLE * filled[1])]):
            interpolate(canvas.planes, canvas.state, gentle, MEASURABLE, kernels, scope)
            filled = energies_where(counted)
        energies = np.where(unsure, filled, energies)
        unsure = energies[0] < FEWEST_COUNTED
    if holes.any_deep:  # the middle of a deep hole is taken to be like its boundary
        near_holes = energies.reshape(len(energies), -1).take(holes.cells[holes.seeded], axis=1)
        energies += unsure * near_holes.mean(axis=1)[:, None, None]

    count, slope, curvature, third = energies
    roughness = curvature / (slope + ROUGHEST * curvature + FLAT)
    grids = np.array(
        [
            roughness,
            third / (curvature + ROUNDING * slope + ROUGHEST * third + FLAT),
            third / (count + FLAT),
        ]
    )
    ramps, limits = grids[:2], params.smoothness_limits
    np.minimum(np.maximum((limits[0] - ramps) * limits[1], 0), count > 0, out=ramps)
    smooth, exact, third = holes.sample(grids)
    return Smoothness(smooth, exact, third, grids[0], crowded)
