"""The records that kernels take. Planes are C-contiguous, and those of one record have one size."""

from dataclasses import dataclass
from typing import NamedTuple

from kcfa_fast._core.types import Array, Bools, Bytes, Floats, Pixels


@dataclass(frozen=True)
class RegressionBuffers:
    """What the default method's regression reads and writes, for one level of the pyramid."""

    planes: Floats  # (C, H, W); the holes are filled in place
    components: Floats  # (G, H, W), the planes along their principal axes, kept up to date
    axes: Floats  # (G, C)
    weight_classes: Bytes  # (H, W), rows of `WeightTables.by_class`
    penalty: Floats  # (H, W); multiplies a candidate's distance
    spread: Floats  # for each cell, the range of the known values round it
    smoothness: Floats  # for each cell, the share of a patch's slope that is removed
    # Running averages over the patches that cover each pixel
    confidence: Floats  # (H, W), the sum of their weights
    residual: Floats  # (C, H, W), on known pixels
    distance: Floats  # (0 or 1, H, W), of the neighbours from the target
    variance_terms: Floats  # (0 or 2, H, W): the residual's variance, and the patches' disagreement


class WeightTables(NamedTuple):
    """Pixel weights. The first three tables hold the search's, then the regression's."""

    by_class: Floats  # (FILLED + 1, 2)
    by_place: Floats  # (2 PITCH, PITCH)
    cuts: Floats  # (2 PITCH, PITCH): lighter pixels, as a share of the heaviest, are left out
    window: Floats  # (PITCH, PITCH)


class RegressionParams(NamedTuple):
    """The regression kernel's share of `LocalParams`, which explains them."""

    search_cut: float
    search_budget: float
    salience: float
    spatial_penalty: float
    mean_share: float
    slope_damping: float
    floor: float
    bandwidth: float
    ridge: float
    ridge_by_distance: float
    ridge_by_penalty: float
    outlier_ratio: float


class TargetPixels(NamedTuple):
    """The N missing pixels of one level."""

    coordinates: Pixels  # (2, N)
    cells: Pixels
    wanted: Bools  # those that need a target
    isolated: Bools


class TargetParams(NamedTuple):
    searches: Array  # the full, low-contrast and isolated `SearchParams`, as rows of C ints
    low_contrast: float
    tile: int  # side; no search reaches across a tile


class TracingParams(NamedTuple):
    steps: int  # along a line, at most
    alike: float  # the likeness of profiles that counts as a find, from 0 for unrelated to 1
    misses: int  # in a row, which end a line
    steering: float  # the share of a sideways shift that is taken as a turn, after the first steps
    memory: float  # the share of the running profile that is kept at each find


@dataclass(frozen=True)
class MatchArguments:
    """One level of PatchMatch. Nodes are the patches of a grid, and are numbered by their place in it."""

    features: Floats  # (F, H, W)
    weights: Floats  # (H, W), of a target's pixels
    penalty: Floats  # for each cell; multiplies a source's distance
    barred: Bools  # (H, W), the centres that are no source
    sources: Pixels  # all the others
    links: Array  # (8, 2): from a node to each neighbour, the step in the grid and in the planes
    matches: Array  # each node's source's centre, or -1; improved in place
    side: int  # of a patch
    coherence: float  # the discount for continuing all four neighbours' sources
    spatial_penalty: float  # a source counts as this share further away for each unit of squared distance


@dataclass(frozen=True)
class FillFrontState:
    """The planes that the exemplar methods fill. A pixel becomes KNOWN here once it is filled."""

    planes: Floats  # (C, H, W)
    state: Bytes
    holes: Pixels
    components: Floats  # (G, H, W), the planes along their principal axes, kept up to date
    axes: Floats  # (G, C)
    confidence: Array  # (H, W), up to CERTAIN
    slots: Array  # (H, W), each pixel's place in its priority heap
    groups: Array  # (H, W); holes of different groups share no patch
    half: int  # of a patch's side
    border: int  # the padding's width
    least_data: float  # added to the priority's data term

    @property
    def flat(self) -> Floats:
        return self.planes.reshape(len(self.planes), -1)


@dataclass(frozen=True)
class SourcePatches:
    """The planes that training patches come from, which do not change during a fill."""

    planes: Floats  # (C, H, W)
    component: Floats  # (H, W), the first principal one
    penalty: Floats  # (H, W); multiplies a patch's distance


@dataclass(frozen=True)
class ClusteredParams:
    """The settings of KCFA and KCCA. docs/papers.md gives what each is worth."""

    patch_size: int = 17
    clusters: int = 4
    n_components: int = 0  # latent axes; 0 keeps them all, by the equivalent ridge system
    rounds: int = 1  # of reassignment
    samples: int = 64  # the training patches and the target
    radius: int = 32  # of the search window
    support: int = 32  # x takes the known pixels ring by ring round the missing ones, until it has this many
    falloff: float = 1.5  # their weights fall by e over this distance
    bandwidth: float = 2.0  # in mean squared distances between the patches
    ridge: float = 0.3  # added to the Gram matrix's diagonal
    missing_penalty: float = 1.5  # a training patch that is all missing counts as this much further away
    missing_sigma: float = 3.0  # the part of a patch in which missing pixels count
    spatial_penalty: float = 0.04  # and by this share for each row or column away from the target
    whitening: float = 0.0  # KCCA's regulariser on y, in its total variance; 0 keeps KCFA's orthonormal axes
    other_cluster_ridge: float = 0.0  # KCCA also learns from the other clusters, with this much more ridge
    # Guards against rounding.
    floor: float = 1e-12  # a squared distance far below the rounding of planes whose contrast is near 1
    outlier_share: float = 1e-3  # of the target's distance, added to the bandwidth to keep exponents small
    least_eigenvalue: float = 1e-6  # of the largest; smaller ones are the rounding of float32 inputs
