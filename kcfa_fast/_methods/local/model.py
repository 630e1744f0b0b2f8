"""The default method's constants. Lengths are in pixels; nothing depends on the scale of the data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._types import Floats

HALF = 7  # patches are 15 x 15
PITCH = 16  # and are stored in rows of whole vectors

# A pixel's role sets its weight. A known pixel's is its squared distance to a hole, up to RING_CAP squared.
IGNORED = 0
RING_CAP = 5
UNFILLED = 32
ROUGH = 33
FILLED = 34


@dataclass(frozen=True)
class Model:
    # Targets
    stride: int = 4
    passes: int = 1
    radius: int = 32  # of the search
    neighbours: int = 62  # with the two extra columns of the solve, a whole number of vectors
    lone_radius: int = 16  # a target with a missing pixel or two needs a smaller model
    lone_neighbours: int = 30
    lone_crowding: float = 0.1  # the share of missing pixels round such a target
    snap: float = 0.0  # the share of the way from the middle of its square to the centroid of its holes
    guides: int = 1  # principal components of the channels that the kernel compares

    # Pixel weights, each in the search and in the regression
    falloff: tuple[float, float] = (0.73, 0.5)  # for each pixel away from the centre
    ring: tuple[float, float] = (0.57, 0.8)  # a known pixel's weight falls by e this much further from a hole
    unfilled: tuple[float, float] = (0.011, 0.0005)
    rough: tuple[float, float] = (0.1, 0.0044)
    filled: tuple[float, float] = (0.3, 0.003)
    search_cut: float = 0.02  # lighter pixels, as a share of the heaviest, are left out
    fit_cut: float = 0.015

    # Search
    hole_penalty: float = 0.5  # a candidate that is all hole counts as this share further away
    remoteness: float = 0.006  # and so does one for each pixel between it and the target
    outlier_ratio: float = 8.0  # a neighbour with this many times the median's range is dropped

    # Regression
    mean_share: float = 0.9  # of a neighbour's difference in level that is removed
    slope_damping: float = 0.3  # keeps the slope's fit defined on a support of one line
    floor: float = 1e-10  # the least squared distance, far under any real contrast
    bandwidth: float = 3.0  # in mean squared distances from the target
    ridge: float = 0.01
    ridge_by_distance: float = 0.2  # more ridge for a neighbour far from the target
    ridge_by_penalty: float = 0.6  # and for one that overlaps holes

    # Writing
    window_sigma: float = 1.4
    reach: int = 7  # of the window
    confidence_power: float = 1.24  # an estimate's weight falls with this power of the mean distance
    unseen_share: float = 0.04  # of the patch's range, added as a distance: the support may miss an edge
    seam_share: float = 0.6  # of the residual on known pixels that is carried into a hole in rough texture

    # Smooth data
    start_gate: float = 0.5
    smooth_range: tuple[float, float] = (1.2, 3.8)
    exact_range: tuple[float, float] = (0.5, 1.5)
    gentle_range: tuple[float, float] = (0.1, 0.4)
    gentle_share: float = 0.2
    thin_depth: int = 3
    depth_key: float = 0.05
    bands: int = 2

    @cached_property
    def tables(self) -> tuple[Floats, Floats, Floats]:
        """Weights by role (roles, 2), weights by place in the patch (2 PITCH, PITCH), and the window."""
        by_role = np.zeros((FILLED + 1, 2), np.float32)
        by_role[1:UNFILLED] = np.exp((1 - np.sqrt(np.arange(1, UNFILLED)))[:, None] / self.ring)
        by_role[UNFILLED:] = self.unfilled, self.rough, self.filled
        y, x = np.abs(np.mgrid[:PITCH, :PITCH] - HALF)
        away, square = np.hypot(y, x), np.maximum(y, x)
        by_place = np.vstack([falloff**away * (square <= HALF) for falloff in self.falloff])
        window = np.exp(-0.5 * (away / self.window_sigma) ** 2) * (square <= self.reach)
        return by_role, by_place.astype(np.float32), window.astype(np.float32)


MODELS = {
    "fast": Model(stride=6, radius=16, neighbours=30, window_sigma=2.5, lone_radius=8, lone_neighbours=14),
    "balanced": Model(),
    "best": Model(stride=2, radius=48, neighbours=126, lone_radius=32, lone_neighbours=62),
}
