"""The default method: kernel ridge regression of each patch on its nearest patches, then texture."""

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.protocol import Kernels

from .deep import add_texture, texture_region
from .estimate import estimate
from .holes import Holes
from .params import PRESETS

TEXTURE_SHARE = 0.5  # of the work
CHANGE_SIGMA = 2.0  # texture's effect on the error is known only as a local mean


def fill(canvas: Canvas, options: Options, kernels: Kernels, scope: TaskScope) -> Floats | None:
    """With ``options.return_error``, returns the expected squared error of the holes, as (C, N)."""
    params = PRESETS[options.quality]
    holes = Holes(canvas, params.thin_depth, kernels)
    target_region = texture_region(canvas, holes, options.texture, kernels)
    share = 1 if target_region is None else 1 - TEXTURE_SHARE
    found = estimate(canvas, holes, options, target_region, kernels, scope.share(share))
    if found is None or target_region is None:
        return None if found is None else found.variance
    before = canvas.flat.take(holes.pixels, axis=1) if options.return_error else None
    add_texture(
        canvas, holes, target_region, found, params.texture_sweeps, kernels, scope.share(TEXTURE_SHARE)
    )
    if before is None:
        return None
    change = Canvas(np.zeros_like(canvas.planes), canvas.state)
    change.put(holes.pixels, (canvas.flat.take(holes.pixels, axis=1) - before) ** 2)
    return (
        found.variance + kernels.blur(change.planes, CHANGE_SIGMA).reshape(len(before), -1)[:, holes.pixels]
    )
