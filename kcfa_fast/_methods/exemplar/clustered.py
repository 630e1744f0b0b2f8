"""What comes before and after the fill, in both clustered methods."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN, SAMPLE_BLOCK
from kcfa_fast._core.options import Options
from kcfa_fast._kernels.arguments import ClusteredParams, FillFrontState, SourcePatches
from kcfa_fast._kernels.protocol import ClusteredFiller, Kernels
from kcfa_fast._ops.value_range import NEARBY_CELLS, within_known_range

from .fill_front import start_front

MOSTLY_MISSING = 0.75  # a patch with more than this share of missing pixels teaches nothing


@contextmanager
def clustered(
    canvas: Canvas, params: ClusteredParams, kernels: Kernels
) -> Iterator[tuple[FillFrontState, ClusteredFiller]]:
    """The smooth guess made here stays wherever no patch reaches, or there is nothing to learn from."""
    extremes = kernels.cell_extremes(canvas.planes, canvas.state)
    kernels.pull_push(canvas.planes, canvas.state)
    canvas.repeat_edges()
    front = start_front(canvas, params.patch_size, 1, kernels)
    yield front, kernels.ClusteredFiller(front, source_patches(front, params, kernels), params)

    limits = kernels.maximum(extremes, NEARBY_CELLS)
    limits[:, np.isinf(limits[0])] = np.nan  # no known pixel is near
    nearby = limits.reshape(len(limits), -1).take(canvas.cells(canvas.hole_coordinates), axis=1)
    canvas.put(canvas.holes, within_known_range(front.flat.take(front.holes, axis=1), extremes, nearby))


def with_options(params: ClusteredParams, options: Options) -> ClusteredParams:
    """The settings with the caller's options, and enough samples for the clusters."""
    clusters = int(options.n_clusters or params.clusters)
    samples = max(params.samples, SAMPLE_BLOCK * clusters)
    patch_size = int(options.patch_size or params.patch_size)
    n_components = min(int(options.n_components or params.n_components), samples)
    return replace(
        params, n_components=n_components, patch_size=patch_size, clusters=clusters, samples=samples
    )


def source_patches(front: FillFrontState, params: ClusteredParams, kernels: Kernels) -> SourcePatches:
    """The holes must already hold a smooth guess, so that patches need not be whole."""
    missing = kernels.blur((front.state != KNOWN).astype(np.float32)[None], params.missing_sigma)[0]
    penalty = missing * np.float32(params.missing_penalty) + 1
    penalty[missing > MOSTLY_MISSING] = np.inf
    return SourcePatches(front.planes.copy(), front.components[0].copy(), penalty)
