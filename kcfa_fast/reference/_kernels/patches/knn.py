"""The nearest patches within a square, by weighted squared distance."""

from dataclasses import dataclass

import numpy as np

from kcfa_fast._core.constants import LABEL_BITS
from kcfa_fast._core.types import Array, Floats

from .gather import gather

LABEL_MASK = (1 << LABEL_BITS) - 1  # the low bits of a score, which do not count in its rank


@dataclass(frozen=True)
class SearchSpace:
    """Where candidates come from."""

    plane: Floats
    penalty: Floats  # multiplies each centre's distance; infinity bars it
    border: int  # no candidate's centre is nearer to the plane's edge
    floor: float  # added to each distance, so that penalties also rank exact matches
    spatial_penalty: float  # the distance grows by this share for each row or column away from the target

    def nearest(
        self,
        offsets: Array,
        weights: Array,
        y: int,
        x: int,
        radius: int,
        wanted: int,
        target: Floats | None = None,
    ) -> Array:
        """The flat indices of up to ``wanted`` patches nearest to the one at (y, x), itself excepted.

        Its own pixels are read from the plane ``target``, if one is given.
        """
        height, width = self.plane.shape
        rows, columns = np.mgrid[
            max(y - radius, self.border) : min(y + radius, height - self.border),
            max(x - radius, self.border) : min(x + radius, width - self.border),
        ]
        away = abs(rows - y) + abs(columns - x)
        inside = away > 0
        centres = (rows * width + columns)[inside]
        values = (self.plane if target is None else target).take(y * width + x + offsets)
        differences = gather(self.plane, centres, offsets) - values
        distances = differences**2 @ weights + self.floor
        scores = (distances * self.penalty.take(centres) * (1 + self.spatial_penalty * away[inside])).astype(
            np.float32
        )
        order = np.argsort(scores.view(np.int32) & ~LABEL_MASK, kind="stable")[:wanted]
        return centres[order[np.isfinite(scores[order])]]
