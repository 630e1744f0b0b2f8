"""The default method's constants. Lengths are in pixels; nothing depends on the scale of the data.

They are tuned for PSNR on photographs and smooth fields, and rounded.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kcfa_fast._core.constants import FILLED, HALF, PITCH, UNFILLED
from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.arguments import RegressionParams, TargetParams, WeightTables

RING_CAP = 5  # known pixels this far from a hole, or further, share one weight class


class SearchParams(NamedTuple):
    stride: int  # of the grid of targets
    radius: int  # of the search; a multiple of 8 makes the window whole vectors wide
    neighbours: int  # 2 under a multiple of 16 makes the solve whole vectors wide
    half_height: int = HALF  # only the rows this near the middle of the patch are fitted and filled


@dataclass(frozen=True)
class LocalParams:
    """`benchmarks/steps.py` measures what each step is worth."""

    # Targets
    passes: int = 1
    memory: float = 0.15  # the share of its weight that an estimate keeps in the next pass
    search: SearchParams = SearchParams(4, 32, 46)
    low_contrast: float = 0.7  # the share of the holes' RMS range under which a smaller search will do
    low_contrast_search: SearchParams = SearchParams(6, 8, 30, 5)
    isolated_fraction: float = 0.1  # the share of missing pixels round a target under which one will too
    isolated_search: SearchParams = SearchParams(6, 8, 30, 4)
    thin_depth: int = 3  # deeper holes start from their fill at half the size
    deepest_target: int = 8  # and keep that fill further in than this
    components: int = 1  # principal components of the channels that the kernel compares

    # Pixel weights. Pairs hold the search's, then the regression's.
    falloff: tuple[float, float] = (0.73, 0.5)  # for each pixel away from the centre
    ring: tuple[float, float] = (0.8, 0.8)  # a known pixel's weight falls by e this much further from a hole
    unfilled: tuple[float, float] = (0.011, 0.0005)  # of a missing pixel that holds only its first guess
    filled: tuple[float, float] = (0.3, 0.003)  # of one that an earlier patch has filled
    least_weight: float = 0.015  # of the heaviest pixel's; lighter ones are left out
    search_cut: float = 0.5  # the search thins lighter pixels out in proportion, and counts them as this
    search_budget: int = 32  # and thins further, to leave about this many pixels at most
    salience: float = 0.6  # the share of that choice that goes by contrast, so that a thin line is not missed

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

    # Merging
    window_sigma: float = 1.4  # an estimate is best near its patch's centre
    texture_sweeps: int = 3  # of the search, in each round of the texture pass

    # Smooth data; see Smoothness
    smooth_range: tuple[float, float] = (1.2, 3.8)
    exact_range: tuple[float, float] = (0.5, 1.5)
    residual_share: float = 0.6  # of the boundary's residual that enters a hole in rough texture
    isolated_share: float = 0.45  # of the biharmonic fill that is kept for a single pixel in smooth data

    is_finest: bool = True  # whether this is the full size

    @cached_property
    def targets(self) -> TargetParams:
        searches = np.array([self.search, self.low_contrast_search, self.isolated_search], np.intc)
        return TargetParams(searches, self.low_contrast, self.reach + PITCH)

    @property
    def reach(self) -> int:
        """Of any search."""
        return max(own.radius for own in (self.search, self.low_contrast_search, self.isolated_search))

    @cached_property
    def coarser(self) -> LocalParams:
        """At half the size. These err towards averages, since a wrong slope would be carried far."""
        return replace(
            self,
            passes=1,
            search=self.search._replace(stride=self.low_contrast_search.stride),
            least_weight=LocalParams.least_weight,
            mean_share=0.8,
            smooth_range=(0.5, 1.5),
            is_finest=False,
        )

    @cached_property
    def smoothness_limits(self) -> Floats:
        """For the two ranges: the ratio at which smoothness starts to rise, and its rate."""
        low, high = np.array([self.smooth_range, self.exact_range], np.float32).T
        return np.array([high, 1 / (high - low)])[..., None, None]

    @cached_property
    def regression(self) -> RegressionParams:
        return RegressionParams(*(getattr(self, name) for name in RegressionParams._fields))

    @cached_property
    def tables(self) -> WeightTables:
        by_class = np.zeros((FILLED + 1, 2), np.float32)
        by_class[1:UNFILLED] = np.exp((1 - np.sqrt(np.arange(1, UNFILLED)))[:, None] / self.ring)
        by_class[UNFILLED], by_class[FILLED] = self.unfilled, self.filled
        y, x = np.abs(np.indices((PITCH, PITCH)) - HALF)
        away, square = np.hypot(y, x), np.maximum(y, x)
        by_place = [falloff**away * (square <= HALF) for falloff in self.falloff]
        cuts = np.maximum([self.search_cut * _dither(), np.zeros(y.shape)], self.least_weight)
        window = [np.exp(-0.5 * (away / self.window_sigma) ** 2) * (square <= HALF)]
        return WeightTables(
            by_class, *(np.vstack(rows, dtype=np.float32) for rows in (by_place, list(cuts), window))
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
        low_contrast_search=SearchParams(8, 8, 14, 5),
        isolated_search=SearchParams(6, 4, 14, 3),
        isolated_fraction=0.2,
        window_sigma=1.8,
        thin_depth=8,
        texture_sweeps=1,
        least_weight=0.05,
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
        texture_sweeps=5,
        search=SearchParams(3, 40, 126),
        low_contrast_search=SearchParams(3, 24, 46),
        isolated_search=SearchParams(3, 32, 62),
        search_cut=0.1,
        search_budget=100,
        least_weight=0.01,
        ring=(2.0, 0.8),
        filled=(0.15, 0.003),
        ridge_by_penalty=0.15,
        window_sigma=1.7,
        mean_share=0.7,
        spatial_penalty=0.02,
    ),
}
