"""The default method: kernel ridge regression of each patch on its nearest patches."""

from ..._canvas import Canvas
from ..._kernels import Kernels
from ..._options import Options
from ..._threads import Crew
from .level import fill_level
from .model import MODELS
from .sheet import principal_axes


def fill(canvas: Canvas, options: Options, kernels: Kernels, crew: Crew) -> None:
    model = MODELS[options.quality]
    fill_level(canvas, principal_axes(canvas, canvas.holes(), model.guides), model, kernels, crew)
