"""The predicted error of the default method's estimate.

The constants are fitted by maximum likelihood, with Student's t errors, on photographs and smooth fields.
"""

from dataclasses import dataclass

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.types import Bytes, Floats
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.pyramid import spread_from

from .holes import Holes

# Error variance one pixel into a hole, for each unit of: the regression's residual variance, the
# disagreement of overlapping patches, and the neighbours' squared distance from the target.
TERM_WEIGHTS = np.array([0.7, 1.6, 0.3], np.float32)
THIRD_WEIGHT = 0.07  # the same for plain interpolation, for each unit of squared third derivative
DEPTH_POWER = 0.85  # the variance grows with this power of the depth


@dataclass(frozen=True)
class ErrorTerms:
    """What one level of the fill has learned about the errors of its N missing pixels."""

    state: Bytes
    holes: Holes
    variance_terms: Floats  # (3, N), as TERM_WEIGHTS
    third: Floats  # (N,), the mean squared third derivative round each pixel
    exact: Floats  # (N,), the share of the estimate that is plain interpolation
    coarse: ErrorTerms | None


def error_variance(terms: ErrorTerms, kernels: Kernels) -> Floats:
    """The expected squared error of each missing pixel, as a stack of one plane.

    Each level adds the detail that it cannot predict to the error that it inherits from the coarser one.
    """
    holes, state = terms.holes, terms.state
    regression = (TERM_WEIGHTS[:, None] * terms.variance_terms).sum(axis=0)
    variance = np.zeros((1, *state.shape), np.float32)
    variance.put(holes.pixels, regression + terms.exact * (THIRD_WEIGHT * terms.third - regression))
    inherited = np.zeros_like(variance)
    if terms.coarse is not None:
        kernels.upsample(error_variance(terms.coarse, kernels), inherited, holes.pixels[holes.seeded])
        # Deep patches match only each other's blur, so the boundary speaks for them.
        shallow = np.zeros(state.shape, bool)
        shallow.put(holes.pixels[~holes.deep], True)
        spread_from(Canvas(variance, state), shallow, kernels)

    depth = np.minimum(np.sqrt(holes.squared_depth, dtype=np.float32), holes.thin_depth + 1)
    total = (
        variance.take(holes.pixels) * depth**DEPTH_POWER + inherited.take(holes.pixels) * depth / depth.max()
    )
    inherited.put(holes.pixels, total)
    return inherited
