"""Smooth data, where interpolation does better than copying from other patches."""

from typing import NamedTuple

import numpy as np

from ..._canvas import KNOWN, VOID, Canvas
from ..._kernels import Kernels
from ..._threads import Crew
from ..._types import Bools, Bytes, Floats, Pixels
from .holes import Holes
from .model import Model
from .sheet import project

ENERGY_SIGMA = 2.0  # in cells
STENCIL = 3  # a third derivative needs the pixels nearer than this
FEWEST_COUNTED = 0.3  # pixels a cell, under which the energies are mostly chance
FLAT = np.float32(1e-30)  # makes data with no energy at all count as smooth
ROUNDING = np.float32(1e-4)  # curvature under this share of the slope's energy is rounding error
THREADED_PIXELS = 4000  # fewer are interpolated faster than a thread can be woken


class Accuracy(NamedTuple):
    tolerance: float  # the share of the first residual at which conjugate gradients stop
    iterations: int


ROUGH = Accuracy(0.03, 30)
EXACT = Accuracy(1e-5, 300)


class Smoothness(NamedTuple):
    """Grids of cells, each rising from 0 to 1."""

    smooth: Floats  # as curvature falls against slope: planes are removed, and biharmonic gives the start
    gentle: Floats  # as it falls further: the start must be accurate
    exact: Floats  # as the third derivative falls against curvature: biharmonic is the answer
    third: Floats  # the mean squared third derivative itself


def interpolate(
    planes: Floats, state: Bytes, pixels: Pixels, accuracy: Accuracy, kernels: Kernels, crew: Crew
) -> None:
    """Move the pixels towards the values that minimise the squared Laplacian."""
    if len(pixels):
        system = kernels.Biharmonic(state, pixels)
        parts = crew.threads if len(pixels) > THREADED_PIXELS else 1
        crew.share(0).run(lambda part: system.solve(planes, *accuracy, part, parts), range(parts))


def smooth_start(
    canvas: Canvas, holes: Holes, axes: Floats, model: Model, kernels: Kernels, crew: Crew
) -> Smoothness:
    """Measure the smoothness round the holes, and start those in smooth data from a biharmonic fill."""

    def energies_where(counted: Bools) -> Floats:
        return kernels.blur(kernels.cell_energies(project(axes[:1], canvas.planes)[0], counted), ENERGY_SIGMA)

    def clear_of(marked: Bools) -> Bools:
        return kernels.squared_distance(marked, STENCIL) > (STENCIL - 1) ** 2

    def solve(chosen: Bools, accuracy: Accuracy) -> None:
        interpolate(canvas.planes, canvas.state, holes.pixels[chosen], accuracy, kernels, crew)

    energies = energies_where(clear_of(canvas.state != KNOWN))
    unsure = energies[0] < FEWEST_COUNTED
    crowded = holes.sample(unsure) & ~holes.seeded
    if crowded.any():  # too few whole stencils among dense holes, so measure a first fill
        solve(crowded, Accuracy(1e-3, 100))
        energies = np.where(
            unsure, energies_where((canvas.state == KNOWN) & clear_of(canvas.state >= VOID)), energies
        )
        unsure = energies[0] < FEWEST_COUNTED
    if holes.seeded.any():  # the middle of a deep hole is taken to be like its rim
        energies += unsure * holes.sample(energies)[:, holes.seeded].mean(axis=1)[:, None, None]

    count, slope, curvature, third = energies
    roughness = curvature / (slope + FLAT)
    measured = count > 0
    smoothness = Smoothness(
        measured * _ramp(roughness, model.smooth_range),
        measured * _ramp(roughness, model.gentle_range),
        measured * _ramp(third / (curvature + ROUNDING * slope + FLAT), model.exact_range),
        third / (count + FLAT),
    )
    smooth, gentle, exact, _ = (holes.sample(grid) for grid in smoothness)
    solve((smooth > model.start_gate) & ~holes.seeded, ROUGH)
    solve((exact > 0) | ((gentle > 0) & ~holes.seeded), EXACT)
    return smoothness


def _ramp(ratio: Floats, limits: tuple[float, float]) -> Floats:
    """1 up to the first limit, falling to 0 at the second."""
    low, high = limits
    return np.minimum(np.maximum((high - ratio) / (high - low), 0), 1)
