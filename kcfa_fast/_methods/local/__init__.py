"""The default method: kernel ridge regression of each patch on its nearest patches."""

import numpy as np

from ..._canvas import HOLE, KNOWN, Canvas
from ..._kernels import Kernels
from ..._options import Options
from ..._threads import Crew
from ..._types import Floats
from ..texture import add_texture
from .error import error_variance
from .level import fill_level
from .model import MODELS
from .sheet import principal_axes

HOOK = []


def fill(canvas: Canvas, options: Options, kernels: Kernels, crew: Crew) -> Floats | None:
    model = MODELS[options.quality]
    axes = principal_axes(canvas, canvas.holes(), 3)
    zone = canvas.state == HOLE
    if options.texture is None:
        deep = zone & (kernels.squared_distance(canvas.state == KNOWN, 11) > 100)
        zone = zone & (kernels.squared_distance(deep, 13) < 169) if deep.any() else deep
    textured = options.texture is not False and zone.any()
    evidence = fill_level(canvas, axes[: model.guides], model, textured or options.return_error, kernels, crew)
    if evidence is None:
        return None
    HOOK[:] = [evidence, canvas]
    variance = error_variance(evidence, kernels)[0]
    if textured:
        base = canvas.planes.copy()
        add_texture(canvas, zone, axes, np.sqrt(variance), kernels, crew)
        variance += kernels.blur(((canvas.planes - base) ** 2).mean(axis=0)[None], 2.0)[0]
    return np.sqrt(variance)
