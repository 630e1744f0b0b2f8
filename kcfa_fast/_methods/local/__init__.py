"""The default method: kernel ridge regression of each patch on its nearest patches, then texture."""

import numpy as np

from ..._canvas import Canvas
from ..._kernels import Kernels
from ..._options import Options
from ..._threads import Crew
from ..._types import Floats
from .deep import add_texture, texture_zone
from .estimate import estimate
from .holes import Holes
from .model import MODELS

TEXTURE_SHARE = 0.5  # of the work
CHANGE_SIGMA = 2.0  # texture's effect on the error is known only as a local mean


def fill(canvas: Canvas, options: Options, kernels: Kernels, crew: Crew) -> Floats | None:
    """With ``options.return_error``, returns the expected squared error of the holes, as (C, N)."""
    model = MODELS[options.quality]
    holes = Holes(canvas, model.thin_depth, kernels)
    zone = texture_zone(canvas, holes, options.texture, kernels)
    assess = zone is not None or bool(options.return_error)
    found = estimate(
        canvas,
        holes,
        model,
        zone is not None,
        assess,
        kernels,
        crew.share(1 if zone is None else 1 - TEXTURE_SHARE),
    )
    if found is None or zone is None:
        return None if found is None else found.variance
    before = canvas.flat.take(holes.pixels, axis=1) if options.return_error else None
    add_texture(canvas, holes, zone, found, model.texture_sweeps, kernels, crew.share(TEXTURE_SHARE))
    if before is None:
        return None
    change = Canvas(np.zeros_like(canvas.planes), canvas.state)
    change.put(holes.pixels, (canvas.flat.take(holes.pixels, axis=1) - before) ** 2)
    return (
        found.variance + kernels.blur(change.planes, CHANGE_SIGMA).reshape(len(before), -1)[:, holes.pixels]
    )
