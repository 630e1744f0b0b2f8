"""Circular arcs. Points and directions are complex: the column, plus i times the row."""

from typing import Any, NamedTuple

import numpy as np

from kcfa_fast._core.constants import LINE_STEP
from kcfa_fast._core.types import Array

from .params import PARAMS

STRAIGHT = 1e-9  # the bend that stands for none, where one is divided by
LEAST_SAG = 0.3  # pixels; with twice the residual, the sag from which a bend is believed


class Arc(NamedTuple):
    """One arc, or several with an array in each field."""

    tip: Any
    heading: Any
    bend: Any  # radians for each pixel
    length: Any  # behind the tip

    def select(self, chosen: Any) -> Arc:
        return Arc(*(field[chosen] for field in self))

    def at(self, along: Array | float, across: Array | float = 0) -> Array:
        """The places so far beyond the tip and so far to its side."""
        bend = self.bend + STRAIGHT * (self.bend == 0)
        half_turn = np.exp(0.5j * bend * along)
        chord = (2 / bend * self.heading) * half_turn.imag * half_turn
        return self.tip + chord + 1j * self.heading * half_turn**2 * across

    def locate(self, places: Array) -> tuple[Array, Array]:
        """The inverse of `at`, within half a turn of one arc's tip."""
        bend = self.bend if abs(self.bend) > STRAIGHT else STRAIGHT
        spoke = 1 + 1j * bend * (places - self.tip) * np.conj(self.heading)
        return np.angle(spoke) / bend, (1 - np.abs(spoke)) / bend


def fit_arcs(tracks: Array, headings: Array) -> Arc:
    """The arcs through the longest starts of the tracks that any fit, heading back. NaN marks a miss."""
    found = np.isfinite(tracks)
    local = np.where(found, (tracks.astype(complex) - tracks[:, :1]) / headings[:, None], 0)
    # y = offset + tilt x + bend (x^2 + y^2) / 2 is exact for circles and for straight lines.
    terms = np.stack([found, local.real, np.abs(local) ** 2 / 2, local.imag], axis=-1)
    sums = np.cumsum(terms[..., :, None] * terms[..., None, :], axis=1)
    counts = sums[..., 0, 0]
    for pivot in range(3):  # Gaussian elimination leaves each start's squared residual in the last place
        factors = sums[..., pivot + 1 :, pivot] / (sums[..., pivot, pivot, None] + STRAIGHT)
        sums[..., pivot + 1 :, :] -= factors[..., None] * sums[..., pivot, None, :]
    residuals = np.sqrt(sums[..., 3, 3].clip(0) / counts)
    fits = found & (counts >= PARAMS.fewest_finds) & (residuals < PARAMS.wobble)
    rows = np.flatnonzero(fits.any(axis=1))
    steps = tracks.shape[1] - 1 - fits[rows, ::-1].argmax(axis=1)
    system, length = sums[rows, steps].T.swapaxes(0, 1), LINE_STEP * steps

    bend = system[2, 3] / system[2, 2]
    sag = bend * length**2 / 8
    bend *= sag**2 / (sag**2 + (LEAST_SAG + 2 * residuals[rows, steps]) ** 2)
    tilt = (system[1, 3] - system[1, 2] * bend) / system[1, 1]
    offset = (system[0, 3] - system[0, 2] * bend - system[0, 1] * tilt) / system[0, 0]
    size = np.hypot(1, tilt)
    tips = tracks[rows, 0] + 1j * headings[rows] * offset
    return Arc(tips, -headings[rows] * (1 + 1j * tilt) / size, -bend / size, length)
