"""The default method at the canvas's own size: lines, the estimate, and then texture."""

from typing import NamedTuple

import numpy as np

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.constants import KNOWN
from kcfa_fast._core.options import Options
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Array, Floats, Pixels
from kcfa_fast._kernels.protocol import Kernels
from kcfa_fast._ops.lines.pairs import Line
from kcfa_fast._ops.lines.ribbons import draw_lines
from kcfa_fast._ops.pyramid import spread_from
from kcfa_fast._ops.value_range import within_known_range

from .deep import add_texture
from .estimate import estimate
from .holes import Holes
from .params import PRESETS
from .plan import TexturePlan, plan_texture, texture_region

TEXTURE_SHARE = 0.5  # of the work
LINE_DOUBT = 0.5  # of a fill's squared difference from a smooth one, that lines add to its variance
CHANGE_SIGMA = 2.0  # texture's effect on the error is known only as a local mean


class Fill(NamedTuple):
    """What a fill tells of its N missing pixels, besides their values."""

    variance: Floats | None  # (C, N), the expected squared error, with ``options.return_error``
    offsets: Array | None  # (N,), as `Texture.offsets` or else 0, if any pixel has texture


def fill_directly(canvas: Canvas, options: Options, kernels: Kernels, scope: TaskScope) -> Fill:
    holes = Holes(canvas, PRESETS[options.quality].thin_depth, kernels)
    region = texture_region(holes, options.texture)
    if region is None:
        return _fill(canvas, holes, None, options, kernels, scope)
    only_pattern = bool(options.categorical) and options.texture is None
    plan, lines = plan_texture(
        canvas, holes, region, not options.texture_from, not only_pattern, kernels, scope
    )
    if only_pattern and plan.pattern is None:
        return _fill(canvas, holes, None, options, kernels, scope)
    if lines:
        return _fill_with_lines(canvas, holes, plan, lines, options, kernels, scope)
    return _fill(canvas, holes, plan, options, kernels, scope)


def _fill_with_lines(
    canvas: Canvas,
    holes: Holes,
    plan: TexturePlan,
    lines: list[Line],
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
) -> Fill:
    """Draw the lines, and fill the rest with those as known."""
    drawn, offsets = np.zeros_like(plan.region), np.zeros(len(plan.region), np.complex64)
    drawing = draw_lines(canvas, holes.pixels[plan.region], lines, kernels)
    drawn[plan.region] = drawing.drawn
    if drawing.drawn.all():
        return _fill(canvas, holes, plan, options, kernels, scope)
    offsets[drawn] = drawing.offsets
    whole, broad = within_known_range(drawing.values, kernels.cell_extremes(canvas.planes, canvas.state))
    rest = Canvas(canvas.planes, canvas.state.copy())
    rest.put(holes.pixels[drawn], broad)
    rest.state.put(holes.pixels[drawn], KNOWN)
    own_holes = Holes(rest, PRESETS[options.quality].thin_depth, kernels)
    plan = plan._replace(region=plan.region[~drawn])
    variance, offsets[~drawn] = _fill(rest, own_holes, plan, options, kernels, scope)
    canvas.put(holes.pixels[drawn], whole)
    if variance is None:
        return Fill(None, offsets)
    # A line is as doubtful as what lies beside it, and may be wrong by some of what it has added.
    spread, given = Canvas(np.zeros_like(canvas.planes), canvas.state), np.zeros(canvas.state.shape, bool)
    spread.put(own_holes.pixels, variance)
    given.put(own_holes.pixels, True)
    spread_from(spread, given, kernels)
    smooth = Canvas(canvas.planes.copy(), canvas.state)
    kernels.pull_push(smooth.planes, smooth.state)
    added = _local_change(canvas, holes.pixels, smooth.flat.take(holes.pixels, axis=1), kernels)
    return Fill(spread.flat.take(holes.pixels, axis=1) + LINE_DOUBT * added, offsets)


def _fill(
    canvas: Canvas,
    holes: Holes,
    plan: TexturePlan | None,
    options: Options,
    kernels: Kernels,
    scope: TaskScope,
) -> Fill:
    """The estimate, and then any texture."""
    share = 1 if plan is None else 1 - TEXTURE_SHARE
    found = estimate(canvas, holes, options, plan, kernels, scope.share(share))
    if found is None or plan is None:
        return Fill(None if found is None else found.variance, None)
    before = canvas.flat.take(holes.pixels, axis=1) if options.return_error else None
    offsets = add_texture(canvas, holes, plan, found, options, kernels, scope.share(TEXTURE_SHARE))
    if before is None:
        return Fill(None, offsets)
    return Fill(found.variance + _local_change(canvas, holes.pixels, before, kernels), offsets)


def _local_change(canvas: Canvas, pixels: Pixels, before: Floats, kernels: Kernels) -> Floats:
    """The mean square, round each pixel, of the canvas's change from those (C, N) values."""
    change = Canvas(np.zeros_like(canvas.planes), canvas.state)
    change.put(pixels, (canvas.flat.take(pixels, axis=1) - before) ** 2)
    return kernels.blur(change.planes, CHANGE_SIGMA).reshape(len(before), -1)[:, pixels]
