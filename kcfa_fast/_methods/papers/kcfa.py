"""Ogawa and Haseyama's method by kernel cross-modal factor analysis: clustered fills in priority order."""

from ..._canvas import Canvas
from ..._kernels import Kernels
from ..._options import Options
from ..._threads import Crew
from .clustered import clustered
from .clustering import Clustering
from .priority import fill_in_order

MODEL = Clustering()


def fill(canvas: Canvas, options: Options, kernels: Kernels, crew: Crew, model: Clustering = MODEL) -> None:
    with clustered(canvas, model.chosen(options), kernels) as (work, filler):
        fill_in_order(work, filler, crew)
