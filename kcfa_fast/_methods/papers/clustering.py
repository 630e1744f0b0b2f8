"""The settings of the clustered methods. docs/papers.md gives what each is worth."""

from dataclasses import dataclass, replace

import numpy as np

from ..._options import Options
from ..._types import Array

LEAST_MEMBERS = 8  # of a cluster; src/clusters.pxd repeats it
BLOCK = 16  # the training patches and the target come in whole blocks, which are whole vectors
SUPPORT_REACH = 5  # known pixels this far from the missing ones never count


def _rings() -> Array:
    """The steps (down, across) with ``down <= across`` and shorter than SUPPORT_REACH, shortest first."""
    steps = [
        (a, b) for b in range(1, SUPPORT_REACH) for a in range(b + 1) if a * a + b * b < SUPPORT_REACH**2
    ]
    return np.array(sorted(steps, key=lambda step: step[0] ** 2 + step[1] ** 2), np.int32)


RINGS = _rings()


@dataclass(frozen=True)
class Clustering:
    patch_size: int = 17
    clusters: int = 4
    rounds: int = 1  # of reassignment
    samples: int = 64  # the training patches and the target
    radius: int = 32  # of the search window
    support: int = 32  # x takes the known pixels ring by ring round the missing ones, until it has this many
    falloff: float = 1.5  # their weights fall by e over this distance
    bandwidth: float = 2.0  # in mean squared distances between the patches
    ridge: float = 0.3  # added to the Gram matrix's diagonal
    crowding: float = 1.5  # a training patch that is all missing counts as this much further away
    crowding_sigma: float = 3.0  # the part of a patch in which missing pixels count
    remoteness: float = 0.04  # and it is further by this share for each row or column away from the target
    whitening: float = 0.0  # KCCA's regulariser on y, in its total variance; 0 keeps KCFA's orthonormal axes
    outsider_ridge: float = 0.0  # KCCA also learns from the other clusters, with this much more ridge
    # Guards against rounding.
    floor: float = 1e-12  # a squared distance far below the rounding of planes whose contrast is near 1
    outlier_share: float = 1e-3  # of the target's distance, added to the bandwidth to keep exponents small
    least_eigenvalue: float = 1e-6  # of the largest; smaller ones are the rounding of float32 inputs

    @property
    def rings(self) -> Array:
        return RINGS

    def chosen(self, options: Options) -> "Clustering":
        """With the caller's options, and enough samples for the clusters."""
        clusters = int(options.n_clusters or self.clusters)
        samples = max(self.samples, BLOCK * clusters)
        patch_size = int(options.patch_size or self.patch_size)
        return replace(self, patch_size=patch_size, clusters=clusters, samples=samples)
