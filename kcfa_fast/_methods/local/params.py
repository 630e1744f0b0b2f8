"""The default method's constants. Lengths are in pixels; nothing depends on the scale of the data.

They are tuned for PSNR on photographs and smooth fields, and rounded.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.constants import FILLED, HALF, PITCH, UNFILLED
from kcfa_fast._core.fork_safe import cached_property
from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.arguments import RegressionParams, WeightTables

RING_CAP = 5  # known pixels this far from a hole, or further, share one weight class


class SearchParams(NamedTuple):
    stride: int  # of the grid of targets
    radius: int  # of the search; a multiple of 8 makes the window whole vectors wide
    neighbours: int  # 2 under a multiple of 16 makes the solve whole vectors wide


@dataclass(frozen=True)
class LocalParams:
    # Targets
    passes: int = 1
    memory: float = 0.15  # the share of its weight that an estimate keeps in the next pass
    search: SearchParams = SearchParams(4, 32, 46)
    low_contrast_search: SearchParams = SearchParams(
        6, 16, 30
    )  # errors in low contrast are small whatever the effort
    low_contrast: float = 0.7  # the share of the holes' RMS range under which a place is calm
    isolated_search: SearchParams = SearchParams(8, 16, 30)  # a missing pixel or two need no more
    isolated_fraction: float = 0.1  # the share of missing pixels round such a target
    depth_key: float = 0.05  # the missing fraction that a pixel of depth is worth, in the order of targets
    coarse_stride: int = 6  # the least stride at half the size and below
    thin_depth: int = 3  # deeper holes start from their fill at half the size
    components: int = 1  # principal components of the channels that the kernel compares

    # Pixel weights, each in the search and in the regression
    falloff: tuple[float, float] = (0.73, 0.5)  # for each pixel away from the centre
    ring: tuple[float, float] = (0.8, 0.8)  # a known pixel's weight falls by e this much further from a hole
    unfilled: tuple[float, float] = (0.011, 0.0005)
    rough: tuple[float, float] = (0.1, 0.0044)
    filled: tuple[float, float] = (0.3, 0.003)
    search_cut: float = 0.5  # lighter pixels are thinned out in proportion, and count as this heavy
    search_budget: int = 32  # and further, to leave about this many pixels at most
    salience: float = 0.6  # the share of that choice that goes by contrast, so that a thin line is not missed
    search_least: float = 0.02  # these are too light to be sampled at all
    fit_cut: float = 0.015  # lighter pixels are left out of the regression

    # Search
    hole_penalty: float = 0.5  # a candidate that is all hole counts as this share further away
    spatial_penalty: float = 0.006  # and so does one for each row or column between it and the target
    outlier_ratio: float = 8.0  # a neighbour with this many times the median's range is dropped

    # Regression
    mean_share: float = 0.9  # of a neighbour's difference in level that is removed
    slope_damping: float = 0.3  # keeps the slope's fit defined on a support of one line
    floor: float = 1e-10  # the least squared distance, far under any real contrast
    bandwidth: float = 3.0  # in mean squared distances from the target
    ridge: float = 0.01  # keeps the solve stable when neighbours are copies of each other
    ridge_by_distance: float = 0.2  # more ridge for a neighbour far from the target
    ridge_by_penalty: float = 0.6  # and for one that overlaps holes

    # Writing
    window_sigma: float = 1.4  # an estimate is best near its patch's centre
    confidence_power: float = 1.24  # an estimate's weight falls with this power of the mean distance
    unseen_share: float = 0.04  # of the patch's range, added as a distance: the support may miss an edge
    texture_sweeps: int = 3  # of the search, in each round of the texture pass

    # Smooth data; see Smoothness
    smooth_range: tuple[float, float] = (1.2, 3.8)
    high_smoothness_range: tuple[float, float] = (0.1, 0.4)
    exact_range: tuple[float, float] = (0.5, 1.5)
    start_gate: float = 0.5  # the smoothness from which a thin hole starts from a biharmonic fill
    seam_gate: float = 0.5  # and from which the residual on known pixels is carried into it
    seam_share: float = 0.6  # of that residual, in rough texture; all of it is carried in smooth data
    strict_gate: float = 0.9  # the smoothness from which a deep hole takes whole blocks at half the size
    isolated_share: float = 0.45  # of the biharmonic fill that is kept for a single pixel in smooth data
    high_smoothness_share: float = 0.2  # of the biharmonic fill that is kept in very smooth data
    hedges_at_border: bool = True  # see border.py

    @property
    def searches(self) -> tuple[SearchParams, SearchParams, SearchParams]:
        return self.search, self.low_contrast_search, self.isolated_search

    @cached_property
    def coarser(self) -> "LocalParams":
        """The model at half the size. It errs towards averages, since a wrong slope would be carried far."""
        return replace(
            self,
            passes=1,
            search=self.search._replace(stride=max(self.search.stride, self.coarse_stride)),
            window_sigma=max(self.window_sigma, 2.2),
            mean_share=0.8,
            start_gate=-1.0,
            hedges_at_border=False,
            ridge_by_penalty=max(self.ridge_by_penalty, 1.5),
            confidence_power=0.8,
            search_budget=max(self.search_budget, 48),
            rough=(0.05, 0.002),
            smooth_range=(0.5, 1.5),
        )

    @cached_property
    def smoothness_limits(self) -> Floats:
        """For the three ranges: the ratio at which smoothness starts to rise, and its rate."""
        low, high = np.array([self.smooth_range, self.high_smoothness_range, self.exact_range], np.float32).T
        return np.array([high, 1 / (high - low)])[..., None, None]

    @cached_property
    def regression(self) -> RegressionParams:
        return RegressionParams(*(getattr(self, name) for name in RegressionParams._fields))

    @cached_property
    def tables(self) -> WeightTables:
        by_class = np.zeros((FILLED + 1, 2), np.float32)
        by_class[1:UNFILLED] = np.exp((1 - np.sqrt(np.arange(1, UNFILLED)))[:, None] / self.ring)
        by_class[UNFILLED:] = self.unfilled, self.rough, self.filled
        y, x = np.abs(np.indices((PITCH, PITCH)) - HALF)
        away, square = np.hypot(y, x), np.maximum(y, x)
        by_place = [falloff**away * (square <= HALF) for falloff in self.falloff]
        cuts = [np.maximum(self.search_cut * _dither(), self.search_least), np.full(y.shape, self.fit_cut)]
        window = [np.exp(-0.5 * (away / self.window_sigma) ** 2) * (square <= HALF)]
        return WeightTables(
            by_class, *(np.vstack(rows, dtype=np.float32) for rows in (by_place, cuts, window))
        )


def _dither() -> Floats:
    """Bayer's matrix: thresholds from 0 to 1, of which those under any level are evenly spread."""
    ranks = np.zeros((1, 1), np.float32)
    while len(ranks) < PITCH:
        ranks = np.block([[4 * ranks, 4 * ranks + 2], [4 * ranks + 3, 4 * ranks + 1]])
    return (ranks + 0.5) / ranks.size


BALANCED = LocalParams()
PRESETS = {
    "fast": replace(
        BALANCED,
        search=SearchParams(6, 16, 30),
        low_contrast_search=SearchParams(8, 8, 14),
        isolated_search=SearchParams(6, 8, 14),
        window_sigma=1.8,
        thin_depth=8,
        texture_sweeps=1,
        search_budget=24,
        filled=(0.1, 0.003),
        ridge_by_penalty=2.0,
        ridge_by_distance=0.4,
        falloff=(0.78, 0.6),
    ),
    "balanced": BALANCED,
    "best": replace(
        BALANCED,
        passes=2,
        components=3,
        coarse_stride=3,
        texture_sweeps=5,
        search=SearchParams(3, 40, 126),
        low_contrast_search=SearchParams(3, 24, 46),
        isolated_search=SearchParams(3, 32, 62),
        search_cut=0.1,
        search_budget=100,
        search_least=0.005,
        ring=(2.0, 0.8),
        filled=(0.15, 0.003),
        ridge_by_penalty=0.15,
        window_sigma=1.7,
        mean_share=0.7,
        spatial_penalty=0.02,
        confidence_power=1.0,
    ),
}
