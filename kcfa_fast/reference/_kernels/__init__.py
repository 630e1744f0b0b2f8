"""The reference kernels of the kernels in ``src/``."""

from .image.biharmonic import Biharmonic
from .image.filters import (
    blur,
    cell_energies,
    cell_extremes,
    classify_pixels,
    connected_holes,
    maximum,
    project,
    squared_distance,
)
from .image.lines import follow_lines
from .image.pixels import clip_pixels, covariances, has_bold_edge, mix_pixels, run_extremes, to_planes
from .image.pyramid import downsample, pull_push, upsample
from .image.resample import add_doubled, halve, warp
from .linalg.cell_regression import apply_slopes, cell_products, solve_cells
from .linalg.eigen import leading_eigenpairs
from .linalg.gram import gaussian_gram
from .methods.clustered.clustered import ClusteredFiller
from .methods.criminisi import CriminisiFiller
from .methods.local.local import PatchRegressor
from .methods.local.targets import plan_targets
from .patches.patchmatch import match, vote
from .patches.similar import similar_means

__all__ = [
    "Biharmonic",
    "ClusteredFiller",
    "CriminisiFiller",
    "PatchRegressor",
    "add_doubled",
    "apply_slopes",
    "blur",
    "cell_energies",
    "cell_extremes",
    "cell_products",
    "classify_pixels",
    "clip_pixels",
    "connected_holes",
    "covariances",
    "downsample",
    "follow_lines",
    "gaussian_gram",
    "halve",
    "has_bold_edge",
    "leading_eigenpairs",
    "match",
    "maximum",
    "mix_pixels",
    "plan_targets",
    "project",
    "pull_push",
    "run_extremes",
    "similar_means",
    "solve_cells",
    "squared_distance",
    "to_planes",
    "upsample",
    "vote",
    "warp",
]
