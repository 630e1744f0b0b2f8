"""Ogawa and Haseyama's method by kernel cross-modal factor analysis: clustered fills in priority order."""

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._kernels.arguments import ClusteredParams
from kcfa_fast._kernels.protocol import Kernels

from .clustered import clustered, with_options
from .fill_front import fill_in_order

PARAMS = ClusteredParams()


def fill(
    canvas: Canvas, options: Options, kernels: Kernels, scope: TaskScope, params: ClusteredParams = PARAMS
) -> None:
    with clustered(canvas, with_options(params, options), kernels) as (front, filler):
        fill_in_order(front, filler, scope)
