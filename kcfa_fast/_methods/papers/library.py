"""The planes that training patches come from, which do not change during a fill."""

import numpy as np

from ..._canvas import KNOWN
from ..._kernels import Kernels
from .clustering import Clustering
from .workpiece import Workpiece

MOSTLY_MISSING = 0.75  # a patch with more than this share of missing pixels teaches nothing


class Library:
    """The workpiece's holes must already hold a smooth guess, so that patches need not be whole."""

    def __init__(self, work: Workpiece, model: Clustering, kernels: Kernels) -> None:
        self.planes, self.guide = work.spare[:-1], work.spare[-1]
        self.planes[:], self.guide[:] = work.planes, work.guides[0]
        missing = kernels.blur((work.state != KNOWN).astype(np.float32)[None], model.crowding_sigma)[0]
        barred = missing > MOSTLY_MISSING
        self.penalty = missing  # multiplies a patch's distance
        self.penalty *= model.crowding
        self.penalty += 1
        self.penalty[barred] = np.inf
